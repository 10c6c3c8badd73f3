"""Steering a search into a bin of copying."""

from collections.abc import Sequence

import torch
from torch import Tensor

from tether.summarization.controls import Controls
from tether.summarization.copying import EFFECT_OF_COPYING
from tether.summarization.examples import Query
from tether.summarization.model.policy import Policy
from tether.summarization.signals.meter import Meter

# A row is left alone while it heads for the bin's middle, and this share from an edge is not that.
EDGE_ZONE = 0.4
# Times the pull, the nats for being off by all of the references.
GAIN = 10.0


class Pressure:
    """Makes it harder, or easier, for a row that is leaving its bin to go on copying."""

    def __init__(
        self, model: Policy, controls: Controls, queries: Sequence[Query], pull: float
    ) -> None:
        self._opens_word = model.vocabulary.opens_word
        self._gain = GAIN * pull
        meters = [
            Meter(name, bins, controls.usual_length, model.codec)
            for name, bins in controls.bins.items()
            if name in EFFECT_OF_COPYING
        ]
        self._watches = [
            [(m, m.brief(q), _zone(m, q.request[m.name])) for m in meters if m.name in q.request]
            for q in queries
        ]

    def __call__(self, log_probs: Tensor, written: Tensor, query_of_row: Tensor) -> Tensor:
        """Return the rows' log-probabilities under pressure."""
        if not any(self._watches):
            return log_probs
        changes = torch.zeros_like(log_probs, device="cpu")
        for row, (tokens, query) in enumerate(
            zip(written.tolist(), query_of_row.tolist(), strict=True)
        ):
            for meter, brief, (low, high) in self._watches[query]:
                reading = meter.read(brief, tuple(tokens))
                if excess := reading.reached - min(max(reading.reached, low), high):
                    copying = [token for token in reading.following if self._opens_word[token]]
                    changes[row, copying] -= self._gain * excess * EFFECT_OF_COPYING[meter.name]
        return (log_probs + changes.to(log_probs.device)).log_softmax(-1)


def _zone(meter: Meter, index: int) -> tuple[float, float]:
    """Return the quantiles between which there is no pressure. An outer end is no edge."""
    low, high = meter.bins.span(index)
    inset = EDGE_ZONE * (high - low)
    return low and low + inset, high - inset * (high < 1)
