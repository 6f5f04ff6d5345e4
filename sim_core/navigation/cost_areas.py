"""Preferred and costly areas: how much a metre of route counts for at each position."""

from typing import NamedTuple

import numpy as np

from ..base import jit
from ..base.arrays import Bools, Floats
from ..base.plane_geometry import polygon_segments
from ..environment.geometry.footprint import outline_from_above
from ..scene.model import Mesh, Polygon, Scene

# A mesh counts for floors up to this many metres above or below it.
_HEIGHT_MARGIN = 1.0


class CostArea(NamedTuple):
    outline: Floats
    low: float
    high: float
    cost: float


def cost_areas_of(scene: Scene) -> list[CostArea]:
    """Returns the cost areas. Later ones override: areas lie on the ground, and small ones on large ones."""
    grounds = [_cost_area(ground.shape, ground.cost) for ground in scene.grounds if ground.cost != 1]
    if grounds:
        grounds += [_cost_area(ground.shape, 1.0) for ground in scene.grounds if ground.cost == 1]
    areas = [_cost_area(area.shape, area.cost) for area in scene.areas]
    return [*sorted(grounds, key=_layering_key), *sorted(areas, key=_layering_key)]


def costs_at(areas: list[CostArea], positions: Floats) -> Floats:
    """Returns the cost of a metre at each position (n x 3), which is 1 outside all areas."""
    costs = np.ones(len(positions))
    for outline, low, high, cost in areas:
        xs, ys = outline[:, 0::2], outline[:, 1::2]
        box_min = (xs.min(initial=np.inf), ys.min(initial=np.inf), low)
        box_max = (xs.max(initial=-np.inf), ys.max(initial=-np.inf), high)
        rows = np.flatnonzero(((positions >= box_min) & (positions <= box_max)).all(axis=1))
        costs[rows[_are_inside(outline, positions[rows])]] = cost
    return costs


def _cost_area(shape: Polygon | Mesh, cost: float) -> CostArea:
    if isinstance(shape, Polygon):
        return CostArea(polygon_segments(shape.points), -np.inf, np.inf, cost)
    heights = shape.vertices[:, 2]
    low, high = heights.min() - _HEIGHT_MARGIN, heights.max() + _HEIGHT_MARGIN
    return CostArea(outline_from_above(shape), low, high, cost)


def _layering_key(area: CostArea) -> tuple[float, float]:
    """Sorts by size, the largest first, and then by cost."""
    x, y, next_x, next_y = (area.outline - area.outline[:1, [0, 1, 0, 1]]).T
    return -abs(float((x * next_y - y * next_x).sum())), area.cost


@jit.kernel()
def _are_inside(outline: Floats, positions: Floats) -> Bools:
    inside = np.zeros(len(positions), np.bool_)
    for row in range(len(positions)):
        x, y, winding = positions[row, 0], positions[row, 1], 0
        for side in range(len(outline)):
            if (outline[side, 1] > y) != (outline[side, 3] > y):
                fraction = (y - outline[side, 1]) / (outline[side, 3] - outline[side, 1])
                if x < outline[side, 0] + fraction * (outline[side, 2] - outline[side, 0]):
                    winding += 1 if outline[side, 3] > y else -1
        inside[row] = winding != 0
    return inside
