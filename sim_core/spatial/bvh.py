"""Triangles in a tree of boxes, for rays and nearest points.

The tree is complete: the children of box n are 2n and 2n + 1, and each leaf holds as many triangles.
"""

import math
from typing import NamedTuple, TypeAlias

import numpy as np

from ..base import jit
from ..base.arrays import Floats

_LEAF = 6  # triangles, at most
_DEEPEST = 64
_OVERLAP = 1e-9  # of a triangle's sides, so that no ray slips between two
_TOUCHING = 1e-12

Vector: TypeAlias = tuple[float, float, float]


class Tree(NamedTuple):
    boxes: Floats  # rows of (lowest x, y, z, highest x, y, z); the root is the second
    triangles: Floats  # rows of a corner and the ways to the other two


def tree_of(corners: Floats) -> Tree:
    """`corners` is triangles x 3 x 3, and not empty. Any further columns end the triangles' rows."""
    leaves = 2 ** math.ceil(math.log2(max(len(corners) / _LEAF, 1)))
    spare = -len(corners) % leaves
    # Those to spare are single points, which no ray hits.
    corners = np.concatenate([corners, corners[np.arange(spare) * len(corners) // max(spare, 1)][:, [0] * 3]])
    middles, order, parts = corners[:, :, :3].mean(axis=1).T.copy(), np.arange(len(corners)), 1
    while parts < leaves:
        own = middles[:, order].reshape(3, parts, -1)
        along = own[np.ptp(own, axis=2).argmax(axis=0), np.arange(parts)]
        halves = np.argpartition(along, along.shape[1] // 2, axis=1)
        order, parts = np.take_along_axis(order.reshape(parts, -1), halves, 1).ravel(), 2 * parts
    (corners, further), boxes = np.split(corners[order], [3], axis=2), np.zeros((2 * leaves, 6))
    by_leaf = corners.reshape(leaves, -1, 3)
    boxes[leaves:] = np.hstack([by_leaf.min(axis=1) - 1e-7, by_leaf.max(axis=1) + 1e-7])
    while parts := parts // 2:
        pairs = boxes[2 * parts : 4 * parts].reshape(parts, 2, 6)
        boxes[parts : 2 * parts] = np.hstack([pairs[..., :3].min(axis=1), pairs[..., 3:].max(axis=1)])
    corners[:, 1:] -= corners[:, :1]
    return Tree(boxes, np.hstack([corners.reshape(-1, 9), further.reshape(len(corners), -1)]))


@jit.kernel()
def cast_rays(tree: Tree, starts: Floats, ways: Floats, counts: bool) -> Floats:
    """For each: the share of its way to the first hit or inf, and the normal there, which faces it.

    With `counts`, the first column is how many more faces it leaves than enters.
    """
    found, waiting = np.zeros((len(starts), 4)), np.empty(_DEEPEST, np.int64)
    leaves = len(tree.boxes) // 2
    size = len(tree.triangles) // leaves
    for ray in range(len(starts)):
        start, way = _vector(starts[ray], 0), _vector(ways[ray], 0)
        best, hit, leavings, count = 1.0, -1, 0.0, 1
        waiting[0] = 1
        while count:
            count -= 1
            node = waiting[count]
            if not _crosses(tree.boxes[node], start, way, best):
                continue
            if node < leaves:
                waiting[count], waiting[count + 1] = 2 * node, 2 * node + 1
                count += 2
                continue
            for triangle in range((node - leaves) * size, (node - leaves + 1) * size):
                share, facing = _hit(tree.triangles[triangle], start, way)
                if _TOUCHING < share <= best:
                    leavings -= math.copysign(1.0, facing)
                    if not counts:
                        best, hit = share, triangle
        found[ray, 0] = leavings if counts else best if hit >= 0 else math.inf
        if hit >= 0:
            normal = _cross(_vector(tree.triangles[hit], 3), _vector(tree.triangles[hit], 6))
            scale = -math.copysign(1 / math.sqrt(_dot(normal, normal)), _dot(normal, way))
            found[ray, 1], found[ray, 2], found[ray, 3] = _along((0.0, 0.0, 0.0), normal, scale)
    return found


@jit.kernel()
def nearest_points(tree: Tree, points: Floats, reach: Floats) -> Floats:
    """For each: the metres to the nearest triangle, or inf beyond its reach; the way there; and its row."""
    found, waiting = np.zeros((len(points), 5)), np.empty(_DEEPEST, np.int64)
    leaves = len(tree.boxes) // 2
    size = len(tree.triangles) // leaves
    for row in range(len(points)):
        point, least, count = _vector(points[row], 0), reach[row] ** 2, 1
        waiting[0], found[row, 0] = 1, math.inf
        while count:
            count -= 1
            node = waiting[count]
            if _squared_gap(tree.boxes[node], point) >= least:
                continue
            if node < leaves:
                left, right = tree.boxes[2 * node], tree.boxes[2 * node + 1]
                nearer = 2 * node + (1 if _squared_gap(right, point) < _squared_gap(left, point) else 0)
                waiting[count], waiting[count + 1] = nearer ^ 1, nearer
                count += 2
                continue
            for triangle in range((node - leaves) * size, (node - leaves + 1) * size):
                way = _way_to(tree.triangles[triangle], point)
                if _dot(way, way) < least:
                    least = _dot(way, way)
                    found[row, 0] = math.sqrt(least)
                    found[row, 1], found[row, 2], found[row, 3] = way
                    found[row, 4] = triangle
    return found


@jit.helper
def _vector(row: Floats, first: int) -> Vector:
    return row[first], row[first + 1], row[first + 2]


@jit.helper
def _dot(one: Vector, other: Vector) -> float:
    return one[0] * other[0] + one[1] * other[1] + one[2] * other[2]


@jit.helper
def _cross(one: Vector, other: Vector) -> Vector:
    return (
        one[1] * other[2] - one[2] * other[1],
        one[2] * other[0] - one[0] * other[2],
        one[0] * other[1] - one[1] * other[0],
    )


@jit.helper
def _along(start: Vector, way: Vector, share: float) -> Vector:
    return start[0] + share * way[0], start[1] + share * way[1], start[2] + share * way[2]


@jit.helper
def _crosses(box: Floats, start: Vector, way: Vector, farthest: float) -> bool:
    enters, leaves = 0.0, farthest
    for axis in range(3):
        step = way[axis] if abs(way[axis]) > 1e-100 else 1e-100
        low, high = (box[axis] - start[axis]) / step, (box[axis + 3] - start[axis]) / step
        enters, leaves = max(enters, min(low, high)), min(leaves, max(low, high))
    return enters <= leaves


@jit.helper
def _squared_gap(box: Floats, point: Vector) -> float:
    total = 0.0
    for axis in range(3):
        total += max(max(box[axis] - point[axis], point[axis] - box[axis + 3]), 0.0) ** 2
    return total


@jit.helper
def _hit(triangle: Floats, start: Vector, way: Vector) -> tuple[float, float]:
    """The share of the way, negative for a miss; and a number that is positive on the front."""
    first, second = _vector(triangle, 3), _vector(triangle, 6)
    across = _cross(way, second)
    facing = _dot(first, across)
    if abs(facing) < 1e-30:
        return -1.0, 0.0
    off = _along(start, _vector(triangle, 0), -1.0)
    upright = _cross(off, first)
    one, other = _dot(off, across) / facing, _dot(way, upright) / facing
    is_within = min(one, other) >= -_OVERLAP and one + other <= 1 + _OVERLAP
    return _dot(second, upright) / facing if is_within else -1.0, facing


@jit.helper
def _way_to(triangle: Floats, point: Vector) -> Vector:
    corner, first, second = (
        _along(_vector(triangle, 0), point, -1.0),
        _vector(triangle, 3),
        _vector(triangle, 6),
    )
    normal = _cross(first, second)
    square = _dot(normal, normal)
    one, other = _dot(_cross(second, corner), normal), _dot(_cross(corner, first), normal)
    if square > 1e-30 and min(one, other) >= 0 and one + other <= square:
        return _along((0.0, 0.0, 0.0), normal, _dot(corner, normal) / square)
    best = _way_to_side(corner, first)
    for way in (
        _way_to_side(corner, second),
        _way_to_side(_along(corner, first, 1.0), _along(second, first, -1.0)),
    ):
        best = way if _dot(way, way) < _dot(best, best) else best
    return best


@jit.routine
def _way_to_side(start: Vector, side: Vector) -> Vector:
    return _along(start, side, min(max(-_dot(start, side) / max(_dot(side, side), 1e-30), 0.0), 1.0))
