"""Policy gradient, priority queue training and their mix, as a task of the training loop.

The original's workers each apply their gradient whenever it is ready. Ours find theirs side by
side at the same weights, and apply them in turn: as stale as the original's, but repeatable.
"""

from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import scipy.linalg  # noqa: F401 - Numba multiplies with its BLAS, which must be there to be limited.
import torch
from threadpoolctl import threadpool_limits

from tether.programs.policy import ProgramPolicy
from tether.programs.reward import Scorer
from tether.programs.settings import SearchSettings
from tether.programs.tally import Tally
from tether.programs.worker import Work, Worker
from tether.rl.checkpoints import Checkpoints
from tether.rl.loop import Trainer
from tether.rl.rmsprop import DampedRMSprop
from tether.rl.settings import LoopSettings
from tether.rl.task import Loss, Task
from tether.rl.validation import Validation

LOGGED_STEPS = 1000


class NeuralSearch(Task[Iterator[Work]]):
    """A step has one pass for each worker. `each` maps over the workers, as `map` does."""

    name = "search"
    shows_progress = False

    def __init__(
        self,
        scorer: Scorer,
        settings: SearchSettings,
        seed: int,
        tally: Tally,
        each: Callable[..., Iterator[Work]] = map,
    ) -> None:
        has_critic = settings.baseline == "value" and settings.pg_weight > 0
        self.model = self.policy = ProgramPolicy(settings.simplify, has_critic, seed)
        self.workers = [Worker(self.policy, scorer, settings) for _ in range(settings.workers)]
        self._settings, self._seed, self._tally, self._each = settings, seed, tally, each
        steps = settings.budget // settings.programs_per_step
        self.steps_per_row = max(1, steps // LOGGED_STEPS)
        self.loop_settings = LoopSettings(
            steps=steps,
            learning_rate=settings.learning_rate,
            warmup_steps=0,
            schedule="constant",
            passes=settings.workers,
            clip_norm=settings.clip_norm,
            validate_every=steps,
        )

    @property
    def is_done(self) -> bool:
        """Whether there is a solution, unless a shorter one is sought."""
        return self._tally.best.solved and not self._settings.simplify

    @property
    def memory_advice(self) -> str:
        """Whatever the activations grow with."""
        return "Lower search.batch_size, search.length or search.workers."

    def optimizer(self, rate: float) -> DampedRMSprop:
        """Return the paper's."""
        return DampedRMSprop(self.parameter_groups(), rate)

    def batch(self, number: int) -> Iterator[Work]:
        """Let each worker take its step."""
        draws = [np.random.default_rng([self._seed, number, n]) for n in range(len(self.workers))]
        works = list(self._each(Worker.work, self.workers, draws))
        for work in works:
            self._tally.add(work.programs, work.scores)
        return iter(works)

    def loss(self, batch: Iterator[Work]) -> Loss:
        """Return a stand-in with the value and the gradient that the next worker found."""
        work = next(batch)
        slope = self.policy.weights @ work.gradient
        return Loss(slope - slope.detach() + work.loss, 1, work.metrics)

    def after_step(self, metrics: Mapping[str, float]) -> Mapping[str, float]:
        """Log how far the search has come."""
        return {"programs": self._tally.executed, "best_reward": self._tally.best.reward}

    def validate(self) -> Validation:
        """Return the best program's reward. The network is only a means to it."""
        return Validation(np.array([self._tally.best.reward]))

    def state_dict(self) -> dict[str, Any]:
        """Return the tally, and what each worker remembers."""
        workers = [worker.state_dict() for worker in self.workers]
        return {"tally": self._tally.state_dict(), "workers": workers}

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        """Take back what `state_dict` returned."""
        self._tally.load_state_dict(state["tally"])
        for worker, own in zip(self.workers, state["workers"], strict=True):
            worker.load_state_dict(own)


def train(
    scorer: Scorer,
    settings: SearchSettings,
    seed: int,
    tally: Tally,
    checkpoints: Checkpoints | None,
    logs: Path | None,
) -> None:
    """Search until the task is solved or the budget spent."""
    with _a_core_each(), ThreadPoolExecutor(settings.workers) as pool:
        task = NeuralSearch(
            scorer, settings, seed, tally, pool.map if settings.workers > 1 else map
        )
        Trainer(task, task.loop_settings, seed, checkpoints).run(logs)


@contextmanager
def _a_core_each() -> Iterator[None]:
    """Keep these small products off other threads, which would slow them and change their bits."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        with threadpool_limits(1, "blas"):
            yield
    finally:
        torch.set_num_threads(threads)
