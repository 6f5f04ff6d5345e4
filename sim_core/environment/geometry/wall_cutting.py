"""Cuts one obstacle into wall segments, for agents on some levels."""

import math
from typing import NamedTuple

import numpy as np

from ...base import limits
from ...base.arrays import Floats, group_equal_rows
from ...base.errors import HanibalError
from ...base.plane_geometry import polygon_segments
from ...scene.model import Circle, Mesh, Obstacle, Polygon, Scene, Wall
from .footprint import ANKLE, HEADROOM, footprints
from .walls import COLUMNS, HIGH, LOW

# A mesh is cut at heights this far apart, wherever agents can be.
LEVEL_STEP = 0.25


class SolidArea(NamedTuple):
    """The inside of an obstacle between two heights, where nobody may be emitted."""

    name: str
    outline: Floats
    low: float
    high: float


def level_of(height: Floats) -> Floats:
    """Returns the height at which meshes are cut for agents whose feet are at each of these heights."""
    return np.floor((height + ANKLE / 2) / LEVEL_STEP) * LEVEL_STEP


def cut_into_walls(
    scene: Scene,
    obstacle: Obstacle,
    rise: float,
    levels: Floats,
    *,
    velocities: Floats | None = None,
    may_be_area: bool = True,
) -> tuple[Floats, list[SolidArea]]:
    """Returns the walls and the solids of an obstacle that has risen by so many metres.

    Given the level `velocities` of its corners, each wall has four more columns: those of its two ends.
    Unless it `may_be_area`, a mesh that lies flat on a level does not block there.
    """
    height_range, shape = (-math.inf, math.inf), obstacle.shape
    if heights := obstacle.heights:
        height_range = heights.min + rise - scene.walking.headroom, heights.max + rise - ANKLE
    points = shape.corners if velocities is None else np.hstack([shape.corners, velocities])
    sides = np.stack([points, np.roll(points, -1, axis=0)], axis=1) if not isinstance(shape, Mesh) else points
    match shape:
        case Circle(radius=radius):
            return _wall_rows(sides, height_range, radius), []
        case Wall():
            return _wall_rows(sides[:-1], height_range), []
        case Polygon(corners):
            inside = SolidArea(obstacle.name, polygon_segments(corners), *height_range)
            return _wall_rows(sides, height_range), [inside]
        case Mesh(vertices, triangles):
            beside = _levels_beside(obstacle.name, vertices[:, 2] + rise, levels)
            walls, solids = [np.zeros((0, COLUMNS + 2 * (points.shape[1] - 3)))], []
            found = footprints(Mesh(points, triangles), [level - rise for level in beside], may_be_area)
            for level, (ends, solid) in zip(beside, found, strict=True):
                height_range = (level - ANKLE / 2, level + LEVEL_STEP - ANKLE / 2)
                walls.append(_wall_rows(ends, height_range))
                solids.append(SolidArea(obstacle.name, solid, *height_range))
            return _join_stacked(np.concatenate(walls)), solids


def _wall_rows(ends: Floats, height_range: tuple[float, float], thickness: float = 0.0) -> Floats:
    """Makes rows of walls from pairs of ends, each an x, a y, and perhaps a velocity."""
    tags = np.tile([thickness, *height_range], (len(ends), 1))
    return np.hstack([ends[:, 0, :2], ends[:, 1, :2], tags, ends[:, 0, 2:], ends[:, 1, 2:]])


def _join_stacked(segments: Floats) -> Floats:
    """Joins segments that lie right above each other into one. They must come in rising order."""
    group = group_equal_rows(segments[:, :4])[1]
    order = np.argsort(group, kind="stable")
    segments, group = segments[order], group[order]
    goes_on = np.zeros(len(segments) + 1, bool)
    goes_on[1:-1] = (group[1:] == group[:-1]) & (segments[1:, LOW] < segments[:-1, HIGH] + 1e-6)
    joined = segments[~goes_on[:-1]]
    joined[:, HIGH] = segments[~goes_on[1:], HIGH]
    return joined


def _levels_beside(name: str, heights: Floats, levels: Floats) -> list[float]:
    """Returns the floor levels at which an obstacle that spans these heights can be in the way."""
    beside = levels[(levels >= heights.min() - HEADROOM) & (levels <= heights.max() + ANKLE)]
    if len(beside) * LEVEL_STEP > limits.EMITTING_HEIGHT:
        raise HanibalError(
            f"Agents are emitted over more than {limits.EMITTING_HEIGHT} m of height beside the obstacle "
            f'"{name}". Check the scene\'s units, or flatten the emitters.'
        )
    return beside.tolist()
