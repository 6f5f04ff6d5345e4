"""How fields, guides and zones change desired velocities whatever the brain, and moves steered entities."""

import numpy as np

from ..agents.heights import middles_of
from ..base.arrays import Bools, Floats, Ints
from ..base.clock import DT
from ..base.columns import NONE
from ..base.vectors import as_complex, as_ways, lengths, shortest_turn, unit
from ..environment.controls.guides import Bearing, Lane
from ..environment.controls.poses import Placed
from ..environment.controls.zones import Region
from ..world.world import World

_WALKING_SPEED = 0.05  # m/s
_RESPONSE_TIME = 0.3  # seconds by which a body follows its desired velocity
_FINISHED = -1  # in place of a station: a guide that has led to its end lets go for good
_ARRIVED_DEPTH = 0.5  # the depth in an attracting zone from which it pulls no more
_MIN_PULL = 0.15  # m/s: less would only make those who stand creep
_MIN_ESCAPE_SPEED = 1.0  # m/s, at least


def move_runners(world: World) -> None:
    """Moves the steered entities one tick along their curves."""
    statics = world.fixtures
    for name, runner in world.controls.runners.items():
        row, covered = world.directory.entities[name], world.knob(name, "covered")
        next_covered = statics.properties["covered"][row] = covered + world.knob(name, "speed") * DT
        now, statics.heading[row] = runner.place(covered, world.time)
        then, later_heading = runner.place(next_covered, world.time + DT)
        statics.position[row], statics.velocity[row] = now, (then - now) / DT
        statics.turning[row] = shortest_turn(later_heading - statics.heading[row])


def apply_influences(world: World) -> None:
    """Applies every field, guide and zone to the desired velocities of the agents who heed it."""
    agents, controls = world.agents, world.controls
    if not (controls.fields or controls.guides or controls.zones):
        return
    for name, field in controls.fields.items():
        if strength := world.knob(name, "strength"):
            rows = _walking_rows(world, field)
            flow = field.vectors(ahead_of(world, rows), world.time)[:, :2]
            _turn_towards(world, rows, unit(flow), strength * np.minimum(lengths(flow), 1))
    for name, guide in controls.guides.items():
        if strength := world.knob(name, "strength"):
            _apply_guide(world, guide, strength)
    for zone in controls.zones_that("attract", "repel"):
        if world.is_active(zone.name):
            _apply_zone_force(world, zone)
    trapped = [_evacuate_zone(world, zone) for zone in world.keep_outs if world.is_active(zone.name)]
    world.trapped = np.unique(np.concatenate([world.trapped[:0], *trapped]))
    agents.note_who_stands()


def ahead_of(world: World, rows: Ints) -> Floats:
    """Returns where these agents will be by the time that they have turned."""
    return world.agents.position[rows] + world.agents.velocities(rows) * _RESPONSE_TIME


def track_on_guide(
    world: World, guide: Lane, rows: Ints, within: float, ahead: Floats | None = None
) -> tuple[Ints, Bearing]:
    """Returns the rows that are on the guide or near enough to join it, and where it leads each.

    It stores their stations for the next tick. `ahead` holds how far each agent of the world looks along it.
    """
    agents = world.agents
    stations = agents.control_state[guide.name]
    rows = rows[stations[rows] != _FINISHED]
    last = stations[rows].astype(np.int64) - 1
    is_new = last == NONE
    if is_new.any():
        last[is_new] = guide.nearest(agents.position[rows[is_new]], world.time, within)
    rows, is_new, last = rows[last != NONE], is_new[last != NONE], last[last != NONE]
    aside = np.maximum(world.knob(guide.name, "width") / 2 - 2 * agents.properties["radius"][rows], 0)
    found = guide.bearing(
        agents.position[rows], last, world.time, aside, None if ahead is None else ahead[rows]
    )
    is_on = (found.gaps <= within) & ~found.is_past
    stations[rows] = np.where(is_on, found.stations + 1, np.where(found.is_past & ~is_new, _FINISHED, 0))
    return rows[is_on], Bearing._make(column[is_on] for column in found)


def shares_along(world: World, guide: Lane, rows: Ints) -> Floats:
    """Returns the fraction of the guide that each agent has covered."""
    stations = world.agents.control_state[guide.name][rows].astype(np.int64)
    return np.where(stations == _FINISHED, 1, guide.shares(np.maximum(stations - 1, 0)))


def _heeds(world: World, control: Placed) -> Bools:
    """Returns, for each agent, whether it heeds this control. A locked crowd heeds none."""
    return (control.is_heeded & ~world.is_locked).take(world.agents.emitter)


def _walking_rows(world: World, control: Placed) -> Ints:
    return np.flatnonzero(_heeds(world, control) & (lengths(world.agents.wish) > _WALKING_SPEED))


def _turn_towards(world: World, rows: Ints, directions: Floats, fractions: Floats | float) -> None:
    """Turns desired velocities by a fraction of the angle to `directions`, so that nobody slows down."""
    agents, fractions = world.agents, np.broadcast_to(fractions, len(rows))
    rows, directions, fractions = rows[fractions > 0], directions[fractions > 0], fractions[fractions > 0]
    desired = as_complex(agents.wish[rows])
    desired *= np.exp(1j * fractions * np.angle(as_complex(directions) * desired.conj()))
    agents.wish[rows], agents.way_left[rows] = as_ways(desired), np.inf


def _apply_guide(world: World, guide: Lane, strength: float) -> None:
    within = world.knob(guide.name, "width") / 2 + world.knob(guide.name, "reach")
    rows, found = track_on_guide(world, guide, _walking_rows(world, guide), within)
    _turn_towards(world, rows, found.ways, strength)


def _apply_zone_force(world: World, zone: Region) -> None:
    """Adds the pull of an attracting zone, or the push of a repelling one."""
    agents, reach = world.agents, world.knob(zone.name, "reach")
    rows, gaps, depths, outward = zone.near(agents.position, world.time, reach)
    fraction = 1 - gaps / max(reach, 1e-9)
    if zone.form.effect == "attract":
        inward = unit(zone.basis(world.time).origin[:2] - agents.position[rows, :2])
        directions = np.where(gaps[:, None] > 0, -outward[:, :2], inward)
        fraction = np.minimum(2 * fraction, 1 - depths / _ARRIVED_DEPTH)
    else:
        directions = outward[:, :2]
    speed = world.knob(zone.name, "strength") * fraction
    is_felt = _heeds(world, zone)[rows] & (speed > _MIN_PULL * agents.standing[rows])
    rows, push = rows[is_felt], unit(directions[is_felt]) * speed[is_felt, None]
    desired = agents.wish[rows]
    if zone.form.effect == "repel":
        # What it takes from a walker's progress goes sideways, so that none stalls in front of it.
        against = np.maximum(-(push * unit(desired)).sum(axis=1), 0)
        left = unit(push)[:, ::-1] * [-1, 1]
        push = push + left * (np.where((left * desired).sum(axis=1) < 0, -1, 1) * against)[:, None]
    limit = np.minimum(np.maximum(lengths(desired), speed[is_felt]), agents.properties["max_speed"][rows])
    desired = desired + push
    agents.wish[rows] = desired * np.minimum(limit / np.maximum(lengths(desired), 1e-9), 1)[:, None]
    agents.way_left[rows] = np.inf


def _evacuate_zone(world: World, zone: Region) -> Ints:
    """Sends the agents inside a keep-out zone out through its nearest side, and returns their rows."""
    agents, corners, (low, high) = world.agents, zone.outline(world.time, world.time), zone.band(world.time)
    if not len(corners):
        return world.trapped[:0]
    x, y, z = agents.position.T
    (west, south), (east, north) = corners.min(axis=0), corners.max(axis=0)
    rows = np.flatnonzero((x > west) & (x < east) & (y > south) & (y < north) & (z >= low) & (z < high))
    sides = np.roll(corners, -1, axis=0) - corners
    corners, outward = corners[lengths(sides) > 1e-9], unit(sides[lengths(sides) > 1e-9][:, ::-1] * [1, -1])
    beyond = ((agents.position[rows, None, :2] - corners) * outward).sum(axis=2)
    is_inside = (beyond.max(axis=1) < 0) & _heeds(world, zone)[rows]
    is_inside &= ~agents.is_aloft[rows] | zone.holds(middles_of(agents, rows), world.time)
    rows = rows[is_inside]
    speed = agents.properties["speed"][rows].clip(_MIN_ESCAPE_SPEED, agents.properties["max_speed"][rows])
    agents.wish[rows] = outward[beyond[is_inside].argmax(axis=1)] * speed[:, None]
    agents.way_left[rows] = np.inf
    return rows
