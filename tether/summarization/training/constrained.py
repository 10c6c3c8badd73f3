"""Policy gradient under constraints (after Chan, Wang and King, 2021).

It departs from the paper in four ways. Each request is sampled several times. The baseline covers
the costs as well as the reward. A cost is charged to the tokens that led to it, where its term
can name them. An exact KL term holds the policy near its warm start.

Dropout is off throughout, so the tokens are scored by the very distribution that drew them.
"""

import logging
from collections.abc import Mapping, Sequence
from copy import deepcopy

import torch
from torch import Tensor

from tether.rl.loop import Loss
from tether.rl.multipliers import Lagrangian
from tether.rl.objectives import entropy, kl_divergence, leave_one_out, policy_gradient
from tether.runtime import autocast
from tether.summarization.examples import Example
from tether.summarization.generation.sampling import greedy, sample
from tether.summarization.generation.writing import encode, read_outputs
from tether.summarization.model.chunked import chunked_loss
from tether.summarization.model.encoder import Prompts
from tether.summarization.model.policy import Policy, Sequences
from tether.summarization.settings import RLSettings
from tether.summarization.terms import TERMS
from tether.summarization.training.credit import Credit
from tether.summarization.training.judge import Judge, attempts_of
from tether.summarization.training.task import SummarizationTask

logger = logging.getLogger(__name__)


class ConstrainedTask(SummarizationTask[RLSettings]):
    """Maximises the reward while each constrained term stays at or under its limit."""

    name = "rl"

    def __init__(
        self,
        policy: Policy,
        train: Sequence[Example],
        validation: Sequence[Example],
        settings: RLSettings,
        max_tokens: int,
        seed: int,
    ) -> None:
        super().__init__(policy, train, validation, settings, max_tokens, seed)
        self.lagrangian = Lagrangian(settings.constraints, settings.multipliers)
        self.anchor = _snapshot(policy) if settings.kl_weight else None

    @property
    def judge(self) -> Judge:
        """The user's reward and limits."""
        return Judge(self.controls, self.settings.reward, self.settings.constraints)

    def loss(self, batch: list[Example]) -> Loss:
        """Sample without gradients, then score the samples in one teacher-forced pass."""
        settings = self.settings
        self.policy.eval()
        with autocast(self.policy.device):
            prompts = encode(self.policy, batch)
            rows = prompts.repeat(settings.samples)
            summaries = sample(self.policy, rows, self.max_tokens, settings.temperature)
            needs_greedy = settings.baseline == "greedy"
            greedy_summaries = greedy(self.policy, prompts, self.max_tokens) if needs_greedy else ()
            advantages, metrics = self.advantages(batch, summaries, greedy_summaries)
            loss = self.sample_loss(batch, prompts, summaries, advantages)
            total = loss.total
            if settings.ml_weight:
                likelihood, tokens = self.reference_loss(prompts, batch)
                # Both parts are means per token, each over its own tokens.
                total = torch.lerp(total, likelihood * loss.count / tokens, settings.ml_weight)
        return Loss(total, loss.count, {**metrics, **loss.metrics})

    def sample_loss(
        self, batch: list[Example], prompts: Prompts, summaries: Sequences, advantages: Tensor
    ) -> Loss:
        """Return the policy-gradient loss of given samples, with the KL and entropy terms."""
        policy, anchor, settings = self.policy, self.anchor, self.settings
        tokens = policy.pack(summaries)
        hidden = policy.teacher_force(prompts.repeat(settings.samples), summaries)
        if anchor:
            anchor_prompts = prompts if policy.encoder.frozen else encode(anchor, batch)
            anchor_hidden = anchor.teacher_force(anchor_prompts.repeat(settings.samples), summaries)
        sums: dict[str, Tensor] = {}

        def tally(name: str, values: Tensor) -> Tensor:
            sums[name] = values.detach().sum() + sums.get(name, 0)
            return values

        def loss_of(logits: Tensor, chunk: slice) -> Tensor:
            log_probs = logits.log_softmax(-1)
            losses = policy_gradient(log_probs, tokens[chunk], advantages[chunk])
            if anchor:
                with torch.no_grad():
                    anchored = anchor.logits(anchor_hidden[chunk] / settings.temperature)
                divergence = kl_divergence(log_probs, anchored.log_softmax(-1))
                losses = losses + settings.kl_weight * tally("kl", divergence)
            if settings.entropy_weight:
                losses = losses - settings.entropy_weight * tally("entropy", entropy(log_probs))
            return losses.sum()

        total = chunked_loss(hidden / settings.temperature, policy.output_weight, loss_of)
        means = {name: value.item() / len(tokens) for name, value in sums.items()}
        return Loss(total, len(tokens), means)

    def after_step(self, metrics: Mapping[str, float]) -> Mapping[str, float]:
        """Move the multipliers, on the same samples as the policy."""
        if metrics["unfinished"] == 1:
            logger.warning(
                "No sample ended within %d tokens. Raise model.max_summary_tokens or ml.steps.",
                self.max_tokens,
            )
        return self.lagrangian.update(metrics)

    def advantages(
        self, batch: list[Example], summaries: Sequences, greedy_summaries: Sequences = ()
    ) -> tuple[Tensor, dict[str, float]]:
        """Return how much better than its baseline each packed token fared, and the mean terms."""
        scores, metrics = self._scores(batch, summaries)
        metrics["no_spread"] = (scores == scores[:, :1]).flatten(1).all(1).float().mean().item()
        if self.settings.baseline == "leave_one_out":
            scores = leave_one_out(scores, dim=1)
        elif self.settings.baseline == "greedy":
            scores = scores - self._scores(batch, greedy_summaries)[0]
        real = torch.arange(self.max_tokens) < self.policy.lengths(summaries).cpu()[:, None]
        return scores.flatten(0, 1)[real].float().to(self.policy.device), metrics

    def _scores(
        self, batch: list[Example], summaries: Sequences
    ) -> tuple[Tensor, dict[str, float]]:
        """Return the Lagrangian still to come, [examples, summaries of each, max_tokens]."""
        examples = [example for example in batch for _ in range(len(summaries) // len(batch))]
        attempts = attempts_of(examples, read_outputs(self.policy, examples, summaries))
        judged = self.judge(attempts)
        credit = Credit(self.policy.tokenizer, attempts, summaries, self.max_tokens)
        by_word = self.settings.credit == "words"
        costs = {
            name: credit.to_come(
                values, TERMS[name].blame if by_word else None, self.settings.discount
            )
            for name, values in judged.costs.items()
        }
        rewards = torch.from_numpy(judged.rewards)[:, None].expand(-1, self.max_tokens)
        return self.lagrangian.score(rewards, costs).unflatten(0, (len(batch), -1)), judged.metrics


def _snapshot(policy: Policy) -> Policy:
    """Copy the weights that will change, and share the rest."""
    fixed = [policy.tokenizer, *(p for p in policy.parameters() if not p.requires_grad)]
    return deepcopy(policy, {id(shared): shared for shared in fixed}).requires_grad_(False).eval()
