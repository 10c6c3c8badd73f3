"""The keys and values of a decoder whose rows move and finish."""

from typing import Any

import torch
from torch import Tensor
from transformers import Cache, DynamicLayer

from tether.kernels.attention import laid_out
from tether.summarization.model.layouts import Groups

# Most summaries end long before their cap, so room is made as they grow.
FIRST_CAPACITY = 64


class PastCache(Cache):
    """For self-attention. Beams with a common past copy only the places where they differ."""

    def __init__(self, layers: int, rows: int, max_tokens: int, device: torch.device) -> None:
        self._layers = [_PastLayer(max_tokens) for _ in range(layers)]
        super().__init__(layers=list(self._layers))
        # The row that computed each place. Those of the future are a row's own.
        self._authors = torch.arange(rows, device=device)[:, None].repeat(1, max_tokens)

    def select(self, rows: Tensor) -> None:
        """Go on with these rows, which may repeat but are never more than before."""
        authors = self._authors[:, : self.get_seq_length()]
        wanted = authors[rows]
        changed, places = torch.where(wanted != authors[: len(rows)])
        authors[: len(rows)], sources = wanted, rows[changed]
        for layer in self._layers:
            layer.buffer[:, changed, :, places] = layer.buffer[:, sources, :, places]


class _PastLayer(DynamicLayer):
    def __init__(self, max_tokens: int) -> None:
        super().__init__()
        self._max_tokens = max_tokens
        self._length = 0
        self.buffer = torch.empty(0)  # [keys and values, rows, heads, capacity, size]

    def update(
        self, key_states: Tensor, value_states: Tensor, *_: Any, **__: Any
    ) -> tuple[Tensor, Tensor]:
        """Append one token per row in place, and return views of all so far."""
        (rows, heads, _one, size), length = key_states.shape, self._length
        if length == 0 or length == self.buffer.shape[3]:
            capacity = min(max(FIRST_CAPACITY, 2 * length), self._max_tokens)
            full, self.buffer = self.buffer, value_states.new_empty(2, rows, heads, capacity, size)
            if length:
                self.buffer[:, :, :, :length] = full[:, :rows]
        self._length += 1
        keys, values = self.buffer[:, :rows, :, : self._length].unbind()
        keys[:, :, length:], values[:, :, length:] = key_states, value_states
        return keys, values

    def get_seq_length(self) -> int:
        return self._length


class PromptLayer(DynamicLayer):
    """Catches a prompt's keys and values. A block that runs again, for its gradient, adds none."""

    def update(
        self, key_states: Tensor, value_states: Tensor, *_: Any, **__: Any
    ) -> tuple[Tensor, Tensor]:
        """Store them the first time."""
        if self.keys is None:
            self.keys, self.values = key_states, value_states
        return key_states, value_states


class DocumentLayer(DynamicLayer):
    """For cross-attention. It gets the documents end to end, and keeps them as a grid."""

    def __init__(self, documents: Groups) -> None:
        super().__init__()
        self._documents = documents

    def update(
        self, key_states: Tensor, value_states: Tensor, *_: Any, **__: Any
    ) -> tuple[Tensor, Tensor]:
        """Store them, at the first step."""
        self.lazy_initialization(key_states, value_states)
        keys, values = laid_out(*map(self._documents.spread, (key_states, value_states)))
        self.keys, self.values = keys, values
        return keys, values

    def batch_select_indices(self, indices: Tensor) -> None:
        """Keep only these documents."""
        if self.keys is not None and self.values is not None:
            self.keys, self.values = laid_out(self.keys[indices], self.values[indices])
