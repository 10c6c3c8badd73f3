"""Decoder attention over real tokens only, plugged into transformers' attention interface.

The decoder is given each token as a batch row of its own, [tokens, 1, width], so its linear
layers never compute on padding. Only attention needs to know which tokens belong together: it
regroups them by summary, or by document, whose keys and values thus exist only once.
"""

from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn
from transformers import AttentionInterface

IMPLEMENTATION = "tether"


class Groups:
    """Moves packed tokens to a grid with one group per row, and back. Their order is kept."""

    def __init__(self, group_of_token: Tensor, groups: int) -> None:
        sizes = torch.bincount(group_of_token, minlength=groups)
        self.shape = (groups, int(sizes.max()))
        cells = torch.arange(self.shape[1], device=sizes.device) < sizes[:, None]
        self._cell_of_token = torch.empty_like(group_of_token)
        self._cell_of_token[group_of_token.argsort(stable=True)] = cells.flatten().nonzero()[:, 0]

    def spread(self, packed: Tensor) -> Tensor:
        """Turn [tokens, heads, 1, size] into [groups, heads, longest, size]."""
        grid = packed.new_zeros(self.shape[0] * self.shape[1], packed.shape[1], packed.shape[3])
        grid.index_copy_(0, self._cell_of_token, packed.squeeze(2))
        return grid.unflatten(0, self.shape).transpose(1, 2)

    def pack(self, grid: Tensor) -> Tensor:
        """Turn [groups, heads, longest, size] into [tokens, 1, heads, size]."""
        return grid.transpose(1, 2).flatten(0, 1).index_select(0, self._cell_of_token)[:, None]


@dataclass(frozen=True)
class Layout:
    """Which tokens belong together. In generation a token is a summary's row, with its cache."""

    documents: Groups
    document_mask: Tensor
    summaries: Groups | None = None


def grouped_attention(
    module: nn.Module,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attention_mask: None,
    *,
    layout: Layout,
    scaling: float,
    dropout: float,
    position_bias: Tensor | None = None,
    **_: Any,
) -> tuple[Tensor, None]:
    """Attend as the stock model would on a padded batch with repeated documents."""

    def attend(query: Tensor, key: Tensor, value: Tensor, mask: Tensor | None) -> Tensor:
        return nn.functional.scaled_dot_product_attention(
            query, key, value, attn_mask=mask, dropout_p=dropout, scale=scaling
        )

    if not module.is_causal:
        groups, mask = layout.documents, layout.document_mask[:, None, None, :]
        return groups.pack(attend(groups.spread(query), key, value, mask)), None
    if layout.summaries is None:
        return attend(query, key, value, position_bias).transpose(1, 2), None
    query, key, value = map(layout.summaries.spread, (query, key, value))
    return layout.summaries.pack(attend(query, key, value, position_bias)), None


AttentionInterface.register(IMPLEMENTATION, grouped_attention)
