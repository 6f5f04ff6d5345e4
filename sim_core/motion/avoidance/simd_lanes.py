"""The scratch arrays in which a squad of agents avoids its neighbours, each agent in a lane of its own.

They are 32-bit, with a row of LANES values for each quantity, so that a loop over the lanes compiles to SIMD
instructions. No lane reads another, so it does not matter who shares a squad.

`own` holds the agents. `seen[k]` holds each one's kth neighbour, so far ahead along its wish and so far to
the left. Lengths are metres for a body of a person's size, and scaled for any other: one model serves all.
"""

import numpy as np

from ...base import jit
from ...base.arrays import Floats

f32 = np.float32
ZERO, HALF, ONE = f32(0), f32(0.5), f32(1)

LANES = 32
_ROWS = range(0, 64 * LANES, LANES)

# Where each row of `seen[k]` starts. A neighbour's wish is a unit vector, or zero if it stands.
AHEAD, LEFT, SPEED_AHEAD, SPEED_LEFT, WISH_AHEAD, WISH_LEFT, TOUCHING = _ROWS[:7]
DISTANCE, PER_DISTANCE, WALKS, PRECEDENCE, SLACK, SEEN_SIZE = _ROWS[7:13]

# The rows of `own`. Its way is a unit vector, and its velocity turns from the present one into the next.
WAY_X, WAY_Y, PER_METRE, WISHED, OWN_AHEAD, OWN_LEFT, NEIGHBOURS = _ROWS[:7]
PRESSING, HASTE, PERSONAL_SPACE, IN_FILE = _ROWS[7:11]
# The course that it sets: a unit vector, a speed, and its readiness to squeeze.
ONWARD, SIDEWAYS, SPEED, SQUEEZING, ALOOF = _ROWS[11:16]
# Sums over its neighbours,
BYSTANDERS, DENSITY, RIVALRY, OPPOSITION, SWERVE, LANE_TURN, HURRY, PUSH_AHEAD, PUSH_LEFT = _ROWS[16:25]
# and extremes.
YIELDING, GAP, SAFE_SPEED = _ROWS[25:28]
ITSELF, OWN_SIZE = _ROWS[28:30]  # the k at which it sees itself

FAR_AWAY = f32(1e6)

LINE = 16  # values in a cache line


@jit.helper
def first_aligned(scratch: Floats) -> int:
    """The first value to begin a cache line. Rows that straddle two are slower."""
    return int(-(np.int64(scratch.ctypes.data) // 4) % LINE)


@jit.helper
def share(value: f32) -> f32:
    """Cut to between 0 and 1."""
    return min(max(value, ZERO), ONE)


@jit.helper
def within(value: f32, most: f32) -> f32:
    return min(max(value, -most), most)
