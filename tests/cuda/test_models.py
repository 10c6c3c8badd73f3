"""On a GPU, models must do what they do on a CPU, where other tests hold them to transformers."""

from copy import deepcopy

import pytest
import torch

from tests import toys
from tests.summarization.test_other_models import ARCHITECTURES
from tests.summarization.test_robustness import policy_and_examples
from tests.summarization.test_signals import EVERY, prepared
from tests.summarization.test_training import ml_task, rl_task, train
from tether.rl.checkpoints import Checkpoints
from tether.rl.settings import ComputeSettings
from tether.rl.task import trainable
from tether.summarization.generation.strict import write_strictly
from tether.summarization.generation.writing import write_summaries
from tether.summarization.settings import LoraSettings, MLSettings, RLSettings
from tether.summarization.training.constrained import ConstrainedTask, Rollout
from tether.summarization.training.recipe import train_policy
from tether.summarization.training.supervised import SupervisedTask

pytestmark = pytest.mark.cuda
KINDS = ["t5", "pointer", "all_controls", *ARCHITECTURES]


def twins(kind, folder, precision):
    """Return one policy on the CPU and on the GPU, and its examples."""
    if kind == "all_controls":
        policy, lessons = prepared(70, **EVERY | {"custom": {}})
        examples = lessons.train[:5]
    else:
        policy, examples = policy_and_examples(kind, folder)
    torch.manual_seed(0)
    for weight in policy.signals.parameters():
        torch.nn.init.normal_(weight, std=0.1)
    policy.freeze(encoder=False)
    moved = deepcopy(policy).cuda()
    moved.precision = precision
    for one in (policy, moved):
        one.signals.study(examples)
    return policy, moved, examples


@pytest.mark.parametrize("kind", KINDS)
def test_in_fp32_every_search_writes_the_same(tmp_path, kind):
    *policies, examples = twins(kind, tmp_path, "fp32")
    for search in (toys.beam(1), toys.beam(3), toys.beam(2, coverage_penalty=0.1, block_ngrams=2)):
        for write in (write_summaries, write_strictly):
            expected, found = (write(policy, examples, 12, search) for policy in policies)
            assert found == expected


@pytest.mark.parametrize(("precision", "tolerance"), [("fp32", 1e-3), ("bf16", 0.25)])
@pytest.mark.parametrize("recomputes", [False, True])
@pytest.mark.parametrize("kind", KINDS)
def test_an_rl_step_has_the_same_gradient(tmp_path, kind, recomputes, precision, tolerance):
    *policies, examples = twins(kind, tmp_path, precision)
    settings = RLSettings(
        steps=1, ml_weight=0.1, freeze_encoder=False, gradient_checkpointing=recomputes
    )
    batch, gradients = Rollout(examples, examples), []
    for policy in policies:  # The first draws the samples.
        batch.advantages = batch.advantages.to(policy.device)
        task = ConstrainedTask(policy, toys.lessons(examples, examples, 8), settings)
        task.loss(batch).total.backward()
        used = (weight.grad for weight in trainable(policy) if weight.grad is not None)
        gradients.append(torch.cat([gradient.flatten().cpu() for gradient in used]))
    expected, found = gradients
    assert (found - expected).norm() < tolerance * expected.norm()


@pytest.mark.parametrize("freeze_encoder", [False, True])
def test_bf16_training_learns_and_decodes(freeze_encoder):
    policy = toys.policy(toys.stock_model(dropout_rate=0.0)).cuda()
    train(ml_task(policy, steps=120, learning_rate=1e-2, freeze_encoder=freeze_encoder))
    history = train(rl_task(policy, ml_weight=0.1, freeze_encoder=freeze_encoder))
    assert not any("skipped" in row for row in history.rows)
    assert history.rows[-1]["validation/satisfied"] > 0.8
    outputs = write_summaries(policy, toys.examples(5), 14, toys.beam(3))
    assert all(output.finished for output in outputs)


@pytest.mark.parametrize(
    ("kind", "lora"), [("t5", None), ("gpt2", LoraSettings()), ("pointer", None)]
)
def test_a_run_goes_on_from_its_checkpoint(tmp_path, kind, lora):
    def run(steps, checkpoints=None):
        policy, examples = policy_and_examples(kind, tmp_path)
        settings = MLSettings(steps=steps, schedule="constant", gradient_checkpointing=True)
        lessons = toys.lessons(examples, examples[:2])
        return train_policy(
            SupervisedTask, policy.cuda(), lessons, settings, lora, None, checkpoints
        )

    checkpoints = Checkpoints(tmp_path, ComputeSettings())
    run(2, checkpoints)
    assert run(4, checkpoints).rows[4] == pytest.approx(run(4).rows[4], rel=1e-2)
