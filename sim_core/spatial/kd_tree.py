"""A k-d tree that is an order of its points: a range of them splits in the middle, along one axis."""

from typing import NamedTuple

import numpy as np

from ..base import jit
from ..base.arrays import Floats, Ints

LEAF = 16
DEEPEST = 64


class PointTree(NamedTuple):
    points: Floats
    members: Ints
    # At a range's middle: no point before it is beyond the split, and none from there on is short of it.
    axes: Ints
    splits: Floats


def tree_of(members: Ints, positions: Floats) -> PointTree:
    count = len(members)
    tree = PointTree(
        np.empty((count, 3)), np.empty(count, np.int64), np.empty(count, np.int64), np.empty(count)
    )
    _build(np.array(positions, np.float64), np.array(members, np.int64), tree)
    return tree


def twigs_of(count: int, most: int) -> Ints:
    """Where the ranges of one depth start, which have no more than so many points; and the last one's end."""
    edges = np.array([0, count])
    while edges[-1] - edges[-2] > most:
        halved = np.repeat(edges, 2)
        edges = (halved[1:] + halved[:-1]) // 2
    return edges


@jit.kernel()
def _build(positions: Floats, members: Ints, tree: PointTree) -> None:
    order, keys = np.empty(len(members), np.uint32), np.empty(len(members))
    for point in range(len(members)):
        order[point] = point
    ranges = np.empty((DEEPEST, 2), np.int64)
    ranges[0, 0], ranges[0, 1], waiting = 0, len(members), 1
    while waiting:
        waiting -= 1
        first, stop = ranges[waiting, 0], ranges[waiting, 1]
        while stop - first > LEAF:
            middle, axis = (first + stop) >> 1, _widest_axis(positions, order, first, stop)
            for point in range(first, stop):
                keys[np.uint32(point)] = positions[order[np.uint32(point)], axis]
            tree.axes[middle], tree.splits[middle] = axis, _select(keys, order, first, stop, middle)
            ranges[waiting, 0], ranges[waiting, 1] = middle, stop
            stop, waiting = middle, waiting + 1
    for point in range(len(members)):
        tree.members[point] = members[order[point]]
        for part in range(3):
            tree.points[point, part] = positions[order[point], part]


@jit.helper
def _widest_axis(positions: Floats, order: Ints, first: int, stop: int) -> np.uint32:
    low_x = low_y = low_z = np.inf
    high_x = high_y = high_z = -np.inf
    # A sample of a long range tells as well.
    for point in range(first, stop, 1 + (stop - first) // 32):
        at = order[np.uint32(point)]
        x, y, z = positions[at, 0], positions[at, 1], positions[at, 2]
        low_x, low_y, low_z = min(low_x, x), min(low_y, y), min(low_z, z)
        high_x, high_y, high_z = max(high_x, x), max(high_y, y), max(high_z, z)
    x, y, z = high_x - low_x, high_y - low_y, high_z - low_z
    return np.uint32(2 if z > max(x, y) else 1 if y > x else 0)


@jit.helper
def _select(keys: Floats, order: Ints, first: int, stop: int, middle: int) -> float:
    """Parts both arrays at `middle`, and gives a key between the halves."""
    while True:
        one, two, three = keys[first], keys[(first + stop) >> 1], keys[stop - 1]
        pivot = max(min(one, two), min(max(one, two), three))
        edge = _parted(keys, order, first, stop, pivot, False)
        if edge == first:
            # Many may be level with it.
            edge = _parted(keys, order, first, stop, pivot, True)
            if edge >= middle or edge == first:
                return float(pivot)
        if edge == middle:
            return float(pivot)
        first, stop = (edge, stop) if edge < middle else (first, edge)


@jit.helper
def _parted(keys: Floats, order: Ints, first: int, stop: int, pivot: float, with_equal: bool) -> int:
    """Puts the smaller keys first, and gives where they end. It has no branch to guess wrongly."""
    edge = first
    for point in range(first, stop):
        here, there = np.uint32(point), np.uint32(edge)
        key, entry = keys[here], order[here]
        keys[here], order[here] = keys[there], order[there]
        keys[there], order[there] = key, entry
        edge += int(key <= pivot if with_equal else key < pivot)
    return edge
