"""Policy gradient under constraints (after Chan, Wang and King, 2021).

It departs from the paper in four ways. Each request is sampled several times. The baseline covers
the costs as well as the reward. A cost is charged to the tokens that led to it, where its term
can name them. An exact KL term holds the policy near its warm start.

Dropout is off throughout, so the tokens are scored by the very distribution that drew them.
"""

from collections.abc import Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass, field, replace
from statistics import fmean
from typing import Any

import numpy as np
import torch
from torch import Tensor

from tether.rl import team
from tether.rl.collapse import Symptom
from tether.rl.multipliers import Lagrangian
from tether.rl.objectives import (
    chosen,
    clipped_policy_gradient,
    entropy,
    kl_divergence,
    policy_gradient,
    queue_likelihood,
)
from tether.rl.task import Loss
from tether.rl.validation import Validation
from tether.summarization.examples import Example
from tether.summarization.generation.sampling import greedy, sample
from tether.summarization.generation.writing import Output, read_outputs
from tether.summarization.model.encoder import Prompts
from tether.summarization.model.policy import Policy, Sequences
from tether.summarization.settings import RLSettings
from tether.summarization.terms.term import Attempt
from tether.summarization.training.credit import Credit
from tether.summarization.training.estimators import estimate
from tether.summarization.training.favourites import Candidate, Favourites
from tether.summarization.training.judge import Judge, neutral
from tether.summarization.training.task import Lessons, SummarizationTask

_SUMMARIES_AT_ONCE = 32
_QUEUES = "queues by request"


@dataclass
class Rollout:
    """A batch of requests, and what its first pass draws and finds, for any later passes."""

    examples: list[Example]
    references: list[Example]  # The same, with the requests that their references answer.
    places: range = range(0)  # In the stream of all requests.
    summaries: Sequences = ()
    queued: Sequences = ()
    advantages: Tensor = field(default_factory=Tensor)
    metrics: Mapping[str, float] = field(default_factory=dict)
    log_probs: dict[int, Tensor] = field(default_factory=dict)  # By the start of each piece.


class ConstrainedTask(SummarizationTask[Rollout, RLSettings]):
    """Maximises the reward while each constrained term keeps to its limits."""

    name = "rl"

    def __init__(self, policy: Policy, lessons: Lessons, settings: RLSettings) -> None:
        super().__init__(policy, lessons, settings)
        self.lagrangian = Lagrangian(settings.constraints, settings.multipliers)
        self.favourites = Favourites(settings.queue_size, self.lagrangian)
        self._needs_drift = any(
            map(lessons.terms.needs_policy, (*settings.reward, *settings.constraints))
        )
        self.anchor = _snapshot(policy) if settings.kl_weight or self._needs_drift else None

    @property
    def judge(self) -> Judge:
        """The user's reward and limits."""
        settings = self.settings
        return Judge(self.lessons.terms, self.controls, settings.reward, settings.constraints)

    @property
    def symptoms(self) -> list[Symptom]:
        """A reward that tells no sample from another, too."""
        flat = Symptom(
            "no_spread",
            0.9,
            "of requests have no spread in reward among their samples",
            "Raise rl.temperature, or use a reward that tells them apart.",
        )
        return [*super().symptoms, flat]

    def batch(self, number: int) -> Rollout:
        """Return the next requests. Some ask for any bin, as users will, not the reference's."""
        examples, settings, controls = self.examples(number), self.settings, self.controls
        # Drawn by its place in the stream, a request does not depend on how batches are split.
        size = settings.batch_size
        places = range(number * size, (number + 1) * size)[team.share(size)]

        def varied(example: Example, place: int) -> Example:
            request, draws = example.request, np.random.default_rng([self.lessons.seed, place])
            for bins in controls.choices.values():
                if draws.random() < settings.other_bins:
                    request = controls.with_spec(request | bins[draws.integers(len(bins))])
            return replace(example, request=request)

        return Rollout(list(map(varied, examples, places)), examples, places)

    def loss(self, batch: Rollout) -> Loss:
        """Sample without gradients, then score the samples in one teacher-forced pass."""
        policy, weight = self.policy.eval(), self.settings.ml_weight
        with policy.computing():
            prompts = policy.prompts(batch.examples)
        if not batch.summaries:
            self._draw(batch, prompts)
        with policy.computing():
            loss = self.sample_loss(batch, prompts)
            total = loss.total

            def rescaled(part: Tensor, tokens: int) -> Tensor:
                """Make each part a mean per token, over its own tokens."""
                return part * sum(team.gather(loss.count)) / sum(team.gather(tokens))

            if batch.queued:
                imitation = rescaled(*self._queue_loss(batch.queued, prompts))
                total = total + self.settings.queue_weight * imitation
            if weight:
                likelihood = rescaled(*self.reference_loss(batch.references, prompts))
                total = torch.lerp(total, likelihood, weight)
        return replace(loss, total=total)

    def sample_loss(self, batch: Rollout, prompts: Prompts) -> Loss:
        """Return the policy-gradient loss of a batch's samples, with the KL and entropy terms."""
        policy, settings = self.policy, self.settings
        tokens, anchored = policy.pack(batch.summaries), []
        predictions = policy.teacher_force(prompts.repeat(settings.samples), batch.summaries)
        if settings.kl_weight and (anchor := self.anchor):
            with torch.no_grad():
                seen = prompts if policy.encodings.are_kept else anchor.prompts(batch.examples)
                found = anchor.teacher_force(seen.repeat(settings.samples), batch.summaries)
            anchored = [found.at(settings.temperature)]
        sums: dict[str, Tensor] = {}

        def tally(name: str, values: Tensor) -> Tensor:
            sums[name] = values.detach().sum() + sums.get(name, 0)
            return values

        def loss_of(piece: slice, logits: Tensor, before: Tensor | None = None) -> Tensor:
            log_probs = logits.log_softmax(-1)
            if settings.passes == 1:
                losses = policy_gradient(log_probs, tokens[piece], batch.advantages[piece])
            else:
                now = chosen(log_probs, tokens[piece])
                moved = now - batch.log_probs.setdefault(piece.start, now.detach())
                tally("clipped", moved.expm1().abs() > settings.clip_range)
                losses = clipped_policy_gradient(
                    moved, batch.advantages[piece], settings.clip_range
                )
            if before is not None:
                drift = kl_divergence(log_probs, before.log_softmax(-1))
                losses = losses + settings.kl_weight * tally("kl", drift)
            if settings.entropy_weight:
                losses = losses - settings.entropy_weight * tally("entropy", entropy(log_probs))
            return losses.sum()

        total = predictions.at(settings.temperature).total(loss_of, *anchored)
        usual_count = fmean(team.gather(len(tokens)))  # The loop takes the mean of all processes.
        means = {name: value.item() / usual_count for name, value in sums.items()}
        return Loss(total, len(tokens), {**batch.metrics, **means})

    def after_step(self, metrics: Mapping[str, float]) -> Mapping[str, float]:
        """Move the multipliers, on the same samples as the policy."""
        return {**super().after_step(metrics), **self.lagrangian.update(metrics)}

    def state_dict(self) -> dict[str, Any]:
        """Return the multipliers and queues. The anchor is the model that the run started on."""
        queues = {_QUEUES: self.favourites.kept} if self.settings.queue_weight else {}
        return self.lagrangian.state_dict() | queues

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        """Take the multipliers and queues back."""
        self.lagrangian.load_state_dict(state)
        self.favourites.kept = state.get(_QUEUES, {})

    def attempts(self, examples: Sequence[Example], outputs: Sequence[Output]) -> list[Attempt]:
        """Add each output's drift from the warm start, if a term asks for it."""
        attempts = super().attempts(examples, outputs)
        if not (self._needs_drift and self.anchor):
            return attempts
        summaries = [output.tokens for output in outputs]
        now, before = (_likelihoods(p, examples, summaries) for p in (self.policy, self.anchor))
        return [replace(a, drift=x - y) for a, x, y in zip(attempts, now, before, strict=True)]

    def advantages(
        self, batch: list[Example], summaries: Sequences, greedy_summaries: Sequences = ()
    ) -> tuple[Tensor, dict[str, float]]:
        """Return how much better than its baseline each packed token fared, and the mean terms."""
        judged, credit = self._judged(batch, summaries)
        joint = Validation.joined(team.gather(judged))
        self.lagrangian.observe(joint.known_costs)
        if self.settings.queue_weight:
            self.favourites.offer(batch, _candidates(judged, credit))
        scores = self._scores(judged, credit).unflatten(0, (len(batch), -1))
        metrics, rewards = joint.metrics, joint.rewards.reshape(-1, scores.shape[1])
        if self.settings.samples > 1:
            metrics["no_spread"] = float((rewards == rewards[:, :1]).all(1).mean())
        baseline = None
        if greedy_summaries:
            baseline = self._scores(*self._judged(batch, greedy_summaries))[:, None]
        found = estimate(self.settings.baseline, scores, baseline).flatten(0, 1)
        real = torch.arange(found.shape[1]) < self.policy.lengths(summaries).cpu()[:, None]
        return self.settings.pg_weight * found[real].float().to(self.policy.device), metrics

    def _draw(self, batch: Rollout, prompts: Prompts) -> None:
        policy, settings, cap = self.policy, self.settings, self.lessons.max_tokens
        rows = prompts.repeat(settings.samples)
        # The first process draws for all, so that the samples are those of the joint batch.
        joint = team.gather(torch.rand(team.size() * len(rows), cap))[0]
        chances = joint[team.share(len(joint))].to(policy.device)
        with policy.computing():
            batch.summaries = sample(policy, rows, cap, settings.temperature, chances)
            best = greedy(policy, prompts, cap) if settings.baseline == "greedy" else ()
        batch.advantages, batch.metrics = self.advantages(batch.examples, batch.summaries, best)
        if settings.queue_weight:
            draws = (np.random.default_rng([self.lessons.seed, at, 1]) for at in batch.places)
            batch.queued = list(map(self.favourites.draw, batch.examples, draws))

    def _queue_loss(self, queued: Sequences, prompts: Prompts) -> tuple[Tensor, int]:
        tokens = self.policy.pack(queued)
        predictions = self.policy.teacher_force(prompts, queued).at(self.settings.temperature)

        def loss_of(piece: slice, logits: Tensor) -> Tensor:
            return queue_likelihood(logits.log_softmax(-1), tokens[piece]).sum()

        return predictions.total(loss_of), len(tokens)

    def _judged(self, batch: list[Example], summaries: Sequences) -> tuple[Validation, Credit]:
        examples = [example for example in batch for _ in range(len(summaries) // len(batch))]
        attempts = self.attempts(examples, read_outputs(self.policy, examples, summaries))
        credit = Credit(self.policy.codec, attempts, summaries, self.lessons.max_tokens)
        return self.judge(attempts), credit

    def _scores(self, judged: Validation, credit: Credit) -> Tensor:
        """Return the Lagrangian still to come, [summaries, max_tokens]."""
        settings, terms = self.settings, self.lessons.terms
        costs = {
            name: credit.to_come(
                neutral(values, credit.attempts),
                terms.blame(name) if settings.credit == "words" else None,
                settings.discount,
            )
            for name, values in judged.costs.items()
        }
        rewards = torch.from_numpy(judged.rewards)[:, None].expand(-1, credit.max_tokens)
        return self.lagrangian.score(rewards, costs)


def _candidates(judged: Validation, credit: Credit) -> list[Candidate]:
    costs = {name: neutral(values, credit.attempts) for name, values in judged.costs.items()}
    return [
        Candidate(
            tokens=list(summary),
            reward=float(judged.rewards[row]),
            costs={name: float(values[row]) for name, values in costs.items()},
        )
        for row, summary in enumerate(credit.summaries)
    ]


@torch.no_grad()
def _likelihoods(policy: Policy, examples: Sequence[Example], summaries: Sequences) -> list[float]:
    """Return each summary's log-probability per token."""
    means: list[float] = []
    for start in range(0, len(examples), _SUMMARIES_AT_ONCE):
        some = slice(start, start + _SUMMARIES_AT_ONCE)
        with policy.computing():
            found = policy.teacher_force(policy.prompts(examples[some]), summaries[some])
            tokens = policy.pack(summaries[some])
            parts = [chosen(found.logits(c).log_softmax(-1), tokens[c]) for c in found.chunks()]
        means += [
            row.mean().item() for row in torch.cat(parts).split(list(map(len, summaries[some])))
        ]
    return means


def _snapshot(policy: Policy) -> Policy:
    """Copy the weights that will change, and share the rest."""
    fixed = [policy.tokenizer, *(p for p in policy.parameters() if not p.requires_grad)]
    return deepcopy(policy, {id(shared): shared for shared in fixed}).requires_grad_(False).eval()
