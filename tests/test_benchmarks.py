"""The benchmark is fair only if both sides do the same work. Nothing here is timed."""

import argparse

import pytest
import torch

from benchmarks.rl_step import CASES, build_task
from benchmarks.stock import StockLoop
from tests import toys
from tether.rl.loop import Trainer, trainable
from tether.summarization.settings import RLSettings

SIZE = argparse.Namespace(rounds=1, documents=2, document_tokens=20, summary_tokens=9)


@pytest.mark.parametrize("case", CASES)
def test_both_loops_take_the_same_step_on_the_same_samples(case, monkeypatch):
    overrides, encode_once = CASES[case]
    settings = RLSettings(
        steps=1, batch_size=2, warmup_steps=0, constraints={"bad_ending": 0.1}, **overrides
    )
    model = toys.stock_model()
    task = build_task(model, settings, SIZE)
    stock = StockLoop(model, task, encode_once)

    drawn = []
    generate = model.generate
    monkeypatch.setattr(
        model, "generate", lambda *a, **k: drawn.append(generate(*a, **k)) or drawn[0]
    )
    stock.step(1)
    assert drawn[0].shape == (2 * 4, 1 + 9)
    monkeypatch.setattr(
        "tether.summarization.training.constrained.sample", lambda *_: drawn[0][:, 1:].tolist()
    )
    Trainer(task, settings, seed=0).step(1)

    for ours, theirs in zip(trainable(task.policy), trainable(model), strict=True):
        assert theirs.grad.any()
        torch.testing.assert_close(ours.grad, theirs.grad, atol=1e-6, rtol=1e-3)


def test_our_samples_never_end_early_either():
    task = build_task(toys.stock_model(), RLSettings(steps=1, batch_size=2, samples=50), SIZE)
    assert task.loss(task.batch(0)).count == 2 * 50 * 9
