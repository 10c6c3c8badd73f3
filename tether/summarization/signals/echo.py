"""The signal of repetition: which tokens would go on saying what the summary has said before."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from tether.summarization.examples import Query
from tether.summarization.model.vocabulary import Vocabulary
from tether.summarization.signals.signal import Push, Signal

MEMORY = 128
# Each run of words that is this long or longer has a boost, and they add up.
RUNS = (2, 3, 4)


class Echo(Signal):
    """Points at each token that followed the summary's last words when it had them before."""

    has_signs = True

    def __init__(self, vocabulary: Vocabulary) -> None:
        super().__init__()
        self.vocabulary = vocabulary
        # For a token within a word, and for one that begins a word.
        self.boost = nn.Parameter(torch.zeros(2, len(RUNS)))

    def start(self, queries: Sequence[Query]) -> Tensor:
        """Return [rows, 4, the last tokens].

        Each has its id, the words that it began, the words before it that the text now ends on,
        and whether it left a word open.
        """
        return torch.zeros(len(queries), 4, MEMORY, dtype=torch.int32, device=self.boost.device)

    def advance(self, state: Tensor, tokens: Tensor) -> Tensor:
        """Lengthen each match that a token goes on with, in any letter case, and end the others."""
        earlier, _, matched, is_open = state.unbind(1)
        begun, still_open = self.vocabulary(is_open[:, -1], tokens)
        folded = self.vocabulary.folded
        # A match moves on by one place, and so stays where it is while the rest shifts.
        matched = (matched + begun[:, None]) * (folded[earlier] == folded[tokens][:, None])
        newest = torch.stack([tokens, begun, begun, still_open], dim=1)[:, :, None]
        state = torch.cat([state[:, :, 1:], newest.int()], dim=2)
        state[:, 2] = matched
        return state

    def forward(self, state: Tensor) -> Push:
        """Hold each earlier token back by the length of the run that it would repeat."""
        tokens, begun, matched, _ = state.unbind(1)
        run = (matched + begun) * (matched > 0)
        boosts = [
            (run >= length) * torch.where(begun > 0, begins, within)
            for length, (within, begins) in zip(RUNS, self.boost.T, strict=True)
        ]
        return Push(None, tokens.long(), -torch.stack(boosts).sum(0))
