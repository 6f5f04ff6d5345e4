"""The scratch arrays in which a batch of agents avoids its neighbours, each agent in a SIMD lane of its own.

They are 32-bit, with a row of LANES values for each quantity, so that a loop over the lanes compiles to SIMD
instructions. No lane reads another, so it does not matter who shares a batch.

`agent` holds the agents. `neighbours[k]`, called `other` on its own, holds each one's kth neighbour in the
agent's frame: ahead along its desired velocity, and to the left. Lengths are metres for a body of a person's
size, and are scaled for any other, so that one model serves all.
"""

from typing import TypeVar

import numpy as np

from ...base import jit
from ...base.arrays import Floats

_Real = TypeVar("_Real", float, np.float32)
f32 = np.float32
ZERO, HALF, ONE = f32(0), f32(0.5), f32(1)

LANES = 32
_ROWS = range(0, 64 * LANES, LANES)

# Where each row of a neighbour starts. Its desired direction is a unit vector, or zero if it stands.
# RADII is the distance at which the two bodies touch.
AHEAD, LEFT, SPEED_AHEAD, SPEED_LEFT, DESIRED_AHEAD, DESIRED_LEFT, RADII = _ROWS[:7]
DISTANCE, INV_DISTANCE, WALKS, PRECEDENCE, SLACK, NEIGHBOUR_SIZE = _ROWS[7:13]

# The rows of `agent`. Forward is a unit vector. Its own velocity is changed in place into the next one.
FORWARD_X, FORWARD_Y, INV_SCALE, DESIRED_SPEED, OWN_AHEAD, OWN_LEFT, COUNT = _ROWS[:7]
URGENCY, HASTE, PERSONAL_SPACE, IN_FILE = _ROWS[7:11]
# The course that it sets: a unit vector, a speed, and its readiness to squeeze.
COURSE_AHEAD, COURSE_LEFT, SPEED, SQUEEZING, EXTRA_GAP = _ROWS[11:16]
# Sums over its neighbours,
STANDING_COUNT, DENSITY, CONVERGENCE, OPPOSITION = _ROWS[16:20]
SWERVE, LANE_TURN, SPEED_UP, PUSH_AHEAD, PUSH_LEFT = _ROWS[20:25]
# and extremes.
YIELDING, GAP, SAFE_SPEED = _ROWS[25:28]
SELF_INDEX = _ROWS[28]  # the k at which an agent is listed as its own neighbour
# The side that people keep to, 1 for the right; how far this one does so; and its `max_acceleration`.
SIDE, HABIT, ACCELERATION, AGENT_SIZE = _ROWS[29:33]

FAR_AWAY = f32(1e6)

CACHE_LINE = 16  # values in a cache line


@jit.helper
def first_aligned(scratch: Floats) -> int:
    """Returns the index of the first value that begins a cache line. Rows that straddle two are slower."""
    return int(-(np.int64(scratch.ctypes.data) // 4) % CACHE_LINE)


@jit.helper
def saturate(value: f32) -> f32:
    """Clamps a value to between 0 and 1."""
    return min(max(value, ZERO), ONE)


@jit.helper
def clamp_abs(value: _Real, limit: _Real) -> _Real:
    return min(max(value, -limit), limit)
