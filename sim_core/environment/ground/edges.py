"""The ground's edges as wall segments, each with the heights at which it holds."""

import math

import numpy as np

from ...base import jit
from ...base.arrays import Floats, Ints
from .raster import edge_points
from .surfaces import Surfaces

_FIRST_CAPACITY = 2**21  # points
_TOLERANCE = 0.35  # times the detail
# Shares of the headroom. Between them, an edge never reaches the storey above or below.
_MAX_RISE, _REACH = 0.2, 0.45


def find_edges(surfaces: Surfaces) -> Floats:
    """Returns rows of (start x, start y, end x, end y, lowest and highest height of the feet it stops)."""
    capacity, count = -1, _FIRST_CAPACITY
    while count > capacity:
        capacity, points, ids = count, np.empty((count, 3)), np.empty((count, 2), np.int64)
        count = edge_points(surfaces, points, ids)
    if not count:
        return np.zeros((0, 6))
    point_ids, next_ids = ids[:count].T
    order = np.argsort(point_ids)
    following = order[np.searchsorted(point_ids, next_ids, sorter=order).clip(0, count - 1)]
    following[point_ids[following] != next_ids] = -1
    tolerance, max_rise = _TOLERANCE * surfaces.detail, _MAX_RISE * surfaces.headroom
    edges = _simplify_chains(points[:count], following, tolerance, max_rise)
    reach = max(_REACH * surfaces.headroom, surfaces.step)
    return edges + np.array([0, 0, 0, 0, -reach, reach])


@jit.kernel()
def _simplify_chains(points: Floats, following: Ints, tolerance: float, max_rise: float) -> Floats:
    """Turns each chain of points into few segments, by Douglas and Peucker's method."""
    edges, count = np.empty((len(points), 6)), 0
    chain, is_done = np.empty(len(points) + 1, np.int64), np.zeros(len(points), np.bool_)
    ends = np.empty(len(points) + 1, np.int64)
    for point in range(len(points)):
        length = 0
        while point >= 0:
            chain[length] = point
            length += 1
            if is_done[point]:
                break
            is_done[point], point = True, following[point]
        first, ends[0], waiting = 0, length - 1, int(length > 1)
        while waiting:
            last = ends[waiting - 1]
            start, end = points[chain[first]], points[chain[last]]
            run, rise = end[0] - start[0], end[1] - start[1]
            worst, split, low, high = tolerance, -1, min(start[2], end[2]), max(start[2], end[2])
            for entry in range(first + 1, last):
                between = points[chain[entry]]
                x, y, z = between[0] - start[0], between[1] - start[1], between[2]
                share = min(max((x * run + y * rise) / max(run * run + rise * rise, 1e-18), 0.0), 1.0)
                distance = math.sqrt((x - share * run) ** 2 + (y - share * rise) ** 2)
                low, high = min(low, z), max(high, z)
                if distance > worst:
                    worst, split = distance, entry
            if split < 0 and high - low > max_rise and last - first > 1:
                split = (first + last) // 2
            if split >= 0:
                ends[waiting] = split
                waiting += 1
            else:
                edge = edges[count]
                edge[0], edge[1], edge[2], edge[3] = start[0], start[1], end[0], end[1]
                edge[4], edge[5] = low, high
                first, count, waiting = last, count + 1, waiting - 1
    return edges[:count]
