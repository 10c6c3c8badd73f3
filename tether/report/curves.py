"""A training run's metrics, step by step."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import pandas as pd

VALIDATION = "validation/"


@dataclass(frozen=True)
class Curves:
    """Tables by step, with a column per metric; the step that was kept; and what went wrong."""

    training: pd.DataFrame
    validation: pd.DataFrame
    kept_step: int
    warnings: Sequence[str]

    @classmethod
    def load(cls, path: Path) -> Self:
        """Read the history that the training loop returned, saved as JSON."""
        history: Mapping = json.loads(path.read_bytes())
        table = pd.DataFrame(history["rows"]).set_index("step")
        validated = table.columns.str.startswith(VALIDATION)
        validation = table.loc[:, validated].rename(columns=lambda name: name[len(VALIDATION) :])
        training = table.loc[:, ~validated]
        tables = training.dropna(how="all"), validation.dropna(how="all")
        return cls(*tables, history["kept_step"], history["warnings"])

    def write_csv(self, stem: Path) -> None:
        """Write `<stem>-training.csv` and `<stem>-validation.csv`."""
        for name, table in (("training", self.training), ("validation", self.validation)):
            table.to_csv(f"{stem}-{name}.csv", float_format="%.5g", lineterminator="\n")
