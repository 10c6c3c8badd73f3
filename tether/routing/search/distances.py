"""The length of an edge, by each of TSPLIB's rules and unrounded."""

import math

import numpy as np

from tether.compiled import helper, kernel

# The first four take x and y, and the others latitude and longitude in radians.
PLANE, EUC_2D, CEIL_2D, ATT, GEO, SPHERE = range(6)
_TSPLIB_RADIUS, _MEAN_RADIUS = 6378.388, 6371.0088


@helper
def distance(points: np.ndarray, metric: int, a: int, b: int) -> float:
    """Return the length of the edge between two cities."""
    first, second = np.uintp(a), np.uintp(b)
    dx, dy = points[first, 0] - points[second, 0], points[first, 1] - points[second, 1]
    if metric >= GEO:
        return _around_the_world(metric, dx, dy, points[first, 0] + points[second, 0])
    if metric == ATT:
        return np.ceil(math.sqrt((dx * dx + dy * dy) / 10))
    straight = math.sqrt(dx * dx + dy * dy)
    if metric == EUC_2D:
        return np.floor(straight + 0.5)
    return np.ceil(straight) if metric == CEIL_2D else straight


@helper
def _around_the_world(metric: int, north: float, east: float, latitudes: float) -> float:
    q1, q2, q3 = math.cos(east), math.cos(north), math.cos(latitudes)
    if metric == GEO:
        cosine = ((1 + q1) * q2 - (1 - q1) * q3) / 2
        return np.floor(_TSPLIB_RADIUS * math.acos(max(-1.0, min(cosine, 1.0))) + 1)
    # The haversine, which unlike the cosine is exact for near places.
    squared = math.sin(north / 2) ** 2 + (q2 + q3) / 2 * math.sin(east / 2) ** 2
    return 2 * _MEAN_RADIUS * math.asin(math.sqrt(max(0.0, min(squared, 1.0))))


@kernel
def distances(
    points: np.ndarray, metric: int, a: np.ndarray, b: np.ndarray, out: np.ndarray
) -> None:
    """Fill in the length of each edge."""
    for edge in range(len(a)):
        out[edge] = distance(points, metric, a[edge], b[edge])
