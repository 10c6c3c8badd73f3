"""PPO on the upper policy, and fine-tuning of the sub-solver on the fragments that it meets.

Unlike in the paper, a rollout is so many whole episodes; actor and critic share one loss; and
values come from the critic itself, not from a slow copy. Each step is also paid in advance what as
many cities, as far apart, usually cost. Every city comes in once, so without a discount that
changes no policy's rank, only the noise.
"""

from collections import defaultdict, deque
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor

from tether.rl.ppo import Targets
from tether.rl.task import Loss, Task, trainable
from tether.rl.validation import Validation
from tether.routing.cities import in_unit_square
from tether.routing.environment import GrowingTour, Move, complete
from tether.routing.instances import uniform
from tether.routing.lookup import solver_named
from tether.routing.model import Router
from tether.routing.pomo import WEIGHT_DECAY, pomo_loss
from tether.routing.settings import JointSettings
from tether.routing.solvers import greedy, path_lengths

# The weight of entropy starts here, and follows how far the entropy is from its target.
_FIRST_ENTROPY_WEIGHT, _ENTROPY_RATE = 0.02, 2e-4


@dataclass(frozen=True)
class Rollout:
    """Whole episodes, one after another."""

    features: Tensor
    actions: Tensor
    anchors: Tensor
    targets: Targets


class JointTraining(Task[Iterator[Loss]]):
    """A step's passes are the solver's updates, and then the policy's."""

    name = "joint"

    def __init__(self, router: Router, settings: JointSettings, starts: int, seed: int) -> None:
        self.model = self.router = router
        self.settings, self._starts, self._seed = settings, starts, seed
        self._solver = solver_named(settings.solver, router, settings.decode)
        self._solver_updates = settings.finetune.updates if settings.solver == "learned" else 0
        passes = settings.passes + self._solver_updates
        self.loop_settings = settings.model_copy(update={"passes": passes})
        self.fragments: deque[np.ndarray] = deque(maxlen=settings.finetune.buffer)
        self.entropy_weight = _FIRST_ENTROPY_WEIGHT

    @property
    def memory_advice(self) -> str:
        """A rollout holds every city of every step."""
        return "Lower joint.episodes, joint.batch_size or joint.finetune.batch_size."

    def optimizer(self, rate: float) -> torch.optim.Optimizer:
        """Return AdamW, which leaves alone whichever network a pass has not used."""
        solver = {
            "params": trainable(self.router.solver),
            "lr": self.settings.finetune.learning_rate,
        }
        groups: list[dict[str, Any]] = [{"params": trainable(self.router.policy)}, solver]
        return torch.optim.AdamW(groups, rate, weight_decay=WEIGHT_DECAY, fused=True)

    def batch(self, number: int) -> Iterator[Loss]:
        """Play new instances to their end."""
        tours = self._tours(
            uniform("joint", self.settings.episodes, self.settings.cities, self._seed, number)
        )
        rollout = self.roll_out(tours)
        return self._losses(rollout, {"tour_length": float(np.mean([t.length for t in tours]))})

    def loss(self, batch: Iterator[Loss]) -> Loss:
        """Return the next update's."""
        return next(batch)

    def validate(self) -> Validation:
        """Build tours by the mean action. Their fragments stay out of the buffer."""
        settings = self.settings
        tours = self._tours(uniform("validation", settings.validation_instances, settings.cities))
        complete(tours, self.router.policy.choose, self._solver)
        lengths = np.array([tour.length for tour in tours])
        return Validation(-lengths, extras={"tour_length": float(lengths.mean())})

    def state_dict(self) -> dict[str, Any]:
        """Return the buffer and the weight of entropy."""
        fragments = torch.tensor(np.array(self.fragments))
        return {"fragments": fragments, "entropy_weight": self.entropy_weight}

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        """Take back what `state_dict` returned."""
        self.fragments.extend(state["fragments"].numpy())
        self.entropy_weight = state["entropy_weight"]

    @torch.no_grad()
    def roll_out(self, tours: Sequence[GrowingTour]) -> Rollout:
        """Complete the tours by drawn actions."""
        policy, settings = self.router.policy, self.settings
        acted: dict[GrowingTour, list[tuple[Tensor, ...]]] = defaultdict(list)
        moved: dict[GrowingTour, list[Move]] = defaultdict(list)

        def choose(left: Sequence[GrowingTour]) -> np.ndarray:
            features = policy.observe(left)
            distribution, values = policy(features)
            actions = distribution.sample()
            log_probs = distribution.log_prob(actions)
            for tour, *own in zip(left, features, actions, log_probs, values, strict=True):
                acted[tour].append(tuple(own))
            return policy.actor.aims(distribution, actions).cpu().numpy()

        def note(left: Sequence[GrowingTour], moves: list[Move]) -> None:
            for tour, move in zip(left, moves, strict=True):
                moved[tour].append(move)

        complete(tours, choose, self._solver, note)
        steps = (one for tour in tours for one in acted[tour])
        features, actions, log_probs, values = map(torch.stack, zip(*steps, strict=True))
        moves = [move for tour in tours for move in moved[tour]]
        if self._solver_updates:
            whole = self.router.design.fragment.size
            self.fragments.extend(
                in_unit_square(m.fragment) for m in moves if len(m.fragment) == whole
            )
        is_last = values.new_tensor([m is moved[t][-1] for t in tours for m in moved[t]]).bool()
        spacings = np.array([t.spacing(m.new_cities) for t in tours for m in moved[t]])
        rewards = values.new_tensor(self._rewards(moves, spacings))
        targets = Targets.of(
            log_probs, values, rewards, is_last, settings.discount, settings.gae_lambda
        )
        return Rollout(
            features, actions, values.new_tensor(np.array([m.anchor for m in moves])), targets
        )

    def _tours(self, instances: np.ndarray) -> list[GrowingTour]:
        return [GrowingTour(points, self.router.design.fragment) for points in instances]

    def _rewards(self, moves: Sequence[Move], spacings: np.ndarray) -> np.ndarray:
        settings, counts = self.settings, np.array([len(move.new_cities) for move in moves])
        if settings.reward == "over_greedy":
            orders = [np.stack([greedy(move.fragment[None])[0], move.order]) for move in moves]
            lengths = np.array(
                [path_lengths(m.fragment[None], o) for m, o in zip(moves, orders, strict=True)]
            )
            rewards = lengths[:, 0] - lengths[:, 1]
        else:
            rewards = np.array([move.gain for move in moves])
        if settings.per_new_city:
            return rewards / counts
        usual = np.column_stack([counts, spacings])
        return rewards - usual @ np.linalg.lstsq(usual, rewards)[0]

    def _losses(self, rollout: Rollout, metrics: dict[str, float]) -> Iterator[Loss]:
        """Yield each loss only once the one before it has moved the weights."""
        settings = self.settings
        for _ in range(self._solver_updates):
            drawn = torch.randint(len(self.fragments), [settings.finetune.batch_size]).tolist()
            points = np.stack([self.fragments[index] for index in drawn])
            loss = pomo_loss(self.router.solver, points, self._starts, normalise=True)
            metrics |= loss.metrics
            yield loss
        for _ in range(settings.passes):
            steps = torch.randint(len(rollout.actions), [settings.batch_size]).to(
                rollout.actions.device
            )
            distribution, values = self.router.policy(rollout.features[steps])
            log_probs = distribution.log_prob(rollout.actions[steps])
            total, own = rollout.targets.loss(steps, log_probs, values, settings.clip_range)
            entropy = distribution.entropy().mean() / distribution.event_shape.numel()
            total = total - self.entropy_weight * entropy
            if distribution.has_rsample:  # The likeliest of some cells has no gradient.
                aims = self.router.policy.actor.aims(distribution, distribution.mode)
                missed = (2 * (aims - rollout.anchors[steps])).square().mean()
                total = total + settings.anchor_weight * missed
            short = settings.entropy_target - entropy.item()
            self.entropy_weight = max(0.0, self.entropy_weight + _ENTROPY_RATE * short)
            yield Loss(total, 1, metrics | own | {"entropy": entropy.item()})
