"""Terms of how hard a summary is to read."""

from functools import cache
from math import nan
from pathlib import Path
from statistics import fmean
from typing import Annotated

import regex
from pydantic import AfterValidator, FilePath, FiniteFloat, TypeAdapter

from tether.errors import TetherError
from tether.summarization.data.columns import Role
from tether.summarization.data.entries import read_entries
from tether.summarization.sentences import sentences
from tether.summarization.terms.term import Attempts
from tether.summarization.words import STOP_WORDS, has_words, words

# Scores run from 1 to 6, as in the word-complexity lexicon of Maddela and Xu (2018).
EASIEST, HARDEST, MIDDLING = 1.0, 6.0, 3.5
_COMMONEST_ZIPF = 7

_VOWELS = regex.compile(r"[aeiouy]+|(?<=[^aeiouy])l(?=es?$)")
_SILENT_E = regex.compile(r"(?:(?<=[^aeiouy])e|(?<=[^aeiouytd])ed|(?<=[^aeiouycgsxzh])es)$")
_SPLIT_VOWELS = regex.compile(r"(?<![cst])i[ao]|ie(?=n[ct]|r$|t)|[aeiouy](?=ing$)")
_NUMBER = TypeAdapter(FiniteFloat)
_ADVICE = "A lexicon has the columns word and score."
_WORD = Role("word", usual=("word, words, term, token, lemma",), advice=_ADVICE)
_SCORE = Role("score", usual=("score, complexity, difficulty, rating, value",), advice=_ADVICE)


def _readable(lexicon: Path) -> Path:
    read_lexicon(str(lexicon))
    return lexicon


def _known_language(code: str) -> str:
    from wordfreq import available_languages

    if code not in available_languages():
        raise ValueError("use a code that wordfreq has, such as en or de")
    return code


Lexicon = Annotated[FilePath, AfterValidator(_readable)]
Language = Annotated[str, AfterValidator(_known_language)]


def reading_ease(attempts: Attempts) -> list[float]:
    """Return Flesch's reading ease, which is for English."""
    rates = (_rates(attempt.summary) for attempt in attempts)
    return [206.835 - 1.015 * length - 84.6 * syllables for length, syllables in rates]


def reading_grade(attempts: Attempts) -> list[float]:
    """Return the Flesch-Kincaid grade: the years of American schooling that a text needs."""
    rates = (_rates(attempt.summary) for attempt in attempts)
    return [0.39 * length + 11.8 * syllables - 15.59 for length, syllables in rates]


def reading_ease_past(attempts: Attempts, *, ease: float, easier: bool) -> list[bool]:
    """Say which summaries reach this reading ease, or else which stay under it."""
    return [(value >= ease) == easier for value in reading_ease(attempts)]


def word_complexity(
    attempts: Attempts, *, lexicon: Lexicon | None = None, language: Language = "en"
) -> list[float]:
    """Return the mean score of the words that are not stop words: by a lexicon, or by rarity."""
    from wordfreq import zipf_frequency  # Slow to import.

    def score(word: str) -> float:
        if lexicon:
            return read_lexicon(str(lexicon)).get(word, 0)
        return min(HARDEST, max(EASIEST, _COMMONEST_ZIPF - zipf_frequency(word, language)))

    def of(summary: str) -> float:
        scores = (score(word) for word in words(summary.casefold()) if word not in STOP_WORDS)
        return fmean([value for value in scores if value > 0] or [MIDDLING])

    return [of(attempt.summary) for attempt in attempts]


@cache
def read_lexicon(path: str) -> dict[str, float]:
    """Read a table with the columns `word` and `score`."""
    scores = {}
    for entry in read_entries(path, [_WORD, _SCORE], "pairs"):
        if entry.is_blank:
            continue
        if not (word := entry.text(_WORD).casefold()):
            raise TetherError(f"{entry.place}: the word is missing.")
        try:
            scores[word] = _NUMBER.validate_python(str(entry.value(_SCORE)).replace(",", "."))
        except ValueError as error:
            raise TetherError(f"{entry.place}: the score is not a number.") from error
    return scores


def count_syllables(word: str) -> int:
    """Estimate an English word's syllables from its spelling."""
    word = word.lower()
    voiced = len(_VOWELS.findall(word)) + len(_SPLIT_VOWELS.findall(word))
    return max(1, voiced - bool(_SILENT_E.search(word)))


def _rates(text: str) -> tuple[float, float]:
    """Return the words per sentence and the syllables per word."""
    if not (written := words(text)):
        return nan, nan
    count = sum(map(has_words, sentences(text)))
    return len(written) / count, fmean(map(count_syllables, written))
