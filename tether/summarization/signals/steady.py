"""The signals that stay the same throughout a summary."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from tether.summarization.bins import Bins, LengthBins
from tether.summarization.examples import Query
from tether.summarization.signals.signal import Push, Signal


class Constant(Signal):
    """Shows the requested length times one learned vector throughout, as the paper does."""

    def __init__(self, bins: LengthBins, size: int) -> None:
        super().__init__()
        self.bins = bins
        self.weight = nn.Parameter(torch.zeros(1, size))

    def start(self, queries: Sequence[Query]) -> Tensor:
        """Return each length, in units of the usual one."""
        lengths = [[self.bins.aim(query.request) / self.bins.usual_length] for query in queries]
        return torch.tensor(lengths, device=self.weight.device)

    def forward(self, state: Tensor) -> Push:
        """Scale the vector."""
        return Push(state * self.weight)


class BinToken(Signal):
    """Shows one learned token per bin throughout, and leaves the rest to the model."""

    def __init__(self, name: str, bins: LengthBins | Bins, size: int) -> None:
        super().__init__()
        self.name = name
        self.bins = bins
        count = bins.count if isinstance(bins, Bins) else len(bins.ranges)
        self.weight = nn.Parameter(torch.zeros(count, size))

    def start(self, queries: Sequence[Query]) -> Tensor:
        """Return each request's row of the table, which is the middle one if it names none."""
        if isinstance(self.bins, Bins):
            rows = [query.request.get(self.name, self.bins.count // 2) for query in queries]
        else:
            rows = [self.bins.index(self.bins.aim(query.request)) for query in queries]
        return torch.tensor(rows, device=self.weight.device)

    def forward(self, state: Tensor) -> Push:
        """Look the token up."""
        return Push(nn.functional.embedding(state, self.weight))
