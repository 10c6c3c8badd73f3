"""Sampling and greedy search. There is no top-k, and no minimum length unless it is asked for.

A summary is a list of ids. It ends with the end token unless it ran into `max_tokens`.
"""

from collections.abc import Callable

import torch
from torch import Tensor
from transformers import LogitsProcessorList

from tether.runtime import drop_interval
from tether.summarization.generation.decoder import Decoder, fill_gaps
from tether.summarization.model.encoder import Prompts
from tether.summarization.model.policy import Policy


def greedy(
    model: Policy, prompts: Prompts, max_tokens: int, rules: LogitsProcessorList | None = None
) -> list[list[int]]:
    """Write the likeliest token at every step."""

    def choose(decoder: Decoder, _: Tensor) -> Tensor:
        return (decoder.next_log_probs(rules) if rules else decoder.next_logits()).max(-1).indices

    return _write(model, prompts, max_tokens, choose)


def sample(
    model: Policy,
    prompts: Prompts,
    max_tokens: int,
    temperature: float = 1.0,
    chances: Tensor | None = None,
) -> list[list[int]]:
    """Draw one summary per row at this temperature, by `chances`, [rows, max_tokens], if given."""
    # Drawn beforehand, so that a row's sample does not depend on when the others leave.
    if chances is None:
        chances = torch.rand(len(prompts), max_tokens, device=model.device)

    def choose(decoder: Decoder, live: Tensor) -> Tensor:
        place = decoder.written.shape[1]
        return draw(decoder.next_logits().div_(temperature), chances[live, place])

    return _write(model, prompts, max_tokens, choose)


def draw(logits: Tensor, chances: Tensor) -> Tensor:
    """Draw an id per row by inverse CDF: one random number, where multinomial takes one per id."""
    cumulative = logits.softmax(-1).cumsum_(-1)
    thresholds = (1 - chances[:, None]) * cumulative[:, -1:]
    # NaN logits search past the end. Any id will do for them, as the loop skips that step.
    return torch.searchsorted(cumulative, thresholds)[:, 0].clamp(max=logits.shape[1] - 1)


@torch.no_grad()
def _write(
    model: Policy, prompts: Prompts, max_tokens: int, choose: Callable[[Decoder, Tensor], Tensor]
) -> list[list[int]]:
    decoder, interval = Decoder(model, prompts, max_tokens), drop_interval()
    written = torch.full((len(prompts), max_tokens), -1, device=model.device)
    live = torch.arange(len(prompts), device=model.device)
    has_ended = torch.zeros_like(live, dtype=torch.bool)
    for place in range(max_tokens):
        tokens = choose(decoder, live)
        written[live, place] = tokens.masked_fill(has_ended, -1)
        has_ended |= tokens == model.end_token
        if (place + 1) % interval or not has_ended.any():
            decoder.append(tokens)
        elif has_ended.all():
            break
        else:
            rows = fill_gaps(~has_ended)
            decoder.append(tokens[rows], rows)
            live, has_ended = live[rows], has_ended[rows]
    return [[token for token in row if token >= 0] for row in written.tolist()]
