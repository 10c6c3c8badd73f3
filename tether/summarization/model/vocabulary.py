"""What each token does to a text: how many words it begins, and whether it ends a sentence."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence
from transformers import PreTrainedTokenizerBase

from tether.summarization.endings import has_full_stop, may_take_a_point
from tether.summarization.words import count_words


class Vocabulary(nn.Module):
    """Tables over all tokens, with which words are counted as they are written."""

    words_begun: Tensor
    ends_in_word: Tensor
    is_stop: Tensor
    is_blank: Tensor
    takes_point: Tensor  # Outside and inside a word.
    folded: Tensor  # The first token that is the same but for letter case.

    def __init__(self, tokenizer: PreTrainedTokenizerBase, size: int) -> None:
        super().__init__()
        # Decoded alone, a token would lose its leading space.
        anchor = tokenizer.encode("a", add_special_tokens=False)
        anchored = tokenizer.backend_tokenizer.decode_batch(
            [anchor, *([*anchor, token] for token in range(size))]
        )
        self.pieces = pieces = [text.removeprefix(anchored[0]) for text in anchored[1:]]
        self.opens_word = [piece[:1].isspace() for piece in pieces]

        def counts(before: str, after: str) -> Tensor:
            return torch.tensor([count_words(before + piece + after) for piece in pieces])

        # Row 0 is for a token outside a word, and row 1 for one inside. A word is still open if
        # one more letter would not begin another.
        outside, inside = counts("", ""), counts("a", "")
        tables = {
            "words_begun": torch.stack([outside, inside - 1]),
            "ends_in_word": torch.stack([counts("", "a") == outside, counts("a", "a") == inside]),
        }
        for name, table in tables.items():
            self.register_buffer(name, table.long(), persistent=False)
        firsts: dict[str, int] = {}
        kinds = {
            "is_stop": list(map(has_full_stop, pieces)),
            "is_blank": list(map(str.isspace, pieces)),
            "takes_point": [[may_take_a_point(s + p) for p in pieces] for s in ("", "word")],
            "folded": [firsts.setdefault(p.casefold(), token) for token, p in enumerate(pieces)],
        }
        for name, values in kinds.items():
            self.register_buffer(name, torch.tensor(values), persistent=False)

    def forward(self, in_word: Tensor, tokens: Tensor) -> tuple[Tensor, Tensor]:
        """Return how many words each token begins, and whether it leaves one open."""
        return self.words_begun[in_word, tokens], self.ends_in_word[in_word, tokens]

    def count_words(self, texts: Sequence[np.ndarray]) -> list[np.ndarray]:
        """Return how many words each token of some whole texts begins."""
        padded = pad_sequence([torch.tensor(ids, dtype=torch.long) for ids in texts])
        padded = padded.to(self.words_begun.device)
        in_word, begun = padded.new_zeros(len(texts)), torch.zeros_like(padded)
        for place, tokens in enumerate(padded):
            begun[place], in_word = self(in_word, tokens)
        return [row[: len(ids)] for row, ids in zip(begun.T.cpu().numpy(), texts, strict=True)]
