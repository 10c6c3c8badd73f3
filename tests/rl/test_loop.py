import math
import re

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from tests.waiting import wait_until
from tether.errors import TetherError
from tether.memory import memory_advice
from tether.rl.batches import batch_indices
from tether.rl.loop import Trainer
from tether.rl.settings import LoopSettings
from tether.rl.task import Loss, Task
from tether.rl.validation import Validation


class Slope(Task):
    """The loss is -slope * weight, so each step of Adam adds its learning rate to the weight."""

    name = "slope"

    def __init__(self, rewards=range(100), slopes=(1.0,) * 100):
        self.model = torch.nn.ParameterList([torch.zeros(())])
        self.rewards, self.slopes = iter(rewards), slopes

    def batch(self, number):
        return self.slopes[number]

    def loss(self, batch):
        return Loss(-batch * self.model[0], 1)

    def validate(self):
        return Validation(np.array([next(self.rewards)]))


def train(task, log_folder=None, **overrides):
    defaults = {"learning_rate": 1.0, "warmup_steps": 0, "schedule": "constant"}
    settings = LoopSettings(**defaults | {"validate_every": 1} | overrides)
    return Trainer(task, settings, seed=0).run(log_folder)


def test_a_task_may_end_the_run_and_keep_only_some_rows():
    class Brief(Slope):
        steps_per_row = 4

        @property
        def is_done(self):
            return self.model[0].item() > 9.5

    history = train(Brief(), steps=50, validate_every=6)
    assert ([row["step"] for row in history.rows], history.kept_step) == ([0, 4, 6, 8, 10], 10)


def test_keeps_the_best_weights_and_stops_when_none_beat_them():
    task = Slope(rewards=[-9, -1, -5, -4, -3, 7])
    history = train(task, steps=50, patience=3)
    assert (history.kept_step, history.rows[-1]["step"]) == (1, 4)
    assert task.model[0].item() == pytest.approx(1.0)


@pytest.mark.parametrize(
    ("settings", "rates"),
    [
        ({"schedule": "linear", "warmup_steps": 2}, [0.5, 1, 1, 2 / 3, 1 / 3]),
        ({"schedule": "plateau"}, [1, 1, 0.5, 0.25, 0.25]),
    ],
)
def test_schedules(settings, rates):
    task = Slope(rewards=[0, 5, 4, 3, 6, 7])
    history = train(task, steps=5, **settings)
    assert [row["learning_rate"] for row in history.rows[1:]] == pytest.approx(rates)
    assert task.model[0].item() == pytest.approx(sum(rates))


def test_gradients_are_clipped_and_logged_unclipped():
    task = Slope(slopes=[30.0])
    history = train(task, steps=1, clip_norm=2.0)
    assert history.rows[1]["gradient_norm"] == 30
    assert task.model[0].grad.item() == pytest.approx(-2.0)


@pytest.mark.parametrize("bad", [math.nan, math.inf])
def test_a_non_finite_loss_never_reaches_the_weights(bad):
    task = Slope(slopes=[1.0, bad, 1.0])
    history = train(task, steps=3)
    assert task.model[0].item() == pytest.approx(2.0)
    assert history.rows[2]["skipped"] == 1


def test_a_run_that_has_diverged_stops():
    with pytest.raises(TetherError, match="learning_rate"):
        train(Slope(rewards=[0] * 50, slopes=[math.nan] * 50), steps=50)


def test_a_run_that_diverges_late_keeps_its_best_weights_and_says_so():
    task = Slope(rewards=[0, 1, 2, *[1] * 50], slopes=[1.0] * 3 + [math.nan] * 50)
    history = train(task, steps=50)
    assert (len(history.rows), task.model[0].item()) == (14, pytest.approx(2.0))
    assert "Skipped 10 of 13 steps" in history.warnings[0]
    assert "Training diverged" in history.warnings[1]


def test_a_finite_loss_with_an_infinite_gradient_never_reaches_the_weights():
    task = Slope()
    task.loss = lambda _: Loss(task.model[0].sqrt(), 1)
    assert train(task, steps=1).rows[1]["skipped"] == 1
    assert task.model[0].item() == 0


@pytest.mark.parametrize("where", ["loss", "validate"])
def test_running_out_of_memory_names_the_setting_to_lower(where):
    task = Slope()
    setattr(task, where, lambda *_: torch.empty(2**60, dtype=torch.uint8))
    with pytest.raises(TetherError, match=r"Out of memory\. Lower slope\.batch_size"):
        train(task, steps=1)


def test_the_advice_comes_before_the_system_would_kill(monkeypatch, caplog):
    monkeypatch.setenv("SLURM_MEM_PER_NODE", "10")
    with memory_advice("Lower this."):
        wait_until(lambda: caplog.text)
    assert re.search(r"Nearly out of memory \(.* of 0.0 GB\).*Lower this\.", caplog.text)


def test_progress_and_tensorboard(tmp_path, capsys):
    train(Slope(), tmp_path, steps=3)
    events = EventAccumulator(str(*tmp_path.iterdir())).Reload()
    assert [event.value for event in events.Scalars("loss")] == pytest.approx([0, -1, -2])
    assert [event.step for event in events.Scalars("validation/reward")] == [0, 1, 2, 3]
    assert "3/3 [00:00<00:00" in capsys.readouterr().err


def test_feasible_checkpoints_come_first_then_safe_ones_then_reward():
    def rank(reward, misses):
        costs = (np.arange(100) < misses).astype(float)
        return Validation(np.array([reward]), {"miss": costs}, {"miss": 0.15}).rank

    worst_first = [rank(9, 40), rank(8, 16), rank(7, 15), rank(6, 12), rank(1, 0), rank(2, 5)]
    assert sorted(worst_first) == worst_first


@given(st.integers(1, 30), st.integers(1, 40))
def test_every_epoch_holds_every_example_once(examples, size):
    stream = [i for number in range(examples) for i in batch_indices(examples, size, number, 0)]
    for epoch in np.reshape(stream, (size, examples)):
        assert sorted(epoch) == list(range(examples))


def test_epochs_and_seeds_shuffle_differently():
    orders = {tuple(batch_indices(20, 20, epoch, seed)) for epoch in (0, 1) for seed in (0, 1)}
    assert len(orders) == 4
