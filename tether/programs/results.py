"""Success rates and programs executed, by task and method, from any number of records."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np
import pandas as pd
from tabulate import tabulate

from tether.programs.records import Record
from tether.report.statistics import Estimate, Sample, estimate, share_of


@dataclass(frozen=True)
class Group:
    """Some repetitions of one method."""

    records: Sequence[Record]

    @property
    def training(self) -> list[bool]:
        """Whether each solves its training cases."""
        return [record.solved for record in self.records]

    @property
    def held_out(self) -> list[bool]:
        """Whether each also solves the held-out cases, for those that have any."""
        return [r.solves_held_out for r in self.records if r.solves_held_out is not None]

    @property
    def simplified(self) -> list[bool]:
        """The same once each solution has been simplified, which often mends a rare fault."""
        verdicts = (record.simplified_solves_held_out for record in self.records)
        return [verdict for verdict in verdicts if verdict is not None]

    @property
    def executed(self) -> Estimate:
        """The mean number of programs run, failures included."""
        counts = np.array([[record.executed for record in self.records]], float)
        found = estimate(Sample(counts, np.arange(counts.size)))
        assert found
        low, high = np.clip([found.low, found.high], 1, self.records[0].budget).tolist()
        return replace(found, low=low, high=high)

    @property
    def merit(self) -> float:
        """What a point of a tuning grid is ranked by. A failure counts as the whole budget."""
        weight = self.records[0].success_weight or 0
        spent = fmean((r.solved_at or r.budget) / r.budget for r in self.records)
        return weight * fmean(self.training) + (1 - weight) * (1 - spent)

    def figures(self) -> dict[str, Any]:
        """Return a row of numbers, with 95% intervals."""
        first = self.records[0]
        row = {"preset": first.preset, "label": first.label, "repetitions": len(self.records)}
        shares = {
            "training": self.training,
            "held_out": self.held_out,
            "simplified": self.simplified,
        }
        measures = {name: share_of(hits) for name, hits in shares.items()}
        for name, found in (measures | {"executed": self.executed}).items():
            row |= {name: found.mean, f"{name}_low": found.low, f"{name}_high": found.high}
        return row


class Results:
    """Records by label and task. Of a tuning grid, only the best point is among the `methods`."""

    def __init__(self, records: Sequence[Record]) -> None:
        self.tasks = list(dict.fromkeys(record.task for record in records))
        self.groups = _grouped(records, lambda record: record.label)
        self.cells = _grouped(records, lambda record: (record.label, record.task))

    @cached_property
    def ranking(self) -> list[Group]:
        """The points of all tuning grids, best first."""
        tuned = (g for g in self.groups.values() if g.records[0].success_weight is not None)
        return sorted(tuned, key=lambda group: (-group.merit, group.executed.mean))

    @cached_property
    def methods(self) -> dict[str, str]:
        """The title of each label that gets a column: its preset, and if need be its variant."""
        best = {group.records[0].variant: group.records[0] for group in self.groups.values()}
        best |= {group.records[0].variant: group.records[0] for group in reversed(self.ranking)}
        uses = Counter(record.preset for record in best.values())
        return {
            r.label: r.preset if uses[r.preset] == 1 else f"{r.preset} ({r.variant})"
            for r in best.values()
        }

    def matrix[Cell](self, show: Callable[[Group], Cell]) -> list[list[Cell | str]]:
        """Return a row for each task, with a cell for each method that ran on it."""

        def cell(label: str, task: str) -> Cell | str:
            return show(self.cells[label, task]) if (label, task) in self.cells else ""

        return [[task, *(cell(label, task) for label in self.methods)] for task in self.tasks]

    @property
    def markdown(self) -> str:
        """The paper's table, and the same for held-out cases."""

        def training(group: Group) -> str:
            return f"{len(group.records)} [{fmean(group.training):.2f}, {group.executed.mean:,.0f}]"

        def held_out(group: Group) -> str:
            return f"{fmean(group.held_out):.2f}" if group.held_out else "no such cases"

        headers = ["task", *self.methods.values()]
        first, second = (
            tabulate(self.matrix(show), headers, "github", disable_numparse=True)
            for show in (training, held_out)
        )
        return (
            f"Repetitions [share that solves training, mean programs executed]:\n\n{first}\n\n"
            f"Share that also solves held-out:\n\n{second}\n"
        )

    @property
    def metrics(self) -> dict[str, dict[str, float]]:
        """Each method's successes over all its tasks, on 0 to 100, and its mean cost."""
        metrics = {}
        for group in map(self.groups.__getitem__, self.methods):
            shares = {"solves_training": group.training, "solves_held_out": group.held_out}
            own = {name: round(100 * fmean(hits), 2) for name, hits in shares.items() if hits}
            metrics[group.records[0].variant] = own | {"executed": round(group.executed.mean)}
        return metrics

    def write(self, folder: Path) -> None:
        """Write results.md, results.csv and, after tuning, tuning.csv."""
        (folder / "results.md").write_text(self.markdown, encoding="utf-8")
        tables = {
            "results": [{"task": task, **g.figures()} for (_, task), g in self.cells.items()],
            "tuning": [
                {"merit": g.merit, **g.figures(), **g.records[0].point} for g in self.ranking
            ],
        }
        for name, rows in tables.items():
            if rows:
                table = pd.DataFrame(rows).round(4)
                table.to_csv(folder / f"{name}.csv", index=False, lineterminator="\n")


def _grouped[Key](records: Sequence[Record], key: Callable[[Record], Key]) -> dict[Key, Group]:
    groups = defaultdict(list)
    for record in records:
        groups[key(record)].append(record)
    return {name: Group(members) for name, members in groups.items()}
