"""Terms of what a summary says, found in its text alone."""

from math import nan
from statistics import fmean
from typing import Annotated

from pydantic import Field

from tether.summarization import numerals
from tether.summarization.mentions import count_mentions, is_mentioned
from tether.summarization.sentences import sentences
from tether.summarization.terms.term import Attempt, Attempts
from tether.summarization.words import count_words

Phrase = Annotated[str, Field(pattern=r"\w")]


def mentioned(attempts: Attempts, *, missing: bool) -> list[float]:
    """Return the share of the requested phrases that each summary has, or else that it lacks."""
    return [
        fmean(is_mentioned(p, a.summary) != missing for p in a.mentions) if a.mentions else nan
        for a in attempts
    ]


def mention_repeat(attempts: Attempts) -> list[float]:
    """Return the share of each summary's sentences that have one requested phrase twice."""

    def of(attempt: Attempt) -> float:
        parts = sentences(attempt.summary) or [""]
        return fmean(any(count_mentions(p, part) > 1 for p in attempt.mentions) for part in parts)

    return list(map(of, attempts))


def banned_words(
    attempts: Attempts, *, words: list[Phrase], unless_in_reference: bool = False
) -> list[bool]:
    """Say which summaries have one of these words or phrases."""

    def is_banned(word: str, attempt: Attempt) -> bool:
        is_excused = unless_in_reference and any(is_mentioned(word, r) for r in attempt.references)
        return is_mentioned(word, attempt.summary) and not is_excused

    return [any(is_banned(word, attempt) for word in words) for attempt in attempts]


def new_numbers(attempts: Attempts) -> list[bool]:
    """Say which summaries have a number that their document lacks."""
    return [bool(numerals.new_numbers(attempt.summary, attempt.context)) for attempt in attempts]


def words_after_new_numbers(attempt: Attempt) -> list[int]:
    """Return the word after each, so that the charge reaches all of the number's tokens."""
    places = numerals.new_numbers(attempt.summary, attempt.context)
    return [count_words(attempt.summary[: place + 1]) for place in places]
