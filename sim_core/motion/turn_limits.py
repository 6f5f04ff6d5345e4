"""Limits how fast walkers turn and accelerate, a batch at a time. The loops compile to SIMD instructions."""

from ..agents.agents import MIN_DESIRED_SPEED
from ..base import jit
from ..base.arrays import Floats
from ..base.clock import DT
from ..base.plane_geometry import clamp_length, norm, simd_atan2, simd_cos_sin, wrap_angle
from .avoidance.simd_lanes import LANES

# Where each row of a batch's 64-bit scratch array starts.
_ROWS = range(0, 12 * LANES, LANES)
NEXT_X, NEXT_Y, OLD_X, OLD_Y, DESIRED_X, DESIRED_Y, HEADING, TURNING = _ROWS[:8]
# Two limits for one tick, and 1 if another body is close.
MAX_TURN, MAX_CHANGE, IS_JOSTLED, BATCH_SIZE = _ROWS[8:]

SIDESTEP_SPEED = 0.4  # m/s: any faster, a body has to face the way it goes
_TURNING_TIME = 0.15  # seconds in which the heading follows the velocity
# A slow body faces its desired velocity rather than its real one, which jostling throws about.
_DESIRED_WEIGHT = 0.6  # m/s
_STEADINESS = 1.4  # radians that count as a small turn, for each m/s by which it is held up
_WALKING_SPEED = 1.34  # m/s
_AT_REST = 0.01  # m/s


@jit.large_helper
def apply_limits(batch: Floats) -> None:
    """Turns each body, and cuts its next velocity to what it can reach."""
    for lane in range(LANES):
        desired, limit = (batch[DESIRED_X + lane], batch[DESIRED_Y + lane]), batch[MAX_TURN + lane]
        x, y, steadiness = batch[NEXT_X + lane], batch[NEXT_Y + lane], _STEADINESS * batch[IS_JOSTLED + lane]
        turn = _wanted_turn(batch[HEADING + lane], x, y, desired, steadiness)
        turn = min(max(turn, -limit), limit)
        batch[TURNING + lane] = _eased_turn(batch[TURNING + lane], turn, limit)
        batch[HEADING + lane] += batch[TURNING + lane]
    for lane in range(LANES):
        x, y = _limit_sidestep(batch[HEADING + lane], batch[NEXT_X + lane], batch[NEXT_Y + lane])
        desired, limit = (batch[DESIRED_X + lane], batch[DESIRED_Y + lane]), batch[MAX_CHANGE + lane]
        x, y = _limit_acceleration(batch[OLD_X + lane], batch[OLD_Y + lane], x, y, desired, limit)
        batch[NEXT_X + lane], batch[NEXT_Y + lane] = x, y


@jit.helper
def _wanted_turn(
    heading: float, x: float, y: float, desired: tuple[float, float], steadiness: float
) -> float:
    """Returns the radians by which a body would turn in this tick to face where it goes."""
    desired_speed, speed = norm(desired[0], desired[1]), norm(x, y)
    if desired_speed > 0:
        weight = max(_DESIRED_WEIGHT - speed / 2, 0.0) / desired_speed
        x, y = x + desired[0] * weight, y + desired[1] * weight
    elif speed <= SIDESTEP_SPEED:
        return 0.0
    turn = wrap_angle(simd_atan2(x, y) - heading)
    # One who waits in a queue does not follow every nudge.
    held_up = max(min(desired_speed, _WALKING_SPEED) - speed, 0.0)
    turn *= abs(turn) / (abs(turn) + steadiness * held_up + 1e-12)
    return turn * (DT / _TURNING_TIME)


@jit.helper
def _eased_turn(last: float, turn: float, limit: float) -> float:
    """Limits how fast the turn itself changes, so that a flickering desired velocity shakes nobody."""
    change = limit * (DT / _TURNING_TIME)
    return min(max(min(max(turn, last - change), last + change), -limit), limit)


@jit.helper
def _limit_sidestep(heading: float, x: float, y: float) -> tuple[float, float]:
    """Returns the velocity, no faster sideways or backwards than a sidestep."""
    ahead_x, ahead_y = simd_cos_sin(heading)
    ahead = max(x * ahead_x + y * ahead_y, -SIDESTEP_SPEED)
    left = min(max(y * ahead_x - x * ahead_y, -SIDESTEP_SPEED), SIDESTEP_SPEED)
    return ahead * ahead_x - left * ahead_y, ahead * ahead_y + left * ahead_x


@jit.helper
def _limit_acceleration(
    old_x: float, old_y: float, x: float, y: float, desired: tuple[float, float], limit: float
) -> tuple[float, float]:
    """Returns the velocity (x, y), at most `limit` from the old one; zero if the agent comes to rest."""
    change_x, change_y = clamp_length(x - old_x, y - old_y, limit)
    x, y = old_x + change_x, old_y + change_y
    stops = norm(x, y) < min(_AT_REST, limit) and norm(desired[0], desired[1]) < MIN_DESIRED_SPEED
    return (0.0, 0.0) if stops else (x, y)
