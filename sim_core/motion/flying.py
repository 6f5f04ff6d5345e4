"""Moves those who fly, swim or bounce, and lets them leave the ground and come back to it."""

import math

import numpy as np

from ..agents.agents import Agents
from ..agents.heights import sphere_centers
from ..base.arrays import Bools, Floats, Ints, put_rows, rows_where, take_rows
from ..base.clock import DT
from ..base.columns import NONE, property_column
from ..base.physics import GRAVITY
from ..base.values import Type
from ..base.vector_kernels import clamp_lengths, norms
from ..base.vectors import as_complex, dots, forward_of, xy_lengths
from ..environment.solids.colliders import IN_AIR, IN_WATER, ColliderRole
from ..environment.solids.deflection import deflect_velocity, look_ahead_distance
from ..environment.solids.queries import ColliderQuery
from ..environment.solids.sliding import slide
from ..scene.bodies_and_senses import BALL, FLIER, KINEMATIC, POINT_MASS, SWIMMER
from ..world.world import World
from .vehicle_model import have_body, next_vehicle_states

_TAKE_OFF_SPEED = 2.5  # m/s upwards, at taking off
_TOUCHDOWN_HEIGHT = 0.03  # metres
_RIGHTING = 0.7  # of its pitch and roll, which is left after each tick on foot
_MIN_BOUNCE = 0.35  # m/s: after a smaller one, a ball rolls
_BOUNCE_FRICTION = 0.08  # m/s along the ground that a bounce takes, for each m/s into it
_MAX_SWIVEL = 0.25  # radians in a tick, of the axis that a ball rolls about
_MIN_FACING_SPEED = 0.15  # m/s


def launch_newborn(world: World) -> None:
    """Starts new fliers and swimmers at their speed, as they cannot hover, or puts them on the ground."""
    agents = world.agents
    if agents.has_non_walkers and (is_new := agents.state == NONE).any():
        is_new &= agents.is_aloft
        rows = np.flatnonzero(is_new & have_body(world, FLIER, SWIMMER))
        speed = np.minimum(agents.properties["speed"][rows], agents.properties["max_speed"][rows])
        agents.velocity[rows] = speed[:, None] * forward_of(agents.heading[rows], 2)
        agents.effort[is_new] = 1
        # Where only some start in the air, the others are put on the ground below.
        starts = agents.properties.get(property_column("starts_in_air", Type.BOOLEAN), is_new)
        rows = np.flatnonzero(is_new & ~starts & have_body(world, FLIER, POINT_MASS, KINEMATIC))
        if len(rows):
            _land(world, rows, np.inf)
            agents.velocity[rows] = 0
            world.rebuild_grid()


def move_aloft(world: World) -> None:
    """Moves every agent that is aloft by one tick."""
    agents = world.agents
    if not agents.has_non_walkers:
        return
    is_free = agents.is_flying
    _move_carried(world, is_free)
    for bodies, roles in (((FLIER, POINT_MASS, KINEMATIC), IN_AIR), ((SWIMMER,), IN_WATER)):
        if len(rows := rows_where(is_free & have_body(world, *bodies))):
            _fly(world, rows, roles)
    if len(rows := np.flatnonzero(is_free & have_body(world, BALL))):
        _move_balls(world, rows)


def land_and_take_off(world: World) -> None:
    """Lands the agents who have come down to the ground, and launches those who asked to take off."""
    agents = world.agents
    if not agents.has_non_walkers:
        return
    landing, is_aloft = agents.landing * ~agents.is_attached, agents.is_aloft
    for angles in (agents.pitch, agents.roll) if not is_aloft.all() else ():
        angles[~is_aloft] *= _RIGHTING * (np.abs(angles[~is_aloft]) > 1e-3)
    if landing.any():
        _land(world, np.flatnonzero(is_aloft & (landing > 0)), _TOUCHDOWN_HEIGHT)
        leaves = ~is_aloft & (landing < 0)
        agents.climb[leaves], agents.effort[leaves], is_aloft[leaves] = _TAKE_OFF_SPEED, 2, True


def colliders_for(world: World, rows: Ints, roles: ColliderRole) -> ColliderQuery:
    """Returns the colliders of these roles that the agents in `rows` heed."""
    emitters, centers = world.agents.emitter[rows], sphere_centers(world.agents, rows)
    return world.colliders_for(roles).heeded_by(emitters, centers, world.time)


def _land(world: World, rows: Ints, within: float) -> None:
    """Lands those of these agents that are `within` so many metres of ground on which they can stand."""
    agents, positions = world.agents, world.agents.position[rows]
    terrain = world.terrain
    floors = terrain.snap_to_floor(positions, over_cracks=False)[0][:, 2] if terrain else 0 * positions[:, 2]
    # A sphere meets a slope a little above its lowest point.
    is_there = np.abs(positions[:, 2] - floors) < within + agents.properties["radius"][rows] / 2
    rows = rows[is_there]
    agents.position[rows, 2], agents.aloft[rows] = floors[is_there], False
    agents.climb[rows] = agents.desired_climb[rows] = 0


def _move_carried(world: World, is_free: Bools) -> None:
    """Moves the carried agents that are aloft, and clears them in `is_free`."""
    agents, starts = world.agents, world.agents.position.copy() if world.carries else world.agents.position
    for carry in world.carries:
        is_aloft = agents.is_aloft[carry.rows]
        rows, positions = carry.rows[is_aloft], carry.positions[is_aloft]
        agents.position[rows, : positions.shape[1]], is_free[rows] = positions, False
        _set_velocity(agents, rows, velocity := (agents.position[rows] - starts[rows]) / DT)
        is_facing = (xy_lengths(velocity) > _MIN_FACING_SPEED) & ~have_body(world, BALL)[rows]
        is_facing &= ~agents.is_attached[rows] | (carry.supports[is_aloft] != NONE)
        error = np.angle(as_complex(velocity) * np.exp(-1j * agents.heading[rows]))
        limit = np.radians(agents.properties["turn_rate"][rows]) * DT
        agents.heading[rows] += error.clip(-limit, limit) * is_facing


def _fly(world: World, rows: Ints, roles: ColliderRole) -> None:
    """Moves agents through air or water, steering round colliders and sliding along them."""
    agents, columns = world.agents, world.agents.properties
    radius = take_rows(columns["radius"], rows)
    centers, desired = sphere_centers(agents, rows), agents.desired_velocities_3d(rows)
    if "min_speed" in columns and (is_idle := norms(desired) < 1e-6).any():
        # With no desired velocity a flier goes straight on, and must look where.
        is_adrift = is_idle & have_body(world, FLIER)[rows] & (agents.landing[rows] <= 0)
        selected = rows[is_adrift]
        desired[is_adrift] += forward_of(agents.heading[selected]) * columns["min_speed"][selected, None]
        agents.distance_left[selected] = np.inf
    largest = max(map(_max_abs, (desired, agents.velocity, agents.climb)))
    fastest = max(columns["max_speed"].max(), math.sqrt(3) * largest)
    colliders = world.colliders_for(roles).near(centers, look_ahead_distance(radius.max(), fastest))
    if colliders.colliders:
        colliders = colliders.heeded_by(agents.emitter[rows], centers, world.time)
        # Whoever comes in to land means to meet the ground.
        distance_left = np.where(agents.landing[rows] > 0, 0, np.abs(agents.distance_left[rows]))
        velocity = agents.velocities_3d(rows)
        desired = deflect_velocity(colliders, centers, radius, velocity, desired, distance_left)
    states = next_vehicle_states(world, rows, desired)
    velocity = states.velocity
    positions = centers + velocity * DT
    if colliders.colliders:
        positions, normals, drifts = slide(colliders, centers, positions, radius)
        selected = np.flatnonzero(dots(normals, normals))
        into = np.minimum(dots(velocity[selected] - drifts[selected], normals[selected]), 0)
        velocity[selected] -= normals[selected] * into[:, None]
    _set_center_and_velocity(agents, rows, positions, velocity)
    attitude = agents.heading, agents.pitch, agents.roll, agents.effort
    for column, values in zip(attitude, states.attitude, strict=True):
        put_rows(column, rows, values)


def _max_abs(values: Floats) -> float:
    return float(max(values.max(), -values.min()))


def _move_balls(world: World, rows: Ints) -> None:
    """Moves balls, which fall, bounce and roll."""
    agents, columns = world.agents, world.agents.properties
    radius, centers = columns["radius"][rows], sphere_centers(agents, rows)
    before = clamp_lengths(agents.velocities_3d(rows), columns["max_speed"][rows])
    velocity = before - np.array([0, 0, GRAVITY * DT])
    ends = centers + (before + velocity) * (DT / 2)
    slid = slide(colliders_for(world, rows, IN_AIR), centers, ends, radius)
    normals, relative = slid.normals, velocity - slid.surface_velocities
    into = np.minimum(dots(relative, normals), 0)
    # It met the face before the tick's end, when it had not yet fallen so far.
    impact = np.sqrt(np.maximum(into**2 - 2 * GRAVITY * (slid.positions - ends)[:, 2], 0)) * (into < 0)
    bounce = impact * columns["bounciness"][rows]
    along = relative - normals * into[:, None]
    lost = (columns["rolling_drag"][rows] * DT + _BOUNCE_FRICTION * impact) * (into < 0)
    along = clamp_lengths(along, np.maximum(norms(along) - lost, 0))
    rebound = normals * (bounce * (bounce > _MIN_BOUNCE))[:, None]
    _set_center_and_velocity(agents, rows, slid.positions, along + rebound + slid.surface_velocities)
    # It rolls forwards or backwards, whichever needs the smaller swivel.
    step = as_complex(slid.positions - centers) * np.exp(-1j * agents.heading[rows])
    agents.heading[rows] += (np.angle(step**2) / 2).clip(-_MAX_SWIVEL, _MAX_SWIVEL) * (np.abs(step) > 1e-5)
    agents.pitch[rows] -= step.real / radius


def _set_center_and_velocity(agents: Agents, rows: Ints, centers: Floats, velocity: Floats) -> None:
    centers[:, 2] -= take_rows(agents.properties["radius"], rows)
    put_rows(agents.position, rows, centers)
    _set_velocity(agents, rows, velocity)


def _set_velocity(agents: Agents, rows: Ints, velocity: Floats) -> None:
    for axis, column in enumerate((*agents.velocity.T, agents.climb)):
        put_rows(column, rows, velocity[:, axis])
