"""A tour in an array, changed by reversals that can be undone, and the cities to look at again."""

from typing import NamedTuple

import numpy as np
from numba import uintp

from tether.compiled import helper, widened
from tether.routing.search.distances import distance

JOURNAL = 2**14
# The places of `Tour.counts`.
NOTED, FIRST_WAITING, WAITING = range(3)


class Roads(NamedTuple):
    """The edges that a move may add. City `i` has `starts[i]` to `starts[i + 1]`, shortest first.

    In a path, the edge from the first city to the last stands for the rest of the tour.
    """

    points: np.ndarray
    metric: int
    starts: np.ndarray
    ends: np.ndarray
    lengths: np.ndarray
    is_path: bool
    tolerance: float


class Tour(NamedTuple):
    """The cities in order, and each city's place."""

    order: np.ndarray
    places: np.ndarray
    journal: np.ndarray  # The start and size of each reversal.
    queue: np.ndarray
    is_waiting: np.ndarray
    counts: np.ndarray


def new_tour(order: np.ndarray) -> Tour:
    """Return a tour in which every city waits for a first look."""
    cities, places = order.astype(np.int32), order.argsort().astype(np.int32)
    journal, counts = np.empty((JOURNAL, 2), np.int64), np.array([0, 0, len(order)])
    return Tour(cities, places, journal, cities.copy(), np.ones(len(order), bool), counts)


@helper
def edge(roads: Roads, a: int, b: int) -> float:
    """Return an edge's length. Nothing is ever gained by taking out that between a path's ends."""
    if roads.is_path and abs(a - b) == len(roads.points) - 1:
        return -np.inf
    return distance(roads.points, roads.metric, a, b)


@helper
def wrapped(place: int, count: int) -> int:
    """Return a place modulo `count`, if it is less than one round off. It saves a division."""
    place += count if place < 0 else 0
    return place - count if place >= count else place


@helper
def place_of(tour: Tour, city: int) -> int:
    """Return where a city is."""
    return widened(tour.places[uintp(city)])


@helper
def along(tour: Tour, city: int, steps: int) -> int:
    """Return the city so many places on, or back."""
    return widened(tour.order[uintp(wrapped(place_of(tour, city) + steps, len(tour.order)))])


@helper
def exchange(tour: Tour, a: int, b: int, c: int, d: int) -> None:
    """Replace the edges a-b and c-d, which point the same way round, with a-c and b-d."""
    count, start, end = len(tour.order), place_of(tour, b), place_of(tour, c)
    if wrapped(place_of(tour, a) + 1, count) != start:
        start, end = end, start
    size = wrapped(end - start, count) + 1
    if 2 * size > count:  # Reversing all the rest gives the same tour.
        start, size = wrapped(end + 1, count), count - size
    tour.journal[tour.counts[NOTED], 0], tour.journal[tour.counts[NOTED], 1] = start, size
    tour.counts[NOTED] += 1
    _reverse(tour, start, size)
    for city in (a, b, c, d):
        if not tour.is_waiting[city]:
            tour.is_waiting[city] = True
            tour.queue[wrapped(tour.counts[FIRST_WAITING] + tour.counts[WAITING], count)] = city
            tour.counts[WAITING] += 1


@helper
def next_waiting(tour: Tour) -> int:
    """Take the city that has waited longest."""
    city = widened(tour.queue[tour.counts[FIRST_WAITING]])
    tour.counts[FIRST_WAITING] = wrapped(tour.counts[FIRST_WAITING] + 1, len(tour.order))
    tour.counts[WAITING] -= 1
    tour.is_waiting[city] = False
    return city


@helper
def undo(tour: Tour) -> None:
    """Take back all that the journal has."""
    for entry in range(tour.counts[NOTED] - 1, -1, -1):
        _reverse(tour, tour.journal[entry, 0], tour.journal[entry, 1])


@helper
def _reverse(tour: Tour, left: int, size: int) -> None:
    order, places, count = tour.order, tour.places, len(tour.order)
    right = wrapped(left + size - 1, count)
    for _ in range(size // 2):
        a, b = order[uintp(left)], order[uintp(right)]
        order[uintp(left)], order[uintp(right)] = b, a
        places[uintp(a)], places[uintp(b)] = right, left
        left, right = 0 if left == count - 1 else left + 1, right - 1 if right else count - 1
