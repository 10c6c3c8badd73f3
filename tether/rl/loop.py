"""The one training loop.

A task supplies batches, a loss and a validation. The loop owns the optimizer, its schedule,
the choice of checkpoint, early stopping and the logs.
"""

import logging
import math
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from statistics import fmean
from typing import Any, Generic, TypeVar

import numpy as np
import torch
from torch import Tensor, nn

from tether.errors import TetherError
from tether.rl.logs import Row, training_log
from tether.rl.settings import LoopSettings
from tether.rl.validation import Validation

logger = logging.getLogger(__name__)
Batch = TypeVar("Batch")

MAX_SKIPPED_IN_A_ROW = 10


@dataclass(frozen=True)
class Loss:
    """A loss summed over `count` things, such as tokens.

    The loop divides once, by the whole step's count, so accumulating equals one large batch.
    """

    total: Tensor
    count: int
    metrics: Mapping[str, float] = field(default_factory=dict)


class Task(ABC, Generic[Batch]):
    """What the loop trains."""

    name: str
    model: nn.Module

    @abstractmethod
    def batch(self, number: int) -> Batch:
        """Return the batch with this number, counted from 0."""

    @abstractmethod
    def loss(self, batch: Batch) -> Loss:
        """Return the loss to minimise. The task sets the model's train or eval mode."""

    @abstractmethod
    def validate(self) -> Validation:
        """Measure the model on validation data."""

    def parameter_groups(self) -> list[dict[str, Any]]:
        """Return the optimizer's groups. A group may name its own `lr`."""
        return [{"params": trainable(self.model)}]

    def after_step(self, metrics: Mapping[str, float]) -> Mapping[str, float]:
        """React to a step's mean metrics, and return more to log."""
        return {}


@dataclass(frozen=True)
class History:
    """The metrics of every step, and the step whose weights were kept."""

    rows: list[Row]
    kept_step: int


def trainable(module: nn.Module) -> list[nn.Parameter]:
    """Return the parameters that are not frozen."""
    return [parameter for parameter in module.parameters() if parameter.requires_grad]


class Trainer:
    """Trains a task, and leaves its model with the weights that validated best."""

    def __init__(self, task: Task[Any], settings: LoopSettings, seed: int) -> None:
        self.task = task
        self.settings = settings
        self.seed = seed
        self._parameters = trainable(task.model)
        self._optimizer = torch.optim.Adam(
            task.parameter_groups(), lr=settings.learning_rate, fused=True
        )
        self._peak_rates = [group["lr"] for group in self._optimizer.param_groups]
        self._best_rank: tuple[float, ...] = (-math.inf,)
        self._best_weights: list[Tensor] = []
        self._best_step = 0
        self._checks_since_best = 0
        self._plateaus = 0
        self._skipped_in_a_row = 0

    def run(self, log_folder: Path | None = None) -> History:
        """Train to the last step, or until `patience` validations in a row bring no gain."""
        settings = self.settings
        with training_log(self.task.name, settings.steps, log_folder) as log:
            log.record(0, self._validate(0))
            for step in range(1, settings.steps + 1):
                log.record(step, self.step(step))
                if step % settings.validate_every == 0 or step == settings.steps:
                    log.record(step, self._validate(step))
                if self._checks_since_best == settings.patience:
                    logger.info("Stopping early at step %d: validation no longer improves.", step)
                    break
        for parameter, best in zip(self._parameters, self._best_weights, strict=True):
            parameter.data.copy_(best)
        logger.info("Kept the weights of step %d.", self._best_step)
        return History(log.rows, self._best_step)

    def step(self, step: int) -> dict[str, float]:
        """Take step number `step`, counted from 1: one update per pass over its batches."""
        # Seeding each step keeps it independent of whatever drew random numbers before it.
        torch.manual_seed(int(np.random.SeedSequence([self.seed, step]).generate_state(1)[0]))
        settings, share = self.settings, self._share_of_peak_rate(step)
        for group, peak in zip(self._optimizer.param_groups, self._peak_rates, strict=True):
            group["lr"] = share * peak
        numbers = range((step - 1) * settings.accumulate, step * settings.accumulate)
        batches = list(map(self.task.batch, numbers))
        for _ in range(settings.passes):
            metrics = self._accumulate_gradients(batches)
            norm = nn.utils.clip_grad_norm_(self._parameters, settings.clip_norm).item()
            if not (math.isfinite(metrics["loss"]) and math.isfinite(norm)):
                return self._skip(step)
            self._optimizer.step()
        self._skipped_in_a_row = 0
        metrics |= {"gradient_norm": norm, "learning_rate": share * settings.learning_rate}
        return {**metrics, **self.task.after_step(metrics)}

    def _accumulate_gradients(self, batches: list[Any]) -> dict[str, float]:
        self._optimizer.zero_grad()
        losses = []
        for batch in batches:
            losses.append(self.task.loss(batch))
            losses[-1].total.backward()
        count = sum(loss.count for loss in losses)
        for parameter in self._parameters:
            if parameter.grad is not None:
                parameter.grad /= count
        means = {
            name: fmean(loss.metrics[name] for loss in losses if name in loss.metrics)
            for name in dict.fromkeys(name for loss in losses for name in loss.metrics)
        }
        return {"loss": sum(loss.total.item() for loss in losses) / count, **means}

    def _skip(self, step: int) -> dict[str, float]:
        self._skipped_in_a_row += 1
        if self._skipped_in_a_row == MAX_SKIPPED_IN_A_ROW:
            raise TetherError(
                f"{self.task.name}: the loss was not finite in {MAX_SKIPPED_IN_A_ROW} steps in a "
                "row. Lower learning_rate."
            )
        logger.warning("Skipped step %d: its loss or gradient is not finite.", step)
        return {"skipped": 1.0}

    def _share_of_peak_rate(self, step: int) -> float:
        settings = self.settings
        if step <= settings.warmup_steps:
            return step / settings.warmup_steps
        if settings.schedule == "linear":
            return (settings.steps - step + 1) / (settings.steps - settings.warmup_steps)
        return 0.5**self._plateaus if settings.schedule == "plateau" else 1.0

    def _validate(self, step: int) -> dict[str, float]:
        self.task.model.eval()
        with torch.no_grad():
            validation = self.task.validate()
        if not self._best_weights or validation.rank > self._best_rank:
            self._best_rank, self._best_step, self._checks_since_best = validation.rank, step, 0
            self._best_weights = [p.detach().to("cpu", copy=True) for p in self._parameters]
        else:
            self._checks_since_best += 1
            self._plateaus += 1
        shown = ", ".join(f"{name} {value:.4f}" for name, value in validation.metrics.items())
        logger.info("Validation at step %d: %s", step, shown)
        return {f"validation/{name}": value for name, value in validation.metrics.items()}
