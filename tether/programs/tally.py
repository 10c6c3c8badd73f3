"""What a search has run and found, whatever its method."""

from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from tether.programs.language import text_of
from tether.programs.reward import Scores


@dataclass(frozen=True)
class Find:
    """A program that was the best so far, and the number that had been run by then."""

    executed: int
    reward: float
    solved: bool
    program: str


class Tally:
    """Counts programs, duplicates too, and keeps each new best. It calls `watch` for each batch."""

    def __init__(self, watch: Callable[["Tally"], None] | None = None) -> None:
        self.executed = 0
        self.batches = 0
        self.finds: list[Find] = []
        self._watch = watch

    @property
    def best(self) -> Find:
        """A solution if there is one, and of those the highest reward."""
        return self.finds[-1] if self.finds else Find(0, -np.inf, False, "")

    def add(self, programs: np.ndarray, scores: Scores) -> None:
        """Count a batch."""
        self.executed += len(programs)
        self.batches += 1
        rewards, solved = scores
        # Where being short pays, a program that gets one case wrong may outscore a solution.
        row = (np.where(solved, rewards, -np.inf) if solved.any() else rewards).argmax()
        if (solved[row], rewards[row]) > (self.best.solved, self.best.reward):
            reward, program = float(rewards[row]), text_of(programs[row])
            self.finds.append(Find(self.executed, reward, bool(solved[row]), program))
        if self._watch:
            self._watch(self)

    def state_dict(self) -> dict[str, Any]:
        """Return it as JSON."""
        finds = list(map(asdict, self.finds))
        return {"executed": self.executed, "batches": self.batches, "finds": finds}

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        """Take back what `state_dict` returned."""
        self.executed, self.batches = state["executed"], state["batches"]
        self.finds = [Find(**find) for find in state["finds"]]
