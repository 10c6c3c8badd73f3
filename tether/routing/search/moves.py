"""Or-opt, the descent to a local optimum, and the kicks that leave one."""

import numpy as np
from numba import uintp

from tether.compiled import helper, kernel, widened
from tether.routing.search.chains import DEPTH, Chain, try_chain
from tether.routing.search.tour import (
    JOURNAL,
    NOTED,
    WAITING,
    Roads,
    Tour,
    along,
    edge,
    exchange,
    next_waiting,
    place_of,
    undo,
    wrapped,
)

LONGEST_MOVED = 3
# Moving a stretch needs this many cities in all.
FEWEST_CITIES = 8


@kernel
def improve(roads: Roads, tour: Tour, chain: Chain, starts: np.ndarray, turns: np.ndarray) -> float:
    """Descend while cities wait, and return the gain. Then kick at each of `starts`.

    A kick cuts the tour at four near cities, which `turns` lead to, [starts, 3, steps]. It is kept
    if the descent from it loses nothing.
    """
    tour.counts[NOTED] = 0
    total, corners = _descend(roads, tour, chain), np.empty(4, np.int64)
    for kick in range(len(starts)):
        tour.counts[NOTED], corners[0] = 0, starts[kick]
        for corner in range(1, 4):
            corners[corner] = _walk(roads, corners[corner - 1], turns[kick, corner - 1])
        gain = _double_bridge(roads, tour, corners)
        gain += _descend(roads, tour, chain) if tour.counts[NOTED] else 0.0
        if gain >= 0:
            total += gain
        else:
            undo(tour)
    return total


@helper
def _descend(roads: Roads, tour: Tour, chain: Chain) -> float:
    """Make moves that gain until no city waits, or the journal is full."""
    total = 0.0
    while tour.counts[WAITING] and tour.counts[NOTED] < JOURNAL - DEPTH:
        city = next_waiting(tour)
        for way in range(1, -2, -2):
            gain = try_chain(roads, tour, chain, city, way)
            gain = gain if gain else _try_or_opt(roads, tour, city, way)
            total += gain
            if gain:
                break
    return total


@helper
def _try_or_opt(roads: Roads, tour: Tour, first: int, way: int) -> float:
    """Move a short stretch, either way round, so that its first city joins a near one."""
    before, count = along(tour, first, -way), len(tour.order)
    for size in range(1, LONGEST_MOVED + 1):
        last, after = along(tour, first, way * (size - 1)), along(tour, first, way * size)
        freed = edge(roads, before, first) + edge(roads, last, after) - edge(roads, before, after)
        for road in range(roads.starts[first], roads.starts[first + 1]):
            if roads.lengths[road] >= freed:
                break
            city = widened(roads.ends[road])
            rank = wrapped(way * (place_of(tour, city) - place_of(tour, first)), count)
            for side in range(1, -2, -2):
                if min(rank, rank + side) < size or rank + side == count:
                    continue
                other = along(tour, city, way * side)
                gain = freed - roads.lengths[road] + edge(roads, city, other)
                gain -= edge(roads, last, other)
                if gain > roads.tolerance:
                    left, right = (city, other) if side == 1 else (other, city)
                    exchange(tour, before, first, left, right)
                    exchange(tour, before, left, after, last)
                    if side == 1:
                        exchange(tour, left, last, first, right)
                    return gain
    return 0.0


@helper
def _walk(roads: Roads, city: int, turns: np.ndarray) -> int:
    for step in range(len(turns)):
        start, end = roads.starts[uintp(city)], roads.starts[uintp(city + 1)]
        city = widened(roads.ends[uintp(start + (turns[step] * (end - start) >> 8))])
    return city


@helper
def _double_bridge(roads: Roads, tour: Tour, corners: np.ndarray) -> float:
    """Cut after four cities, and swap the first and third stretch, which no chain can take back."""
    for _ in range(3):
        for n in range(3):
            if place_of(tour, corners[n]) > place_of(tour, corners[n + 1]):
                corners[n], corners[n + 1] = corners[n + 1], corners[n]
    a, b, c, d = corners[0], corners[1], corners[2], corners[3]
    forward = np.int64(1)
    a2, b2 = along(tour, a, forward), along(tour, b, forward)
    c2, d2 = along(tour, c, forward), along(tour, d, forward)
    cut = edge(roads, a, a2) + edge(roads, b, b2) + edge(roads, c, c2) + edge(roads, d, d2)
    if a == b or b == c or c == d or cut == -np.inf:
        return 0.0
    exchange(tour, a, a2, d, d2)
    exchange(tour, a, d, c2, c)
    exchange(tour, d, c, b2, b)
    exchange(tour, c, b, a2, d2)
    return cut - edge(roads, a, c2) - edge(roads, d, b2) - edge(roads, c, a2) - edge(roads, b, d2)
