"""Lets passers-by through a line, which avoidance alone would take for a wall."""

import numpy as np

from ..agents.visit_columns import Visit
from ..base.arrays import Floats, Ints
from ..base.columns import NONE
from ..base.vectors import as_complex, from_complex, unit, xy_lengths
from ..spatial.radius_search import RadiusSearch
from ..world.world import World
from .queue_lines import QueueLines
from .queue_stepping import Line

_CELL, _CELLS = 4.0, 256  # metres, and how many of them a coarse map has before it wraps round
_NOTICE = 2.0  # metres
_WALKING, _YIELDING = 0.2, 0.002  # m/s; at the second, avoidance no longer takes an agent for one who stands
_ACROSS = 0.4  # the sine of the least angle at which one crosses a line


def let_through(world: World, lines: QueueLines, line: Line) -> None:
    """Steers those who are about to cross a line to the middle of a gap, and lets them squeeze through it."""
    agents = world.agents
    standing = agents.position.take(line.rows, axis=0)
    walkers = _walkers_near(world, standing)
    if not len(walkers):
        return
    position, desired = agents.position[walkers], agents.desired_velocity[walkers]
    search, looks = RadiusSearch(np.arange(len(standing)), standing), position.copy()
    looks[:, :2] += unit(desired) * _NOTICE / 3
    members = search.nearest(np.full(len(walkers), NONE), looks, np.full(len(walkers), _NOTICE * 2 / 3))
    is_near = (members != NONE) & (agents.visit[walkers] < Visit.ENTERING)
    is_near &= (agents.visit[walkers] != Visit.WAITING) | (
        agents.place[walkers] != agents.place[line.rows[members]]
    )
    walkers, members = walkers[is_near], members[is_near]
    if not len(walkers):
        return
    directions = lines.at(line.queues[members], agents.station[line.rows[members]])[1]
    # From here on, the real part runs along the line to its tail.
    offsets = as_complex(position[is_near] - standing[members]) / directions
    wishes = as_complex(desired[is_near]) / directions
    crosses = np.abs(wishes.imag) > _ACROSS * np.abs(wishes)
    crosses &= offsets.imag * np.sign(wishes.imag) < 0.3
    meets = offsets.real - offsets.imag * wishes.real / np.where(crosses, wishes.imag, 1)
    others = (members + np.where(meets > 0, 1, -1)).clip(0, len(standing) - 1)
    crosses &= (others != members) & (line.queues[others] == line.queues[members])
    crosses &= np.abs(as_complex(agents.position[walkers] - standing[members])) < agents_reach(world, walkers)
    middles = as_complex(standing[others] - standing[members]) / directions / 2
    crosses &= np.abs(middles) < _NOTICE / 3
    # It lines up before the gap, and then goes straight through.
    aims = middles + 1j * np.sign(wishes.imag) * (0.5 - 2 * np.abs(offsets.real - middles.real)).clip(-0.45)
    ways = np.exp(1j * np.angle(aims - offsets)) * directions * np.abs(wishes)
    agents.desired_velocity[walkers[crosses]] = from_complex(ways[crosses])
    pair = np.append(members[crosses], others[crosses])
    still = pair[~agents.is_stepping[line.rows[pair]]]
    agents.desired_velocity[line.rows[still]] = _YIELDING * from_complex(
        np.exp(1j * agents.heading[line.rows[still]])
    )


def agents_reach(world: World, rows: Ints) -> Floats:
    return np.abs(world.agents.distance_left[rows]) + (world.agents.distance_left[rows] == 0) * _NOTICE


def _walkers_near(world: World, points: Floats) -> Ints:
    """Returns the rows of those who want to walk, and may be within `_NOTICE` of one of the points."""
    agents, is_marked = world.agents, np.zeros((_CELLS, _CELLS), bool)
    low, high = (
        np.floor((points[:, :2] + shift) / _CELL).astype(np.int64).T % _CELLS for shift in (-_NOTICE, _NOTICE)
    )
    is_marked[low[0], low[1]] = is_marked[low[0], high[1]] = True
    is_marked[high[0], low[1]] = is_marked[high[0], high[1]] = True
    x, y = (np.floor(agents.position[:, axis] / _CELL).astype(np.int64) & (_CELLS - 1) for axis in range(2))
    rows = np.flatnonzero(is_marked.take(x * _CELLS + y))
    return rows[xy_lengths(agents.desired_velocity[rows]) > _WALKING]
