"""Turns a desired velocity into the next velocity and attitude, for the bodies that are not walkers."""

import math
from typing import NamedTuple

import numpy as np

from ..base import jit
from ..base.arrays import Bools, Floats, Ints
from ..base.clock import DT
from ..base.plane_geometry import norm, wrap_angle
from ..scene.bodies_and_senses import BODIES, FLIER, KINEMATIC, POINT_MASS
from ..spatial.bvh import Vector
from ..world.world import World
from . import forward_bodies
from .avoidance.simd_lanes import LANES, clamp_abs
from .forward_bodies import HOVER_EFFORT, MIN_MOVING_SPEED, PITCHING_TIME, STALL_MARGIN, TURNING_TIME

# The columns of a body's state, and of its limits. A batch's rows start with these, in this order.
X, Y, Z, HEADING, PITCH, ROLL, _EFFORT, _STATE_SIZE = range(8)
_MAX_SPEED, _ACCELERATION, _TURN_RATE, _MIN_SPEED = range(4)
_LIMITS = ("max_speed", "max_acceleration", "turn_rate", "min_speed", "max_bank", "max_pitch")
_KINDS = {body: index for index, body in enumerate(BODIES)}
_POINT_MASS, _FLIER = _KINDS[POINT_MASS], _KINDS[FLIER]

WALL_NOTICE_TIME = 0.3  # seconds ahead at which a body that `steer` drives on foot notices a wall
_FORCE_TIME = 0.25  # seconds in which a point mass follows its desired velocity
_FLARE = 0.5  # radians: the nose of a flier that hovers


class _VehicleInputs(NamedTuple):
    """The inputs of the vehicle kernel. All but the first two have a row for each agent of the world."""

    rows: Ints
    desired_velocity: Floats
    kinds: Ints  # indices into the bodies
    velocity: Floats
    distance_left: Floats
    landing: Floats
    columns: Floats  # a row for each column of the state from Z on, and then for each limit


class VehicleStates(NamedTuple):
    velocity: Floats
    attitude: Floats  # a row each of headings, pitches, rolls and efforts


def have_body(world: World, *bodies: str) -> Bools:
    """Returns, for each agent, whether it has one of these kinds of body."""
    has_it = [body in bodies for body in world.entity_index.bodies]
    if len(set(has_it)) > 1:
        return np.take(has_it, world.agents.emitter)
    return np.full(len(world.agents), any(has_it))


def next_vehicle_states(world: World, rows: Ints, desired: Floats) -> VehicleStates:
    """Returns the velocity and attitude of these agents after this tick."""
    agents, columns = world.agents, world.agents.properties
    kinds = np.array([_KINDS[body] for body in world.entity_index.bodies], np.int64)
    limits = [columns[name] if name in columns else np.zeros(len(agents)) for name in _LIMITS]
    if _POINT_MASS in kinds:
        by_force = columns["max_force"] / np.maximum(columns["mass"], 1e-9)
        is_point_mass = kinds[agents.emitter] == _POINT_MASS
        limits[_ACCELERATION] = np.where(is_point_mass, by_force, limits[_ACCELERATION])
    state = agents.climb, agents.heading, agents.pitch, agents.roll, agents.effort
    per_agent = kinds.take(agents.emitter), agents.velocity, agents.distance_left, agents.landing
    states = np.empty((len(rows), _STATE_SIZE))
    _drive(_VehicleInputs(rows, desired, *per_agent, np.array([*state, *limits])), states)
    return VehicleStates(np.column_stack(tuple(states.T[:HEADING])), states.T[HEADING:])


def drive_on_foot(world: World, chosen: Floats, turns: Floats) -> Floats:
    """Writes the velocities and turns of point masses and kinematic bodies on foot, and returns `turns`.

    On foot, a flier is a walker.
    """
    agents = world.agents
    if agents.has_non_walkers:
        rows = np.flatnonzero(have_body(world, POINT_MASS, KINEMATIC) & np.isnan(turns))
        # The distance that `steer` sets is for noticing walls, and is no destination to slow down for.
        is_for_walls = agents.distance_left[rows] == agents.properties["speed"][rows] * WALL_NOTICE_TIME
        agents.distance_left[rows[is_for_walls]] = np.inf
        states = next_vehicle_states(world, rows, agents.desired_velocities_3d(rows))
        chosen[rows], turns[rows] = states.velocity[:, :Z], states.attitude[0] - agents.heading[rows]
    return turns


@jit.kernel(parallel=True)
def _drive(inputs: _VehicleInputs, states: Floats) -> None:
    """Fills `states` with each body's velocity and attitude after this tick."""
    for block in jit.prange((len(states) + jit.BLOCK - 1) // jit.BLOCK):
        batch = np.empty(forward_bodies.BATCH_SIZE)
        _drive_block(inputs, block * jit.BLOCK, states, batch, np.empty(len(_LIMITS)))


@jit.large_helper
def _drive_block(inputs: _VehicleInputs, start: int, states: Floats, batch: Floats, limits: Floats) -> None:
    """Advances one block of bodies in batches. Point masses, landers and slow fliers are stepped singly."""
    for cell in range(len(batch)):
        batch[cell] = 1
    for first in range(start, min(start + jit.BLOCK, len(states)), LANES):
        lanes = min(LANES, len(states) - first)
        forward_bodies.advance_batch(batch, _load_batch(inputs, first, lanes, batch, states))
        for lane in range(lanes):
            row = first + lane
            agent, state, desired = inputs.rows[row], states[row], inputs.desired_velocity[row]
            is_winged = inputs.kinds[agent] == _FLIER
            min_speed = batch[(_STATE_SIZE + _MIN_SPEED) * LANES + lane]
            x, y, z = desired[X], desired[Y], desired[Z]
            if inputs.kinds[agent] != _POINT_MASS and inputs.landing[agent] <= 0:
                square = state[X] ** 2 + state[Y] ** 2 + state[Z] ** 2
                if not is_winged or square >= max(min_speed, 10 * MIN_MOVING_SPEED) ** 2:
                    for column in range(_STATE_SIZE):
                        state[column] = batch[column * LANES + lane]
                    continue
                # Too slow for its wings to carry it, it beats its way up to speed.
                x, y = x + 1e-6 * math.cos(state[HEADING]), y + 1e-6 * math.sin(state[HEADING])
                scale = max(STALL_MARGIN * min_speed / max(norm(norm(x, y), z), 1e-12), 1.0)
                x, y, z = x * scale, y * scale, z * scale
            for column in range(len(_LIMITS)):
                limits[column] = batch[(_STATE_SIZE + column) * LANES + lane]
            _step_point_mass(state, (x, y, z), limits, is_winged)


@jit.helper
def _load_batch(inputs: _VehicleInputs, first: int, lanes: int, batch: Floats, states: Floats) -> bool:
    """Fills the batch and `states` with the present state. Returns whether any has a point to stop at."""
    has_stops = False
    for lane in range(lanes):
        row = np.uint32(first + lane)
        agent = np.uint32(inputs.rows[row])
        for axis in range(Z):
            batch[axis * LANES + lane] = states[row, axis] = inputs.velocity[agent, axis]
        for column in range(Z, _STATE_SIZE):
            batch[column * LANES + lane] = states[row, column] = inputs.columns[column - Z, agent]
        for column in range(len(_LIMITS)):
            batch[(_STATE_SIZE + column) * LANES + lane] = inputs.columns[_STATE_SIZE - Z + column, agent]
        for axis in range(3):
            batch[forward_bodies.DESIRED_X + axis * LANES + lane] = inputs.desired_velocity[row, axis]
        batch[forward_bodies.DISTANCE_LEFT + lane] = abs(inputs.distance_left[agent])
        batch[forward_bodies.WINGED + lane] = inputs.kinds[agent] == _FLIER
        has_stops |= abs(inputs.distance_left[agent]) < math.inf
    return has_stops


@jit.large_helper
def _step_point_mass(state: Floats, desired: Vector, limits: Floats, is_winged: bool) -> None:
    """Advances the state of a point mass by one tick. It faces the way that it goes."""
    x, y, z = desired[X] - state[X], desired[Y] - state[Y], desired[Z] - state[Z]
    factor = DT * min(1 / _FORCE_TIME, limits[_ACCELERATION] / max(norm(norm(x, y), z), 1e-12))
    x, y, z = state[X] + factor * x, state[Y] + factor * y, state[Z] + factor * z
    factor = min(limits[_MAX_SPEED] / max(norm(norm(x, y), z), 1e-12), 1.0)
    state[X], state[Y], state[Z] = x, y, z = x * factor, y * factor, z * factor
    level, limit = norm(x, y), math.radians(limits[_TURN_RATE]) * DT
    slope = _FLARE if is_winged else math.atan2(z, level + MIN_MOVING_SPEED)
    state[PITCH] += clamp_abs((slope - state[PITCH]) * (DT / PITCHING_TIME), limit)
    state[ROLL] *= 1 - DT / PITCHING_TIME
    state[_EFFORT] = HOVER_EFFORT
    x, y = (x, y) if level > MIN_MOVING_SPEED else (desired[X], desired[Y])
    if x != 0 or y != 0:
        error = wrap_angle(math.atan2(y, x) - state[HEADING])
        state[HEADING] += clamp_abs(error * (DT / TURNING_TIME), limit)
