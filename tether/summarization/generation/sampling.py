"""Sampling and greedy search. No rule alters the logits: there is no top-k or minimum length.

A summary is a list of ids. It ends with the end token unless it ran into `max_tokens`.
"""

from collections.abc import Callable

import torch
from torch import Tensor

from tether.summarization.generation.decoder import IncrementalDecoder, fill_gaps
from tether.summarization.model.encoder import Prompts
from tether.summarization.model.policy import Policy


def greedy(policy: Policy, prompts: Prompts, max_tokens: int) -> list[list[int]]:
    """Write the likeliest token at every step."""
    return _write(policy, prompts, max_tokens, lambda logits: logits.max(-1).indices)


def sample(
    policy: Policy, prompts: Prompts, max_tokens: int, temperature: float = 1.0
) -> list[list[int]]:
    """Draw one summary per row from the policy at this temperature."""
    return _write(policy, prompts, max_tokens, lambda logits: draw(logits / temperature))


def draw(logits: Tensor) -> Tensor:
    """Draw an id per row by inverse CDF: one random number, where multinomial takes one per id."""
    cumulative = logits.softmax(-1).cumsum(-1)
    thresholds = (1 - torch.rand(len(logits), 1, device=logits.device)) * cumulative[:, -1:]
    # NaN logits search past the end. Any id will do for them, as the loop skips that step.
    return torch.searchsorted(cumulative, thresholds)[:, 0].clamp(max=logits.shape[1] - 1)


@torch.no_grad()
def _write(
    policy: Policy, prompts: Prompts, max_tokens: int, choose: Callable[[Tensor], Tensor]
) -> list[list[int]]:
    decoder = IncrementalDecoder(policy, prompts, max_tokens)
    written = torch.full((len(prompts), max_tokens), -1, device=policy.device)
    live = torch.arange(len(prompts), device=policy.device)
    for place in range(max_tokens):
        tokens = choose(decoder.next_logits())
        written[live, place] = tokens
        goes_on = tokens != policy.end_token
        if goes_on.all():
            decoder.append(tokens)
        elif goes_on.any():
            rows = fill_gaps(goes_on)
            decoder.append(tokens[rows], rows)
            live = live[rows]
        else:
            break
    return [[token for token in row if token >= 0] for row in written.tolist()]
