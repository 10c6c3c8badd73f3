"""Terms that another model judges. Each imports torch and loads its model only when called."""

__lazy_modules__ = [
    "tether.summarization.experts.answers",
    "tether.summarization.experts.labels",
    "tether.summarization.experts.names",
    "tether.summarization.experts.stops",
]

from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from itertools import islice
from math import nan
from statistics import fmean
from typing import Literal

import regex
from pydantic import PositiveFloat

from tether.summarization.control_settings import NER_MODEL
from tether.summarization.endings import has_full_stop
from tether.summarization.experts.answers import answer
from tether.summarization.experts.labels import probabilities
from tether.summarization.experts.names import find_names
from tether.summarization.experts.stops import stop_probabilities
from tether.summarization.mentions import blank_out, is_mentioned
from tether.summarization.sentences import sentences
from tether.summarization.terms.term import Attempt, Attempts
from tether.summarization.words import count_words, has_words

QA_MODEL = "distilbert/distilbert-base-cased-distilled-squad"
LANGUAGE_MODEL = "distilbert/distilgpt2"
NLI_MODEL = "facebook/bart-large-mnli"
# A model may have one token for a stop and the mark before it, as in "50%." and "(UK)."
_CLOSE = regex.compile(r"(?r)\W+$")
_FEWEST_QUESTION_WORDS = 3
_NO_PART_OF_AN_ANSWER = regex.compile(r"[\p{Punctuation}\p{Symbol}]|\b(?:a|an|the)\b")


def classifier(attempts: Attempts, *, model: str, label: str | int) -> list[float]:
    """Return the probability of a label, by any sequence classifier."""
    return probabilities(model, label, [attempt.summary for attempt in attempts])


def entailment(
    attempts: Attempts, *, model: str = NLI_MODEL, label: str | int = "entailment"
) -> list[float]:
    """Return the mean probability that the document entails a sentence of the summary."""
    claims = [list(filter(has_words, sentences(attempt.summary))) for attempt in attempts]
    documents = [a.document for a, own in zip(attempts, claims, strict=True) for _ in own]
    found = iter(probabilities(model, label, documents, [c for own in claims for c in own]))
    return [fmean(islice(found, len(own))) if own else 0.0 for own in claims]


def abrupt_ending(
    attempts: Attempts, *, model: str = LANGUAGE_MODEL, chance: PositiveFloat = 0.01
) -> list[bool]:
    """Say after which last sentences a language model gives a full stop less than this chance."""
    lasts = [_CLOSE.sub("", "".join(sentences(attempt.summary)[-1:])) for attempt in attempts]
    return [
        # Titles are no sentences.
        found < chance and any(has_full_stop(text) for text in (a.summary, *a.references))
        for a, found in zip(attempts, stop_probabilities(model, lasts), strict=True)
    ]


def at_the_end(attempt: Attempt, **_: object) -> list[int]:
    """Return the place after the last word."""
    return [count_words(attempt.summary)]


def new_names(attempts: Attempts, *, model: str = NER_MODEL) -> list[bool]:
    """Say which summaries have a name that their document lacks."""
    found = find_names(model, [attempt.summary for attempt in attempts])
    return [
        not all(is_mentioned(name, attempt.context) for name in names)
        for attempt, names in zip(attempts, found, strict=True)
    ]


def entity_f2(attempts: Attempts, *, model: str = NER_MODEL) -> list[float]:
    """Return the F2 of the names in each summary against those requested; 1 if none are."""

    def f2(names: Sequence[str], asked: Sequence[str]) -> float:
        hits = len(set(map(str.casefold, names)) & set(map(str.casefold, asked)))
        return 5 * hits / (4 * len(asked) + len(names)) if asked else 1.0

    found = find_names(model, [attempt.summary for attempt in attempts])
    return [f2(names, a.mentions) for a, names in zip(attempts, found, strict=True)]


def cloze(
    attempts: Attempts, *, measure: Literal["f1", "confidence"], model: str = QA_MODEL
) -> list[float]:
    """Ask each summary for the requested phrases, blanked out of its reference's sentences."""
    quizzes = [cloze_questions(a.reference, tuple(a.mentions)) for a in attempts]
    asked = [
        (question, attempt.summary, right)
        for attempt, quiz in zip(attempts, quizzes, strict=True)
        for question, right in quiz
    ]
    scores = (
        answer_f1(given, right) if measure == "f1" else confidence
        for (given, confidence), (_, _, right) in zip(answer(model, asked), asked, strict=True)
    )
    return [fmean(islice(scores, len(quiz))) if quiz else nan for quiz in quizzes]


@lru_cache(maxsize=16_384)
def cloze_questions(reference: str, phrases: tuple[str, ...]) -> list[tuple[str, str]]:
    """Return a question and its answer for each mention."""
    return [
        # A model that was trained on questions knows "what", and no [MASK].
        (question.rstrip(" .!?") + "?", phrase)
        for sentence in sentences(reference)
        for phrase in phrases
        for question in blank_out(phrase, sentence, "what")
        if count_words(question) >= _FEWEST_QUESTION_WORDS
    ]


def answer_f1(given: str, right: str) -> float:
    """Return SQuAD's F1, on words without case, punctuation or articles."""
    mine, theirs = (
        Counter(_NO_PART_OF_AN_ANSWER.sub("", text.lower()).split()) for text in (given, right)
    )
    return 2 * (mine & theirs).total() / max(1, (mine + theirs).total())
