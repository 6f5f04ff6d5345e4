"""Tells which positions lie inside an obstacle, or too near a wall for a body."""

import math
from collections.abc import Iterator

import numpy as np

from ..base import jit
from ..base.arrays import Bools, Floats, Ints
from ..base.plane_geometry import winding_numbers, xy_of
from ..environment.geometry.wall_cutting import SolidArea
from ..environment.geometry.walls import Walls, gap_to_wall, gather_walls
from ..environment.wall_set import WallSet

NARROWEST_ROOM = 3.0  # metres: an obstacle round a whole emitter is a room, unless it is narrower


def solid_width(solid: SolidArea) -> float:
    """Returns the shorter side of the box round a solid's outline."""
    return float(np.ptp(solid.outline.reshape(-1, 2), axis=0).min())


def rows_inside(solid: SolidArea, positions: Floats) -> Ints:
    """Returns the rows of the positions that are inside a solid."""
    (x, y, z), xs, ys = positions.T, solid.outline[:, 0::2], solid.outline[:, 1::2]
    in_box = (x > xs.min(initial=np.inf)) & (x < xs.max(initial=-np.inf))
    in_box &= (y > ys.min(initial=np.inf)) & (y < ys.max(initial=-np.inf))
    rows = np.flatnonzero(in_box & (z >= solid.low) & (z < solid.high))
    return rows[winding_numbers(solid.outline, xy_of(positions[rows])) > 0.75]


def enclosing_solids(
    positions: Floats, wall_set: WallSet, walls: Walls, within: float
) -> Iterator[tuple[str, float, Ints]]:
    """Yields each solid's name and width, and the rows inside it. One `within` this of a wall is in it."""
    for solid in wall_set.solids:
        if len(solid.outline):
            yield f'obstacle "{solid.name}"', solid_width(solid), rows_inside(solid, positions)
    if terrain := wall_set.terrain:
        yield "a solid part of the set", math.inf, np.flatnonzero(terrain.snap_to_floor(positions)[1])
    yield "a wall or a post", 0.0, np.flatnonzero(~clear_of_walls(walls, positions.copy(), within))


@jit.kernel()
def clear_of_walls(walls: Walls, positions: Floats, radius: float) -> Bools:
    """Returns which positions are at least a radius from every wall."""
    clear = np.ones(len(positions), np.bool_)
    near = np.empty(walls.max_gathered, np.int64)
    for row in range(len(positions)):
        x, y = positions[row, 0], positions[row, 1]
        for entry in range(gather_walls(walls, x, y, positions[row, 2], near)):
            if gap_to_wall(walls.segments, near[entry], x, y) < radius:
                clear[row] = False
    return clear
