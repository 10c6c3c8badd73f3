"""The pieces of a policy-gradient loss, as functions on tensors."""

import torch
from torch import Tensor


def leave_one_out(scores: Tensor, dim: int = -1) -> Tensor:
    """Return each sample's score minus the mean of the others in its group, along `dim`."""
    samples = scores.shape[dim]
    return (scores - scores.mean(dim, keepdim=True)) * samples / (samples - 1)


def group_normalised(scores: Tensor, dim: int = -1) -> Tensor:
    """Return each score's distance from its group's mean, in the group's standard deviations."""
    return (scores - scores.mean(dim, keepdim=True)) / (scores.std(dim, keepdim=True) + 1e-6)


def discounted_returns(rewards: Tensor, discount: float) -> Tensor:
    """Return, at each step of the last axis, the discounted sum of the rewards from there on."""
    steps = torch.arange(rewards.shape[-1], device=rewards.device, dtype=rewards.dtype)
    return rewards @ (discount ** (steps[:, None] - steps).clamp(min=0)).tril()


def chosen(log_probs: Tensor, actions: Tensor) -> Tensor:
    """Pick each action's log-probability out of [..., choices]."""
    return log_probs.gather(-1, actions[..., None])[..., 0]


def policy_gradient(log_probs: Tensor, actions: Tensor, advantages: Tensor) -> Tensor:
    """Return, for each action, the loss whose gradient is the REINFORCE estimate."""
    return -advantages.detach() * chosen(log_probs, actions)


def queue_likelihood(log_probs: Tensor, actions: Tensor) -> Tensor:
    """Return, for each action of an episode from a priority queue, the loss of imitating it."""
    return -chosen(log_probs, actions)


def clipped_policy_gradient(log_ratios: Tensor, advantages: Tensor, clip_range: float) -> Tensor:
    """Return PPO's loss, which stops pushing an action once its probability has moved enough."""
    ratios = log_ratios.exp()
    clipped = ratios.clamp(1 - clip_range, 1 + clip_range)
    return -torch.minimum(ratios * advantages, clipped * advantages)


def kl_divergence(log_probs: Tensor, anchor_log_probs: Tensor) -> Tensor:
    """Return KL(policy ‖ anchor), summed over all choices: exact, and so never negative."""
    return (log_probs.exp() * (log_probs - anchor_log_probs)).sum(-1)


def entropy(log_probs: Tensor) -> Tensor:
    """Return the entropy of each distribution."""
    return -(log_probs.exp() * log_probs).sum(-1)
