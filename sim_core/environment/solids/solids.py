"""The set as colliders, each a BVH of triangles with a transform."""

import enum
import math
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ...base.arrays import Bools, Floats, plain
from ...base.cache import digest_of, digest_of_data, kept
from ...base.clock import DT
from ...base.vectors import turned
from ...scene.model import Obstacle, Polygon, Scene
from ...spatial.bvh import Tree, nearest_points, tree_of
from ..controls.poses import heeders_of
from ..controls.zones import Region
from ..geometry.shape_changes import is_collapsed, placed_at
from ..geometry.tracks import shift_at, turn_at
from .shapes import endless_floor, triangles_of, zone_of


class Role(enum.Flag):
    FLOOR = enum.auto()  # the endless one
    GROUND = enum.auto()
    SOLID = enum.auto()
    FENCE = enum.auto()  # a polygon with no heights: only an area to keep off
    ZONE = enum.auto()


OPAQUE = Role.GROUND | Role.SOLID
UNDERFOOT = OPAQUE | Role.FLOOR
IN_WATER = OPAQUE | Role.ZONE
IN_AIR = IN_WATER | Role.FLOOR
ON_FOOT = Role.SOLID | Role.FENCE | Role.ZONE


class Placing(NamedTuple):
    turn: float
    shift: Floats

    def to_world(self, points: Floats) -> Floats:
        return (turned(points, self.turn) if self.turn else points) + self.shift

    def to_local(self, points: Floats) -> Floats:
        points = points - self.shift if self.shift.any() else points
        return turned(points, -self.turn) if self.turn else points


_UNMOVED = Placing(0.0, np.zeros(3))


class Piece(NamedTuple):
    tree: Tree
    role: Role
    is_heeded: Bools  # by emitter
    now: Placing = _UNMOVED
    then: Placing = _UNMOVED  # when this tick ends
    zone: Region | None = None
    # If it changes shape in this tick: the tree at the end. `tree` then also holds how far each corner goes.
    reshaped: Tree | None = None

    @property
    def moves(self) -> bool:
        is_carried = self.now.turn != self.then.turn or bool((self.now.shift != self.then.shift).any())
        return is_carried or self.reshaped is not None

    def carried(self, points: Floats, reach: Floats) -> Floats:
        """Returns where this tick takes points that go along with its nearest part, if that is in reach."""
        if self.reshaped is None:
            return self.then.to_world(self.now.to_local(points))
        shifts = self.tree.triangles[:, 9:].reshape(-1, 3, 3)
        found = nearest_points(self.tree, plain(points), reach + math.sqrt(3) * np.abs(shifts).max())
        rows = np.flatnonzero(np.isfinite(found[:, 0]))
        triangles = found[rows, 4].astype(int)
        corner, sides = np.split(self.tree.triangles[triangles, :9].reshape(-1, 3, 3), [1], axis=1)
        shares = ((points + found[:, 1:4])[rows, None] - corner) @ np.linalg.pinv(sides)
        first, others = np.split(shifts[triangles], [1], axis=1)
        moved = points.copy()
        moved[rows] += (first + shares @ (others - first))[:, 0]
        return moved

    def after_tick(self) -> "Piece":
        return self._replace(now=self.then, tree=self.reshaped or self.tree, reshaped=None)


class Pieces:
    """A scene's colliders at any time. Nothing is prepared until it is asked for: most crowds only walk."""

    def __init__(self, scene: Scene, keep_outs: Sequence[Region]) -> None:
        self._scene, self._keep_outs = scene, keep_outs
        self._zones: dict[str, tuple[bytes, Tree]] = {}
        self._latest: tuple[tuple[float, Collection[str]], list[Piece]] | None = None

    def at(self, time: float, open_zones: Collection[str]) -> list[Piece]:
        if not self._latest or self._latest[0] != (time, open_zones):
            zones = [
                self._zone_collider(zone, time) for zone in self._keep_outs if zone.name not in open_zones
            ]
            changing = filter(None, [*(deforming.at(time) for deforming in self._deforming), *zones])
            self._latest = (time, open_zones), [*self._still, *self._rigid_at(time), *changing]
        return self._latest[1]

    @cached_property
    def _still(self) -> list[Piece]:
        scene = self._scene
        batches: dict[tuple[Role, tuple[str, ...]], list[Floats]] = defaultdict(list)
        for ground in scene.grounds:
            batches[Role.GROUND, ()].append(ground.shape.vertices[ground.shape.triangles])
        if not scene.grounds:
            batches[Role.FLOOR, ()].append(endless_floor())
        for obstacle in scene.obstacles:
            if obstacle.is_fixed:
                batches[_role_of(obstacle), obstacle.heeded_by].append(triangles_of(obstacle))
        corners = list(map(np.concatenate, batches.values()))
        trees = kept("triangles", digest_of(*corners), lambda: list(map(tree_of, corners)))
        return [
            Piece(tree, role, heeders_of(scene, groups))
            for (role, groups), tree in zip(batches, trees, strict=True)
        ]

    @cached_property
    def _rigid(self) -> list[tuple[Obstacle, Piece]]:
        scene, rigid = self._scene, []
        for obstacle in scene.obstacles:
            if not (obstacle.is_fixed or obstacle.reshapes):
                tree, is_heeded = tree_of(triangles_of(obstacle)), heeders_of(scene, obstacle.heeded_by)
                rigid.append((obstacle, Piece(tree, _role_of(obstacle), is_heeded)))
        return rigid

    @cached_property
    def _deforming(self) -> list["_DeformingCollider"]:
        scene = self._scene
        return [_DeformingCollider(scene, obstacle) for obstacle in scene.obstacles if obstacle.reshapes]

    def _rigid_at(self, time: float) -> Iterator[Piece]:
        scene = self._scene
        for obstacle, collider in self._rigid:
            if scene.is_shut(obstacle, time):
                now, then = (
                    Placing(turn_at(scene, obstacle.track, when), shift_at(scene, obstacle.track, when))
                    for when in (time, time + DT)
                )
                yield collider._replace(now=now, then=then)

    def _zone_collider(self, zone: Region, time: float) -> Piece | None:
        basis = zone.basis(time)
        if not basis.has_size:
            return None
        if self._zones.get(zone.name, (b"",))[0] != basis.axes.tobytes():
            self._zones[zone.name] = basis.axes.tobytes(), tree_of(zone_of(zone.form.shape) @ basis.axes.T)
        now, then = Placing(0.0, basis.origin), Placing(0.0, zone.basis(time + DT).origin)
        return Piece(self._zones[zone.name][1], Role.ZONE, zone.is_heeded, now, then, zone)


class _DeformingCollider:
    """An obstacle that scales, tilts or deforms. It has a new tree on each tick on which it changes."""

    def __init__(self, scene: Scene, obstacle: Obstacle) -> None:
        self._scene, self._obstacle = scene, obstacle
        self._is_heeded = heeders_of(scene, obstacle.heeded_by)
        self._latest: tuple[bytes, Piece | None] = b"", None

    def at(self, time: float) -> Piece | None:
        if not self._scene.is_shut(self._obstacle, time):
            return None
        now, then = (placed_at(self._scene, self._obstacle, time, until) for until in (time, time + DT))
        if (digest := digest_of_data([now, then])) != self._latest[0]:
            self._latest = digest, None if is_collapsed(now.shape) else self._collider(now, then)
        return self._latest[1]

    def _collider(self, now: Obstacle, then: Obstacle) -> Piece:
        before, after = triangles_of(now), triangles_of(then)
        if before.shape != after.shape or (before == after).all():
            return Piece(tree_of(before), _role_of(now), self._is_heeded)
        tree = tree_of(np.concatenate([before, after - before], axis=2))
        return Piece(tree, _role_of(now), self._is_heeded, reshaped=tree_of(after))


def _role_of(obstacle: Obstacle) -> Role:
    return Role.FENCE if isinstance(obstacle.shape, Polygon) and not obstacle.heights else Role.SOLID
