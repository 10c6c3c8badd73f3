"""The signals of a length, and the plain one of any bin."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from tether.summarization.bins import Bins, LengthBins
from tether.summarization.examples import Query
from tether.summarization.model.vocabulary import Vocabulary
from tether.summarization.signals.signal import Push, Signal

# Centres of the countdown's radial features: one per word near the end, sparser further off.
CENTRES = (0, 1, 2, 3, 4, 5, 6, 7, 8, 10, 12, 15, 18, 22, 27, 34, 44, 60, 90, 150)
FARTHEST = CENTRES[-1]
VOLUME_PACE = 5.0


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

    def start(self, queries: Sequence[Query]) -> Tensor:
        """Return rows of (words left, whether a counted word is open)."""
        rows = [(self.bins.aim(query.request), 0) for query in queries]
        return torch.tensor(rows, device=self.weight.device)

    def advance(self, state: Tensor, tokens: Tensor) -> Tensor:
        """Count a word down at its first letter or digit."""
        left, in_word = state.unbind(1)
        begun, still_open = self.vocabulary(in_word, tokens)
        return torch.stack([left - begun, still_open], dim=1)

    def forward(self, state: Tensor) -> Push:
        """Project the count's features. References never overshoot, so that counts as 0 left."""
        features = self.features[state[:, 0].clamp(0, FARTHEST)]
        return Push(features * (VOLUME_PACE * self.volume).exp() @ self.weight)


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


def _radial_features() -> Tensor:
    centres = torch.tensor(CENTRES, dtype=torch.float32)
    [spacing] = torch.gradient(centres)
    distances = (torch.arange(FARTHEST + 1)[:, None] - centres) / spacing
    return torch.exp(-distances.square())
