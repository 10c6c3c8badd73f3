"""How checkpoints are compared."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from tether.rl.limits import TOLERANCE, Constraints, limits_of

MARGIN_IN_STANDARD_ERRORS = 2


@dataclass(frozen=True)
class Validation:
    """A model's reward and costs on each example. A cost is NaN where it does not apply."""

    rewards: np.ndarray
    costs: Mapping[str, np.ndarray] = field(default_factory=dict)
    limits: Constraints = field(default_factory=dict)
    extras: Mapping[str, float] = field(default_factory=dict)

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        """Put the examples of several processes together."""
        first, counts = parts[0], [len(part.rewards) for part in parts]
        shares = np.array(counts) / sum(counts)
        return cls(
            np.concatenate([part.rewards for part in parts]),
            {name: np.concatenate([part.costs[name] for part in parts]) for name in first.costs},
            first.limits,
            {name: float(shares @ [part.extras[name] for part in parts]) for name in first.extras},
        )

    @property
    def known_costs(self) -> dict[str, np.ndarray]:
        """The costs that apply to any example, on those examples."""
        known = {name: values[~np.isnan(values)] for name, values in self.costs.items()}
        return {name: values for name, values in known.items() if len(values)}

    @property
    def metrics(self) -> dict[str, float]:
        """The means, for the log."""
        costs = {f"cost/{name}": float(values.mean()) for name, values in self.known_costs.items()}
        return {"reward": float(self.rewards.mean()), **costs, **self.extras}

    @property
    def rank(self) -> tuple[float, float, float]:
        """Higher is better: within the limits first, then safely within them, then by reward.

        Without the middle step the winner tends to sit on a limit, and to miss it on new data.
        """
        reward = float(self.rewards.mean())
        return -self._excess(0), -self._excess(MARGIN_IN_STANDARD_ERRORS), reward

    def _excess(self, standard_errors: float) -> float:
        total, costs = 0.0, self.known_costs
        for limit in limits_of(self.limits):
            if (values := costs.get(limit.term)) is not None:
                doubt = standard_errors * values.std() / np.sqrt(len(values))
                total += max(0.0, limit.excess(float(values.mean())) + float(doubt) - TOLERANCE)
        return total
