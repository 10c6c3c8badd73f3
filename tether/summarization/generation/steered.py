"""Beam search for summaries that keep to their requests, and end naturally."""

from collections.abc import Callable, Sequence

import torch
from torch import Tensor

from tether.kernels.selection import largest
from tether.summarization.controls import Controls
from tether.summarization.generation.beam import first_scores
from tether.summarization.generation.decoder import Decoder, fill_gaps
from tether.summarization.generation.errands import Errands
from tether.summarization.generation.pressure import Pressure
from tether.summarization.generation.rules import rules_for
from tether.summarization.generation.steering import LIKELY, Choices, Course
from tether.summarization.model.encoder import Prompts
from tether.summarization.model.policy import Policy
from tether.summarization.ranges import WordRange
from tether.summarization.settings import DecodeSettings

CHOICES_PER_ROW = 8

# Given a prompt's number, a summary, and whether the model itself would likely end there, this
# returns the summary's text, or nothing if it will not do.
Accept = Callable[[int, list[int], bool], str]


@torch.no_grad()
def steered_search(
    model: Policy,
    prompts: Prompts,
    ranges: Sequence[WordRange],
    accept: Accept,
    max_tokens: int,
    settings: DecodeSettings,
    controls: Controls,
    pull: float,
) -> list[str]:
    """Return each prompt's best accepted summary, ranked as in beam search, or ""."""
    device, vocabulary, beam_size = model.device, model.vocabulary, settings.beam_size
    decoder = Decoder(model, prompts.repeat(beam_size), max_tokens, settings)
    course = Course.start([words for words in ranges for _ in range(beam_size)], device)
    rules = rules_for(model, settings, with_min_length=False)
    pressure = Pressure(model, controls, prompts.queries, pull)
    best = [""] * len(prompts)
    # From here on, the first axis runs over the prompts still being searched.
    live = torch.arange(len(prompts), device=device)
    best_scores = torch.full((len(prompts),), -torch.inf, device=device)
    scores = first_scores(len(prompts), beam_size, device)

    for length in range(1, max_tokens + 1):
        log_probs = decoder.next_log_probs(rules)
        log_probs = pressure(log_probs, decoder.written, live.repeat_interleave(beam_size))
        errands = Errands(model, [prompts.queries[p] for p in live.tolist()], beam_size, pull)
        standing = errands.standing(decoder.written)
        tokens, is_wanted = _candidates(log_probs, standing.wanted)
        top = log_probs.gather(1, tokens)
        end, divisor = log_probs[:, model.end_token], settings.divisor(length)

        would_end = end - top[:, 0] >= LIKELY
        may_end = (course.words >= course.low) & (would_end | course.between_sentences)
        ended = (scores.flatten() + end) / divisor - decoder.coverage_penalty()
        ended = ended.masked_fill(~(may_end & standing.is_complete), -torch.inf).view_as(scores)
        for place, beam in (ended > best_scores[:, None]).nonzero().tolist():
            row, prompt = place * beam_size + beam, int(live[place])
            summary = [*decoder.written[row].tolist(), model.end_token]
            is_better = ended[place, beam] > best_scores[place]
            if is_better and (text := accept(prompt, summary, bool(would_end[row]))):
                best[prompt], best_scores[place] = text, ended[place, beam]

        choices = course.steer(vocabulary, tokens, top, is_wanted)
        choices = errands.judge(standing, course, choices, is_wanted)
        choices.gains.masked_fill_(tokens == model.end_token, -torch.inf)
        scores, kept = _next_beam(scores, choices)
        hopeful = fill_gaps(scores.amax(1) / divisor > best_scores)
        if len(hopeful) == 0:
            break
        live, scores, best_scores = live[hopeful], scores[hopeful], best_scores[hopeful]
        kept = kept[hopeful].flatten()
        parents, picks = kept // tokens.shape[1], kept % tokens.shape[1]
        course = course.advance(vocabulary, choices, parents, picks)
        decoder.append(tokens[parents, picks], parents)
    return best


def _candidates(log_probs: Tensor, wanted: Tensor) -> tuple[Tensor, Tensor]:
    """Return each row's likeliest tokens and those that its phrases want, and which they want."""
    _, likeliest = largest(log_probs, min(CHOICES_PER_ROW, log_probs.shape[1]))
    tokens = torch.cat([likeliest, wanted.where(wanted >= 0, likeliest[:, :1])], dim=1)
    return tokens, (tokens[..., None] == wanted[:, None]).any(-1)


def _next_beam(scores: Tensor, choices: Choices) -> tuple[Tensor, Tensor]:
    """Return the scores of each prompt's next beam, and their places among all the choices.

    Of choices with the same future only the best is kept, or all rows would reach the limit at
    the same point of the same sentence.
    """
    prompts, beam_size = scores.shape
    totals = (scores.view(-1, 1) + choices.gains).view(prompts, -1)
    ranks, order = (totals + choices.bonus.view(prompts, -1)).sort(descending=True, stable=True)
    futures = choices.futures.view(prompts, -1).gather(1, order)
    is_twin = (futures[:, :, None] == futures[:, None]).tril(-1).any(-1)
    ranks, best = ranks.masked_fill(is_twin, -torch.inf).topk(beam_size)
    kept = order.gather(1, best)
    first_choices = totals.shape[1] * torch.arange(prompts, device=scores.device)[:, None]
    return totals.gather(1, kept).masked_fill(ranks.isinf(), -torch.inf), first_choices + kept
