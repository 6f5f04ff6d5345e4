"""What happens between bodies that touch, or nearly. All is in the frame of `lanes`.

People are not discs: held up in a press, they turn their shoulders and come nearer than their radii allow.
Of two who want the same place, the one behind gives way, so that no arch can close a door.
"""

from ...base import jit
from ...base.arrays import Floats
from .simd_lanes import (
    AHEAD,
    DISTANCE,
    GAP,
    HALF,
    LANES,
    LEFT,
    ONE,
    OWN_AHEAD,
    OWN_LEFT,
    PER_DISTANCE,
    PRECEDENCE,
    PUSH_AHEAD,
    PUSH_LEFT,
    SLACK,
    SPEED_AHEAD,
    SPEED_LEFT,
    SQUEEZING,
    TOUCHING,
    WALKS,
    WISH_AHEAD,
    WISH_LEFT,
    WISHED,
    YIELDING,
    ZERO,
    f32,
    share,
)

_TOUCH_RANGE = f32(0.4)  # metres of slack beyond which nothing here has any effect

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
STEP_BACK = f32(0.6)  # m/s
_STEP_BACK_OVERLAP = f32(0.02)  # metres
_CLOSING_TIME = f32(0.32)  # seconds in which a gap may close
_CUSHION = f32(0.52)  # the share of any faster approach that is lost in a tick
_TRUST = f32(0.9)  # that the other keeps moving away
_PARTING = f32(0.5)  # m/s at which two who stand in each other move apart


@jit.helper
def rank(one: Floats) -> None:
    """Gives a neighbour its precedence: 1 if it is ahead on the way that they share, 0 if behind."""
    for lane in range(LANES):
        wish_left = one[WISH_LEFT + lane]
        lead = (ONE + one[WISH_AHEAD + lane]) * one[AHEAD + lane] + wish_left * one[LEFT + lane]
        wedged = f32(1000) * max(_WEDGED - one[DISTANCE + lane] / one[TOUCHING + lane], ZERO)
        sharpness = HALF * (_ORDER + _ORDER_IN_CONFLICT * (abs(wish_left) + wedged))
        one[PRECEDENCE + lane] = share(HALF + sharpness * lead * one[PER_DISTANCE + lane])


@jit.helper
def readiness_to_squeeze(pressing: f32, opposition: f32, progress: f32) -> f32:
    """From 0 to 1. `progress` is its speed as a share of its wish."""
    return min((pressing + _OPPONENTS_SQUEEZE * opposition) * max(ONE - _SQUEEZE_LOST * progress, ZERO), ONE)


@jit.helper
def give_way(one: Floats, own: Floats) -> None:
    """Adds the velocity with which a neighbour pushes, and the share of its own walk that an agent gives up.

    The slack is the gap, and what the agent is ready to give up. Nobody squeezes up to one who stands.
    """
    for lane in range(LANES):
        touching, precedence, walks = one[TOUCHING + lane], one[PRECEDENCE + lane], one[WALKS + lane]
        gap = one[DISTANCE + lane] - touching
        given = (_ELBOW_ROOM + _SQUEEZE) * own[SQUEEZING + lane] * walks - _ELBOW_ROOM
        one[SLACK + lane] = slack = gap + touching * given
        own[GAP + lane] = min(own[GAP + lane], gap)
        overlap = max(-slack, ZERO)
        felt = max(_FELT_FROM_BEHIND + (ONE - _FELT_FROM_BEHIND) * precedence, ONE - walks)
        push = _STIFFNESS * overlap * felt * one[PER_DISTANCE + lane]
        own[PUSH_AHEAD + lane] -= push * one[AHEAD + lane]
        own[PUSH_LEFT + lane] -= push * one[LEFT + lane]
        behind = max(precedence + precedence - ONE, ZERO) * walks
        yielding = behind * min(overlap * (ONE / _STEP_BACK_OVERLAP), ONE)
        own[YIELDING + lane] = max(own[YIELDING + lane], yielding)


@jit.helper
def cushion(one: Floats, own: Floats) -> None:
    """Takes from each velocity some of whatever would close a small gap too fast."""
    for lane in range(LANES):
        squeezing, slack, per_distance = own[SQUEEZING + lane], one[SLACK + lane], one[PER_DISTANCE + lane]
        way_x, way_y = one[AHEAD + lane] * per_distance, one[LEFT + lane] * per_distance
        receding = max(one[SPEED_AHEAD + lane] * way_x + one[SPEED_LEFT + lane] * way_y, ZERO)
        allowed = max(slack, ZERO) * (HALF / _CLOSING_TIME) + _TRUST * receding
        unfelt = squeezing * (ONE - _FELT_FROM_BEHIND) * (ONE - one[PRECEDENCE + lane]) * one[WALKS + lane]
        # In the open, a touch stops the approach outright.
        unyielding = _CUSHION + (ONE - _CUSHION) * max(ONE - f32(4) * squeezing, ZERO)
        firmness = unyielding if one[DISTANCE + lane] < one[TOUCHING + lane] else _CUSHION
        _slide(own, lane, way_x, way_y, allowed, ZERO if slack > _TOUCH_RANGE else firmness * (ONE - unfelt))


@jit.helper
def part(one: Floats, own: Floats) -> None:
    """Only another who stands, and overlaps it, can move one who stands."""
    for lane in range(LANES):
        overlap, per_distance = one[TOUCHING + lane] - one[DISTANCE + lane], one[PER_DISTANCE + lane]
        way_x, way_y = one[AHEAD + lane] * per_distance, one[LEFT + lane] * per_distance
        must_part = (overlap > ZERO) & (one[WALKS + lane] == ZERO) & (own[WISHED + lane] == ZERO)
        _slide(own, lane, way_x, way_y, -min(overlap / _CLOSING_TIME, _PARTING), ONE if must_part else ZERO)


@jit.helper
def _slide(own: Floats, lane: int, way_x: f32, way_y: f32, allowed: f32, firmness: f32) -> None:
    """Takes a share of any approach along a unit vector that is faster than `allowed`."""
    ahead, left = own[OWN_AHEAD + lane], own[OWN_LEFT + lane]
    excess = max(ahead * way_x + left * way_y - allowed, ZERO) * firmness
    own[OWN_AHEAD + lane], own[OWN_LEFT + lane] = ahead - excess * way_x, left - excess * way_y
