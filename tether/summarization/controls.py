"""Controls: how a request comes from a reference, and when a summary satisfies it.

How the model sees a request is the matter of each control's signal, in model/signals.py.
"""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any, Literal, Protocol, Self

import numpy as np
from pydantic import BaseModel

from tether.summarization.settings import ControlSettings, LengthBinSettings
from tether.summarization.words import count_words

# Each control owns some keys, such as {"words": [40, 50]}: ends included, None if open.
Request = dict[str, Any]


class Control(Protocol):
    """One thing that a request can ask for."""

    def request(self, document: str, reference: str) -> Request:
        """Return the request that this reference answers."""

    def satisfied(self, request: Request, document: str, summary: str) -> bool:
        """Say whether a summary does what was asked."""


class LengthBins(BaseModel):
    """Ranges of word counts. Each edge is a bin's last length; the bin after them is open."""

    edges: list[int]
    signal: Literal["countdown", "bin_token"] = "countdown"

    @classmethod
    def fit(cls, references: Iterable[str], settings: LengthBinSettings) -> Self:
        """Cut at the quantiles of the references' lengths. Ties make fewer bins, none empty."""
        lengths = np.fromiter(map(count_words, references), dtype=int)
        shares = np.arange(1, settings.bins) / settings.bins
        edges = np.unique(np.quantile(lengths, shares, method="inverted_cdf"))
        return cls(edges=edges[edges < lengths.max()].tolist(), signal=settings.signal)

    @property
    def ranges(self) -> list[tuple[int, int | None]]:
        """Each bin's lowest and highest length."""
        closed = [(below + 1, edge) for below, edge in pairwise([0, *self.edges])]
        return [*closed, (max(self.edges, default=0) + 1, None)]

    def index(self, length: int) -> int:
        """Return the number of the bin that holds this length."""
        return bisect_left(self.edges, length)

    def request(self, document: str, reference: str) -> Request:
        """Ask for the reference's bin."""
        return {"words": list(self.ranges[self.index(count_words(reference))])}

    def satisfied(self, request: Request, document: str, summary: str) -> bool:
        """Say whether the summary's length is in the range asked for."""
        return self.bins_off(request, summary) == 0

    def bins_off(self, request: Request, summary: str) -> int:
        """Return how many bins lie between a summary and its request; at least 1 for a miss."""
        low, high = request["words"]
        length = count_words(summary)
        nearest = max(low or 0, length if high is None else min(length, high))
        return 0 if length == nearest else max(1, abs(self.index(length) - self.index(nearest)))


class Controls(BaseModel):
    """The fitted controls of one model. A request holds the keys of them all."""

    length_bin: LengthBins

    @classmethod
    def fit(cls, references: Sequence[str], settings: ControlSettings) -> Self:
        """Fit each control. Pass training data only."""
        return cls(length_bin=LengthBins.fit(references, settings.length_bin))

    @classmethod
    def load(cls, path: Path) -> Self:
        """Read what `save` wrote."""
        return cls.model_validate_json(path.read_bytes())

    def save(self, path: Path) -> None:
        """Write the controls as JSON."""
        path.write_text(self.model_dump_json() + "\n", encoding="utf-8")

    def request(self, document: str, reference: str) -> Request:
        """Return the joint request that this reference answers."""
        parts = (control.request(document, reference) for control in self._all())
        return {key: value for part in parts for key, value in part.items()}

    def satisfied(self, request: Request, document: str, summary: str) -> bool:
        """Say whether a summary satisfies every control."""
        return all(control.satisfied(request, document, summary) for control in self._all())

    def _all(self) -> list[Control]:
        return [control for _, control in self]
