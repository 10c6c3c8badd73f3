"""Signals: learned vectors that tell each layer of the decoder what was requested.

A signal is a small state machine over the tokens written so far, so the same code serves
generation and teacher forcing. All start at zero, and leave the pretrained model as it was.
Since the encoder never sees the request, one encoding serves every request on a document.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence

import torch
from torch import Tensor, nn

from tether.summarization.controls import Controls, LengthBins, Request
from tether.summarization.model.vocabulary import Vocabulary

# Centres of the countdown's radial features: one per word near the end, sparser further off.
CENTRES = (0, 1, 2, 3, 4, 5, 6, 7, 8, 10, 12, 15, 18, 22, 27, 34, 44, 60, 90, 150)
FARTHEST = CENTRES[-1]
VOLUME_PACE = 5.0


class Signal(nn.Module, ABC):
    """`forward` turns states [tokens, fields] into vectors [tokens, size]."""

    @abstractmethod
    def start(self, requests: Sequence[Request]) -> Tensor:
        """Return the state of each request before any token is written."""

    @abstractmethod
    def advance(self, state: Tensor, tokens: Tensor) -> Tensor:
        """Return the states after each row has written one more token."""


class Countdown(Signal):
    """Shows, at every token, how many words are still to be written."""

    features: Tensor

    def __init__(self, bins: LengthBins, vocabulary: Vocabulary, size: int) -> None:
        super().__init__()
        self.bins = bins
        self.weight = nn.Parameter(torch.zeros(len(CENTRES), size))
        # How loudly each feature speaks. The noisy gradients of RL can tune these few numbers
        # long before they could tune the weights.
        self.volume = nn.Parameter(torch.zeros(len(CENTRES)))
        self.register_buffer("features", _radial_features(), persistent=False)
        self.vocabulary = vocabulary

    def start(self, requests: Sequence[Request]) -> Tensor:
        """Return rows of (words left, whether a counted word is open)."""
        rows = [(self.bins.aim(request), 0) for request in requests]
        return torch.tensor(rows, device=self.weight.device)

    def advance(self, state: Tensor, tokens: Tensor) -> Tensor:
        """Count a word down at its first letter or digit."""
        left, in_word = state.unbind(1)
        begun, still_open = self.vocabulary(in_word, tokens)
        return torch.stack([left - begun, still_open], dim=1)

    def forward(self, state: Tensor) -> Tensor:
        """Project the count's features. References never overshoot, so that counts as 0 left."""
        features = self.features[state[:, 0].clamp(0, FARTHEST)]
        return features * (VOLUME_PACE * self.volume).exp() @ self.weight


class BinToken(Signal):
    """Shows one learned token per bin throughout, and leaves the counting to the model."""

    def __init__(self, bins: LengthBins, size: int) -> None:
        super().__init__()
        self.bins = bins
        self.weight = nn.Parameter(torch.zeros(len(bins.ranges), size))

    def start(self, requests: Sequence[Request]) -> Tensor:
        """Return each request's row of the table."""
        rows = [[self.bins.index(self.bins.aim(request))] for request in requests]
        return torch.tensor(rows, device=self.weight.device)

    def advance(self, state: Tensor, tokens: Tensor) -> Tensor:
        """Keep showing the same token."""
        return state

    def forward(self, state: Tensor) -> Tensor:
        """Look the token up."""
        return nn.functional.embedding(state[:, 0], self.weight)


def build_signals(controls: Controls, vocabulary: Vocabulary, size: int) -> dict[str, Signal]:
    """Return an untrained signal for each control."""
    bins = controls.length_bin
    if bins.signal == "bin_token":
        return {"length_bin": BinToken(bins, size)}
    return {"length_bin": Countdown(bins, vocabulary, size)}


def _radial_features() -> Tensor:
    centres = torch.tensor(CENTRES, dtype=torch.float32)
    [spacing] = torch.gradient(centres)
    distances = (torch.arange(FARTHEST + 1)[:, None] - centres) / spacing
    return torch.exp(-distances.square())
