"""An implicit k-d tree: its points are ordered so that each range splits at its midpoint, along one axis."""

from typing import NamedTuple

import numpy as np

from ..base import jit
from ..base.arrays import Floats, Ints

LEAF_SIZE = 16
MAX_DEPTH = 64


class KdTree(NamedTuple):
    points: Floats
    members: Ints  # the id of each point
    # Both are indexed by a range's midpoint: points before it are <= the split, and the others >= it.
    axes: Ints
    splits: Floats


def build_kd_tree(members: Ints, positions: Floats) -> KdTree:
    count = len(members)
    tree = KdTree(np.empty((count, 3)), np.empty(count, np.int64), np.empty(count, np.int64), np.empty(count))
    _build(np.array(positions, np.float64), np.array(members, np.int64), tree)
    return tree


def subtree_bounds(count: int, max_points: int) -> Ints:
    """Returns the boundaries of the largest equal-depth subtrees that have at most `max_points` each."""
    bounds = np.array([0, count])
    while bounds[-1] - bounds[-2] > max_points:
        halved = np.repeat(bounds, 2)
        bounds = (halved[1:] + halved[:-1]) // 2
    return bounds


@jit.kernel()
def _build(positions: Floats, members: Ints, tree: KdTree) -> None:
    order, keys = np.empty(len(members), np.uint32), np.empty(len(members))
    for point in range(len(members)):
        order[point] = point
    ranges = np.empty((MAX_DEPTH, 2), np.int64)
    ranges[0, 0], ranges[0, 1], pending = 0, len(members), 1
    while pending:
        pending -= 1
        first, stop = ranges[pending, 0], ranges[pending, 1]
        while stop - first > LEAF_SIZE:
            middle, axis = (first + stop) >> 1, _widest_axis(positions, order, first, stop)
            for point in range(first, stop):
                keys[np.uint32(point)] = positions[order[np.uint32(point)], axis]
            tree.axes[middle], tree.splits[middle] = axis, _quickselect(keys, order, first, stop, middle)
            ranges[pending, 0], ranges[pending, 1] = middle, stop
            stop, pending = middle, pending + 1
    for point in range(len(members)):
        tree.members[point] = members[order[point]]
        for coordinate in range(3):
            tree.points[point, coordinate] = positions[order[point], coordinate]


@jit.helper
def _widest_axis(positions: Floats, order: Ints, first: int, stop: int) -> np.uint32:
    low_x = low_y = low_z = np.inf
    high_x = high_y = high_z = -np.inf
    # A sample of a long range is enough to choose the axis.
    for point in range(first, stop, 1 + (stop - first) // 32):
        at = order[np.uint32(point)]
        x, y, z = positions[at, 0], positions[at, 1], positions[at, 2]
        low_x, low_y, low_z = min(low_x, x), min(low_y, y), min(low_z, z)
        high_x, high_y, high_z = max(high_x, x), max(high_y, y), max(high_z, z)
    x, y, z = high_x - low_x, high_y - low_y, high_z - low_z
    return np.uint32(2 if z > max(x, y) else 1 if y > x else 0)


@jit.helper
def _quickselect(keys: Floats, order: Ints, first: int, stop: int, middle: int) -> float:
    """Partitions both arrays at `middle`, and returns a key that separates the halves."""
    while True:
        one, two, three = keys[first], keys[(first + stop) >> 1], keys[stop - 1]
        pivot = max(min(one, two), min(max(one, two), three))
        boundary = _partition(keys, order, first, stop, pivot, False)
        if boundary == first:
            # Many keys may equal the pivot.
            boundary = _partition(keys, order, first, stop, pivot, True)
            if boundary >= middle or boundary == first:
                return float(pivot)
        if boundary == middle:
            return float(pivot)
        first, stop = (boundary, stop) if boundary < middle else (first, boundary)


@jit.helper
def _partition(keys: Floats, order: Ints, first: int, stop: int, pivot: float, with_equal: bool) -> int:
    """Moves the keys below the pivot to the front without branching, and returns where they end."""
    boundary = first
    for point in range(first, stop):
        here, there = np.uint32(point), np.uint32(boundary)
        key, entry = keys[here], order[here]
        keys[here], order[here] = keys[there], order[there]
        keys[there], order[there] = key, entry
        boundary += int(key <= pivot if with_equal else key < pivot)
    return boundary
