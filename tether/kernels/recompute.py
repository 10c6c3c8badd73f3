"""Gradient checkpointing: dropping activations, and computing them again on the way back."""

from collections.abc import Callable
from contextvars import copy_context
from functools import partial
from typing import Any

import torch
from torch import nn
from torch.utils.checkpoint import checkpoint
from transformers.modeling_layers import GradientCheckpointingLayer


def recomputed(function: Callable[..., Any], *arguments: Any, **named: Any) -> Any:
    """Call a function now, and again for its gradient, in the same precision."""
    if not torch.is_grad_enabled():
        return function(*arguments, **named)
    in_this_block = partial(copy_context().run, function, **named)
    return checkpoint(in_this_block, *arguments, use_reentrant=False)


def recompute_blocks(model: nn.Module, is_wanted: bool) -> None:
    """Switch it on or off for each block of a transformer.

    transformers' own switch does nothing in eval mode, which RL runs in, and would repeat a block
    after the hooks that steer it have gone.
    """
    for block in model.modules():
        if isinstance(block, GradientCheckpointingLayer):
            vars(block).pop("forward", None)
            if is_wanted:
                vars(block)["forward"] = partial(recomputed, block.forward)
