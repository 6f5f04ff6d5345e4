"""Follows the paths that `path_search.py` finds."""

import numpy as np

from ..base import jit
from ..base.arrays import Floats, Ints
from ..base.plane_geometry import norm
from ..environment.geometry.walls import Walls
from .berths import RADIUS
from .path_search import MAX_RISE, Paths
from .route_field import MIN_CLEARANCE
from .wall_probes import clearance_at, is_line_clear

_SLIDE_RANGE, _LONGEST_SLIDE, _AT_CORNER = 2.0, 1.6, 0.3  # metres


@jit.kernel()
def follow_paths(
    walls: Walls,
    rows: Ints,
    position: Floats,
    radius: Floats,
    looks: Ints,
    arcs: Floats,
    paths: Paths,
    legs: Floats,
) -> None:
    """Moves these rows' paths on, and fills `legs` with the unit vector and the metres that are left of each.

    Where `looks` is 1 or more, a near corner slides along the next leg as far as is in sight, which rounds it
    off. Where it is 2, a path whose corner a wall hides is dropped.
    """
    near = np.empty(walls.max_gathered, np.int64)
    for entry in range(len(rows)):
        row = rows[entry]
        corners, count, here = paths.corners[row], paths.corner_count[row], position[row]
        start = here[0], here[1], here[2]
        distance = norm(corners[0, 0] - here[0], corners[0, 1] - here[1])
        if count and looks[entry] > 1:
            share = min(_SLIDE_RANGE / max(distance, 1e-9), 1.0)
            move = (corners[0, 0] - here[0]) * share, (corners[0, 1] - here[1]) * share, 0.0
            count *= (
                is_line_clear(walls, near, start, move, 0.0) and abs(corners[0, 2] - here[2]) < 2 * MAX_RISE
            )
        # One who gives the corner a wide berth would otherwise never get near it, and go on circling it.
        slide_range = max(_SLIDE_RANGE, abs(arcs[row, RADIUS]) + _LONGEST_SLIDE)
        if count > 1 and distance < (slide_range if looks[entry] else _AT_CORNER):
            leg = max(norm(corners[1, 0] - corners[0, 0], corners[1, 1] - corners[0, 1]), 1e-9)
            clearance = 0.9 * clearance_at(walls, near, start, MIN_CLEARANCE * radius[row])
            share, tried = (
                min(_AT_CORNER / leg, 1.0) * (distance < _AT_CORNER),
                min(_LONGEST_SLIDE / leg, 1.0),
            )
            for _ in range(3):
                x = corners[0, 0] + tried * (corners[1, 0] - corners[0, 0])
                y = corners[0, 1] + tried * (corners[1, 1] - corners[0, 1])
                is_level = abs(corners[0, 2] + tried * (corners[1, 2] - corners[0, 2]) - here[2]) < MAX_RISE
                if is_level and is_line_clear(walls, near, start, (x - here[0], y - here[1], 0.0), clearance):
                    share = max(share, tried)
                    break
                tried /= 2.5
            for axis in range(3):
                corners[0, axis] += share * (corners[1, axis] - corners[0, axis])
                for index in range(2, count if share == 1 else 0):
                    corners[index - 1, axis] = corners[index, axis]
            count -= share == 1
        elif count == 1 and paths.beyond[row] > 0 and not paths.is_blocked[row]:
            count = int(distance > _AT_CORNER + 0.2 * _SLIDE_RANGE)
        dx, dy = corners[0, 0] - here[0], corners[0, 1] - here[1]
        left = max(norm(dx, dy), 1e-9)
        legs[entry, 0], legs[entry, 1], paths.corner_count[row] = dx / left, dy / left, count
        for index in range(1, count):
            left += norm(corners[index, 0] - corners[index - 1, 0], corners[index, 1] - corners[index - 1, 1])
        legs[entry, 2] = left
