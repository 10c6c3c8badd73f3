"""Decoder attention over real tokens only, plugged into transformers' attention interface.

The decoder is given each token as a batch row of its own, [tokens, 1, width], so its linear
layers never compute on padding. Only attention needs to know which tokens belong together: it
regroups them by summary, or by document, whose keys and values thus exist only once.
"""

from collections.abc import Sequence
from copy import copy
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
    # For a decoder-only model, the keys and then the values of each layer's prompts.
    prompts: Sequence[Tensor] = ()
    # If it is a list, each layer adds its attention over the document, [tokens, places].
    seen: list[Tensor] | None = None


def grouped_attention(
    module: Any,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attention_mask: None,
    *,
    scaling: float,
    dropout: float,
    layout: Layout | None = None,
    position_bias: Tensor | None = None,
    **_: Any,
) -> tuple[Tensor, None]:
    """Attend as the stock model would on a padded batch with repeated documents."""

    def attend(query: Tensor, key: Tensor, value: Tensor, mask: Tensor | None) -> Tensor:
        return nn.functional.scaled_dot_product_attention(
            query,
            key,
            value,
            attn_mask=mask,
            dropout_p=dropout,
            is_causal=mask is None and query.shape[2] > 1,
            scale=scaling,
            enable_gqa=key.shape[1] != query.shape[1],
        )

    if layout is None:  # Prompts, whose padding comes after all that matters.
        return attend(query, key, value, None).transpose(1, 2), None
    if layout.prompts:
        return _after_prompt(module.layer_idx, query * scaling, key, value, layout, dropout), None
    if not module.is_causal:
        groups, mask = layout.documents, layout.document_mask[:, None, None, :]
        query = groups.spread(query)
        _record(layout, query * scaling, key)
        return groups.pack(attend(query, key, value, mask)), None
    if layout.summaries is None:
        return attend(query, key, value, position_bias).transpose(1, 2), None
    query, key, value = map(layout.summaries.spread, (query, key, value))
    return layout.summaries.pack(attend(query, key, value, position_bias)), None


def use_our_attention(decoder: Any) -> None:
    """Switch a decoder over. An encoder that shares its config keeps its own attention."""
    config = copy(decoder.config)
    config._attn_implementation = IMPLEMENTATION
    for module in decoder.modules():
        if hasattr(module, "config"):
            module.config = config


def _after_prompt(
    layer: int, query: Tensor, key: Tensor, value: Tensor, layout: Layout, dropout: float
) -> Tensor:
    """Attend to the shared prompt and to the summary apart, then weigh the two by their masses."""

    def attend(query: Tensor, key: Tensor, value: Tensor, mask: Tensor | None) -> Tensor:
        scores = _scores(query, key, mask)
        mass = scores.logsumexp(-1, keepdim=True)
        weights = nn.functional.dropout((scores - mass).exp(), dropout)
        mixed = weights.view(*key.shape[:2], -1, key.shape[2]) @ value
        return torch.cat([mixed.view(query.shape).float(), mass], dim=-1)

    groups, (prompt_key, prompt_value) = layout.documents, layout.prompts[2 * layer : 2 * layer + 2]
    asking, mask = groups.spread(query), layout.document_mask[:, None, None, :]
    _record(layout, asking, prompt_key)
    shared = groups.pack(attend(asking, prompt_key, prompt_value, mask))
    if (rows := layout.summaries) is None:
        own = attend(query, key, value, None).transpose(1, 2)
    else:
        past = torch.ones(rows.shape[1], rows.shape[1], dtype=torch.bool, device=key.device).tril()
        own = rows.pack(attend(rows.spread(query), rows.spread(key), rows.spread(value), past))
    share = (own[..., -1:] - shared[..., -1:]).sigmoid()
    return torch.lerp(shared[..., :-1], own[..., :-1], share)


def _scores(query: Tensor, key: Tensor, mask: Tensor | None) -> Tensor:
    """Return [groups, heads, queries, keys]. Several heads may share their keys."""
    scores = query.reshape(*key.shape[:2], -1, key.shape[3]) @ key.mT
    scores = scores.view(*query.shape[:3], -1).float()
    return scores if mask is None else scores.masked_fill(~mask, -torch.inf)


def _record(layout: Layout, query: Tensor, key: Tensor) -> None:
    if layout.seen is not None:
        weights = _scores(query, key, layout.document_mask[:, None, None, :]).softmax(-1)
        layout.seen.append(layout.documents.pack(weights)[:, 0].mean(1))


AttentionInterface.register(IMPLEMENTATION, grouped_attention)
