"""Encoding documents: each once per batch, and once per run while the encoder is frozen."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from tether.summarization.examples import Query

MAX_CACHE_BYTES = 2**30


@dataclass(frozen=True)
class Prompts:
    """Rows to write, each a query on one of a few encoded documents."""

    encoded: list[Tensor]  # For each document, [places, ...].
    tokens: Tensor  # [documents, places]
    mask: Tensor  # [documents, places]
    document_of_row: Tensor  # [rows]
    queries: Sequence[Query]

    def __len__(self) -> int:
        return len(self.queries)

    def padded(self) -> Tensor:
        """Return the encodings as [documents, places, ...]."""
        return pad_sequence(self.encoded, batch_first=True)

    def repeat(self, times: int) -> Self:
        """Repeat each row in place. The documents are not copied."""
        return replace(
            self,
            document_of_row=self.document_of_row.repeat_interleave(times),
            queries=[query for query in self.queries for _ in range(times)],
        )


class Encodings:
    """While `are_kept`, holds the first gigabyte of the documents that were encoded."""

    def __init__(self, are_kept: bool = False) -> None:
        self.are_kept = are_kept
        self._cache: dict[bytes, Tensor] = {}
        self._cached_bytes = 0

    def prompts(
        self, queries: Sequence[Query], encode: Callable[[list[np.ndarray]], list[Tensor]]
    ) -> Prompts:
        """Encode the distinct documents among `queries`."""
        keys = [query.source.tobytes() for query in queries]
        distinct = {key: query.source for key, query in zip(keys, queries, strict=True)}
        missing = {key: source for key, source in distinct.items() if key not in self._cache}
        fresh = dict(zip(missing, encode(list(missing.values())), strict=True))
        if self.are_kept:
            self._remember(fresh)
        encoded = [fresh[key] if key in fresh else self._cache[key] for key in distinct]
        tokens, mask = pad([torch.tensor(source).long() for source in distinct.values()])
        device = encoded[0].device
        place = {key: index for index, key in enumerate(distinct)}
        document_of_row = torch.tensor([place[key] for key in keys], device=device)
        return Prompts(encoded, tokens.to(device), mask.to(device), document_of_row, queries)

    def _remember(self, encoded: dict[bytes, Tensor]) -> None:
        for key, states in encoded.items():
            if self._cached_bytes + states.nbytes <= MAX_CACHE_BYTES:
                self._cache[key] = states.clone()
                self._cached_bytes += states.nbytes


def pad(sequences: list[Tensor]) -> tuple[Tensor, Tensor]:
    """Pad on the right, and return the mask of real places too."""
    padded = pad_sequence(sequences, batch_first=True)
    lengths = torch.tensor([len(sequence) for sequence in sequences], device=padded.device)
    return padded, torch.arange(padded.shape[1], device=padded.device) < lengths[:, None]
