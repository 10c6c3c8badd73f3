"""All that a run of the pipeline found."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from statistics import fmean

from tether.report.curves import Curves
from tether.report.page import Marked
from tether.rl.limits import Limit, limits_of
from tether.summarization.answers import Answer, Scores
from tether.summarization.controls import Controls
from tether.summarization.corpus import Record
from tether.summarization.data.survey import Survey
from tether.summarization.losses import Losses
from tether.summarization.report.variants import Variants
from tether.summarization.settings import Params
from tether.summarization.sheets import Run, Sheet
from tether.summarization.terms.lookup import Terms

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
    sheet: Sheet
    variants: Variants | None = None
    # Of the variants that answer the same requests: the first seed under the first decoder.
    quoted: Mapping[Run, tuple[Sequence[Answer], Sequence[Scores]]] = field(default_factory=dict)

    @cached_property
    def scores(self) -> dict[Run, Sequence[Scores]]:
        """The scores of each system and baseline."""
        return {run: scored.scores[0] for run, scored in self.sheet.runs.items()}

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
