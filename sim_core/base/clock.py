"""The simulation's own time step. Frames are resampled from it, so the frame rate cannot change a shot."""

import math

TICK_RATE = 24
DT = 1 / TICK_RATE

# Times closer than this many ticks count as equal: a frame's time is a rounded division.
TICK_EPSILON = 1e-6


def tick_at(time: float) -> int:
    """Returns the last tick that is not after `time` seconds."""
    return math.floor(time * TICK_RATE + TICK_EPSILON)
