"""POMO training of the sub-solver: each rollout is set against the others of its fragment."""

import numpy as np
import torch

from tether.rl.objectives import group_normalised, leave_one_out
from tether.rl.task import Loss, Task
from tether.rl.validation import Validation
from tether.routing.attention import PathSolver, learned
from tether.routing.cities import in_unit_square
from tether.routing.instances import uniform
from tether.routing.settings import DecodeSettings, PretrainSettings
from tether.routing.solvers import path_lengths

VALIDATION_PATHS = 256
WEIGHT_DECAY = 1e-6


def pomo_loss(network: PathSolver, points: np.ndarray, starts: int, normalise: bool) -> Loss:
    """Draw a rollout from each of `starts` first cities, and return the policy-gradient loss."""
    weight = network.train().embedding.weight
    encoded = network.encode(weight.new_tensor(points))
    rollouts = network.roll_out(encoded, starts, is_greedy=False)
    lengths = path_lengths(points[:, None], rollouts.paths.cpu().numpy())
    advantages = (group_normalised if normalise else leave_one_out)(-weight.new_tensor(lengths))
    total = -(advantages * network.log_probs(encoded, rollouts)).sum()
    return Loss(total, lengths.size, {"path_length": float(lengths.mean())})


class Pretraining(Task[np.ndarray]):
    """On uniform points, of which the first and the last are as good ends as any."""

    name = "pretrain"

    def __init__(self, network: PathSolver, settings: PretrainSettings, seed: int) -> None:
        self.model = self.network = network
        self.settings, self.seed = settings, seed
        self.steps_per_row = max(1, settings.steps // 1000)

    def optimizer(self, rate: float) -> torch.optim.Optimizer:
        """Return AdamW."""
        return torch.optim.AdamW(
            self.parameter_groups(), rate, weight_decay=WEIGHT_DECAY, fused=True
        )

    def batch(self, number: int) -> np.ndarray:
        """Return new fragments."""
        settings = self.settings
        return in_unit_square(
            uniform("pretrain", settings.batch_size, settings.cities, self.seed, number)
        )

    def loss(self, batch: np.ndarray) -> Loss:
        """Return POMO's."""
        return pomo_loss(self.network, batch, self.settings.starts, normalise=False)

    def validate(self) -> Validation:
        """Decode greedily from as many starts, without symmetries."""
        points = in_unit_square(uniform("validation", VALIDATION_PATHS, self.settings.cities))
        solver = learned(self.network, DecodeSettings(starts=self.settings.starts, symmetries=1))
        lengths = path_lengths(points, solver(points))
        return Validation(-lengths, extras={"path_length": float(lengths.mean())})
