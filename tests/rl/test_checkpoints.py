"""Going on from a checkpoint, on a toy task with every kind of state."""

import math
import random
import signal

import numpy as np
import pytest
import torch
from safetensors.torch import save_file
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from tether.errors import TetherError
from tether.rl.checkpoints import Checkpoints, read_state, write_state
from tether.rl.loop import Trainer
from tether.rl.multipliers import Lagrangian
from tether.rl.settings import ComputeSettings, LoopSettings, MultiplierSettings
from tether.rl.task import Loss, Task
from tether.rl.validation import Validation


class Noisy(Task):
    """It has running means, multipliers and a weight that is never used, and draws everywhere."""

    name = "noisy"

    def __init__(self, rule="pid", at=None):
        torch.manual_seed(0)
        self.model = torch.nn.Sequential(torch.nn.Linear(3, 2), torch.nn.BatchNorm1d(2))
        self.model.unused = torch.nn.Parameter(torch.ones(1))
        self.lagrangian = Lagrangian({"y": -0.5}, MultiplierSettings(rule=rule, rate=0.1, delay=3))
        self.at, self.steps_taken, self.validations = at or {}, [], 0

    def batch(self, number):
        self.steps_taken.append(number + 1)
        self.at.get(number + 1, bool)()
        return torch.randn(8, 3) + np.random.rand() + random.random()

    def loss(self, batch):
        x, y = self.model.train()(batch).T
        self.lagrangian.observe({"y": y.detach().numpy()})
        score = self.lagrangian.score(-(x - 1).square(), {"y": y})
        return Loss(-score.sum(), 8, {"cost/y": y.mean().item()})

    def validate(self):
        self.validations += 1
        self.at.get(f"validation {self.validations}", bool)()
        return Validation(self.model(torch.randn(8, 3))[:, 0].numpy())

    def after_step(self, metrics):
        return self.lagrangian.update(metrics)

    def state_dict(self):
        return self.lagrangian.state_dict()

    def load_state_dict(self, state):
        self.lagrangian.load_state_dict(state)


def train(task, folder=None, seconds=0, logs=None, **overrides):
    usual = {"steps": 14, "learning_rate": 0.1, "validate_every": 3, "schedule": "plateau"}
    checkpoints = folder and Checkpoints(folder, ComputeSettings(checkpoint_seconds=seconds))
    history = Trainer(task, LoopSettings(**usual | overrides), 0, checkpoints).run(logs)
    return history, [weight.tolist() for weight in task.model.state_dict().values()]


def crash():
    raise ZeroDivisionError


def saved_steps(folder):
    return sorted(int(file.stem.removeprefix("step-")) for file in folder.glob("step-*"))


@pytest.mark.parametrize("rule", ["plain", "pid", "adam"])
@pytest.mark.parametrize("moment", [1, 2, 4, 8, 14, "validation 1", "validation 3", "validation 6"])
def test_a_run_that_crashed_ends_as_an_unbroken_one(tmp_path, rule, moment):
    with pytest.raises(ZeroDivisionError):
        train(Noisy(rule, {moment: crash}), tmp_path)
    task = Noisy(rule)
    assert train(task, tmp_path) == train(Noisy(rule))
    if isinstance(moment, int):
        assert task.steps_taken == list(range(moment, 15))


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT, signal.SIGHUP])
@pytest.mark.parametrize(("moment", "saved"), [(5, 5), (6, 6), ("validation 3", 6), (14, 14)])
def test_a_signal_saves_first(tmp_path, number, moment, saved, request):
    before = signal.signal(number, own := lambda *_: None)
    request.addfinalizer(lambda: signal.signal(number, before))
    with pytest.raises(KeyboardInterrupt):
        train(Noisy(at={moment: lambda: signal.raise_signal(number)}), tmp_path, seconds=999)
    assert signal.getsignal(number) is own
    assert saved_steps(tmp_path) == [saved]
    assert train(Noisy(), tmp_path) == train(Noisy())


@pytest.mark.parametrize("patience", [None, 2])
@pytest.mark.parametrize("first", [0, 6, 7, 13])
def test_a_finished_run_can_be_extended_as_if_it_had_never_stopped(tmp_path, first, patience):
    train(Noisy(), tmp_path, steps=first, patience=patience)
    task = Noisy()
    assert train(task, tmp_path, steps=30, patience=patience) == train(
        Noisy(), steps=30, patience=patience
    )
    assert all(step > first for step in task.steps_taken)


def test_few_are_kept_and_a_finished_run_keeps_one(tmp_path):
    seen = []
    train(Noisy(at={9: lambda: seen.extend(saved_steps(tmp_path))}), tmp_path)
    assert (seen, saved_steps(tmp_path)) == ([7, 8], [14])
    assert len(list(tmp_path.iterdir())) == 1


@pytest.mark.parametrize(
    "damage",
    [
        lambda b: b"",
        lambda b: b[:-9],
        lambda b: b[:-9] + bytes([b[-9] ^ 1]) + b[-8:],
        lambda b: b[9:],
    ],
)
def test_a_damaged_checkpoint_gives_way_to_the_one_before(tmp_path, damage, caplog):
    with pytest.raises(ZeroDivisionError):
        train(Noisy(at={9: crash}), tmp_path)
    newest = max(tmp_path.iterdir())
    newest.write_bytes(damage(newest.read_bytes()))
    task = Noisy()
    assert train(task, tmp_path) == train(Noisy())
    assert task.steps_taken[0] == 8
    assert "damaged" in caplog.text


def test_a_pickle_is_never_run(tmp_path):
    class Payload:
        def __reduce__(self):
            return (tmp_path / "ran").touch, ()

    torch.save(Payload(), tmp_path / "step-000000003.safetensors")
    assert Checkpoints(tmp_path, ComputeSettings()).latest() is None
    assert not (tmp_path / "ran").exists()


def test_a_newer_format_is_refused_and_left_alone(tmp_path):
    save_file(
        {"a": torch.ones(1)}, tmp_path / "step-000000003.safetensors", {"format_version": "2"}
    )
    with pytest.raises(TetherError, match="newer Tether"):
        train(Noisy(), tmp_path)
    assert saved_steps(tmp_path) == [3]


def test_a_state_comes_back_to_the_bit(tmp_path):
    tensors = [
        torch.tensor(0.1),
        torch.randn(3, 2).T.bfloat16(),
        torch.zeros(0),
        torch.tensor([True]),
    ]
    numbers = [0.1 + 0.2, math.inf, 5e-324, 2**70, None, "é"]
    write_state(tmp_path / "state", {"tensors": tensors, "deep": {"numbers": numbers}})
    state = read_state(tmp_path / "state")
    torch.testing.assert_close(state["tensors"], tensors, atol=0, rtol=0)
    assert state["deep"]["numbers"] == numbers


def test_tensorboard_shows_one_run_with_each_step_once(tmp_path):
    with pytest.raises(ZeroDivisionError):
        train(Noisy(at={9: crash}), tmp_path, logs=tmp_path / "logs")
    max(tmp_path.glob("step-*")).unlink()  # So step 8 is logged, but not saved.
    history, _ = train(Noisy(), tmp_path, logs=tmp_path / "logs")
    events = EventAccumulator(str(*(tmp_path / "logs").iterdir())).Reload().Scalars("loss")
    assert [e.value for e in events] == pytest.approx([row["loss"] for row in history.rows[1:]])
