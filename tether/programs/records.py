"""What is kept of a finished search."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from tether.files import replacing
from tether.jsonl import read_rows, write_rows
from tether.programs.trials import Trial


class Record(BaseModel):
    """A line of runs.jsonl. A verdict on held-out cases is None where the task has none."""

    format_version: Literal[1]
    task: str
    preset: str
    variant: str
    point: dict[str, int | float]
    success_weight: float | None
    seed: int
    index: int
    length: int
    budget: int
    batch_size: int
    executed: int
    batches: int
    solved: bool
    solves_held_out: bool | None
    reward: float
    program: str
    simplified: str | None
    simplified_solves_held_out: bool | None
    solved_at: int | None
    # The programs run, and the best reward, at each new best.
    climb: list[tuple[int, float]]

    @property
    def label(self) -> str:
        """The variant, with the values of any grid point."""
        return " ".join([self.variant, *(f"{key}={value:g}" for key, value in self.point.items())])

    @property
    def headline(self) -> str:
        """How it ended, in a line."""
        ending = f"best reward {self.reward:.3f}"
        if self.solved:
            held_out = " and held-out" if self.solves_held_out else ""
            ending = f"solves training{held_out} after {self.solved_at:,} programs"
        return f"{self.task}, {self.preset} ({self.label}), repetition {self.index}: {ending}"


def read_records(path: Path) -> list[Record]:
    """Read runs.jsonl."""
    return list(read_rows(path, Record))


@dataclass(frozen=True)
class Shelf:
    """A folder of records by their trial's key, so that no changed setting can mix two runs."""

    folder: Path

    def has(self, trial: Trial) -> bool:
        """Say whether it has finished."""
        return self._file(trial).exists()

    def put(self, trial: Trial, record: Record) -> None:
        """Store its record, whole or not at all."""
        with replacing(self._file(trial)) as draft:
            write_rows(draft, [record])

    def records(self, trials: Iterable[Trial]) -> list[Record]:
        """Return the record of each, under the names that it has now."""
        return [
            record.model_copy(update=trial.names)
            for trial in trials
            for record in read_records(self._file(trial))
        ]

    def _file(self, trial: Trial) -> Path:
        return self.folder / f"{trial.key}.jsonl"
