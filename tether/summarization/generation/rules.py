"""Rules on the next token: the user's, and those that a hub model's makers ask for."""

from collections.abc import Sequence

import torch
from torch import Tensor
from transformers import (
    ForcedBOSTokenLogitsProcessor,
    LogitsProcessor,
    LogitsProcessorList,
    MinLengthLogitsProcessor,
)

from tether.summarization.model.policy import Policy
from tether.summarization.settings import DecodeSettings


class NgramBlocker(LogitsProcessor):
    """Forbids a token that would repeat n tokens, unless one of them is exempt."""

    def __init__(self, n: int, exempt: Sequence[int] = ()) -> None:
        self.n = n
        self.exempt = torch.tensor(exempt, dtype=torch.long)

    def __call__(self, input_ids: Tensor, scores: Tensor) -> Tensor:
        """Return the scores without those tokens."""
        if (length := input_ids.shape[1]) < self.n:
            return scores
        grams = input_ids.unfold(1, self.n, 1)
        would_repeat = (grams[..., :-1] == input_ids[:, None, length - self.n + 1 :]).all(-1)
        is_exempt = torch.isin(grams, self.exempt.to(grams.device)).any(-1)
        rows, places = torch.where(would_repeat & ~is_exempt)
        return scores.index_put((rows, grams[rows, places, -1]), scores.new_tensor(-torch.inf))


def rules_for(
    model: Policy, settings: DecodeSettings, with_min_length: bool = True
) -> LogitsProcessorList:
    """Return those that shape the text. A forced end is left out: it would hide a cut."""
    advice, rules = model.advice, LogitsProcessorList()
    if n := settings.block_ngrams or advice.no_repeat_ngram_size:
        spelled = model.codec.encode(f" {word}" for word in settings.block_except)
        pieces = (t for ids in spelled for t in ids if model.vocabulary.pieces[t].strip())
        rules.append(NgramBlocker(n, list(pieces)))
    if advice.min_length and with_min_length:
        rules.append(
            MinLengthLogitsProcessor(advice.min_length, model.end_token, str(model.device))
        )
    if advice.forced_bos_token_id is not None:
        rules.append(ForcedBOSTokenLogitsProcessor(advice.forced_bos_token_id))
    return rules
