"""Carries queues on past their tails: as straight as they can, round walls, and clear of other places."""

import numpy as np

from ..base.arrays import Bools, Floats, Ints
from ..base.columns import NONE
from ..base.vectors import as_complex, from_complex
from ..environment.geometry.wall_gaps import wall_gaps
from ..environment.geometry.walls import Walls
from ..environment.ground.terrain import Terrain
from ..navigation.queue_lanes import STEP
from ..spatial.radius_search import RadiusSearch

_POINTS = 5  # of a line, in each stride by which it grows
_STRIDE = _POINTS * STEP
_TURNS = np.radians([0, -15, 15, -30, 30, -50, 50, -75, 75, -100, 100])
_AHEAD = _STRIDE * np.arange(1, 9)  # metres at which each direction is probed
# Each is the least that will do, and then what is comfortable, in metres. A probe that is clear of the walls
# by over half a stride cannot have crossed one.
_FROM_WALLS, _FROM_OTHERS = (0.28, 0.6), (0.7, 1.4)
_OWN_END = 16  # the last points of a line, which are not in its way
# In probes that are clear: for each radian of a turn, and for a probe that is not comfortable.
_TURN_COST, _CRAMPED_COST = 2.0, 0.5
_MOST_STRIDES = 1000


class Overflow:
    """Grows all lines together, a stride at a time, so that none depends on when another was needed."""

    def __init__(
        self, lines: list[Floats], walls: list[Walls], terrain: Terrain | None, others: Floats
    ) -> None:
        """`walls` are those of each line, and `others` the points (n x 3) that all keep clear of."""
        self.lines, self._walls, self._terrain, self._others = list(lines), walls, terrain, others
        self._drawn = [len(line) for line in lines]
        self.can_grow = np.ones(len(lines), bool)

    def grow(self) -> None:
        """Adds a stride to each line that has room for one."""
        growing = np.flatnonzero(self.can_grow)
        tips = np.array([self.lines[queue][-1] for queue in growing])
        behind = np.array([self.lines[queue][-3:][0] for queue in growing])
        ways = np.exp(1j * (np.angle(as_complex(tips - behind))[:, None] + _TURNS))
        probes = self._walked(tips, (ways[:, :, None] * _AHEAD).reshape(len(tips), -1))
        gaps = np.array([wall_gaps(self._walls[queue], probes[row]) for row, queue in enumerate(growing)])
        is_shut, is_cramped = self._are_near_others(growing, probes)
        shape = *ways.shape, len(_AHEAD)
        is_clear = np.logical_and.accumulate((~is_shut & (gaps > _FROM_WALLS[0])).reshape(shape), axis=2)
        is_cramped = (is_cramped | (gaps < _FROM_WALLS[1])).reshape(shape)
        merit = (is_clear * (1 - _CRAMPED_COST * is_cramped)).sum(axis=2) - _TURN_COST * np.abs(_TURNS)
        best = np.where(is_clear[:, :, 0], merit, -np.inf).argmax(axis=1)
        strides = self._walked(
            tips, ways[np.arange(len(tips)), best, None] * STEP * np.arange(1, _POINTS + 1)
        )
        for row, queue in enumerate(growing.tolist()):
            is_too_long = len(self.lines[queue]) - self._drawn[queue] >= _MOST_STRIDES * _POINTS
            self.can_grow[queue] = is_clear[row, best[row], 0] and not is_too_long
            if self.can_grow[queue]:
                self.lines[queue] = np.concatenate([self.lines[queue], strides[row]])

    def _walked(self, starts: Floats, offsets: Floats) -> Floats:
        """Returns the points on the ground (n x m x 3) at offsets (n x m, as x + yi) from each start."""
        points, steps = np.repeat(starts, offsets.shape[1], axis=0), from_complex(offsets.ravel())
        if self._terrain:
            points[:, 2] = self._terrain.heights_after(points, steps)
        points[:, :2] += steps
        return points.reshape(*offsets.shape, 3)

    def _are_near_others(self, growing: Ints, probes: Floats) -> tuple[Bools, Bools]:
        """Returns which probes are too near a line or a place, and which are nearer than is comfortable."""
        # After x, y and z come the queue, the count of its points from there on, and whether it is drawn.
        parts = [np.column_stack([self._others, np.tile([NONE, 0, True], (len(self._others), 1))])]
        for queue, line in enumerate(self.lines):
            index = np.arange(0, len(line), _POINTS)
            marks = np.full(len(index), queue), len(line) - index, index < self._drawn[queue]
            parts.append(np.column_stack([line[index], *marks]))
        taken, points = np.concatenate(parts), probes.reshape(-1, 3)
        is_shut, is_cramped = np.zeros((2, len(points)), bool)
        search = RadiusSearch(np.arange(len(taken)), taken[:, :3].copy())
        nobody, radii = np.full(len(points), NONE), np.full(len(points), _FROM_OTHERS[1])
        for probe, other in search.pairs(nobody, points, radii):
            is_own = taken[other, 3] == growing[probe // probes.shape[1]]
            counts = ~is_own | (taken[other, 4] > _OWN_END)
            is_cramped[probe[counts]] = True
            # Another's overflow may never be needed, so it stops no line.
            is_close = np.abs(as_complex(taken[other]) - as_complex(points[probe])) < _FROM_OTHERS[0]
            is_shut[probe[counts & is_close & (is_own | (taken[other, 5] > 0))]] = True
        return is_shut.reshape(probes.shape[:2]), is_cramped.reshape(probes.shape[:2])
