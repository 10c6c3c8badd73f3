"""Next-token distributions, kept as hidden states so that all logits never exist at once."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Self

import torch
from torch import Tensor

from tether.runtime import lowered
from tether.summarization.model.linear import project

# On the CPU, a chunk of 32,000 logits per token then fits the cache and the allocator's heap.
TOKENS_PER_CHUNK = {"cpu": 128, "cuda": 4096}

ChunkLoss = Callable[[Tensor, slice], Tensor]


@dataclass(frozen=True)
class Predictions:
    """The logits of each token are hidden @ weightᵀ + bias, with a boost to a few of them."""

    hidden: Tensor  # [tokens, width]; without a weight, the logits themselves.
    weight: Tensor | None = None
    bias: Tensor | None = None  # Never trained.
    pointed: Tensor | None = None  # [tokens, few]
    boosts: Tensor | None = None
    # Over the document, [tokens, places], where it was asked for.
    attention: Tensor | None = None
    # What the model adds to the loss of supervised training.
    penalty: Tensor | float = 0.0

    def at(self, temperature: float) -> Self:
        """Return the same predictions at a temperature."""
        parts = {name: getattr(self, name) for name in ("hidden", "bias", "boosts")}
        return replace(self, **{k: v / temperature for k, v in parts.items() if v is not None})

    def logits(self, chunk: slice = slice(None)) -> Tensor:
        """Return [tokens, vocabulary]."""
        logits = self.hidden[chunk]
        if self.weight is not None:
            logits = project(logits, lowered(self.weight))
        logits = logits.to(torch.float32, copy=self.weight is None)
        if self.bias is not None:
            logits += self.bias
        if self.pointed is not None and self.boosts is not None:
            logits.scatter_add_(1, self.pointed[chunk], self.boosts[chunk].float())
        return logits

    def chunks(self) -> list[slice]:
        """Return the pieces in which to take the tokens."""
        size = TOKENS_PER_CHUNK[self.hidden.device.type]
        return [slice(start, start + size) for start in range(0, len(self.hidden), size)]

    def total(self, loss_of: ChunkLoss) -> Tensor:
        """Return the sum over chunks of `loss_of(logits, chunk)`, with its gradient."""
        total: Tensor = _ChunkedLoss.apply(self.hidden, self.weight, self.boosts, self, loss_of)
        return total


class _ChunkedLoss(torch.autograd.Function):
    """Takes each chunk's gradient during the forward pass, so that its logits can be freed."""

    @staticmethod
    def forward(
        ctx: Any,
        hidden: Tensor,
        weight: Tensor | None,
        boosts: Tensor | None,
        predictions: Predictions,
        loss_of: ChunkLoss,
    ) -> Tensor:
        total = hidden.new_zeros((), dtype=torch.float32)
        to_hidden = torch.empty_like(hidden)
        to_weight = (
            torch.zeros_like(weight) if weight is not None and weight.requires_grad else None
        )
        to_boosts = None if boosts is None else torch.empty_like(boosts)
        for chunk in predictions.chunks():
            logits = predictions.logits(chunk).requires_grad_()
            with torch.enable_grad():
                loss = loss_of(logits, chunk)
            [gradient] = torch.autograd.grad(loss, logits)
            total += loss
            to_hidden[chunk] = gradient if weight is None else gradient @ lowered(weight)
            if to_weight is not None:
                to_weight.addmm_(gradient.T, hidden[chunk].float())
            if to_boosts is not None and predictions.pointed is not None:
                to_boosts[chunk] = gradient.gather(1, predictions.pointed[chunk])
        ctx.save_for_backward(to_hidden, to_weight, to_boosts)
        return total

    @staticmethod
    def backward(ctx: Any, *outer: Tensor) -> tuple[Tensor | None, ...]:
        scaled = (None if saved is None else saved * outer[0] for saved in ctx.saved_tensors)
        return *scaled, None, None
