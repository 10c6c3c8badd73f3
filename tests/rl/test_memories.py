"""The queue, the store for replay, the moving baseline and the optimizer that go with them."""

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import chisquare

from tether.rl.baselines import moved_average
from tether.rl.queue import PriorityQueue
from tether.rl.replay import RewardReplay
from tether.rl.rmsprop import DampedRMSprop


@given(st.lists(st.integers(0, 11)), st.integers(1, 5))
def test_a_queue_holds_the_best_different_episodes_and_the_earlier_of_equals(offers, size):
    queue = PriorityQueue(size, [(number // 3, [number]) for number in offers])
    best = sorted(dict.fromkeys(offers), key=lambda number: -(number // 3))[:size]
    assert queue.episodes == [[number] for number in best]


def test_the_moving_average_takes_one_episode_after_another():
    draws = np.random.default_rng(0)
    start, rewards, lengths = draws.random(5), draws.random(9), draws.integers(1, 5, 9)
    expected = start.copy()
    for reward, length in zip(rewards, lengths, strict=True):
        expected[:length] = 0.9 * expected[:length] + 0.1 * reward
    found = moved_average(start, rewards, np.arange(5) < lengths[:, None], 0.9)
    np.testing.assert_allclose(found, expected)


@pytest.mark.parametrize("offset", [0, -5000])
def test_weighted_replay_is_as_good_as_drawing_from_the_policy(offset):
    draws, replay = np.random.default_rng(0), RewardReplay(temperature=0.5, capacity=9)
    replay.add(np.array([[0], [1], [1], [2]], np.uint8), offset + np.array([0.0, 1, 1, 0.5]))
    replayed, rewards = replay.draw(15_000, draws)
    shares = np.exp([0, 2, 1]) / np.exp([0, 2, 1]).sum()
    assert chisquare(np.bincount(replayed[:, 0]), 15_000 * shares).pvalue > 0.01
    assert set(rewards[replayed[:, 0] == 2]) == {offset + 0.5}

    policy = np.array([0.5, 0.1, 0.1, 0.3])
    batch = np.vstack([draws.choice(4, (5000, 1), p=policy).astype(np.uint8), replayed])
    weights = replay.weights(batch, np.log(policy[batch[:, 0]]), share=0.75)
    np.testing.assert_allclose(np.bincount(batch[:, 0], weights) / 20_000, policy, atol=0.02)


def test_a_full_store_keeps_its_better_half():
    replay = RewardReplay(temperature=100, capacity=3)
    replay.add(np.arange(4, dtype=np.uint8)[:, None], np.array([3.0, 1, 4, 2]))
    assert set(replay.draw(99, np.random.default_rng(0))[0].flat) == {0, 2}


def test_rmsprop_starts_from_a_mean_square_of_one():
    weight = torch.nn.Parameter(torch.zeros(1))
    optimizer = DampedRMSprop([{"params": [weight]}], rate=0.1)
    for gradient in (2.0, -1.0):
        weight.grad = torch.tensor([gradient])
        optimizer.step()
    assert weight.item() == pytest.approx(-0.2 / 1.03**0.5 + 0.1 / 1.0297**0.5)
