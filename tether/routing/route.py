"""From cities to a tour: a first one by any means, and then the local search."""

__lazy_modules__ = ["tether.routing.environment"]

import time
from collections.abc import Callable
from math import inf

import numpy as np
from numpy.typing import ArrayLike
from tqdm import tqdm

from tether.errors import TetherError, explained
from tether.routing.cities import Cities, from_first
from tether.routing.environment import Chooser, GrowingTour, complete
from tether.routing.problem import MAX_COORDINATE, check_count
from tether.routing.search.driver import Watch, improved
from tether.routing.search.moves import FEWEST_CITIES
from tether.routing.search.roads import greedy_tour
from tether.routing.settings import FragmentSettings
from tether.routing.solvers import Solver

KICKS_PER_CITY, FEWEST_KICKS = 10, 5000
# Unless it is given a time, the search stops here even with kicks left.
SECONDS_PER_CITY, FEWEST_SECONDS, MOST_SECONDS = 0.0075, 5, 45

Builder = Callable[[Cities], np.ndarray]


def route(
    points: ArrayLike | Cities,
    seconds: float | None = None,
    seed: int = 0,
    *,
    start: Builder | np.ndarray = greedy_tour,
    watch: Watch | None = None,
) -> np.ndarray:
    """Return the order in which to visit the points, [cities, 2], from the first.

    Without `seconds` it makes a fixed number of kicks, and so gives the same tour each time. With 0
    it returns the `start`, which is a tour or a way to build one.
    """
    cities = points if isinstance(points, Cities) else _checked(points)
    if seconds is not None and not 0 <= seconds < inf:
        raise TetherError(f"The seconds must be a number from 0, not {seconds}.")
    if not callable(start):
        return _searched(cities, lambda _: start, seconds, seed, watch)
    # Cities on one spot would fill each other's lists of neighbours.
    _, kept, spots = np.unique(cities.points, axis=0, return_index=True, return_inverse=True)
    in_order = kept.argsort()
    tour = _searched(cities.only(kept[in_order]), start, seconds, seed, watch)
    return in_order[tour].argsort()[spots].argsort(kind="stable")


def growing(chooser: Chooser, solver: Solver, settings: FragmentSettings) -> Builder:
    """Return the hierarchical way to build a tour."""

    def build(cities: Cities) -> np.ndarray:
        tour = GrowingTour(cities.flat, settings)
        with tqdm(total=len(cities), unit=" cities", leave=False, disable=None) as bar:
            complete([tour], chooser, solver, lambda *_: bar.update(tour.size - bar.n))
        return tour.order

    return build


def compile_search() -> None:
    """Compile it now, or load it, so that this counts against no time."""
    ring = np.arange(FEWEST_CITIES)
    improved(Cities(np.column_stack([np.cos(ring), np.sin(ring)])), ring, kicks=1)


def _searched(
    cities: Cities, build: Builder, seconds: float | None, seed: int, watch: Watch | None
) -> np.ndarray:
    if seconds == 0:
        return from_first(build(cities) if len(cities) > 1 else np.zeros(1, int))
    compile_search()
    usual = min(max(FEWEST_SECONDS, SECONDS_PER_CITY * len(cities)), MOST_SECONDS)
    deadline = time.monotonic() + (seconds or usual)
    kicks = inf if seconds else max(FEWEST_KICKS, KICKS_PER_CITY * len(cities))
    tour = build(cities) if len(cities) >= FEWEST_CITIES else np.arange(len(cities))

    def is_over(made: int, length: float) -> bool:
        return bool(watch and watch(made, length)) or time.monotonic() >= deadline

    return improved(cities, tour, kicks, seed=seed, watch=is_over)


def _checked(points: ArrayLike) -> Cities:
    with explained("The points must be pairs of numbers"):
        found = np.array(points, float)
    if found.ndim != 2 or found.shape[1] != 2 or not len(found):
        raise TetherError(f"The points must have the shape [cities, 2], not {list(found.shape)}.")
    if len(wrong := np.flatnonzero(~(abs(found) <= MAX_COORDINATE).all(1))):
        raise TetherError(f"Point {wrong[0]} is {found[wrong[0]]}, which is no place.")
    check_count(len(found), "The list of points")
    return Cities(found)
