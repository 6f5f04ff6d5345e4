"""Bodies that go only the way that they face, a squad at a time. The loops compile to SIMD instructions."""

import math

from ...base import jit
from ...base.arrays import Floats
from ...base.clock import DT
from ...base.physics import GRAVITY
from ...base.plane_geometry import bearing, direction, norm, wrapped
from .simd_lanes import LANES

# Where each row of a squad starts: the state, its limits, and what it wants.
_ROWS = range(0, 32 * LANES, LANES)
_X, _Y, _Z, _HEADING, _PITCH, _ROLL, _WORK = _ROWS[:7]
_MAX_SPEED, _ACCELERATION, _TURN_RATE, _MIN_SPEED, _MAX_BANK, _MAX_PITCH = _ROWS[7:13]
WISH_X, WISH_Y, WISH_Z, WAY_LEFT, WINGED = _ROWS[13:18]
_SPEED, _WANTED, _OFF, _COURSE, SQUAD_SIZE = _ROWS[18:23]

# Seconds in which each follows its aim. With these, a banked turn settles without overshooting.
TURNING_TIME, _BANKING_TIME, _ROLLING_TIME, _THRUST_TIME = 0.15, 0.4, 0.12, 0.8
PITCHING_TIME, _EFFORT_TIME = 0.25, 0.2
STILL = 0.05  # m/s: any slower, a velocity points nowhere
ABOVE_STALLING = 1.2
HOVERING = 2.0  # times the effort of level flight
_TRADE = 0.5  # the share of gravity along its path that a flier's wings do not make up for
_GLIDE_RATIO = 8.0


@jit.routine
def head(squad: Floats, has_aims: bool) -> None:
    """Short loops let the processor work on several lanes' series at once."""
    for lane in range(LANES):
        _look(squad, lane)
    for lane in range(LANES if has_aims else 0):
        _brake(squad, lane)
    for lane in range(LANES):
        _bank(squad, lane)
    for lane in range(LANES):
        _turn(squad, lane)
    for lane in range(LANES):
        _pitch(squad, lane)
    for lane in range(LANES):
        _thrust(squad, lane)


@jit.helper
def within(value: float, most: float) -> float:
    return min(max(value, -most), most)


@jit.helper
def _look(squad: Floats, lane: int) -> None:
    x, y = squad[WISH_X + lane], squad[WISH_Y + lane]
    squad[_SPEED + lane] = math.sqrt(squad[_X + lane] ** 2 + squad[_Y + lane] ** 2 + squad[_Z + lane] ** 2)
    squad[_WANTED + lane] = wanted = math.sqrt(x * x + y * y + squad[WISH_Z + lane] ** 2)
    off = wrapped(bearing(x, y) - squad[_HEADING + lane])
    squad[_OFF + lane] = off if norm(x, y) > 1e-6 * wanted else 0.0


@jit.helper
def _brake(squad: Floats, lane: int) -> None:
    """Any faster, it would circle round its aim."""
    off, way_left, rate = (
        abs(squad[_OFF + lane]),
        squad[WAY_LEFT + lane],
        math.radians(squad[_TURN_RATE + lane]),
    )
    upright, aside = direction(math.radians(squad[_MAX_BANK + lane]))
    by_banking = GRAVITY * aside / (upright * max(squad[_SPEED + lane], 1e-9))
    rate = min(rate, by_banking) if squad[WINGED + lane] > 0 else rate
    fastest = 0.4 * rate * way_left / direction(min(off, math.pi / 2))[1]
    squad[_WANTED + lane] = min(
        squad[_WANTED + lane], fastest if (way_left < math.inf) & (off > 0.1) else math.inf
    )


@jit.helper
def _bank(squad: Floats, lane: int) -> None:
    bank = bearing(GRAVITY, squad[_SPEED + lane] * squad[_OFF + lane] * (1 / _BANKING_TIME))
    change = within(bank, math.radians(squad[_MAX_BANK + lane])) - squad[_ROLL + lane]
    squad[_ROLL + lane] += change * (DT / _ROLLING_TIME) * squad[WINGED + lane]


@jit.helper
def _turn(squad: Floats, lane: int) -> None:
    """A flier turns by the part of its lift that the roll has made level."""
    upright, aside = direction(squad[_ROLL + lane])
    by_banking = GRAVITY * aside / (upright * max(squad[_SPEED + lane], 1e-9))
    turn = by_banking if squad[WINGED + lane] > 0 else squad[_OFF + lane] * (1 / TURNING_TIME)
    squad[_HEADING + lane] += within(turn, math.radians(squad[_TURN_RATE + lane])) * DT


@jit.helper
def _pitch(squad: Floats, lane: int) -> None:
    slope = bearing(norm(squad[WISH_X + lane], squad[WISH_Y + lane]), squad[WISH_Z + lane])
    slope = within(slope, math.radians(squad[_MAX_PITCH + lane])) * (squad[_WANTED + lane] > 1e-6)
    nose, course = squad[_PITCH + lane], bearing(norm(squad[_X + lane], squad[_Y + lane]), squad[_Z + lane])
    course = course if squad[_SPEED + lane] > STILL else nose
    course += within((slope - course) * (1 / PITCHING_TIME), math.radians(squad[_TURN_RATE + lane])) * DT
    squad[_COURSE + lane], squad[_PITCH + lane] = course, (nose + course) / 2


@jit.helper
def _thrust(squad: Floats, lane: int) -> None:
    speed, wanted, least = squad[_SPEED + lane], squad[_WANTED + lane], squad[_MIN_SPEED + lane]
    most, (run, rise) = squad[_ACCELERATION + lane], direction(squad[_COURSE + lane])
    if squad[WINGED + lane] > 0:
        thrust = within((max(wanted, ABOVE_STALLING * least) - speed) * (1 / _THRUST_TIME), most)
        effort = 1 + (max(thrust, 0.0) + GRAVITY * rise) * (_GLIDE_RATIO / GRAVITY)
        # Near stalling, it spares no effort.
        spare = min(max(speed / max(least, 1e-9) - ABOVE_STALLING, 0.0), 1.0)
        speed += (thrust - _TRADE * GRAVITY * rise * spare) * DT
    else:
        effort = HOVERING if wanted > max(0.8 * speed, STILL) else 0.0
        speed += within(wanted - speed, most * DT)
    speed, (x, y) = min(max(speed, 0.0), squad[_MAX_SPEED + lane]), direction(squad[_HEADING + lane])
    squad[_X + lane], squad[_Y + lane], squad[_Z + lane] = speed * run * x, speed * run * y, speed * rise
    squad[_WORK + lane] += (max(effort, 0.0) - squad[_WORK + lane]) * (DT / _EFFORT_TIME)
