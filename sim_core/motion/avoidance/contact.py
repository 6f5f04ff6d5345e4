"""What happens between bodies that touch, or nearly do. `simd_lanes` describes the arrays.

People are not discs: held up in a crush, they turn their shoulders and come nearer than their radii allow. Of
two who want the same spot, the one behind gives way, so that no arch can close a door.
"""

from ...base import jit
from ...base.arrays import Floats
from . import simd_lanes as row
from .simd_lanes import HALF, LANES, ONE, ZERO, f32, saturate

_TOUCH_RANGE = f32(0.4)  # metres of slack beyond which nothing here has any effect

# As fractions of the distance at which bodies touch.
_OPEN_MARGIN = f32(0.058)  # kept in the open
_SQUEEZE = f32(0.2)  # given up in a crush
_OPPONENTS_SQUEEZE = f32(1.2)
_SQUEEZE_LOST = f32(0.99)  # by walking at its desired speed

# Precedence is gradual between two who go the same way, and all but absolute if they converge or wedge.
_SHARPNESS = f32(0.71)
_SHARPNESS_IN_CONFLICT = f32(40)
_WEDGED = f32(0.78)  # of the distance at which bodies touch
_FELT_FROM_BEHIND = f32(0.25)

_STIFFNESS = f32(7.9)  # m/s for each metre of overlap
STEP_BACK = f32(0.6)  # m/s
_STEP_BACK_OVERLAP = f32(0.02)  # metres
_CLOSING_TIME = f32(0.32)  # seconds in which a gap may close
_DAMPING = f32(0.52)  # the fraction of any faster approach that is lost in a tick
_TRUST = f32(0.9)  # the fraction of a neighbour's receding speed that it counts on
_SEPARATION_SPEED = f32(0.5)  # m/s at which two who stand in each other move apart


@jit.helper
def set_precedence(other: Floats) -> None:
    """Sets a neighbour's precedence: 1 if it is ahead in the direction that the two share, 0 if behind."""
    for lane in range(LANES):
        desired_ahead, desired_left = other[row.DESIRED_AHEAD + lane], other[row.DESIRED_LEFT + lane]
        lead = (ONE + desired_ahead) * other[row.AHEAD + lane] + desired_left * other[row.LEFT + lane]
        wedged = f32(1000) * max(_WEDGED - other[row.DISTANCE + lane] / other[row.RADII + lane], ZERO)
        sharpness = HALF * (_SHARPNESS + _SHARPNESS_IN_CONFLICT * (abs(desired_left) + wedged))
        other[row.PRECEDENCE + lane] = saturate(HALF + sharpness * lead * other[row.INV_DISTANCE + lane])


@jit.helper
def readiness_to_squeeze(urgency: f32, opposition: f32, speed_ratio: f32) -> f32:
    """Returns how ready an agent is to squeeze, from 0 to 1. `speed_ratio` is its speed over the desired."""
    held_up = max(ONE - _SQUEEZE_LOST * speed_ratio, ZERO)
    return min((urgency + _OPPONENTS_SQUEEZE * opposition) * held_up, ONE)


@jit.helper
def add_push(other: Floats, agent: Floats) -> None:
    """Adds the velocity with which a neighbour pushes, and the fraction of its speed that an agent gives up.

    The slack is the gap plus what the agent is ready to squeeze. Nobody squeezes up to one who stands.
    """
    for lane in range(LANES):
        radii = other[row.RADII + lane]
        precedence, walks = other[row.PRECEDENCE + lane], other[row.WALKS + lane]
        gap = other[row.DISTANCE + lane] - radii
        squeeze = (_OPEN_MARGIN + _SQUEEZE) * agent[row.SQUEEZING + lane] * walks - _OPEN_MARGIN
        other[row.SLACK + lane] = slack = gap + radii * squeeze
        agent[row.GAP + lane] = min(agent[row.GAP + lane], gap)
        overlap = max(-slack, ZERO)
        felt = max(_FELT_FROM_BEHIND + (ONE - _FELT_FROM_BEHIND) * precedence, ONE - walks)
        push = _STIFFNESS * overlap * felt * other[row.INV_DISTANCE + lane]
        agent[row.PUSH_AHEAD + lane] -= push * other[row.AHEAD + lane]
        agent[row.PUSH_LEFT + lane] -= push * other[row.LEFT + lane]
        behind = max(precedence + precedence - ONE, ZERO) * walks
        yielding = behind * min(overlap * (ONE / _STEP_BACK_OVERLAP), ONE)
        agent[row.YIELDING + lane] = max(agent[row.YIELDING + lane], yielding)


@jit.helper
def damp_approach(other: Floats, agent: Floats) -> None:
    """Removes from each velocity some of whatever would close a small gap too fast."""
    for lane in range(LANES):
        squeezing, slack = agent[row.SQUEEZING + lane], other[row.SLACK + lane]
        inv_distance = other[row.INV_DISTANCE + lane]
        dx, dy = other[row.AHEAD + lane] * inv_distance, other[row.LEFT + lane] * inv_distance
        receding = max(other[row.SPEED_AHEAD + lane] * dx + other[row.SPEED_LEFT + lane] * dy, ZERO)
        allowed = max(slack, ZERO) * (HALF / _CLOSING_TIME) + _TRUST * receding
        behind = ONE - other[row.PRECEDENCE + lane]
        unfelt = squeezing * (ONE - _FELT_FROM_BEHIND) * behind * other[row.WALKS + lane]
        # In the open, a touch stops the approach outright.
        unyielding = _DAMPING + (ONE - _DAMPING) * max(ONE - f32(4) * squeezing, ZERO)
        firmness = unyielding if other[row.DISTANCE + lane] < other[row.RADII + lane] else _DAMPING
        firmness = ZERO if slack > _TOUCH_RANGE else firmness * (ONE - unfelt)
        _limit_approach(agent, lane, dx, dy, allowed, firmness)


@jit.helper
def separate_standing(other: Floats, agent: Floats) -> None:
    """Moves apart two who both stand and overlap. No other neighbour can move an agent that stands."""
    for lane in range(LANES):
        overlap = other[row.RADII + lane] - other[row.DISTANCE + lane]
        inv_distance = other[row.INV_DISTANCE + lane]
        dx, dy = other[row.AHEAD + lane] * inv_distance, other[row.LEFT + lane] * inv_distance
        both_stand = (other[row.WALKS + lane] == ZERO) & (agent[row.DESIRED_SPEED + lane] == ZERO)
        speed = min(overlap / _CLOSING_TIME, _SEPARATION_SPEED)
        _limit_approach(agent, lane, dx, dy, -speed, ONE if (overlap > ZERO) & both_stand else ZERO)


@jit.helper
def _limit_approach(agent: Floats, lane: int, dx: f32, dy: f32, allowed: f32, firmness: f32) -> None:
    """Removes the fraction `firmness` of any approach along a unit vector that is faster than `allowed`."""
    ahead, left = agent[row.OWN_AHEAD + lane], agent[row.OWN_LEFT + lane]
    excess = max(ahead * dx + left * dy - allowed, ZERO) * firmness
    agent[row.OWN_AHEAD + lane], agent[row.OWN_LEFT + lane] = ahead - excess * dx, left - excess * dy
