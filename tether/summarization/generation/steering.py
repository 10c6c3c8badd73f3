"""Keeping the rows of a search on course for a range of words.

Steering only takes choices away, and reorders the rest. It never makes a model write a full stop
that it finds unlikely, as that would be chopping by other means.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Self

import torch
from torch import Tensor

from tether.summarization.model.vocabulary import Vocabulary
from tether.summarization.ranges import WordRange

# A token is likely if it has at least a tenth of the probability of the model's first choice.
LIKELY = math.log(0.1)
# As rows run into the limit, tokens under this probability would take their places with junk.
POSSIBLE = math.log(0.01)
# Running sums weigh each earlier token this much less than the next.
DECAY = 0.7
# A model that is kept from ending tends to say it all again, or to babble.
REPEAT_PENALTY = 3.0
BABBLING = -5.0
_MIXER = 1_000_003


@dataclass(frozen=True)
class Choices:
    """Each row's possible next tokens, and what steering makes of them. All are [rows, choices]."""

    tokens: Tensor
    gains: Tensor  # What a choice adds to its row's score.
    bonus: Tensor  # For its rank alone, so that a stop within the range gets its chance.
    futures: Tensor  # Equal for choices that leave the same last words at the same count.
    strain: Tensor
    doubt: Tensor
    was_pushed: Tensor


@dataclass(frozen=True)
class Course:
    """Where each row stands. Words and their trigrams are known by hashes of their tokens."""

    low: Tensor
    high: Tensor
    words: Tensor
    in_word: Tensor
    between_sentences: Tensor
    strain: Tensor  # How far the latest tokens fall short of the model's first choices.
    doubt: Tensor  # Their log-probabilities, once the row `was_pushed` past a firm end.
    was_pushed: Tensor
    word: Tensor
    previous_word: Tensor
    trigrams: Tensor

    @classmethod
    def start(cls, ranges: Sequence[WordRange], device: torch.device) -> Self:
        """Return a row for each range, with nothing written."""
        ends = [(low, math.inf if high is None else high) for low, high in ranges]
        low, high = torch.tensor(ends, device=device).unbind(1)
        zero = torch.zeros(len(ranges), dtype=torch.long, device=device)
        return cls(
            low=low,
            high=high,
            words=zero,
            in_word=zero,
            between_sentences=zero == 0,
            strain=zero.float(),
            doubt=zero.float(),
            was_pushed=zero.bool(),
            word=zero,
            previous_word=zero,
            trigrams=zero[:, None] - 1,
        )

    def steer(
        self, vocabulary: Vocabulary, tokens: Tensor, log_probs: Tensor, is_wanted: Tensor
    ) -> Choices:
        """Judge each row's possible next tokens, which come with the likeliest first.

        One that `is_wanted` for a phrase may be as unlikely as it likes.
        """
        begun, _ = vocabulary(self.in_word[:, None], tokens)
        words, high = self.words[:, None] + begun, self.high[:, None]
        is_stop, between = vocabulary.is_stop[tokens], self.between_sentences[:, None]
        excused = log_probs.masked_fill(is_wanted, 0)
        shortfall = (excused - log_probs[:, :1]).clamp(max=0)
        is_far_fetched = (log_probs < POSSIBLE) & (shortfall < 0)
        strain = DECAY * self.strain[:, None] + shortfall
        is_watched = self.was_pushed[:, None] & ~between
        doubt = DECAY * self.doubt[:, None] + excused.masked_fill(~is_watched, 0)
        is_banned = (
            (words > high)
            # With no word left, an unlikely token is only a way round the limit.
            | ((self.words[:, None] >= high) & (shortfall < LIKELY))
            | (is_stop & ((strain < LIKELY) | (log_probs < LIKELY)) & ~is_wanted)
            # A model that wants to end gives next to nothing to any further sentence.
            | (is_far_fetched & ~between)
            | (doubt < BABBLING)
        )
        trigrams = self._trigram(tokens)
        repeats = (trigrams[..., None] == self.trigrams[:, None]).any(-1) & (begun > 0)
        return Choices(
            tokens=tokens,
            gains=(log_probs - REPEAT_PENALTY * repeats).masked_fill(is_banned, -math.inf),
            bonus=-LIKELY * (is_stop & (words >= self.low[:, None])),
            futures=trigrams * _MIXER + words,
            strain=strain,
            doubt=doubt,
            was_pushed=self.was_pushed[:, None] | (is_far_fetched & (self.words[:, None] > 0)),
        )

    def advance(
        self, vocabulary: Vocabulary, choices: Choices, rows: Tensor, picks: Tensor
    ) -> Self:
        """Return where the given rows stand once each has made its pick."""
        old = type(self)(*(getattr(self, field.name)[rows] for field in fields(self)))
        tokens = choices.tokens[rows, picks]
        begun, in_word = vocabulary(old.in_word, tokens)
        is_new = begun > 0
        trigram = old._trigram(tokens[:, None]).masked_fill(~is_new[:, None], -1)
        return replace(
            old,
            words=old.words + begun,
            in_word=in_word,
            between_sentences=vocabulary.is_stop[tokens] | (old.between_sentences & ~is_new),
            strain=choices.strain[rows, picks],
            doubt=choices.doubt[rows, picks],
            was_pushed=choices.was_pushed[rows, picks],
            word=torch.where(is_new, tokens, old.word * _MIXER + tokens),
            previous_word=torch.where(is_new, old.word, old.previous_word),
            trigrams=torch.cat([old.trigrams, trigram], dim=1),
        )

    def _trigram(self, tokens: Tensor) -> Tensor:
        """Hash the last two words with the first token of a third: a name is never cut short."""
        return ((self.previous_word * _MIXER + self.word) * (_MIXER + 2))[:, None] + tokens
