import csv
from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tether import TetherError
from tether.routing.cities import Cities
from tether.routing.reading import read_problems
from tether.routing.route import route
from tether.routing.search import distances
from tether.routing.search.driver import improved
from tether.routing.search.roads import greedy_tour
from tether.routing.tsplib import read_tour

# On a coarse grid, so that many lie on one spot or one line.
CROWDED = st.lists(st.tuples(st.integers(0, 6), st.integers(0, 6)), min_size=1, max_size=40)


def shortest(points, is_path=False):
    """By Held and Karp's dynamic programme."""
    gaps, count = np.linalg.norm(points[:, None] - points, axis=-1), len(points)
    best = np.full((2**count, count), np.inf)
    best[1, 0] = 0
    for seen in range(1, 2**count, 2):
        for city, length in enumerate((best[seen, :, None] + gaps).min(0)):
            if not seen >> city & 1:
                best[seen | 1 << city, city] = length
    return best[-1, -1] if is_path else (best[-1] + gaps[0]).min()


def tsplib(test_data, name):
    return read_problems(next((test_data / "tsplib").glob(f"{name}.tsp*")))[0]


@pytest.mark.parametrize("count", [4, 7, 8, 9, 11])
def test_small_tours_and_paths_are_the_shortest(count):
    for points in np.random.default_rng(count).random((3, count, 2)):
        assert Cities(points).length(route(points)) == pytest.approx(shortest(points))
        path = improved(Cities(points), np.arange(count), kicks=500, is_path=True)
        assert (path[0], path[-1]) == (0, count - 1)
        length = np.linalg.norm(np.diff(points[path], axis=0), axis=1).sum()
        assert length == pytest.approx(shortest(points, is_path=True))


def test_a_grid_and_a_circle_get_their_known_tours():
    draws = np.random.default_rng(0)
    grid = draws.permutation(np.indices((12, 15)).reshape(2, -1).T)
    assert Cities(grid).length(route(grid)) == pytest.approx(180)
    angles = draws.permutation(200) * np.pi / 100
    circle = np.column_stack([np.cos(angles), np.sin(angles)])
    tour = improved(Cities(circle), np.arange(200), kicks=0)
    assert Cities(circle).length(tour) == pytest.approx(400 * np.sin(np.pi / 200))


@given(CROWDED, st.sampled_from(range(6)), st.booleans())
def test_every_move_gains_what_it_claims_and_leaves_a_tour(points, metric, is_path):
    cities = Cities(np.array(points) * (0.2 if metric >= distances.GEO else 1.7), metric)
    start, claims = np.arange(len(points)), []
    tour = improved(
        cities, start, 30, is_path=is_path, watch=lambda _, length: claims.append(length)
    )
    length = cities.length(tour)
    assert length <= cities.length(start) + 1e-9
    assert claims[-1:] == pytest.approx([length][: len(claims)])
    assert tour[0] == 0
    assert not is_path or tour[-1] == len(points) - 1


@given(CROWDED)
def test_cities_on_one_spot_are_visited_together(points):
    tour = route(points, seconds=0)
    assert (sorted(tour), tour[0]) == (list(range(len(points))), 0)
    changes = np.diff(np.array(points)[tour], axis=0).any(1).sum()
    assert changes == len(set(points)) - 1


def test_far_clusters_are_each_entered_once():
    draws = np.random.default_rng(0)
    clusters = draws.integers(6, size=300)
    points = 1e6 * draws.random((6, 2))[clusters] + draws.random((300, 2))
    tour = improved(Cities(points), np.arange(300), kicks=1000)
    assert np.count_nonzero(clusters[tour] != np.roll(clusters[tour], 1)) == 6


def test_the_greedy_tour_is_that_of_all_pairs_on_a_line():
    places = np.random.default_rng(0).permutation(np.arange(50) ** 2)
    points = np.column_stack([places, 0 * places])
    assert Cities(points).length(greedy_tour(Cities(points))) == 2 * 49**2


def test_neighbours_leave_out_the_city_itself_and_cross_the_date_line():
    nearest = Cities(np.zeros((9, 2))).nearest(3)
    assert not (nearest == np.arange(9)[:, None]).any()
    world = Cities(np.radians([[0, 179], [0, -179], [0, 170], [90, 0]]), distances.SPHERE)
    assert world.nearest(9)[0].tolist() == [1, 2, 3]
    assert world.lengths(np.array([0, 0]), np.array([1, 3])) == pytest.approx(
        [222.39, 10007.56], abs=0.01
    )


def test_the_same_seed_gives_the_same_tour():
    points = np.random.default_rng(0).random((60, 2))
    assert route(points, seed=3).tolist() == route(points, seed=3).tolist()


@pytest.mark.parametrize(
    "points", [[], [1, 2], [[1, 2, 3]], [[0, np.nan]], [["a", "b"]], [[1], [1, 2]]]
)
def test_wrong_points_are_refused(points):
    with pytest.raises(TetherError, match=r"[Pp]oint"):
        route(points)


def test_a_list_that_is_no_tour_has_no_length():
    for tour in ([0, 1, 1], [0, 1], *permutations([0, 1, 3])):
        with pytest.raises(TetherError, match="each of the 3 cities once"):
            Cities(np.eye(3)[:, :2]).length(np.array(tour))


@pytest.mark.parametrize(("name", "length"), [("pr1002", 259045), ("gr666", 294358)])
def test_the_optimal_tours_have_their_known_lengths(test_data, name, length):
    problem = tsplib(test_data, name)
    tour = read_tour(test_data / f"tsplib/{name}.opt.tour", problem.ids)
    assert problem.cities.length(tour) == length


@pytest.mark.parametrize(
    ("name", "length"),
    [("pcb442", 221440), ("att532", 309636), ("gr666", 423710), ("dsj1000", 557634042)],
)
def test_the_files_own_order_has_the_published_length(test_data, name, length):
    cities = tsplib(test_data, name).cities
    assert cities.length(np.arange(len(cities))) == length


@pytest.mark.parametrize("name", ["eil51", "berlin52", "a280", "att532", "dsj1000"])
def test_shuffled_instances_come_within_a_percent_of_the_optimum(test_data, name):
    with (test_data / "tsplib/optima.csv").open() as file:
        optimum = {row["name"]: int(row["optimum"]) for row in csv.DictReader(file)}[name]
    cities = tsplib(test_data, name).cities
    cities = cities.only(np.random.default_rng(0).permutation(len(cities)))
    assert optimum <= cities.length(improved(cities, greedy_tour(cities), 5000)) < 1.01 * optimum
