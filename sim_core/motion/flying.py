"""Moves those who fly, swim or bounce, and lets them leave the ground and come back to it."""

import math

import numpy as np

from ..agents.agents import Agents
from ..agents.heights import middles_of
from ..base.arrays import Bools, Floats, Ints, put_rows, rows_where, take_rows
from ..base.clock import DT
from ..base.columns import NONE, column_for
from ..base.physics import GRAVITY
from ..base.values import Type
from ..base.vector_kernels import norms, shortened
from ..base.vectors import as_complex, dots, forward_of, lengths
from ..environment.solids.deflection import deflected, look_ahead
from ..environment.solids.queries import View
from ..environment.solids.sliding import slide
from ..environment.solids.solids import IN_AIR, IN_WATER, Role
from ..scene.bodies_and_senses import BALL, FLIER, KINEMATIC, POINT_MASS, SWIMMER
from ..world.world import World
from .vehicle_model import driven, have_body

_LEAP = 2.5  # m/s upwards, at taking off
_TOUCHING_DOWN = 0.03  # metres
_RIGHTING = 0.7  # of its pitch and roll, which is left after each tick on foot
_LEAST_BOUNCE = 0.35  # m/s: after a smaller one, a ball rolls
_SCRUBBING = 0.08  # m/s along the ground that a bounce takes, for each m/s into it
_SWIVELLING = 0.25  # radians in a tick, of the axis that a ball rolls about
_FACING_FROM = 0.15  # m/s


def launch_newborn(world: World) -> None:
    """Those who cannot hover start at their speed."""
    agents = world.agents
    if agents.has_bodies and (is_new := agents.state == NONE).any():
        is_new &= agents.is_aloft
        rows = np.flatnonzero(is_new & have_body(world, FLIER, SWIMMER))
        speed = np.minimum(agents.properties["speed"][rows], agents.properties["max_speed"][rows])
        agents.velocity[rows] = speed[:, None] * forward_of(agents.heading[rows], 2)
        agents.effort[is_new] = 1
        # Where only some start in the air, the others are put on the ground below.
        starts = agents.properties.get(column_for("starts_in_air", Type.BOOLEAN), is_new)
        rows = np.flatnonzero(is_new & ~starts & have_body(world, FLIER, POINT_MASS, KINEMATIC))
        if len(rows):
            _put_down(world, rows, np.inf)
            agents.velocity[rows] = 0
            world.find_neighbours()


def move_aloft(world: World) -> None:
    agents = world.agents
    if not agents.has_bodies:
        return
    is_free = agents.is_aloft.copy()
    _carry(world, is_free)
    for bodies, roles in (((FLIER, POINT_MASS, KINEMATIC), IN_AIR), ((SWIMMER,), IN_WATER)):
        if len(rows := rows_where(is_free & have_body(world, *bodies))):
            _fly(world, rows, roles)
    if len(rows := np.flatnonzero(is_free & have_body(world, BALL))):
        _fall(world, rows)


def land_and_take_off(world: World) -> None:
    agents = world.agents
    if not agents.has_bodies:
        return
    landing, is_aloft = agents.landing, agents.is_aloft
    for angles in (agents.pitch, agents.roll) if not is_aloft.all() else ():
        angles[~is_aloft] *= _RIGHTING * (np.abs(angles[~is_aloft]) > 1e-3)
    if landing.any():
        _put_down(world, np.flatnonzero(is_aloft & (landing > 0)), _TOUCHING_DOWN)
        leaves = ~is_aloft & (landing < 0)
        agents.climb[leaves], agents.effort[leaves], is_aloft[leaves] = _LEAP, 2, True


def view_of(world: World, rows: Ints, roles: Role) -> View:
    agents = world.agents
    return world.view(roles).heeded(agents.emitter[rows], middles_of(agents, rows), world.time)


def _put_down(world: World, rows: Ints, within: float) -> None:
    """Those that are so near to ground on which they can stand."""
    agents, places = world.agents, world.agents.position[rows]
    floors = world.terrain.settle(places, over_cracks=False)[0][:, 2] if world.terrain else 0 * places[:, 2]
    # A sphere meets a slope a little above its lowest point.
    is_there = np.abs(places[:, 2] - floors) < within + agents.properties["radius"][rows] / 2
    rows = rows[is_there]
    agents.position[rows, 2], agents.aloft[rows] = floors[is_there], False
    agents.climb[rows] = agents.desired_climb[rows] = 0


def _carry(world: World, is_free: Bools) -> None:
    agents, starts = world.agents, world.agents.position.copy() if world.carries else world.agents.position
    for carry in world.carries:
        is_own = agents.is_aloft[carry.rows]
        rows, places = carry.rows[is_own], carry.places[is_own]
        agents.position[rows, : places.shape[1]], is_free[rows] = places, False
        _set_velocity(agents, rows, velocity := (agents.position[rows] - starts[rows]) / DT)
        is_facing = (lengths(velocity) > _FACING_FROM) & ~have_body(world, BALL)[rows]
        off = np.angle(as_complex(velocity) * np.exp(-1j * agents.heading[rows]))
        most = np.radians(agents.properties["turn_rate"][rows]) * DT
        agents.heading[rows] += off.clip(-most, most) * is_facing


def _fly(world: World, rows: Ints, roles: Role) -> None:
    agents, columns = world.agents, world.agents.properties
    radius, middles, wish = take_rows(columns["radius"], rows), middles_of(agents, rows), agents.wishes(rows)
    if "min_speed" in columns and (has_none := norms(wish) < 1e-6).any():
        # With no wish a flier goes straight on, and must look where.
        is_adrift = has_none & have_body(world, FLIER)[rows] & (agents.landing[rows] <= 0)
        own = rows[is_adrift]
        wish[is_adrift] += forward_of(agents.heading[own]) * columns["min_speed"][own, None]
        agents.way_left[own] = np.inf
    fastest = max(
        columns["max_speed"].max(), math.sqrt(3) * max(map(_largest, (wish, agents.velocity, agents.climb)))
    )
    view = world.view(roles).near(middles, look_ahead(radius.max(), fastest))
    if view.pieces:
        view = view.heeded(agents.emitter[rows], middles, world.time)
        # Whoever comes in to land means to meet the ground.
        way_left = np.where(agents.landing[rows] > 0, 0, np.abs(agents.way_left[rows]))
        wish = deflected(view, middles, radius, agents.velocities(rows), wish, way_left)
    states = driven(world, rows, wish)
    velocity = states.velocity
    places = middles + velocity * DT
    if view.pieces:
        places, normals, drifts = slide(view, middles, places, radius)
        own = np.flatnonzero(dots(normals, normals))
        velocity[own] -= (
            normals[own] * np.minimum(dots(velocity[own] - drifts[own], normals[own]), 0)[:, None]
        )
    _settle(agents, rows, places, velocity)
    for column, values in zip(
        (agents.heading, agents.pitch, agents.roll, agents.effort), states.attitude, strict=True
    ):
        put_rows(column, rows, values)


def _largest(values: Floats) -> float:
    return float(max(values.max(), -values.min()))


def _fall(world: World, rows: Ints) -> None:
    agents, columns = world.agents, world.agents.properties
    radius, middles, before = columns["radius"][rows], middles_of(agents, rows), agents.velocities(rows)
    before = shortened(before, columns["max_speed"][rows])
    velocity = before - np.array([0, 0, GRAVITY * DT])
    ends = middles + (before + velocity) * (DT / 2)
    slid = slide(view_of(world, rows, IN_AIR), middles, ends, radius)
    normals, own = slid.normals, velocity - slid.drifts
    into = np.minimum(dots(own, normals), 0)
    # It met the face before the tick's end, when it had not yet fallen so far.
    impact = np.sqrt(np.maximum(into**2 - 2 * GRAVITY * (slid.places - ends)[:, 2], 0)) * (into < 0)
    bounce = impact * columns["bounciness"][rows]
    along = own - normals * into[:, None]
    lost = (columns["rolling_drag"][rows] * DT + _SCRUBBING * impact) * (into < 0)
    along = shortened(along, np.maximum(norms(along) - lost, 0))
    _settle(
        agents,
        rows,
        slid.places,
        along + normals * (bounce * (bounce > _LEAST_BOUNCE))[:, None] + slid.drifts,
    )
    # It rolls forwards or backwards, whichever needs the smaller swivel.
    way = as_complex(slid.places - middles) * np.exp(-1j * agents.heading[rows])
    agents.heading[rows] += (np.angle(way**2) / 2).clip(-_SWIVELLING, _SWIVELLING) * (np.abs(way) > 1e-5)
    agents.pitch[rows] -= way.real / radius


def _settle(agents: Agents, rows: Ints, middles: Floats, velocity: Floats) -> None:
    middles[:, 2] -= take_rows(agents.properties["radius"], rows)
    put_rows(agents.position, rows, middles)
    _set_velocity(agents, rows, velocity)


def _set_velocity(agents: Agents, rows: Ints, velocity: Floats) -> None:
    for axis, column in enumerate((*agents.velocity.T, agents.climb)):
        put_rows(column, rows, velocity[:, axis])
