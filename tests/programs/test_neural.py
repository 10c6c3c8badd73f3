import numpy as np
import pytest
import torch
from scipy.stats import chisquare

from tests.programs import oracle
from tests.programs.stock import StockNetwork
from tether.programs.language import text_of
from tether.programs.lstm import Unrolling
from tether.programs.policy import ProgramPolicy
from tether.programs.reward import CaseScorer
from tether.programs.settings import ScoringSettings, SearchSettings
from tether.programs.worker import Worker

CASES = [([3], [3]), ([9, 2], [9])]
SCORER = CaseScorer(CASES, 256, ScoringSettings())


def sharp_policy(scale=3, can_end=False, has_critic=False):
    policy = ProgramPolicy(can_end, has_critic, seed=0)
    policy.weights.data *= scale
    return policy


@pytest.mark.parametrize("scale", [1, 6])  # At 6, gates saturate.
def test_outputs_and_gradients_are_those_of_pytorchs_cells(scale):
    policy, draws = sharp_policy(scale), np.random.default_rng(0)
    weights = [policy.embedding, *policy.actor]
    stock, ours = StockNetwork(weights), Unrolling(weights, length=12, rows=5)
    for _ in range(2):  # Its memory is used again.
        tokens = np.full((12, 5), 3, np.uint8)
        outputs = ours.forward(tokens, draws.random((12, 4), np.float32))
        slopes = draws.standard_normal(outputs.shape, np.float32)
        gradients = ours.backward(slopes)
    expected = stock(tokens.T).permute(1, 2, 0)
    expected.backward(torch.tensor(slopes))
    assert set(tokens[:, 4]) == {3}
    np.testing.assert_allclose(outputs, expected.detach(), atol=5e-4)
    for found, wanted in zip(gradients, stock.gradients(), strict=True):
        np.testing.assert_allclose(found, wanted, atol=1e-3 * wanted.abs().max().item())


def test_programs_are_drawn_with_their_probability():
    policy, count = sharp_policy(), 20_000
    weights, tokens = [policy.embedding, *policy.actor], np.zeros((2, count), np.uint8)
    chances = np.random.default_rng(0).random((2, count), np.float32)
    Unrolling(weights, 2, count).forward(tokens, chances)
    pairs, seen = np.unique(tokens.T, axis=0, return_counts=True)
    with torch.no_grad():
        shares = StockNetwork(weights)(pairs).softmax(-1).numpy()
    shares = np.take_along_axis(shares, pairs[..., None] - 1, -1).prod((1, 2), dtype=float)
    assert (len(pairs), pairs.min(), pairs.max()) == (64, 1, 8)
    assert chisquare(seen, count * shares / shares.sum()).pvalue > 0.01


@pytest.mark.parametrize(
    "stated",
    [
        {"preset": "pg"},
        {"preset": "pg", "baseline": "value"},
        {"preset": "pg", "replay_share": 0.5, "replay_temperature": 0.5},
        {"preset": "pg-topk"},
        {"preset": "topk"},
        {"preset": "topk-0ent"},
        {"preset": "simpl"},
    ],
    ids=str,
)
def test_the_gradient_is_that_of_the_papers_loss_written_out(stated, monkeypatch):
    settings = SearchSettings(length=6, batch_size=8, **stated)
    policy = sharp_policy(2, settings.simplify, settings.baseline == "value")
    worker, batches = Worker(policy, SCORER, settings), []
    loss_of = worker.loss
    monkeypatch.setattr(worker, "loss", lambda *given: batches.append(given[0]) or loss_of(*given))
    first = worker.work(np.random.default_rng(0))
    work = worker.work(np.random.default_rng(1))

    def up_to_the_end(row):
        return row[: row.index(0) + 1] if 0 in row else row

    def reward_of(row):
        bonus = 1 - len(row) / 6 if settings.simplify else 1
        return oracle.reward(text_of(np.array(row)), CASES, length_bonus=bonus)[0]

    past = [up_to_the_end(row) for row in first.programs.tolist()]
    averages, stored = [0.0] * 6, {tuple(row): np.exp(reward_of(row) / 0.5) for row in past}
    for row in past:
        for time in range(len(row)):
            averages[time] = 0.99 * averages[time] + 0.01 * reward_of(row)
    actor = StockNetwork([policy.embedding, *policy.actor])
    critic = StockNetwork([policy.embedding, *policy.critic]) if policy.critic else None

    def log_probs_of(row):
        every = actor([row])[0].log_softmax(-1)
        return every, every[range(len(row)), [t - (not settings.simplify) for t in row]]

    rows, weights = [up_to_the_end(row) for row in batches[1][:8].tolist()], np.ones(8)
    if settings.replay_share:
        assert all(row in past for row in rows[4:])
        for number, row in enumerate(rows):
            replayed = stored.get(tuple(row), 0) / sum(stored.values())
            weights[number] = 1 / (0.5 + 0.5 * replayed / log_probs_of(row)[1].sum().exp().item())
    loss = 0
    for row, weight in zip(rows, weights / weights.mean(), strict=True):
        every, taken = log_probs_of(row)
        baseline = critic([row])[0, :, 0] if critic else torch.tensor(averages[: len(row)])
        advantages = reward_of(row) - baseline
        own = -settings.pg_weight * weight * advantages.detach() * taken
        own = own + settings.entropy_weight * (every.exp() * every).sum(-1)
        loss += 64 / 8 * (own + (0.5 * advantages**2 if critic else 0)).sum()
    loss -= settings.queue_weight * log_probs_of(max(past, key=reward_of))[1].sum()
    loss.backward()
    expected = actor.gradients()
    if critic:
        expected = [expected[0] + critic.gradients()[0], *expected[1:], *critic.gradients()[1:]]
    expected = torch.cat([part.flatten() for part in expected])
    assert work.loss == pytest.approx(loss.item(), rel=1e-3)
    torch.testing.assert_close(work.gradient, expected, rtol=0, atol=1e-4 * expected.abs().max())


def test_an_empty_queue_teaches_nothing():
    worker = Worker(sharp_policy(), SCORER, SearchSettings(preset="topk-0ent", length=6))
    work = worker.work(np.random.default_rng(0))
    assert (work.loss, work.gradient.any()) == (0, False)
    assert worker.queue.episodes == [work.programs[work.scores.rewards.argmax()].tolist()]
