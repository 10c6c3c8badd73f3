"""Sub-solvers that need no training.

A sub-solver takes fragments, [fragments, cities, 2], and returns an order for each that keeps the
first and the last city where they are.
"""

from collections.abc import Callable

import numpy as np

from tether.routing.cities import Cities
from tether.routing.search.driver import improved

Solver = Callable[[np.ndarray], np.ndarray]
KICKS_PER_CITY = 0.5


def path_lengths(points: np.ndarray, orders: np.ndarray | None = None) -> np.ndarray:
    """Return the length of each path, in the given order or else as it stands."""
    if orders is not None:
        points = np.take_along_axis(points, orders[..., None], -2)
    return np.linalg.norm(np.diff(points, axis=-2), axis=-1).sum(-1)


def greedy(points: np.ndarray) -> np.ndarray:
    """Go always to the nearest city that is left."""
    gaps, (count, size) = _gaps(points), points.shape[:2]
    rows, orders = np.arange(count), np.tile(np.arange(size), (count, 1))
    gaps[:, :, [0, -1]] = np.inf
    for place in range(1, size - 1):
        orders[:, place] = gaps[rows, orders[:, place - 1]].argmin(1)
        gaps[rows, :, orders[:, place]] = np.inf
    return orders


def farthest_insertion(points: np.ndarray) -> np.ndarray:
    """Take the city farthest from the path, and put it where it adds least."""
    gaps, (count, size) = _gaps(points), points.shape[:2]
    rows, orders = np.arange(count)[:, None], np.tile([0, size - 1], (count, 1))
    away = gaps[:, [0, -1]].min(1)
    for held in range(2, size):
        away[rows, orders] = -1
        city = away.argmax(1)[:, None]
        reach = gaps[rows, city, orders]
        added = reach[:, :-1] + reach[:, 1:] - gaps[rows, orders[:, :-1], orders[:, 1:]]
        places, slot = np.arange(held + 1), added.argmin(1)[:, None] + 1
        orders = np.where(places == slot, city, orders[rows, places - (places >= slot)])
        away = np.minimum(away, gaps[rows, city][:, 0])
    return orders


def local_search(points: np.ndarray) -> np.ndarray:
    """Improve on farthest insertion with the moves and kicks of search/."""
    kicks, starts = round(KICKS_PER_CITY * points.shape[1]), farthest_insertion(points)
    pairs = zip(points, starts, strict=True)
    return np.stack([improved(Cities(own), start, kicks, is_path=True) for own, start in pairs])


def _gaps(points: np.ndarray) -> np.ndarray:
    x, y = np.moveaxis(points, -1, 0)
    return np.sqrt((x[:, :, None] - x[:, None]) ** 2 + (y[:, :, None] - y[:, None]) ** 2)
