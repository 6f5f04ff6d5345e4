"""Where there is room for an emitter's agents who are born aloft."""

from typing import NamedTuple

import numpy as np

from ...base.arrays import Bools, Floats
from .queries import View
from .solids import Pieces, Role


class Air(NamedTuple):
    pieces: Pieces
    emitter: int
    radius: float
    time: float

    def are_enclosed(self, feet: Floats) -> Bools:
        return self._view(Role.SOLID | Role.ZONE).encloses(self._middles(feet))

    def have_room(self, feet: Floats) -> Bools:
        """An obstacle round them all is a room."""
        is_enclosed, clearance = self.are_enclosed(feet), np.full(len(feet), self.radius * (1 - 1e-6))
        gaps = self._view(Role.SOLID | Role.ZONE).nearest(self._middles(feet), clearance).gaps
        return np.isinf(gaps) & (~is_enclosed | is_enclosed.all()) & ~self._are_buried(feet)

    def _are_buried(self, feet: Floats) -> Bools:
        """With ground above, and none below."""
        ground, way = self._view(Role.GROUND), np.tile([0, 0, 1e4], (len(feet), 1))
        above, below = (np.isfinite(ground.cast(self._middles(feet), each).shares) for each in (way, -way))
        return above & ~below

    def _middles(self, feet: Floats) -> Floats:
        return feet + np.array([0, 0, self.radius])

    def _view(self, roles: Role) -> View:
        return View.of(
            [each for each in self.pieces.at(self.time, ()) if each.is_heeded[self.emitter]], roles
        )
