"""Advantage estimators: from the scores of a request's samples to how much better each fared."""

import torch
from torch import Tensor

from tether import plugins
from tether.errors import TetherError
from tether.rl.objectives import group_normalised, leave_one_out


def estimate(name: str, scores: Tensor, greedy_scores: Tensor | None) -> Tensor:
    """Turn [requests, samples, tokens] into advantages of the same shape."""
    if name == "leave_one_out":
        return leave_one_out(scores, dim=1)
    if name == "group_normalised":
        return group_normalised(scores, dim=1)
    if not plugins.is_plugin(name):
        return scores if greedy_scores is None else scores - greedy_scores
    found = plugins.call(name, plugins.load_function(name), scores)
    if not isinstance(found, Tensor) or found.shape != scores.shape:
        shown = tuple(found.shape) if isinstance(found, Tensor) else f"a {type(found).__name__}"
        raise TetherError(
            f"{name} must return a tensor of shape {tuple(scores.shape)}, not {shown}."
        )
    if not torch.isfinite(found).all():
        raise TetherError(f"{name} returned NaN or an infinite advantage.")
    return found
