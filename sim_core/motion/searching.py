"""Held up by people who stand still, an agent looks ever further to one side for a way round them.

Its `impatience` is in seconds. It is positive for a search to the right, and negative once a wall on the
right has sent the search to the left.
"""

import math

from .. import jit
from ..arrays import Floats
from ..world.clock import DT
from ..world.geometry import norm
from .surroundings import GAP, IS_STANDING

_AT_REST = 1e-3  # m/s
_HELD_UP = 0.3  # of its wished speed
_IN_THE_WAY = 1.0  # metres
_PATIENCE = 0.5  # seconds
_SEARCH_RATE = 1.2  # radians for each further second
_SEARCH_SPEED = 1.3  # m/s: even a runner picks its way at a walk
_CALMING = 0.45  # seconds of impatience lost in a second of walking


@jit.helper
def is_searching(impatience: float) -> bool:
    return abs(impatience) > _PATIENCE


@jit.helper
def aim(wish_x: float, wish_y: float, impatience: float) -> tuple[float, float, float]:
    """The wished speed, and the unit vector of the way ahead."""
    speed = norm(wish_x, wish_y)
    if speed < _AT_REST:
        return 0.0, 1.0, 0.0
    if not is_searching(impatience):
        return speed, wish_x / speed, wish_y / speed
    angle = math.atan2(wish_y, wish_x) - math.copysign(_turn(impatience), impatience)
    return min(speed, _SEARCH_SPEED), math.cos(angle), math.sin(angle)


@jit.helper
def later_impatience(impatience: float, seen: Floats, count: int, speed: float, wished: float) -> float:
    """The search goes on round the circle; once the agent is walking, it returns the shorter way."""
    rate = _CALMING if _turn(impatience) > math.pi else -_CALMING
    if speed < _HELD_UP * wished:
        for entry in range(count):
            if seen[IS_STANDING + entry] > 0 and seen[GAP + entry] < _IN_THE_WAY:
                rate = 1.0
    later = abs(impatience) + rate * DT
    return math.copysign(later, impatience) if later > 0 and _turn(later) < math.tau else 0.0


@jit.helper
def _turn(impatience: float) -> float:
    return _SEARCH_RATE * (abs(impatience) - _PATIENCE)
