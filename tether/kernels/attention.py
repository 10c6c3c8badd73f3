"""Attention on [groups, heads, places, size]. Several heads may share their keys and values."""

from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from tether.kernels.dropout import dropout
from tether.kernels.products import product

# On a CPU, fused attention is slower than its parts. It only spares keeping this many for backward.
MANY_SCORES = 2**22
# From this many scores in each head, oneDNN repays a call per head.
LARGE_HEAD = 2**16
FEW_QUERIES = 16


@dataclass(frozen=True)
class Attention:
    """A `bias` is added to the scores, and masks with -inf. `is_causal` is for lack of one."""

    scale: float
    dropout_rate: float = 0.0

    def __call__(
        self, query: Tensor, key: Tensor, value: Tensor, bias: Tensor | None, is_causal: bool
    ) -> Tensor:
        """Return each query's mixture of the values."""
        learns = query.requires_grad or key.requires_grad or value.requires_grad
        if query.is_cpu and not (learns and query.shape[:3].numel() * key.shape[2] >= MANY_SCORES):
            return _by_heads(self._attend, query, key, value, _masking(query, bias, is_causal))
        return nn.functional.scaled_dot_product_attention(
            query,
            key,
            value,
            attn_mask=bias,
            dropout_p=self.dropout_rate,
            is_causal=is_causal and bias is None,
            scale=self.scale,
            enable_gqa=key.shape[1] != query.shape[1],
        )

    def with_mass(
        self, query: Tensor, key: Tensor, value: Tensor, bias: Tensor | None, is_causal: bool
    ) -> Tensor:
        """Append the logarithm of the softmax's divisor, by which `merge` weighs two parts."""
        return _by_heads(self._weigh, query, key, value, _masking(query, bias, is_causal))

    def scores(self, query: Tensor, key: Tensor, bias: Tensor | None) -> Tensor:
        """Return [groups, heads, queries, keys]."""
        scores = _times(query if self.scale == 1 else query * self.scale, key.mT).float()
        if bias is None:
            return scores
        return scores + bias if torch.is_grad_enabled() else scores.add_(bias)

    def _attend(self, query: Tensor, key: Tensor, value: Tensor, bias: Tensor | None) -> Tensor:
        return self._mix(self.scores(query, key, bias), value)

    def _weigh(self, query: Tensor, key: Tensor, value: Tensor, bias: Tensor | None) -> Tensor:
        scores = self.scores(query, key, bias)
        return torch.cat([self._mix(scores, value).float(), scores.logsumexp(-1, True)], dim=-1)

    def _mix(self, scores: Tensor, value: Tensor) -> Tensor:
        return _times(dropout(scores.softmax(-1), self.dropout_rate), value)


def merge(first: Tensor, second: Tensor) -> Tensor:
    """Return the attention over the keys of two results of `with_mass` together."""
    (one, one_mass), (other, other_mass) = (
        part.split([part.shape[-1] - 1, 1], dim=-1) for part in (first, second)
    )
    return torch.lerp(one, other, (other_mass - one_mass).sigmoid())


def laid_out(keys: Tensor, values: Tensor) -> tuple[Tensor, Tensor]:
    """Return copies in the order of memory that few queries read fastest."""
    return keys.contiguous(), values.mT.contiguous().mT if values.is_cpu else values.contiguous()


def _masking(query: Tensor, bias: Tensor | None, is_causal: bool) -> Tensor | None:
    if bias is not None or not is_causal:
        return bias
    return query.new_full((1, 1, query.shape[2], query.shape[2]), -torch.inf).triu_(1)


def _by_heads(
    attend: Callable[..., Tensor], query: Tensor, key: Tensor, value: Tensor, bias: Tensor | None
) -> Tensor:
    groups, heads, queries, _ = query.shape
    if not query.is_cpu or groups > 1 or queries * key.shape[2] < LARGE_HEAD:
        return attend(query, key, value, bias)

    def each(part: Tensor | None) -> list[Tensor | None]:
        own = [None] if part is None else part.split(1, dim=1)
        return [one for one in own for _ in range(heads // len(own))]

    return torch.cat(list(map(attend, *map(each, (query, key, value, bias)))), dim=1)


def _times(left: Tensor, right: Tensor) -> Tensor:
    sharers = left.shape[1] // right.shape[1]
    rows = left.reshape(*right.shape[:2], sharers * left.shape[2], left.shape[3])
    if rows.is_cpu and rows.shape[:2] == (1, 1):
        found = product(rows.flatten(0, 2), right.flatten(0, 2).T)
    elif rows.is_cpu and rows.shape[2] <= FEW_QUERIES and right.stride(2) == 1:
        found = (right.mT @ rows.mT).mT  # MKL then streams through the large operand.
    else:
        found = rows @ right
    return found.reshape(*left.shape[:3], right.shape[3])
