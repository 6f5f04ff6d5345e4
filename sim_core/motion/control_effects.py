"""How fields, guides and zones change desired velocities whatever the brain, and moves steered entities."""

import numpy as np

from ..agents.heights import sphere_centers
from ..base.arrays import Bools, Floats, Ints
from ..base.clock import DT
from ..base.columns import NONE
from ..base.vectors import as_complex, from_complex, unit, wrap_angles, xy_lengths
from ..environment.controls.guides import GuideSteering, PosedGuide
from ..environment.controls.transforms import PosedControl
from ..environment.controls.zones import PosedZone
from ..environment.geometry.deck_frames import deck_of
from ..world.world import World

_WALKING_SPEED = 0.05  # m/s
_RESPONSE_TIME = 0.3  # seconds by which a body follows its desired velocity
_FINISHED = -1  # in place of a station: a guide that has led to its end lets go for good
_ARRIVED_DEPTH = 0.5  # the depth in an attracting zone from which it pulls no more
_MIN_PULL = 0.15  # m/s: less would only make those who stand creep
_MIN_ESCAPE_SPEED = 1.0  # m/s, at least


def move_steered_entities(world: World) -> None:
    """Moves the steered entities one tick along their curves."""
    statics = world.static_entities
    for name, runner in world.controls.curve_followers.items():
        row, covered = world.entity_index.entities[name], world.control_parameter(name, "covered")
        next_covered = covered + world.control_parameter(name, "speed") * DT
        statics.properties["covered"][row] = next_covered
        now, statics.heading[row] = runner.position_and_heading(covered, world.time)
        then, later_heading = runner.position_and_heading(next_covered, world.time + DT)
        statics.position[row], statics.velocity[row] = now, (then - now) / DT
        statics.turning[row] = wrap_angles(later_heading - statics.heading[row])


def apply_controls(world: World) -> None:
    """Applies every field, guide and zone to the desired velocities of the agents who heed it."""
    agents, controls = world.agents, world.controls
    if not (controls.fields or controls.guides or controls.zones):
        return
    for name, field in controls.fields.items():
        if strength := world.control_parameter(name, "strength"):
            rows = _walking_rows_that_heed(world, field)
            flow = field.vectors(predicted_positions(world, rows), world.time)[:, :2]
            _turn_towards(world, rows, unit(flow), strength * np.minimum(xy_lengths(flow), 1))
    for name, guide in controls.guides.items():
        if strength := world.control_parameter(name, "strength"):
            _apply_guide(world, guide, strength)
    for zone in controls.zones_with_effect("attract", "repel"):
        if world.is_active(zone.name):
            _apply_zone_force(world, zone)
    trapped = [_evacuate_zone(world, zone) for zone in world.keep_outs if world.is_active(zone.name)]
    world.trapped = np.unique(np.concatenate([world.trapped[:0], *trapped]))
    agents.update_standing()


def predicted_positions(world: World, rows: Ints) -> Floats:
    """Returns where these agents will be by the time that they have turned."""
    return world.agents.position[rows] + world.agents.velocities_3d(rows) * _RESPONSE_TIME


def track_on_guide(
    world: World, guide: PosedGuide, rows: Ints, within: float, ahead: Floats | None = None
) -> tuple[Ints, GuideSteering]:
    """Returns the rows that are on the guide or near enough to join it, and where it leads each.

    It stores their stations for the next tick. `ahead` holds how far each agent of the world looks along it.
    """
    agents = world.agents
    stations = agents.control_state[guide.name]
    rows = rows[stations[rows] != _FINISHED]
    last = stations[rows].astype(np.int64) - 1
    is_new = last == NONE
    if is_new.any():
        last[is_new] = guide.nearest_stations(agents.position[rows[is_new]], world.time, within)
    rows, is_new, last = rows[last != NONE], is_new[last != NONE], last[last != NONE]
    half_width = world.control_parameter(guide.name, "width") / 2
    aside = np.maximum(half_width - 2 * agents.properties["radius"][rows], 0)
    look_ahead = None if ahead is None else ahead[rows]
    found = guide.steering(agents.position[rows], last, world.time, aside, look_ahead)
    is_on = (found.gaps <= within) & ~found.is_past
    stations[rows] = np.where(is_on, found.stations + 1, np.where(found.is_past & ~is_new, _FINISHED, 0))
    return rows[is_on], GuideSteering._make(column[is_on] for column in found)


def progress_along_guide(world: World, guide: PosedGuide, rows: Ints) -> Floats:
    """Returns the fraction of the guide that each agent has covered."""
    stations = world.agents.control_state[guide.name][rows].astype(np.int64)
    return np.where(stations == _FINISHED, 1, guide.progress_at(np.maximum(stations - 1, 0)))


def _heeds(world: World, control: PosedControl) -> Bools:
    """Returns which agents heed this control. A locked crowd does not, nor does anybody on another deck."""
    heeds = control.is_heeded.take(world.agents.emitter) & world.unlocked_mask()
    return (
        heeds & (deck_of(world.agents.position) == deck_of(control.control.pose.position[0]))
        if world.decks
        else heeds
    )


def _walking_rows_that_heed(world: World, control: PosedControl) -> Ints:
    is_walking = xy_lengths(world.agents.desired_velocity) > _WALKING_SPEED
    return np.flatnonzero(_heeds(world, control) & is_walking)


def _turn_towards(world: World, rows: Ints, directions: Floats, fractions: Floats | float) -> None:
    """Turns desired velocities by a fraction of the angle to `directions`, so that nobody slows down."""
    agents, fractions = world.agents, np.broadcast_to(fractions, len(rows))
    rows, directions, fractions = rows[fractions > 0], directions[fractions > 0], fractions[fractions > 0]
    desired = as_complex(agents.desired_velocity[rows])
    desired *= np.exp(1j * fractions * np.angle(as_complex(directions) * desired.conj()))
    agents.desired_velocity[rows], agents.distance_left[rows] = from_complex(desired), np.inf


def _apply_guide(world: World, guide: PosedGuide, strength: float) -> None:
    within = world.control_parameter(guide.name, "width") / 2 + world.control_parameter(guide.name, "reach")
    rows, found = track_on_guide(world, guide, _walking_rows_that_heed(world, guide), within)
    _turn_towards(world, rows, found.directions, strength)


def _apply_zone_force(world: World, zone: PosedZone) -> None:
    """Adds the pull of an attracting zone, or the push of a repelling one."""
    agents, reach = world.agents, world.control_parameter(zone.name, "reach")
    rows, gaps, depths, outward = zone.proximity(agents.position, world.time, reach)
    fraction = 1 - gaps / max(reach, 1e-9)
    if zone.form.effect == "attract":
        inward = unit(zone.transform(world.time).origin[:2] - agents.position[rows, :2])
        directions = np.where(gaps[:, None] > 0, -outward[:, :2], inward)
        fraction = np.minimum(2 * fraction, 1 - depths / _ARRIVED_DEPTH)
    else:
        directions = outward[:, :2]
    speed = world.control_parameter(zone.name, "strength") * fraction
    is_felt = _heeds(world, zone)[rows] & (speed > _MIN_PULL * agents.standing[rows])
    rows, push = rows[is_felt], unit(directions[is_felt]) * speed[is_felt, None]
    desired = agents.desired_velocity[rows]
    if zone.form.effect == "repel":
        # What it takes from a walker's progress goes sideways, so that none stalls in front of it.
        against = np.maximum(-(push * unit(desired)).sum(axis=1), 0)
        left = unit(push)[:, ::-1] * [-1, 1]
        push = push + left * (np.where((left * desired).sum(axis=1) < 0, -1, 1) * against)[:, None]
    limit = np.minimum(np.maximum(xy_lengths(desired), speed[is_felt]), agents.properties["max_speed"][rows])
    desired = desired + push
    scale = np.minimum(limit / np.maximum(xy_lengths(desired), 1e-9), 1)
    agents.desired_velocity[rows] = desired * scale[:, None]
    agents.distance_left[rows] = np.inf


def _evacuate_zone(world: World, zone: PosedZone) -> Ints:
    """Sends the agents inside a keep-out zone out through its nearest side, and returns their rows."""
    agents, corners = world.agents, zone.outline(world.time, world.time)
    low, high = zone.height_range(world.time)
    if not len(corners):
        return world.trapped[:0]
    x, y, z = agents.position.T
    (west, south), (east, north) = corners.min(axis=0), corners.max(axis=0)
    rows = np.flatnonzero((x > west) & (x < east) & (y > south) & (y < north) & (z >= low) & (z < high))
    sides = np.roll(corners, -1, axis=0) - corners
    has_length = xy_lengths(sides) > 1e-9
    corners, outward = corners[has_length], unit(sides[has_length][:, ::-1] * [1, -1])
    beyond = ((agents.position[rows, None, :2] - corners) * outward).sum(axis=2)
    is_inside = (beyond.max(axis=1) < 0) & _heeds(world, zone)[rows]
    is_inside &= ~agents.is_aloft[rows] | zone.contains(sphere_centers(agents, rows), world.time)
    rows = rows[is_inside]
    speed = agents.properties["speed"][rows].clip(_MIN_ESCAPE_SPEED, agents.properties["max_speed"][rows])
    agents.desired_velocity[rows] = outward[beyond[is_inside].argmax(axis=1)] * speed[:, None]
    agents.distance_left[rows] = np.inf
    return rows
