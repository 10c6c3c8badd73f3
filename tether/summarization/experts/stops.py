"""How likely a language model finds it that a sentence stops after some words."""

from collections.abc import Sequence
from functools import cache

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence
from transformers import AutoModelForCausalLM

from tether.summarization.endings import has_full_stop
from tether.summarization.experts.batching import even_batches
from tether.summarization.experts.loading import load_expert

# Whether a sentence is whole shows in its last few words.
TOKENS_READ = 24


@torch.no_grad()
def stop_probabilities(model: str, texts: Sequence[str]) -> list[float]:
    """Return the probability that each text's next token is any full stop."""
    expert, stops = load_expert(AutoModelForCausalLM, model), _stops(model)
    network, found = expert.model, [0.0] * len(texts)
    encoded = expert.tokenizer([f"\n{text}" for text in texts], verbose=False)["input_ids"]
    tails = [torch.tensor(ids[-TOKENS_READ:], device=network.device) for ids in encoded]
    for rows in even_batches(list(map(len, tails)), network.device.type == "cpu"):
        # No token reads the padding after it, and only the last one needs logits.
        states = network.base_model(pad_sequence([tails[row] for row in rows], True))[0]
        lasts = states[range(len(rows)), [len(tails[row]) - 1 for row in rows]]
        shares = network.get_output_embeddings()(lasts).softmax(-1)[:, stops].sum(-1)
        for row, share in zip(rows, shares.tolist(), strict=True):
            found[row] = share
    return found


@cache
def _stops(model: str) -> Tensor:
    tokenizer = load_expert(AutoModelForCausalLM, model).tokenizer
    pieces = tokenizer.backend_tokenizer.decode_batch([[token] for token in range(len(tokenizer))])
    return torch.tensor([token for token, piece in enumerate(pieces) if has_full_stop(piece)])
