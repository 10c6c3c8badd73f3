"""Sampling and greedy search. There is no top-k, and no minimum length unless it is asked for.

A summary is a list of ids. It ends with the end token unless it ran into `max_tokens`.
"""

from collections.abc import Callable

import torch
from torch import Tensor
from transformers import LogitsProcessorList

from tether.summarization.generation.decoder import Decoder, fill_gaps
from tether.summarization.model.encoder import Prompts
from tether.summarization.model.policy import Policy


def greedy(
    model: Policy, prompts: Prompts, max_tokens: int, rules: LogitsProcessorList | None = None
) -> list[list[int]]:
    """Write the likeliest token at every step."""

    def choose(decoder: Decoder) -> Tensor:
        return (decoder.next_log_probs(rules) if rules else decoder.next_logits()).max(-1).indices

    return _write(model, prompts, max_tokens, choose)


def sample(
    model: Policy, prompts: Prompts, max_tokens: int, temperature: float = 1.0
) -> list[list[int]]:
    """Draw one summary per row from the model at this temperature."""
    return _write(model, prompts, max_tokens, lambda rows: draw(rows.next_logits() / temperature))


def draw(logits: Tensor) -> Tensor:
    """Draw an id per row by inverse CDF: one random number, where multinomial takes one per id."""
    cumulative = logits.softmax(-1).cumsum(-1)
    thresholds = (1 - torch.rand(len(logits), 1, device=logits.device)) * cumulative[:, -1:]
    # NaN logits search past the end. Any id will do for them, as the loop skips that step.
    return torch.searchsorted(cumulative, thresholds)[:, 0].clamp(max=logits.shape[1] - 1)


@torch.no_grad()
def _write(
    model: Policy, prompts: Prompts, max_tokens: int, choose: Callable[[Decoder], Tensor]
) -> list[list[int]]:
    decoder = Decoder(model, prompts, max_tokens)
    written = torch.full((len(prompts), max_tokens), -1, device=model.device)
    live = torch.arange(len(prompts), device=model.device)
    for place in range(max_tokens):
        tokens = choose(decoder)
        written[live, place] = tokens
        goes_on = tokens != model.end_token
        if goes_on.all():
            decoder.append(tokens)
        elif goes_on.any():
            rows = fill_gaps(goes_on)
            decoder.append(tokens[rows], rows)
            live = live[rows]
        else:
            break
    return [[token for token in row if token >= 0] for row in written.tolist()]
