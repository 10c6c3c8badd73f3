"""Mean scores of anyone's summaries."""

__lazy_modules__ = ["tether.runtime", "tether.summarization.metrics.bertscore"]

from collections.abc import Iterable, Mapping, Sequence
from statistics import fmean
from typing import Any

import numpy as np

from tether.errors import TetherError, check_is_list
from tether.runtime import prepare_device
from tether.summarization.metrics import rouge
from tether.summarization.metrics.bertscore import BertScore
from tether.summarization.settings import ScoreSettings

METRICS = ("rouge", "bertscore")
# ROUGE-L takes the product of two lengths in time.
LONGEST_TEXT = 100_000


class Means(dict[str, float]):
    """Scores on 0 to 100. Compare them only where `signature` is equal."""

    def __init__(self, scores: Mapping[str, float], signature: Mapping[str, str]) -> None:
        super().__init__(scores)
        self.signature = dict(signature)

    def __repr__(self) -> str:
        return f"Means({dict(self)}, signature={self.signature})"


def mean_percent(values: Iterable[float]) -> float:
    """Return a plain mean, on 0 to 100."""
    return round(100 * fmean(values), 2)


def score(
    candidates: Iterable[str],
    references: Iterable[str | Sequence[str]],
    metrics: str | Sequence[str] = ("rouge",),
    bertscore_model: str = ScoreSettings().bertscore_model,
    language: str = ScoreSettings().language,
) -> Means:
    """Score each candidate against its reference, or the best of its list of references."""
    names = metrics.split(",") if isinstance(metrics, str) else metrics
    names = [name.strip().lower() for name in names]
    if not names or not set(names) <= set(METRICS):
        raise TetherError(f"The metrics are {' and '.join(METRICS)}, not {metrics!r}.")
    texts = _checked(candidates, references)

    values, signature = {}, {}
    if "rouge" in names:
        values, signature["rouge"] = rouge.rouge(*texts), rouge.SIGNATURE
    if "bertscore" in names:
        bertscore = BertScore(bertscore_model, language, prepare_device())
        values["bertscore"], signature["bertscore"] = bertscore(*texts), bertscore.signature
    return Means({name: mean_percent(scores) for name, scores in values.items()}, signature)


def _checked(
    candidates: Iterable[Any], references: Iterable[Any]
) -> tuple[list[str], list[list[str]]]:
    check_is_list("candidates", candidates)
    check_is_list("references", references)
    written = list(candidates)
    gold = [list(r) if isinstance(r, list | tuple | np.ndarray) else [r] for r in references]
    if len(written) != len(gold) or not written:
        raise TetherError(
            f"There are {len(written):,} candidates and references for {len(gold):,}."
        )
    for number, (candidate, alternatives) in enumerate(zip(written, gold, strict=True), start=1):
        for text in (candidate, *alternatives):
            if not isinstance(text, str):
                raise TetherError(f"Pair {number} has {text!r:.40}, which is not a string.")
            if len(text) > LONGEST_TEXT:
                raise TetherError(f"Pair {number} has over {LONGEST_TEXT:,} characters in a text.")
        if not any(map(str.strip, alternatives)):
            raise TetherError(f"Candidate {number} has no reference.")
    return written, gold
