"""Sentence splitting with NLTK's Punkt, which needs no download when given its abbreviations."""

from functools import cache
from typing import Any

import regex

_ABBREVIATIONS = (
    "mr mrs ms dr prof st jr sr rev gen gov sen rep lt col sgt capt mt inc ltd co corp dept "
    "vs e.g i.e cf al fig eq approx u.s u.k u.n a.m p.m jan feb aug sep sept oct nov dec"
)
ABBREVIATIONS = frozenset(_ABBREVIATIONS.split())
# Line breaks, and the full stops of other scripts, which Punkt does not know.
_BREAK = regex.compile(r"\n|(?<=[。！？।؟۔])")


def sentences(text: str) -> list[str]:
    """Split a text into sentences. A line break always ends one."""
    parts = (sentence for line in _BREAK.split(text) for sentence in _punkt().tokenize(line))
    return [sentence.strip() for sentence in parts]


@cache
def _punkt() -> Any:
    # NLTK takes over a second to import, and most commands never split a sentence.
    from nltk.tokenize.punkt import PunktParameters, PunktSentenceTokenizer

    parameters = PunktParameters()
    parameters.abbrev_types = set(ABBREVIATIONS)
    return PunktSentenceTokenizer(parameters)
