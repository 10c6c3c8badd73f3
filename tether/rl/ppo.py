"""Proximal policy optimisation, with generalised advantage estimation (Schulman et al.)."""

from dataclasses import dataclass
from typing import Self

import torch
from torch import Tensor

from tether.rl.objectives import clipped_policy_gradient


def generalised_advantages(
    rewards: Tensor, values: Tensor, is_last: Tensor, discount: float, gae_lambda: float
) -> Tensor:
    """Return each step's advantage. Whole episodes follow each other, and `is_last` ends each."""
    goes_on = discount * ~is_last
    surprises = (rewards + goes_on * values.roll(-1) - values).tolist()
    later, advantages = 0.0, []
    for surprise, weight in zip(surprises[::-1], goes_on.tolist()[::-1], strict=True):
        later = surprise + gae_lambda * weight * later
        advantages.append(later)
    return rewards.new_tensor(advantages[::-1])


@dataclass(frozen=True)
class Targets:
    """What PPO holds each step of a rollout to."""

    log_probs: Tensor  # As they were when it acted.
    advantages: Tensor
    returns: Tensor

    @classmethod
    def of(
        cls,
        log_probs: Tensor,
        values: Tensor,
        rewards: Tensor,
        is_last: Tensor,
        discount: float,
        gae_lambda: float,
    ) -> Self:
        """Standardise the advantages over the rollout. The returns are those that were seen."""
        found = generalised_advantages(rewards, values, is_last, discount, gae_lambda)
        returns = generalised_advantages(rewards, torch.zeros_like(values), is_last, discount, 1)
        return cls(log_probs, (found - found.mean()) / (found.std(correction=0) + 1e-5), returns)

    def loss(
        self, steps: Tensor, log_probs: Tensor, values: Tensor, clip_range: float
    ) -> tuple[Tensor, dict[str, float]]:
        """Return the actor's loss and the critic's, which is scaled by the returns' spread."""
        moved, returns = log_probs - self.log_probs[steps], self.returns[steps]
        actor = clipped_policy_gradient(moved, self.advantages[steps], clip_range).mean()
        critic = (values - returns).square().mean() / (self.returns.std(correction=0) + 1e-6)
        change = moved.detach().expm1()
        metrics = {
            "value_loss": critic.item(),
            "kl": (change - moved).mean().item(),
            "clipped": (change.abs() > clip_range).float().mean().item(),
        }
        return actor + critic, metrics
