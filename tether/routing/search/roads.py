"""The few edges that a good tour is likely to use, and a first tour from the shortest."""

import numpy as np
from scipy.sparse import coo_array
from scipy.spatial import Delaunay

from tether.routing.cities import Cities
from tether.routing.search.tour import Roads

NEAREST = 6


def roads_of(cities: Cities, is_path: bool = False) -> Roads:
    """Join each city to its nearest, and by Delaunay's triangles, which also join the clusters."""
    count, nearest = len(cities), cities.nearest(NEAREST)
    # Joggled, as cities on a line or a grid have no one triangulation.
    triangles = Delaunay(cities.flat, qhull_options="QJ Qbb").simplices
    a = np.concatenate([np.arange(count).repeat(nearest.shape[1]), triangles.ravel()])
    b = np.concatenate([nearest.ravel(), np.roll(triangles, 1, axis=1).ravel()])
    graph = coo_array((np.ones(len(a), bool), (a, b)), shape=(count, count))
    graph = (graph + graph.T).tocsr()
    a, b = np.arange(count).repeat(np.diff(graph.indptr)), graph.indices
    lengths = cities.lengths(a, b)
    order = np.lexsort([lengths, a])
    starts, ends = graph.indptr.astype(np.int64), b[order].astype(np.int32)
    points = np.ascontiguousarray(cities.points, float)
    # A gain must be more than rounding, or moves could go round in circles.
    return Roads(
        points, cities.metric, starts, ends, lengths[order], is_path, 1e-14 * lengths.max()
    )


def greedy_tour(cities: Cities) -> np.ndarray:
    """Take the shortest edges that close no loop and give no city a third."""
    count = len(cities)
    links: list[list[int]] = [[] for _ in range(count)]
    far_end, loose, edges = list(range(count)), np.arange(count), 0
    while edges < count - 1:
        nearest = cities.only(loose).nearest(NEAREST)
        starts, ends = loose.repeat(nearest.shape[1]), loose[nearest.ravel()]
        order = cities.lengths(starts, ends).argsort(kind="stable")
        for a, b in zip(starts[order].tolist(), ends[order].tolist(), strict=True):
            if len(links[a]) < 2 and len(links[b]) < 2 and far_end[a] != b:
                links[a].append(b)
                links[b].append(a)
                first, last = far_end[a], far_end[b]
                far_end[first], far_end[last], edges = last, first, edges + 1
        loose = np.array([city for city in loose.tolist() if len(links[city]) < 2])
    tour, previous = [int(loose[0])], -1
    while len(tour) < count:
        following = next(city for city in links[tour[-1]] if city != previous)
        previous = tour[-1]
        tour.append(following)
    return np.array(tour)
