"""The outline that a mesh presents to people walking on one level.

It is the mesh's silhouette from above, within the slab between their ankles and their heads: a kerb blocks,
an awning and the floor itself do not.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ...base.arrays import Floats, Ints, group_equal_rows
from ...scene.model import Mesh

ANKLE = 0.02
HEADROOM = 2.0

_WELD = 1e-4
# An outline of more segments than this is rounded to a coarser lattice, to bound each agent's work.
_DETAILED = 200
_COARSE = 0.03


class Footprint(NamedTuple):
    walls: Floats  # pairs of ends: n x 2 x 2, and any columns that the vertices have after x, y and z
    solid: Floats  # rows of (start x, start y, end x, end y), one way round whatever is solid at ankle height


def footprint(mesh: Mesh, floor: float) -> Footprint:
    """Returns the outline with which a mesh blocks agents who walk on a floor at this height."""
    return next(footprints(mesh, [floor]))


def footprints(mesh: Mesh, floors: Sequence[float], may_be_area: bool = True) -> Iterator[Footprint]:
    """Yields the footprint on each floor. Further vertex columns are interpolated at the walls' ends."""
    if not floors:
        return
    vertices, triangles = _weld_vertices(mesh)
    corners, silhouette = vertices[triangles], _silhouette(vertices, triangles)
    for floor in floors:
        low, high = floor + ANKLE, floor + HEADROOM
        if may_be_area and np.abs(vertices[:, 2] - floor).max() <= ANKLE:
            # Wholly flat on the floor, it can only be meant as an area to keep off.
            solid = walls = silhouette
        else:
            solid = cross_section(corners, low)
            sides = _clip_to_heights(silhouette, low, high)
            walls = np.concatenate([sides, solid, cross_section(corners, high)])
        yield Footprint(_simplified(np.delete(walls, 2, axis=2)), solid[:, :, :2].reshape(-1, 4))


def outline_from_above(mesh: Mesh) -> Floats:
    """Returns the mesh's silhouette from above, as segments that have the mesh on their left."""
    return _silhouette(*_weld_vertices(mesh))[:, :, :2].reshape(-1, 4)


def _weld_vertices(mesh: Mesh) -> tuple[Floats, Ints]:
    """Returns vertices and triangles without the duplicates that imported meshes have for every face."""
    first, group = group_equal_rows(np.round(mesh.vertices / _WELD))
    return mesh.vertices[first], group[mesh.triangles]


def _silhouette(vertices: Floats, triangles: Ints) -> Floats:
    """Returns the edges (n x 2 x 3) where the surface ends or folds under, with it on their left."""
    start, end, opposite = (np.roll(triangles, -shift, axis=1).ravel() for shift in range(3))
    start, end = np.minimum(start, end), np.maximum(start, end)
    along, across = vertices[end] - vertices[start], vertices[opposite] - vertices[start]
    area = along[:, 0] * across[:, 1] - along[:, 1] * across[:, 0]
    side = np.where(np.abs(area) > _WELD * np.hypot(along[:, 0], along[:, 1]), np.sign(area), 0)
    is_face = (opposite != start) & (opposite != end)
    _, first, edge = np.unique(start * len(vertices) + end, return_index=True, return_inverse=True)
    on_left, on_right = (np.bincount(edge, side == sign) > 0 for sign in (1, -1))
    is_rim = (np.bincount(edge, is_face) < 2) & ~(on_left & on_right)
    kept = (on_left != on_right) | is_rim
    ends = np.stack([start[first[kept]], end[first[kept]]], axis=1)
    return vertices[np.where(on_right[kept, None], ends[:, ::-1], ends)]


def _clip_to_heights(edges: Floats, low: float, high: float) -> Floats:
    """Returns the parts of edges that lie between two heights."""
    edges = edges[(edges[:, :, 2].max(axis=1) >= low) & (edges[:, :, 2].min(axis=1) <= high)]
    heights = edges[:, :, 2]
    rise = np.diff(heights, axis=1)
    shift = (np.clip(heights, low, high) - heights) / np.where(rise == 0, 1, rise)
    return edges + shift[:, :, None] * np.diff(edges, axis=1)


def cross_section(corners: Floats, height: float) -> Floats:
    """Returns the segments in which triangles (n x 3 x 3) pass through a height."""
    above = corners[:, :, 2] > height
    is_cut = above.any(axis=1) & ~above.all(axis=1)
    corners, above = corners[is_cut], above[is_cut]
    following, next_above = np.roll(corners, -1, axis=1), np.roll(above, -1, axis=1)
    crossings = []
    for sides in (above & ~next_above, ~above & next_above):
        start, end = corners[sides], following[sides]
        share = (height - start[:, 2:3]) / (end[:, 2:3] - start[:, 2:3])
        crossings.append(start + share * (end - start))
    return np.stack(crossings, axis=1)


def _simplified(segments: Floats) -> Floats:
    fine = _snap_and_deduplicate(segments, _WELD)
    return fine if len(fine) <= _DETAILED else _snap_and_deduplicate(segments, _COARSE)


def _snap_and_deduplicate(segments: Floats, lattice: float) -> Floats:
    ends = np.round(segments[:, :, :2] / lattice).reshape(-1, 4)
    is_backwards = (ends[:, 0] > ends[:, 2]) | ((ends[:, 0] == ends[:, 2]) & (ends[:, 1] > ends[:, 3]))
    ends[is_backwards] = ends[is_backwards][:, [2, 3, 0, 1]]
    is_point = (ends[:, :2] == ends[:, 2:]).all(axis=1)
    # A point that ends a longer segment adds nothing; one that stands alone is a thin pole.
    _, point_ids = group_equal_rows(ends.reshape(-1, 2))
    point_ids = point_ids.reshape(-1, 2)
    rows = np.flatnonzero(~is_point | ~np.isin(point_ids[:, 0], point_ids[~is_point]))
    rows = rows[group_equal_rows(ends[rows])[0]]
    kept = np.where(is_backwards[rows, None, None], segments[rows, ::-1], segments[rows])
    kept[:, :, :2] = ends[rows].reshape(-1, 2, 2) * lattice
    return kept
