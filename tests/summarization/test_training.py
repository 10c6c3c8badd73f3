import json
from copy import deepcopy

import numpy as np
import pytest
import torch
from torch.distributions import Categorical, kl_divergence

from tests import toys
from tether.rl.loop import Trainer
from tether.rl.settings import Bounds, MultiplierSettings
from tether.summarization.corpus import Record
from tether.summarization.generation.sampling import sample
from tether.summarization.generation.writing import read_outputs, write_summaries
from tether.summarization.model import predictions
from tether.summarization.settings import MLSettings, RLSettings
from tether.summarization.training.constrained import ConstrainedTask, Rollout
from tether.summarization.training.judge import attempts_of
from tether.summarization.training.supervised import SupervisedTask

LIMITS = {"length_bin_distance": 0.02, "trigram_repeat_share": 0.3}


def rl_task(policy, max_tokens=14, examples=64, **overrides):
    defaults = {"steps": 4, "batch_size": 3, "samples": 3, "constraints": LIMITS}
    settings = RLSettings(**defaults | overrides)
    train, validation = toys.examples(examples), toys.examples(60, seed=1)
    policy.freeze(settings.freeze_encoder)
    return ConstrainedTask(policy, toys.lessons(train, validation, max_tokens), settings)


def ml_task(policy, **overrides):
    settings = MLSettings(**{"steps": 1} | overrides)
    policy.freeze(settings.freeze_encoder)
    return SupervisedTask(policy, toys.lessons(toys.examples(300), toys.examples(60, 1)), settings)


def train(task):
    return Trainer(task, task.settings, seed=0).run()


def assert_same_gradients(ours, theirs):
    for (name, mine), other in zip(ours.named_parameters(), theirs.parameters(), strict=True):
        if mine.requires_grad:
            scale = other.grad.abs().max().item()
            torch.testing.assert_close(mine.grad, other.grad, atol=2e-4 * scale, rtol=0, msg=name)


@pytest.mark.parametrize("chunk", [1, 7, 1000])
@pytest.mark.parametrize("freeze_encoder", [False, True])
@pytest.mark.parametrize("baseline", ["leave_one_out", "greedy", "none"])
def test_the_rl_loss_and_its_gradients_equal_the_plain_computation(
    baseline, freeze_encoder, chunk, monkeypatch
):
    monkeypatch.setitem(predictions.LOGITS_PER_CHUNK, "cpu", chunk * len(toys.tokenizer()))
    monkeypatch.setitem(predictions.LOGITS_PER_PIECE, "cpu", 3 * len(toys.tokenizer()))
    anchor, model = toys.stock_model(seed=1), toys.stock_model(seed=2)
    if freeze_encoder:
        model.encoder.load_state_dict(anchor.encoder.state_dict())
    policy = toys.policy(anchor)
    task = rl_task(
        policy,
        baseline=baseline,
        freeze_encoder=freeze_encoder,
        credit="summary",
        temperature=1.3,
        kl_weight=0.2,
        entropy_weight=0.1,
        ml_weight=0.25,
        multipliers=MultiplierSettings(initial=2.0, normalise=False),
    )
    policy.model.load_state_dict(model.state_dict())  # As if training had moved it.
    batch = task.examples(0)
    torch.manual_seed(5)
    loss = task.loss(Rollout(batch, batch))
    (loss.total / loss.count).backward()

    def score(examples, summaries):
        judged = task.judge(attempts_of(examples, read_outputs(policy, examples, summaries)))
        return torch.tensor(judged.rewards - 2 * sum(judged.costs.values())).float() / 5

    torch.manual_seed(5)
    summaries = sample(policy, policy.prompts(batch).repeat(3), 14, 1.3)
    rows = [example for example in batch for _ in range(3)]
    scores = score(rows, summaries).view(3, 3)
    baselines = {
        "leave_one_out": (scores.sum(1, keepdim=True) - scores) / 2,
        "greedy": score(batch, toys.stock_generate(model, batch, 14))[:, None],
        "none": 0,
    }
    advantages = (
        (scores - baselines[baseline]).flatten().repeat_interleave(policy.lengths(summaries))
    )
    now = Categorical(logits=toys.stock_log_probs(model, rows, summaries, 1.3))
    before = Categorical(logits=toys.stock_log_probs(anchor, rows, summaries, 1.3).detach())
    on_samples = -advantages * now.log_prob(policy.pack(summaries))
    on_samples += 0.2 * kl_divergence(now, before) - 0.1 * now.entropy()
    targets = [example.target.tolist() for example in batch]
    likelihood = Categorical(logits=toys.stock_log_probs(model, batch, targets))
    expected = 0.75 * on_samples.mean() - 0.25 * likelihood.log_prob(policy.pack(targets)).mean()
    expected.backward()

    assert loss.total.item() / loss.count == pytest.approx(expected.item(), abs=1e-4)
    assert_same_gradients(policy.model, model)


def test_the_ml_loss_and_its_gradients_equal_transformers():
    model = toys.stock_model(dropout_rate=0.0)
    task = ml_task(toys.policy(model), freeze_encoder=False)
    batch = task.batch(0)
    loss = task.loss(batch)
    (loss.total / loss.count).backward()

    ids, mask = toys.padded([example.source for example in batch])
    labels, real = toys.padded([example.target for example in batch])
    expected = model(ids, mask, labels=labels.masked_fill(real == 0, -100)).loss
    expected.backward()
    assert loss.total.item() / loss.count == pytest.approx(expected.item(), abs=1e-4)
    assert_same_gradients(task.policy.model, model)


def test_accumulating_equals_one_large_batch():
    model = toys.stock_model(dropout_rate=0.0)
    tasks = [ml_task(toys.policy(model), batch_size=6 // n, accumulate=n) for n in (1, 3)]
    losses = [Trainer(task, task.settings, seed=0).step(1)["loss"] for task in tasks]
    assert losses[0] == pytest.approx(losses[1])
    assert_same_gradients(tasks[0].policy, tasks[1].policy)


def test_a_cut_target_is_trained_under_its_real_length(monkeypatch):
    task = ml_task(toys.policy())
    record = Record(id="", document="cats", summaries=["cats sleep " * 10])
    seen = []
    signal = task.policy.signals["length_bin"]
    signal.register_forward_hook(lambda _, states, __: seen.extend(states[0][:, 0].tolist()))
    task.loss(toys.examples_of([record], max_target=4))
    assert seen == [3, 2, 1, 0]


def test_dropout_never_touches_samples_or_their_scores():
    task = rl_task(toys.policy(toys.stock_model(dropout_rate=0.5)).train())
    batch = task.batch(0)
    assert task.loss(batch).metrics["kl"] == pytest.approx(0, abs=1e-6)
    summaries = torch.randint(2, 30, (9, 10)).tolist()
    first, second = (
        task.policy.teacher_force(task.policy.prompts(batch.examples).repeat(3), summaries).hidden
        for _ in range(2)
    )
    assert torch.equal(first, second)


def test_at_learning_rate_zero_the_policy_stays_its_anchor():
    task = rl_task(
        toys.policy(trained_signal=True),
        learning_rate=0.0,
        signal_learning_rate=0.0,
        boost_learning_rate=0.0,
    )
    assert [row["kl"] for row in train(task).rows[1:]] == pytest.approx([0] * 4, abs=1e-6)


def test_no_rl_steps_give_the_supervised_summaries():
    policy, examples = toys.policy(trained_signal=True), toys.examples(6)
    before = write_summaries(policy, examples, 14)
    assert train(rl_task(policy, steps=0)).kept_step == 0
    assert write_summaries(policy, examples, 14) == before


def test_rollouts_that_all_hit_the_cap_are_logged_with_a_warning(caplog):
    policy = toys.policy()
    policy.end_token = -5
    assert train(rl_task(policy, steps=1)).rows[1]["unfinished"] == 1.0
    assert "100% of summaries do not end within 14 tokens" in caplog.text


def test_a_frozen_encoder_stays_as_it_was():
    task = rl_task(toys.policy())
    before = deepcopy(task.policy.model)
    Trainer(task, task.settings, seed=0).step(1)
    pairs = zip(task.policy.model.named_parameters(), before.parameters(), strict=True)
    changed = {name.split(".")[0] for (name, now), then in pairs if not torch.equal(now, then)}
    assert changed == {"decoder"}


@pytest.mark.parametrize(("signal", "share"), [("countdown", 0.85), ("bin_token", 0.6)])
def test_supervised_training_teaches_the_signal(signal, share):
    """Ignoring the request would satisfy about a third."""
    policy = toys.policy(toys.stock_model(dropout_rate=0.0), signal)
    task = ml_task(policy, steps=300, batch_size=32, learning_rate=3e-3, validate_every=300)
    rows = train(task).rows
    assert rows[0]["validation/satisfied"] < 0.5
    assert rows[-1]["validation/satisfied"] > share


def test_rl_alone_learns_to_meet_the_length_limit():
    constraints = {"length_bin_distance": 0.05}
    task = rl_task(
        toys.policy(),
        steps=120,
        batch_size=8,
        samples=8,
        constraints=constraints,
        temperature=1.5,
        learning_rate=3e-3,
        signal_learning_rate=0.1,
        kl_weight=0.0,
    )
    rows = train(task).rows
    assert rows[0]["validation/cost/length_bin_distance"] > 0.2
    assert task.validate().costs["length_bin_distance"].mean() <= 0.05
    assert rows[20]["multiplier/length_bin_distance"] > task.settings.multipliers.initial


@pytest.mark.parametrize("freeze_encoder", [False, True])
def test_bf16_gives_every_weight_nearly_the_gradient_of_fp32(freeze_encoder):
    """Sampling comes first, and must leave no copy of a weight that lacks its gradient."""
    gradients, batch = {}, Rollout(toys.examples(3), toys.examples(3))
    for precision in ("bf16", "fp32"):
        policy = toys.policy(trained_signal=True)
        policy.precision = precision
        policy.signals.study(toys.examples(50))
        task = rl_task(policy, ml_weight=0.1, freeze_encoder=freeze_encoder)
        task.loss(batch).total.backward()
        gradients[precision] = [p.grad.flatten() for p in policy.parameters() if p.requires_grad]
        assert len(write_summaries(policy, toys.examples(4), 8, toys.beam(3))) == 4
    for low, full in zip(*gradients.values(), strict=True):
        assert torch.cosine_similarity(low, full, dim=0) > 0.9


def test_later_passes_reuse_the_samples_and_stop_at_the_clip():
    def moved(**overrides):
        task = rl_task(toys.policy(), steps=1, warmup_steps=0, kl_weight=0.0, **overrides)
        batch, trainer = task.batch(0), Trainer(task, task.settings, seed=0)
        task.batch = lambda _: batch
        metrics = trainer.step(1)
        rows = task.policy.prompts(batch.examples).repeat(3)
        log_probs = task.policy.teacher_force(rows, batch.summaries).logits().log_softmax(-1)
        now = log_probs.gather(1, task.policy.pack(batch.summaries)[:, None])[:, 0]
        return (now - torch.cat(list(batch.log_probs.values()))).abs().mean().item(), metrics

    (twice, first), (free, _), (held, last) = (
        moved(
            learning_rate=3e-4,
            signal_learning_rate=0.0,
            boost_learning_rate=0.0,
            temperature=1.0,
            **options,
        )
        for options in (
            {"passes": 2},
            {"passes": 30, "clip_range": 1e3},
            {"passes": 30, "clip_range": 0.05},
        )
    )
    assert free > 2 * max(twice, held)
    assert last["reward"] == first["reward"]
    assert last["clipped"] > 0


def test_the_drift_is_the_difference_of_the_stock_log_probs():
    start, moved = toys.stock_model(seed=1), toys.stock_model(seed=2)
    task = rl_task(toys.policy(start), constraints={"kl_to_start": 0.1}, freeze_encoder=False)
    task.policy.model.load_state_dict(moved.state_dict())
    examples = toys.examples(3)
    outputs = write_summaries(task.policy, examples, 6)
    for example, output, attempt in zip(
        examples, outputs, task.attempts(examples, outputs), strict=True
    ):
        now, before = (toys.stock_log_probs(m, [example], [output.tokens]) for m in (moved, start))
        expected = (now - before)[range(len(output.tokens)), output.tokens].mean()
        assert attempt.drift == pytest.approx(expected.item(), abs=1e-4)


@pytest.mark.parametrize("band", [Bounds(min=2.0, max=3.5), Bounds(min=7.0, max=8.5)])
def test_rl_moves_a_term_of_any_scale_between_a_floor_and_a_ceiling(band):
    options = {"steps": 60, "validate_every": 2, "batch_size": 8, "temperature": 1.5}
    # The band defies the requests, so the countdown has much to unlearn.
    options |= {"signal_learning_rate": 1.5e-2, "multipliers": MultiplierSettings(rate=60.0)}
    policy = deepcopy(toys.trained_policy())
    task = rl_task(policy, constraints={"length": band}, learning_rate=3e-3, **options)
    lengths = [row["validation/cost/length"] for row in train(task).rows[::2]]
    assert 3.5 < lengths[0] < 7
    assert any(band.min <= length <= band.max for length in lengths)
    # This model gains length only by never ending, and such weights are not kept.
    kept = task.validate()
    assert kept.extras["unfinished"] <= 0.5
    assert kept.costs["length"].mean() <= band.max


def test_requests_to_which_a_cost_does_not_apply_move_neither_policy_nor_multiplier():
    task = rl_task(toys.policy(), reward={"qa_f1": 1.0}, constraints={"appear": Bounds(min=0.9)})
    batch = task.batch(0)
    logged = task.after_step(task.loss(batch).metrics)
    assert not batch.advantages.any()
    assert logged == {"multiplier/appear.min": task.settings.multipliers.initial}


def test_an_empty_summary_gains_nothing_from_having_no_reading_grade():
    task = rl_task(toys.policy(), reward={"rouge_2": 0.0}, constraints={"reading_grade": -9.0})
    texts = ["", "cats sleep.", "cats sleep here now birds sing."]
    advantages, _ = task.advantages(toys.examples(1), list(map(toys.tokenizer().encode, texts)))
    assert advantages[0] == pytest.approx(0, abs=1e-6)
    assert advantages[1] > 0 > advantages[-1]


def test_the_queue_loss_is_the_likelihood_of_each_requests_best_sample():
    model = toys.stock_model(seed=2)
    stated = {"pg_weight": 0, "queue_weight": 2, "kl_weight": 0, "temperature": 1.3}
    task = rl_task(toys.policy(model), constraints={}, freeze_encoder=False, **stated)
    batch = task.batch(0)
    torch.manual_seed(5)
    loss = task.loss(batch)
    examples = [example for example in batch.examples for _ in range(3)]
    outputs = read_outputs(task.policy, examples, batch.summaries)
    rewards = task.judge(attempts_of(examples, outputs)).rewards.reshape(3, 3)
    best = [list(batch.summaries[3 * row + n]) for row, n in enumerate(rewards.argmax(1))]
    assert batch.queued == best
    total = 0
    for example, summary in zip(batch.examples, best, strict=True):
        labels = torch.tensor([summary])
        logits = model(torch.tensor([example.source.tolist()]), labels=labels).logits
        total += torch.nn.functional.cross_entropy(logits[0] / 1.3, labels[0], reduction="sum")
    expected = 2 * total.item() / sum(map(len, best))
    assert loss.total.item() / loss.count == pytest.approx(expected, rel=1e-4)


def test_queues_are_ranked_by_the_multipliers_of_the_moment_and_outlive_a_checkpoint():
    def task_at(multiplier):
        multipliers = MultiplierSettings(initial=multiplier, normalise=False)
        limits = {"trigram_repeat_share": 0.1}
        stated = {"queue_weight": 1, "queue_size": 1, "multipliers": multipliers}
        return rl_task(toys.policy(), constraints=limits, **stated)

    def candidate(token, reward, cost):
        return {"tokens": [token], "reward": reward, "costs": {"trigram_repeat_share": cost}}

    lax, resumed, [example] = task_at(0.0), task_at(0.0), toys.examples(1)
    lax.favourites.offer([example], [candidate(3, 0.1, 0), candidate(4, 0.9, 0.5)])
    lax.favourites.offer([example], [candidate(5, 0.5, 0)])
    resumed.load_state_dict(json.loads(json.dumps(lax.state_dict())))
    assert resumed.favourites.draw(example, np.random.default_rng(0)) == [4]
    resumed.lagrangian.load_state_dict(task_at(5.0).state_dict())
    resumed.favourites.offer([example], [candidate(5, 0.5, 0)])
    assert resumed.favourites.draw(example, np.random.default_rng(0)) == [5]


def test_the_queue_alone_raises_the_reward():
    stated = {"pg_weight": 0, "queue_weight": 1, "kl_weight": 0, "temperature": 1.0, "samples": 8}
    stated |= {"constraints": {}, "other_bins": 0, "learning_rate": 1e-2}
    rows = train(rl_task(toys.policy(), examples=3, steps=30, **stated)).rows
    rewards = [row["reward"] for row in rows[1:]]
    assert np.mean(rewards[-5:]) > 2 * np.mean(rewards[:5])
