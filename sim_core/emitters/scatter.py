"""Random positions on a surface or in a volume, before anything has been ruled out."""

import math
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


def _are_enclosed(volume: Volume, points: Floats) -> Bools:
    """Returns which points are inside: the faces above wind round them, or are odd if not oriented."""
    corners = volume.vertices[volume.triangles]
    side = min(int(math.sqrt(len(corners))) + 1, 128)
    low, extent = volume.vertices.min(axis=0)[:2], np.ptp(volume.vertices, axis=0)[:2]

    def cells_of(positions: Floats) -> Ints:
        return ((positions[:, :2] - low) / extent * side).astype(np.int64).clip(0, side - 1)

    first = cells_of(corners.min(axis=1))
    size = cells_of(corners.max(axis=1)) - first + 1
    owner, slot = repeat_indices(size.prod(axis=1))
    strides: Ints = np.array([side, 1])
    cells = (first[owner] + np.column_stack(np.divmod(slot, size[owner, 1]))) @ strides
    cell_triangles, counts = owner[np.argsort(cells)], np.bincount(cells, minlength=side * side)
    winding = np.zeros(len(points))
    for start in range(0, len(points), _POINTS_AT_ONCE):
        part = points[start : start + _POINTS_AT_ONCE]
        cell: Ints = cells_of(part) @ strides
        point, entry = repeat_indices(counts[cell])
        triangles = cell_triangles[(np.cumsum(counts) - counts)[cell[point]] + entry]
        x, y, z = (corners[triangles] - part[point, None]).T
        next_x, next_y, last_x, last_y = (np.roll(axis, by, axis=0) for by in (-1, 1) for axis in (x, y))
        areas = next_x * last_y - next_y * last_x
        facing = (areas > 0).all(axis=0) * 1.0 - (areas < 0).all(axis=0)
        is_above = facing * (areas * z).sum(axis=0) > 0
        winding[start : start + len(part)] = np.bincount(point, facing * is_above, len(part))
    return winding != 0 if _is_oriented(volume.triangles) else winding % 2 == 1


def _is_oriented(triangles: Ints) -> bool:
    """Returns whether the normals agree: no two faces run along an edge in the same direction."""
    edges = triangles * (triangles.max() + 1) + np.roll(triangles, 1, axis=1)
    return len(np.unique(edges)) == edges.size
