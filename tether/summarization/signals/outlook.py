"""What the training texts show of each token: how far from the end of a sentence it tends to be.

A small model does not learn in a short run that "of" needs two more words and "the" one, as each
reference shows it one ending. Counting over all sentences of the documents takes a second.
"""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from tether.summarization.endings import ends_on_abbreviation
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

    def fit(self, texts: Sequence[np.ndarray], vocabulary: Vocabulary) -> None:
        """Count in some texts' ids, each of which ends a sentence with its last word."""
        begins, begins_in_a_word = vocabulary.words_begun.cpu().numpy() > 0
        # The last is for scripts without spaces.
        opens = np.array(vocabulary.opens_word) & (begins | ~vocabulary.is_stop.cpu().numpy())
        opens |= begins_in_a_word
        counts = np.zeros((len(opens), HORIZON + 1))
        for ids, begun in zip(texts, vocabulary.count_words(texts), strict=True):
            ends = _sentence_ends(ids, begun, vocabulary)
            so_far = begun.cumsum()
            to_follow = so_far[ends[np.searchsorted(ends, np.arange(len(ids)))]] - so_far
            # A lone space or quote belongs to the word after it, if there is one.
            to_follow -= opens[ids] & (begun == 0)
            np.add.at(counts, (ids, to_follow.clip(0, HORIZON)), to_follow >= 0)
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


def _sentence_ends(ids: np.ndarray, begun: np.ndarray, vocabulary: Vocabulary) -> np.ndarray:
    """Return the places of the stops but those of "4.5" and "Mr.", and the last place."""
    pieces, ends = vocabulary.pieces, []
    for place in np.flatnonzero(vocabulary.is_stop.cpu().numpy()[ids[:-1]]):
        so_far = "".join(pieces[token] for token in ids[max(0, place - 3) : place + 1])
        goes_on = pieces[ids[place + 1]][:1].isalnum() and not begun[place + 1]
        if not (goes_on or ends_on_abbreviation(so_far)):
            ends.append(place)
    return np.array([*ends, len(ids) - 1])
