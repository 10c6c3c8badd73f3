"""Next-token distributions, kept as hidden states so that all logits never exist at once."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Self

import torch
from torch import Tensor
from torch.autograd.function import once_differentiable

from tether.kernels.products import add_weight_gradient, multiply, product_type, project

# A chunk is one product. On a CPU, a larger one would come as fresh pages from the system.
LOGITS_PER_CHUNK = {"cpu": 2**23 - 2**10, "cuda": 2**27}
# A loss takes many passes over its logits, so it gets a piece that stays in a CPU's cache.
LOGITS_PER_PIECE = {"cpu": 2**19, "cuda": 2**27}

# Takes a piece's place among the tokens, its logits, and those of any fixed predictions.
PieceLoss = Callable[..., Tensor]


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
            logits = project(logits, self.weight)
        logits = logits.to(torch.float32, copy=self.weight is None)
        if self.bias is not None:
            logits += self.bias
        if self.pointed is not None and self.boosts is not None:
            logits.scatter_add_(1, self.pointed[chunk], self.boosts[chunk].float())
        return logits

    def chunks(self) -> list[slice]:
        """Return the parts in which to take the tokens."""
        choices = self.hidden.shape[1] if self.weight is None else len(self.weight)
        return _parts(len(self.hidden), LOGITS_PER_CHUNK[self.hidden.device.type] // choices)

    def total(self, loss_of: PieceLoss, *fixed: "Predictions") -> Tensor:
        """Return the sum over pieces of `loss_of(piece, logits, *fixed logits)`, with gradient."""
        learned = self.hidden, self.weight, self.boosts
        return _ChunkedLoss.apply(*learned, [self, *fixed], loss_of)


class _ChunkedLoss(torch.autograd.Function):
    """Takes each chunk's gradient during the forward pass, so that its logits can be freed."""

    @staticmethod
    def forward(
        ctx: Any,
        hidden: Tensor,
        weight: Tensor | None,
        boosts: Tensor | None,
        predictions: list[Predictions],
        loss_of: PieceLoss,
    ) -> Tensor:
        total, pointed = hidden.new_zeros((), dtype=torch.float32), predictions[0].pointed
        to_hidden = torch.empty_like(hidden)
        to_weight = None if weight is None or not weight.requires_grad else torch.zeros_like(weight)
        to_boosts = None if boosts is None else torch.empty_like(boosts)
        for chunk in predictions[0].chunks():
            gradient, *fixed = (part.logits(chunk) for part in predictions)
            total += _overwrite_with_gradient(gradient, fixed, chunk.start, loss_of)
            to_hidden[chunk] = (
                gradient if weight is None else multiply(gradient, weight.T, product_type(weight))
            )
            if to_weight is not None:
                add_weight_gradient(to_weight, gradient, hidden[chunk])
            if to_boosts is not None and pointed is not None:
                to_boosts[chunk] = gradient.gather(1, pointed[chunk])
        ctx.gradients = to_hidden, to_weight, to_boosts
        return total

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, *outer: Tensor) -> tuple[Tensor | None, ...]:
        gradients = ctx.gradients
        del ctx.gradients  # They are scaled in place, so they can serve only once.
        return *(None if part is None else part.mul_(outer[0]) for part in gradients), None, None


def _overwrite_with_gradient(
    logits: Tensor, fixed: list[Tensor], start: int, loss_of: PieceLoss
) -> Tensor:
    """Return the loss of a chunk that begins at token `start`."""
    total = logits.new_zeros(())
    for piece in _parts(len(logits), LOGITS_PER_PIECE[logits.device.type] // logits.shape[1]):
        own = logits[piece].detach().requires_grad_()
        place = slice(start + piece.start, start + piece.stop)
        with torch.enable_grad():
            loss = loss_of(place, own, *(other[piece] for other in fixed))
        [logits[piece]] = torch.autograd.grad(loss, own)
        total += loss
    return total


def _parts(count: int, most: int) -> list[slice]:
    size = max(1, most)
    return [slice(start, min(start + size, count)) for start in range(0, count, size)]
