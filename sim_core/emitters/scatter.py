"""Random positions on a surface or in a volume, before anything has been ruled out."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..base.arrays import Bools, Floats, Ints, repeat_indices
from ..base.errors import HanibalError
from ..base.plane_geometry import polygon_segments, winding_numbers, xy_of
from ..scene.model import Mesh, Polygon
from ..scene.placement import Volume

_POINTS_AT_ONCE = 100_000


class ScatteredPoints(NamedTuple):
    tries: Ints  # which of the draws each comes from
    positions: Floats
    normals: Floats | None = None
    corners: Ints | None = None  # n x 3 vertices, and its share of each
    shares: Floats | None = None


def scatter(name: str, shape: Polygon | Mesh | Volume, draws: Floats) -> ScatteredPoints:
    """Returns a point for each draw that lands in a shape. `draws` is 3 x tries, from 0 to 1."""
    if isinstance(shape, Mesh):
        return _scatter_on_mesh(name, shape, draws)
    if isinstance(shape, Polygon):
        low, high = shape.points.min(axis=0), shape.points.max(axis=0)
        points = xy_of(low + draws[:2].T * (high - low))
        tries = np.flatnonzero(winding_numbers(polygon_segments(shape.points), points) > 0.5)
        return ScatteredPoints(tries, np.pad(points[tries], ((0, 0), (0, 1))))
    low, high = shape.vertices.min(axis=0), shape.vertices.max(axis=0)
    points = low + draws.T * (high - low)
    tries = np.flatnonzero(_are_enclosed(shape, points)) if (high > low).all() else np.zeros(0, np.int64)
    if not len(tries) and len(points) > _POINTS_AT_ONCE:
        raise HanibalError(f'Emitter "{name}" encloses no volume. Give it a closed mesh.')
    return ScatteredPoints(tries, points[tries])


def _scatter_on_mesh(name: str, mesh: Mesh, draws: Floats) -> ScatteredPoints:
    first, second, third = (mesh.vertices[mesh.triangles[:, corner]] for corner in range(3))
    normals = np.cross(second - first, third - first)
    # Area as seen from above: nobody stands on a vertical face.
    upward = normals[:, 2]
    if abs(upward.sum()) < 1e-3 * np.abs(upward).sum():
        # A solid. Its top is the side that lies higher, whichever way its normals point.
        upward = np.maximum(upward * math.copysign(1, upward @ (first + second + third)[:, 2]), 0)
    area = np.cumsum(np.abs(upward))
    if area[-1] < 1e-9:
        raise HanibalError(f'Emitter "{name}" has no surface to stand on. Give its mesh a level face.')
    triangle = np.searchsorted(area, draws[0] * area[-1], side="right")
    u, v = np.where(draws[1] + draws[2] > 1, 1 - draws[1:], draws[1:])[:, :, None]
    positions = first[triangle] + u * (second - first)[triangle] + v * (third - first)[triangle]
    normals = normals * np.sign(normals[:, 2:]) / np.linalg.norm(normals, axis=1, keepdims=True).clip(1e-12)
    shares = np.hstack([1 - u - v, u, v])
    tries = np.arange(len(positions))
    return ScatteredPoints(tries, positions, normals[triangle], mesh.triangles[triangle], shares)


def located_on(mesh: Mesh, positions: Floats) -> ScatteredPoints:
    """Returns the positions with the triangle that each lies on, or the nearest if it is beside the mesh."""
    corners, shares = np.zeros((len(positions), 3), np.int64), np.zeros((len(positions), 3))
    for part, point, triangles in _triangles_near(mesh, positions):
        areas, heights = _corner_areas(mesh.vertices[mesh.triangles[triangles]], positions[part][point])
        total = areas.sum(axis=0)
        found = areas / np.where(np.abs(total) > 1e-12, total, np.nan)
        # Being outside a triangle counts for far more than being above or below it.
        misses = 1e6 * (-found.min(axis=0) - 1e-6).clip(0) + np.abs((found * heights).sum(axis=0))
        order = np.lexsort((misses, point))
        best = order[np.unique(point[order], return_index=True)[1]]
        best = best[np.isfinite(misses[best])]
        rows, inside = part.start + point[best], found.T[best].clip(0)
        corners[rows], shares[rows] = mesh.triangles[triangles[best]], inside / inside.sum(axis=1)[:, None]
    for row in np.flatnonzero(~shares.any(axis=1)).tolist():
        corners[row], shares[row] = np.linalg.norm(mesh.vertices - positions[row], axis=1).argmin(), 1 / 3
    return ScatteredPoints(np.arange(len(positions)), positions, None, corners, shares)


def _triangles_near(mesh: Mesh | Volume, points: Floats) -> Iterator[tuple[slice, Ints, Ints]]:
    """Yields the points in parts, with pairs of a point in the part and a triangle that may lie over it."""
    corners = mesh.vertices[mesh.triangles]
    side = min(int(math.sqrt(len(corners))) + 1, 128)
    low, extent = mesh.vertices.min(axis=0)[:2], np.ptp(mesh.vertices, axis=0)[:2]

    def cells_of(positions: Floats) -> Ints:
        return ((positions[:, :2] - low) / extent * side).astype(np.int64).clip(0, side - 1)

    first = cells_of(corners.min(axis=1))
    size = cells_of(corners.max(axis=1)) - first + 1
    owner, slot = repeat_indices(size.prod(axis=1))
    strides: Ints = np.array([side, 1])
    cells = (first[owner] + np.column_stack(np.divmod(slot, size[owner, 1]))) @ strides
    cell_triangles, counts = owner[np.argsort(cells)], np.bincount(cells, minlength=side * side)
    for start in range(0, len(points), _POINTS_AT_ONCE):
        part = slice(start, min(start + _POINTS_AT_ONCE, len(points)))
        cell: Ints = cells_of(points[part]) @ strides
        point, entry = repeat_indices(counts[cell])
        yield part, point, cell_triangles[(np.cumsum(counts) - counts)[cell[point]] + entry]


def _corner_areas(corners: Floats, points: Floats) -> tuple[Floats, Floats]:
    """Returns twice the signed area opposite each corner of a triangle from its point, and its height."""
    x, y, z = (corners - points[:, None]).T
    next_x, next_y, last_x, last_y = (np.roll(axis, by, axis=0) for by in (-1, 1) for axis in (x, y))
    return next_x * last_y - next_y * last_x, z


def _are_enclosed(volume: Volume, points: Floats) -> Bools:
    """Returns which points are inside: the faces above wind round them, or are odd if not oriented."""
    winding = np.zeros(len(points))
    for part, point, triangles in _triangles_near(volume, points):
        areas, z = _corner_areas(volume.vertices[volume.triangles[triangles]], points[part][point])
        facing = (areas > 0).all(axis=0) * 1.0 - (areas < 0).all(axis=0)
        is_above = facing * (areas * z).sum(axis=0) > 0
        winding[part] = np.bincount(point, facing * is_above, part.stop - part.start)
    return winding != 0 if _is_oriented(volume.triangles) else winding % 2 == 1


def _is_oriented(triangles: Ints) -> bool:
    """Returns whether the normals agree: no two faces run along an edge in the same direction."""
    edges = triangles * (triangles.max() + 1) + np.roll(triangles, 1, axis=1)
    return len(np.unique(edges)) == edges.size
