"""The whole method, on problems whose constrained optimum is known."""

import numpy as np
import pytest
import torch
from scipy.optimize import linprog

from tether.rl.loop import Trainer
from tether.rl.multipliers import Lagrangian
from tether.rl.objectives import leave_one_out, policy_gradient
from tether.rl.settings import LoopSettings, MultiplierSettings
from tether.rl.task import Loss, Task
from tether.rl.validation import Validation

SAMPLES = 256


class Toy(Task):
    name = "toy"

    def __init__(self, size, limits, multipliers):
        self.model = torch.nn.ParameterList([torch.zeros(size)])
        self.lagrangian = Lagrangian(limits, multipliers)

    def batch(self, number):
        return None

    def validate(self):
        return Validation(np.zeros(1))

    def after_step(self, metrics):
        return self.lagrangian.update(metrics)

    def judge(self, reward, costs):
        means = {f"cost/{name}": cost.mean().item() for name, cost in costs.items()}
        return leave_one_out(self.lagrangian.score(reward, costs)), means

    def train(self, steps):
        trainer = Trainer(self, LoopSettings(steps=steps, learning_rate=0.05), seed=0)
        return [trainer.step(step) for step in range(1, steps + 1)][-1]


class Point(Toy):
    """Maximise -|x - (2, 2)|² for a Gaussian x."""

    def loss(self, batch):
        policy = torch.distributions.Normal(self.model[0], 0.3)
        x = policy.sample((SAMPLES,))
        advantages, means = self.judge(-(x - 2).square().sum(1), {"x": x[:, 0], "y": x[:, 1]})
        return Loss(-(advantages * policy.log_prob(x).sum(1)).sum(), SAMPLES, means)


class Bandit(Toy):
    rewards = torch.tensor([1.0, 0.7, 0.2, 0.0])
    costs = torch.tensor([1.0, 0.2, 0.6, 0.0])

    def loss(self, batch):
        log_probs = self.model[0].log_softmax(0)
        arms = torch.multinomial(log_probs.exp(), SAMPLES, replacement=True)
        advantages, means = self.judge(self.rewards[arms], {"cost": self.costs[arms]})
        losses = policy_gradient(log_probs.expand(SAMPLES, -1), arms, advantages)
        return Loss(losses.sum(), SAMPLES, means)


@pytest.mark.parametrize("rule", ["plain", "pid"])
def test_policy_and_multipliers_reach_the_kkt_point(rule):
    # The limit on x binds, at the price 2(2 - x) = 2. The limit on y does not.
    settings = MultiplierSettings(
        rule=rule, initial=0.5, rate=0.05, proportional=1.0, derivative=1.0, margin=0.0
    )
    task = Point(2, {"x": 1.0, "y": 3.0}, settings)
    last = task.train(600)
    assert task.model[0].tolist() == pytest.approx([1.0, 2.0], abs=0.03)
    assert last["multiplier/x"] == pytest.approx(2.0, abs=0.1)
    assert last["multiplier/y"] == 0


def test_pid_finds_the_mixed_optimum_of_a_linear_program():
    best = linprog(-Bandit.rewards.numpy(), [Bandit.costs.tolist()], [0.5], [[1] * 4], [1]).x
    settings = MultiplierSettings(
        rule="pid", initial=0.0, rate=0.02, proportional=2.0, derivative=1.0, margin=0.0
    )
    task = Bandit(4, {"cost": 0.5}, settings)
    task.train(1000)
    assert task.model[0].softmax(0).tolist() == pytest.approx(best, abs=0.03)
