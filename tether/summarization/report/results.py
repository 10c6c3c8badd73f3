"""All that a run of the pipeline found."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

from tether.report.curves import Curves
from tether.report.page import Marked
from tether.rl.validation import TOLERANCE
from tether.summarization.answers import Answer, Scores
from tether.summarization.controls import Controls
from tether.summarization.corpus import Record
from tether.summarization.data.survey import Survey
from tether.summarization.losses import Losses
from tether.summarization.settings import Params

Run = tuple[str, str]  # A system and a decoder.

JUDGED: Run = ("rl", "greedy")
DELIVERED: Run = ("rl", "strict")


@dataclass(frozen=True)
class Results:
    """The settings, data, curves, summaries and scores."""

    params: Params
    controls: Controls
    records: Sequence[Record]
    survey: Survey
    losses: Mapping[str, Mapping[str, Losses]]
    curves: Mapping[str, Curves]
    answers: Mapping[Run, Sequence[Answer]]
    scores: Mapping[Run, Sequence[Scores]]
    metrics: Mapping[str, Mapping[str, Mapping[str, float]]]
    signature: Mapping[str, str | int]

    @property
    def greedy_runs(self) -> list[Run]:
        """Each system under the decoder that validation uses."""
        return [run for run in self.scores if run[1] == "greedy"]

    def reached(self, run: Run, term: str) -> Marked:
        """Return a constrained term's mean on the test set, marked as met or not."""
        mean = fmean(row.terms[term] for row in self.scores[run])
        return Marked(f"{mean:.4f}", good=mean <= self.params.limits[term] + TOLERANCE)

    def satisfied(self, run: Run) -> int:
        """Count the test requests that a run meets."""
        return sum(row.metrics["satisfied"] == 1 for row in self.scores[run])
