"""Friends walk abreast at one pace, and in file where there is no room (after Moussaid and others, 2010)."""

import numpy as np

from ..base.arrays import Floats, equal_rows
from ..base.vectors import lengths
from ..world.world import World

_ELBOW_ROOM = 0.28  # metres between their bodies
_PACE_LOST = 0.06  # for each companion
_KEEPING_UP, _MOST_KEEPING_UP = 0.45, 0.4  # shares of the pace: for each metre behind, and at most
_CLOSING_RANKS, _MOST_CLOSING = 0.6, 0.25  # shares of the pace, sideways
_WALKING = 0.2  # m/s
_LOST = 8.0  # metres from the party's middle


def keep_together(world: World) -> None:
    agents = world.agents
    rows = np.flatnonzero(agents.party)
    rows = rows[lengths(agents.wish[rows]) > _WALKING]
    if not len(rows):
        return
    party = equal_rows(np.column_stack([agents.party[rows].view(np.int64), agents.goal[rows]]))[1]
    sizes = np.bincount(party)
    size = sizes[party]

    def mean(values: Floats) -> Floats:
        return np.bincount(party, values)[party] / size

    speed = lengths(agents.wish[rows])
    x, y = agents.wish[rows].T / speed
    off_x, off_y, off_z = (values - mean(values) for values in agents.position[rows].T)
    way_x, way_y = mean(x), mean(y)
    ahead, left = off_x * way_x + off_y * way_y, off_y * way_x - off_x * way_y
    # Each keeps the side that it is on, so that no two have to cross.
    rank = np.empty(len(rows))
    rank[np.lexsort((left, party))] = np.arange(len(rows)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    seat = (rank - (size - 1) / 2) * (2 * mean(agents.properties["radius"][rows]) + _ELBOW_ROOM)

    # Round a corner, their routes part; in a throng, they are held back.
    agreement = np.interp(np.hypot(way_x, way_y), (0.9, 0.99), (0, 1))
    ease = np.interp(lengths(agents.velocity[rows]) / speed, (0.3, 0.6), (0, 1))
    is_together = np.sqrt(off_x**2 + off_y**2 + 16 * off_z**2) < _LOST
    pace = np.minimum(mean(speed), 1.5 * speed) * (1 - _PACE_LOST * (size - 1))
    forward = pace * (1 - (_KEEPING_UP * ahead).clip(-_MOST_KEEPING_UP, _MOST_KEEPING_UP))
    aside = pace * (_CLOSING_RANKS * (seat - left)).clip(-_MOST_CLOSING, _MOST_CLOSING) * agreement * ease
    wish = np.column_stack([x * forward - y * aside, y * forward + x * aside])
    agents.wish[rows[is_together]] = wish[is_together]
