"""The self-attention cache of a decoder whose rows move and finish."""

from typing import Any

import torch
from torch import Tensor
from transformers import DynamicLayer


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
