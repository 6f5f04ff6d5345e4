"""A bounding volume hierarchy (BVH) of triangles, for ray casts and nearest-point queries.

The tree is complete: the children of node n are 2n and 2n + 1, and all leaves hold equally many triangles.
"""

import math
from typing import NamedTuple, TypeAlias

import numpy as np

from ..base import jit
from ..base.arrays import Floats

_LEAF_SIZE = 6  # triangles, at most
_STACK_SIZE = 64
_EDGE_TOLERANCE = 1e-9  # as a fraction of a triangle's edges, so that no ray slips between two
_MIN_HIT_FRACTION = 1e-12

Vector: TypeAlias = tuple[float, float, float]


class Bvh(NamedTuple):
    boxes: Floats  # rows of (lowest x, y, z, highest x, y, z); the root is row 1
    triangles: Floats  # rows of a corner and the edge vectors to the other two


def build_bvh(corners: Floats) -> Bvh:
    """Builds a BVH from one or more triangles (n x 3 x 3). Extra columns end up after each one's nine."""
    leaves = 2 ** math.ceil(math.log2(max(len(corners) / _LEAF_SIZE, 1)))
    padding = -len(corners) % leaves
    # The padding triangles are single points, which no ray hits.
    padded = np.arange(padding) * len(corners) // max(padding, 1)
    corners = np.concatenate([corners, corners[padded][:, [0] * 3]])
    centroids, order, parts = corners[:, :, :3].mean(axis=1).T.copy(), np.arange(len(corners)), 1
    while parts < leaves:
        grouped = centroids[:, order].reshape(3, parts, -1)
        keys = grouped[np.ptp(grouped, axis=2).argmax(axis=0), np.arange(parts)]
        halves = np.argpartition(keys, keys.shape[1] // 2, axis=1)
        order, parts = np.take_along_axis(order.reshape(parts, -1), halves, 1).ravel(), 2 * parts
    (corners, extra), boxes = np.split(corners[order], [3], axis=2), np.zeros((2 * leaves, 6))
    by_leaf = corners.reshape(leaves, -1, 3)
    boxes[leaves:] = np.hstack([by_leaf.min(axis=1) - 1e-7, by_leaf.max(axis=1) + 1e-7])
    while parts := parts // 2:
        pairs = boxes[2 * parts : 4 * parts].reshape(parts, 2, 6)
        boxes[parts : 2 * parts] = np.hstack([pairs[..., :3].min(axis=1), pairs[..., 3:].max(axis=1)])
    corners[:, 1:] -= corners[:, :1]
    return Bvh(boxes, np.hstack([corners.reshape(-1, 9), extra.reshape(len(corners), -1)]))


@jit.kernel()
def cast_rays(tree: Bvh, starts: Floats, deltas: Floats, count_crossings: bool) -> Floats:
    """Returns a row for each ray: the fraction of its delta to the first hit (or inf), and the normal there.

    The normal faces the ray. With `count_crossings`, the first column is the faces left minus those entered.
    """
    hits, stack = np.zeros((len(starts), 4)), np.empty(_STACK_SIZE, np.int64)
    leaves = len(tree.boxes) // 2
    size = len(tree.triangles) // leaves
    for ray in range(len(starts)):
        start, delta = vector_at(starts[ray], 0), vector_at(deltas[ray], 0)
        best, hit, net_exits, count = 1.0, -1, 0.0, 1
        stack[0] = 1
        while count:
            count -= 1
            node = stack[count]
            if not _ray_hits_box(tree.boxes[node], start, delta, best):
                continue
            if node < leaves:
                stack[count], stack[count + 1] = 2 * node, 2 * node + 1
                count += 2
                continue
            for triangle in range((node - leaves) * size, (node - leaves + 1) * size):
                fraction, facing = _intersect_triangle(tree.triangles[triangle], start, delta)
                if _MIN_HIT_FRACTION < fraction <= best:
                    net_exits -= math.copysign(1.0, facing)
                    if not count_crossings:
                        best, hit = fraction, triangle
        hits[ray, 0] = net_exits if count_crossings else best if hit >= 0 else math.inf
        if hit >= 0:
            normal = _cross(vector_at(tree.triangles[hit], 3), vector_at(tree.triangles[hit], 6))
            scale = -math.copysign(1 / math.sqrt(_dot(normal, normal)), _dot(normal, delta))
            hits[ray, 1], hits[ray, 2], hits[ray, 3] = add_scaled((0.0, 0.0, 0.0), normal, scale)
    return hits


@jit.kernel()
def nearest_points(tree: Bvh, points: Floats, max_distance: Floats) -> Floats:
    """Returns (distance, vector x, y, z, index) of each point's nearest triangle; inf if it is too far."""
    found, stack = np.zeros((len(points), 5)), np.empty(_STACK_SIZE, np.int64)
    leaves = len(tree.boxes) // 2
    size = len(tree.triangles) // leaves
    for row in range(len(points)):
        point, best_square, count = vector_at(points[row], 0), max_distance[row] ** 2, 1
        stack[0], found[row, 0] = 1, math.inf
        while count:
            count -= 1
            node = stack[count]
            if _box_distance_sq(tree.boxes[node], point) >= best_square:
                continue
            if node < leaves:
                left, right = tree.boxes[2 * node], tree.boxes[2 * node + 1]
                is_right_nearer = _box_distance_sq(right, point) < _box_distance_sq(left, point)
                nearer = 2 * node + (1 if is_right_nearer else 0)
                stack[count], stack[count + 1] = nearer ^ 1, nearer
                count += 2
                continue
            for triangle in range((node - leaves) * size, (node - leaves + 1) * size):
                vector = _vector_to_triangle(tree.triangles[triangle], point)
                if _dot(vector, vector) < best_square:
                    best_square = _dot(vector, vector)
                    found[row, 0] = math.sqrt(best_square)
                    found[row, 1], found[row, 2], found[row, 3] = vector
                    found[row, 4] = triangle
    return found


@jit.helper
def vector_at(row: Floats, first: int) -> Vector:
    """Returns the three numbers of a row from index `first` on."""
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
def add_scaled(start: Vector, vector: Vector, fraction: float) -> Vector:
    return start[0] + fraction * vector[0], start[1] + fraction * vector[1], start[2] + fraction * vector[2]


@jit.helper
def _ray_hits_box(box: Floats, start: Vector, delta: Vector, max_fraction: float) -> bool:
    enters, leaves = 0.0, max_fraction
    for axis in range(3):
        step = delta[axis] if abs(delta[axis]) > 1e-100 else 1e-100
        low, high = (box[axis] - start[axis]) / step, (box[axis + 3] - start[axis]) / step
        enters, leaves = max(enters, min(low, high)), min(leaves, max(low, high))
    return enters <= leaves


@jit.helper
def _box_distance_sq(box: Floats, point: Vector) -> float:
    total = 0.0
    for axis in range(3):
        total += max(max(box[axis] - point[axis], point[axis] - box[axis + 3]), 0.0) ** 2
    return total


@jit.helper
def _intersect_triangle(triangle: Floats, start: Vector, delta: Vector) -> tuple[float, float]:
    """Returns the fraction of `delta` to the hit (negative for a miss), and a number > 0 on the front."""
    edge_1, edge_2 = vector_at(triangle, 3), vector_at(triangle, 6)
    p = _cross(delta, edge_2)
    facing = _dot(edge_1, p)
    if abs(facing) < 1e-30:
        return -1.0, 0.0
    offset = add_scaled(start, vector_at(triangle, 0), -1.0)
    q = _cross(offset, edge_1)
    u, v = _dot(offset, p) / facing, _dot(delta, q) / facing
    is_within = min(u, v) >= -_EDGE_TOLERANCE and u + v <= 1 + _EDGE_TOLERANCE
    return _dot(edge_2, q) / facing if is_within else -1.0, facing


@jit.helper
def _vector_to_triangle(triangle: Floats, point: Vector) -> Vector:
    corner = add_scaled(vector_at(triangle, 0), point, -1.0)
    edge_1, edge_2 = vector_at(triangle, 3), vector_at(triangle, 6)
    normal = _cross(edge_1, edge_2)
    square = _dot(normal, normal)
    u, v = _dot(_cross(edge_2, corner), normal), _dot(_cross(corner, edge_1), normal)
    if square > 1e-30 and min(u, v) >= 0 and u + v <= square:
        return add_scaled((0.0, 0.0, 0.0), normal, _dot(corner, normal) / square)
    best = _origin_to_edge(corner, edge_1)
    far_corner, far_edge = add_scaled(corner, edge_1, 1.0), add_scaled(edge_2, edge_1, -1.0)
    for vector in (_origin_to_edge(corner, edge_2), _origin_to_edge(far_corner, far_edge)):
        best = vector if _dot(vector, vector) < _dot(best, best) else best
    return best


@jit.large_helper
def _origin_to_edge(start: Vector, edge: Vector) -> Vector:
    return add_scaled(start, edge, min(max(-_dot(start, edge) / max(_dot(edge, edge), 1e-30), 0.0), 1.0))
