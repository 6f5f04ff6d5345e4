"""Turns, banks and accelerates bodies that go only the way that they face, in SIMD batches."""

import math

from ..base import jit
from ..base.arrays import Floats
from ..base.clock import DT
from ..base.physics import GRAVITY
from ..base.plane_geometry import norm, simd_atan2, simd_cos_sin, wrap_angle
from .avoidance.simd_lanes import LANES, clamp_abs

# Where each row of a batch starts: the state, its limits, and what it wants.
_ROWS = range(0, 32 * LANES, LANES)
_X, _Y, _Z, _HEADING, _PITCH, _ROLL, _EFFORT = _ROWS[:7]
_MAX_SPEED, _ACCELERATION, _TURN_RATE, _MIN_SPEED, _MAX_BANK, _MAX_PITCH = _ROWS[7:13]
DESIRED_X, DESIRED_Y, DESIRED_Z, DISTANCE_LEFT, WINGED = _ROWS[13:18]
_SPEED, _DESIRED_SPEED, _YAW_ERROR, _COURSE, BATCH_SIZE = _ROWS[18:23]

# Seconds in which each follows its aim. With these, a banked turn settles without overshooting.
TURNING_TIME, _BANKING_TIME, _ROLLING_TIME, _THRUST_TIME = 0.15, 0.4, 0.12, 0.8
PITCHING_TIME, _EFFORT_TIME = 0.25, 0.2
MIN_MOVING_SPEED = 0.05  # m/s: any slower, a velocity points nowhere
STALL_MARGIN = 1.2
HOVER_EFFORT = 2.0  # times the effort of level flight
_GRAVITY_FELT = 0.5  # the fraction of gravity along its path that a flier's wings do not make up for
_GLIDE_RATIO = 8.0


@jit.large_helper
def advance_batch(batch: Floats, has_stops: bool) -> None:
    """Advances a batch by one tick. Short loops let the processor work on several lanes' series at once."""
    for lane in range(LANES):
        _measure_error(batch, lane)
    for lane in range(LANES if has_stops else 0):
        _brake(batch, lane)
    for lane in range(LANES):
        _bank(batch, lane)
    for lane in range(LANES):
        _turn(batch, lane)
    for lane in range(LANES):
        _pitch(batch, lane)
    for lane in range(LANES):
        _thrust(batch, lane)


@jit.helper
def _measure_error(batch: Floats, lane: int) -> None:
    """Stores the speed, the desired speed, and the angle from the heading to the desired velocity."""
    x, y = batch[DESIRED_X + lane], batch[DESIRED_Y + lane]
    batch[_SPEED + lane] = math.sqrt(batch[_X + lane] ** 2 + batch[_Y + lane] ** 2 + batch[_Z + lane] ** 2)
    batch[_DESIRED_SPEED + lane] = desired = math.sqrt(x * x + y * y + batch[DESIRED_Z + lane] ** 2)
    error = wrap_angle(simd_atan2(x, y) - batch[_HEADING + lane])
    batch[_YAW_ERROR + lane] = error if norm(x, y) > 1e-6 * desired else 0.0


@jit.helper
def _brake(batch: Floats, lane: int) -> None:
    """Lowers the desired speed to one at which the body can turn to its destination, not circle it."""
    error, distance_left = abs(batch[_YAW_ERROR + lane]), batch[DISTANCE_LEFT + lane]
    rate = math.radians(batch[_TURN_RATE + lane])
    upright, aside = simd_cos_sin(math.radians(batch[_MAX_BANK + lane]))
    by_banking = GRAVITY * aside / (upright * max(batch[_SPEED + lane], 1e-9))
    rate = min(rate, by_banking) if batch[WINGED + lane] > 0 else rate
    fastest = 0.4 * rate * distance_left / simd_cos_sin(min(error, math.pi / 2))[1]
    is_turning_in = (distance_left < math.inf) & (error > 0.1)
    batch[_DESIRED_SPEED + lane] = min(batch[_DESIRED_SPEED + lane], fastest if is_turning_in else math.inf)


@jit.helper
def _bank(batch: Floats, lane: int) -> None:
    """Rolls a flier towards the bank angle that would turn it to its desired direction."""
    bank = simd_atan2(GRAVITY, batch[_SPEED + lane] * batch[_YAW_ERROR + lane] * (1 / _BANKING_TIME))
    change = clamp_abs(bank, math.radians(batch[_MAX_BANK + lane])) - batch[_ROLL + lane]
    batch[_ROLL + lane] += change * (DT / _ROLLING_TIME) * batch[WINGED + lane]


@jit.helper
def _turn(batch: Floats, lane: int) -> None:
    """Turns the heading. A flier turns by the part of its lift that the roll has made horizontal."""
    upright, aside = simd_cos_sin(batch[_ROLL + lane])
    by_banking = GRAVITY * aside / (upright * max(batch[_SPEED + lane], 1e-9))
    turn = by_banking if batch[WINGED + lane] > 0 else batch[_YAW_ERROR + lane] * (1 / TURNING_TIME)
    batch[_HEADING + lane] += clamp_abs(turn, math.radians(batch[_TURN_RATE + lane])) * DT


@jit.helper
def _pitch(batch: Floats, lane: int) -> None:
    """Turns the slope of the course towards the desired one, and the nose halfway to that course."""
    slope = simd_atan2(norm(batch[DESIRED_X + lane], batch[DESIRED_Y + lane]), batch[DESIRED_Z + lane])
    slope = clamp_abs(slope, math.radians(batch[_MAX_PITCH + lane])) * (batch[_DESIRED_SPEED + lane] > 1e-6)
    nose = batch[_PITCH + lane]
    course = simd_atan2(norm(batch[_X + lane], batch[_Y + lane]), batch[_Z + lane])
    course = course if batch[_SPEED + lane] > MIN_MOVING_SPEED else nose
    course += clamp_abs((slope - course) * (1 / PITCHING_TIME), math.radians(batch[_TURN_RATE + lane])) * DT
    batch[_COURSE + lane], batch[_PITCH + lane] = course, (nose + course) / 2


@jit.helper
def _thrust(batch: Floats, lane: int) -> None:
    """Changes the speed towards the desired one, and stores the new velocity and effort."""
    speed, desired, min_speed = batch[_SPEED + lane], batch[_DESIRED_SPEED + lane], batch[_MIN_SPEED + lane]
    limit, (run, rise) = batch[_ACCELERATION + lane], simd_cos_sin(batch[_COURSE + lane])
    if batch[WINGED + lane] > 0:
        thrust = clamp_abs((max(desired, STALL_MARGIN * min_speed) - speed) * (1 / _THRUST_TIME), limit)
        effort = 1 + (max(thrust, 0.0) + GRAVITY * rise) * (_GLIDE_RATIO / GRAVITY)
        # Near stalling, it spares no effort.
        spare = min(max(speed / max(min_speed, 1e-9) - STALL_MARGIN, 0.0), 1.0)
        speed += (thrust - _GRAVITY_FELT * GRAVITY * rise * spare) * DT
    else:
        effort = HOVER_EFFORT if desired > max(0.8 * speed, MIN_MOVING_SPEED) else 0.0
        speed += clamp_abs(desired - speed, limit * DT)
    speed, (x, y) = min(max(speed, 0.0), batch[_MAX_SPEED + lane]), simd_cos_sin(batch[_HEADING + lane])
    batch[_X + lane], batch[_Y + lane], batch[_Z + lane] = speed * run * x, speed * run * y, speed * rise
    batch[_EFFORT + lane] += (max(effort, 0.0) - batch[_EFFORT + lane]) * (DT / _EFFORT_TIME)
