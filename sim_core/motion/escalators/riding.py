"""Moves the riders of escalators: standers each on a step of their own, and walkers past them.

There is no room to steer, so an escalator moves its riders from the entry to beyond the exit. A rider's
speed in the world never jumps, and its `velocity` is what is left after that of the steps.
"""

from typing import NamedTuple

import numpy as np

from ...base.arrays import Bools, Floats, Ints
from ...base.clock import DT
from ...base.columns import NONE
from ...base.vectors import as_complex, from_complex, wrap_angles, xy_lengths
from ...navigation.links import climbing_pace
from ...scene.moving_ground import STEP_DEPTH, Escalator, moving_ground_names
from ...world.world import World
from .boarding import approach, stop_shunning
from .sides import are_standers, bands_overlap, own_sides, swept_bands

_SPEEDING_UP, _SLOWING, _SETTLING = 1.5, 3.0, 0.9  # m/s²
_SLOWEST_WALK, _STEPPING_ON = 0.9, 0.5  # m/s: on the plates, and a stander's last steps
_SIDESTEP = 0.4  # m/s
_PERSONAL_SPACE, _TIME_GAP, _CLOSING_TIME = 0.4, 0.35, 0.4  # metres, seconds, seconds
_LAST_STEP, _GETTING_OFF, _NEAR_PLATE, _CLEAR = 0.08, 0.5, 0.9, 0.1  # metres
_CROSSING = (-0.15, 0.7)  # the stations between which one moves to its side
_TURNING_TIME, _MOST_ASKEW = 0.2, 0.5  # seconds, radians
_FOLLOWED = 6  # of those ahead, so many may be the one in its way


class Ride(NamedTuple):
    """Where the riders of one escalator will be when this tick ends."""

    rows: Ints
    position: Floats
    heading: Floats
    velocity: Floats
    grade: Floats
    underfoot: Ints
    is_off: Bools


def plan_rides(world: World) -> list[Ride]:
    """Lets agents on to escalators, and works out this tick's rides. Call it once all have their wishes."""
    agents, rides = world.agents, []
    is_taken = agents.is_aloft | ~world.unlocked_mask()
    for moved, *_ in (*world.carries, *world.holds):
        is_taken[moved] = True
    snatched = is_taken & (agents.escalator != NONE)
    agents.escalator[snatched] = agents.underfoot[snatched] = NONE
    agents.next_escalator[is_taken | agents.standing | (agents.escalator != NONE)] = NONE
    stop_shunning(world)
    for number in np.unique(agents.next_escalator[agents.next_escalator != NONE]).tolist():
        approach(world, number, np.flatnonzero(agents.next_escalator == number))
    agents.next_escalator[:] = NONE
    for number in np.unique(agents.escalator[agents.escalator != NONE]).tolist():
        rides.append(ride := _ride(world, number, np.flatnonzero(agents.escalator == number)))
        # Others expect it to go on as the world sees it.
        steps = (ride.position - agents.position[ride.rows])[:, :2]
        agents.desired_velocity[ride.rows] = steps / DT + 1e-6
    agents.update_standing()
    return rides


def apply_rides(world: World, rides: list[Ride]) -> None:
    """Puts riders where their escalators take them, whatever else has moved them in this tick."""
    agents = world.agents
    for rows, position, heading, velocity, grade, underfoot, is_off in rides:
        agents.position[rows], agents.heading[rows], agents.velocity[rows] = position, heading, velocity
        agents.grade[rows] = agents.sharp_grade[rows] = grade
        agents.turning[rows] = agents.stalled[rows] = agents.impatience[rows] = 0
        agents.underfoot[rows], agents.escalator[rows[is_off]] = underfoot, NONE


def _ride(world: World, number: int, rows: Ints) -> Ride:
    agents, escalator = world.agents, world.scene.escalators[number]
    rows = rows[np.argsort(escalator.locate(agents.position[rows])[0], kind="stable")]
    stations, left = escalator.locate(agents.position[rows])
    sides, radius = own_sides(world, escalator, rows), agents.properties["radius"][rows]
    carried = escalator.level_speed * (agents.underfoot[rows] != NONE)
    speeds = _speeds(world, escalator, rows, stations, carried, swept_bands(left, sides, radius))
    # One who comes from the side first steps in between the balustrades.
    outside = (np.abs(left) - np.maximum(escalator.width / 2 - radius, np.abs(sides))).clip(0) * (
        stations < 0
    )
    to_entry = (-stations - radius / 2).clip(0)
    speeds = np.where(outside > 1e-3, np.minimum(speeds, _SIDESTEP * to_entry / outside.clip(1e-9)), speeds)
    shares = 2 * speeds * DT / np.maximum(_CROSSING[1] - stations, 1e-6) * (stations > _CROSSING[0])
    aside = (sides - left) * np.minimum(shares * np.clip(4 * (stations - _CROSSING[0]), 0, 1), 0.25)
    aside -= np.sign(left) * np.minimum(outside, _SIDESTEP * DT)
    stations = stations + speeds * DT
    position = escalator.points(stations, left + aside)
    position[:, 2] = escalator.heights(escalator.steps_at(stations, _travel(world, escalator, DT)))
    is_outside = (stations < 0) | (stations > escalator.length)
    if world.terrain and is_outside.any():
        on_floor = position[is_outside]
        position[is_outside, 2] = world.terrain.heights_after(on_floor, 0 * on_floor[:, :2])
    elif is_outside.any():
        position[is_outside, 2] = agents.position[rows[is_outside], 2]
    is_on_steps = (stations >= escalator.plate) & (stations < escalator.length - escalator.plate)
    own = speeds - escalator.level_speed * is_on_steps + 1j * aside / DT
    facing = np.angle(escalator.direction) + np.angle(own + _SLOWEST_WALK / 2).clip(-_MOST_ASKEW, _MOST_ASKEW)
    heading = agents.heading[rows] + wrap_angles(facing - agents.heading[rows]) * DT / _TURNING_TIME
    index = len(moving_ground_names(world.scene)) - len(world.scene.escalators) + number
    velocity, underfoot = from_complex(own * escalator.direction), np.where(is_on_steps, index, NONE)
    is_off = stations > escalator.length + radius + _CLEAR
    return Ride(rows, position, heading, velocity, _grades(escalator, stations), underfoot, is_off)


def _speeds(
    world: World, escalator: Escalator, rows: Ints, stations: Floats, carried: Floats, bands: Floats
) -> Floats:
    """Returns the speeds in the world of an escalator's riders, who are in order from its entry."""
    agents, belt = world.agents, escalator.level_speed
    own = (as_complex(agents.velocity[rows]) * escalator.direction.conjugate()).real
    now, wished = own + carried, xy_lengths(agents.desired_velocity[rows])
    to_plate = escalator.length - escalator.plate - stations
    level = np.maximum(wished, max(_SLOWEST_WALK, belt + _STEPPING_ON))
    climbing = belt + wished * climbing_pace(escalator.grade)
    speeds = np.where((carried > 0) & (to_plate > _NEAR_PLATE), climbing, level)

    stands = are_standers(world, escalator, rows) & (to_plate > _GETTING_OFF)
    speeds[stands] = belt + _STEPPING_ON
    leader, radius = _leaders(bands), agents.properties["radius"][rows]
    touching = radius + radius[leader]
    on_steps = stations - _travel(world, escalator)
    is_settling = stands & (carried > 0)
    _choose_steps(agents.escalator_step, rows, is_settling, on_steps, leader, touching + _PERSONAL_SPACE)
    to_step = np.where(is_settling, agents.escalator_step[rows] - on_steps, np.inf).clip(0)
    speeds = np.minimum(speeds, belt + np.sqrt(2 * _SETTLING * to_step))

    room = touching + _PERSONAL_SPACE + _TIME_GAP * (now[leader] - belt).clip(0) * ~stands
    room[is_settling] = STEP_DEPTH - _CLEAR
    following = now[leader] + (stations[leader] - stations - room) / _CLOSING_TIME
    speeds = np.where(leader == NONE, speeds, np.minimum(speeds, following))
    speeds = speeds.clip(now - _SLOWING * DT, now + _SPEEDING_UP * DT)
    # Nobody meets the steps more slowly than they move.
    joining = np.sqrt((belt**2 - _SLOWING * (escalator.plate - stations).clip(0)).clip(0)) * (to_plate > 0)
    return np.maximum(np.minimum(speeds, belt + to_step / DT), joining)


def _leaders(bands: Floats) -> Ints:
    """Returns the index of the next rider that each cannot pass, or NONE."""
    leader = np.full(len(bands), NONE)
    for ahead in range(min(_FOLLOWED, len(bands) - 1), 0, -1):
        behind = np.flatnonzero(bands_overlap(bands[:-ahead], bands[ahead:]))
        leader[behind] = behind + ahead
    return leader


def _choose_steps(
    steps: Floats, rows: Ints, is_settling: Bools, on_steps: Floats, leader: Ints, room: Floats
) -> None:
    """Gives each stander who has just got on a step: a stride ahead, unless that would crowd its leader."""
    for rider in np.flatnonzero(is_settling & np.isnan(steps[rows]))[::-1].tolist():
        step = np.ceil((on_steps[rider] + _LAST_STEP) / STEP_DEPTH)
        if (ahead := leader[rider]) != NONE:
            taken = np.fmax(steps[rows[ahead]], on_steps[ahead])
            step = min(step, np.floor((taken - room[rider]) / STEP_DEPTH + 0.25))
        steps[rows[rider]] = max(step, np.ceil((on_steps[rider] + _CLEAR / 2) / STEP_DEPTH)) * STEP_DEPTH


def _travel(world: World, escalator: Escalator, later: float = 0.0) -> float:
    """Returns how far its steps have moved since frame 0, now or so many seconds later."""
    return escalator.level_speed * world.scene.frame_at(world.time + later) / world.scene.fps


def _grades(escalator: Escalator, stations: Floats) -> Floats:
    return (
        escalator.heights(stations + STEP_DEPTH / 2) - escalator.heights(stations - STEP_DEPTH / 2)
    ) / STEP_DEPTH
