"""RMSprop as in TensorFlow 1, with which many published learning rates were found."""

from typing import Any

import torch
from torch.optim import Optimizer

DECAY, EPSILON = 0.99, 1e-10


class DampedRMSprop(Optimizer):
    """Its mean square starts at 1, not at 0 as in PyTorch, so its first steps are not huge."""

    def __init__(self, groups: list[dict[str, Any]], rate: float) -> None:
        super().__init__(groups, {"lr": rate})

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        """Move each weight that has a gradient."""
        for group in self.param_groups:
            for weight in (weight for weight in group["params"] if weight.grad is not None):
                if not (state := self.state[weight]):
                    state["mean_square"] = torch.ones_like(weight)
                mean_square = state["mean_square"].lerp_(weight.grad.square(), 1 - DECAY)
                weight.addcdiv_(weight.grad, (mean_square + EPSILON).sqrt(), value=-group["lr"])
