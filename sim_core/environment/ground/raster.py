"""Searches the ground for its edges: drops, steep faces, high steps, low ceilings and obstacles.

The ground is sampled on a lattice, a tile at a time. A *place* is a floor at one sample. Where a place has no
neighbour within a step on one side, there is an edge, which is then found to a fraction of the spacing.
"""

import math

import numpy as np

from ...base import jit
from ...base.arrays import Floats, Ints
from .surfaces import (
    MOST_FLOORS,
    Surfaces,
    floor_near,
    height_on,
    span_in_strip,
    span_of,
    with_floor,
    with_headroom,
)

_TILE, _BORDER = 32, 4  # samples
_WIDTH = _TILE + 2 * _BORDER
_ANKLE = 0.2  # of a step: an obstacle that is any lower does not count
_HALVINGS = 4
_OVERLAP = 1e-7  # metres: rounding must not lose a wall that lies right between two squares

# What is kept of a place: its height, and the box round whatever blocks it.
_Z, _LEFT, _RIGHT, _BOTTOM, _TOP = range(5)
# Anticlockwise from +X.
_ACROSS, _UP = np.array([1, 0, -1, 0]), np.array([0, 1, 0, -1])


@jit.kernel()
def edge_points(surfaces: Surfaces, points: Floats, names: Ints) -> int:
    """Fills `points` (n x 3), and `names` (n x 2) with a number for each and for the one that follows it.

    Says how many there are, which may be more than fit.
    """
    stamps, nearby = np.full(len(surfaces.corners), -1, np.int64), np.empty(len(surfaces.corners), np.int32)
    places = np.empty((MOST_FLOORS, _WIDTH, _WIDTH, 5))
    counts = np.empty((2, _WIDTH, _WIDTH), np.int64)
    floors, polygons = np.empty(MOST_FLOORS), np.empty((3, 9, 3))
    side, count = _TILE * surfaces.detail, 0
    across, up = int(surfaces.columns * surfaces.bin / side) + 1, int(surfaces.rows * surfaces.bin / side) + 1
    for tile in range(across * up):
        column, row = tile % across * _TILE - _BORDER, tile // across * _TILE - _BORDER
        left, bottom = surfaces.left + column * surfaces.detail, surfaces.bottom + row * surfaces.detail
        triangles = nearby[: _gather(surfaces, left, bottom, tile, stamps, nearby)]
        if _is_plain(surfaces, triangles, left, bottom):
            continue
        _sample(surfaces, triangles, left, bottom, places, counts)
        _fill_cracks(surfaces, places, counts)
        for triangle in triangles:
            if triangle >= surfaces.first_steep:
                _block(surfaces, triangle, left, bottom, places, counts[0], polygons)
        for sample in range(_TILE * _TILE):
            x, y = _BORDER + sample % _TILE, _BORDER + sample // _TILE
            for way in range(4 * counts[0, x, y]):
                place, way = way // 4, way % 4
                if _is_free(places, x, y, place) and _link(surfaces, places, counts[0], x, y, place, way) < 0:
                    if count < len(points):
                        _find_edge(
                            surfaces,
                            places,
                            counts[0],
                            (x, y, place, way),
                            left,
                            bottom,
                            floors,
                            points[count],
                        )
                        following = _following(surfaces, places, counts[0], x, y, place, way)
                        names[count, 0] = _name((x, y, place, way), column, row, across)
                        names[count, 1] = _name(following, column, row, across)
                    count += 1
    return count


@jit.helper
def _name(edge: tuple[int, int, int, int], column: int, row: int, tiles: int) -> int:
    x, y, place, way = edge
    return (((row + y) * (tiles + 1) * _TILE + column + x) * MOST_FLOORS + place) * 4 + way


@jit.helper
def _gather(surfaces: Surfaces, left: float, bottom: float, stamp: int, stamps: Ints, found: Ints) -> int:
    count, side = 0, _WIDTH * surfaces.detail / surfaces.bin
    x, y = (left - surfaces.left) / surfaces.bin, (bottom - surfaces.bottom) / surfaces.bin
    for row in range(max(int(y), 0), min(int(y + side) + 1, surfaces.rows)):
        first = row * surfaces.columns + min(max(int(x), 0), surfaces.columns)
        stop = row * surfaces.columns + min(int(x + side) + 1, surfaces.columns)
        for entry in range(surfaces.bin_starts[first], surfaces.bin_starts[stop]):
            triangle = surfaces.listed[entry]
            if stamps[triangle] != stamp:
                stamps[triangle] = stamp
                least, most = span_in_strip(surfaces.corners[triangle], bottom, _WIDTH * surfaces.detail)
                if least <= left + _WIDTH * surfaces.detail and most >= left:
                    found[count] = triangle
                    count += 1
    return count


@jit.helper
def _is_plain(surfaces: Surfaces, triangles: Ints, left: float, bottom: float) -> bool:
    """Whether the tile holds only unbroken floor: one sheet of it, or level ones. Most land does."""
    side, seams, sheets, is_level = _WIDTH * surfaces.detail, 0.0, 0, True
    for triangle in triangles:
        if triangle >= surfaces.first_steep:
            return False
        corners = surfaces.corners[triangle]
        sheets += not math.isnan(
            height_on(surfaces.corners, triangle, left + 0.513 * side, bottom + 0.479 * side)[0]
        )
        is_level = is_level and corners[0, 2] == corners[1, 2] == corners[2, 2]
        for corner in range(3):
            start, end, apex = corners[corner], corners[corner - 1], corners[corner - 2]
            if start[0] > end[0] or (start[0] == end[0] and start[1] > end[1]):
                start, end = end, start
            run, rise = end[0] - start[0], end[1] - start[1]
            aside = run * (bottom + side / 2 - start[1]) - rise * (left + side / 2 - start[0])
            is_beside = min(start[1], end[1]) > bottom + side or max(start[1], end[1]) < bottom
            if not (
                is_beside
                or start[0] > left + side
                or end[0] < left
                or abs(aside) > (run + abs(rise)) * side / 2
            ):
                # An edge with a face on either side cancels out.
                mark = 2 + math.sin(
                    start[0] * 1.3 + start[1] * 2.9 + start[2] * 7.1 + end[0] * 4.7 + end[1] * 6.1 + end[2]
                )
                seams += mark if run * (apex[1] - start[1]) > rise * (apex[0] - start[0]) else -mark
    return abs(seams) < 1e-9 and (sheets <= 1 or is_level)


@jit.helper
def _sample(
    surfaces: Surfaces, triangles: Ints, left: float, bottom: float, places: Floats, counts: Ints
) -> None:
    detail = surfaces.detail
    for sample in range(_WIDTH * _WIDTH):
        counts[0, sample // _WIDTH, sample % _WIDTH] = 0
    for triangle in triangles:
        if triangle < surfaces.first_steep:
            first, stop = _squares(span_of(surfaces.corners[triangle], 1), bottom, detail)
            for y in range(first, stop):
                middle = bottom + (y + 0.5) * detail
                start, end = _squares(span_in_strip(surfaces.corners[triangle], middle, 0.0), left, detail)
                for x in range(start, end):
                    z = height_on(surfaces.corners, triangle, left + (x + 0.5) * detail, middle)[0]
                    counts[0, x, y] = with_floor(places[:, x, y, _Z], counts[0, x, y], z)
    for x in range(_WIDTH):
        for y in range(_WIDTH):
            counts[0, x, y] = counts[1, x, y] = with_headroom(
                places[:, x, y, _Z], counts[0, x, y], surfaces.headroom
            )
            for place in range(counts[0, x, y]):
                places[place, x, y, _LEFT] = math.inf


@jit.helper
def _squares(span: tuple[float, float], origin: float, detail: float) -> tuple[int, int]:
    """The first and the last-plus-one that a span touches, along one side of the tile."""
    return max(int((span[0] - origin) / detail), 0), min(int((span[1] - origin) / detail) + 1, _WIDTH)


@jit.helper
def _fill_cracks(surfaces: Surfaces, places: Floats, counts: Ints) -> None:
    """People step over a gap of up to two samples. `counts[1]` keeps the counts as they were sampled."""
    for sample in range((_WIDTH - 4) ** 2):
        x, y = 2 + sample % (_WIDTH - 4), 2 + sample // (_WIDTH - 4)
        for way in range(4):
            near_x, near_y = x + _ACROSS[way], y + _UP[way]
            for near in range(counts[1, near_x, near_y]):
                z = places[near, near_x, near_y, _Z]
                if _place_between(places, counts[0], x, y, z - surfaces.step, z + surfaces.headroom) >= 0:
                    continue
                for gap in range(1, 3):
                    far_x, far_y = x - gap * _ACROSS[way], y - gap * _UP[way]
                    far = _place_between(
                        places, counts[1], far_x, far_y, z - surfaces.step, z + surfaces.step
                    )
                    if far >= 0 and counts[0, x, y] < MOST_FLOORS:
                        places[counts[0, x, y], x, y, _Z] = (z + places[far, far_x, far_y, _Z]) / 2
                        places[counts[0, x, y], x, y, _LEFT] = math.inf
                        counts[0, x, y] += 1
                        break


@jit.helper
def _place_between(places: Floats, counts: Ints, x: int, y: int, low: float, high: float) -> int:
    for place in range(counts[x, y]):
        if low <= places[place, x, y, _Z] <= high:
            return place
    return -1


@jit.helper
def _is_free(places: Floats, x: int, y: int, place: int) -> bool:
    return places[place, x, y, _LEFT] == math.inf


@jit.routine
def _block(
    surfaces: Surfaces,
    triangle: int,
    left: float,
    bottom: float,
    places: Floats,
    counts: Ints,
    polygons: Floats,
) -> None:
    """Marks the places whose square it enters between the foot and the head, however thin it is."""
    corners, detail = surfaces.corners[triangle], surfaces.detail
    foot = surfaces.step if triangle < surfaces.first_solid else _ANKLE * surfaces.step
    (lowest, highest), (first, stop) = span_of(corners, 2), _squares(span_of(corners, 1), bottom, detail)
    for y in range(first, stop):
        sides = _clip(corners, 3, 1, bottom + y * detail - _OVERLAP, 1.0, polygons[0])
        sides = _clip(polygons[0], sides, 1, bottom + (y + 1) * detail + _OVERLAP, -1.0, polygons[1])
        start, end = _squares(_extent(polygons[1], sides, 0), left, detail)
        for x in range(start, end):
            if _place_between(places, counts, x, y, lowest - surfaces.headroom, highest - foot) < 0:
                continue
            kept = _clip(polygons[1], sides, 0, left + x * detail - _OVERLAP, 1.0, polygons[0])
            kept = _clip(polygons[0], kept, 0, left + (x + 1) * detail + _OVERLAP, -1.0, polygons[2])
            low, high = _extent(polygons[2], kept, 2)
            for place in range(counts[x, y]):
                box = places[place, x, y]
                if high > box[_Z] + foot and low < box[_Z] + surfaces.headroom - 1e-3:
                    if box[_LEFT] == math.inf:
                        box[_RIGHT], box[_BOTTOM], box[_TOP] = -math.inf, math.inf, -math.inf
                    for axis in range(2):
                        least, most = _extent(polygons[2], kept, axis)
                        box[_LEFT + 2 * axis] = min(box[_LEFT + 2 * axis], least)
                        box[_RIGHT + 2 * axis] = max(box[_RIGHT + 2 * axis], most)


@jit.routine
def _clip(polygon: Floats, corners: int, axis: int, limit: float, sign: float, kept: Floats) -> int:
    """Keeps the part above a limit, or with a negative sign below it. Says how many corners that has."""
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
def _beside(surfaces: Surfaces, places: Floats, counts: Ints, x: int, y: int, place: int, way: int) -> int:
    z, reach = places[place, x, y, _Z], max(surfaces.step, surfaces.steepest * surfaces.detail)
    return _place_between(places, counts, x + _ACROSS[way], y + _UP[way], z - reach, z + reach)


@jit.helper
def _link(surfaces: Surfaces, places: Floats, counts: Ints, x: int, y: int, place: int, way: int) -> int:
    """The free place that a step this way leads to, or -1."""
    other = _beside(surfaces, places, counts, x, y, place, way)
    return other if other >= 0 and _is_free(places, x + _ACROSS[way], y + _UP[way], other) else -1


@jit.helper
def _following(
    surfaces: Surfaces, places: Floats, counts: Ints, x: int, y: int, place: int, way: int
) -> tuple[int, int, int, int]:
    """The next edge along, with the walkable side on the left."""
    way = (way + 1) % 4
    for _ in range(3):
        other = _link(surfaces, places, counts, x, y, place, way)
        if other < 0:
            break
        x, y, place, way = x + _ACROSS[way], y + _UP[way], other, (way + 3) % 4
    return x, y, place, way


@jit.helper
def _find_edge(
    surfaces: Surfaces,
    places: Floats,
    counts: Ints,
    edge: tuple[int, int, int, int],
    left: float,
    bottom: float,
    scratch: Floats,
    point: Floats,
) -> None:
    x, y, place, way = edge
    across, up, detail = _ACROSS[way], _UP[way], surfaces.detail
    point[0], point[1], point[2] = (
        left + (x + 0.5) * detail,
        bottom + (y + 0.5) * detail,
        places[place, x, y, _Z],
    )
    blocked = _beside(surfaces, places, counts, x, y, place, way)
    if blocked >= 0:
        box = places[blocked, x + across, y + up]
        point[0] = (box[_LEFT] * (1 + across) + box[_RIGHT] * (1 - across)) / 2
        point[1] = (box[_BOTTOM] * (1 + up) + box[_TOP] * (1 - up)) / 2
        return
    for _ in range(_HALVINGS):
        detail /= 2
        tried_x, tried_y = point[0] + across * detail, point[1] + up * detail
        if not math.isnan(floor_near(surfaces, tried_x, tried_y, point[2], surfaces.step, scratch)):
            point[0], point[1] = tried_x, tried_y
