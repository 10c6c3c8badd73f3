"""Against scipy's own tests where examples are independent, and else against simulated truth."""

from itertools import combinations, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from tether.report.statistics import (
    Difference,
    Sample,
    corrected,
    difference,
    difference_in_successes,
    estimate,
    share_of,
)

TRIALS = 600


def alone(values):
    return Sample(np.array([values], float), np.arange(len(values)))


def scores(rng, groups, seeds=1, luck_of_training=0.0):
    """A system of mean 0, whose requests on one document are much alike."""
    of_documents = rng.normal(size=(1, groups.max() + 1)) + rng.normal(
        size=(seeds, groups.max() + 1)
    )
    noise = 0.3 * rng.normal(size=(seeds, len(groups)))
    values = of_documents[:, groups] + noise + luck_of_training * rng.normal(size=(seeds, 1))
    return Sample(values, groups, tuple(range(seeds)))


def uneven_groups(rng, count=40):
    return np.repeat(np.arange(count), rng.integers(1, 10, count))


def test_independent_examples_get_students_interval_and_paired_test():
    ours, theirs = np.random.default_rng(0).normal(size=(2, 30))
    found, peer = difference(alone(ours), alone(theirs)), stats.ttest_rel(ours, theirs)
    assert (found.low, found.high, found.p) == pytest.approx(
        (*peer.confidence_interval(), peer.pvalue)
    )
    mean = estimate(alone(ours))
    assert (mean.low, mean.high) == pytest.approx(stats.ttest_1samp(ours, 0).confidence_interval())


@pytest.mark.parametrize("hits", [0, 3, 250, 490, 500])
def test_a_share_gets_the_exact_binomial_interval(hits):
    found = estimate(alone([1] * hits + [0] * (500 - hits)))
    assert (found.low, found.high) == pytest.approx(
        stats.binomtest(hits, 500).proportion_ci(), abs=3e-4
    )


def test_repeating_each_request_narrows_nothing():
    values = np.random.default_rng(0).normal(size=25)
    once = estimate(alone(values))
    often = estimate(Sample(np.repeat(values, 7)[None], np.repeat(np.arange(25), 7)))
    assert (often.low, often.high) == pytest.approx((once.low, once.high))


@given(st.lists(st.floats(-1, 1), min_size=3, max_size=24), st.integers(1, 3), st.integers(1, 4))
def test_identical_systems_are_never_called_different(values, seeds, size):
    rows = np.array([np.roll(values, seed) for seed in range(seeds)])
    sample = Sample(rows, np.arange(len(values)) // size, tuple(range(seeds)))
    renumbered = Sample(rows, sample.groups, tuple(range(9, 9 + seeds)))
    for other in (sample, renumbered):
        found = difference(sample, other)
        assert (found.mean, found.p) == (0, 1)


def test_false_alarms_and_intervals_hold_their_level_where_a_plain_test_does_not():
    rng, alarms, plain, covered = np.random.default_rng(0), [], [], []
    for _ in range(TRIALS):
        groups = uneven_groups(rng)
        one, other = scores(rng, groups), scores(rng, groups)
        alarms.append(difference(one, other).is_real)
        plain.append(stats.ttest_rel(one.values[0], other.values[0]).pvalue < 0.05)
        covered.append((mean := estimate(one)).low < 0 < mean.high)
    assert 0.03 < np.mean(alarms) < 0.07 < 0.3 < np.mean(plain)
    assert 0.93 < np.mean(covered) < 0.975


@pytest.mark.parametrize(("luck", "least"), [(0.0, 0.015), (0.2, 0.02), (2.0, 0.03)])
def test_the_luck_of_training_is_not_taken_for_a_difference(luck, least):
    rng, alarms = np.random.default_rng(1), []
    for _ in range(TRIALS):
        groups = uneven_groups(rng)
        alarms.append(difference(*(scores(rng, groups, 3, luck) for _ in range(2))).is_real)
    assert least < np.mean(alarms) < 0.075


@pytest.mark.parametrize("seeds", [3, 5])
def test_nor_is_the_luck_of_a_lone_run(seeds):
    rng, alarms = np.random.default_rng(6), []
    for _ in range(TRIALS):
        groups = uneven_groups(rng)
        alarms.append(difference(*(scores(rng, groups, n, 2.0) for n in (1, seeds))).is_real)
    assert 0.03 < np.mean(alarms) < 0.075


def test_rare_faults_raise_no_more_false_alarms():
    rng = np.random.default_rng(2)
    pairs = rng.random((TRIALS, 2, 200)) < 0.015
    assert np.mean([difference(alone(a), alone(b)).is_real for a, b in pairs]) < 0.05


def test_a_real_gain_is_found_but_not_from_three_documents():
    values = np.random.default_rng(3).normal(size=100)
    gains = np.random.default_rng(4).normal(0.5, 1, 100)
    assert difference(alone(values + gains), alone(values)).p < 0.001
    assert difference(alone([1, 1, 1]), alone([0, 0, 0])).p == 0.25  # Two of the eight signs.


def test_holms_correction():
    found = corrected([Difference(0, 0, 0, p) for p in (0.04, 0.005, 0.9, 0.03, 0.01)])
    assert [one.p for one in found] == pytest.approx([0.09, 0.025, 0.9, 0.09, 0.04])
    rng = np.random.default_rng(5)
    tables = ([Difference(0, 0, 0, p) for p in rng.random(20)] for _ in range(2000))
    assert 0.035 < np.mean([any(d.is_real for d in corrected(table)) for table in tables]) < 0.065


def test_spread_is_over_the_seeds_means_and_unknown_values_are_left_out():
    values = np.array([[1, 3, np.nan], [2, 4, np.nan], [6, 8, np.nan]])
    found = estimate(Sample(values, np.arange(3), (0, 1, 2)))
    assert (found.mean, found.spread) == pytest.approx((4, np.std([2, 3, 7], ddof=1)))
    assert estimate(alone([np.nan])) is None
    assert np.isnan(estimate(alone([0.5])).low)


def test_a_share_has_clopper_and_pearsons_interval():
    none, some = share_of([False] * 5), share_of([True] * 3 + [False] * 7)
    assert (none.low, none.high) == pytest.approx((0, 1 - 0.025**0.2))
    assert (some.mean, some.low, some.high) == pytest.approx((0.3, 0.0667, 0.6525), abs=1e-4)


def test_successes_are_tested_by_every_way_of_dealing_them_within_strata():
    strata = [([1, 1, 1], [1, 0, 0]), ([1, 1, 0], [0, 0]), ([0], [0])]
    dealt = [list(map(sum, combinations(own + other, len(own)))) for own, other in strata]
    totals = np.array(list(map(sum, product(*dealt))))
    found = difference_in_successes(strata)
    assert (found.mean, found.p) == pytest.approx((4 / 9, 2 * (totals >= 5).mean()))
