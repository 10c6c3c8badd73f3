"""One step of a neural search: write programs, run them, and find the gradient.

    loss = (64 / N) Σ_programs Σ_t [-pg_weight (R - b_t) log π(a_t) - entropy_weight H_t]
           - queue_weight Σ_t log π(q_t)

The first part is a sum over the batch, and q is one program from the queue. The presets' weights
depend on this.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor

from tether.programs.language import END, READ, lengths_of
from tether.programs.lstm import Unrolling
from tether.programs.policy import ProgramPolicy
from tether.programs.reward import Scorer, Scores
from tether.programs.settings import SearchSettings
from tether.rl.baselines import moved_average
from tether.rl.objectives import chosen, entropy, policy_gradient, queue_likelihood
from tether.rl.queue import PriorityQueue
from tether.rl.replay import RewardReplay

USUAL_BATCH = 64
BASELINE_DECAY = 0.99
VALUE_WEIGHT = 0.5


@dataclass(frozen=True)
class Work:
    """The new programs, and the loss with its gradient."""

    programs: np.ndarray
    scores: Scores
    loss: float
    gradient: Tensor
    metrics: dict[str, float]


class Worker:
    """Reads the shared weights. Its queue, its baseline and its store for replay are its own."""

    def __init__(self, policy: ProgramPolicy, scorer: Scorer, settings: SearchSettings) -> None:
        self._scorer = scorer
        self._settings = settings
        self._new = settings.batch_size - settings.replayed

        def unrolling(network: list[np.ndarray]) -> Unrolling:
            return Unrolling([policy.embedding, *network], settings.length, settings.batch_size + 1)

        self._actor = unrolling(policy.actor)
        self._critic = unrolling(policy.critic) if policy.critic else None
        self.queue = PriorityQueue(settings.queue_size)
        self.averages = np.zeros(settings.length)
        self.replay = RewardReplay(settings.replay_temperature, settings.replay_capacity)

    def work(self, draws: np.random.Generator) -> Work:
        """Take one step's share of the search. The weights are left as they are."""
        settings, new, size = self._settings, self._new, self._settings.batch_size
        # A column each: the new programs, the replayed ones, and one from the queue.
        tokens, rewards = np.full((settings.length, size + 1), READ, np.uint8), np.zeros(size)
        if self.replay:
            tokens.T[new:size], rewards[new:] = self.replay.draw(size - new, draws)
        if self.queue.entries:
            tokens[:, size] = self.queue.draw(draws)
        chances = draws.random((settings.length, new), np.float32)
        outputs = [self._actor.forward(tokens, chances)]
        outputs += [self._critic.forward(tokens, chances[:, :0].copy())] if self._critic else []

        lengths = lengths_of(tokens.T)
        is_real = np.arange(settings.length) < lengths[:, None]
        programs = np.ascontiguousarray(np.where(is_real, tokens.T, END))
        scores = self._scorer(programs[:new], lengths[:new] if settings.simplify else None)
        rewards[:new] = scores.rewards
        is_real[new:size] &= bool(self.replay)
        is_real[size] &= bool(self.queue.entries)

        leaves = [torch.from_numpy(output).requires_grad_() for output in outputs]
        loss, metrics = self.loss(programs, rewards, is_real, *leaves)
        gradient = self._gradient(torch.autograd.grad(loss, leaves))
        self._remember(programs[:new], scores.rewards, is_real[:new])
        metrics["reward"] = float(scores.rewards.mean())
        return Work(programs[:new], scores, loss.item(), gradient, metrics)

    def loss(
        self,
        programs: np.ndarray,
        rewards: np.ndarray,
        is_real: np.ndarray,
        logits: Tensor,
        values: Tensor | None = None,
    ) -> tuple[Tensor, dict[str, float]]:
        """Return the loss above. The outputs are as the network gives them, [time, _, rows]."""
        settings, size = self._settings, self._settings.batch_size
        log_probs, real = logits.log_softmax(1).permute(2, 0, 1), torch.from_numpy(is_real)
        actions = torch.from_numpy(programs).long() - (0 if settings.simplify else 1)
        batch, taken = log_probs[:size], actions[:size]

        uncertainty = entropy(batch)
        losses = -settings.entropy_weight * uncertainty
        if settings.pg_weight:
            expected = (
                torch.tensor(self.averages).float() if values is None else values[:, 0].T[:size]
            )
            advantages = torch.tensor(rewards).float()[:, None] - expected
            if values is not None:
                losses = losses + VALUE_WEIGHT * advantages.square()
            if self.replay:
                log_policy = (chosen(batch.detach(), taken) * real[:size]).sum(1).numpy()
                weights = self.replay.weights(programs[:size], log_policy, 1 - self._new / size)
                advantages = advantages * torch.tensor(weights).float()[:, None]
            losses = losses + settings.pg_weight * policy_gradient(batch, taken, advantages)
        loss = USUAL_BATCH / int(is_real[:size, 0].sum()) * (losses * real[:size]).sum()
        if settings.queue_weight:
            imitation = queue_likelihood(log_probs[size], actions[size]) * real[size]
            loss = loss + settings.queue_weight * imitation.sum()
        return loss, {"entropy": float(uncertainty.detach().numpy()[is_real[:size]].mean())}

    def state_dict(self) -> dict[str, Any]:
        """Return what it remembers."""
        averages, replay = self.averages.tolist(), self.replay.state_dict()
        return {"queue": self.queue.entries, "averages": averages, "replay": replay}

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        """Take back what `state_dict` returned."""
        self.queue = PriorityQueue(self.queue.size, state["queue"])
        self.averages = np.array(state["averages"])
        self.replay.load_state_dict(state["replay"])

    def _gradient(self, of_outputs: tuple[Tensor, ...]) -> Tensor:
        parts = self._actor.backward(of_outputs[0].numpy())
        if self._critic:
            of_embedding, *own = self._critic.backward(of_outputs[1].numpy())
            parts = [parts[0] + of_embedding, *parts[1:], *own]
        return torch.from_numpy(np.concatenate(parts, axis=None))

    def _remember(self, programs: np.ndarray, rewards: np.ndarray, is_real: np.ndarray) -> None:
        settings, best = self._settings, rewards.argmax()
        if settings.pg_weight:
            self.averages = moved_average(self.averages, rewards, is_real, BASELINE_DECAY)
        if settings.queue_weight:
            self.queue.offer(float(rewards[best]), programs[best].tolist())
        if settings.replayed:
            self.replay.add(programs, rewards)
