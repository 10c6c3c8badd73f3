"""Controls: how a request comes from a reference, and when a summary satisfies it.

How the model sees a request is the matter of each control's signal, in model/signals.py.
"""

from bisect import bisect_left
from collections import ChainMap
from collections.abc import Iterable, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any, Literal, Protocol, Self

import numpy as np
from pydantic import BaseModel

from tether.summarization.endings import has_full_stop
from tether.summarization.ranges import WordRange
from tether.summarization.settings import ControlSettings, LengthBinSettings, Spec
from tether.summarization.words import count_words

# Each control owns some keys, such as {"words": [40, 50]}: ends included, None if open.
Request = dict[str, Any]

OPEN_END_MARGIN = 3
MARGIN = 5


class Control(Protocol):
    """One thing that a request can ask for."""

    def request(self, document: str, reference: str) -> Request:
        """Return the request that this reference answers."""

    def exact_request(self, document: str, reference: str) -> Request:
        """Return the narrowest request that it answers, from which supervised training learns."""

    def satisfied(self, request: Request, document: str, summary: str) -> bool:
        """Say whether a summary does what was asked."""


class LengthBins(BaseModel):
    """Ranges of word counts. Each edge is a bin's last length; the bin after them is open."""

    edges: list[int]
    mean_lengths: list[int]
    signal: Literal["countdown", "bin_token"] = "countdown"
    # All but the rarest lengths of the training references lie in this range.
    seen: WordRange = (1, None)

    @classmethod
    def fit(cls, references: Iterable[str], settings: LengthBinSettings) -> Self:
        """Cut at the quantiles of the references' lengths. Ties make fewer bins, none empty."""
        lengths = np.fromiter(map(count_words, references), dtype=int)
        shares = np.arange(1, settings.bins) / settings.bins
        edges = np.unique(np.quantile(lengths, shares, method="inverted_cdf"))
        edges = edges[edges < lengths.max()]
        bins = np.searchsorted(edges, lengths)
        means = np.rint(np.bincount(bins, lengths) / np.bincount(bins)).astype(int)
        shortest, longest = np.quantile(lengths, [0.005, 0.995], method="nearest").tolist()
        return cls(
            edges=edges.tolist(),
            mean_lengths=means.tolist(),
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

    def request(self, document: str, reference: str) -> Request:
        """Ask for the reference's bin."""
        return {"words": list(self.ranges[self.index(count_words(reference))])}

    def exact_request(self, document: str, reference: str) -> Request:
        """Ask for the reference's very length."""
        return {"words": [count_words(reference)] * 2}

    def aim(self, request: Request) -> int:
        """Return the length to write for: the most usual one that is safely inside the range."""
        low, high = request["words"]
        low = 1 if low is None else low
        if (low, high) in self.ranges:
            return self.mean_lengths[self.index(low)]
        if high is None:
            return max(self.usual_length, self.mean_lengths[self.index(low)], low + OPEN_END_MARGIN)
        margin = min(MARGIN, (high - low) // 2)
        return min(max(self.usual_length, low + margin), high - margin)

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
    # Whether most references end in a full stop, as titles do not.
    full_stops: bool = True
    # With a spec, every request is the spec.
    spec: Spec | None = None

    @classmethod
    def fit(cls, references: Sequence[str], settings: ControlSettings) -> Self:
        """Fit each control. Pass training data only."""
        return cls(
            length_bin=LengthBins.fit(references, settings.length_bin),
            full_stops=2 * sum(map(has_full_stop, references)) >= len(references),
        )

    def under(self, spec: Spec | None) -> Self:
        """Return the same controls, asking for the user's spec if there is one."""
        return self.model_copy(update={"spec": spec})

    @classmethod
    def load(cls, path: Path) -> Self:
        """Read what `save` wrote."""
        return cls.model_validate_json(path.read_bytes())

    def save(self, path: Path) -> None:
        """Write the controls as JSON."""
        path.write_text(self.model_dump_json() + "\n", encoding="utf-8")

    def request(self, document: str, reference: str) -> Request:
        """Return the spec, or else the joint request that this reference answers."""
        if self.spec:
            return {"words": list(self.spec.words)}
        return dict(ChainMap(*(control.request(document, reference) for control in self._all())))

    def exact_request(self, document: str, reference: str) -> Request:
        """Return the narrowest joint request that this reference answers."""
        parts = (control.exact_request(document, reference) for control in self._all())
        return dict(ChainMap(*parts))

    def satisfied(self, request: Request, document: str, summary: str) -> bool:
        """Say whether a summary satisfies every control."""
        return all(control.satisfied(request, document, summary) for control in self._all())

    def _all(self) -> list[Control]:
        return [self.length_bin]
