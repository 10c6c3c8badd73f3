"""Lin and Kernighan's move: a chain of 2-opt moves that may lose on the way, if it gains in all.

Taking out one edge leaves a path. Each link of the chain joins the path's head to a near city and
cuts the edge before that city, which reverses the path's start. These reversals are only noted:
a city's rank on the path follows from the few ranks cut at. So a chain that comes to nothing, as
most do, costs the same in a tour of any size.
"""

from typing import NamedTuple

import numpy as np
from numba import uintp

from tether.compiled import helper, widened
from tether.routing.search.tour import Roads, Tour, along, edge, exchange, place_of, wrapped

DEPTH = 24
# How many first links are tried. Going back on later ones finds less than the kicks that it costs.
BREADTH = 3


class Chain(NamedTuple):
    """Room for one chain, by depth."""

    heads: np.ndarray
    joined: np.ndarray
    cuts: np.ndarray


def new_chain() -> Chain:
    """Return the room."""
    return Chain(*np.zeros((3, DEPTH + 1), np.int64))


@helper
def try_chain(roads: Roads, tour: Tour, chain: Chain, tail: int, way: int) -> float:
    """Start at one of a city's edges, make the first chain that gains, and return the gain."""
    chain.heads[0], first_merit = along(tour, tail, way), np.inf
    for _ in range(BREADTH):
        gain, best, best_depth = edge(roads, tail, chain.heads[0]), roads.tolerance, 0
        for depth in range(DEPTH):
            merit = _add_link(
                roads, tour, chain, depth, way, gain - best, np.inf if depth else first_merit
            )
            first_merit = first_merit if depth else merit
            if merit == -np.inf:
                break
            gain += merit
            closed = gain - edge(roads, chain.heads[depth + 1], tail)
            if closed > best:
                best, best_depth = closed, depth + 1
        for link in range(best_depth):
            exchange(tour, tail, chain.heads[link], chain.heads[link + 1], chain.joined[link])
        if best_depth:
            return best
        if first_merit == -np.inf:
            break
    return 0.0


@helper
def _add_link(
    roads: Roads, tour: Tour, chain: Chain, depth: int, way: int, reach: float, below: float
) -> float:
    """Add the link in reach that gains most, but less than `below`. Return its gain, or -inf."""
    count, first, head = len(tour.order), chain.heads[0], uintp(chain.heads[depth])
    best = -np.inf
    for road in range(roads.starts[head], roads.starts[head + uintp(1)]):
        city, added = widened(roads.ends[uintp(road)]), roads.lengths[uintp(road)]
        if added >= reach:
            break
        rank = wrapped(way * (place_of(tour, city) - place_of(tour, first)), count)
        for link in range(depth):
            rank = chain.cuts[link] - rank if rank <= chain.cuts[link] else rank
        if rank < 2 or rank == count - 1:
            continue
        earlier = rank - 1
        for link in range(depth - 1, -1, -1):
            cut = chain.cuts[uintp(link)]
            earlier = cut - earlier if earlier <= cut else earlier
        before = along(tour, first, way * earlier)
        merit = edge(roads, before, city) - added
        if best < merit < below and not _has_added(chain, depth, before, city):
            best = merit
            chain.heads[depth + 1], chain.joined[depth], chain.cuts[depth] = before, city, rank - 1
    return best


@helper
def _has_added(chain: Chain, depth: int, a: int, b: int) -> bool:
    for link in range(depth):
        head, joined = chain.heads[link], chain.joined[link]
        if (head == a and joined == b) or (head == b and joined == a):
            return True
    return False
