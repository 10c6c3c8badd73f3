"""Which tokens belong together.

A model is given each real token as a batch row of its own, [tokens, 1, width], so its linear layers
never compute on padding. Only attention regroups them: by summary, or by document, whose keys and
values thus exist only once. It takes [tokens, heads, 1, size] and gives [tokens, 1, heads, size].
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import repeat

import torch
from torch import Tensor

# Takes queries, keys, values, a bias, and whether to mask the future.
Attend = Callable[[Tensor, Tensor, Tensor, Tensor | None, bool], Tensor]


class Groups:
    """Moves packed tokens to a grid with one group per row, and back. Their order is kept."""

    def __init__(self, group_of_token: Tensor, groups: int) -> None:
        sizes = torch.bincount(group_of_token, minlength=groups)
        self.shape = (groups, int(sizes.max()))
        cells = torch.arange(self.shape[1], device=sizes.device) < sizes[:, None]
        self._cell_of_token = torch.empty_like(group_of_token)
        self._cell_of_token[group_of_token.argsort(stable=True)] = cells.flatten().nonzero()[:, 0]
        every_cell = torch.arange(cells.numel(), device=sizes.device)
        self._is_grid = torch.equal(self._cell_of_token, every_cell)

    def spread(self, packed: Tensor) -> Tensor:
        """Turn [tokens, heads, 1, size] into [groups, heads, longest, size]."""
        grid = packed.squeeze(2)
        if not self._is_grid:
            empty = grid.new_zeros(self.shape[0] * self.shape[1], *grid.shape[1:])
            grid = empty.index_copy_(0, self._cell_of_token, grid)
        return grid.unflatten(0, self.shape).transpose(1, 2)

    def pack(self, grid: Tensor) -> Tensor:
        """Turn [groups, heads, longest, size] into [tokens, 1, heads, size]."""
        cells = grid.transpose(1, 2).flatten(0, 1)
        return (cells if self._is_grid else cells.index_select(0, self._cell_of_token))[:, None]


@dataclass(frozen=True)
class Reading:
    """Documents of these lengths, end to end, each of which attends to itself."""

    lengths: list[int]
    biases: Sequence[Tensor] = ()  # If there are any, one for each.

    def within(
        self, attend: Attend, query: Tensor, key: Tensor, value: Tensor, is_causal: bool
    ) -> Tensor:
        """Let each token attend to its own document."""
        parts = (_split(part, self.lengths) for part in (query, key, value))
        return _join(list(map(attend, *parts, self.biases or repeat(None), repeat(is_causal))))


@dataclass(frozen=True, kw_only=True)
class Writing(ABC):
    """Summaries, which attend to their documents and to their own past."""

    # For a decoder-only model, the keys and then the values of each layer's prompts.
    prompts: Sequence[Tensor] = ()
    # If it is a list, each layer adds its attention over the document, [tokens, places].
    seen: list[Tensor] | None = None

    @abstractmethod
    def to_documents(self, attend: Attend, query: Tensor, key: Tensor, value: Tensor) -> Tensor:
        """Let each token attend to its document."""

    @abstractmethod
    def to_past(
        self, attend: Attend, query: Tensor, key: Tensor, value: Tensor, bias: Tensor | None
    ) -> Tensor:
        """Let each token attend to its summary so far."""


@dataclass(frozen=True)
class Forcing(Writing):
    """Whole summaries, end to end, as are the documents."""

    summaries: Groups
    document_lengths: list[int]
    # Runs of tokens that have the same document: which it is, and how many they are.
    run_documents: list[int]
    run_lengths: list[int]

    def to_documents(self, attend: Attend, query: Tensor, key: Tensor, value: Tensor) -> Tensor:
        """Take one run at a time, so that neither side is padded."""
        keys, values = (_split(part, self.document_lengths) for part in (key, value))
        runs = zip(_split(query, self.run_lengths), self.run_documents, strict=True)
        return _join([attend(run, keys[own], values[own], None, False) for run, own in runs])

    def to_past(
        self, attend: Attend, query: Tensor, key: Tensor, value: Tensor, bias: Tensor | None
    ) -> Tensor:
        """Take all summaries at once: they are short."""
        query, key, value = map(self.summaries.spread, (query, key, value))
        return self.summaries.pack(attend(query, key, value, bias, True))


@dataclass(frozen=True)
class Stepping(Writing):
    """One token of each summary. Keys and values come from caches, as grids."""

    documents: Groups
    padding: Tensor | None  # A bias, [documents, 1, 1, places].

    def to_documents(self, attend: Attend, query: Tensor, key: Tensor, value: Tensor) -> Tensor:
        """Take all the rows of a document together."""
        groups = self.documents
        return groups.pack(attend(groups.spread(query), key, value, self.padding, False))

    def to_past(
        self, attend: Attend, query: Tensor, key: Tensor, value: Tensor, bias: Tensor | None
    ) -> Tensor:
        """Take each row with its cache, which holds no future."""
        return attend(query, key, value, bias, False).transpose(1, 2)


Layout = Reading | Writing


def _split(packed: Tensor, lengths: list[int]) -> list[Tensor]:
    return [piece.permute(2, 1, 0, 3) for piece in packed.split(lengths)]


def _join(pieces: list[Tensor]) -> Tensor:
    return torch.cat([piece.permute(2, 0, 1, 3) for piece in pieces])
