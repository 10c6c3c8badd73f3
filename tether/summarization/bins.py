"""Bins of a length or of another measure, fitted to the training references or given."""

from bisect import bisect_left
from collections.abc import Iterable
from itertools import pairwise
from typing import Literal, Self

import numpy as np
from pydantic import BaseModel

from tether.summarization.control_settings import EdgeSettings, LengthBinSettings
from tether.summarization.ranges import WordRange
from tether.summarization.requests import Request
from tether.summarization.words import count_words

OPEN_END_MARGIN = 3
MARGIN = 5
QUANTILES = np.linspace(0, 1, 21)


def _edges(values: np.ndarray, settings: EdgeSettings) -> np.ndarray:
    """Return the given edges, or cut at quantiles. Ties then make fewer bins, none empty."""
    if settings.edges is not None:
        return np.array(settings.edges)
    shares = np.arange(1, settings.bins) / settings.bins
    edges = np.unique(np.quantile(values, shares, method="inverted_cdf"))
    return edges[edges < values.max()]


def _members(values: np.ndarray, edges: np.ndarray) -> list[np.ndarray]:
    """Return the values of each bin. An empty one gets a value that lies inside it."""
    bins = np.searchsorted(edges, values)
    fillers = [*edges, *(edges[-1:] + 1)]
    return [
        values[bins == index] if index in bins else np.array([fillers[index]])
        for index in range(len(edges) + 1)
    ]


class LengthBins(BaseModel):
    """Ranges of word counts. Each edge is a bin's last length; the bin after them is open."""

    edges: list[int]
    mean_lengths: list[int]
    signal: Literal["countdown", "bin_token", "constant"] = "countdown"
    # Whether a reference asks for its very length, rather than for its bin.
    is_exact: bool = False
    # All but the rarest lengths of the training references lie in this range.
    seen: WordRange = (1, None)

    @classmethod
    def fit(cls, references: Iterable[str], settings: LengthBinSettings) -> Self:
        """Bin the references' lengths."""
        lengths = np.fromiter(map(count_words, references), dtype=int)
        edges = _edges(lengths, settings).astype(int)
        shortest, longest = np.quantile(lengths, [0.005, 0.995], method="nearest").tolist()
        return cls(
            edges=edges.tolist(),
            mean_lengths=[round(members.mean()) for members in _members(lengths, edges)],
            signal=settings.signal,
            seen=(shortest, longest),
        )

    @property
    def ranges(self) -> list[WordRange]:
        """Each bin's lowest and highest length."""
        closed = [(below + 1, edge) for below, edge in pairwise([0, *self.edges])]
        return [*closed, (max(self.edges, default=0) + 1, None)]

    @property
    def usual_length(self) -> int:
        """The mean length of the middle bin."""
        return self.mean_lengths[len(self.mean_lengths) // 2]

    def index(self, length: int) -> int:
        """Return the number of the bin that holds this length."""
        return bisect_left(self.edges, length)

    def range_for(self, length: int) -> WordRange:
        """Return the range that a reference of this length asks for."""
        return (length, length) if self.is_exact else self.ranges[self.index(length)]

    def aim(self, request: Request) -> int:
        """Return the length to write for: the most usual one that is safely inside the range."""
        if "words" not in request:
            return self.usual_length
        low, high = request["words"]
        low = 1 if low is None else low
        if (low, high) in self.ranges:
            return self.mean_lengths[self.index(low)]
        if high is None:
            return max(self.usual_length, self.mean_lengths[self.index(low)], low + OPEN_END_MARGIN)
        margin = min(MARGIN, (high - low) // 2)
        return min(max(self.usual_length, low + margin), high - margin)

    def window(self, request: Request) -> WordRange:
        """Return the range to count down to: a bin as it is, and else the part around its aim."""
        (low, high), aim = request.get("words", (1, None)), self.aim(request)
        if self.is_exact:
            return aim, aim
        if "words" in request and (low, high) in self.ranges:
            return low, high
        return max(low or 1, aim - MARGIN), min(high or aim + MARGIN, aim + MARGIN)

    def bins_off(self, request: Request, summary: str) -> int:
        """Return how many bins lie between a summary and its request; at least 1 for a miss."""
        length = count_words(summary)
        nearest = nearest_length(request, length)
        return 0 if length == nearest else max(1, abs(self.index(length) - self.index(nearest)))


def nearest_length(request: Request, length: int) -> int:
    """Return the length in the requested range that is nearest to this one."""
    low, high = request["words"]
    return int(max(low or 0, length if high is None else min(length, high)))


class Bins(BaseModel):
    """Numbered ranges of a measure. Each edge is the highest value of the range below it."""

    edges: list[float]
    # The median reference of each range, from low to high, and the quantiles of all.
    medians: list[float]
    quantiles: list[float]
    # Higher bins are more abstractive, so those of density count from the top.
    falls: bool = False
    signal: Literal["gauge", "bin_token"] = "bin_token"
    # What measures a custom control. Only a pipeline's stages call it; a loaded model never does.
    term: str | None = None

    @classmethod
    def fit(cls, values: np.ndarray, settings: EdgeSettings, falls: bool = False) -> Self:
        """Bin the references' values."""
        edges = _edges(values, settings)
        return cls(
            edges=edges.tolist(),
            medians=[float(np.median(members)) for members in _members(values, edges)],
            quantiles=np.quantile(values, QUANTILES).tolist(),
            falls=falls,
            **settings.model_dump(include={"signal", "term"}),
        )

    @property
    def count(self) -> int:
        """The number of bins."""
        return len(self.medians)

    @property
    def labels(self) -> list[str]:
        """Each bin's range, in the order of their numbers."""
        edges = [f"{edge:.3g}" for edge in self.edges]
        middle = [f"{low} to {high}" for low, high in pairwise(edges)]
        rising = [f"up to {edges[0]}", *middle, f"over {edges[-1]}"] if edges else ["any"]
        return rising[::-1] if self.falls else rising

    def index(self, value: float) -> int:
        """Return the number of the bin that holds this value."""
        return self._turned(bisect_left(self.edges, value))

    def aim(self, index: int) -> float:
        """Return the value to write for."""
        return self.medians[self._turned(index)]

    def span(self, index: int) -> tuple[float, float]:
        """Return a bin's ends as quantiles of the references."""
        ends = [0, *np.interp(self.edges, self.quantiles, QUANTILES), 1]
        return ends[self._turned(index)], ends[self._turned(index) + 1]

    def aim_at(self, index: int, place: float) -> float:
        """Return a value in a bin's lower part (at a place of 0), middle or upper part (at 1)."""
        low, high = self.span(index)
        return float(np.interp(low + (high - low) * (1 + 4 * place) / 6, QUANTILES, self.quantiles))

    def _turned(self, index: int) -> int:
        return len(self.edges) - index if self.falls else index
