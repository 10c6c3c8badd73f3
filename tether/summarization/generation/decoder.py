"""The incremental decoder under every search: one token per row and step."""

import torch
from torch import Tensor
from transformers import LogitsProcessorList

from tether.summarization.model.encoder import Prompts
from tether.summarization.model.policy import Policy, boosted
from tether.summarization.settings import GREEDY, DecodeSettings

_LEAST_COVERAGE = 1e-8


class Decoder:
    """Holds the rows being written: their tokens, their signals and what the model remembers."""

    def __init__(
        self, policy: Policy, prompts: Prompts, max_tokens: int, settings: DecodeSettings = GREEDY
    ) -> None:
        self._policy = policy
        self._settings = settings
        self._stepper = policy.stepper(prompts, max_tokens, bool(settings.coverage_penalty))
        self._signals = policy.signals.start(prompts.queries)
        self._tokens = policy.first_inputs(prompts)[:, None]
        self._mask = prompts.mask[prompts.document_of_row]
        self._coverage = torch.zeros_like(self._mask, dtype=torch.float32)

    @property
    def written(self) -> Tensor:
        """The tokens so far, [rows, length]."""
        return self._tokens[:, 1:]

    def next_logits(self) -> Tensor:
        """Return [rows, vocabulary]. Call it, or `next_log_probs`, once before each `append`."""
        push = self._policy.signals.push(self._signals)
        predictions = self._stepper.step(self._tokens[:, -1], push.offsets if push else None)
        if (attention := predictions.attention) is not None:
            self._mask = self._mask[:, -attention.shape[1] :]  # A prompt's last token is the row's.
            self._coverage = self._coverage[:, : attention.shape[1]] + attention
        return boosted(predictions, push).logits()

    def next_log_probs(self, rules: LogitsProcessorList | None = None) -> Tensor:
        """Return log-probabilities, after any rules."""
        log_probs = self.next_logits().log_softmax(-1)
        return rules(self._tokens, log_probs) if rules else log_probs  # type: ignore[arg-type]

    def coverage_penalty(self) -> Tensor:
        """Return what each row loses for places that it neglects (`wu`) or comes back to."""
        if self._settings.coverage_form == "wu":
            faults = -self._coverage.clamp(_LEAST_COVERAGE, 1).log() * self._mask
        else:
            faults = (self._coverage - 1).clamp(min=0)
        return self._settings.coverage_penalty * faults.sum(1)

    def append(self, tokens: Tensor, rows: Tensor | None = None) -> None:
        """Add a token to each row or, given `rows`, go on with only those, one token each.

        Rows may repeat.
        """
        if rows is not None:
            self._tokens, self._mask = self._tokens[rows], self._mask[rows]
            self._coverage = self._coverage[rows]
            self._stepper.select(rows)
        self._tokens = torch.cat([self._tokens, tokens[:, None]], dim=1)
        self._signals = self._policy.signals.advance(self._signals, tokens, rows)


def fill_gaps(keep: Tensor) -> Tensor:
    """Return the places where `keep` holds, ordered so that as many as possible stay put."""
    count = int(keep.sum())
    order = torch.arange(count, device=keep.device)
    order[~keep[:count]] = count + keep[count:].nonzero()[:, 0]
    return order
