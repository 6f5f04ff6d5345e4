"""Steers agents past their neighbours before they reach them. `simd_lanes` describes the arrays."""

import numpy as np

from ...base import jit
from ...base.arrays import Floats
from . import simd_lanes as row
from .simd_lanes import HALF, LANES, ONE, ZERO, clamp_abs, f32, saturate

# For a collision that lies ahead.
_TIME_HORIZON = f32(2.5)  # seconds
_PASSING_GAP = f32(0.14)  # metres that it likes to have between bodies in passing
_GAP_PER_SPACE = f32(0.4)  # metres more, for each further unit of personal space
_SWERVE_GAIN = f32(2.3)
_SLOWING_GAIN = f32(0.3)
_DEAD_CENTRE = f32(0.06)  # metres within which it is unsure of the side
_SIDE_BIAS = f32(0.035)  # metres: two who meet exactly head-on both go to the side that they keep to

# For whoever is near already.
_REPULSION_RANGE = f32(0.24)  # metres between bodies
_REPULSION = f32(0.36)
_REPULSION_BEHIND = f32(0.13)  # as a fraction of that
_HANGING_BACK = f32(3.2)
_REPULSION_LOST = f32(0.6)  # at full urgency

# Each oncoming neighbour turns it to its own side, and away from that one: this forms lanes.
_KEEP_TO_SIDE = f32(0.082)
_KEEP_APART = f32(0.059)
_LANE_EDGE, _LANE_RANGE = f32(0.3), f32(1.5)  # metres to the side

_MAX_TURN = f32(2)  # as a tangent
_EXPECTED_GAIN = f32(0.3)  # m/s that it expects to gain soon


@jit.helper
def anticipate(other: Floats, agent: Floats) -> None:
    """Adds one neighbour's part of each agent's swerve, change of speed and turn into a lane."""
    for lane in range(LANES):
        now_ahead, personal_space = agent[row.OWN_AHEAD + lane], agent[row.PERSONAL_SPACE + lane]
        own_ahead = min(HALF * (now_ahead + agent[row.DESIRED_SPEED + lane]), now_ahead + _EXPECTED_GAIN)
        own_left = HALF * agent[row.OWN_LEFT + lane]
        closing = own_ahead - other[row.SPEED_AHEAD + lane], own_left - other[row.SPEED_LEFT + lane]
        ahead, left, radii = other[row.AHEAD + lane], other[row.LEFT + lane], other[row.RADII + lane]
        margin = max(_PASSING_GAP + _GAP_PER_SPACE * (personal_space - ONE), ZERO)
        habit = agent[row.HABIT + lane]
        dodge = _dodge_strength(ahead, left, closing, radii, margin, agent[row.SIDE + lane])
        per_spread = f32(2) / (ONE + personal_space)
        gap = other[row.DISTANCE + lane] - radii
        nearness = max(ONE - gap * per_spread * (ONE / _REPULSION_RANGE), ZERO)
        weight = _REPULSION_BEHIND + (ONE - _REPULSION_BEHIND) * other[row.PRECEDENCE + lane]
        repulsion = _REPULSION * (ONE - _REPULSION_LOST * agent[row.URGENCY + lane])
        push = repulsion * weight * nearness * nearness * other[row.INV_DISTANCE + lane]
        agent[row.SWERVE + lane] -= _SWERVE_GAIN * dodge * closing[0] + push * left
        agent[row.SPEED_UP + lane] += _SLOWING_GAIN * dodge * closing[1] - _HANGING_BACK * push * ahead
        per_reach = per_spread * (ONE / _LANE_RANGE)
        agent[row.LANE_TURN + lane] += _lane_turn(
            ahead, left, other[row.DESIRED_AHEAD + lane], per_reach, habit
        )


@jit.helper
def turn_and_speed(swerve: f32, lane_turn: f32, speed_up: f32) -> tuple[f32, f32]:
    """Returns the tangent of the agent's turn to the left, and the fraction of its speed that it keeps."""
    return clamp_abs(swerve - clamp_abs(lane_turn, HALF), _MAX_TURN), saturate(ONE + speed_up)


@jit.helper
def _dodge_strength(
    ahead: f32, left: f32, closing: tuple[f32, f32], radii: f32, margin: f32, custom: f32
) -> f32:
    """Returns how hard to move to the right of the closing velocity, for each m/s of it."""
    per_speed = ONE / np.sqrt(closing[0] * closing[0] + closing[1] * closing[1] + f32(0.01))
    to_go = (ahead * closing[0] + left * closing[1]) * per_speed
    miss = (left * closing[0] - ahead * closing[1]) * per_speed
    soon = max(ONE - max(to_go - radii, ZERO) * per_speed * (ONE / _TIME_HORIZON), ZERO)
    side = clamp_abs((miss + (-_SIDE_BIAS if custom < ZERO else _SIDE_BIAS)) * (ONE / _DEAD_CENTRE), ONE)
    squarely = max(ONE - abs(miss) / (radii + margin), ZERO)
    # Those behind have to look out themselves.
    per_body = ONE / radii
    in_view = saturate(to_go * per_body) * saturate(ONE + ahead * per_body)
    return side * squarely * soon * soon * in_view * min(per_speed, ONE)


@jit.helper
def _lane_turn(ahead: f32, left: f32, desired_ahead: f32, per_reach: f32, habit: f32) -> f32:
    """Returns how far an oncoming neighbour turns the agent to the right."""
    oncoming = max(-desired_ahead, ZERO) if ahead > ZERO else ZERO
    nearness = max(ONE - left * left * (per_reach * per_reach), ZERO)
    return (
        oncoming
        * nearness
        * (_KEEP_TO_SIDE * habit + _KEEP_APART * clamp_abs(left * (ONE / _LANE_EDGE), ONE))
    )
