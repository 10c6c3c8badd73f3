"""Charging a cost to the tokens that led to it.

One repeated phrase or one word too many says little about the other fifty tokens of a summary.
Leaving them out of the charge takes much of the noise out of the gradient, for some bias.
"""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from tether.rl.objectives import discounted_returns
from tether.summarization.codec import Codec
from tether.summarization.terms.term import Attempt, Blame
from tether.summarization.words import count_words


@dataclass(frozen=True)
class Credit:
    """Attempts, with the ids that they were written in."""

    codec: Codec
    attempts: Sequence[Attempt]
    summaries: Sequence[Sequence[int]]
    max_tokens: int

    def to_come(self, values: np.ndarray, blame: Blame | None, discount: float) -> Tensor:
        """Return how much of each attempt's cost lies ahead of each token, [attempts, max_tokens].

        Without `blame`, every token is charged in full.
        """
        if blame is None:
            return torch.from_numpy(values)[:, None].expand(-1, self.max_tokens)
        charges = np.zeros((len(values), self.max_tokens))
        for row in np.flatnonzero(values).tolist():
            blamed = blame(self.attempts[row]) or [self.max_tokens]
            for word in blamed:
                charges[row, self._first_token(row, word)] += values[row] / len(blamed)
        return discounted_returns(torch.from_numpy(charges), discount)

    def _first_token(self, row: int, word: int) -> int:
        """Return the place at which a word begins or, if it never came, the last place."""
        tokens, context = self.summaries[row], self.attempts[row].context

        def words_begun(place: int) -> int:
            return count_words(self.codec.decode(tokens[: place + 1], context))

        return bisect_right(range(len(tokens) - 1), word, key=words_begun)
