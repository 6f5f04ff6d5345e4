"""Lets passers-by through a line, which avoidance alone would take for a wall."""

import numpy as np

from ..agents.visit_columns import Visit
from ..animation.playback.imposed import Rank
from ..base.arrays import Array, Floats, Ints
from ..base.columns import NONE
from ..base.vectors import as_complex, from_complex, unit, xy_lengths
from ..spatial.radius_search import RadiusSearch
from ..world.world import World
from .queue_lines import QueueLines
from .queue_stepping import Line

_CELL, _CELLS = 4.0, 256  # metres, and how many of them a coarse map has before it wraps round
# In metres.
_NOTICE, _WIDEST_GAP, _BRUSHING, _PASSING = 2.0, 1.4, 0.9, 0.45
# In m/s. At the second, avoidance no longer takes an agent for one who stands.
_WALKING, _YIELDING, _EDGING, _SQUEEZING = 0.2, 0.002, 0.35, 0.8
_ACROSS = 0.4  # the sine of the least angle at which one crosses a line
_HELD_UP = 1.0  # seconds


def let_through(world: World, lines: QueueLines, line: Line) -> None:
    """Helps walkers across lines, and past those who fill a lane."""
    agents = world.agents
    standing = agents.position.take(line.rows, axis=0)
    if not len(walkers := _walkers_near(world, standing)):
        return
    looks = agents.position[walkers]
    looks[:, :2] += unit(agents.desired_velocity[walkers]) * _NOTICE / 6
    search = RadiusSearch(np.arange(len(standing)), standing)
    members = search.nearest(np.full(len(walkers), NONE), looks, np.full(len(walkers), _NOTICE * 5 / 6))
    is_own = agents.place[walkers] == agents.place[line.rows[members]]
    is_near = (members != NONE) & ~(is_own & (agents.visit[walkers] == Visit.WAITING))
    if not is_near.any():
        return
    walkers, members = walkers[is_near], members[is_near]
    queues, stations = line.queues[members], agents.station[line.rows[members]]
    directions = lines.at(queues, stations)[1]
    offsets = as_complex(agents.position[walkers] - standing[members]) / directions
    _steer_through_gaps(world, line, walkers, members, offsets, directions)
    is_stuck = np.maximum(np.abs(agents.impatience[walkers]), agents.stalled[walkers]) > _HELD_UP
    in_lane = lines.are_in_lanes(queues, stations) & ~(
        is_own[is_near] & (agents.visit[walkers] == Visit.HEADING)
    )
    is_pressed = (is_stuck | in_lane) & (np.abs(offsets) < _BRUSHING)
    _squeeze_past(world, walkers[is_pressed], line.rows[members[is_pressed]])


def _steer_through_gaps(
    world: World, line: Line, walkers: Ints, members: Ints, offsets: Array, directions: Array
) -> None:
    """Lines up those who are about to cross with the middle of a gap, and sends them straight through it.

    `offsets` lead from each one's nearest member to it, and their real parts run along the line to its tail.
    """
    agents = world.agents
    wishes = as_complex(agents.desired_velocity[walkers]) / directions
    onward, left = np.sign(wishes.imag), np.abs(agents.distance_left[walkers])
    crosses = (np.abs(wishes.imag) > _ACROSS * np.abs(wishes)) & (offsets.imag * onward < _PASSING / 2)
    crosses &= (left == 0) | (left > np.abs(offsets) + _PASSING)
    meets = offsets.real - offsets.imag * wishes.real / np.where(crosses, wishes.imag, 1)
    others = (members + np.where(meets > 0, 1, -1)).clip(0, len(line.rows) - 1)
    gaps = as_complex(agents.position[line.rows[others]] - agents.position[line.rows[members]]) / directions
    crosses &= (
        (others != members) & (line.queues[others] == line.queues[members]) & (np.abs(gaps) < _WIDEST_GAP)
    )
    aims = gaps / 2 + 1j * onward * (0.5 - 2 * np.abs(offsets.real - gaps.real / 2)).clip(-_PASSING)
    ways = np.exp(1j * np.angle(aims - offsets)) * directions * np.abs(wishes)
    agents.desired_velocity[walkers[crosses]] = from_complex(ways[crosses])
    pairs = line.rows[np.append(members[crosses], others[crosses])]
    still = pairs[~agents.is_stepping[pairs]]
    agents.desired_velocity[still] = from_complex(_YIELDING * np.exp(1j * agents.heading[still]))


def _squeeze_past(world: World, walkers: Ints, members: Ints) -> None:
    """Has walkers press on, and the members who are in their way edge aside."""
    agents = world.agents
    if not len(walkers):
        return
    wishes = as_complex(agents.desired_velocity[walkers])
    ways = np.exp(1j * np.angle(wishes))
    offsets = as_complex(agents.position[members] - agents.position[walkers]) / ways
    is_in_way = (offsets.real > -_PASSING / 2) & (np.abs(offsets.imag) < _PASSING)
    aside = np.where(offsets.imag >= 0, 1j, -1j) * ways
    ways -= is_in_way * 0.5 * aside
    agents.desired_velocity[walkers] = from_complex(
        ways / np.abs(ways) * np.minimum(np.abs(wishes), _SQUEEZING)
    )
    agents.is_squeezing[walkers] = True
    members = members[is_in_way]
    agents.desired_velocity[members] = from_complex(_EDGING * aside[is_in_way])
    agents.is_squeezing[members] = agents.is_stepping[members] = True
    world.playback.imposed.stop(agents, members, Rank.PLACE, at_once=True)


def _walkers_near(world: World, points: Floats) -> Ints:
    """Returns the rows of those who want to walk, and may be within `_NOTICE` of one of the points."""
    agents, is_marked = world.agents, np.zeros((_CELLS, _CELLS), bool)
    cells = np.floor((points[:, :2, None] + [-_NOTICE, _NOTICE]) / _CELL).astype(np.int64) % _CELLS
    is_marked[cells[:, 0, :, None], cells[:, 1, None, :]] = True
    x, y = (np.floor(agents.position[:, axis] / _CELL).astype(np.int64) & (_CELLS - 1) for axis in range(2))
    rows = np.flatnonzero(is_marked.take(x * _CELLS + y))
    return rows[(xy_lengths(agents.desired_velocity[rows]) > _WALKING) & ~agents.is_aloft[rows]]
