"""Preferred and costly areas: how much a metre of route counts for at each position."""

from typing import NamedTuple

import numpy as np

from ..base import jit
from ..base.arrays import Bools, Floats, repeat_indices
from ..base.plane_geometry import polygon_segments
from ..base.vectors import unit
from ..environment.geometry.footprint import outline_from_above
from ..environment.geometry.walls import NO_SEGMENTS, segment_lengths
from ..scene.model import Mesh, Polygon, Scene

# A mesh counts for floors up to this many metres above or below it.
_HEIGHT_MARGIN = 1.0
_KERB_RATIO = 1.4  # Where the cost changes by less, routes cut across a corner.
_KERB_PIECE, _KERB_WIDTH, _ASTRIDE = 4.0, 0.1, 0.05  # metres
_MOST_PIECES = 256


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


def kerbs_of(areas: list[CostArea]) -> Floats:
    """Returns the parts of the areas' outlines where the cost really changes, in the columns of walls."""
    kerbs = [NO_SEGMENTS]
    for outline, low, high, _ in areas:
        counts = np.ceil(segment_lengths(outline) / _KERB_PIECE).clip(1, _MOST_PIECES).astype(np.int64)
        side, piece = repeat_indices(counts)
        along = (outline[side, 2:4] - outline[side, :2]) / counts[side, None]
        starts, across = outline[side, :2] + piece[:, None] * along, _ASTRIDE * unit(along[:, ::-1] * [1, -1])
        # A mesh's own floor lies just under its top, and a polygon counts at any height.
        heights = np.full(len(side), high - _HEIGHT_MARGIN if np.isfinite(high) else 0.0)
        left, right = (
            costs_at(areas, np.column_stack([starts + along / 2 + shift, heights]))
            for shift in (across, -across)
        )
        pieces = np.column_stack([starts, starts + along, np.tile([_KERB_WIDTH, low, high], (len(side), 1))])
        kerbs.append(pieces[np.maximum(left / right, right / left) >= _KERB_RATIO])
    return np.concatenate(kerbs)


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
