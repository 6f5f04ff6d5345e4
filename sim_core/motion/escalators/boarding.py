"""Brings those whose routes take an escalator to its foot, and lets them on as there is room."""

import numpy as np

from ...base import random_numbers
from ...base.arrays import Ints
from ...base.columns import NONE
from ...base.vectors import as_complex, from_complex, xy_lengths
from ...scene.moving_ground import Escalator
from ...world.world import World
from ..walking.arrival import stopping_speeds
from .sides import bands_overlap, metres_outside, own_sides, swept_bands

# Metres before its entry: from where one keeps to its own side, may get on, and waits.
_LINES_UP, _GETS_ON, _WAITS = 2.5, 1.0, 0.45
_LOOK_AHEAD, _BESIDE, _SAME_FLOOR, _FOLLOWING = 1.0, 0.3, 0.8, 0.15  # metres
_CREEPING = 0.01  # m/s: one who stood would seem to those behind to have arrived
_SLOW, _CLOSING_TIME = 0.5, 0.8  # m/s, seconds
_MOST_IN_TURN = 150
_FROM_THE_SIDE = 0.6  # metres by which one counts as farther back, for each that it is out to the side
_EXIT_ROOM, _EXIT_CROWD = 1.3, 5  # within so many metres, so many who hardly move block its exit

_QUEUE_RANGE, _SHORT_QUEUE = 9.0, 5  # metres, and people
_METRES_FOR_EACH = 0.6  # of detour, that one takes for each person ahead
_WEIGHS_EVERY, _SHUNS_FOR = 4.0, 30.0  # seconds


def approach(world: World, number: int, rows: Ints) -> None:
    """Steers these agents, whose routes lead to an escalator, and makes riders of those whose turn it is."""
    agents, escalator = world.agents, world.scene.escalators[number]
    offsets = agents.position[rows] - escalator.entry
    rows = rows[(xy_lengths(offsets) < _QUEUE_RANGE) & (np.abs(offsets[:, 2]) < _SAME_FLOOR)]
    if not len(rows):
        return
    _weigh_queue(world, number, rows)
    stations, left = escalator.locate(agents.position[rows])
    is_before = (stations > -_LINES_UP) & (stations < 0) & (np.abs(left) < escalator.width / 2 + _BESIDE)
    if is_before.any():
        _line_up(world, escalator, rows[is_before])
    _wait_in_turn(world, escalator, rows)
    is_at_foot = is_before & (stations > -_GETS_ON)
    if is_at_foot.any() and not _is_exit_blocked(world, escalator):
        _let_on(world, number, rows[is_at_foot])


def stop_shunning(world: World) -> None:
    """Lets those who turned away from an escalator a while ago consider it again."""
    agents = world.agents
    agents.shunned_escalator[agents.queue_weighed_at < world.time - _SHUNS_FOR] = NONE


def _line_up(world: World, escalator: Escalator, rows: Ints) -> None:
    """Turns desired velocities to each agent's own side of the entry, where it stops unless it is let on."""
    agents = world.agents
    stations, left = escalator.locate(agents.position[rows])
    aside = 1j * (own_sides(world, escalator, rows) - left)
    to_aim, to_go = np.minimum(-_WAITS - stations, _LOOK_AHEAD) + aside, np.abs(aside - _WAITS - stations)
    speeds = xy_lengths(agents.desired_velocity[rows])
    braking = stopping_speeds(to_go, xy_lengths(agents.velocity[rows]))
    speeds = np.where(stations > -_GETS_ON, np.minimum(speeds, braking), speeds)
    # One who is there faces the steps.
    ahead = np.where(braking > _CREEPING, np.exp(1j * np.angle(to_aim)), 1) * escalator.direction
    agents.desired_velocity[rows] = from_complex(ahead * np.maximum(speeds, _CREEPING))
    agents.distance_left[rows] = -to_go


def _wait_in_turn(world: World, escalator: Escalator, rows: Ints) -> None:
    """Slows those who near another who is ahead of them in the queue, so that nobody presses."""
    agents = world.agents
    to_foot = xy_lengths(agents.position[rows] - escalator.points(np.array([-_WAITS / 2])))
    rows = rows[np.argsort(to_foot, kind="stable")[:_MOST_IN_TURN]]
    position, desired = as_complex(agents.position[rows]), as_complex(agents.desired_velocity[rows])
    ahead, radius = np.exp(1j * np.angle(desired)), agents.properties["radius"][rows]
    offsets, touching = (position - position[:, None]) / ahead[:, None], radius + radius[:, None]
    is_in_way = np.tri(len(rows), k=-1, dtype=bool) & (offsets.real > 0) & (np.abs(offsets.imag) < touching)
    their_speeds = (as_complex(agents.velocity[rows]) / ahead[:, None]).real.clip(0)
    allowed = their_speeds + (np.abs(offsets) - touching - _FOLLOWING) / _CLOSING_TIME
    speeds = np.minimum(np.abs(desired), np.where(is_in_way, allowed, np.inf).min(axis=1))
    agents.desired_velocity[rows] = from_complex(ahead * np.maximum(speeds, _CREEPING))
    agents.impatience[rows] = agents.stalled[rows] = 0


def _let_on(world: World, number: int, waiting: Ints) -> None:
    """Makes a rider of the foremost who has nobody just ahead, on the way to its own side."""
    agents, escalator = world.agents, world.scene.escalators[number]
    rows = np.append(waiting, np.flatnonzero(agents.escalator == number))
    (stations, left), radius = escalator.locate(agents.position[rows]), agents.properties["radius"][rows]
    sides, own = own_sides(world, escalator, rows), slice(len(waiting))
    bands, turns = (
        swept_bands(left, sides, radius),
        stations - _FROM_THE_SIDE * metres_outside(escalator, left, sides, radius),
    )
    ahead, room = stations - stations[own, None], radius + radius[own, None] + _FOLLOWING
    is_first = np.where(np.arange(len(rows)) < len(waiting), turns > turns[own, None], ahead > -room)
    is_blocked = (is_first & (ahead < room) & bands_overlap(bands[own, None], bands)).any(axis=1)
    free = np.flatnonzero(~is_blocked)
    if len(free):
        row = waiting[free[turns[free].argmax()]]
        agents.escalator[row], agents.escalator_step[row], agents.shunned_escalator[row] = (
            number,
            np.nan,
            NONE,
        )


def _is_exit_blocked(world: World, escalator: Escalator) -> bool:
    agents = world.agents
    offsets = agents.position - escalator.points(np.array([escalator.length + _EXIT_ROOM / 2]))
    rows = np.flatnonzero((xy_lengths(offsets) < _EXIT_ROOM) & (np.abs(offsets[:, 2]) < _SAME_FLOOR))
    is_still = (xy_lengths(agents.velocity[rows]) < _SLOW / 2) & (agents.escalator[rows] == NONE)
    return bool((is_still & (agents.next_escalator[rows] == NONE)).sum() >= _EXIT_CROWD)


def _weigh_queue(world: World, number: int, rows: Ints) -> None:
    """Has those shun an escalator for whom another way to their goal is quicker than waiting for it."""
    agents = world.agents
    distances = xy_lengths(agents.position[rows] - world.scene.escalators[number].entry)
    ahead = np.searchsorted(np.sort(distances[xy_lengths(agents.velocity[rows]) < _SLOW]), distances)
    is_due = (ahead >= _SHORT_QUEUE) & (agents.queue_weighed_at[rows] < world.time - _WEIGHS_EVERY)
    is_due &= agents.shunned_escalator[rows] == NONE
    rows, ahead = rows[is_due], ahead[is_due]
    if not len(rows):
        return
    agents.queue_weighed_at[rows] = world.time
    worth = _METRES_FOR_EACH * ahead * (0.5 + random_numbers.uniform(agents.key[rows], "escalator queue"))
    for layer, part in world.rows_by_nav_layer(rows):
        some = rows[part]
        bodies = agents.goal[some], agents.position[some], agents.properties["radius"][some]
        agents.shunned_escalator[some[layer.planner.detours(*bodies, number) < worth[part]]] = number
