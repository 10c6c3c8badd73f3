"""The incremental decoder under every search: one token per row and step."""

from typing import Any

import torch
from torch import Tensor
from transformers import Cache, DynamicCache, DynamicLayer, EncoderDecoderCache

from tether.summarization.model.attention import Groups, Layout
from tether.summarization.model.encoder import Prompts
from tether.summarization.model.policy import Policy

# Dropping finished documents copies the rest, so wait until only this share is still in use.
_DOCUMENTS_IN_USE = 0.75


class PreallocatedLayer(DynamicLayer):
    """One layer's self-attention keys and values, written in place."""

    def __init__(self, max_tokens: int) -> None:
        super().__init__()
        self._max_tokens = max_tokens
        self._length = 0
        self._buffer = torch.empty(0)

    def update(
        self, key_states: Tensor, value_states: Tensor, *_: Any, **__: Any
    ) -> tuple[Tensor, Tensor]:
        """Append one token per row, and return views of all so far."""
        rows, heads, _one, size = key_states.shape
        if self._length == 0:
            # A row's tokens lie in one run, so that it is quick to copy.
            self._buffer = key_states.new_empty(rows, self._max_tokens, 2, heads, size)
        self._length += 1
        keys, values = self._buffer[:rows, : self._length].permute(2, 0, 3, 1, 4)
        keys[:, :, -1:], values[:, :, -1:] = key_states, value_states
        return keys, values

    def get_seq_length(self) -> int:
        """Count the tokens per row."""
        return self._length

    def copy_rows(self, sources: Tensor, destinations: Tensor) -> None:
        """Overwrite some rows with others."""
        filled = self._buffer[:, : self._length]
        filled.index_copy_(0, destinations, filled.index_select(0, sources))


class IncrementalDecoder:
    """Holds the rows being written. A document's keys and values are shared by all its rows."""

    def __init__(self, policy: Policy, prompts: Prompts, max_tokens: int) -> None:
        self._policy = policy
        self._documents = prompts.states
        self._mask = prompts.mask
        self._document_of_row = prompts.document_of_row
        self._inputs = torch.full_like(prompts.document_of_row, policy.start_token)
        self._signals = policy.start_signals(prompts)
        self._bias = policy.causal_bias(max_tokens)
        depth = policy.model.config.num_decoder_layers
        self._layers = [PreallocatedLayer(max_tokens) for _ in range(depth)]
        self._cache = EncoderDecoderCache(Cache(layers=list(self._layers)), DynamicCache())
        self._layout = self._lay_out()

    def next_logits(self) -> Tensor:
        """Return [rows, vocabulary]. Call it once before each `append`."""
        place = self._cache.get_seq_length()
        bias = self._bias[:, :, place : place + 1, : place + 1].contiguous()
        hidden = self._policy.decode(
            self._inputs, self._signals, self._documents, self._layout, bias, self._cache
        )
        return self._policy.logits(hidden)

    def append(self, tokens: Tensor, rows: Tensor | None = None) -> None:
        """Add a token to each row or, given `rows`, go on with only those, one token each.

        Rows may repeat. A row that keeps its place costs nothing.
        """
        if rows is not None:
            self._select(rows)
        self._inputs = tokens
        self._signals = self._policy.advance_signals(self._signals, tokens)

    def _select(self, rows: Tensor) -> None:
        [moved] = torch.where(rows != torch.arange(len(rows), device=rows.device))
        for layer in self._layers:
            layer.copy_rows(rows[moved], moved)
        self._signals = [state[rows] for state in self._signals]
        self._document_of_row = self._document_of_row[rows]
        in_use, renumbered = self._document_of_row.unique(return_inverse=True)
        if len(in_use) <= _DOCUMENTS_IN_USE * len(self._mask):
            self._cache.cross_attention_cache.batch_select_indices(in_use)
            self._mask, self._document_of_row = self._mask[in_use], renumbered
        self._layout = self._lay_out()

    def _lay_out(self) -> Layout:
        return Layout(Groups(self._document_of_row, len(self._mask)), self._mask)


def fill_gaps(keep: Tensor) -> Tensor:
    """Return the places where `keep` holds, ordered so that as many as possible stay put."""
    count = int(keep.sum())
    order = torch.arange(count, device=keep.device)
    order[~keep[:count]] = count + keep[count:].nonzero()[:, 0]
    return order
