"""Scores of a system's answers on the test set."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from hashlib import sha256

import numpy as np

from tether.errors import TetherError
from tether.summarization.answers import Answer, Scores
from tether.summarization.controls import Controls
from tether.summarization.corpus import Record
from tether.summarization.metrics import rouge
from tether.summarization.metrics.bertscore import BertScore
from tether.summarization.metrics.means import mean_percent
from tether.summarization.ranges import describe_range
from tether.summarization.terms import Attempt, measure
from tether.summarization.words import count_words

FORMAT_VERSION = 1


@dataclass(frozen=True)
class Scorer:
    """Scores answers to `records`, with every metric and with the named terms."""

    records: Sequence[Record]
    controls: Controls
    bertscore: BertScore
    terms: Sequence[str]

    @property
    def signature(self) -> dict[str, str | int]:
        """How the scores are computed, and on what. Compare scores only where this is equal."""
        content = json.dumps([record.model_dump() for record in self.records])
        spec = self.controls.spec
        return {
            "format_version": FORMAT_VERSION,
            "test_set": f"requests:{len(self.records)}|"
            f"sha256:{sha256(content.encode()).hexdigest()[:16]}",
            "length_bins": " ".join(map(describe_range, self.controls.length_bin.ranges)),
            **({"spec": f"words:{describe_range(spec.words)}"} if spec else {}),
            "rouge": rouge.SIGNATURE,
            "bertscore": self.bertscore.signature,
        }

    def score(self, answers: Sequence[Answer]) -> list[Scores]:
        """Score each answer."""
        if [answer.id for answer in answers] != [record.id for record in self.records]:
            raise TetherError("The summaries do not match the test set. Decode them again.")
        attempts = [
            Attempt(record.document, a.references, a.request, a.summary, a.finished)
            for record, a in zip(self.records, answers, strict=True)
        ]
        texts = [a.summary for a in answers], [a.references for a in answers]
        terms = measure(
            [*self.terms, "trigram_repeat_share", "bad_ending"], attempts, self.controls
        )
        metrics: dict[str, Sequence[float] | np.ndarray] = {
            **rouge.rouge(*texts),
            "bertscore": self.bertscore(*texts),
            "satisfied": [
                self.controls.satisfied(a.request, a.document, a.summary) for a in attempts
            ],
            "repeated_trigrams": terms["trigram_repeat_share"],
            "unfinished": [not answer.finished for answer in answers],
            "bad_endings": terms["bad_ending"],
        }
        return [
            Scores(
                id=answer.id,
                words=count_words(answer.summary),
                metrics={name: float(values[row]) for name, values in metrics.items()},
                terms={name: float(terms[name][row]) for name in self.terms},
            )
            for row, answer in enumerate(answers)
        ]


def headline(scores: Sequence[Scores]) -> dict[str, float]:
    """Return the plain mean of each metric, on 0 to 100."""
    return {name: mean_percent(row.metrics[name] for row in scores) for name in scores[0].metrics}
