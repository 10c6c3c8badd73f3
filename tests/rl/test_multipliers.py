import numpy as np
import pytest
import torch

from tether.rl.multipliers import Lagrangian, Multiplier
from tether.rl.settings import Bounds, MultiplierSettings


def values_after(costs, limit, margin=0.0, **settings):
    multiplier = Multiplier(limit, MultiplierSettings(margin=margin, **settings))
    return [multiplier.update(cost) or multiplier.value for cost in costs]


def test_plain_rule_rises_falls_and_stops_at_zero():
    values = values_after([0.9, 0.1, 0.0, 0.0, 0.6], 0.5, initial=1.0, rate=2.0)
    assert values == pytest.approx([1.8, 1.0, 0.0, 0.0, 0.2])


@pytest.mark.parametrize(("limit", "aim"), [(0.4, 0.3), (-0.4, -0.5)])
def test_a_margin_moves_the_resting_point_under_the_limit(limit, aim):
    assert values_after([aim], limit, margin=0.25, initial=1.0) == pytest.approx([1.0])


def test_pid_rule_by_hand():
    gains = {"rate": 0.1, "proportional": 2.0, "derivative": 3.0, "smoothing": 0.5, "delay": 1}
    values = values_after([1.5, 1.5, 0.5], 0.5, rule="pid", initial=0.0, **gains)
    # The smoothed excess is 0.5, 0.75, 0.375. A falling cost adds no derivative term.
    assert values == pytest.approx([0.1 + 1.0 + 1.5, 0.2 + 1.5 + 0.75, 0.2 + 0.75])


def test_each_limit_is_bound_to_its_named_cost():
    lagrangian = Lagrangian(
        {"a": 0.1, "b": 0.5}, MultiplierSettings(initial=1.0, rate=10.0, margin=0.0)
    )
    logged = lagrangian.update({"cost/b": 0.45, "cost/a": 0.3})
    assert logged == pytest.approx(
        {"multiplier/a": 3.0, "multiplier/b": 0.5, "violation/a": 0.2, "violation/b": -0.05}
    )
    score = lagrangian.score(torch.tensor(1.0), {"b": torch.tensor(0.4), "a": torch.tensor(0.1)})
    assert score.item() == pytest.approx((1 - 0.3 - 0.2) / 4.5)


def test_under_adam_a_multiplier_moves_one_rate_a_step_whatever_the_cost():
    values = values_after([500.0] * 3, 0.0, rule="adam", initial=0.01, rate=1e-3)
    assert values == pytest.approx([0.011, 0.012, 0.013])


def test_a_floor_rewards_its_term_until_it_holds():
    settings = MultiplierSettings(initial=1.0, rate=10.0, margin=0.0)
    lagrangian = Lagrangian({"a": Bounds(min=0.5)}, settings)
    assert lagrangian.update({"cost/a": 0.3}) == pytest.approx(
        {"multiplier/a.min": 3.0, "violation/a.min": 0.2}
    )
    assert lagrangian.score(torch.tensor(0.0), {"a": torch.tensor(0.4)}) == pytest.approx(0.3)


@pytest.mark.parametrize("is_floor", [False, True])
def test_the_units_and_the_origin_of_a_term_do_not_matter(is_floor):
    def advantages(scale, shift):
        limit = 0.4 * scale + shift
        lagrangian = Lagrangian(
            {"a": Bounds(min=limit) if is_floor else limit}, MultiplierSettings()
        )
        for costs in np.random.default_rng(0).random((5, 16)) * scale + shift:
            lagrangian.observe({"a": costs})
            lagrangian.update({"cost/a": costs.mean()})
        scores = lagrangian.score(torch.arange(16), {"a": torch.tensor(costs)})
        return scores - scores.mean()

    torch.testing.assert_close(advantages(1, 0), advantages(300, -70))
