"""Encoding documents: each once per batch, and once per run while the encoder is frozen."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from tether.summarization.controls import Request

MAX_CACHE_BYTES = 2**30


@dataclass(frozen=True)
class Prompts:
    """Rows to write, each a request on one of a few encoded documents."""

    states: Tensor  # [documents, tokens, width]
    mask: Tensor  # [documents, tokens]
    document_of_row: Tensor  # [rows]
    requests: Sequence[Request]

    def __len__(self) -> int:
        return len(self.requests)

    def repeat(self, times: int) -> Self:
        """Repeat each row in place. The documents are not copied."""
        return replace(
            self,
            document_of_row=self.document_of_row.repeat_interleave(times),
            requests=[request for request in self.requests for _ in range(times)],
        )


class DocumentEncoder:
    """Runs a model's encoder. While `frozen`, it keeps the first gigabyte of what it encodes."""

    def __init__(self, encoder: nn.Module) -> None:
        self.module = encoder
        self.frozen = False
        self._cache: dict[bytes, Tensor] = {}
        self._cached_bytes = 0

    def freeze(self, frozen: bool) -> None:
        """Fix or free the encoder's weights, and so the embeddings that the decoder shares."""
        self.module.requires_grad_(not frozen)
        self.frozen = frozen
        self._cache, self._cached_bytes = {}, 0

    def prompts(self, sources: Sequence[np.ndarray], requests: Sequence[Request]) -> Prompts:
        """Encode the distinct documents among `sources`."""
        keys = [source.tobytes() for source in sources]
        distinct = dict(zip(keys, sources, strict=True))
        missing = {key: source for key, source in distinct.items() if key not in self._cache}
        fresh = dict(zip(missing, self._encode(list(missing.values())), strict=True))
        if self.frozen:
            self._remember(fresh)
        states, mask = _pad([fresh[key] if key in fresh else self._cache[key] for key in distinct])
        place = {key: index for index, key in enumerate(distinct)}
        document_of_row = torch.tensor([place[key] for key in keys], device=states.device)
        return Prompts(states, mask, document_of_row, requests)

    def _encode(self, sources: list[np.ndarray]) -> list[Tensor]:
        device = next(self.module.parameters()).device
        if self.frozen:
            self.module.eval()
        # One document fills a CPU, and needs no padding. A GPU wants them all at once.
        size = 1 if device.type == "cpu" else max(1, len(sources))
        encoded: list[Tensor] = []
        for start in range(0, len(sources), size):
            batch = sources[start : start + size]
            tokens, mask = _pad([torch.tensor(source, device=device) for source in batch])
            states = self.module(input_ids=tokens, attention_mask=mask).last_hidden_state
            encoded += [row[: len(source)] for row, source in zip(states, batch, strict=True)]
        return encoded

    def _remember(self, encoded: dict[bytes, Tensor]) -> None:
        for key, states in encoded.items():
            if self._cached_bytes + states.nbytes <= MAX_CACHE_BYTES:
                self._cache[key] = states.clone()
                self._cached_bytes += states.nbytes


def _pad(sequences: list[Tensor]) -> tuple[Tensor, Tensor]:
    """Pad on the right, and return the mask of real places too."""
    padded = pad_sequence(sequences, batch_first=True)
    lengths = torch.tensor([len(sequence) for sequence in sequences], device=padded.device)
    return padded, torch.arange(padded.shape[1], device=padded.device) < lengths[:, None]
