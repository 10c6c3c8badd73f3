"""Sentence splitting with NLTK's Punkt, which needs no download when given its abbreviations."""

import regex
from nltk.tokenize.punkt import PunktParameters, PunktSentenceTokenizer

_ABBREVIATIONS = (
    "mr mrs ms dr prof st jr sr rev gen gov sen rep lt col sgt capt mt inc ltd co corp dept "
    "vs e.g i.e cf al fig eq approx u.s u.k u.n a.m p.m jan feb aug sep sept oct nov dec"
)
_PARAMETERS = PunktParameters()
_PARAMETERS.abbrev_types = set(_ABBREVIATIONS.split())
_PUNKT = PunktSentenceTokenizer(_PARAMETERS)
# Line breaks, and the full stops of other scripts, which Punkt does not know.
_BREAK = regex.compile(r"\n|(?<=[。！？।؟۔])")


def sentences(text: str) -> list[str]:
    """Split a text into sentences. A line break always ends one."""
    return [sentence.strip() for part in _BREAK.split(text) for sentence in _PUNKT.tokenize(part)]
