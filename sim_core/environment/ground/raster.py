"""Searches the ground for its edges: drops, steep faces, high steps, low ceilings and obstacles.

The ground is sampled on a lattice, a tile at a time. As in Recast, a *span* is a floor at one sample. Where a
span has no neighbour within a step in one direction, there is an edge, which is then found to a fraction of
the spacing.
"""

import math

import numpy as np

from ...base import jit
from ...base.arrays import Floats, Ints
from .surfaces import (
    MAX_FLOORS,
    Surfaces,
    extent_in_strip,
    floor_near,
    height_on_triangle,
    insert_floor,
    keep_floors_with_headroom,
    triangle_extent,
)

_TILE, _BORDER = 32, 4  # samples
_WIDTH = _TILE + 2 * _BORDER
_ANKLE = 0.2  # of a step: an obstacle that is any lower does not count
_HALVINGS = 4
_OVERLAP = 1e-7  # metres: rounding must not lose a wall that lies right between two squares

# What is stored for a span: its height, and the box round whatever blocks it.
_Z, _LEFT, _RIGHT, _BOTTOM, _TOP = range(5)
# Anticlockwise from +X.
_STEP_X, _STEP_Y = np.array([1, 0, -1, 0]), np.array([0, 1, 0, -1])


@jit.kernel()
def edge_points(surfaces: Surfaces, points: Floats, ids: Ints) -> int:
    """Fills `points` (n x 3) with points on edges, and `ids` (n x 2) with each one's id and the next's.

    Returns how many there are, which may be more than fit.
    """
    stamps, nearby = np.full(len(surfaces.corners), -1, np.int64), np.empty(len(surfaces.corners), np.int32)
    spans = np.empty((MAX_FLOORS, _WIDTH, _WIDTH, 5))
    counts = np.empty((2, _WIDTH, _WIDTH), np.int64)
    floors, pieces = np.empty(MAX_FLOORS), np.empty((3, 9, 3))
    side, count = _TILE * surfaces.detail, 0
    across = int(surfaces.columns * surfaces.bin_size / side) + 1
    up = int(surfaces.rows * surfaces.bin_size / side) + 1
    for tile in range(across * up):
        column, row = tile % across * _TILE - _BORDER, tile // across * _TILE - _BORDER
        left, bottom = surfaces.left + column * surfaces.detail, surfaces.bottom + row * surfaces.detail
        triangles = nearby[: _gather_triangles(surfaces, left, bottom, tile, stamps, nearby)]
        if _is_unbroken(surfaces, triangles, left, bottom):
            continue
        _sample_floors(surfaces, triangles, left, bottom, spans, counts)
        _fill_cracks(surfaces, spans, counts)
        for triangle in triangles:
            if triangle >= surfaces.first_steep:
                _mark_blocked(surfaces, triangle, left, bottom, spans, counts[0], pieces)
        for sample in range(_TILE * _TILE):
            x, y = _BORDER + sample % _TILE, _BORDER + sample // _TILE
            for entry in range(4 * counts[0, x, y]):
                span, direction = entry // 4, entry % 4
                is_free = _is_free(spans, x, y, span)
                if is_free and _free_neighbour(surfaces, spans, counts[0], x, y, span, direction) < 0:
                    if count < len(points):
                        edge = x, y, span, direction
                        _locate_edge(surfaces, spans, counts[0], edge, left, bottom, floors, points[count])
                        following = _next_edge(surfaces, spans, counts[0], x, y, span, direction)
                        ids[count, 0] = _edge_id(edge, column, row, across)
                        ids[count, 1] = _edge_id(following, column, row, across)
                    count += 1
    return count


@jit.helper
def _edge_id(edge: tuple[int, int, int, int], column: int, row: int, tiles: int) -> int:
    x, y, span, direction = edge
    return (((row + y) * (tiles + 1) * _TILE + column + x) * MAX_FLOORS + span) * 4 + direction


@jit.helper
def _gather_triangles(
    surfaces: Surfaces, left: float, bottom: float, stamp: int, stamps: Ints, found: Ints
) -> int:
    """Fills `found` with the triangles that reach into a tile, and returns their number."""
    count, side = 0, _WIDTH * surfaces.detail / surfaces.bin_size
    x, y = (left - surfaces.left) / surfaces.bin_size, (bottom - surfaces.bottom) / surfaces.bin_size
    for row in range(max(int(y), 0), min(int(y + side) + 1, surfaces.rows)):
        first = row * surfaces.columns + min(max(int(x), 0), surfaces.columns)
        stop = row * surfaces.columns + min(int(x + side) + 1, surfaces.columns)
        for entry in range(surfaces.bin_starts[first], surfaces.bin_starts[stop]):
            triangle = surfaces.bin_triangles[entry]
            if stamps[triangle] != stamp:
                stamps[triangle] = stamp
                least, most = extent_in_strip(surfaces.corners[triangle], bottom, _WIDTH * surfaces.detail)
                if least <= left + _WIDTH * surfaces.detail and most >= left:
                    found[count] = triangle
                    count += 1
    return count


@jit.helper
def _is_unbroken(surfaces: Surfaces, triangles: Ints, left: float, bottom: float) -> bool:
    """Returns whether the tile holds only unbroken floor: one sheet of it, or level ones. Most land does."""
    side, seams, sheets, is_level = _WIDTH * surfaces.detail, 0.0, 0, True
    for triangle in triangles:
        if triangle >= surfaces.first_steep:
            return False
        corners = surfaces.corners[triangle]
        probe_x, probe_y = left + 0.513 * side, bottom + 0.479 * side
        sheets += not math.isnan(height_on_triangle(surfaces.corners, triangle, probe_x, probe_y)[0])
        is_level = is_level and corners[0, 2] == corners[1, 2] == corners[2, 2]
        for corner in range(3):
            start, end, apex = corners[corner], corners[corner - 1], corners[corner - 2]
            if start[0] > end[0] or (start[0] == end[0] and start[1] > end[1]):
                start, end = end, start
            run, rise = end[0] - start[0], end[1] - start[1]
            aside = run * (bottom + side / 2 - start[1]) - rise * (left + side / 2 - start[0])
            is_above_or_below = min(start[1], end[1]) > bottom + side or max(start[1], end[1]) < bottom
            is_beside = start[0] > left + side or end[0] < left
            if not (is_above_or_below or is_beside or abs(aside) > (run + abs(rise)) * side / 2):
                # An edge with a face on either side cancels out.
                of_start = start[0] * 1.3 + start[1] * 2.9 + start[2] * 7.1
                mark = 2 + math.sin(of_start + end[0] * 4.7 + end[1] * 6.1 + end[2])
                seams += mark if run * (apex[1] - start[1]) > rise * (apex[0] - start[0]) else -mark
    return abs(seams) < 1e-9 and (sheets <= 1 or is_level)


@jit.helper
def _sample_floors(
    surfaces: Surfaces, triangles: Ints, left: float, bottom: float, spans: Floats, counts: Ints
) -> None:
    """Fills a tile's `spans` and `counts` with the floors that have headroom at each of its samples."""
    detail = surfaces.detail
    for sample in range(_WIDTH * _WIDTH):
        counts[0, sample // _WIDTH, sample % _WIDTH] = 0
    for triangle in triangles:
        if triangle < surfaces.first_steep:
            first, stop = _sample_range(triangle_extent(surfaces.corners[triangle], 1), bottom, detail)
            for y in range(first, stop):
                center_y = bottom + (y + 0.5) * detail
                extent = extent_in_strip(surfaces.corners[triangle], center_y, 0.0)
                start, end = _sample_range(extent, left, detail)
                for x in range(start, end):
                    z = height_on_triangle(surfaces.corners, triangle, left + (x + 0.5) * detail, center_y)[0]
                    counts[0, x, y] = insert_floor(spans[:, x, y, _Z], counts[0, x, y], z)
    for x in range(_WIDTH):
        for y in range(_WIDTH):
            kept = keep_floors_with_headroom(spans[:, x, y, _Z], counts[0, x, y], surfaces.headroom)
            counts[0, x, y] = counts[1, x, y] = kept
            for span in range(counts[0, x, y]):
                spans[span, x, y, _LEFT] = math.inf


@jit.helper
def _sample_range(interval: tuple[float, float], origin: float, detail: float) -> tuple[int, int]:
    """Returns the start and stop of the samples that an interval touches, along one side of the tile."""
    return max(int((interval[0] - origin) / detail), 0), min(int((interval[1] - origin) / detail) + 1, _WIDTH)


@jit.helper
def _fill_cracks(surfaces: Surfaces, spans: Floats, counts: Ints) -> None:
    """Adds spans over gaps of up to two samples, which people step over. `counts[1]` stays as sampled."""
    for sample in range((_WIDTH - 4) ** 2):
        x, y = 2 + sample % (_WIDTH - 4), 2 + sample // (_WIDTH - 4)
        for direction in range(4):
            near_x, near_y = x + _STEP_X[direction], y + _STEP_Y[direction]
            for near in range(counts[1, near_x, near_y]):
                z = spans[near, near_x, near_y, _Z]
                if _span_between(spans, counts[0], x, y, z - surfaces.step, z + surfaces.headroom) >= 0:
                    continue
                for gap in range(1, 3):
                    far_x, far_y = x - gap * _STEP_X[direction], y - gap * _STEP_Y[direction]
                    far = _span_between(spans, counts[1], far_x, far_y, z - surfaces.step, z + surfaces.step)
                    if far >= 0 and counts[0, x, y] < MAX_FLOORS:
                        spans[counts[0, x, y], x, y, _Z] = (z + spans[far, far_x, far_y, _Z]) / 2
                        spans[counts[0, x, y], x, y, _LEFT] = math.inf
                        counts[0, x, y] += 1
                        break


@jit.helper
def _span_between(spans: Floats, counts: Ints, x: int, y: int, low: float, high: float) -> int:
    """Returns the first span (floor) of a sample whose height is from `low` to `high`, or -1."""
    for span in range(counts[x, y]):
        if low <= spans[span, x, y, _Z] <= high:
            return span
    return -1


@jit.helper
def _is_free(spans: Floats, x: int, y: int, span: int) -> bool:
    """Whether nothing has yet been found to block this span (floor) of a sample."""
    return spans[span, x, y, _LEFT] == math.inf


@jit.large_helper
def _mark_blocked(
    surfaces: Surfaces, triangle: int, left: float, bottom: float, spans: Floats, counts: Ints, pieces: Floats
) -> None:
    """Blocks the spans whose square a triangle enters between the foot and the head, however thin it is."""
    corners, detail = surfaces.corners[triangle], surfaces.detail
    foot = surfaces.step if triangle < surfaces.first_solid else _ANKLE * surfaces.step
    lowest, highest = triangle_extent(corners, 2)
    first, stop = _sample_range(triangle_extent(corners, 1), bottom, detail)
    for y in range(first, stop):
        sides = _clip_polygon(corners, 3, 1, bottom + y * detail - _OVERLAP, 1.0, pieces[0])
        sides = _clip_polygon(pieces[0], sides, 1, bottom + (y + 1) * detail + _OVERLAP, -1.0, pieces[1])
        start, end = _sample_range(_extent(pieces[1], sides, 0), left, detail)
        for x in range(start, end):
            if _span_between(spans, counts, x, y, lowest - surfaces.headroom, highest - foot) < 0:
                continue
            kept = _clip_polygon(pieces[1], sides, 0, left + x * detail - _OVERLAP, 1.0, pieces[0])
            kept = _clip_polygon(pieces[0], kept, 0, left + (x + 1) * detail + _OVERLAP, -1.0, pieces[2])
            low, high = _extent(pieces[2], kept, 2)
            for span in range(counts[x, y]):
                box = spans[span, x, y]
                if high > box[_Z] + foot and low < box[_Z] + surfaces.headroom - 1e-3:
                    if box[_LEFT] == math.inf:
                        box[_RIGHT], box[_BOTTOM], box[_TOP] = -math.inf, math.inf, -math.inf
                    for axis in range(2):
                        least, most = _extent(pieces[2], kept, axis)
                        box[_LEFT + 2 * axis] = min(box[_LEFT + 2 * axis], least)
                        box[_RIGHT + 2 * axis] = max(box[_RIGHT + 2 * axis], most)


@jit.large_helper
def _clip_polygon(polygon: Floats, corners: int, axis: int, limit: float, sign: float, kept: Floats) -> int:
    """Fills `kept` with the part above a limit (below, if `sign` is negative). Returns its corner count."""
    count = 0
    for corner in range(corners):
        before = corner - 1 if corner else corners - 1
        was, now = sign * (polygon[before, axis] - limit), sign * (polygon[corner, axis] - limit)
        if (was < 0) != (now < 0):
            for part in range(3):
                change = polygon[corner, part] - polygon[before, part]
                kept[count, part] = polygon[before, part] + change * was / (was - now)
            count += 1
        if now >= 0:
            for part in range(3):
                kept[count, part] = polygon[corner, part]
            count += 1
    return count


@jit.helper
def _extent(polygon: Floats, corners: int, axis: int) -> tuple[float, float]:
    least, most = 1e9, -1e9
    for corner in range(corners):
        least, most = min(least, polygon[corner, axis]), max(most, polygon[corner, axis])
    return least, most


@jit.helper
def _neighbour(
    surfaces: Surfaces, spans: Floats, counts: Ints, x: int, y: int, span: int, direction: int
) -> int:
    """Returns the span of the next sample in this direction that an agent can step to, or -1."""
    z, reach = spans[span, x, y, _Z], max(surfaces.step, surfaces.steepest * surfaces.detail)
    return _span_between(spans, counts, x + _STEP_X[direction], y + _STEP_Y[direction], z - reach, z + reach)


@jit.helper
def _free_neighbour(
    surfaces: Surfaces, spans: Floats, counts: Ints, x: int, y: int, span: int, direction: int
) -> int:
    """Returns the unblocked span that a step in this direction leads to, or -1."""
    other = _neighbour(surfaces, spans, counts, x, y, span, direction)
    is_free = other >= 0 and _is_free(spans, x + _STEP_X[direction], y + _STEP_Y[direction], other)
    return other if is_free else -1


@jit.helper
def _next_edge(
    surfaces: Surfaces, spans: Floats, counts: Ints, x: int, y: int, span: int, direction: int
) -> tuple[int, int, int, int]:
    """Returns the next edge along the outline, with the walkable side on the left."""
    direction = (direction + 1) % 4
    for _ in range(3):
        other = _free_neighbour(surfaces, spans, counts, x, y, span, direction)
        if other < 0:
            break
        x, y, span, direction = x + _STEP_X[direction], y + _STEP_Y[direction], other, (direction + 3) % 4
    return x, y, span, direction


@jit.helper
def _locate_edge(
    surfaces: Surfaces,
    spans: Floats,
    counts: Ints,
    edge: tuple[int, int, int, int],
    left: float,
    bottom: float,
    scratch: Floats,
    point: Floats,
) -> None:
    """Sets `point` to where the floor ends or is blocked, between a span and the next sample."""
    x, y, span, direction = edge
    across, up, detail = _STEP_X[direction], _STEP_Y[direction], surfaces.detail
    point[0], point[1] = left + (x + 0.5) * detail, bottom + (y + 0.5) * detail
    point[2] = spans[span, x, y, _Z]
    blocked = _neighbour(surfaces, spans, counts, x, y, span, direction)
    if blocked >= 0:
        box = spans[blocked, x + across, y + up]
        point[0] = (box[_LEFT] * (1 + across) + box[_RIGHT] * (1 - across)) / 2
        point[1] = (box[_BOTTOM] * (1 + up) + box[_TOP] * (1 - up)) / 2
        return
    for _ in range(_HALVINGS):
        detail /= 2
        tried_x, tried_y = point[0] + across * detail, point[1] + up * detail
        if not math.isnan(floor_near(surfaces, tried_x, tried_y, point[2], surfaces.step, scratch)):
            point[0], point[1] = tried_x, tried_y
