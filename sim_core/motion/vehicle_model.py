"""From a wish to the next velocity and attitude, for the bodies that are not walkers."""

import math
from typing import NamedTuple

import numpy as np

from ..base import jit
from ..base.arrays import Bools, Floats, Ints
from ..base.clock import DT
from ..base.plane_geometry import norm, wrapped
from ..scene import bodies_and_senses
from ..world.world import World
from .avoidance.forward_bodies import (
    ABOVE_STALLING,
    HOVERING,
    PITCHING_TIME,
    SQUAD_SIZE,
    STILL,
    TURNING_TIME,
    WAY_LEFT,
    WINGED,
    WISH_X,
    head,
    within,
)
from .avoidance.simd_lanes import LANES

# The columns of a body's state, and of its limits. A squad's rows start with these, in this order.
X, Y, Z, HEADING, PITCH, ROLL, WORK, _STATE = range(8)
_MAX_SPEED, _ACCELERATION, _TURN_RATE, _MIN_SPEED = range(4)
_LIMITS = ("max_speed", "max_acceleration", "turn_rate", "min_speed", "max_bank", "max_pitch")
_POINT_MASS, _FLIER = (
    list(bodies_and_senses.BODIES).index(each)
    for each in (bodies_and_senses.POINT_MASS, bodies_and_senses.FLIER)
)

LAST_MOMENT = 0.3  # seconds ahead at which a body that `steer` drives on foot notices a wall
_FORCE_TIME = 0.25  # seconds in which a point mass follows its wish
_FLARE = 0.5  # radians: the nose of a flier that hovers


class _Drive(NamedTuple):
    """All but the first two are by agent."""

    rows: Ints
    wish: Floats
    kinds: Ints  # indices into the bodies
    velocity: Floats
    way_left: Floats
    landing: Floats
    columns: Floats  # a row for each column of the state from Z on, and then for each limit


class Driven(NamedTuple):
    velocity: Floats
    attitude: Floats  # a row each of headings, pitches, rolls and efforts


def have_body(world: World, *bodies: str) -> Bools:
    has_it = [body in bodies for body in world.directory.bodies]
    return (
        np.take(has_it, world.agents.emitter)
        if len(set(has_it)) > 1
        else np.full(len(world.agents), any(has_it))
    )


def driven(world: World, rows: Ints, wish: Floats) -> Driven:
    """Each one's state after this tick."""
    agents, columns = world.agents, world.agents.properties
    kinds = np.array(
        [list(bodies_and_senses.BODIES).index(body) for body in world.directory.bodies], np.int64
    )
    limits = [columns[name] if name in columns else np.zeros(len(agents)) for name in _LIMITS]
    if _POINT_MASS in kinds:
        by_force = columns["max_force"] / np.maximum(columns["mass"], 1e-9)
        limits[_ACCELERATION] = np.where(
            kinds[agents.emitter] == _POINT_MASS, by_force, limits[_ACCELERATION]
        )
    state = agents.climb, agents.heading, agents.pitch, agents.roll, agents.effort
    own = kinds.take(agents.emitter), agents.velocity, agents.way_left, agents.landing
    states = np.empty((len(rows), _STATE))
    _drive(_Drive(rows, wish, *own, np.array([*state, *limits])), states)
    return Driven(np.column_stack(tuple(states.T[:HEADING])), states.T[HEADING:])


def drive_on_foot(world: World, chosen: Floats, turns: Floats) -> Floats:
    """Sets their velocities, and gives all turns. On foot, a flier is a walker."""
    agents = world.agents
    if agents.has_bodies:
        rows = np.flatnonzero(
            have_body(world, bodies_and_senses.POINT_MASS, bodies_and_senses.KINEMATIC) & np.isnan(turns)
        )
        # That way left has served the walls, and is no aim to slow down for.
        agents.way_left[rows[agents.way_left[rows] == agents.properties["speed"][rows] * LAST_MOMENT]] = (
            np.inf
        )
        states = driven(world, rows, agents.wishes(rows))
        chosen[rows], turns[rows] = states.velocity[:, :Z], states.attitude[0] - agents.heading[rows]
    return turns


@jit.kernel(parallel=True)
def _drive(drive: _Drive, states: Floats) -> None:
    for block in jit.prange((len(states) + jit.BLOCK - 1) // jit.BLOCK):
        _drive_block(drive, block * jit.BLOCK, states, np.empty(SQUAD_SIZE), np.empty(len(_LIMITS)))


@jit.routine
def _drive_block(drive: _Drive, start: int, states: Floats, squad: Floats, limits: Floats) -> None:
    for cell in range(len(squad)):
        squad[cell] = 1
    for first in range(start, min(start + jit.BLOCK, len(states)), LANES):
        lanes = min(LANES, len(states) - first)
        head(squad, _line_up(drive, first, lanes, squad, states))
        for lane in range(lanes):
            agent, state, wish = drive.rows[first + lane], states[first + lane], drive.wish[first + lane]
            is_winged, least = drive.kinds[agent] == _FLIER, squad[(_STATE + _MIN_SPEED) * LANES + lane]
            x, y, z = wish[X], wish[Y], wish[Z]
            if drive.kinds[agent] != _POINT_MASS and drive.landing[agent] <= 0:
                if (
                    not is_winged
                    or state[X] ** 2 + state[Y] ** 2 + state[Z] ** 2 >= max(least, 10 * STILL) ** 2
                ):
                    for column in range(_STATE):
                        state[column] = squad[column * LANES + lane]
                    continue
                # Too slow for its wings to carry it, it beats its way up to speed.
                x, y = x + 1e-6 * math.cos(state[HEADING]), y + 1e-6 * math.sin(state[HEADING])
                scale = max(ABOVE_STALLING * least / max(norm(norm(x, y), z), 1e-12), 1.0)
                x, y, z = x * scale, y * scale, z * scale
            for column in range(len(_LIMITS)):
                limits[column] = squad[(_STATE + column) * LANES + lane]
            _push(state, (x, y, z), limits, is_winged)


@jit.helper
def _line_up(drive: _Drive, first: int, lanes: int, squad: Floats, states: Floats) -> bool:
    """Fills the squad, and its states as they are. Gives whether any has an aim to stop at."""
    has_aims = False
    for lane in range(lanes):
        row = np.uint32(first + lane)
        agent = np.uint32(drive.rows[row])
        for axis in range(Z):
            squad[axis * LANES + lane] = states[row, axis] = drive.velocity[agent, axis]
        for column in range(Z, _STATE):
            squad[column * LANES + lane] = states[row, column] = drive.columns[column - Z, agent]
        for column in range(len(_LIMITS)):
            squad[(_STATE + column) * LANES + lane] = drive.columns[_STATE - Z + column, agent]
        for axis in range(3):
            squad[WISH_X + axis * LANES + lane] = drive.wish[row, axis]
        squad[WAY_LEFT + lane] = abs(drive.way_left[agent])
        squad[WINGED + lane] = drive.kinds[agent] == _FLIER
        has_aims |= abs(drive.way_left[agent]) < math.inf
    return has_aims


@jit.routine
def _push(state: Floats, wish: tuple[float, float, float], limits: Floats, is_winged: bool) -> None:
    """A point mass, which looks the way that it goes."""
    x, y, z = wish[X] - state[X], wish[Y] - state[Y], wish[Z] - state[Z]
    share = DT * min(1 / _FORCE_TIME, limits[_ACCELERATION] / max(norm(norm(x, y), z), 1e-12))
    x, y, z = state[X] + share * x, state[Y] + share * y, state[Z] + share * z
    share = min(limits[_MAX_SPEED] / max(norm(norm(x, y), z), 1e-12), 1.0)
    state[X], state[Y], state[Z] = x, y, z = x * share, y * share, z * share
    level, most = norm(x, y), math.radians(limits[_TURN_RATE]) * DT
    slope = _FLARE if is_winged else math.atan2(z, level + STILL)
    state[PITCH] += within((slope - state[PITCH]) * (DT / PITCHING_TIME), most)
    state[ROLL] *= 1 - DT / PITCHING_TIME
    state[WORK] = HOVERING
    x, y = (x, y) if level > STILL else (wish[X], wish[Y])
    if x != 0 or y != 0:
        state[HEADING] += within(wrapped(math.atan2(y, x) - state[HEADING]) * (DT / TURNING_TIME), most)
