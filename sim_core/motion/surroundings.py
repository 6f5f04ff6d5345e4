"""An agent's neighbours as it sees them: metres ahead along its wish, and metres to the left.

They lie in one 32-bit scratch array, a row of MOST_NEIGHBOURS entries for each quantity, with unused entries
far behind. Loops of fixed length over such rows compile to a few SIMD instructions.
"""

import math

import numpy as np

from .. import jit
from ..arrays import Floats, Ints
from ..world.grid import (
    FARTHEST_ATTENTION,
    MOST_NEIGHBOURS,
    RADIUS,
    STANDING,
    VELOCITY_X,
    VELOCITY_Y,
    Grid,
    X,
    Y,
    Z,
    gather,
)

# Where each row starts.
AHEAD, LEFT, TOUCHING, GAP, SPEED_AHEAD, SPEED_LEFT, IS_STANDING, WORK, MORE_WORK, SIZE = range(
    0, 10 * MOST_NEIGHBOURS, MOST_NEIGHBOURS
)

# Whoever is within this many metres is always among the neighbours.
CLOSE = 0.5
# Beyond that, attention narrows in a throng and widens in the open, to hold about this many agents.
_ATTENDED = 18
_LOOK_AHEAD = 0.75  # how much of it lies in front
_FAR_BEHIND = -1000.0


@jit.helper
def attend(
    grid: Grid, slot: int, ahead_x: float, ahead_y: float, attention: float, near: Ints
) -> tuple[int, float]:
    """Gathers the neighbours, itself among them; gives their count and the next tick's attention."""
    body = grid.bodies[slot]
    count, reach = MOST_NEIGHBOURS, attention / 0.8
    # A sudden throng overflows the list, which could leave out the nearest.
    while count == MOST_NEIGHBOURS and reach > CLOSE / 10:
        reach = reach * 0.8
        lead = _LOOK_AHEAD * max(reach - CLOSE, 0.0)
        count = gather(
            grid, body[X] + lead * ahead_x, body[Y] + lead * ahead_y, body[Z], body[RADIUS] + reach, near
        )
    adapted = reach * (1 + 0.1 * (math.sqrt(_ATTENDED / count) - 1))
    return count, min(max(adapted, CLOSE), FARTHEST_ATTENTION)


@jit.helper
def look(bodies: Floats, slot: int, ahead_x: float, ahead_y: float, near: Ints, seen: Floats) -> None:
    """Fills `seen` from the slots in `near`."""
    for entry in range(MOST_NEIGHBOURS):
        seen[AHEAD + entry] = _FAR_BEHIND
    for entry in range(np.uint32(len(near))):
        other = near[entry]
        way_x, way_y = bodies[other, X] - bodies[slot, X], bodies[other, Y] - bodies[slot, Y]
        # On the very same spot, only their order tells two agents apart.
        way_y += 1e-6 if other > slot else -1e-6
        speed_x, speed_y = bodies[other, VELOCITY_X], bodies[other, VELOCITY_Y]
        seen[AHEAD + entry] = _FAR_BEHIND if other == slot else way_x * ahead_x + way_y * ahead_y
        seen[LEFT + entry] = way_y * ahead_x - way_x * ahead_y
        seen[TOUCHING + entry] = bodies[slot, RADIUS] + bodies[other, RADIUS]
        seen[SPEED_AHEAD + entry] = speed_x * ahead_x + speed_y * ahead_y
        seen[SPEED_LEFT + entry] = speed_y * ahead_x - speed_x * ahead_y
        seen[IS_STANDING + entry] = bodies[other, STANDING]
    for entry in range(MOST_NEIGHBOURS):
        ahead, left = seen[AHEAD + entry], seen[LEFT + entry]
        seen[GAP + entry] = np.sqrt(ahead * ahead + left * left) - seen[TOUCHING + entry]
