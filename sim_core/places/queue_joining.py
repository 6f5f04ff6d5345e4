"""Brings newcomers to the present end of a line: beside those who wait, and never in front of them."""

import numpy as np

from ..base.arrays import Floats, Ints, repeat_indices
from ..base.columns import NONE
from ..base.vectors import as_complex, from_complex, xy_lengths
from ..environment.geometry.wall_gaps import wall_gaps
from ..motion.paths import walk_to
from ..spatial.radius_search import RadiusSearch
from ..world.world import World
from .queue_lines import QueueLines
from .queue_stepping import Line, enter_line

# In metres.
_AT_END, _IN_LANE = 0.8, 0.4
_TOGETHER = 5.0  # those whose ways differ by less arrive together, and so make for spots one behind another
_NEAR_LINE, _BESIDE, _ONWARD = 1.5, 0.85, 1.3
_FROM_FULL_LINE = 10.0
_FAR = 1e5  # beyond any walk

_LONGEST_DETOUR = 2.0  # times the straight way. Rather than follow a line further, one crosses it
_MOST_RANKS = (3, 8)  # of those spots: before a lane, into which people flow, and in the open
_CREEPING = 0.01  # of a desired velocity
_LOOK_EVERY = 4  # ticks


def join_lines(
    world: World, lines: QueueLines, line: Line, rows: Ints, queues: Ints, spacing: Floats, fronts: Floats
) -> None:
    """Walks agents to the ends of their queues' lines, and lets the first who gets there join each.

    `spacing` is by queue, and so is `fronts`, the station at which an empty line ends.
    """
    agents, ends = world.agents, fronts.copy()
    np.maximum.at(ends, line.queues, agents.station[line.rows] + spacing[line.queues])
    ends, spacing, position = ends[queues], spacing[queues], agents.position.take(rows, axis=0)
    entrances = lines.entrances(queues, ends)
    is_mouth, stations = entrances > ends, lines.within(queues, entrances)
    is_full = stations < entrances - spacing / 2
    points, directions = lines.at(queues, stations)

    # `least_left` holds how much further each one's way is than a straight line.
    agents.least_left[rows[agents.visit_since[rows] == world.time]] = 0
    metres = xy_lengths(position - points) + agents.least_left[rows]
    keys = queues * _FAR + metres.clip(0, _FAR / 2)
    in_order = np.sort(keys)
    ranks = np.searchsorted(in_order, keys) - np.searchsorted(in_order, keys - _TOGETHER)
    hoped = stations + spacing * np.minimum(ranks, np.where(is_mouth, _MOST_RANKS[0], _MOST_RANKS[1]))
    aims = lines.at(queues, hoped)[0]
    left = walk_to(world, rows, aims, agents.visit_speed[rows], overrun=0.4)
    agents.least_left[rows] = np.where(agents.path_is_blocked[rows], _FAR, left - xy_lengths(aims - position))
    agents.ticket[rows] = world.time + left / np.maximum(agents.visit_speed[rows], 0.1)
    _walk_beside(world, lines, line, rows, queues, stations, metres)

    # Where a line can go no further, the rest stand back until it has moved up. They can be nudged aside.
    ahead = np.searchsorted(in_order, keys) - np.searchsorted(in_order, queues * _FAR)
    needed = (entrances + ahead * spacing) * (left < _FROM_FULL_LINE)
    agents.desired_velocity[rows[lines.within(queues, needed) < needed - spacing / 2]] *= _CREEPING
    is_behind = (as_complex(position - points) / directions).real > -0.4 * spacing
    is_level = np.abs(position[:, 2] - points[:, 2]) < _AT_END
    joins = (metres < _AT_END) & is_level & ~is_full & (is_behind | (stations == 0))
    if world.tick % _LOOK_EVERY == 0 and len(some := np.flatnonzero(is_mouth & ~joins)):
        found = _stations_in_lanes(lines, position[some], queues[some], ends[some], entrances[some])
        some, found = some[found < np.inf], found[found < np.inf]
        joins[some], stations[some] = True, found
    if len(there := np.flatnonzero(joins)):
        there = there[np.lexsort((metres[there], stations[there], queues[there]))]
        there = there[np.diff(queues[there], prepend=NONE) != 0]
        enter_line(world, rows[there], stations[there])


def _stations_in_lanes(
    lines: QueueLines, points: Floats, queues: Ints, ends: Floats, mouths: Floats
) -> Floats:
    """Returns the station of each point that is in its lane already, behind the end; otherwise infinity."""
    owner, nth = repeat_indices(((mouths - ends) / _IN_LANE).astype(np.int64))
    stations, found = ends[owner] + nth * _IN_LANE, np.full(len(points), np.inf)
    is_near = np.linalg.norm(lines.at(queues[owner], stations)[0] - points[owner], axis=1) < _IN_LANE
    np.minimum.at(found, owner[is_near], stations[is_near])
    return found


def _walk_beside(
    world: World, lines: QueueLines, line: Line, rows: Ints, queues: Ints, ends: Floats, metres: Floats
) -> None:
    """Turns those who would walk into their line, so that they go along it towards its end.

    Each has the station of that end, and its distance from there.
    """
    agents = world.agents
    if not len(line.rows):
        return
    position = agents.position.take(rows, axis=0)
    search = RadiusSearch(np.arange(len(line.rows)), agents.position.take(line.rows, axis=0))
    for entries, members in search.pairs(np.full(len(rows), NONE), position, np.full(len(rows), _NEAR_LINE)):
        is_own = queues[entries] == line.queues[members]
        # Of those who are near, the hindmost leads on.
        is_hindmost = np.diff(entries[is_own], append=NONE) != 0
        some, stations = entries[is_own][is_hindmost], agents.station[line.rows[members[is_own][is_hindmost]]]
        remaining = ends[some] - stations
        is_open = (remaining > _ONWARD) & (remaining < _LONGEST_DETOUR * metres[some] + _NEAR_LINE)
        is_open &= ~lines.are_in_lanes(queues[some], stations)
        if not is_open.any():
            continue
        some, stations = some[is_open], stations[is_open]
        points, directions = lines.at(queues[some], stations)
        offsets = as_complex(position[some] - points) / directions
        sides = np.where(offsets.imag > 0, 1j, -1j)
        aims, onward = lines.at(queues[some], stations + offsets.real + _ONWARD)
        aims[:, :2] += from_complex(_BESIDE * sides * onward)
        ways, desired = as_complex(aims - position[some]), as_complex(agents.desired_velocity[rows[some]])
        ways, outward = np.exp(1j * np.angle(ways)), sides * directions
        turns_in = (desired / outward).real < (ways / outward).real * np.abs(desired)
        probes = position[some, None] + np.array([0.4, 0.7, 1])[:, None] * (aims - position[some])[:, None]
        has_room = (
            wall_gaps(world.nav_layers[0].walls, probes).min(axis=1) > agents.properties["radius"][rows[some]]
        )
        turned = turns_in & has_room
        agents.desired_velocity[rows[some[turned]]] = from_complex(ways * np.abs(desired))[turned]
