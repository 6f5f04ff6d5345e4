"""Brings newcomers to the present end of a line: beside those who wait, and never in front of them."""

import numpy as np

from ..base.arrays import Floats, Ints
from ..base.columns import NONE
from ..base.vectors import as_complex, from_complex
from ..environment.geometry.wall_gaps import wall_gaps
from ..motion.paths import walk_to
from ..spatial.radius_search import RadiusSearch
from ..world.world import World
from .queue_lines import QueueLines
from .queue_stepping import Line, enter_line

# In metres.
_AT_END = 0.8
_TOGETHER = 5.0  # those whose ways differ by less arrive together, and so make for spots one behind another
_NEAR_LINE, _BESIDE, _ONWARD = 1.5, 0.85, 1.3
_FROM_FULL_LINE = 2.5
_FAR = 1e5  # beyond any walk


def join_lines(
    world: World, lines: QueueLines, line: Line, rows: Ints, queues: Ints, spacing: Floats, fronts: Floats
) -> None:
    """Walks agents to the ends of their queues' lines, and lets the first who gets there join each.

    `spacing` is by queue, and so is `fronts`, the station at which an empty line ends.
    """
    agents, ends, everywhere = world.agents, fronts.copy(), np.arange(len(fronts))
    np.maximum.at(ends, line.queues, agents.station[line.rows] + spacing[line.queues])
    ends = lines.entrances(everywhere, ends) * (np.bincount(queues, minlength=len(ends)) > 0)
    is_full = lines.within(everywhere, ends) < ends - spacing / 2
    ends = lines.within(everywhere, ends)
    end_points, end_directions = lines.at(everywhere, ends)

    offsets = agents.position.take(rows, axis=0) - end_points[queues]
    metres = np.minimum(np.linalg.norm(offsets, axis=1), _FAR / 2)
    keys = queues * _FAR + metres
    in_order = np.sort(keys)
    ranks = np.searchsorted(in_order, keys) - np.searchsorted(in_order, keys - _TOGETHER)
    stations = ends[queues] + ranks * spacing[queues]
    left = walk_to(world, rows, lines.at(queues, stations)[0], agents.visit_speed[rows], overrun=0.4)
    agents.ticket[rows] = world.time + left / np.maximum(agents.visit_speed[rows], 0.1)
    _walk_beside(world, lines, line, rows, queues, ends)

    # Where a line can go no further, the rest stand back until it has moved up.
    has_no_room = (lines.within(queues, stations) < stations - spacing[queues] / 2) | is_full[queues]
    agents.desired_velocity[rows[has_no_room & (left < _FROM_FULL_LINE)]] = 0
    is_behind = (as_complex(offsets) / end_directions[queues]).real > -0.4 * spacing[queues]
    is_there = (metres < _AT_END) & (left < _AT_END + ranks * spacing[queues]) & ~is_full[queues]
    there = np.flatnonzero(is_there & (is_behind | (ends[queues] == 0)))
    there = there[np.argsort(keys[there], kind="stable")]
    there = there[np.diff(queues[there], prepend=NONE) != 0]
    enter_line(world, rows[there], ends[queues[there]])


def _walk_beside(world: World, lines: QueueLines, line: Line, rows: Ints, queues: Ints, ends: Floats) -> None:
    """Turns those who would walk into their line, so that they go along it towards its end."""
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
        is_open = (lines.entrances(queues[some], stations) == stations) & (
            ends[queues[some]] - stations > _ONWARD
        )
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
