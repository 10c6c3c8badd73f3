"""Where a run stands, and what it has found."""

import logging
import time
from dataclasses import dataclass, field

import torch

from tether.rl.logs import Row

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class History:
    """The metrics of every step, the step whose weights were kept, and what went wrong."""

    rows: list[Row]
    kept_step: int
    warnings: list[str]


@dataclass
class Progress:
    """All of a run's state that is no tensor. `rows` has the steps that are kept, from 0."""

    started: float = field(default_factory=time.time)
    rows: list[Row] = field(default_factory=lambda: [{"step": 0}])
    threads: int = field(default_factory=torch.get_num_threads)
    validated_step: int = -1
    best_step: int = 0
    best_rank: list[float] = field(default_factory=list)
    checks_since_best: int = 0
    plateaus: int = 0
    skipped_in_a_row: int = 0
    warnings: dict[str, str] = field(default_factory=dict)

    @property
    def step(self) -> int:
        """The number of steps taken."""
        return int(self.rows[-1]["step"])

    @property
    def name(self) -> str:
        """When the run first began, which names its log."""
        return time.strftime("%Y-%m-%d_%H-%M-%S", time.localtime(self.started))

    @property
    def history(self) -> History:
        """What is worth keeping beside the model."""
        return History(self.rows, self.best_step, list(self.warnings.values()))

    def add(self, row: Row, steps_per_row: int) -> None:
        """Count a step. The one before it stays if it was validated, or is a multiple."""
        if self.step % steps_per_row and self.step != self.validated_step:
            self.rows.pop()
        self.rows.append(row)

    def validated(self, rank: list[float]) -> bool:
        """Count a validation of this step, and say whether it is the best so far."""
        self.validated_step = self.step
        if is_best := rank > self.best_rank:
            self.best_rank, self.best_step, self.checks_since_best = rank, self.step, 0
        else:
            self.checks_since_best += 1
            self.plateaus += 1
        return is_best

    def warn(self, subject: str, message: str, *, lasts: bool = True) -> None:
        """Log the first message on a subject. Unless it `lasts`, the next one replaces it."""
        is_known = subject in self.warnings
        if is_known and lasts:
            return
        self.warnings.pop(subject, None)
        if message:
            self.warnings[subject] = message
            if not is_known:
                logger.warning(message)
