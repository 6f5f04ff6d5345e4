"""Finds the slots that lie within a post, a pillar or a box, which from above looks just like furniture."""

import numpy as np

from ..base.arrays import Bools, Floats, as_kernel_array, group_equal_rows
from ..base.plane_geometry import polygon_segments, winding_numbers, xy_of
from ..base.vectors import as_complex, xy_lengths
from ..environment.geometry.footprint import cross_section
from ..scene.model import Circle, Mesh, Obstacle, Polygon, Scene

# All in metres.
_CHEST, _OVERHEAD = 0.5, 1.0  # above the hips
_LEVEL_STEP = 0.125  # between the heights at which meshes are cut
_WIDEST = 1.4  # a wider mesh may be a room
_TILE, _MARGIN = 4.0, 3.0  # the squares in which slots are tested together, and what counts round those
_INSIDE = 0.8  # of a whole turn that a cut must make round a slot


def are_buried(scene: Scene, floors: Floats, hips: Floats) -> Bools:
    """Returns where a solid fills the body of one whose hips are so many metres above these points.

    An outline may stand for a whole chair, and so counts only if it is known to be taller than any.
    """
    is_buried, points = np.zeros(len(floors), bool), floors + np.outer(hips, (0, 0, 1))
    if not len(points):
        return is_buried
    fixed = [obstacle for obstacle in scene.obstacles if obstacle.is_fixed and not obstacle.heeded_by]
    for obstacle in fixed:
        is_buried |= _are_in_tall_outline(obstacle, points)
    meshes = [part.shape for each in (fixed, scene.grounds) for part in each if isinstance(part.shape, Mesh)]
    triangles = np.concatenate([np.zeros((0, 3, 3)), *(mesh.vertices[mesh.triangles] for mesh in meshes)])
    bottoms, tops = triangles[..., 2].min(axis=1), triangles[..., 2].max(axis=1)
    levels = np.floor((points[:, 2] + _CHEST) / _LEVEL_STEP) * _LEVEL_STEP
    for level in np.unique(levels).tolist():
        if len(crossing := triangles[(bottoms <= level) & (tops > level)]):
            cut = cross_section(crossing, level)[..., :2].reshape(-1, 4)
            is_buried[levels == level] |= _are_in_narrow_cut(cut, points[levels == level])
    return is_buried


def _are_in_tall_outline(obstacle: Obstacle, points: Floats) -> Bools:
    is_inside, heights, shape = np.zeros(len(points), bool), obstacle.heights, obstacle.shape
    if heights:
        rows = (heights.min <= points[:, 2] + _CHEST) & (heights.max >= points[:, 2] + _OVERHEAD)
        if isinstance(shape, Circle):
            is_inside[rows] = xy_lengths(points[rows, :2] - shape.center) < shape.radius
        elif isinstance(shape, Polygon):
            is_inside[rows] = winding_numbers(polygon_segments(shape.corners), xy_of(points[rows])) > _INSIDE
    return is_inside


def _are_in_narrow_cut(cut: Floats, points: Floats) -> Bools:
    """Returns which points the segments of a level cut go round, with two opposite sides close by."""
    is_inside = np.zeros(len(points), bool)
    low, high = np.minimum(cut[:, :2], cut[:, 2:]), np.maximum(cut[:, :2], cut[:, 2:])
    tile = group_equal_rows(np.floor(points[:, :2] / _TILE))[1]
    for rows in (np.flatnonzero(tile == each) for each in np.unique(tile)):
        xy = xy_of(points[rows])
        near = cut[((high > xy.min(axis=0) - _MARGIN) & (low < xy.max(axis=0) + _MARGIN)).all(axis=1)]
        for row in rows[winding_numbers(as_kernel_array(near), xy) > _INSIDE].tolist():
            is_inside[row] = _width_across(near, points[row]) <= _WIDEST
    return is_inside


def _width_across(cut: Floats, point: Floats) -> float:
    """Returns the metres from the side of a cut that is nearest to a point, through that, to the next."""
    starts, ends = (as_complex(corners - point[:2]) for corners in (cut[:, :2], cut[:, 2:]))
    spans = ends - starts
    shares = (-(starts * spans.conj()).real / (np.abs(spans) ** 2).clip(1e-18)).clip(0, 1)
    closest = starts + shares * spans
    nearest = closest[np.abs(closest).argmin()]
    # From here on, the real axis leads away from the nearest side.
    starts, ends = (-corners * np.exp(-1j * np.angle(nearest)) for corners in (starts, ends))
    crosses = (starts.imag > 0) != (ends.imag > 0)
    starts, ends = starts[crosses], ends[crosses]
    metres = starts.real + (ends - starts).real * starts.imag / (starts - ends).imag
    return float(abs(nearest) + metres[metres > 0].min(initial=np.inf))
