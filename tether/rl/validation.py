"""How checkpoints are compared."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

# A mean that equals its limit must not fail through rounding.
TOLERANCE = 1e-9
MARGIN_IN_STANDARD_ERRORS = 2


@dataclass(frozen=True)
class Validation:
    """A model's reward and costs on each validation example."""

    rewards: np.ndarray
    costs: Mapping[str, np.ndarray] = field(default_factory=dict)
    limits: Mapping[str, float] = field(default_factory=dict)
    extras: Mapping[str, float] = field(default_factory=dict)

    @property
    def metrics(self) -> dict[str, float]:
        """The means, for the log."""
        costs = {f"cost/{name}": float(values.mean()) for name, values in self.costs.items()}
        return {"reward": float(self.rewards.mean()), **costs, **self.extras}

    @property
    def rank(self) -> tuple[float, float, float]:
        """Higher is better: within the limits first, then safely within them, then by reward.

        Without the middle step the winner tends to sit on a limit, and to miss it on new data.
        """
        reward = float(self.rewards.mean())
        return -self._excess(0), -self._excess(MARGIN_IN_STANDARD_ERRORS), reward

    def _excess(self, standard_errors: float) -> float:
        total = 0.0
        for name, limit in self.limits.items():
            values = self.costs[name]
            bound = values.mean() + standard_errors * values.std() / np.sqrt(len(values))
            total += max(0.0, float(bound) - limit - TOLERANCE)
        return total
