"""Steers agents past their neighbours before they reach them. All is in the frame of `lanes`."""

import numpy as np

from ...base import jit
from ...base.arrays import Floats
from .simd_lanes import (
    AHEAD,
    DISTANCE,
    HALF,
    HURRY,
    LANE_TURN,
    LANES,
    LEFT,
    ONE,
    OWN_AHEAD,
    OWN_LEFT,
    PER_DISTANCE,
    PERSONAL_SPACE,
    PRECEDENCE,
    PRESSING,
    SPEED_AHEAD,
    SPEED_LEFT,
    SWERVE,
    TOUCHING,
    WISH_AHEAD,
    WISHED,
    ZERO,
    f32,
    share,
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
def anticipate(one: Floats, own: Floats) -> None:
    """Adds a neighbour's part in each agent's swerve, hurry and turn into a lane."""
    for lane in range(LANES):
        now_ahead, personal_space = own[OWN_AHEAD + lane], own[PERSONAL_SPACE + lane]
        own_ahead = min(HALF * (now_ahead + own[WISHED + lane]), now_ahead + _GATHERING_PACE)
        closing = own_ahead - one[SPEED_AHEAD + lane], HALF * own[OWN_LEFT + lane] - one[SPEED_LEFT + lane]
        ahead, left, touching = one[AHEAD + lane], one[LEFT + lane], one[TOUCHING + lane]
        berth = max(_BERTH + _ALOOFNESS * (personal_space - ONE), ZERO)
        dodge = _dodge(ahead, left, closing, touching, berth)
        per_spread = f32(2) / (ONE + personal_space)
        nearness = max(ONE - (one[DISTANCE + lane] - touching) * per_spread * (ONE / _SPACE), ZERO)
        heed = _SHYNESS_BEHIND + (ONE - _SHYNESS_BEHIND) * one[PRECEDENCE + lane]
        shyness = _SHYNESS * (ONE - _SHYNESS_LOST * own[PRESSING + lane])
        shy = shyness * heed * nearness * nearness * one[PER_DISTANCE + lane]
        own[SWERVE + lane] -= _SWERVING * dodge * closing[0] + shy * left
        own[HURRY + lane] += _HESITATION * dodge * closing[1] - _HANGING_BACK * shy * ahead
        per_reach = per_spread * (ONE / _LANE_REACH)
        own[LANE_TURN + lane] += _lane_turn(ahead, left, one[WISH_AHEAD + lane], per_reach)


@jit.helper
def steer(swerve: f32, lane_turn: f32, hurry: f32) -> tuple[f32, f32]:
    """The tangent of its turn to the left, and the share of its speed that it keeps."""
    return within(swerve - within(lane_turn, HALF), _WIDEST_TURN), share(ONE + hurry)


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
