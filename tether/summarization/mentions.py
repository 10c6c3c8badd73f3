"""Phrases that a summary must mention: reading them, choosing them and finding them."""

import unicodedata
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import islice
from typing import Any

import regex

from tether.errors import TetherError
from tether.summarization.words import STOP_WORDS, UNSPACED_LETTER, count_words, has_words, words

MAX_MENTIONS = 32
MAX_MENTION_CHARACTERS = 200
MOST_KEYWORDS = 3

_LETTER = rf"[[\p{{Letter}}\p{{Number}}\p{{Mark}}]--{UNSPACED_LETTER}]"
# Not inside a word, nor inside a number such as "4.5" or "1,500".
_EDGE = regex.compile(
    rf"(?:(?<!{_LETTER})|(?!{_LETTER}))(?!(?<=\d)[.,]\d|(?<=\d[.,])\d)", regex.VERSION1
)
_SEPARATOR = regex.compile(r"[;|\n]")
_COMMA = regex.compile(r",(?!\d{3}\b|\s*(?i:inc|ltd|llc|jr|sr)\b)")


def count_mentions(phrase: str, text: str) -> int:
    """Count a phrase in a text: as whole words, in any letter case."""
    return len(list(_spans(phrase, _folded(text))))


def is_mentioned(phrase: str, text: str) -> bool:
    """Say whether a text holds a phrase."""
    return any(_spans(phrase, _folded(text)))


def mentioned_words(phrase: str, text: str) -> list[range]:
    """Return the places of the words of each mention."""
    text = _folded(text)
    return [
        range(count_words(text[: start + 1]) - has_words(text[start]), count_words(text[:end]))
        for start, end in _spans(phrase, text)
    ]


def blank_out(phrase: str, text: str, blank: str) -> list[str]:
    """Return a copy of the text for each mention of a phrase, with `blank` in its place."""
    text = _plain(text)
    return [text[:start] + blank + text[end:] for start, end in _spans(phrase, text)]


def distinct(phrases: Iterable[str]) -> list[str]:
    """Keep the first spelling of each phrase."""
    firsts: dict[str, str] = {}
    for phrase in phrases:
        firsts.setdefault(_folded(phrase), phrase)
    return list(firsts.values())


def checked_mentions(phrases: Iterable[Any]) -> list[str]:
    """Return distinct phrases with plain spaces, or say why they cannot be asked for."""
    given = list(phrases)
    for phrase in given:
        if not isinstance(phrase, str) or not has_words(phrase):
            raise TetherError(f"{phrase!r:.40} is not a phrase to mention.")
        if len(phrase) > MAX_MENTION_CHARACTERS:
            raise TetherError(
                f"The phrase {phrase!r:.40} is over {MAX_MENTION_CHARACTERS} characters long."
            )
    if len(kept := distinct(" ".join(phrase.split()) for phrase in given)) > MAX_MENTIONS:
        raise TetherError(f"{len(kept):,} phrases to mention are over the limit of {MAX_MENTIONS}.")
    return kept


def split_phrases(cell: str) -> list[str]:
    """Split a typed list at its semicolons, bars or line breaks, or else at its commas."""
    separator = _SEPARATOR if _SEPARATOR.search(cell) else _COMMA
    return list(filter(has_words, separator.split(cell)))


def keywords(document: str, reference: str) -> list[str]:
    """Return a few of the longest words that both texts have, names first, as a user might."""
    folded = _folded(document)
    candidates = [
        word
        for word in distinct(words(reference))
        if word.casefold() not in STOP_WORDS
        and len(word) <= MAX_MENTION_CHARACTERS
        and _folded(word) in folded
    ]
    ranked = sorted(candidates, key=lambda word: (word.lower() in document, -len(word)))
    shared = (word for word in ranked if is_mentioned(word, document))
    # Users name one phrase as often as several.
    return list(islice(shared, 1 + len(reference) % MOST_KEYWORDS))


def _plain(text: str) -> str:
    return unicodedata.normalize("NFKC", text).replace("’", "'")


@lru_cache(maxsize=256)
def _folded(text: str) -> str:
    return _plain(text).casefold()


def _spans(phrase: str, text: str) -> Iterator[tuple[int, int]]:
    """Check the edges apart, as compiling them into each phrase's pattern would take far longer."""
    pattern, place = _pattern(phrase), 0
    while place < len(text) and (found := pattern.search(text, place)):
        start, end = found.span()
        if is_whole := _EDGE.match(text, start) and _EDGE.match(text, end):
            yield start, end
        place = max(start + 1, end if is_whole else 0)


@lru_cache(maxsize=4096)
def _pattern(phrase: str) -> regex.Pattern[str]:
    body = r"\s+".join(map(regex.escape, _folded(phrase).split()))
    return regex.compile(body, regex.VERSION1 | regex.IGNORECASE)
