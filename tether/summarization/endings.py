"""Finding sentences that stop short, as a model's do when it only counts words."""

from collections.abc import Sequence
from itertools import accumulate, pairwise

import regex

from tether.summarization.sentences import ABBREVIATIONS, sentences
from tether.summarization.words import count_words, has_words

MIN_SENTENCE_WORDS = 4

_FULL_STOP = regex.compile(r"[\p{Sentence_Terminal}…][\s\p{Pe}\p{Pf}\"'“]*$")
_DANGLING_WORDS = (
    "a an the and or but nor of for with without to from by in on at as into than via "
    "that which whose while when where because if their its our is are was were can"
)
_DANGLING = regex.compile(rf"(?<!\S)({'|'.join(_DANGLING_WORDS.split())})\s*\.?$|([,;:(])\s*\.?$")
# The stop may belong to an abbreviation, an initial, a decimal number or an ellipsis.
_DOUBTFUL_STOP = regex.compile(
    r"(?i)(?:(?<![\w'’])(?:\L<abbreviations>|\p{Letter})|\d|\.\s?)\.$|…$",
    abbreviations=ABBREVIATIONS,
)
_STUTTER = regex.compile(r"(\D{1,4}?)\1{3}")
_CUT_NAME = regex.compile(
    r"\b(?:(?i:mr|mrs|prof|vs|e\.g|i\.e)|Ms|Dr|Sen|Gov|Rep|Gen|Lt|Col|Sgt|Capt|Rev|the U)\s?\.$"
)
_DETACHED_STOP = regex.compile(r"(?<=[^\s.]) \.(?= [^.]|$)")


def has_full_stop(text: str) -> bool:
    """Say whether a text ends in the mark that ends a sentence, in any script."""
    return bool(_FULL_STOP.search(text))


def may_take_a_point(text: str) -> bool:
    """Say whether a stop after this text may belong to a number or an abbreviation."""
    return has_words(text) and bool(_DOUBTFUL_STOP.search(f"{text}."))


def ends_on_abbreviation(text: str) -> bool:
    """Say whether a text's last stop is that of an abbreviation or an initial."""
    found = _DOUBTFUL_STOP.search(text)
    return bool(found and found[0][0].isalpha())


def as_one_line(summary: str) -> str:
    """Join a summary's lines, with each full stop next to its word.

    If any line ends in a stop, they are sentences, and those that lack one would run on.
    """
    lines = [" ".join(words) for line in summary.splitlines() if (words := line.split())]
    if any(line.endswith(".") for line in lines):
        lines = [
            line if has_full_stop(line) or line[-1] in ",:;-" or after[:1].islower() else f"{line}."
            for line, after in pairwise([*lines, ""])
        ]
    return _DETACHED_STOP.sub(".", " ".join(lines))


def ends_naturally(
    summary: str, document: str, needs_full_stop: bool, would_end: bool, shortest: int
) -> bool:
    """Say whether a summary ends on a finished sentence or, with no need of a stop, a title.

    `would_end` says whether the model would likely stop here. Only that vouches for a title, and
    for a sentence whose end is in doubt. `shortest` is the length of the shortest references.
    """
    last = sentences(summary)[-1]
    if _dangles(last, [document]) or _CUT_NAME.search(last):
        return False
    if any(found[0] not in document for found in _STUTTER.finditer(summary)):
        return False
    if not needs_full_stop:
        return would_end
    is_stub = count_words(last) < min(shortest, MIN_SENTENCE_WORDS)
    is_open = summary.count('"') % 2 or summary.count("(") > summary.count(")")
    in_doubt = is_open or _DOUBTFUL_STOP.search(last)
    return has_full_stop(last) and not is_stub and (would_end or not in_doubt)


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
    lacks_stop = any(map(has_full_stop, references)) and not has_full_stop(summary)
    cuts_a_name = _CUT_NAME.search(summary) and not any(map(_CUT_NAME.search, references))
    is_unfinished = lacks_stop or cuts_a_name or not any(lengths)
    return sorted({*places, sum(lengths)}) if is_unfinished else places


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
