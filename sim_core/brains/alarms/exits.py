"""Chooses the exit that each fleeing agent runs to: by time, by jams, and not past a danger."""

import numpy as np

from ...base import random_numbers
from ...base.arrays import Array, Bools, Floats, Ints
from ...base.columns import NONE
from ...base.vectors import as_complex, from_complex, xy_lengths
from ...navigation.route_field import BLOCKED_COST
from ...places.kind import friend_keys
from ...world.world import World
from .alarm_now import AlarmNow
from .noticing import NOTICES
from .ways import nearest_approaches, ways_round

TOO_NEAR = 0.5  # of a danger's distance: nobody passes it within this
_WARY = 3.0  # of its distance: a route that leads nearer than this is the worse for it
_DANGER_SECONDS = 40.0  # what a route straight past a danger counts for
_MISJUDGING = 0.3  # each agent takes a route to be up to this share longer than it is
_SAVING, _MIN_SAVING = 0.15, 1.5  # another exit must save this share of the time, and these seconds


def exits_of(world: World, alarm: AlarmNow) -> Ints:
    """Returns the targets that an alarm names, or else all those that take agents out of the shot."""
    if names := alarm.control.form.exits:
        return np.array([world.entity_index.entities[name] for name in names])
    return np.flatnonzero(world.targets.leaving)


def best_exits(world: World, rows: Ints, exits: Ints, speeds: Floats, dangers: list[AlarmNow]) -> Ints:
    """Returns each agent's best exit, or NONE if it can reach none without going past a danger."""
    agents = world.agents
    positions, radius = agents.position[rows], agents.properties["radius"][rows]
    seconds, keys = np.empty((len(rows), len(exits))), friend_keys(agents, rows)
    for column, target in enumerate(exits.tolist()):
        for layer, part in world.rows_by_nav_layer(rows):
            bodies = np.full(len(speeds[part]), target), positions[part], radius[part]
            time = layer.planner.travel_times(*bodies, speeds[part], world.grid)
            name = world.scene.seed_name(world.scene.targets[target].name)
            time *= 1 + _MISJUDGING * random_numbers.uniform(keys[part], "exit", name)
            corners = layer.planner.padded_routes(*bodies)
            seconds[part, column] = time + sum(_dread(world, rows[part], corners, each) for each in dangers)
    seconds[seconds >= BLOCKED_COST] = np.inf
    is_current = agents.alarm_exit[rows, None] == exits
    # One who has been held up expects to be for as long again.
    staying = seconds * (1 - _SAVING) - _MIN_SAVING + agents.held_up_for[rows, None]
    seconds = np.where(is_current, staying, seconds)
    return np.where(np.isfinite(seconds).any(axis=1), exits[seconds.argmin(axis=1)], NONE)


def _dread(world: World, rows: Ints, corners: Floats, danger: AlarmNow) -> Floats:
    """Returns the seconds that a danger adds to each route (n x corners x 3): infinite if it bars it."""
    (misses, along), legs = nearest_approaches(corners, danger.position), as_complex(np.diff(corners, axis=1))
    everyone, nearest = np.arange(len(rows)), misses.argmin(axis=1)
    miss, leg, share = misses[everyone, nearest], legs[everyone, nearest], along[everyone, nearest]
    before, after = corners[everyone, nearest], corners[everyone, nearest + 1]
    points = before + share[:, None] * (after - before)

    wary = np.minimum(xy_lengths(corners[:, 0] - danger.position) - 0.5, _WARY * danger.distance)
    is_known = world.agents.alarm_times[rows, danger.number, NOTICES] <= world.time
    passing = np.flatnonzero((miss < wary) & is_known)
    passing = passing[danger.is_seen_from(world, points[passing])]
    dread = np.zeros(len(rows))
    dread[passing] = _DANGER_SECONDS * (1 - miss[passing] / wary[passing]) ** 2

    is_far = np.abs(legs[passing]).sum(axis=1) > danger.distance
    ends_there = xy_lengths(corners[passing, -1] - danger.position) < danger.distance
    dread[passing[ends_there & is_far]] = np.inf
    close = passing[miss[passing] < TOO_NEAR * danger.distance]
    dread[close[~_have_way_round(world, rows[close], points[close], leg[close], share[close], danger)]] = (
        np.inf
    )
    return dread


def _have_way_round(
    world: World, rows: Ints, points: Floats, legs: Array, shares: Floats, danger: AlarmNow
) -> Bools:
    """Returns which routes can swerve round a danger. They pass it at `points`, so far along these legs."""
    lengths = np.maximum(np.abs(legs), 1e-9)
    starts = points.copy()
    starts[:, :2] -= from_complex(legs / lengths * np.minimum(shares * lengths, 1.5 * danger.distance))
    berth = np.full(len(rows), danger.distance)
    return ways_round(world, rows, starts, legs / lengths, danger.position, berth)[1]
