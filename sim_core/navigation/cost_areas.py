"""Preferred and costly areas: what a metre counts for at each place."""

from typing import NamedTuple

import numpy as np

from ..base import jit
from ..base.arrays import Bools, Floats
from ..base.plane_geometry import outline_of
from ..environment.geometry.footprint import outline_from_above
from ..scene.model import Mesh, Polygon, Scene

# A mesh counts for floors up to so many metres above or below it.
_THICKNESS = 1.0


class Patch(NamedTuple):
    outline: Floats
    low: float
    high: float
    cost: float


def patches_of(scene: Scene) -> list[Patch]:
    """The last that covers a place counts: areas lie on the ground, and small ones on large ones."""
    grounds = [_patch(ground.shape, ground.cost) for ground in scene.grounds if ground.cost != 1]
    if grounds:
        grounds += [_patch(ground.shape, 1.0) for ground in scene.grounds if ground.cost == 1]
    areas = [_patch(area.shape, area.cost) for area in scene.areas]
    return [*sorted(grounds, key=_covering), *sorted(areas, key=_covering)]


def costs_at(patches: list[Patch], places: Floats) -> Floats:
    costs = np.ones(len(places))
    for outline, low, high, cost in patches:
        xs, ys = outline[:, 0::2], outline[:, 1::2]
        least, most = (
            (xs.min(initial=np.inf), ys.min(initial=np.inf), low),
            (xs.max(initial=-np.inf), ys.max(initial=-np.inf), high),
        )
        rows = np.flatnonzero(((places >= least) & (places <= most)).all(axis=1))
        costs[rows[_are_inside(outline, places[rows])]] = cost
    return costs


def _patch(shape: Polygon | Mesh, cost: float) -> Patch:
    if isinstance(shape, Polygon):
        return Patch(outline_of(shape.points), -np.inf, np.inf, cost)
    heights = shape.vertices[:, 2]
    return Patch(outline_from_above(shape), heights.min() - _THICKNESS, heights.max() + _THICKNESS, cost)


def _covering(patch: Patch) -> tuple[float, float]:
    x, y, next_x, next_y = (patch.outline - patch.outline[:1, [0, 1, 0, 1]]).T
    return -abs(float((x * next_y - y * next_x).sum())), patch.cost


@jit.kernel()
def _are_inside(outline: Floats, places: Floats) -> Bools:
    inside = np.zeros(len(places), np.bool_)
    for row in range(len(places)):
        x, y, turns = places[row, 0], places[row, 1], 0
        for side in range(len(outline)):
            if (outline[side, 1] > y) != (outline[side, 3] > y):
                share = (y - outline[side, 1]) / (outline[side, 3] - outline[side, 1])
                if x < outline[side, 0] + share * (outline[side, 2] - outline[side, 0]):
                    turns += 1 if outline[side, 3] > y else -1
        inside[row] = turns != 0
    return inside
