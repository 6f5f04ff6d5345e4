"""Ray casts and nearest-point queries against the colliders that some agents heed, one row for each agent."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ...base.arrays import Array, Bools, Floats, Ints
from ...base.vector_kernels import norms
from ...base.vectors import rotate_z, unit
from ...spatial.bvh import cast_rays, nearest_points
from .colliders import Collider, ColliderRole, Colliders

_TOUCHING = 1e-9
_BLOCKING = ColliderRole.SOLID | ColliderRole.ZONE
# Rays that are unlikely to run along a modelled edge. An open roof or a lone wall encloses nothing.
_ESCAPE_RAYS = 2e4 * np.array([[0.0137, 0.0291, 1], [1, 0.3719, 0.0113], [-0.6131, -1, 0.0173]])


class RayHits(NamedTuple):
    shares: Floats  # of each ray; inf for none
    normals: Floats


class NearestSurface(NamedTuple):
    gaps: Floats  # inf beyond its reach
    towards: Floats  # of length 1


class ColliderQuery(NamedTuple):
    colliders: list[tuple[Collider, Bools | None]]  # each with the rows that heed it; None for all

    @classmethod
    def of(cls, colliders: list[Collider], roles: ColliderRole) -> "ColliderQuery":
        """Returns a query against those of the colliders that have one of these roles."""
        return cls([(collider, None) for collider in colliders if collider.role & roles])

    def heeded_by(self, emitters: Ints, centers: Floats, time: float) -> "ColliderQuery":
        """Returns a query for agents of these emitters. One inside a keep-out zone ignores it, to get out."""
        colliders = []
        for collider, _ in self.colliders:
            heeds = None if collider.is_heeded.all() else collider.is_heeded[emitters]
            if collider.zone:
                heeds = collider.is_heeded[emitters] & ~collider.zone.contains(centers, time)
            colliders.append((collider, heeds))
        return ColliderQuery(colliders)

    def near(self, points: Floats, reach: float) -> "ColliderQuery":
        """Returns the query without the still colliders that are out of everyone's reach."""
        low, high = (np.array([extreme(axis) for axis in points.T]) for extreme in (np.min, np.max))

        def may_touch(collider: Collider) -> bool:
            box, shift = collider.tree.boxes[1], collider.now.shift
            is_near = ((low - reach <= box[3:] + shift) & (high + reach >= box[:3] + shift)).all()
            return bool(collider.now.turn or collider.moves or is_near)

        return ColliderQuery([(collider, heeds) for collider, heeds in self.colliders if may_touch(collider)])

    def for_rows(self, rows: Array) -> "ColliderQuery":
        """Returns the same query for a subset of the agents that it was made for."""
        chosen = [(collider, None if heeds is None else heeds[rows]) for collider, heeds in self.colliders]
        return ColliderQuery(chosen)

    def cast_rays(self, starts: Floats, rays: Floats) -> RayHits:
        """Returns each ray's first hit: the share of its length (infinite for a miss), and the normal."""
        hits = RayHits(np.full(len(starts), np.inf), np.zeros((len(starts), 3)))
        for collider, rows, local in self._colliders_in_reach(starts, norms(rays)):
            found = cast_rays(collider.tree, local, rotate_z(rays[rows], -collider.now.turn), False)
            is_first = found[:, 0] < hits.shares[rows]
            rows, found = rows[is_first], found[is_first]
            hits.shares[rows], hits.normals[rows] = found[:, 0], rotate_z(found[:, 1:], collider.now.turn)
        return hits

    def nearest(self, points: Floats, reach: Floats) -> NearestSurface:
        """Returns the nearest surface within reach of each point. A point on a surface counts as above it."""
        near = NearestSurface(np.full(len(points), np.inf), np.zeros((len(points), 3)))
        for collider, rows, local in self._colliders_in_reach(points, reach):
            found = nearest_points(collider.tree, local, np.minimum(reach[rows], near.gaps[rows]))
            rows, found = rows[np.isfinite(found[:, 0])], found[np.isfinite(found[:, 0]), :4]
            found[found[:, 0] < _TOUCHING, 1:] = 0, 0, -1
            near.gaps[rows], near.towards[rows] = found[:, 0], rotate_z(unit(found[:, 1:]), collider.now.turn)
        return near

    def encloses(self, points: Floats) -> Bools:
        is_inside = np.zeros(len(points), bool)
        for collider, rows, local in self._colliders_in_reach(points, np.zeros(len(points))):
            for ray in _ESCAPE_RAYS:
                stays = cast_rays(collider.tree, local, np.tile(ray, (len(rows), 1)), True)[:, 0] != 0
                rows, local = rows[stays], local[stays]
            is_inside[rows] = True
        return is_inside

    def _colliders_in_reach(self, points: Floats, reach: Floats) -> Iterator[tuple[Collider, Ints, Floats]]:
        """Yields each collider with the rows that can reach its box, and their points in its own space."""
        for collider, heeds in self.colliders:
            local, box = collider.now.to_local(points), collider.tree.boxes[1]
            is_near = np.ones(len(points), bool) if heeds is None else heeds.copy()
            for axis in range(3):
                low, high = box[axis], box[axis + 3]
                is_near &= np.abs(local[:, axis] - (low + high) / 2) <= reach + (high - low) / 2
            if len(rows := np.flatnonzero(is_near)):
                yield collider, rows, local[rows]


class FreeSpace(NamedTuple):
    """Finds where there is room for an emitter's agents who are born aloft."""

    colliders: Colliders
    emitter: int
    radius: float
    time: float

    def are_enclosed(self, feet: Floats) -> Bools:
        """Returns whether the centre of a body at each of these positions is inside a solid."""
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
