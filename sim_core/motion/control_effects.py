"""What fields, guides and zones do to wishes, whatever the brain."""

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

_WALKING = 0.05  # m/s
_FORESIGHT = 0.3  # seconds by which a body follows its wish
_FINISHED = -1  # in place of a station: a guide that has led to its end lets go for good
_HAVEN = 0.5  # the depth in an attracting zone from which it pulls no more
_LEAST_PULL = 0.15  # m/s: less would only make those who stand creep
_ESCAPING = 1.0  # m/s, at least


def move_runners(world: World) -> None:
    """Steered entities, along their curves."""
    fixtures = world.fixtures
    for name, runner in world.controls.runners.items():
        row, covered = world.directory.entities[name], world.knob(name, "covered")
        later = fixtures.properties["covered"][row] = covered + world.knob(name, "speed") * DT
        now, fixtures.heading[row] = runner.place(covered, world.time)
        then, later_heading = runner.place(later, world.time + DT)
        fixtures.position[row], fixtures.velocity[row] = now, (then - now) / DT
        fixtures.turning[row] = shortest_turn(later_heading - fixtures.heading[row])


def apply_influences(world: World) -> None:
    agents, controls = world.agents, world.controls
    if not (controls.fields or controls.guides or controls.zones):
        return
    for name, field in controls.fields.items():
        if strength := world.knob(name, "strength"):
            rows = _walkers(world, field)
            flow = field.vectors(ahead_of(world, rows), world.time)[:, :2]
            _turn(world, rows, unit(flow), strength * np.minimum(lengths(flow), 1))
    for name, guide in controls.guides.items():
        if strength := world.knob(name, "strength"):
            _guide(world, guide, strength)
    for zone in controls.zones_that("attract", "repel"):
        if world.is_active(zone.name):
            _push(world, zone)
    trapped = [_lead_out(world, zone) for zone in world.keep_outs if world.is_active(zone.name)]
    world.trapped = np.unique(np.concatenate([world.trapped[:0], *trapped]))
    agents.note_who_stands()


def ahead_of(world: World, rows: Ints) -> Floats:
    """Where they will be by the time that they have turned."""
    return world.agents.position[rows] + world.agents.velocities(rows) * _FORESIGHT


def bearing_on(
    world: World, guide: Lane, rows: Ints, within: float, ahead: Floats | None = None
) -> tuple[Ints, Bearing]:
    """For those that are on it, or near enough to join it. Their stations are noted.

    `ahead` holds how far each agent of the world looks along it.
    """
    agents = world.agents
    noted = agents.control_state[guide.name]
    rows = rows[noted[rows] != _FINISHED]
    last = noted[rows].astype(np.int64) - 1
    is_new = last == NONE
    if is_new.any():
        last[is_new] = guide.nearest(agents.position[rows[is_new]], world.time, within)
    rows, is_new, last = rows[last != NONE], is_new[last != NONE], last[last != NONE]
    aside = np.maximum(world.knob(guide.name, "width") / 2 - 2 * agents.properties["radius"][rows], 0)
    found = guide.bearing(
        agents.position[rows], last, world.time, aside, None if ahead is None else ahead[rows]
    )
    is_on = (found.gaps <= within) & ~found.is_past
    noted[rows] = np.where(is_on, found.stations + 1, np.where(found.is_past & ~is_new, _FINISHED, 0))
    return rows[is_on], Bearing._make(column[is_on] for column in found)


def shares_along(world: World, guide: Lane, rows: Ints) -> Floats:
    noted = world.agents.control_state[guide.name][rows].astype(np.int64)
    return np.where(noted == _FINISHED, 1, guide.shares(np.maximum(noted - 1, 0)))


def _heeding(world: World, control: Placed) -> Bools:
    return (control.is_heeded & ~world.is_locked).take(world.agents.emitter)


def _walkers(world: World, control: Placed) -> Ints:
    return np.flatnonzero(_heeding(world, control) & (lengths(world.agents.wish) > _WALKING))


def _turn(world: World, rows: Ints, ways: Floats, shares: Floats | float) -> None:
    """By a share of the angle, so that nobody slows down."""
    agents, shares = world.agents, np.broadcast_to(shares, len(rows))
    rows, ways, shares = rows[shares > 0], ways[shares > 0], shares[shares > 0]
    wish = as_complex(agents.wish[rows])
    wish *= np.exp(1j * shares * np.angle(as_complex(ways) * wish.conj()))
    agents.wish[rows], agents.way_left[rows] = as_ways(wish), np.inf


def _guide(world: World, guide: Lane, strength: float) -> None:
    within = world.knob(guide.name, "width") / 2 + world.knob(guide.name, "reach")
    rows, found = bearing_on(world, guide, _walkers(world, guide), within)
    _turn(world, rows, found.ways, strength)


def _push(world: World, zone: Region) -> None:
    agents, reach = world.agents, world.knob(zone.name, "reach")
    rows, gaps, depths, outward = zone.near(agents.position, world.time, reach)
    share = 1 - gaps / max(reach, 1e-9)
    if zone.form.effect == "attract":
        inward = unit(zone.basis(world.time).origin[:2] - agents.position[rows, :2])
        ways, share = (
            np.where(gaps[:, None] > 0, -outward[:, :2], inward),
            np.minimum(2 * share, 1 - depths / _HAVEN),
        )
    else:
        ways = outward[:, :2]
    speed = world.knob(zone.name, "strength") * share
    is_felt = _heeding(world, zone)[rows] & (speed > _LEAST_PULL * agents.standing[rows])
    rows, push = rows[is_felt], unit(ways[is_felt]) * speed[is_felt, None]
    wish = agents.wish[rows]
    if zone.form.effect == "repel":
        # What it takes from a walker's progress goes sideways, so that none stalls in front of it.
        against = np.maximum(-(push * unit(wish)).sum(axis=1), 0)
        left = unit(push)[:, ::-1] * [-1, 1]
        push = push + left * (np.where((left * wish).sum(axis=1) < 0, -1, 1) * against)[:, None]
    most = np.minimum(np.maximum(lengths(wish), speed[is_felt]), agents.properties["max_speed"][rows])
    wish = wish + push
    agents.wish[rows] = wish * np.minimum(most / np.maximum(lengths(wish), 1e-9), 1)[:, None]
    agents.way_left[rows] = np.inf


def _lead_out(world: World, zone: Region) -> Ints:
    """Those who were inside when it came, by the shortest way. Gives their rows."""
    agents, corners, (low, high) = world.agents, zone.outline(world.time, world.time), zone.band(world.time)
    if not len(corners):
        return world.trapped[:0]
    x, y, z = agents.position.T
    (west, south), (east, north) = corners.min(axis=0), corners.max(axis=0)
    rows = np.flatnonzero((x > west) & (x < east) & (y > south) & (y < north) & (z >= low) & (z < high))
    sides = np.roll(corners, -1, axis=0) - corners
    corners, outward = corners[lengths(sides) > 1e-9], unit(sides[lengths(sides) > 1e-9][:, ::-1] * [1, -1])
    beyond = ((agents.position[rows, None, :2] - corners) * outward).sum(axis=2)
    is_inside = (beyond.max(axis=1) < 0) & _heeding(world, zone)[rows]
    is_inside &= ~agents.is_aloft[rows] | zone.holds(middles_of(agents, rows), world.time)
    rows = rows[is_inside]
    speed = np.minimum(
        np.maximum(agents.properties["speed"][rows], _ESCAPING), agents.properties["max_speed"][rows]
    )
    agents.wish[rows] = outward[beyond[is_inside].argmax(axis=1)] * speed[:, None]
    agents.way_left[rows] = np.inf
    return rows
