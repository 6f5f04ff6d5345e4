"""Moves those in a line up, each a moment after the one ahead, and has them pass the time in between."""

from typing import NamedTuple

import numpy as np

from ..agents.visit_columns import Visit
from ..animation.playback.imposed import Rank
from ..base import random_numbers
from ..base.arrays import Bools, Floats, Ints
from ..base.vectors import as_complex, from_complex, xy_lengths
from ..scene.places import CHECK_WATCH, QUEUE_CLIPS
from ..world.world import World
from .kind import hold_at, set_visit
from .queue_lines import QueueLines
from .small_steps import draws
from .way_traffic import turned_towards

_UNEVEN = 0.14  # of the spacing, either way
_TURNING = 0.7  # of the usual pace
_ASKEW = np.radians(12)
# In metres.
LEAST_GAP = 0.12  # between two bodies
_WORTH_A_STEP, _THERE, _ON_LINE, _NEAR_LINE, _LOOK_AHEAD = 0.35, 0.06, 0.16, 0.7, 0.6
_STEP_SPEED, _HURRY, _BRAKING, _SLOWEST = 0.6, 0.25, 1.0, 0.15  # m/s, 1/s, m/s² and m/s
# In seconds.
_REACTION, _BEFORE_A_CLIP, _CLIP_LENGTH = (0.15, 0.6), (0.8, 3.0), (8.0, 20.0)


class Line(NamedTuple):
    """Everyone who waits, queue by queue from the front."""

    rows: Ints
    queues: Ints
    is_first: Bools
    is_called: Bools  # it is first, and a counter is free
    goals: Floats  # the station to which it may step up while it is not called


def gaps_ahead(world: World, rows: Ints, spacing: Floats) -> Floats:
    """Returns the metres that each of these agents likes to stand behind the one before it in `rows`."""
    agents = world.agents
    liked = spacing * (1 + _UNEVEN * (2 * random_numbers.uniform(agents.key[rows], "gap") - 1))
    radius = agents.bounding_radius[rows]
    return np.maximum(
        liked,
        radius + np.where(np.diff(agents.place[rows], prepend=-1), radius, np.roll(radius, 1)) + LEAST_GAP,
    )


def enter_line(world: World, rows: Ints, stations: Floats) -> None:
    """Makes agents the last of their lines, on their way to these stations."""
    agents = world.agents
    set_visit(world, rows, Visit.WAITING)
    agents.ticket[rows], agents.station[rows], agents.is_stepping[rows] = world.time, stations, True


def take_stations(world: World, lines: QueueLines, rows: Ints, queues: Ints, stations: Floats) -> None:
    """Puts newborn in their lines, as if they had stood there for a while."""
    agents = world.agents
    enter_line(world, rows, stations)
    agents.position[rows] = lines.at(queues, stations)[0]
    agents.heading[rows] = _headings(world, lines, rows, queues)
    agents.is_stepping[rows], agents.cue_at[rows], agents.stay_until[rows] = False, np.inf, world.time
    play_waiting_clips(world, rows, midway=True)


def step_up(world: World, lines: QueueLines, line: Line) -> None:
    """Walks those along their lines who have room ahead."""
    agents, rows = world.agents, line.rows
    stations, position = agents.station[rows], agents.position.take(rows, axis=0)
    # Nobody steps back.
    goals = np.minimum(np.where(line.is_called, 0, line.goals), stations)
    # Inside a sharp bend, the next stretch of the line may be nearer than its own.
    both = np.append(stations, np.maximum(stations - _LOOK_AHEAD / 2, goals))
    points, directions = lines.at(np.tile(line.queues, 2), both)
    own, onward = xy_lengths(points - np.tile(position, (2, 1))).reshape(2, -1)
    nearer = np.arange(len(rows)) + len(rows) * ((onward < own) & agents.is_stepping[rows])
    stations, points, directions = both[nearer], points[nearer], directions[nearer]
    offsets = as_complex(position - points) / directions
    is_near = np.abs(offsets) < _NEAR_LINE
    moved = np.maximum(stations + offsets.real * is_near, goals)
    agents.station[rows] = np.where(agents.is_stepping[rows], moved, stations)
    ahead, astray = moved - goals, np.abs(offsets - (moved - stations))

    _set_off(world, rows, (np.maximum(ahead, astray) > _WORTH_A_STEP) | line.is_called)
    leading = np.roll(xy_lengths(agents.velocity[rows]) * agents.is_stepping[rows], 1) * ~line.is_first
    stops = agents.is_stepping[rows] & (ahead < _THERE) & (astray < _ON_LINE) & (leading < _SLOWEST)
    stopped = rows[stops & ~line.is_called]
    agents.is_stepping[stopped], agents.cue_at[stopped] = False, np.inf
    agents.stay_until[stopped] = world.time + draws(world, stopped, "idle", *_BEFORE_A_CLIP)

    if len(walking := np.flatnonzero(agents.is_stepping[rows])):
        rows, ahead, leading = rows[walking], ahead[walking], leading[walking]
        left = ahead + astray[walking] + line.is_called[walking]
        speeds = np.minimum(_STEP_SPEED + _HURRY * left, np.sqrt(2 * _BRAKING * left) + _SLOWEST)
        # One who follows a walker keeps up with it.
        speeds = np.minimum(
            np.maximum(speeds, leading + left * (leading > 0)), agents.visit_speed[rows].clip(_STEP_SPEED)
        )
        look_ahead = np.minimum(_LOOK_AHEAD * is_near[walking], ahead + _LOOK_AHEAD * leading)
        ways = as_complex(lines.at(line.queues[walking], moved[walking] - look_ahead)[0] - position[walking])
        agents.desired_velocity[rows] = from_complex(speeds * np.exp(1j * np.angle(ways)))
        # The line is its route.
        agents.distance_left[rows], agents.is_squeezing[rows] = -left, True


def stand_still(world: World, lines: QueueLines, line: Line) -> None:
    """Holds those who are not stepping where they are, and turns them along their lines."""
    agents = world.agents
    is_still = ~agents.is_stepping[line.rows]
    rows, desired = line.rows[is_still], agents.desired_velocity[line.rows[is_still]]
    turned = turned_towards(
        agents.heading[rows], _headings(world, lines, rows, line.queues[is_still]), _TURNING
    )
    hold_at(world, rows, agents.position.take(rows, axis=0), turned)
    # It may be letting someone through.
    agents.desired_velocity[rows] = desired


def _set_off(world: World, rows: Ints, has_room: Bools) -> None:
    """Has those who stand and have room end their clips, and start to walk a moment later."""
    agents, imposed = world.agents, world.playback.imposed
    stands = ~agents.is_stepping[rows]
    if len(noticing := rows[stands & has_room & (agents.cue_at[rows] == np.inf)]):
        agents.cue_at[noticing] = world.time + draws(world, noticing, "reaction", *_REACTION)
        imposed.stop(agents, noticing, Rank.PLACE)
    due = rows[stands & (agents.cue_at[rows] <= world.time)]
    agents.is_stepping[due] = imposed.is_over(agents, due, Rank.PLACE)


def _headings(world: World, lines: QueueLines, rows: Ints, queues: Ints) -> Floats:
    """Returns the way that each faces: along its line, and a little askew."""
    askew = _ASKEW * (2 * random_numbers.uniform(world.agents.key[rows], "askew") - 1)
    return lines.headings(queues, world.agents.station[rows]) + askew


def play_waiting_clips(world: World, rows: Ints, *, midway: bool = False) -> None:
    """Gives those who have stood for a while something to do, and something else from time to time."""
    agents = world.agents
    rows = rows[
        ~agents.is_stepping[rows] & (agents.cue_at[rows] == np.inf) & (agents.stay_until[rows] <= world.time)
    ]
    if len(rows):
        agents.stay_until[rows] = world.time + draws(world, rows, "clip length", *_CLIP_LENGTH)
        # Each has a habit, and mostly keeps to it.
        habits = random_numbers.uniform(agents.key[rows], "habit") + draws(world, rows, "whim", 0, 0.3)
        chosen = (habits % 1 * len(QUEUE_CLIPS)).astype(np.int64)
        for number, clip in enumerate(QUEUE_CLIPS):
            once = clip == CHECK_WATCH
            world.playback.imposed.play(
                agents, rows[chosen == number], clip, Rank.PLACE, once=once, midway=midway
            )
