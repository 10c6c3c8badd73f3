"""Beam search, with the results of transformers' `generate`."""

import torch
from torch import Tensor
from transformers import LogitsProcessorList

from tether.kernels.selection import largest
from tether.summarization.generation.decoder import Decoder, fill_gaps
from tether.summarization.model.encoder import Prompts
from tether.summarization.model.policy import Policy
from tether.summarization.settings import DecodeSettings


@torch.no_grad()
def beam_search(
    model: Policy,
    prompts: Prompts,
    max_tokens: int,
    settings: DecodeSettings,
    rules: LogitsProcessorList | None = None,
) -> list[list[int]]:
    """Return each prompt's best summary by its log-probability, under the penalties."""
    device, beam_size = model.device, settings.beam_size
    decoder = Decoder(model, prompts.repeat(beam_size), max_tokens, settings)
    best = torch.full((len(prompts), max_tokens), -1, device=device)
    # From here on, the first axis runs over the prompts still being searched.
    live = torch.arange(len(prompts), device=device)
    ended_scores = torch.full((len(prompts), beam_size), -torch.inf, device=device)
    scores = first_scores(len(prompts), beam_size, device)

    for length in range(1, max_tokens + 1):
        scores, parents, tokens = _best_continuations(scores, decoder.next_log_probs(rules))
        ends = (tokens == model.end_token) | (length == max_tokens)

        # Only a continuation that would have made the beam may end a summary.
        penalty = settings.divisor(length)
        ending = scores / penalty - decoder.coverage_penalty()[parents]
        ending = ending.masked_fill(~ends, -torch.inf)[:, :beam_size]
        top_score, top = ending.max(dim=1)
        [better] = torch.where(top_score > ended_scores[:, 0])
        best[live[better], : length - 1] = decoder.written[parents[better, top[better]]]
        best[live[better], length - 1] = tokens[better, top[better]]
        ended_scores = torch.cat([ended_scores, ending], dim=1).topk(beam_size).values

        scores, kept = scores.masked_fill(ends, -torch.inf).topk(beam_size)
        to_beat = ended_scores[:, -1]
        if model.advice.early_stopping is True:
            to_beat = to_beat.masked_fill(to_beat.isfinite(), torch.inf)
        hopeful = fill_gaps(scores[:, 0] / penalty > to_beat)
        if len(hopeful) == 0:
            break
        live, scores, ended_scores = live[hopeful], scores[hopeful], ended_scores[hopeful]
        parents, tokens = (both.gather(1, kept)[hopeful].flatten() for both in (parents, tokens))
        decoder.append(tokens, parents)
    return [[token for token in row if token >= 0] for row in best.tolist()]


def first_scores(prompts: int, beam_size: int, device: torch.device) -> Tensor:
    """Return [prompts, beam_size]. The beams start out equal, so only one of each may grow."""
    scores = torch.full((prompts, beam_size), -torch.inf, device=device)
    scores[:, 0] = 0
    return scores


def _best_continuations(scores: Tensor, log_probs: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Return scores, parent rows and tokens: twice the beam, so that enough do not end."""
    prompts, beam_size = scores.shape
    per_row = min(2 * beam_size, log_probs.shape[1])
    log_probs, tokens = largest(log_probs, per_row)
    totals = (scores.view(-1, 1) + log_probs).view(prompts, -1)
    scores, picked = totals.topk(2 * beam_size)
    first_rows = beam_size * torch.arange(prompts, device=scores.device)[:, None]
    return scores, first_rows + picked // per_row, tokens.view(prompts, -1).gather(1, picked)
