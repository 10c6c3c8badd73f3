"""The cities of one instance, and the length of a tour through them."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy.spatial import KDTree

from tether.errors import TetherError
from tether.routing.search.distances import GEO, PLANE, SPHERE, distances


@dataclass(frozen=True)
class Cities:
    """Points, [cities, 2], under one of the metrics of search/distances.py."""

    points: np.ndarray
    metric: int = PLANE

    def __len__(self) -> int:
        return len(self.points)

    def only(self, cities: np.ndarray) -> Self:
        """Keep some, in this order."""
        return replace(self, points=self.points[cities])

    def lengths(self, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        """Return the length of the edge from each of `a` to each of `b`."""
        points, found = np.ascontiguousarray(self.points, float), np.empty(len(a))
        distances(points, self.metric, a.astype(np.int64), b.astype(np.int64), found)
        return found

    def length(self, tour: np.ndarray) -> float:
        """Return a closed tour's length, once it is seen to visit each city once."""
        if not np.array_equal(np.sort(tour), np.arange(len(self))):
            raise TetherError(f"This tour does not visit each of the {len(self):,} cities once.")
        edges = self.lengths(tour, np.roll(tour, 1))[len(self) == 1 :]
        is_rounded = self.metric not in (PLANE, SPHERE)
        return int(edges.astype(np.int64).sum()) if is_rounded else float(edges.sum())

    @cached_property
    def flat(self) -> np.ndarray:
        """The points in the unit square, by one factor for both axes, and north up."""
        return in_unit_square(self.points[:, ::-1] if self.metric >= GEO else self.points)

    def nearest(self, count: int) -> np.ndarray:
        """Return each city's nearest others, nearest first. There may be fewer than `count`."""
        places, count = self.flat, min(count, len(self) - 1)
        if self.metric >= GEO:
            north, east = self.points.T
            ring = np.cos(north)
            places = np.column_stack([ring * np.cos(east), ring * np.sin(east), np.sin(north)])
        found = KDTree(places).query(places, list(range(1, count + 2)))[1]
        # Among cities on one spot, a city need not come first in its own list, or at all.
        is_other = found != np.arange(len(self))[:, None]
        is_other[is_other.all(1), -1] = False
        return found[is_other].reshape(len(self), count)


def in_unit_square(points: np.ndarray) -> np.ndarray:
    """Shift and scale each set of points, [..., points, 2], until its longer side is 0 to 1."""
    shifted = points - points.min(-2, keepdims=True)
    sides = shifted.max((-2, -1), keepdims=True)
    return shifted / np.where(sides, sides, 1)


def from_first(tour: np.ndarray) -> np.ndarray:
    """Return the same tour, from city 0."""
    return np.roll(tour, -tour.argmin())


def as_path(tour: np.ndarray) -> np.ndarray:
    """Cut a tour at its edge between the first city and the last."""
    tour = from_first(tour)
    return tour if tour[-1] == len(tour) - 1 else np.roll(tour[::-1], 1)
