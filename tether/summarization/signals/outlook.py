"""What the training texts show of each token: how far from the end of a sentence it tends to be.

A small model does not learn in a short run that "of" needs two more words and "the" one, as each
reference shows it one ending. Counting over all sentences of the documents takes a second.
"""

from collections.abc import Iterable

import numpy as np
import torch
from torch import Tensor, nn

from tether.summarization.model.vocabulary import Vocabulary

# Further from its end than this many words, a token says little about a sentence's length.
HORIZON = 8
MOST_TOKENS = 4096
# A rare token is taken to have been seen this many more times, at the usual distances.
SMOOTHING = 5


class Outlook(nn.Module):
    """Fixed tables, which say nothing until they are fitted."""

    tokens: Tensor  # The commonest tokens that open a word.
    # Row k has the share of each one's uses with under k words to follow, and then that of all.
    shares: Tensor
    closing: Tensor  # For any token, the log of how much likelier than usual it is in a last word.

    def __init__(self, size: int) -> None:
        super().__init__()
        count = min(size, MOST_TOKENS)
        even = torch.linspace(0, 1, HORIZON + 2)[:, None]
        self.register_buffer("tokens", torch.arange(count))
        self.register_buffer("shares", even.repeat(1, count + 1))
        self.register_buffer("closing", torch.zeros(size))

    def fit(self, texts: Iterable[np.ndarray], vocabulary: Vocabulary) -> None:
        """Count in some texts' ids, each of which ends a sentence with its last word."""
        is_stop = vocabulary.is_stop.cpu().numpy()
        begun, begun_in_a_word = vocabulary.words_begun.cpu().numpy() > 0
        # The last is for scripts without spaces.
        opens = np.array(vocabulary.opens_word) & (begun | ~is_stop) | begun_in_a_word
        counts = np.zeros((len(opens), HORIZON + 1))
        for ids in texts:
            is_end = is_stop[ids] & np.append(opens[ids][1:] | ~begun[ids][1:], True)
            is_end[-1:] = True
            so_far, ends = opens[ids].cumsum(), np.flatnonzero(is_end)
            to_follow = so_far[ends[np.searchsorted(ends, np.arange(len(ids)))]] - so_far
            np.add.at(counts, (ids, to_follow.clip(max=HORIZON)), 1)
        usual = (counts[opens].sum(0) + 1) / (counts[opens].sum() + HORIZON + 1)
        shares = (counts + SMOOTHING * usual) / (counts.sum(1, keepdims=True) + SMOOTHING)
        common = np.argsort(-counts.sum(1) * opens, kind="stable")[: len(self.tokens)]
        chosen = np.vstack([np.where(opens[common, None], shares[common], usual), usual])
        self.tokens.copy_(torch.from_numpy(common))
        self.shares[1:] = torch.from_numpy(chosen.cumsum(1).T)
        self.closing.copy_(torch.from_numpy(np.log(shares[:, 0] / usual[0])))

    def forward(self, fewest: Tensor, most: Tensor) -> Tensor:
        """Return the log of how much likelier each token makes an end within a range of words.

        Its own word is the first of them.
        """
        last = most.clamp(1, HORIZON + 1)
        within = self.shares[last] - self.shares[(fewest - 1).clamp(min=0).minimum(last - 1)]
        odds = within.clamp(min=1e-7).log()
        return (odds[:, :-1] - odds[:, -1:]) * (most <= HORIZON)[:, None]
