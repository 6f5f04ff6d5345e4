"""Where there is room for an emitter's agents who are born aloft."""

from typing import NamedTuple

import numpy as np

from ...base.arrays import Bools, Floats
from .colliders import ColliderRole, Colliders
from .queries import ColliderQuery

_BLOCKING = ColliderRole.SOLID | ColliderRole.ZONE


class FreeSpace(NamedTuple):
    colliders: Colliders
    emitter: int
    radius: float
    time: float

    def are_enclosed(self, feet: Floats) -> Bools:
        return self._query(_BLOCKING).encloses(self._centers(feet))

    def have_room(self, feet: Floats) -> Bools:
        """Returns which spheres are clear of the set. An obstacle that encloses them all counts as a room."""
        is_enclosed, clearance = self.are_enclosed(feet), np.full(len(feet), self.radius * (1 - 1e-6))
        gaps = self._query(_BLOCKING).nearest(self._centers(feet), clearance).gaps
        return np.isinf(gaps) & (~is_enclosed | is_enclosed.all()) & ~self._are_buried(feet)

    def _are_buried(self, feet: Floats) -> Bools:
        """Returns which have ground above them, and none below."""
        ground, upwards = self._query(ColliderRole.GROUND), np.tile([0, 0, 1e4], (len(feet), 1))
        centers = self._centers(feet)
        above, below = (np.isfinite(ground.cast_rays(centers, ray).shares) for ray in (upwards, -upwards))
        return above & ~below

    def _centers(self, feet: Floats) -> Floats:
        return feet + np.array([0, 0, self.radius])

    def _query(self, roles: ColliderRole) -> ColliderQuery:
        present = self.colliders.at(self.time, ())
        heeded = [collider for collider in present if collider.is_heeded[self.emitter]]
        return ColliderQuery.of(heeded, roles)
