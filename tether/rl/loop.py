"""The one training loop.

A task supplies batches, a loss and a validation. The loop owns the schedule, the choice of weights,
early stopping, checkpoints and the logs.

Batches and random numbers follow from the seed and the step's number alone. So a run that goes on
from a checkpoint needs no generator's state, and ends as an unbroken one would.
"""

import logging
import random
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np
import torch

from tether.errors import TetherError
from tether.memory import memory_advice
from tether.rl import team
from tether.rl.adam import load_moments, moments_of
from tether.rl.checkpoints import Checkpoints, State
from tether.rl.collapse import RECENT_STEPS, runaway
from tether.rl.interrupts import Interrupts
from tether.rl.limits import limits_of
from tether.rl.logs import TrainingLog, training_log
from tether.rl.progress import History, Progress
from tether.rl.settings import LoopSettings
from tether.rl.task import Task, trainable
from tether.rl.updates import Updater
from tether.rl.validation import Validation

logger = logging.getLogger(__name__)

MAX_SKIPPED_IN_A_ROW = 10


class Trainer:
    """Trains a task, and leaves its model with the weights that validated best."""

    def __init__(
        self,
        task: Task[Any],
        settings: LoopSettings,
        seed: int,
        checkpoints: Checkpoints | None = None,
    ) -> None:
        self.task = task
        self.settings = settings
        self.seed = seed
        self._checkpoints = checkpoints
        self._updater = Updater(task, settings)
        self._progress = Progress()
        self._best_weights: list[torch.Tensor] = []
        self._is_saved = True
        self._interrupts = Interrupts()

    def run(self, log_folder: Path | None = None) -> History:
        """Train from the latest checkpoint, if any, until the last step or an early stop."""
        with memory_advice(self.task.memory_advice), ExitStack() as stack:
            if self._checkpoints:
                self._resume(self._checkpoints.latest())
                stack.enter_context(self._interrupts.caught())
            task, progress, steps = self.task, self._progress, self.settings.steps
            folder = log_folder / progress.name if log_folder else None
            log = stack.enter_context(
                training_log(task.name, steps, progress.rows, folder, task.shows_progress)
            )
            self._train(log)
            self._save(is_last=True)
            # A longer run would not validate here, so no checkpoint may know of this one.
            if progress.validated_step < progress.step:
                self._validate(log)
        return self._finish()

    def step(self, step: int) -> dict[str, float]:
        """Take step number `step`, counted from 1, and return its metrics."""
        self._seed(step)
        metrics = self._updater.update(step, self._share_of_peak_rate(step))
        if metrics is None:
            self._progress.skipped_in_a_row += 1
            logger.warning("Skipped step %d: its loss or gradient is not finite.", step)
            return {"skipped": 1.0}
        self._progress.skipped_in_a_row = 0
        return {**metrics, **self.task.after_step(metrics)}

    def _train(self, log: TrainingLog) -> None:
        progress, settings = self._progress, self.settings
        while True:
            is_due = progress.step % settings.validate_every == 0
            if is_due and progress.validated_step < progress.step:
                self._validate(log)
                self._is_saved = False
            if (
                progress.step == settings.steps
                or self.task.is_done
                or progress.checks_since_best == settings.patience
                or progress.skipped_in_a_row == MAX_SKIPPED_IN_A_ROW
            ):
                return
            if self._checkpoints and self._checkpoints.is_due:
                self._save()
            step = progress.step + 1
            progress.add({"step": step, **self.step(step)}, self.task.steps_per_row)
            self._is_saved = False
            if step % self.task.steps_per_row == 0:
                log.record(step, progress.rows[-1])
            if step >= RECENT_STEPS:
                self._look_for_collapse()
            if any(team.gather(self._interrupts.are_pending)):
                self._save_to_stop()
                raise KeyboardInterrupt

    def _validate(self, log: TrainingLog) -> None:
        progress, symptoms = self._progress, self.task.symptoms
        validation, row = self._measure(), progress.rows[-1]
        shown = ", ".join(f"{name} {value:.4f}" for name, value in validation.metrics.items())
        logger.info("Validation at step %d: %s", progress.step, shown)
        metrics = {f"validation/{name}": value for name, value in validation.metrics.items()}
        row.update(metrics)
        log.record(progress.step, metrics)

        # Saying nothing keeps to many a limit, so being sound comes before being feasible.
        is_sound = not any(symptom.in_validation(row) for symptom in symptoms)
        if progress.validated([is_sound, *validation.rank]):
            self._best_weights = [weight.to("cpu", copy=True) for weight in self._weights()]
        for symptom in symptoms if progress.step else ():
            progress.warn(symptom.metric, symptom.in_validation(row))
        for limit in limits_of(validation.limits):
            progress.warn(f"limit/{limit.name}", runaway(limit, progress.rows), lasts=False)

    def _measure(self) -> Validation:
        self._seed(self._progress.step, is_validation=True)
        self.task.model.eval()
        try:
            with self._interrupts.at_once(), torch.no_grad():
                return Validation.joined(team.gather(self.task.validate()))
        except BaseException:
            self._save_to_stop()  # A validation changes nothing, so the state is whole.
            raise

    def _look_for_collapse(self) -> None:
        for symptom in self.task.symptoms:
            self._progress.warn(symptom.metric, symptom.in_training(self._progress.rows))

    def _finish(self) -> History:
        progress, name = self._progress, self.task.name
        self._look_for_collapse()
        if skipped := sum("skipped" in row for row in progress.rows):
            count = f"{skipped} of {progress.step}"
            progress.warn("skipped", f"Skipped {count} steps, whose loss was not finite.")
        if progress.skipped_in_a_row == MAX_SKIPPED_IN_A_ROW:
            problem = (
                f"Training diverged: up to step {progress.step}, the loss was not finite "
                f"{MAX_SKIPPED_IN_A_ROW} times in a row. Lower {name}.learning_rate."
            )
            if progress.best_step == 0:
                raise TetherError(problem)
            progress.warn("diverged", problem)
        elif progress.step < self.settings.steps and not self.task.is_done:
            logger.info("Stopped early at step %d: validation no longer improves.", progress.step)
        self._set_weights(self._best_weights)
        logger.info("Kept the weights of step %d.", progress.best_step)
        return progress.history

    def _share_of_peak_rate(self, step: int) -> float:
        settings = self.settings
        if step <= settings.warmup_steps:
            return step / settings.warmup_steps
        if settings.schedule == "linear":
            return (settings.steps - step + 1) / (settings.steps - settings.warmup_steps)
        return 0.5**self._progress.plateaus if settings.schedule == "plateau" else 1.0

    def _seed(self, step: int, is_validation: bool = False) -> None:
        """Seed every generator that a task, or a user's function, may draw from."""
        entropy = [self.seed, step, team.rank(), is_validation]
        seed = int(np.random.SeedSequence(entropy).generate_state(1)[0])
        # Seeding devices that are not there takes PyTorch a millisecond, which short steps feel.
        pytorch = torch if torch.cuda.is_available() else torch.default_generator
        for seed_with in (pytorch.manual_seed, np.random.seed, random.seed):
            seed_with(seed)

    def _weights(self) -> list[torch.Tensor]:
        """Return the tensors that training changes: buffers may hold running means."""
        model = self.task.model
        stored = model.state_dict()
        buffers = [buffer for name, buffer in model.named_buffers() if name in stored]
        return [parameter.detach() for parameter in trainable(model)] + buffers

    def _set_weights(self, values: list[torch.Tensor]) -> None:
        for weight, value in zip(self._weights(), values, strict=True):
            weight.copy_(value)

    def _save(self, is_last: bool = False) -> None:
        if not (self._checkpoints and team.leads()):
            return
        if not self._is_saved:
            state = {
                "progress": vars(self._progress),
                "weights": self._weights(),
                "best_weights": self._best_weights,
                "optimizer": moments_of(self._updater.optimizer),
                "task": self.task.state_dict(),
            }
            self._checkpoints.save(self._progress.step, state)
            self._is_saved = True
        if is_last:
            self._checkpoints.keep_only_latest()

    def _save_to_stop(self) -> None:
        self._save()
        if self._checkpoints and self._best_weights:
            logger.info("Saved step %d. The same command goes on from there.", self._progress.step)

    def _resume(self, state: State | None) -> None:
        if state:
            self._progress = Progress(**state["progress"])
            self._set_weights(state["weights"])
            self._best_weights = state["best_weights"]
            load_moments(self._updater.optimizer, state["optimizer"])
            self.task.load_state_dict(state["task"])
            logger.info("Resuming %s from step %d.", self.task.name, self._progress.step)
            if (before := self._progress.threads) != torch.get_num_threads():
                logger.warning("It began on %d threads, so its last bits may differ.", before)
