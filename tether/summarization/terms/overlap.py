"""Terms of likeness to the references."""

__lazy_modules__ = ["tether.runtime", "tether.summarization.metrics.bertscore"]

from collections import Counter
from collections.abc import Sequence
from functools import cache
from typing import Literal

import numpy as np
from rapidfuzz.distance import LCSseq

from tether.runtime import prepare_device
from tether.summarization.metrics import rouge as metric
from tether.summarization.metrics.bertscore import BertScore
from tether.summarization.sentences import sentences
from tether.summarization.settings import ScoreSettings
from tether.summarization.terms.term import Attempt, Attempts
from tether.summarization.words import words

Variant = Literal["rouge1", "rouge2", "rougeL", "rougeLsum"]


def rouge(attempts: Attempts, *, variants: list[Variant], stem: bool = True) -> np.ndarray:
    """Return the mean F1 of some ROUGE variants."""
    texts = [a.summary for a in attempts], [a.references for a in attempts]
    return np.mean(list(metric.rouge(*texts, tuple(variants), stem).values()), axis=0)


def bertscore(
    attempts: Attempts,
    *,
    rescale: bool,
    model: str = ScoreSettings().bertscore_model,
    language: str = ScoreSettings().language,
) -> np.ndarray:
    """Return BERTScore F1."""
    scorer = _bertscore(model, language)
    score = scorer if rescale else scorer.raw
    return score([a.summary for a in attempts], [a.references for a in attempts])


def length_capped_recall(attempts: Attempts) -> list[float]:
    """Return the ROUGE-L recall of a summary cut to its reference's length, less the words cut."""

    def against(summary: Sequence[str], reference: Sequence[str]) -> float:
        recall = LCSseq.similarity(summary[: len(reference)], reference) / max(1, len(reference))
        return recall - max(0, len(summary) - len(reference))

    return [max(against(_words(a.summary), _words(r)) for r in a.references) for a in attempts]


def mention_rouge_lsum(attempts: Attempts, *, other_words: float = 0.5) -> list[float]:
    """Return ROUGE-Lsum F1 in which the words of requested phrases weigh 1, and others less."""
    return [max(_weighted_lsum(a, r, other_words) for r in a.references) for a in attempts]


def _weighted_lsum(attempt: Attempt, reference: str, other_words: float) -> float:
    asked = set(_words(" ".join(attempt.mentions)))
    written = list(map(_words, sentences(attempt.summary)))
    hits: Counter[str] = Counter()
    for sentence in map(_words, sentences(reference)):
        runs = (run for mine in written for run in LCSseq.opcodes(sentence, mine))
        places = {p for r in runs if r.tag == "equal" for p in range(r.src_start, r.src_end)}
        hits.update(sentence[place] for place in places)

    def weight(counts: Counter[str]) -> float:
        return sum(n * (1 if word in asked else other_words) for word, n in counts.items())

    mine, theirs = Counter(_words(attempt.summary)), Counter(_words(reference))
    return 2 * weight(hits & mine) / (weight(mine + theirs) or 1)


def _words(text: str) -> list[str]:
    return words(text.casefold())


@cache
def _bertscore(model: str, language: str) -> BertScore:
    return BertScore(model, language, prepare_device())
