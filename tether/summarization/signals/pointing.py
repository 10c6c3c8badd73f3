"""Signals that read the text so far, and point at tokens as a pointer-generator does."""

from abc import abstractmethod
from collections.abc import Hashable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from tether.summarization.examples import Query
from tether.summarization.signals.signal import Push, Signal


class Cue(NamedTuple):
    """Where one row stands: rows of the two tables, to be summed."""

    shown: tuple[int, ...]
    pointed: Mapping[int, tuple[int, ...]]  # By token.


# What a row was asked, in a form that caches can key on, and the tokens that it has written.
Draft = tuple[Any, tuple[int, ...]]


class PointingSignal(Signal):
    """Learns a vector for each feature that is shown, and a boost for each that is pointed with."""

    def __init__(self, shown: int, pointing: int, size: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.zeros(shown, size))
        self.boost = nn.Parameter(torch.zeros(pointing))

    @abstractmethod
    def brief(self, query: Query) -> Hashable:
        """Return all that `cue` needs to know of a query."""

    @abstractmethod
    def cue(self, brief: Any, written: tuple[int, ...]) -> Cue:
        """Read one row."""

    def start(self, queries: Sequence[Query]) -> list[Draft]:
        """Return empty drafts."""
        return [(self.brief(query), ()) for query in queries]

    def advance(self, state: list[Draft], tokens: Tensor) -> list[Draft]:
        """Append the tokens."""
        pairs = zip(state, tokens.tolist(), strict=True)
        return [(brief, (*written, token)) for (brief, written), token in pairs]

    def select(self, state: list[Draft], rows: Tensor) -> list[Draft]:
        """Return some drafts."""
        return [state[row] for row in rows.tolist()]

    def trail(self, queries: Sequence[Query], inputs: Tensor, real: Tensor) -> list[Draft]:
        """Return every beginning of each summary."""
        rows = zip(map(self.brief, queries), inputs.tolist(), real.sum(1).tolist(), strict=True)
        return [(brief, tuple(row[1:end])) for brief, row, n in rows for end in range(1, n + 1)]

    def forward(self, state: list[Draft]) -> Push:
        """Look the cues up."""
        cues = [self.cue(*draft) for draft in state]
        most = max(len(cue.pointed) for cue in cues)
        depth = max((len(row) for cue in cues for row in cue.pointed.values()), default=0)
        # A feature of -1 is padding.
        pointing = np.full((len(cues), most, 1 + depth), -1)
        for row, cue in enumerate(cues):
            for place, (token, features) in enumerate(cue.pointed.items()):
                pointing[row, place, : 1 + len(features)] = token, *features
        table = torch.from_numpy(pointing).to(self.weight.device)
        tokens, used = table[..., 0].clamp(min=0), table[..., 1:]
        shown = torch.tensor([cue.shown for cue in cues], device=self.weight.device)
        offsets = nn.functional.embedding_bag(shown, self.weight, mode="sum")
        return Push(offsets, tokens, (self.boost[used] * (used >= 0)).sum(-1))
