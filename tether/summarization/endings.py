"""Finding sentences that stop short, as a model's do when it only counts words."""

from collections.abc import Sequence
from itertools import accumulate

import regex

from tether.summarization.sentences import sentences
from tether.summarization.words import count_words

MIN_SENTENCE_WORDS = 4

_FULL_STOP = regex.compile(r"[\p{Sentence_Terminal}…][\s\p{Pe}\p{Pf}\"'“]*$")
_DANGLING_WORDS = (
    "a an the and or but nor of for with without to from by in on at as into than via "
    "that which whose while when where because if their its our is are was were can"
)
_DANGLING = regex.compile(rf"(?<!\S)({'|'.join(_DANGLING_WORDS.split())})\s*\.?$|([,;:(])\s*\.?$")


def broken_ends(summary: str, references: Sequence[str], document: str) -> list[int]:
    """Return the number of words before each broken end of a sentence.

    What people wrote sets the standard. Titles need no full stop, "He was sworn in." passes if
    the document or a reference ends a sentence with "in", and so does a very short sentence if
    a reference has one.
    """
    parts = sentences(summary)
    lengths = list(map(count_words, parts))
    places = [
        place
        for part, length, place in zip(parts, lengths, accumulate(lengths), strict=True)
        if _dangles(part, [*references, document]) or _is_stub(length, references)
    ]
    lacks_stop = any(map(_FULL_STOP.search, references)) and not _FULL_STOP.search(summary)
    return sorted({*places, sum(lengths)}) if lacks_stop or not any(lengths) else places


def _dangles(sentence: str, precedents: Sequence[str]) -> bool:
    if not (found := _DANGLING.search(sentence)):
        return False
    same_end = regex.compile(
        rf"\b{regex.escape(found[1] or found[2])}\s*(?:[.!?]|$)", regex.MULTILINE
    )
    return not any(map(same_end.search, precedents))


def _is_stub(length: int, references: Sequence[str]) -> bool:
    return 0 < length < MIN_SENTENCE_WORDS and all(
        count_words(sentence) >= MIN_SENTENCE_WORDS
        for reference in references
        for sentence in sentences(reference)
    )
