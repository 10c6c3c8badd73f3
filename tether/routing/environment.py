"""Tours that grow by a fragment at a time.

A step aims at a point. It gathers unvisited cities by the tour's nearest edge, adds a stretch of
the tour, and lets a sub-solver order them all between that stretch's ends. The tour is a linked
list and neighbours come from a k-d tree, so nothing grows with the square of the cities.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numba import njit

from tether.routing.cities import Cities, in_unit_square
from tether.routing.settings import FragmentSettings
from tether.routing.solvers import Solver, path_lengths

FEATURES, VISITED = 8, 2
UNVISITED = -1


class GrowingTour:
    """A closed tour through some of the points, which lie in the unit square."""

    def __init__(self, points: np.ndarray, settings: FragmentSettings) -> None:
        self.points = np.ascontiguousarray(points, float)
        self._settings = settings
        self._neighbours = Cities(points).nearest(settings.neighbours).astype(np.int32)
        self._following, self._preceding = np.zeros((2, len(points)), np.int64)
        # The step at which each city came in.
        self.added_at = np.full(len(points), UNVISITED)
        self.steps, self.size = 0, 0
        first = np.array([0, self._neighbours[0, 0], 0])
        self._link(first)
        self.length = float(path_lengths(self.points[first]))

    @property
    def is_complete(self) -> bool:
        """Whether it has every city."""
        return self.size == len(self.points)

    @property
    def order(self) -> np.ndarray:
        """Its cities, from city 0."""
        return _stretch(self._following, self._preceding, 0, 0, self.size)

    def spacing(self, cities: np.ndarray) -> float:
        """Return the sum of some cities' mean distances to their nearest few."""
        near = self.points[self._neighbours[cities, :3]] - self.points[cities, None]
        return float(np.linalg.norm(near, axis=-1).mean(1).sum())

    def features(self) -> np.ndarray:
        """Return each city's place, two flags (visited, frontier), and its next and last."""
        features = np.zeros((len(self.points), FEATURES), np.float32)
        _describe(
            self.points, self.added_at, self._neighbours, self._following, self._preceding, features
        )
        return features

    def fragment_at(self, aim: np.ndarray) -> tuple[np.ndarray, int]:
        """Return the cities that a step takes, with the ends first and last, and its anchor."""
        settings, points, added_at = self._settings, self.points, self.added_at
        new = np.empty(0, np.int64)
        if self.is_complete:
            anchor = _nearest(points, added_at, True, aim)
        else:
            anchor = _nearest(
                points, added_at, True, points[_nearest(points, added_at, False, aim)]
            )
            root = _nearest(points, added_at, False, points[anchor])
            most = max(settings.new, settings.size - self.size)
            new = _gather(self._neighbours, added_at, root, most)
        count = min(settings.size - len(new), self.size)
        old = _stretch(self._following, self._preceding, anchor, count // 2, count)
        return np.concatenate([old[: count // 2], new, old[count // 2 :]]), anchor

    def replace(self, fragment: np.ndarray, order: np.ndarray) -> float:
        """Put a fragment in, and return how much shorter the tour is. No new city, no loss."""
        path, is_old = fragment[order], self.added_at[fragment] != UNVISITED
        gain = float(path_lengths(self.points[fragment[is_old]]) - path_lengths(self.points[path]))
        if is_old.all() and gain <= 0:
            return 0.0
        self.steps += 1
        self._link(path)
        self.length -= gain
        return gain

    def _link(self, path: np.ndarray) -> None:
        self._following[path[:-1]], self._preceding[path[1:]] = path[1:], path[:-1]
        new = np.unique(path[self.added_at[path] == UNVISITED])
        self.added_at[new] = self.steps
        self.size += len(new)


@dataclass(frozen=True)
class Move:
    """What a step did to one tour."""

    fragment: np.ndarray  # Its points, as the solver got them.
    order: np.ndarray
    anchor: np.ndarray
    new_cities: np.ndarray
    gain: float


# Names a point in the unit square for each tour.
Chooser = Callable[[Sequence[GrowingTour]], np.ndarray]


def step(tours: Sequence[GrowingTour], aims: np.ndarray, solver: Solver) -> list[Move]:
    """Take a step in each tour. Fragments of one size go to the solver together."""
    taken = [tour.fragment_at(aim) for tour, aim in zip(tours, aims.astype(float), strict=True)]
    by_size, moves = defaultdict(list), {}
    for row, (fragment, _) in enumerate(taken):
        by_size[len(fragment)].append(row)
    for rows in by_size.values():
        points = np.stack([tours[row].points[taken[row][0]] for row in rows])
        for row, own, order in zip(rows, points, solver(in_unit_square(points)), strict=True):
            tour, (fragment, anchor) = tours[row], taken[row]
            new = fragment[tour.added_at[fragment] == UNVISITED]
            moves[row] = Move(own, order, tour.points[anchor], new, tour.replace(fragment, order))
    return [moves[row] for row in range(len(tours))]


def complete(
    tours: Sequence[GrowingTour],
    chooser: Chooser,
    solver: Solver,
    watch: Callable[[Sequence[GrowingTour], list[Move]], object] | None = None,
) -> None:
    """Step until every tour has all its cities."""
    while left := [tour for tour in tours if not tour.is_complete]:
        moves = step(left, chooser(left), solver)
        if watch:
            watch(left, moves)


def rework(
    tours: Sequence[GrowingTour], steps: int, solver: Solver, draws: np.random.Generator
) -> None:
    """Take improvement steps: solve the stretch round a random city again, and keep any gain."""
    for _ in range(steps):
        step(tours, np.stack([draws.choice(tour.points) for tour in tours]), solver)


def random_points(draws: np.random.Generator) -> Chooser:
    """Aim anywhere."""
    return lambda tours: draws.random((len(tours), 2))


def random_cities(draws: np.random.Generator) -> Chooser:
    """Aim at any unvisited city."""
    return lambda tours: np.stack([draws.choice(t.points[t.added_at == UNVISITED]) for t in tours])


@njit(cache=True)
def _nearest(points: np.ndarray, added_at: np.ndarray, is_visited: bool, aim: np.ndarray) -> int:
    nearest, least = 0, np.inf
    for city in range(len(points)):
        squared = (points[city, 0] - aim[0]) ** 2 + (points[city, 1] - aim[1]) ** 2
        if squared < least and (added_at[city] != UNVISITED) == is_visited:
            nearest, least = city, squared
    return nearest


@njit(cache=True)
def _gather(neighbours: np.ndarray, added_at: np.ndarray, root: int, most: int) -> np.ndarray:
    """Search breadth first through unvisited cities."""
    found, is_found = np.full(most, root), np.zeros(len(added_at), np.bool_)
    count, explored, is_found[root] = 1, 0, True
    while explored < count < most:
        for city in neighbours[found[explored]]:
            if count < most and added_at[city] == UNVISITED and not is_found[city]:
                found[count], is_found[city] = city, True
                count += 1
        explored += 1
    return found[:count]


@njit(cache=True)
def _stretch(
    following: np.ndarray, preceding: np.ndarray, city: int, back: int, count: int
) -> np.ndarray:
    for _ in range(back):
        city = preceding[city]
    cities = np.empty(count, np.int64)
    for place in range(count):
        cities[place], city = city, following[city]
    return cities


@njit(cache=True)
def _describe(
    points: np.ndarray,
    added_at: np.ndarray,
    neighbours: np.ndarray,
    following: np.ndarray,
    preceding: np.ndarray,
    features: np.ndarray,
) -> None:
    for city in range(len(points)):
        own = features[city]
        own[0], own[1] = points[city, 0], points[city, 1]
        if added_at[city] != UNVISITED:
            own[VISITED] = 1
            for other in neighbours[city]:
                if added_at[other] == UNVISITED:
                    own[3] = 1
                    break
            own[4], own[5] = points[following[city], 0], points[following[city], 1]
            own[6], own[7] = points[preceding[city], 0], points[preceding[city], 1]
