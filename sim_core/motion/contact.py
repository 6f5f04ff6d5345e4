"""What happens between bodies that touch, or nearly. All is in the frame of `surroundings`.

People are not discs: held up in a press, they turn their shoulders and come nearer than their radii allow.
Of two who want the same place, the one behind gives way, so that no arch can close a door.
"""

import numpy as np

from .. import jit
from ..arrays import Floats
from ..world.grid import MOST_NEIGHBOURS
from .surroundings import (
    AHEAD,
    DISTANCE,
    FIFTH,
    FIRST,
    HALF,
    LEFT,
    ONE,
    PRECEDENCE,
    SECOND,
    SPEED_AHEAD,
    SPEED_LEFT,
    THIRD,
    TOUCHING,
    WALKS,
    WISH_AHEAD,
    WISH_LEFT,
    ZERO,
    f32,
    least,
    share,
    total,
)

# The row of gaps, less what the agent is ready to give up. `feel_gaps` fills it.
_SLACK = FIFTH
TOUCH_RANGE = f32(0.4)  # metres of slack beyond which nothing here has any effect

# As shares of the distance at which bodies touch.
_ELBOW_ROOM = f32(0.058)  # kept in the open
_SQUEEZE = f32(0.2)  # given up in a press
_OPPONENTS_SQUEEZE = f32(1.2)
_SQUEEZE_LOST = f32(0.99)  # by walking at its wished speed

# Precedence is gradual between two who go the same way, and all but absolute if they converge or wedge.
_ORDER = f32(0.71)
_ORDER_IN_CONFLICT = f32(40)
_WEDGED = f32(0.78)  # of the distance at which bodies touch
_FELT_FROM_BEHIND = f32(0.25)

_STIFFNESS = f32(7.9)  # m/s for each metre of overlap
_STEP_BACK = f32(0.6)  # m/s
_STEP_BACK_OVERLAP = f32(0.02)  # metres
_CLOSING_TIME = f32(0.32)  # seconds in which a gap may close
_CUSHION = f32(0.52)  # the share of any faster approach that is lost in a tick
_TRUST = f32(0.9)  # that the other keeps moving away
_PARTING = f32(0.5)  # m/s at which two who stand in each other move apart


@jit.helper
def rank(seen: Floats) -> None:
    """Gives each neighbour its precedence: 1 if it is ahead on the way that they share, 0 if behind."""
    for entry in range(MOST_NEIGHBOURS):
        wish_left = seen[WISH_LEFT + entry]
        lead = (ONE + seen[WISH_AHEAD + entry]) * seen[AHEAD + entry] + wish_left * seen[LEFT + entry]
        wedged = f32(1000) * max(_WEDGED - seen[DISTANCE + entry] / seen[TOUCHING + entry], ZERO)
        sharpness = HALF * (_ORDER + _ORDER_IN_CONFLICT * (abs(wish_left) + wedged))
        seen[PRECEDENCE + entry] = share(HALF + sharpness * lead / seen[DISTANCE + entry])


@jit.helper
def readiness_to_squeeze(pressing: f32, opposition: f32, progress: f32) -> f32:
    """From 0 to 1. `progress` is its speed as a share of its wish."""
    return min((pressing + _OPPONENTS_SQUEEZE * opposition) * max(ONE - _SQUEEZE_LOST * progress, ZERO), ONE)


@jit.helper
def feel_gaps(seen: Floats, squeezing: f32) -> tuple[f32, f32]:
    """The least gap, and the least slack. Nobody squeezes up to one who stands."""
    given = (_ELBOW_ROOM + _SQUEEZE) * squeezing - _ELBOW_ROOM
    for entry in range(MOST_NEIGHBOURS):
        gap = seen[DISTANCE + entry] - seen[TOUCHING + entry]
        seen[FIRST + entry] = gap
        seen[_SLACK + entry] = gap + seen[TOUCHING + entry] * (
            given if seen[WALKS + entry] > ZERO else -_ELBOW_ROOM
        )
    return least(seen, FIRST), least(seen, _SLACK)


@jit.helper
def give_way(seen: Floats) -> tuple[f32, f32, f32]:
    """The velocity that overlaps add, and the share of its own walk that it gives up."""
    for entry in range(MOST_NEIGHBOURS):
        overlap, precedence = max(-seen[_SLACK + entry], ZERO), seen[PRECEDENCE + entry]
        felt = max(_FELT_FROM_BEHIND + (ONE - _FELT_FROM_BEHIND) * precedence, ONE - seen[WALKS + entry])
        push = _STIFFNESS * overlap * felt / seen[DISTANCE + entry]
        seen[FIRST + entry], seen[SECOND + entry] = push * seen[AHEAD + entry], push * seen[LEFT + entry]
        behind = max(precedence + precedence - ONE, ZERO) * seen[WALKS + entry]
        seen[THIRD + entry] = -behind * min(overlap * (ONE / _STEP_BACK_OVERLAP), ONE)
    yielding = -least(seen, THIRD)
    return -total(seen, FIRST) - _STEP_BACK * yielding, -total(seen, SECOND), yielding


@jit.helper
def cushioned(seen: Floats, count: int, ahead: f32, left: f32, squeezing: f32) -> tuple[f32, f32]:
    """The velocity, less some of whatever would close a small gap too fast."""
    # In the open, a touch stops the approach outright.
    unyielding = _CUSHION + (ONE - _CUSHION) * max(ONE - f32(4) * squeezing, ZERO)
    for entry in range(np.uint32(count)):
        if seen[_SLACK + entry] > TOUCH_RANGE:
            continue
        way_x, way_y = (
            seen[AHEAD + entry] / seen[DISTANCE + entry],
            seen[LEFT + entry] / seen[DISTANCE + entry],
        )
        receding = max(seen[SPEED_AHEAD + entry] * way_x + seen[SPEED_LEFT + entry] * way_y, ZERO)
        allowed = max(seen[_SLACK + entry], ZERO) * (HALF / _CLOSING_TIME) + _TRUST * receding
        unfelt = (
            squeezing * (ONE - _FELT_FROM_BEHIND) * (ONE - seen[PRECEDENCE + entry]) * seen[WALKS + entry]
        )
        firmness = unyielding if seen[DISTANCE + entry] < seen[TOUCHING + entry] else _CUSHION
        excess = max(ahead * way_x + left * way_y - allowed, ZERO) * firmness * (ONE - unfelt)
        ahead, left = ahead - excess * way_x, left - excess * way_y
    return ahead, left


@jit.helper
def parted(seen: Floats, count: int, ahead: f32, left: f32) -> tuple[f32, f32]:
    """The velocity of one who stands. Only another who stands, and overlaps it, can move it."""
    for entry in range(np.uint32(count)):
        overlap = seen[TOUCHING + entry] - seen[DISTANCE + entry]
        if overlap > ZERO and seen[WALKS + entry] == ZERO:
            way_x, way_y = (
                seen[AHEAD + entry] / seen[DISTANCE + entry],
                seen[LEFT + entry] / seen[DISTANCE + entry],
            )
            excess = max(ahead * way_x + left * way_y + min(overlap / _CLOSING_TIME, _PARTING), ZERO)
            ahead, left = ahead - excess * way_x, left - excess * way_y
    return ahead, left
