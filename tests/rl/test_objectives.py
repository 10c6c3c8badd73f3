import itertools

import pytest
import torch
from torch.distributions import Categorical

from tether.rl.objectives import (
    clipped_policy_gradient,
    discounted_returns,
    entropy,
    kl_divergence,
    leave_one_out,
    policy_gradient,
)


def test_leave_one_out_subtracts_the_mean_of_the_others():
    scores = torch.tensor([[1.0, 2.0, 6.0], [5.0, 5.0, 5.0]])
    assert leave_one_out(scores).tolist() == [[1 - 4, 2 - 3.5, 6 - 1.5], [0, 0, 0]]


@pytest.mark.parametrize("baseline", [leave_one_out, torch.clone])
def test_the_estimate_averages_to_the_true_gradient(baseline):
    logits = torch.tensor([0.3, -1.0, 0.5], dtype=torch.double, requires_grad=True)
    rewards = torch.tensor([1.0, 4.0, -2.0], dtype=torch.double)
    [truth] = torch.autograd.grad(logits.softmax(0) @ rewards, logits)

    expectation = torch.zeros_like(truth)
    for actions in map(torch.tensor, itertools.product(range(3), repeat=3)):
        log_probs = logits.log_softmax(0).expand(3, -1)
        loss = policy_gradient(log_probs, actions, baseline(rewards[actions])).mean()
        expectation -= logits.softmax(0)[actions].prod() * torch.autograd.grad(loss, logits)[0]
    torch.testing.assert_close(expectation, truth)


@pytest.mark.parametrize(
    ("discount", "returns"), [(0.0, [1, 0, 4]), (0.5, [2, 2, 4]), (1.0, [5, 4, 4])]
)
def test_discounted_returns(discount, returns):
    assert discounted_returns(torch.tensor([[1.0, 0.0, 4.0]]), discount).tolist() == [returns]


def test_kl_and_entropy_equal_torch_distributions():
    torch.manual_seed(0)
    p, q = torch.randn(2, 5, 9).log_softmax(-1)
    expected = torch.distributions.kl_divergence(Categorical(logits=p), Categorical(logits=q))
    torch.testing.assert_close(kl_divergence(p, q), expected)
    torch.testing.assert_close(entropy(p), Categorical(logits=p).entropy())


def test_clipping_stops_the_gradient_only_where_an_action_has_moved_the_right_way():
    log_ratios = torch.tensor([1.5, 0.5, 1.5, 0.5, 1.1]).log().requires_grad_()
    advantages = torch.tensor([2.0, 2.0, -2.0, -2.0, 2.0])
    clipped_policy_gradient(log_ratios, advantages, 0.2).sum().backward()
    assert log_ratios.grad.tolist() == pytest.approx([0, -1, 3, 0, -2.2])
