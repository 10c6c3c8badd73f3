"""Running the local search on a tour or a path."""

from collections.abc import Callable
from itertools import permutations

import numpy as np

from tether.routing.cities import Cities, as_path, from_first
from tether.routing.search.chains import new_chain
from tether.routing.search.moves import FEWEST_CITIES, improve
from tether.routing.search.roads import roads_of
from tether.routing.search.tour import WAITING, new_tour

_KICKS_AT_ONCE = 200
_WALK = 25

# Gets the kicks made and the length, now and then, and returns True to end the search.
Watch = Callable[[int, float], bool | None]


def improved(
    cities: Cities,
    start: np.ndarray,
    kicks: float,
    *,
    seed: int = 0,
    is_path: bool = False,
    watch: Watch | None = None,
) -> np.ndarray:
    """Return a tour, from city 0, that is no longer than `start`. A path ends at the last city."""
    if len(cities) < FEWEST_CITIES:
        return _best_of_all(cities, is_path)
    roads, tour, chain = roads_of(cities, is_path), new_tour(start), new_chain()
    draws, length, made = np.random.default_rng(seed), cities.length(start), 0
    while tour.counts[WAITING] or made < kicks:
        count = 0 if tour.counts[WAITING] else int(min(_KICKS_AT_ONCE, kicks - made))
        starts = draws.integers(len(cities), size=count)
        length -= improve(
            roads, tour, chain, starts, draws.integers(0, 256, (count, 3, _WALK), "B")
        )
        made += count
        if watch and watch(made, length):
            break
    return (as_path if is_path else from_first)(tour.order.astype(np.int64))


def _best_of_all(cities: Cities, is_path: bool) -> np.ndarray:
    every = list(range(len(cities)))
    inner, end = (every[1:-1], every[1:][-1:]) if is_path else (every[1:], [])
    return min((np.array([0, *some, *end]) for some in permutations(inner)), key=cities.length)
