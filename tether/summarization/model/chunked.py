"""A loss on the output layer that never holds the logits of all tokens at once."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from tether.summarization.model.linear import project

# On the CPU, a chunk of 32,000 logits per token then fits the cache and the allocator's heap.
TOKENS_PER_CHUNK = {"cpu": 128, "cuda": 4096}

ChunkLoss = Callable[[Tensor, slice], Tensor]


def chunked_loss(hidden: Tensor, weight: Tensor, loss_of: ChunkLoss) -> Tensor:
    """Return the sum over chunks of `loss_of(logits, chunk)`, with logits = hidden @ weightᵀ."""
    total: Tensor = _ChunkedLoss.apply(hidden, weight, loss_of)
    return total


class _ChunkedLoss(torch.autograd.Function):
    """Takes each chunk's gradient during the forward pass, so that its logits can be freed."""

    @staticmethod
    def forward(ctx: Any, hidden: Tensor, weight: Tensor, loss_of: ChunkLoss) -> Tensor:
        total = hidden.new_zeros((), dtype=torch.float32)
        hidden_gradient = torch.empty_like(hidden)
        weight_gradient = torch.zeros_like(weight) if weight.requires_grad else None
        size = TOKENS_PER_CHUNK[hidden.device.type]
        for start in range(0, len(hidden), size):
            chunk = slice(start, start + size)
            logits = project(hidden[chunk], weight).float().requires_grad_()
            with torch.enable_grad():
                loss = loss_of(logits, chunk)
            [gradient] = torch.autograd.grad(loss, logits)
            total += loss
            hidden_gradient[chunk] = gradient @ weight
            if weight_gradient is not None:
                weight_gradient.addmm_(gradient.T, hidden[chunk].float())
        ctx.save_for_backward(hidden_gradient, weight_gradient)
        return total

    @staticmethod
    def backward(ctx: Any, *outer: Tensor) -> tuple[Tensor | None, ...]:
        scaled = (None if saved is None else saved * outer[0] for saved in ctx.saved_tensors)
        return *scaled, None
