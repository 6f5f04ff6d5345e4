"""Obstacles and zones as triangles (n x 3 x 3), which face outwards."""

import numpy as np

from ...base.arrays import Floats
from ...base.values import Range
from ...base.vectors import forward_of
from ...scene.model import Circle, Mesh, Obstacle, Polygon, Wall
from ...scene_file.common.shapes import signed_area
from ...scene_file.environment import triangulate

_ENDLESS = Range(-1e4, 1e4)  # metres: the heights of an obstacle that is on every storey
_SIDES = 24  # of a circle, whose midpoints touch it
_RING = forward_of(np.linspace(0, 2 * np.pi, _SIDES, endpoint=False), 2) / np.cos(np.pi / _SIDES)
_SQUARE = np.array([[-0.5, -0.5], [0.5, -0.5], [0.5, 0.5], [-0.5, 0.5]])


def obstacle_triangles(obstacle: Obstacle) -> Floats:
    heights = obstacle.heights or _ENDLESS
    match obstacle.shape:
        case Mesh(vertices, triangles):
            return vertices[triangles]
        case Wall(points):
            return _side_faces(_at_height(points, heights.min), _at_height(points, heights.max))
        case Circle(center, radius):
            return _prism(center + radius * _RING, heights)
        case Polygon(corners):
            return _prism(corners if signed_area(corners) > 0 else corners[::-1], heights)


def endless_floor() -> Floats:
    """Returns two huge triangles at height 0, which are the floor of a scene with no ground."""
    return _at_height(_SQUARE * 8e6, 0)[[[0, 1, 2], [0, 2, 3]]]


def zone_triangles(shape: str) -> Floats:
    """Returns the triangles of a box or a sphere 1 m across. A sphere lies wholly within its triangles."""
    if shape == "box":
        return _prism(_SQUARE, Range(-0.5, 0.5))
    ring, latitudes = np.vstack([_RING, _RING[:1]]), np.linspace(-np.pi / 2, np.pi / 2, _SIDES // 2 + 1)
    rings = [_at_height(ring * np.cos(up), np.sin(up)) * 0.5 / np.cos(np.pi / _SIDES) for up in latitudes]
    return np.concatenate(list(map(_side_faces, rings, rings[1:])))


def _at_height(points: Floats, height: float) -> Floats:
    return np.column_stack([points, np.full(len(points), height)])


def _side_faces(lower: Floats, upper: Floats) -> Floats:
    halves = (lower[:-1], lower[1:], upper[1:]), (lower[:-1], upper[1:], upper[:-1])
    return np.concatenate([np.stack(corners, axis=1) for corners in halves])


def _prism(corners: Floats, heights: Range) -> Floats:
    bottom, top = (_at_height(np.vstack([corners, corners[:1]]), height) for height in heights)
    lid = triangulate(corners)
    return np.concatenate([_side_faces(bottom, top), top[lid], bottom[lid[:, ::-1]]])
