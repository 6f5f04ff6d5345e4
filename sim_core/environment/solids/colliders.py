"""The set as colliders, each a BVH of triangles with a transform."""

import enum
import math
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ...base.arrays import Bools, Floats, as_kernel_array
from ...base.cache import digest_of, digest_of_data, get_or_build
from ...base.clock import DT
from ...base.vectors import rotate_z
from ...scene.model import Obstacle, Polygon, Scene, Track
from ...spatial.bvh import Bvh, build_bvh, nearest_points
from ..controls.transforms import emitters_that_heed
from ..controls.zones import PosedZone
from ..geometry.shape_changes import is_collapsed, obstacle_at
from ..geometry.tracks import track_rotation_at, track_translation_at
from .shapes import endless_floor, obstacle_triangles, zone_triangles


class ColliderRole(enum.Flag):
    FLOOR = enum.auto()  # the endless one
    GROUND = enum.auto()
    SOLID = enum.auto()
    FENCE = enum.auto()  # a polygon with no heights: only an area to keep off
    ZONE = enum.auto()


OPAQUE = ColliderRole.GROUND | ColliderRole.SOLID
UNDERFOOT = OPAQUE | ColliderRole.FLOOR
IN_WATER = OPAQUE | ColliderRole.ZONE
IN_AIR = IN_WATER | ColliderRole.FLOOR
ON_FOOT = ColliderRole.SOLID | ColliderRole.FENCE | ColliderRole.ZONE


class RigidTransform(NamedTuple):
    turn: float
    shift: Floats

    def to_world(self, points: Floats) -> Floats:
        return (rotate_z(points, self.turn) if self.turn else points) + self.shift

    def to_local(self, points: Floats) -> Floats:
        points = points - self.shift if self.shift.any() else points
        return rotate_z(points, -self.turn) if self.turn else points


_UNMOVED = RigidTransform(0.0, np.zeros(3))


class Collider(NamedTuple):
    tree: Bvh
    role: ColliderRole
    is_heeded: Bools  # by emitter
    now: RigidTransform = _UNMOVED
    then: RigidTransform = _UNMOVED  # when this tick ends
    zone: PosedZone | None = None
    # If it changes shape in this tick: the tree at the end. `tree` then also holds how far each corner goes.
    deformed: Bvh | None = None
    knocks_down: bool = False

    @property
    def moves(self) -> bool:
        """Whether the collider shifts, turns or deforms during this tick."""
        is_carried = self.now.turn != self.then.turn or bool((self.now.shift != self.then.shift).any())
        return is_carried or self.deformed is not None

    def carry_points(self, points: Floats, reach: Floats) -> Floats:
        """Returns where this tick takes points that go along with its nearest part, if that is in reach."""
        if self.deformed is None:
            return self.then.to_world(self.now.to_local(points))
        shifts = self.tree.triangles[:, 9:].reshape(-1, 3, 3)
        reach = reach + math.sqrt(3) * np.abs(shifts).max()
        found = nearest_points(self.tree, as_kernel_array(points), reach)
        rows = np.flatnonzero(np.isfinite(found[:, 0]))
        triangles = found[rows, 4].astype(int)
        corner, sides = np.split(self.tree.triangles[triangles, :9].reshape(-1, 3, 3), [1], axis=1)
        shares = ((points + found[:, 1:4])[rows, None] - corner) @ np.linalg.pinv(sides)
        first, others = np.split(shifts[triangles], [1], axis=1)
        moved = points.copy()
        moved[rows] += (first + shares @ (others - first))[:, 0]
        return moved

    def after_tick(self) -> "Collider":
        return self._replace(now=self.then, tree=self.deformed or self.tree, deformed=None)


class Colliders:
    """A scene's colliders at any time. Nothing is prepared until it is asked for: most crowds only walk."""

    def __init__(self, scene: Scene, keep_outs: Sequence[PosedZone]) -> None:
        self._scene, self._keep_outs = scene, keep_outs
        deforming = [obstacle for obstacle in scene.obstacles if obstacle.deforms]
        self._deforming = [_DeformingCollider(scene, obstacle) for obstacle in deforming]
        self._zones: dict[str, tuple[bytes, Bvh]] = {}
        self._latest: tuple[tuple[float, Collection[str]], list[Collider]] | None = None

    def at(self, time: float, open_zones: Collection[str]) -> list[Collider]:
        """Returns every collider that is in the way at this time, posed for the tick that starts then."""
        if not self._latest or self._latest[0] != (time, open_zones):
            shut = [zone for zone in self._keep_outs if zone.name not in open_zones]
            zones = [self._zone_collider(zone, time) for zone in shut]
            changing = filter(None, [*(deforming.at(time) for deforming in self._deforming), *zones])
            self._latest = (time, open_zones), [*self._still, *self._rigid_at(time), *changing]
        return self._latest[1]

    @cached_property
    def _still(self) -> list[Collider]:
        """The colliders of the ground and the fixed obstacles, merged by role and by who heeds them."""
        scene = self._scene
        batches: dict[tuple[ColliderRole, tuple[str, ...]], list[Floats]] = defaultdict(list)
        for ground in scene.grounds:
            batches[ColliderRole.GROUND, ()].append(ground.shape.vertices[ground.shape.triangles])
        if not scene.grounds:
            batches[ColliderRole.FLOOR, ()].append(endless_floor())
        for obstacle in scene.obstacles:
            if obstacle.is_fixed:
                batches[_role_of(obstacle), obstacle.heeded_by].append(obstacle_triangles(obstacle))
        corners = list(map(np.concatenate, batches.values()))
        trees = get_or_build("triangles", digest_of(*corners), lambda: list(map(build_bvh, corners)))
        return [
            Collider(tree, role, emitters_that_heed(scene, groups))
            for (role, groups), tree in zip(batches, trees, strict=True)
        ]

    @cached_property
    def _rigid(self) -> list[tuple[Obstacle, Collider]]:
        """Each obstacle that is neither fixed nor deforming, with its collider before any track moves it."""
        scene, rigid = self._scene, []
        for obstacle in scene.obstacles:
            if not (obstacle.is_fixed or obstacle.deforms):
                tree = build_bvh(obstacle_triangles(obstacle))
                is_heeded = emitters_that_heed(scene, obstacle.heeded_by)
                collider = Collider(tree, _role_of(obstacle), is_heeded, knocks_down=obstacle.knocks_down)
                rigid.append((obstacle, collider))
        return rigid

    def _rigid_at(self, time: float) -> Iterator[Collider]:
        for obstacle, collider in self._rigid:
            if self._scene.is_shut(obstacle, time):
                now, then = (self._transform_at(obstacle.track, when) for when in (time, time + DT))
                yield collider._replace(now=now, then=then)

    def _transform_at(self, track: Track | None, time: float) -> RigidTransform:
        turn = track_rotation_at(self._scene, track, time)
        return RigidTransform(turn, track_translation_at(self._scene, track, time))

    def _zone_collider(self, zone: PosedZone, time: float) -> Collider | None:
        basis = zone.transform(time)
        if not basis.has_size:
            return None
        if self._zones.get(zone.name, (b"",))[0] != basis.axes.tobytes():
            tree = build_bvh(zone_triangles(zone.form.shape) @ basis.axes.T)
            self._zones[zone.name] = basis.axes.tobytes(), tree
        now, then = RigidTransform(0.0, basis.origin), RigidTransform(0.0, zone.transform(time + DT).origin)
        return Collider(self._zones[zone.name][1], ColliderRole.ZONE, zone.is_heeded, now, then, zone)


class _DeformingCollider:
    """An obstacle that scales, tilts or deforms. It has a new tree on each tick on which it changes."""

    def __init__(self, scene: Scene, obstacle: Obstacle) -> None:
        self._scene, self._obstacle = scene, obstacle
        self._is_heeded = emitters_that_heed(scene, obstacle.heeded_by)
        self._latest: tuple[bytes, Collider | None] = b"", None

    def at(self, time: float) -> Collider | None:
        if not self._scene.is_shut(self._obstacle, time):
            return None
        now, then = (obstacle_at(self._scene, self._obstacle, time, until) for until in (time, time + DT))
        if (digest := digest_of_data([now, then])) != self._latest[0]:
            self._latest = digest, None if is_collapsed(now.shape) else self._collider(now, then)
        return self._latest[1]

    def _collider(self, now: Obstacle, then: Obstacle) -> Collider:
        before, after = obstacle_triangles(now), obstacle_triangles(then)
        if before.shape != after.shape or (before == after).all():
            return Collider(build_bvh(before), _role_of(now), self._is_heeded)
        tree = build_bvh(np.concatenate([before, after - before], axis=2))
        collider = Collider(tree, _role_of(now), self._is_heeded, deformed=build_bvh(after))
        return collider._replace(knocks_down=self._obstacle.knocks_down)


def _role_of(obstacle: Obstacle) -> ColliderRole:
    is_fence = isinstance(obstacle.shape, Polygon) and not obstacle.heights
    return ColliderRole.FENCE if is_fence else ColliderRole.SOLID
