"""From a wish to the next velocity and attitude, for the bodies that are not walkers."""

import math
from typing import NamedTuple

import numpy as np

from .. import jit
from ..arrays import Bools, Floats, Ints
from ..scene import faculties
from ..world.bookkeeping import EFFORT, LANDING
from ..world.clock import DT
from ..world.geometry import bearing, direction, norm, wrapped
from ..world.world import World

GRAVITY = 9.81
# The columns of a body's state, and of its limits.
X, Y, Z, HEADING, PITCH, ROLL, WORK = range(7)
_MAX_SPEED, _ACCELERATION, _TURN_RATE, _MIN_SPEED, _MAX_BANK, _MAX_PITCH = range(6)
_LIMITS = ("max_speed", "max_acceleration", "turn_rate", "min_speed", "max_bank", "max_pitch")
_POINT_MASS, _FLIER = (list(faculties.BODIES).index(each) for each in (faculties.POINT_MASS, faculties.FLIER))

# Seconds in which each follows its aim. With these, a banked turn settles without overshooting.
_FORCE_TIME, _TURNING_TIME, _BANKING_TIME, _ROLLING_TIME, _THRUST_TIME = 0.25, 0.15, 0.4, 0.12, 0.8
_PITCHING_TIME, _EFFORT_TIME = 0.25, 0.2
_STILL = 0.05  # m/s: any slower, a velocity points nowhere
_TRADE = 0.5  # the share of gravity along its path that a flier's wings do not make up for
_GLIDE_RATIO = 8.0
_ABOVE_STALLING = 1.2
_FLARE = 0.5  # radians: the nose of a flier that hovers
_HOVERING = 2.0  # times the effort of level flight


class _Drive(NamedTuple):
    kinds: Ints
    wish: Floats
    way_left: Floats
    is_landing: Bools
    limits: Floats  # by column, then by row


def kinds_of(world: World, rows: Ints | slice) -> Ints:
    """Indices into the bodies."""
    kinds = np.array([list(faculties.BODIES).index(body) for body in world.directory.bodies], np.int64)
    return kinds[world.agents.emitter[rows]]


def have_body(world: World, *bodies: str) -> Bools:
    return np.array([body in bodies for body in world.directory.bodies])[world.agents.emitter]


def driven(world: World, rows: Ints, wish: Floats) -> Floats:
    """Each one's state after this tick."""
    agents, columns, kinds = world.agents, world.agents.properties, kinds_of(world, rows)
    limits = np.zeros((len(_LIMITS), len(rows)))
    for number, name in enumerate(_LIMITS):
        limits[number] = columns[name][rows] if name in columns else 0
    if (kinds == _POINT_MASS).any():
        by_force = columns["max_force"][rows] / np.maximum(columns["mass"][rows], 1e-9)
        limits[_ACCELERATION] = np.where(kinds == _POINT_MASS, by_force, limits[_ACCELERATION])
    attitude = (column[rows] for column in (agents.heading, agents.pitch, agents.roll, columns[EFFORT]))
    states = np.column_stack([agents.velocities(rows), *attitude])
    _drive(_Drive(kinds, wish, np.abs(agents.way_left[rows]), columns[LANDING][rows] > 0, limits), states)
    return states


def drive_on_foot(world: World, chosen: Floats, turns: Floats) -> Floats:
    """Sets their velocities, and gives all turns. On foot, a flier is a walker."""
    agents = world.agents
    if agents.has_bodies:
        rows = np.flatnonzero(have_body(world, faculties.POINT_MASS, faculties.KINEMATIC) & np.isnan(turns))
        states = driven(world, rows, agents.wishes(rows))
        chosen[rows], turns[rows] = states[:, :Z], states[:, HEADING] - agents.heading[rows]
    return turns


@jit.kernel()
def _drive(drive: _Drive, states: Floats) -> None:
    for row in range(len(states)):
        state, wish, limits = states[row], drive.wish[row], drive.limits[:, row]
        speed = norm(norm(state[X], state[Y]), state[Z])
        if drive.kinds[row] == _POINT_MASS or drive.is_landing[row]:
            _push(state, (wish[X], wish[Y], wish[Z]), limits, drive.kinds[row] == _FLIER)
        elif drive.kinds[row] == _FLIER and speed < max(limits[_MIN_SPEED], 10 * _STILL):
            # Too slow for its wings to carry it, it beats its way up to speed.
            ahead_x, ahead_y = direction(state[HEADING])
            x, y, z = wish[X] + 1e-6 * ahead_x, wish[Y] + 1e-6 * ahead_y, wish[Z]
            scale = max(_ABOVE_STALLING * limits[_MIN_SPEED] / max(norm(norm(x, y), z), 1e-12), 1.0)
            _push(state, (x * scale, y * scale, z * scale), limits, True)
        else:
            _head(state, wish, speed, drive.way_left[row], limits, drive.kinds[row] == _FLIER)


@jit.helper
def _within(value: float, most: float) -> float:
    return min(max(value, -most), most)


@jit.routine
def _push(state: Floats, wish: tuple[float, float, float], limits: Floats, is_winged: bool) -> None:
    """A point mass, which looks the way that it goes."""
    x, y, z = wish[X] - state[X], wish[Y] - state[Y], wish[Z] - state[Z]
    share = DT * min(1 / _FORCE_TIME, limits[_ACCELERATION] / max(norm(norm(x, y), z), 1e-12))
    x, y, z = state[X] + share * x, state[Y] + share * y, state[Z] + share * z
    share = min(limits[_MAX_SPEED] / max(norm(norm(x, y), z), 1e-12), 1.0)
    state[X], state[Y], state[Z] = x, y, z = x * share, y * share, z * share
    level, most = norm(x, y), math.radians(limits[_TURN_RATE]) * DT
    slope = _FLARE if is_winged else math.atan2(z, level + _STILL)
    state[PITCH] += _within((slope - state[PITCH]) * (DT / _PITCHING_TIME), most)
    state[ROLL] *= 1 - DT / _PITCHING_TIME
    state[WORK] = _HOVERING
    x, y = (x, y) if level > _STILL else (wish[X], wish[Y])
    if x != 0 or y != 0:
        state[HEADING] += _within(wrapped(math.atan2(y, x) - state[HEADING]) * (DT / _TURNING_TIME), most)


@jit.routine
def _head(
    state: Floats, wish: Floats, speed: float, way_left: float, limits: Floats, is_winged: bool
) -> None:
    """A body that goes only the way that it faces."""
    level = norm(wish[X], wish[Y])
    wanted, rate = norm(level, wish[Z]), math.radians(limits[_TURN_RATE])
    off = wrapped(bearing(wish[X], wish[Y]) - state[HEADING]) if level > 1e-6 * wanted else 0.0
    if is_winged:
        # It turns by the part of its lift that the roll has made level.
        bank = _within(bearing(GRAVITY, speed * off / _BANKING_TIME), math.radians(limits[_MAX_BANK]))
        state[ROLL] += (bank - state[ROLL]) * (DT / _ROLLING_TIME)
        upright, aside = direction(state[ROLL])
        turn = _within(GRAVITY * aside / (upright * speed), rate)
    else:
        turn = _within(off / _TURNING_TIME, rate)
    if way_left < math.inf and abs(off) > 0.1:
        # Any faster, it would circle round its aim.
        rate = min(rate, GRAVITY * math.tan(math.radians(limits[_MAX_BANK])) / speed) if is_winged else rate
        wanted = min(wanted, 0.4 * rate * way_left / math.sin(min(abs(off), math.pi / 2)))
    slope = _within(bearing(level, wish[Z]), math.radians(limits[_MAX_PITCH])) if wanted > 1e-6 else 0.0
    pitch = bearing(norm(state[X], state[Y]), state[Z]) if speed > _STILL else state[PITCH]
    pitch += _within((slope - pitch) / _PITCHING_TIME, math.radians(limits[_TURN_RATE])) * DT
    run, rise = direction(pitch)
    if is_winged:
        wanted = max(wanted, _ABOVE_STALLING * limits[_MIN_SPEED])
        thrust = _within((wanted - speed) / _THRUST_TIME, limits[_ACCELERATION])
        effort = 1 + (max(thrust, 0.0) + GRAVITY * rise) * (_GLIDE_RATIO / GRAVITY)
        # Near stalling, it spares no effort.
        spare = min(max(speed / max(limits[_MIN_SPEED], 1e-9) - _ABOVE_STALLING, 0.0), 1.0)
        speed += (thrust - _TRADE * GRAVITY * rise * spare) * DT
    else:
        effort = _HOVERING if wanted > max(0.8 * speed, _STILL) else 0.0
        speed += _within(wanted - speed, limits[_ACCELERATION] * DT)
    speed = min(max(speed, 0.0), limits[_MAX_SPEED])
    state[HEADING] += turn * DT
    ahead_x, ahead_y = direction(state[HEADING])
    state[X], state[Y], state[Z] = speed * run * ahead_x, speed * run * ahead_y, speed * rise
    state[PITCH] += (pitch - state[PITCH]) * 0.5
    state[WORK] += (max(effort, 0.0) - state[WORK]) * (DT / _EFFORT_TIME)
