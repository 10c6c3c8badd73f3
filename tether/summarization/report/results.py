"""All that a run of the pipeline found."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

from tether.report.curves import Curves
from tether.report.page import Marked
from tether.rl.limits import Limit, limits_of
from tether.summarization.answers import Answer, Scores
from tether.summarization.controls import Controls
from tether.summarization.corpus import Record
from tether.summarization.data.survey import Survey
from tether.summarization.losses import Losses
from tether.summarization.settings import Params
from tether.summarization.terms.lookup import Terms

Run = tuple[str, str]  # A system and a decoder.

JUDGED: Run = ("rl", "greedy")
DELIVERED: Run = ("rl", "strict")


@dataclass(frozen=True)
class Results:
    """The settings, data, curves, summaries and scores."""

    params: Params
    terms: Terms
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

    @property
    def limits(self) -> list[Limit]:
        """Each floor and each ceiling."""
        return limits_of(self.params.limits)

    def mean(self, run: Run, term: str) -> float | None:
        """Return a constrained term's mean over the test requests to which it applies, if any."""
        known = [value for row in self.scores[run] if (value := row.terms.get(term)) is not None]
        return fmean(known) if known else None

    def misses(self, run: Run, limit: Limit) -> bool:
        """Say whether a run is known to break a limit."""
        mean = self.mean(run, limit.term)
        return mean is not None and not limit.holds(mean)

    def reached(self, run: Run, limit: Limit) -> Marked | str:
        """Return a term's mean, marked as within its limit or not."""
        mean = self.mean(run, limit.term)
        return "not measured" if mean is None else Marked(f"{mean:.4f}", good=limit.holds(mean))

    def satisfied(self, run: Run) -> int:
        """Count the test requests that a run meets."""
        return sum(row.metrics["satisfied"] == 1 for row in self.scores[run])
