"""How fast a body can turn and change its velocity, for a squad at a time, as SIMD instructions."""

from ...agents.agents import STANDING
from ...base import jit
from ...base.arrays import Floats
from ...base.clock import DT
from ...base.plane_geometry import bearing, direction, limited, norm, wrapped
from .simd_lanes import LANES

# Where each row of a squad's 64-bit scratch array starts. The last two are limits for one tick.
_ROWS = range(0, 11 * LANES, LANES)
NEXT_X, NEXT_Y, OLD_X, OLD_Y, WISH_X, WISH_Y, HEADING, TURNING, MOST_TURN, MOST_CHANGE, SQUAD_SIZE = _ROWS

SIDESTEP = 0.4  # m/s: any faster, a body has to face the way it goes
_TURNING_TIME = 0.15  # seconds in which the heading follows the velocity
# A slow body faces its wish rather than its velocity, which jostling throws about.
_FACING_WISH = 0.6  # m/s
_STEADINESS = 1.4  # radians that count as a small turn, for each m/s by which it is held up
_WALK = 1.34  # m/s
_AT_REST = 0.01  # m/s


@jit.routine
def keep_within_limits(squad: Floats) -> None:
    """Turns each body, and cuts its next velocity to what it can reach."""
    for lane in range(LANES):
        wish, most = (squad[WISH_X + lane], squad[WISH_Y + lane]), squad[MOST_TURN + lane]
        turn = _turn(squad[HEADING + lane], squad[NEXT_X + lane], squad[NEXT_Y + lane], wish, most)
        squad[TURNING + lane] = _eased(squad[TURNING + lane], turn, most)
        squad[HEADING + lane] += squad[TURNING + lane]
    for lane in range(LANES):
        x, y = _within_turn(squad[HEADING + lane], squad[NEXT_X + lane], squad[NEXT_Y + lane])
        wish, most = (squad[WISH_X + lane], squad[WISH_Y + lane]), squad[MOST_CHANGE + lane]
        x, y = _accelerated(squad[OLD_X + lane], squad[OLD_Y + lane], x, y, wish, most)
        squad[NEXT_X + lane], squad[NEXT_Y + lane] = x, y


@jit.helper
def _turn(heading: float, x: float, y: float, wish: tuple[float, float], most: float) -> float:
    """Radians turned in this tick."""
    wished_speed, speed = norm(wish[0], wish[1]), norm(x, y)
    if wished_speed > 0:
        weight = max(_FACING_WISH - speed / 2, 0.0) / wished_speed
        x, y = x + wish[0] * weight, y + wish[1] * weight
    elif speed <= SIDESTEP:
        return 0.0
    turn = wrapped(bearing(x, y) - heading)
    # One who waits in a queue does not follow every nudge.
    turn *= abs(turn) / (abs(turn) + _STEADINESS * max(min(wished_speed, _WALK) - speed, 0.0) + 1e-12)
    return min(max(turn * (DT / _TURNING_TIME), -most), most)


@jit.helper
def _eased(last: float, turn: float, most: float) -> float:
    """A body takes a moment to swing round, so a wish that flickers does not shake it."""
    change = most * (DT / _TURNING_TIME)
    return min(max(min(max(turn, last - change), last + change), -most), most)


@jit.helper
def _within_turn(heading: float, x: float, y: float) -> tuple[float, float]:
    """The velocity, no faster sideways or backwards than a sidestep."""
    ahead_x, ahead_y = direction(heading)
    ahead = max(x * ahead_x + y * ahead_y, -SIDESTEP)
    left = min(max(y * ahead_x - x * ahead_y, -SIDESTEP), SIDESTEP)
    return ahead * ahead_x - left * ahead_y, ahead * ahead_y + left * ahead_x


@jit.helper
def _accelerated(
    old_x: float, old_y: float, x: float, y: float, wish: tuple[float, float], most: float
) -> tuple[float, float]:
    change_x, change_y = limited(x - old_x, y - old_y, most)
    x, y = old_x + change_x, old_y + change_y
    return (0.0, 0.0) if norm(x, y) < min(_AT_REST, most) and norm(wish[0], wish[1]) < STANDING else (x, y)
