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
# Punkt is slow, and sure to cut between a plain word's full stop and the next word.
_PLAIN_BREAK = regex.compile(
    r"\. (?<=(?:^| )(?!(?i:\L<abbreviations>)\.)[A-Za-z]{2,}\. )\K(?=[A-Za-z])",
    abbreviations=ABBREVIATIONS,
)
_POSSIBLE_BREAK = regex.compile(r"[.?!][^A-Za-z0-9]")


def sentences(text: str) -> list[str]:
    """Split a text into sentences. A line break always ends one."""
    found = []
    for line in text.split("\n") if text.isascii() else _BREAK.split(text):
        for part in _PLAIN_BREAK.split(line):
            if _POSSIBLE_BREAK.search(bare := part.strip()):
                found += [sentence.strip() for sentence in _punkt().tokenize(part)]
            elif bare:
                found.append(bare)
    return found


@cache
def _punkt() -> Any:
    # NLTK takes over a second to import, and most commands never split a sentence.
    from nltk.tokenize.punkt import PunktParameters, PunktSentenceTokenizer

    parameters = PunktParameters()
    parameters.abbrev_types = set(ABBREVIATIONS)
    return PunktSentenceTokenizer(parameters)
