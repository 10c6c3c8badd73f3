import math
import shutil

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.routing import toys
from tests.routing.test_search import CROWDED, shortest
from tether.errors import TetherError
from tether.routing.cities import Cities
from tether.routing.environment import (
    GrowingTour,
    complete,
    random_cities,
    random_points,
    rework,
    step,
)
from tether.routing.lookup import solver_named
from tether.routing.settings import FragmentSettings
from tether.routing.solvers import farthest_insertion, greedy, path_lengths

SMALL = FragmentSettings(size=9, new=5, neighbours=4)
needs_lkh = pytest.mark.skipif(not shutil.which("LKH"), reason="needs LKH")


def plain_step(points, tour, aim, settings):
    """The paper's step on a list, with every distance at hand."""

    def nearest(cities, to):
        return min(cities, key=lambda city: math.dist(points[city], to))

    left = sorted(set(range(len(points))) - set(tour))
    anchor = nearest(tour, points[nearest(left, aim)])
    new = [nearest(left, points[anchor])]
    for city in new:
        by_distance = sorted(range(len(points)), key=lambda c: math.dist(points[c], points[city]))
        new += [c for c in by_distance[1 : settings.neighbours + 1] if c in left and c not in new]
    new = new[: max(settings.new, settings.size - len(tour))]
    count = min(settings.size - len(new), len(tour))
    start = tour.index(anchor) - count // 2
    tour = [tour[(start + place) % len(tour)] for place in range(len(tour))]
    fragment = np.array(tour[: count // 2] + new + tour[count // 2 : count])
    return [*fragment[greedy(points[fragment][None])[0]].tolist(), *tour[count:]]


def closed_length(points, tour):
    return sum(math.dist(points[a], points[b]) for a, b in zip(tour, np.roll(tour, 1), strict=True))


@pytest.mark.parametrize("count", [3, 7, 60])
def test_steps_and_rewards_are_those_of_a_plain_list(count):
    draws = np.random.default_rng(count)
    points = draws.random((count, 2))
    tour = GrowingTour(points, SMALL)
    listed = tour.order.tolist()
    while not tour.is_complete:
        aim, before = draws.random(2), closed_length(points, listed)
        [move], listed = step([tour], aim[None], greedy), plain_step(points, listed, aim, SMALL)
        assert tour.order.tolist() == np.roll(listed, -listed.index(0)).tolist()
        assert move.gain == pytest.approx(before - closed_length(points, listed))
    assert len(listed) == count


def test_features_show_the_tour_and_its_frontier():
    points = np.array([[0, 0], [0.1, 0], [0.25, 0], [1, 1]])
    tour = GrowingTour(points, FragmentSettings(neighbours=1))
    assert tour.features()[:, 2:4].tolist() == [[1, 0], [1, 0], [0, 0], [0, 0]]
    tour = GrowingTour(points, FragmentSettings(size=4, new=1, neighbours=3))
    tour.replace(np.array([1, 2, 0]), np.arange(3))
    expected = [[0, 0, 1, 1, 0.1, 0, 0.25, 0], [0.1, 0, 1, 1, 0.25, 0, 0, 0], [1, 1, *[0] * 6]]
    np.testing.assert_allclose(tour.features()[[0, 1, 3]], expected)


@given(
    CROWDED.filter(lambda points: len(points) > 1), st.sampled_from([random_points, random_cities])
)
def test_any_points_get_a_whole_tour_that_improvement_never_lengthens(points, chooser):
    points, draws = np.array(points) / 6, np.random.default_rng(0)
    tours = [GrowingTour(own, SMALL) for own in (points, points[::-1])]
    complete(tours, chooser(draws), farthest_insertion)
    built = tours[1].length
    rework(tours, 3, greedy, draws)
    assert Cities(points[::-1]).length(tours[1].order) == pytest.approx(tours[1].length)
    assert tours[1].length <= built


@pytest.mark.parametrize("size", [2, 3, 4, 9, 20])
@pytest.mark.parametrize(
    "name", ["learned", "greedy", "insertion", "local", pytest.param("lkh", marks=needs_lkh)]
)
def test_every_solver_keeps_the_ends_and_each_city(name, size):
    points = np.random.default_rng(0).random((3, size, 2))
    points[1], points[2, :, 1] = 0, 0
    orders = solver_named(name, toys.router())(points)
    assert (np.sort(orders) == np.arange(size)).all()
    assert orders[:, [0, -1]].tolist() == [[0, size - 1]] * 3


def test_greedy_and_farthest_insertion_follow_their_definitions():
    fragments = np.random.default_rng(0).random((5, 15, 2))
    for points, near, far in zip(
        fragments, greedy(fragments), farthest_insertion(fragments), strict=True
    ):
        gaps, path = np.linalg.norm(points[:, None] - points, axis=-1), [0]
        while left := [city for city in range(1, 14) if city not in path]:
            path.append(left[gaps[path[-1], left].argmin()])
        assert near.tolist() == [*path, 14]
        path = [0, 14]
        while left := [city for city in range(15) if city not in path]:
            city = left[gaps[left][:, path].min(1).argmax()]
            options = [[*path[:n], city, *path[n:]] for n in range(1, len(path))]
            path = options[path_lengths(points[options]).argmin()]
        assert far.tolist() == path


@pytest.mark.parametrize("name", ["local", pytest.param("lkh", marks=needs_lkh)])
def test_the_strong_solvers_come_near_the_shortest_paths(name):
    fragments = np.random.default_rng(0).random((6, 10, 2))
    best = sum(shortest(points, is_path=True) for points in fragments)
    assert path_lengths(fragments, solver_named(name)(fragments)).sum() < 1.002 * best


def test_lkh_is_named_if_it_is_missing_or_fails(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(TetherError, match="LKH on your PATH"):
        solver_named("lkh")
    (program := tmp_path / "LKH").write_text("#!/bin/sh\necho out of luck >&2; exit 1")
    program.chmod(0o755)
    with pytest.raises(TetherError, match="LKH failed: out of luck"):
        solver_named("lkh")(np.zeros((1, 5, 2)))
    program.write_text("#!/bin/sh\necho 'TOUR_SECTION\n3 2 5 1 4 -1' > path.tour")
    assert solver_named("lkh")(np.zeros((1, 5, 2))).tolist() == [[0, 3, 2, 1, 4]]
