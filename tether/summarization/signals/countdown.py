"""The signal of a range of lengths: how many words must still be written, and how many may."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn

from tether.summarization.bins import LengthBins
from tether.summarization.endings import MIN_SENTENCE_WORDS
from tether.summarization.examples import Example, Query
from tether.summarization.model.vocabulary import Vocabulary
from tether.summarization.signals.outlook import HORIZON, Outlook
from tether.summarization.signals.signal import Push, Signal

# Centres of the radial features: one per word near the end, sparser further off.
CENTRES = (0, 1, 2, 3, 4, 5, 6, 7, 8, 10, 12, 15, 18, 22, 27, 34, 44, 60, 90, 150)
FARTHEST = CENTRES[-1]
NO_LIMIT = 10**6
MOST_STUDIED = 2000


class _State(NamedTuple):
    fewest: Tensor  # The words that must still be written.
    most: Tensor  # Those that may be.
    in_word: Tensor
    in_sentence: Tensor  # The words since the last stop.
    last: Tensor  # The last token that is no space.
    takes_point: Tensor  # Whether a stop may be that of "4.5" or "p.m.", and so not an end.


class Countdown(Signal):
    """Shows both counts at every token, and points at the tokens that end a text or lead there."""

    has_signs = True
    features: Tensor
    stops: Tensor

    def __init__(self, bins: LengthBins, vocabulary: Vocabulary, end_token: int, size: int) -> None:
        super().__init__()
        self.bins = bins
        self.vocabulary = vocabulary
        self.outlook = Outlook(len(vocabulary.pieces))
        self.weight = nn.Parameter(torch.zeros(2 * len(CENTRES), size))
        # The noisy gradients of RL can tune these few numbers long before they could the weights.
        self.boost = nn.ParameterDict(
            {name: torch.zeros(count) for name, count in (("end", 3), ("stop", 6), ("word", 1))}
        )
        is_bare = vocabulary.is_stop & (vocabulary.words_begun[0] == 0)  # Not "4."
        stops = torch.cat([torch.tensor([end_token]), is_bare.cpu().nonzero()[:, 0]])
        self.register_buffer("stops", stops, persistent=False)
        self.register_buffer("features", _radial_features(), persistent=False)

    def study(self, examples: Sequence[Example]) -> None:
        """Fit the outlook."""
        some = examples[:: max(1, len(examples) // MOST_STUDIED)]
        self.outlook.fit([ids for e in some for ids in (e.source, e.target)], self.vocabulary)

    def start(self, queries: Sequence[Query]) -> Tensor:
        """Return the rows of a `_State`."""
        windows = (self.bins.window(query.request) for query in queries)
        rows = [(low, high or NO_LIMIT, 0, 0, 0, 0) for low, high in windows]
        return torch.tensor(rows, device=self.weight.device)

    def advance(self, state: Tensor, tokens: Tensor) -> Tensor:
        """Count a word at its first letter or digit."""
        before, words = _State(*state.unbind(1)), self.vocabulary
        begun, is_open = words(before.in_word, tokens)
        goes_on = words.words_begun[0, tokens] > begun  # With letters, unlike a closing quote.
        is_past_a_point = words.is_stop[before.last] & ~words.is_stop[tokens] & goes_on
        after = _State(
            fewest=before.fewest - begun,
            most=before.most - begun,
            in_word=is_open,
            in_sentence=(before.in_sentence + begun + is_past_a_point) * ~words.is_stop[tokens],
            last=before.last.where(words.is_blank[tokens], tokens),
            takes_point=(words.takes_point[before.in_word, tokens] | is_past_a_point).long(),
        )
        return torch.stack(after, dim=1)

    def forward(self, state: Tensor) -> Push:
        """Project the counts' features, and weigh what speaks for or against ending."""
        fewest, most, _, in_sentence, last, takes_point = state.unbind(1)
        shown = self.features[torch.stack([fewest, most + 1], 1).clamp(0, FARTHEST)].flatten(1)
        may_end, is_near, is_begun = fewest <= 0, most < HORIZON, in_sentence > 0
        # Each factor gives a boost its direction, and its pace: fastest where too much is harmless.
        for_end = (-3 * ~may_end, may_end, -2 * is_begun)
        for_stop = (
            -6 * (is_near & ~may_end) * (1 - takes_point),  # No further sentence would fit.
            -1 * (in_sentence < MIN_SENTENCE_WORDS) * (1 - takes_point),
            is_begun & is_near & may_end,
            is_begun & (most <= 0),
            is_begun & (most < 0),
            0.7 * (is_begun & may_end) * self.outlook.closing[last],
        )
        end, stop = (
            torch.stack(reasons, 1).float().mul(self.boost[name]).sum(1, keepdim=True)
            for name, reasons in (("end", for_end), ("stop", for_stop))
        )
        words = 0.5 * self.boost["word"] * self.outlook(fewest, most)
        boosts = torch.cat([end, stop.expand(-1, len(self.stops) - 1), words], dim=1)
        pointed = torch.cat([self.stops, self.outlook.tokens]).expand(len(state), -1)
        return Push(shown @ self.weight, pointed, boosts)


def _radial_features() -> Tensor:
    centres = torch.tensor(CENTRES, dtype=torch.float32)
    [spacing] = torch.gradient(centres)
    distances = (torch.arange(FARTHEST + 1)[:, None] - centres) / spacing
    return torch.exp(-distances.square())
