"""The variants of a sweep, against its baseline."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from tether.report.page import Block, Section
from tether.report.standings import LEGEND, Entrant, Label, Standings
from tether.report.statistics import Sample
from tether.summarization.measures import measures_for
from tether.summarization.sheets import NO_DECODER, Run, Sheet


def apart(run: Run) -> Run:
    """Name a variant's run for a list with the main run's, where it may be called `rl` too."""
    return f"variant {run[0]}", run[1]


@dataclass(frozen=True)
class Variants:
    """The scores of each variant by its name."""

    sheets: Mapping[str, Sheet]
    baseline: str

    @cached_property
    def standings(self) -> Standings:
        """A row for each variant under each decoder, and for the baselines that need no model."""
        base, entrants = self.sheets[self.baseline], []
        for name, sheet in self.sheets.items():
            is_tested = name != self.baseline and not sheet.differences_in_signature(base)
            for (system, decoder), scored in sheet.runs.items():
                against: Label | None = (self.baseline, decoder)
                against = against if is_tested and against in base.runs else None
                entrants.append(Entrant((system, decoder), scored.samples, against))
        order = list(dict.fromkeys(e.label[1] for e in entrants if e.label[1] != NO_DECODER))
        order.insert(1, NO_DECODER)
        entrants.sort(key=lambda entrant: order.index(entrant.label[1]))
        return Standings(("Variant", "Decoder"), measures_for(entrants), entrants)

    @property
    def notes(self) -> list[str]:
        """How to read the table, and which variants cannot be tested."""
        base = self.sheets[self.baseline]
        return [
            f"{LEGEND} The baseline is {self.baseline}.",
            *(
                f"{name} is not tested against it, as they differ in {', '.join(keys)}."
                for name, sheet in self.sheets.items()
                if (keys := sheet.differences_in_signature(base))
            ),
        ]

    @property
    def models(self) -> pd.DataFrame:
        """The folder of each run's model."""
        entries = (entry for sheet in self.sheets.values() for entry in sheet.index.entries)
        rows = [(entry.system, entry.seed, entry.model) for entry in entries if entry.model]
        return pd.DataFrame(rows, columns=["variant", "seed", "model"]).drop_duplicates()

    def like(self, other: Sheet) -> dict[Run, Mapping[str, Sample]]:
        """Return the samples of the variants that were scored as another sheet was."""
        return {
            apart(run): scored.samples
            for sheet in self.sheets.values()
            if not sheet.differences_in_signature(other)
            for run, scored in sheet.runs.items()
            if run[1] != NO_DECODER
        }

    def section(self) -> Section:
        """Return the means, and the tests behind their marks."""
        blocks: list[Block] = [self.standings.table(), *self.notes]
        if self.standings.tests:
            note = (
                "Each variant less the baseline, with a 95% interval. Above, intervals are over "
                "documents. Here they also cover training again, if either side has several seeds."
            )
            blocks += [self.standings.tests_table(), note]
        return Section("Variants", blocks)
