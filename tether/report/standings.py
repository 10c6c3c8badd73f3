"""A table of systems by measures, each tested against a baseline, in the forms that papers use."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from math import isnan
from pathlib import Path

import pandas as pd
from tabulate import tabulate

from tether.report.page import Noted, Table
from tether.report.statistics import Difference, Estimate, Sample, corrected, difference, estimate

Label = tuple[str, ...]


@dataclass(frozen=True)
class Measure:
    """A column: what it is called in files and on pages, and what its values are multiplied by."""

    name: str
    title: str
    scale: float = 100.0
    more_is_better: bool | None = True
    digits: int = 1

    def show(self, value: float, sign: str = "") -> str:
        """Return a value on the measure's scale."""
        return "?" if isnan(value) else f"{self.scale * value:{sign}z.{self.digits}f}"

    def interval(self, found: Estimate | Difference) -> str:
        """Return the two ends of an interval."""
        return f"[{self.show(found.low)}, {self.show(found.high)}]"


@dataclass(frozen=True)
class Entrant:
    """A row: its samples by measure, and the row that it is tested against, if any."""

    label: Label
    samples: Mapping[str, Sample]
    against: Label | None = None

    @property
    def seeds(self) -> int:
        """The number of times that it was trained."""
        return len(next(iter(self.samples.values())).seeds)


@dataclass
class Standings:
    """Every mean and every test. p-values are corrected for all tests of the table."""

    headers: Sequence[str]
    measures: Sequence[Measure]
    entrants: Sequence[Entrant]
    means: dict[tuple[Label, str], Estimate] = field(init=False, default_factory=dict)
    tests: dict[tuple[Label, str], Difference] = field(init=False, default_factory=dict)

    def __post_init__(self) -> None:
        samples = {(e.label, n): sample for e in self.entrants for n, sample in e.samples.items()}
        tests = {}
        for entrant in self.entrants:
            for name in (measure.name for measure in self.measures):
                if not (sample := samples.get(key := (entrant.label, name))):
                    continue
                if mean := estimate(sample):
                    self.means[key] = mean
                baseline = entrant.against and samples.get((entrant.against, name))
                if baseline and (test := difference(sample, baseline)):
                    tests[key] = test
        self.tests = dict(zip(tests, corrected(list(tests.values())), strict=True))
        self.measures = [m for m in self.measures if m.name in {name for _, name in self.means}]

    def table(self) -> Table:
        """Return the table for a page, with the intervals under the means."""

        def cell(label: Label, measure: Measure) -> Noted:
            mean = self.means.get((label, measure.name))
            return Noted(self._text(label, measure), measure.interval(mean) if mean else "")

        rows: list[list[str | Noted]] = [
            [*self._head(e), *(cell(e.label, measure) for measure in self.measures)]
            for e in self.entrants
        ]
        return Table(self._titles, rows, first_number=len(self.headers))

    def tests_table(self) -> Table:
        """Return each difference, with its interval and its p-value."""

        def cell(label: Label, measure: Measure) -> Noted | str:
            if not (test := self.tests.get((label, measure.name))):
                return ""
            text = measure.show(test.mean, "+") + mark_of(test, measure)
            return Noted(text, f"{measure.interval(test)}\np {show_p(test.p)}")

        rows: list[list[str | Noted]] = [
            [*e.label, e.against[0], *(cell(e.label, measure) for measure in self.measures)]
            for e in self.entrants
            if e.against
        ]
        titles = [*self.headers, "Against", *(measure.title for measure in self.measures)]
        return Table(titles, rows, first_number=len(self.headers) + 1)

    def write(self, stem: Path, notes: Sequence[str]) -> None:
        """Write `<stem>.csv` with every figure, and `.md` and `.tex` with the means and marks."""
        figures = pd.DataFrame(map(self._figures, self.entrants))
        figures.to_csv(f"{stem}.csv", index=False, float_format="%.6g", lineterminator="\n")
        rows = [
            [*self._head(e), *(self._text(e.label, measure) for measure in self.measures)]
            for e in self.entrants
        ]
        align = ["left"] * len(self.headers) + ["right"] * (len(self._titles) - len(self.headers))
        markdown, latex = (
            tabulate(rows, self._titles, form, disable_numparse=True, colalign=align)
            for form in ("pipe", "latex_booktabs")
        )
        comments = "".join(f"% {note}\n" for note in notes)
        Path(f"{stem}.md").write_text("\n\n".join([markdown, *notes]) + "\n", encoding="utf-8")
        Path(f"{stem}.tex").write_text(f"{comments}{latex}\n".translate(_LATEX), encoding="utf-8")

    @property
    def _titles(self) -> list[str]:
        return [*self.headers, *["Seeds"] * self._has_seeds, *(m.title for m in self.measures)]

    @cached_property
    def _has_seeds(self) -> bool:
        return any(entrant.seeds > 1 for entrant in self.entrants)

    def _head(self, entrant: Entrant) -> list[str]:
        return [*entrant.label, *[str(entrant.seeds)] * self._has_seeds]

    def _text(self, label: Label, measure: Measure) -> str:
        if not (mean := self.means.get((label, measure.name))):
            return ""
        spread = "" if isnan(mean.spread) else f" ± {measure.show(mean.spread)}"
        test = self.tests.get((label, measure.name))
        return measure.show(mean.mean) + spread + (mark_of(test, measure) if test else "")

    def _figures(self, entrant: Entrant) -> dict[str, str | float]:
        row: dict[str, str | float] = dict(
            zip(map(str.lower, self.headers), entrant.label, strict=True)
        )
        row |= {"seeds": entrant.seeds, "against": entrant.against[0] if entrant.against else ""}
        for measure in self.measures:
            name, scaled = measure.name, {}
            if mean := self.means.get((entrant.label, name)):
                scaled = {"": mean.mean, "_low": mean.low, "_high": mean.high, "_sd": mean.spread}
            if test := self.tests.get((entrant.label, name)):
                scaled |= {"_diff": test.mean, "_diff_low": test.low, "_diff_high": test.high}
            row |= {name + end: measure.scale * value for end, value in scaled.items()}
            row |= {f"{name}_p": test.p} if test else {}
        return row


_LATEX = str.maketrans(
    {
        "±": r"$\pm$",
        "✓": r"$^{+}$",
        "✗": r"$^{-}$",
        "↑": r"$\uparrow$",
        "↓": r"$\downarrow$",
        "‑": "-",
    }
)
LEGEND = (
    "Means over seeds and test requests; ± is the standard deviation over seeds. ✓ is better than "
    "the baseline, ✗ worse, ↑ higher and ↓ lower, at p < 0.05 in paired tests with Holm's "
    "correction for the table. Between two lone seeds, that leaves out the luck of training."
)


def mark_of(test: Difference, measure: Measure) -> str:
    """Return a sign for a difference that is real, and else nothing."""
    if not test.is_real:
        return ""
    if measure.more_is_better is None:
        return " ↑" if test.mean > 0 else " ↓"
    return " ✓" if (test.mean > 0) == measure.more_is_better else " ✗"


def show_p(p: float) -> str:
    """Return a p-value to three places."""
    return "<0.001" if p < 0.001 else f"{p:.3f}"
