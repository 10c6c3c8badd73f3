"""Exact resume of each kind of model, collapse, and the ways to save memory."""

from copy import deepcopy

import pytest
import torch

from tests import toys
from tests.summarization import test_pointer
from tests.summarization.test_other_models import ARCHITECTURES, prompted, saved_model
from tests.summarization.test_training import rl_task, train
from tether.rl.checkpoints import Checkpoints
from tether.rl.settings import Bounds, ComputeSettings, MultiplierSettings
from tether.summarization.generation import writing
from tether.summarization.model.storage import load_policy
from tether.summarization.settings import LoraSettings, MLSettings, RLSettings
from tether.summarization.training.constrained import ConstrainedTask
from tether.summarization.training.recipe import train_policy
from tether.summarization.training.supervised import SupervisedTask


def policy_and_examples(kind, folder):
    if kind == "pointer":
        return test_pointer.prepared(test_pointer.records(5))
    if kind == "t5":
        return toys.policy(), toys.examples(5)
    saved_model(folder / "model", kind)
    policy = load_policy(folder / "model")
    policy.add_controls(toys.controls())
    return policy, prompted(5)


@pytest.mark.usefixtures("any_size")
@pytest.mark.parametrize("task", [SupervisedTask, ConstrainedTask])
@pytest.mark.parametrize(
    ("kind", "lora", "changes"),
    [
        ("t5", None, {"accumulate": 2}),
        ("t5", None, {"freeze_encoder": False, "passes": 2}),
        ("gpt2", LoraSettings(), {}),
        ("pointer", None, {"freeze_encoder": True}),
    ],
)
def test_four_steps_equal_two_and_two_across_epochs(tmp_path, task, kind, lora, changes):
    def run(steps, checkpoints=None):
        policy, examples = policy_and_examples(kind, tmp_path)
        usual = {"steps": steps, "batch_size": 3, "schedule": "constant", "validate_every": 3}
        settings = MLSettings(**usual, **changes)
        if task is ConstrainedTask:
            rule = MultiplierSettings(rule="pid")
            settings = RLSettings(**usual, **changes, constraints={"length": 3}, multipliers=rule)
        lessons = toys.lessons(examples, examples[:2], 8)
        return train_policy(task, policy, lessons, settings, lora, None, checkpoints), policy

    checkpoints = Checkpoints(tmp_path, ComputeSettings())
    run(2, checkpoints)
    (resumed, policy), (unbroken, expected) = run(4, checkpoints), run(4)
    assert resumed == unbroken
    torch.testing.assert_close(policy.state_dict(), expected.state_dict(), atol=0, rtol=0)


@pytest.mark.parametrize("task", [SupervisedTask, ConstrainedTask])
@pytest.mark.parametrize("kind", ["t5", "pointer", *ARCHITECTURES])
def test_gradient_checkpointing_keeps_less_and_changes_no_gradient(tmp_path, task, kind):
    def gradients(is_wanted):
        policy, examples = policy_and_examples(kind, tmp_path)
        torch.manual_seed(0)
        for signal in policy.signals.parameters():
            torch.nn.init.normal_(signal, std=0.1)
        policy.freeze(encoder=False)
        kind_of_settings = MLSettings if task is SupervisedTask else RLSettings
        settings = kind_of_settings(steps=1, batch_size=3, gradient_checkpointing=is_wanted)
        made, sizes = task(policy, toys.lessons(examples, examples, 8), settings), []

        def count(tensor):
            sizes.append(tensor.numel())
            return tensor

        with torch.autograd.graph.saved_tensors_hooks(count, lambda tensor: tensor):
            loss = made.loss(made.batch(0))
        loss.total.backward()
        return {name: weight.grad for name, weight in policy.named_parameters()}, sum(sizes)

    (plain, held), (recomputed, fewer) = gradients(False), gradients(True)
    torch.testing.assert_close(recomputed, plain)
    assert fewer < (0.95 if kind == "pointer" else 0.8) * held  # Its logits outweigh its attention.


def test_a_batch_that_does_not_fit_is_decoded_in_halves(monkeypatch):
    policy, examples, greedy = toys.policy(), toys.examples(11), writing.greedy
    expected = writing.write_summaries(policy, examples, 8)

    def within(most):
        def search(model, prompts, *rest):
            if len(prompts) > most:
                raise torch.OutOfMemoryError
            return greedy(model, prompts, *rest)

        monkeypatch.setattr(writing, "greedy", search)
        return writing.write_summaries(policy, examples, 8)

    assert within(2) == expected
    with pytest.raises(torch.OutOfMemoryError):
        within(0)


def test_a_model_that_falls_silent_is_named_and_not_kept(caplog):
    options = {"steps": 40, "validate_every": 4, "batch_size": 8, "temperature": 2.0}
    task = rl_task(
        deepcopy(toys.trained_policy()),
        constraints={"length": 0.0},
        learning_rate=1e-2,
        kl_weight=0.0,
        credit="summary",
        **options,
    )
    history = train(task)
    assert history.rows[-1]["validation/empty"] > 0.5 >= task.validate().extras["empty"]
    [warning] = [warning for warning in history.warnings if "summaries are empty" in warning]
    assert caplog.text.count(warning) == 1


def test_a_reward_that_tells_no_samples_apart_is_named():
    [warning] = train(rl_task(deepcopy(toys.trained_policy()), temperature=1e-6)).warnings
    assert "100% of requests have no spread in reward" in warning


@pytest.mark.parametrize(("floor", "is_named"), [(50.0, True), (1.0, False)])
def test_a_limit_that_cannot_be_met_is_named(floor, is_named):
    limits = {"length": Bounds(min=floor)}
    task = rl_task(deepcopy(toys.trained_policy()), steps=12, constraints=limits, temperature=1.5)
    warnings = train(task).warnings
    named = [warning.partition(":")[0] for warning in warnings if "out of reach" in warning]
    assert named == ["The limit length ≥ 50 seems out of reach"] * is_named
