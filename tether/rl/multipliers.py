"""Lagrange multipliers: the penalty weights that training learns from the user's limits."""

from collections import deque
from collections.abc import Mapping

from torch import Tensor

from tether.rl.settings import MultiplierSettings


class Multiplier:
    """The weight of one cost. It rises while the cost is over its limit and falls when under."""

    def __init__(self, limit: float, settings: MultiplierSettings) -> None:
        self.limit = limit
        self.settings = settings
        self.value = self._integral = settings.initial
        # Excesses rather than costs are smoothed, so that starting from 0 suits costs of any scale.
        self._smoothed = deque([0.0], maxlen=settings.delay + 1)

    def update(self, mean_cost: float) -> None:
        """Take a step of dual ascent, to which the PID rule adds two terms that damp it."""
        settings = self.settings
        # Training examples are easier than new ones, so aim some way under the limit.
        excess = mean_cost - (self.limit - settings.margin * abs(self.limit))
        self.value = self._integral = max(0.0, self._integral + settings.rate * excess)
        if settings.rule == "pid":
            smoothed = settings.smoothing * self._smoothed[-1] + (1 - settings.smoothing) * excess
            self._smoothed.append(smoothed)
            rise = max(0.0, smoothed - self._smoothed[0])
            damping = settings.proportional * smoothed + settings.derivative * rise
            self.value = max(0.0, self._integral + damping)


class Lagrangian:
    """Turns "maximise the reward within these limits" into one score to maximise."""

    def __init__(self, limits: Mapping[str, float], settings: MultiplierSettings) -> None:
        self.multipliers = {name: Multiplier(limit, settings) for name, limit in limits.items()}

    def score(self, reward: Tensor, costs: Mapping[str, Tensor]) -> Tensor:
        """Return (reward - Σ λ·cost) / (1 + Σ λ), which stays bounded as multipliers grow."""
        weights = {name: multiplier.value for name, multiplier in self.multipliers.items()}
        penalty = sum(weight * costs[name] for name, weight in weights.items())
        return (reward - penalty) / (1 + sum(weights.values()))

    def update(self, metrics: Mapping[str, float]) -> dict[str, float]:
        """Move each multiplier by its `cost/<name>` metric, and return what is worth logging."""
        logged = {}
        for name, multiplier in self.multipliers.items():
            cost = metrics[f"cost/{name}"]
            multiplier.update(cost)
            logged[f"multiplier/{name}"] = multiplier.value
            logged[f"violation/{name}"] = cost - multiplier.limit
        return logged
