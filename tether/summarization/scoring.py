"""Scores of a system's answers on the test set."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256
from statistics import fmean

import numpy as np

from tether.errors import TetherError
from tether.summarization.answers import IN_WORDS, Answer, Scores
from tether.summarization.controls import Controls
from tether.summarization.corpus import Record
from tether.summarization.extractive import lead, length_matched
from tether.summarization.metrics import rouge
from tether.summarization.metrics.bertscore import BertScore
from tether.summarization.metrics.means import mean_percent
from tether.summarization.ranges import describe_range
from tether.summarization.sheets import FORMAT_VERSION, Signature
from tether.summarization.terms.lookup import Terms
from tether.summarization.terms.term import Attempt
from tether.summarization.words import count_words

# Enough for any mean, and half the bytes in git.
DIGITS = 6


@dataclass(frozen=True)
class Scorer:
    """Scores answers to `records`, with every metric and with the `limited` terms."""

    records: Sequence[Record]
    controls: Controls
    bertscore: BertScore
    terms: Terms
    limited: Sequence[str]

    def signature(self, answers: Sequence[Answer]) -> Signature:
        """Say how the scores are computed, and on what. Compare scores only where this is equal."""
        controls = self.controls
        records = [record.model_dump() for record in self.records]
        found: Signature = {
            "format_version": FORMAT_VERSION,
            "test_set": f"requests:{len(self.records)}|sha256:{_digest(records)}",
            "requests": f"sha256:{_digest([[a.request, a.references] for a in answers])}",
        }
        if controls.length_bin:
            found["length_bins"] = " ".join(map(describe_range, controls.length_bin.ranges))
        found |= {name: "|".join(bins.labels) for name, bins in controls.bins.items()}
        found |= {"spec": str(controls.spec)} if controls.spec else {}
        if "qa_f1" in self._measures:
            found["qa_f1"] = f"model:{self.terms['qa_f1'].options['model']}|blank:what"
        return found | {"rouge": rouge.SIGNATURE, "bertscore": self.bertscore.signature}

    def baseline(self, name: str, answer: Answer) -> Answer:
        """Return what the baseline `lead` or `extractive` answers to the same request."""
        document = self._documents[answer.id][1]
        summary = (
            lead(document)
            if name == "lead"
            else length_matched(document, answer.request, answer.references[0])
        )
        return answer.model_copy(update={"summary": summary, "finished": True})

    def score(self, answers: Sequence[Answer]) -> list[Scores]:
        """Score each answer."""
        if not all(answer.id in self._documents for answer in answers):
            raise TetherError("The summaries do not match the test set. Decode them again.")
        attempts = [
            Attempt(self._documents[a.id][1], a.references, a.request, a.summary, a.finished)
            for a in answers
        ]
        texts = [a.summary for a in answers], [a.references for a in answers]
        measures = self._measures
        # rl.terms must not change what a metric means. The signature names the QA model.
        standard = self.terms.as_built_in(set(measures.values()) - {"qa_f1"})
        values = standard.measure(measures.values(), attempts, self.controls)
        others = (n for n in self.limited if n not in values or standard[n] != self.terms[n])
        limited = values | self.terms.measure(others, attempts, self.controls)
        metrics = {
            **rouge.rouge(*texts),
            "bertscore": self.bertscore(*texts),
            "satisfied": self.terms.satisfied(attempts, self.controls),
            "unfinished": np.array([not answer.finished for answer in answers]),
            **{name: values[term] for name, term in measures.items()},
        }
        return [
            Scores(
                id=answer.id,
                document=self._documents[answer.id][0],
                words=count_words(answer.summary),
                metrics={name: _known(column[row]) for name, column in metrics.items()},
                terms={name: _known(limited[name][row]) for name in self.limited},
            )
            for row, answer in enumerate(answers)
        ]

    @cached_property
    def _documents(self) -> dict[str, tuple[int, str]]:
        """The number and the text of each id's document."""
        numbers: dict[str, int] = {}
        return {
            r.id: (numbers.setdefault(r.document, len(numbers)), r.document) for r in self.records
        }

    @property
    def _measures(self) -> dict[str, str]:
        """The term behind each further metric. Each control brings its own."""
        controls = self.controls
        found = {"repeated_trigrams": "trigram_repeat_share", "bad_endings": "bad_ending"}
        if controls.length_bin:
            found |= {"in_length_bin": "length_bin_hit", "length_error": "length_error"}
        found |= {f"in_{name}": f"{name}_hit" for name in controls.bins}
        if controls.mentions:
            found |= {"appear": "appear"}
            found |= {"qa_f1": "qa_f1"} if controls.mentions.are_entities else {}
        if controls.spec and controls.spec.no_new_numbers:
            found |= {"new_numbers": "new_numbers"}
        return found


def headline(scores: Sequence[Scores]) -> dict[str, float]:
    """Return the plain mean of each metric where it applies, on 0 to 100 or else in words."""
    means = {}
    for name in scores[0].metrics:
        if known := [value for row in scores if (value := row.metrics[name]) is not None]:
            means[name] = round(fmean(known), 2) if name in IN_WORDS else mean_percent(known)
    return means


def _known(value: float) -> float | None:
    return None if np.isnan(value) else round(float(value), DIGITS)


def _digest(content: object) -> str:
    return sha256(json.dumps(content).encode()).hexdigest()[:16]
