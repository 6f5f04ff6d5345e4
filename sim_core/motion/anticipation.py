"""Steers an agent past its neighbours before it reaches them. All is in the frame of `surroundings`."""

import numpy as np

from .. import jit
from ..arrays import Floats
from ..world.grid import MOST_NEIGHBOURS
from .surroundings import (
    AHEAD,
    DISTANCE,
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
    WISH_AHEAD,
    ZERO,
    f32,
    share,
    total,
    within,
)

# For a collision that lies ahead.
_FORESIGHT = f32(2.5)  # seconds
_BERTH = f32(0.14)  # metres that it likes to have between bodies in passing
_ALOOFNESS = f32(0.4)  # metres more, for each further unit of personal space
_SWERVING = f32(2.3)
_HESITATION = f32(0.3)
_DEAD_CENTRE = f32(0.06)  # metres within which it is unsure of the side
_RIGHT_BIAS = f32(0.035)  # metres: two who meet exactly head-on both go right

# For whoever is near already.
_SPACE = f32(0.24)  # metres between bodies
_SHYNESS = f32(0.36)
_SHYNESS_BEHIND = f32(0.13)  # as a share of that
_HANGING_BACK = f32(3.2)
_SHYNESS_LOST = f32(0.6)  # when pressing on

# Each oncoming neighbour turns it to the right, and away from that one's side: this forms lanes.
_KEEP_RIGHT = f32(0.082)
_KEEP_APART = f32(0.059)
_LANE_EDGE, _LANE_REACH = f32(0.3), f32(1.5)  # metres to the side

_WIDEST_TURN = f32(2)  # as a tangent
_GATHERING_PACE = f32(0.3)  # m/s that it expects to gain soon


@jit.helper
def steer(
    seen: Floats, wished: f32, now_ahead: f32, now_left: f32, pressing: f32, personal_space: f32
) -> tuple[f32, f32]:
    """The tangent of its turn to the left, and the share of its speed that it keeps."""
    own_ahead, own_left = min(HALF * (now_ahead + wished), now_ahead + _GATHERING_PACE), HALF * now_left
    shyness, spread = _SHYNESS * (ONE - _SHYNESS_LOST * pressing), HALF * (ONE + personal_space)
    berth = max(_BERTH + _ALOOFNESS * (personal_space - ONE), ZERO)
    per_space, per_lane = ONE / (_SPACE * spread), ONE / (_LANE_REACH * spread)
    for entry in range(MOST_NEIGHBOURS):
        ahead, left, distance = seen[AHEAD + entry], seen[LEFT + entry], seen[DISTANCE + entry]
        closing = own_ahead - seen[SPEED_AHEAD + entry], own_left - seen[SPEED_LEFT + entry]
        dodge = _dodge(ahead, left, closing, seen[TOUCHING + entry], berth)
        nearness = max(ONE - (distance - seen[TOUCHING + entry]) * per_space, ZERO)
        heed = _SHYNESS_BEHIND + (ONE - _SHYNESS_BEHIND) * seen[PRECEDENCE + entry]
        shy = shyness * heed * nearness * nearness / distance
        seen[FIRST + entry] = -_SWERVING * dodge * closing[0] - shy * left
        seen[SECOND + entry] = _HESITATION * dodge * closing[1] - _HANGING_BACK * shy * ahead
        seen[THIRD + entry] = _lane_turn(ahead, left, seen[WISH_AHEAD + entry], per_lane)
    turn = total(seen, FIRST) - within(total(seen, THIRD), HALF)
    return within(turn, _WIDEST_TURN), share(ONE + total(seen, SECOND))


@jit.helper
def _dodge(ahead: f32, left: f32, closing: tuple[f32, f32], touching: f32, berth: f32) -> f32:
    """How hard to move to the right of the closing velocity, for each m/s of it."""
    per_speed = ONE / np.sqrt(closing[0] * closing[0] + closing[1] * closing[1] + f32(0.01))
    to_go = (ahead * closing[0] + left * closing[1]) * per_speed
    miss = (left * closing[0] - ahead * closing[1]) * per_speed
    soon = max(ONE - max(to_go - touching, ZERO) * per_speed * (ONE / _FORESIGHT), ZERO)
    side = within((miss + _RIGHT_BIAS) * (ONE / _DEAD_CENTRE), ONE)
    squarely = max(ONE - abs(miss) / (touching + berth), ZERO)
    # Those behind have to look out themselves.
    per_body = ONE / touching
    in_view = share(to_go * per_body) * share(ONE + ahead * per_body)
    return side * squarely * soon * soon * in_view * min(per_speed, ONE)


@jit.helper
def _lane_turn(ahead: f32, left: f32, wish_ahead: f32, per_reach: f32) -> f32:
    """To the right."""
    oncoming = max(-wish_ahead, ZERO) if ahead > ZERO else ZERO
    nearness = max(ONE - left * left * (per_reach * per_reach), ZERO)
    return oncoming * nearness * (_KEEP_RIGHT + _KEEP_APART * within(left * (ONE / _LANE_EDGE), ONE))
