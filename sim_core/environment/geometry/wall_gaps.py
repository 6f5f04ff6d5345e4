"""Measures how far points are from the walls that never move, and moves points off them."""

import numpy as np

from ...base import jit
from ...base.arrays import Floats, as_kernel_array
from ...base.plane_geometry import norm, offset_to_segment
from .walls import Walls, gap_to_wall, gather_walls, index_walls

_PUSHES = 4  # enough to leave a corner


def wall_gaps(walls: Walls, points: Floats) -> Floats:
    """Returns the metres from each point (... x 3) to the nearest still wall, up to the walls' reach."""
    return _nearest_still_walls(walls, as_kernel_array(points.reshape(-1, 3)))[:, 2].reshape(
        points.shape[:-1]
    )


def gaps_to_any_wall(walls: Walls, points: Floats) -> Floats:
    """Returns what `wall_gaps` does, but counts doors and moving obstacles too, where they are now."""
    gaps, movers = wall_gaps(walls, points), walls.segments[walls.first_movable :]
    return np.minimum(gaps, wall_gaps(index_walls(movers, walls.reach), points)) if len(movers) else gaps


def moved_off_walls(walls: Walls, points: Floats, clearance: float) -> Floats:
    """Returns the points (n x 3), each moved to `clearance` metres from the still walls if there is room."""
    points = np.array(points, float, order="C")
    nearest = _nearest_still_walls(walls, points)
    for push in range(_PUSHES):
        # Between two walls, whole pushes would only throw a point from one to the other.
        shortfall = (clearance - nearest[:, 2:]).clip(0) / (1 + push % 2)
        moved = points + np.pad(nearest[:, :2] * shortfall, ((0, 0), (0, 1)))
        then = _nearest_still_walls(walls, moved)
        is_better = then[:, 2] > nearest[:, 2] - 1e-9
        points[is_better], nearest[is_better] = moved[is_better], then[is_better]
    return points


@jit.kernel()
def _nearest_still_walls(walls: Walls, points: Floats) -> Floats:
    """Returns rows of the unit vector away from each point's nearest still wall, and the gap to it."""
    found, near = np.zeros((len(points), 3)), np.empty(walls.max_gathered, np.int64)
    for row in range(len(points)):
        x, y, found[row, 2] = points[row, 0], points[row, 1], walls.reach
        for wall in near[: gather_walls(walls, x, y, points[row, 2], near)]:
            gap = gap_to_wall(walls.segments, wall, x, y)
            if wall < walls.first_movable and gap < found[row, 2]:
                dx, dy = offset_to_segment(walls.segments, wall, x, y)
                distance = max(norm(dx, dy), 1e-9)
                found[row, 0], found[row, 1], found[row, 2] = -dx / distance, -dy / distance, gap
    return found
