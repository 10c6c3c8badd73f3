"""A benchmark is fair only if all sides do the same work. Nothing here is timed."""

import os
from dataclasses import replace

import pytest
import torch

from benchmarks import corpus, decode
from benchmarks.ml_step import grouped_by_length
from benchmarks.peak import count_operations
from benchmarks.race import race
from benchmarks.rl_step import Case
from benchmarks.stock import StockLoop
from benchmarks.trainers import run_seq2seq_trainer
from benchmarks.training import Training, build_task, examples_of
from benchmarks.workloads import cut
from tests import toys
from tether.errors import TetherError
from tether.kernels.products import project
from tether.rl.loop import Trainer
from tether.rl.task import trainable
from tether.summarization.settings import MLSettings

EXAMPLES = examples_of(toys.records(8), toys.tokenizer())


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("model")
    toys.stock_model().save_pretrained(folder)
    toys.tokenizer().save_pretrained(folder)
    return str(folder)


@pytest.mark.parametrize("encode_once", [False, True])
@pytest.mark.parametrize("as_by_default", [False, True])
def test_both_loops_take_the_same_step_on_the_same_samples(
    model, as_by_default, encode_once, monkeypatch
):
    settings = Case(documents=2, as_by_default=as_by_default).settings(steps=1)
    settings = settings.model_copy(update={"temperature": 2.0})  # So that the samples differ.
    torch.manual_seed(0)
    training = Training(model, EXAMPLES, settings, summary_tokens=9)
    stock, task = StockLoop(training, encode_once), build_task(training)

    drawn, generate = [], stock.model.generate
    monkeypatch.setattr(
        stock.model, "generate", lambda *a, **k: drawn.append(generate(*a, **k)) or drawn[0]
    )
    stock.step(1)
    assert drawn[0].shape == (2 * 4, 1 + 9)
    monkeypatch.setattr(
        "tether.summarization.training.constrained.sample", lambda *_: drawn[0][:, 1:].tolist()
    )
    Trainer(task, settings, seed=0).step(1)

    for ours, theirs in zip(trainable(task.policy), trainable(stock.model), strict=True):
        assert theirs.grad.any()
        torch.testing.assert_close(ours.grad, theirs.grad, atol=1e-6, rtol=1e-3)


def test_our_samples_never_end_early_either(model):
    task = build_task(Training(model, EXAMPLES, Case(documents=2, samples=50).settings(1), 9))
    assert task.loss(task.batch(0)).count == 2 * 50 * 9


def test_a_trainer_takes_as_many_steps_as_its_rounds_have(model):
    training = Training(model, EXAMPLES, MLSettings(steps=99, batch_size=4), steps_per_round=2)
    assert run_seq2seq_trainer(training, iter([1, 2, 3])) == 6


def test_grouped_batches_are_even_and_span_the_lengths():
    examples = [replace(EXAMPLES[0], source=[0] * length) for length in range(99, -1, -1)]
    assert [len(e.source) for e in grouped_by_length(examples, 2, 2)] == [24, 25, 74, 75]


def test_documents_are_cut_or_filled_to_a_length():
    tokenizer, records = toys.tokenizer(), toys.records(8)
    for fill in (False, True):
        found = [len(r.document.split()) for r in cut(records, tokenizer, 17, fill)]
        assert found == [17 if fill else min(17, len(r.document.split())) for r in records]


@pytest.mark.parametrize("beam_size", [1, 3])
def test_both_decoders_write_the_same(model, beam_size):
    job = decode.Job(decode.Case(beam_size), model, "", [e.document for e in EXAMPLES], 9, 3)
    assert decode.run_tether(job, iter([1])) == decode.run_generate(job, iter([1]))


@pytest.mark.parametrize("outputs", [3, 300])
def test_the_products_of_either_library_are_counted(outputs):
    rows, weight = torch.randn(5, 100, requires_grad=True), torch.randn(outputs, 100)
    assert count_operations(lambda: project(rows, weight).sum().backward()) == 4 * 500 * outputs


def test_a_race_gives_each_runner_its_rounds_and_drops_the_first():
    results = race({"list": list, "sum": sum}, rounds=2)
    assert [result.output for result in results.values()] == [[1, 2, 3], 6]
    assert all(len(r.seconds) == 2 and r.peak_bytes > 10**7 for r in results.values())


def test_the_corpus_benchmark_runs_every_stage():
    found = corpus.run(40, "google-t5/t5-small", with_peer=False)
    assert list(found) == list(corpus.STAGES)
    assert all(peak > 10**7 for _, peak in found.values())


def test_a_runner_that_fails_ends_the_race():
    with pytest.raises(TetherError, match="A runner failed"):
        race({"broken": os.fspath}, rounds=1)
