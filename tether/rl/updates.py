"""One step: the gradients of its batches, summed over the team, and the optimizer's update."""

import math
from collections.abc import Mapping
from statistics import fmean
from typing import Any

from torch import nn

from tether.rl import team
from tether.rl.settings import LoopSettings
from tether.rl.task import Task, trainable


class Updater:
    """Holds a task's optimizer."""

    def __init__(self, task: Task[Any], settings: LoopSettings) -> None:
        self._task = task
        self._settings = settings
        self._parameters = trainable(task.model)
        self.optimizer = task.optimizer(settings.learning_rate)
        self._peak_rates = [group["lr"] for group in self.optimizer.param_groups]

    def update(self, step: int, share_of_peak_rate: float) -> dict[str, float] | None:
        """Update once per pass over a step's batches. None says that something was not finite."""
        settings = self._settings
        for group, peak in zip(self.optimizer.param_groups, self._peak_rates, strict=True):
            group["lr"] = share_of_peak_rate * peak
        numbers = range((step - 1) * settings.accumulate, step * settings.accumulate)
        batches = list(map(self._task.batch, numbers))
        for _ in range(settings.passes):
            metrics = self._accumulate_gradients(batches)
            norm = nn.utils.clip_grad_norm_(self._parameters, settings.clip_norm).item()
            if not (math.isfinite(metrics["loss"]) and math.isfinite(norm)):
                return None
            self.optimizer.step()
        rate = share_of_peak_rate * settings.learning_rate
        return metrics | {"gradient_norm": norm, "learning_rate": rate}

    def _accumulate_gradients(self, batches: list[Any]) -> dict[str, float]:
        self.optimizer.zero_grad()
        losses = []
        for batch in batches:
            losses.append(self._task.loss(batch))
            losses[-1].total.backward()
        team.sum_gradients(self._parameters)
        own = [(loss.total.item(), loss.count, loss.metrics) for loss in losses]
        totals, counts, metrics = zip(
            *(row for rows in team.gather(own) for row in rows), strict=True
        )
        for parameter in self._parameters:
            if parameter.grad is not None:
                parameter.grad /= sum(counts)
        return {"loss": sum(totals) / sum(counts), **_means(metrics)}


def _means(rows: tuple[Mapping[str, float], ...]) -> dict[str, float]:
    names = dict.fromkeys(name for row in rows for name in row)
    return {name: fmean(row[name] for row in rows if name in row) for name in names}
