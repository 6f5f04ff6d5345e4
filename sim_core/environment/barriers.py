"""Tells walls from furniture: one may step over the side of a seat to sit on it, but through no wall."""

from typing import NamedTuple

import numpy as np

from ..base.arrays import Floats
from ..scene.model import Mesh, Scene
from .geometry.wall_cutting import SolidArea, cut_into_walls
from .geometry.walls import NO_SEGMENTS

_HEAD_HEIGHT = 1.45  # metres above the floor: a mesh that reaches it is no furniture there
_LEVEL_STEP = 0.25  # metres between the floors at which meshes are sliced
_MARGIN = 1.5  # metres round the slots


class Barriers(NamedTuple):
    segments: Floats  # of obstacles that are no meshes, and of meshes at head height
    solids: list[SolidArea]  # of the former


def barriers_near(scene: Scene, points: Floats) -> Barriers:
    """Returns the barriers that matter to those who stand at these points, of which there must be some."""
    fixed = [obstacle for obstacle in scene.obstacles if obstacle.is_fixed and not obstacle.heeded_by]
    cuts = [
        cut_into_walls(scene, each, 0.0, np.zeros(1)) for each in fixed if not isinstance(each.shape, Mesh)
    ]
    meshes = [
        shape for each in (fixed, scene.grounds) for part in each if isinstance(shape := part.shape, Mesh)
    ]
    triangles = np.concatenate([np.zeros((0, 3, 3)), *(mesh.vertices[mesh.triangles] for mesh in meshes)])
    low, high = triangles.min(axis=1), triangles.max(axis=1)
    is_near = ((high > points.min(axis=0) - _MARGIN) & (low < points.max(axis=0) + _MARGIN)).all(axis=1)
    triangles, bottoms, tops = triangles[is_near], low[is_near, 2], high[is_near, 2]
    segments = [NO_SEGMENTS, *(walls for walls, _ in cuts)]
    for floor in (np.unique(np.floor(points[:, 2] / _LEVEL_STEP)) * _LEVEL_STEP).tolist():
        height = floor + _HEAD_HEIGHT
        ends = _slice(triangles[(bottoms < height) & (tops >= height)], height)
        segments.append(np.hstack([ends, np.tile([0, floor, floor + _LEVEL_STEP], (len(ends), 1))]))
    return Barriers(np.concatenate(segments), [solid for _, solids in cuts for solid in solids])


def _slice(triangles: Floats, height: float) -> Floats:
    """Returns the ends (n x 4) of the line in which each of these triangles passes through a height."""
    following = np.roll(triangles, -1, axis=1)
    crosses = (triangles[..., 2] < height) != (following[..., 2] < height)
    starts, ends = triangles[crosses], following[crosses]
    shares = (height - starts[:, 2:]) / (ends[:, 2:] - starts[:, 2:])
    return (starts + shares * (ends - starts))[:, :2].reshape(-1, 4)
