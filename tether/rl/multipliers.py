"""Lagrange multipliers: the penalty weights that training learns from the user's limits."""

import math
from collections import deque
from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from torch import Tensor

from tether.rl.adam import load_moments, moments_of
from tether.rl.limits import Constraints, limits_of
from tether.rl.settings import MultiplierSettings

# Every cost is rescaled to this size, so that one rate serves shares, words and grades alike.
USUAL_SIZE = 0.02
# Means differ by this much of the spread of single values.
SHARE_OF_SPREAD = 1 / 3
_LEARNED = ("value", "unit", "_integral", "_slack", "_lowest", "_spread")


class Multiplier:
    """The weight of one cost. It rises while the cost is over its limit and falls when under."""

    def __init__(self, limit: float, settings: MultiplierSettings) -> None:
        self.limit = limit
        self.settings = settings
        self.value = self._integral = settings.initial
        self.unit = 1.0
        self._slack = abs(limit)
        self._lowest, self._spread = math.inf, 0.0
        # Excesses rather than costs are smoothed, so that starting from 0 suits costs of any scale.
        self._smoothed = deque([0.0], maxlen=settings.delay + 1)
        self._point = torch.zeros(())
        self._adam = torch.optim.Adam([self._point], settings.rate, maximize=True)

    def observe(self, costs: np.ndarray) -> None:
        """Learn the cost's size from samples: their spread, or the room under the limit if less."""
        self._lowest = min(self._lowest, float(costs.min()))
        self._spread = max(self._spread, float(costs.std()))
        room, spread = max(0.0, self.limit - self._lowest), SHARE_OF_SPREAD * self._spread
        self._slack = min(room, spread)
        if self.settings.normalise and (size := self._slack or spread):
            self.unit = size / USUAL_SIZE

    def update(self, mean_cost: float) -> None:
        """Take a step of dual ascent, to which the PID rule adds two terms that damp it."""
        settings = self.settings
        # Training examples are easier than new ones, so aim some way under the limit.
        excess = (mean_cost - self.limit + settings.margin * self._slack) / self.unit
        step = self._adam_step(excess) if settings.rule == "adam" else settings.rate * excess
        self.value = self._integral = max(0.0, self._integral + step)
        if settings.rule == "pid":
            smoothed = settings.smoothing * self._smoothed[-1] + (1 - settings.smoothing) * excess
            self._smoothed.append(smoothed)
            rise = max(0.0, smoothed - self._smoothed[0])
            damping = settings.proportional * smoothed + settings.derivative * rise
            self.value = max(0.0, self._integral + damping)

    def state_dict(self) -> dict[str, Any]:
        """Return all that it has learned."""
        numbers = {name: getattr(self, name) for name in _LEARNED}
        return {**numbers, "smoothed": list(self._smoothed), "adam": moments_of(self._adam)}

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        """Take back what `state_dict` returned."""
        vars(self).update({name: state[name] for name in _LEARNED})
        self._smoothed = deque(state["smoothed"], self._smoothed.maxlen)
        load_moments(self._adam, state["adam"])

    def _adam_step(self, gradient: float) -> float:
        self._point.zero_().grad = torch.tensor(gradient)
        self._adam.step()
        return self._point.item()


class Lagrangian:
    """Turns "maximise the reward within these limits" into one score to maximise."""

    def __init__(self, constraints: Constraints, settings: MultiplierSettings) -> None:
        self.multipliers = {
            limit: Multiplier(limit.sign * limit.value, settings)
            for limit in limits_of(constraints)
        }

    def observe(self, costs: Mapping[str, np.ndarray]) -> None:
        """Show each multiplier the single values of its term."""
        for limit, multiplier in self.multipliers.items():
            if limit.term in costs:
                multiplier.observe(limit.sign * costs[limit.term])

    def score(self, reward: Tensor, costs: Mapping[str, Tensor]) -> Tensor:
        """Return (reward - Σ λ·cost) / (1 + Σ λ), which stays bounded as multipliers grow."""
        pairs = self.multipliers.items()
        penalty = sum(m.value / m.unit * limit.sign * costs[limit.term] for limit, m in pairs)
        return (reward - penalty) / (1 + sum(m.value for _, m in pairs))

    def update(self, metrics: Mapping[str, float]) -> dict[str, float]:
        """Move each multiplier by its `cost/<term>` metric, and return what is worth logging."""
        logged = {}
        for limit, multiplier in self.multipliers.items():
            if (mean := metrics.get(f"cost/{limit.term}")) is not None:
                multiplier.update(limit.sign * mean)
                logged[f"violation/{limit.name}"] = limit.excess(mean)
            logged[f"multiplier/{limit.name}"] = multiplier.value / multiplier.unit
        return logged

    def state_dict(self) -> dict[str, Any]:
        """Return the state of each multiplier, by its limit's name."""
        return {limit.name: own.state_dict() for limit, own in self.multipliers.items()}

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        """Take back what `state_dict` returned."""
        for limit, multiplier in self.multipliers.items():
            multiplier.load_state_dict(state[limit.name])
