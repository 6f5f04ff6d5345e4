"""The set as bodies meet it: in the world's frame, with its ground and obstacles moving as they do."""

from collections import defaultdict
from collections.abc import Hashable, Iterator
from typing import NamedTuple

import numpy as np

from ..base import quaternions
from ..base.arrays import Floats, Ints, as_kernel_array
from ..base.cache import digest_of, digest_of_data, get_or_build
from ..base.clock import DT, tick_at
from ..base.matrices import best_fit_rotation
from ..base.values import Range
from ..environment.decks.parking import parked
from ..environment.geometry.deck_frames import WORLD, as_written, box_corners, deck_of, decks_in, transformed
from ..environment.geometry.footprint import HEADROOM
from ..environment.geometry.shape_changes import obstacle_at
from ..environment.geometry.tracks import track_transforms
from ..scene.model import Circle, Mesh, Obstacle, Scene, ShapeChange
from ..spatial.bvh import cast_rays
from .pieces import Piece, boxes_about, boxes_meet, boxes_round
from .set_shapes import (
    NO_TRIANGLES,
    Seats,
    as_furniture,
    escalator_triangles,
    seat_triangles,
    seats_of,
    solid_triangles,
    with_area,
)

STILL = np.eye(4)
_ENDLESS = 30.0  # metres above the set to which an obstacle with no height reaches
_TICKS_AT_ONCE, _SWEEP_SAMPLES = 32, 256
_DECK_BELOW = 30.0  # metres below a body within which it belongs to a deck


class Solid(NamedTuple):
    """Triangles that move as one, posed for one tick."""

    key: Hashable  # it changes with the shape
    piece: Piece
    now: Floats = STILL
    then: Floats = STILL  # when the tick ends
    heeded_by: tuple[str, ...] = ()
    deck: int | None = None  # of ground; None for anything else
    changes: bool = False  # it changes its shape in this tick, or vanishes

    def local(self, points: Floats) -> Floats:
        """Returns points of the world in the frame of its triangles, as the tick starts."""
        return points if self.now is STILL else transformed(np.linalg.inv(self.now), points)

    def leaves_near(self, centres: Floats, reaches: Floats) -> Iterator[tuple[Piece, Ints]]:
        """Yields the pieces that come within reach of points in this tick, with those points' indices."""
        local = self.local(centres)
        if self.then is not STILL:
            reaches = reaches + quaternions.norm(transformed(self.then - self.now, local))
        return self.piece.leaves_near(boxes_about(local, reaches))

    def hits(self, starts: Floats, ends: Floats) -> Floats:
        """Returns the share of each line at which it first meets a triangle, or inf."""
        starts, ends, shares = self.local(starts), self.local(ends), np.full(len(starts), np.inf)
        for leaf, rows in self.piece.leaves_near(boxes_round(np.stack([starts, ends], axis=1))):
            lines = as_kernel_array(starts[rows]), as_kernel_array(ends[rows] - starts[rows])
            shares[rows] = np.minimum(shares[rows], cast_rays(leaf.tree, *lines, False)[:, 0])
        return shares


class _Fixed(NamedTuple):
    solids: list[Solid]  # those of a deck are parked
    decks: list[int]
    obstacles: list[tuple[Obstacle, Floats]]  # with their triangles
    boxes: Floats  # of those


class Scenery:
    """A scene's solids at any time."""

    def __init__(self, scene: Scene) -> None:
        scene = parked(scene)
        self.scene, self.decks = as_written(scene), decks_in(scene)
        self.lowest, highest = _height_range(self.scene)
        self._endless = endless = Range(self.lowest - 1, highest + _ENDLESS)
        fixed = [each for each in self.scene.obstacles if each.is_fixed]
        seats = seats_of(scene)
        digest = digest_of_data([scene.grounds, fixed, seats, scene.escalators, endless])
        self._fixed = get_or_build("ragdolls' set", digest, lambda: _fixed_set(scene, fixed, seats, endless))
        self._deforming = [each for each in self.scene.obstacles if each.deforms]
        self._sweeps = np.array([_sweep_of(each, endless) for each in self._deforming]).reshape(-1, 2, 3)
        self._deformed: dict[int, tuple[bytes, Piece]] = {}
        rigid = (each for each in self.scene.obstacles if not (each.is_fixed or each.deforms))
        faces = ((each, solid_triangles(as_furniture(each, seats), endless)) for each in rigid)
        self._rigid = [
            (each, Piece(triangles, may_be_hull=True)) for each, triangles in faces if len(triangles)
        ]
        self._corners = np.array([box_corners(piece.box) for _, piece in self._rigid]).reshape(-1, 8, 3)
        self._tracked: tuple[int, Floats] | None = None
        self.is_still = not (self.decks or self._deforming or self._rigid)
        # The groups that some obstacles are meant for, and the emitters in each.
        audiences = sorted({each.heeded_by for each in self.scene.obstacles} - {()})
        self.audiences = {groups: frozenset(self.scene.emitters_in(groups)) for groups in audiences}

    def deck_matrices(self, time: float) -> Floats:
        """Returns, for the world and each deck, the matrix that takes its parked points into the world."""
        return self.decks.matrices_at(time) if self.decks else STILL[None]

    def is_heeded(self, heeded_by: tuple[str, ...], emitter: int) -> bool:
        return not heeded_by or emitter in self.audiences[heeded_by]

    def solids_at(self, time: float, box: Floats) -> list[Solid]:
        """Returns the solids for the tick that starts at a time. Some that stay out of a box are left out."""
        now, then = self.deck_matrices(time), self.deck_matrices(time + DT)
        solids = [
            solid._replace(now=now[deck], then=then[deck]) if deck else solid
            for solid, deck in zip(self._fixed.solids, self._fixed.decks, strict=True)
        ]
        return [*solids, *self._rigid_at(time, box), *self._deforming_at(time, box)]

    def is_buried(self, point: Floats, solids: list[Solid], emitter: int) -> bool:
        """Tells whether a point is inside a closed obstacle, be it fixed or among these solids."""
        near = np.flatnonzero(boxes_meet(self._fixed.boxes, np.stack([point, point])))
        shells = [
            (each.heeded_by, faces - point) for each, faces in (self._fixed.obstacles[row] for row in near)
        ]
        for solid in solids[len(self._fixed.solids) :]:
            if boxes_meet(solid.piece.box, np.tile(local := solid.local(point), (2, 1))):
                shells.append((solid.heeded_by, solid.piece.triangles - local))
        return any(self.is_heeded(groups, emitter) and _winding(faces) > 0.95 for groups, faces in shells)

    def decks_below(self, points: Floats, solids: list[Solid]) -> Ints:
        """Returns the deck of the nearest ground below each point."""
        decks, nearest = np.full(len(points), WORLD), np.full(len(points), np.inf)
        for solid in solids if self.decks else ():
            if solid.deck is not None:
                shares = solid.hits(points, points - _DECK_BELOW * quaternions.UP)
                decks[shares < nearest], nearest = solid.deck, np.minimum(shares, nearest)
        return decks

    def _rigid_at(self, time: float, box: Floats) -> Iterator[Solid]:
        if not self._rigid:
            return
        block, index = divmod(tick_at(time), _TICKS_AT_ONCE)
        if not self._tracked or self._tracked[0] != block:
            times = (block * _TICKS_AT_ONCE + np.arange(_TICKS_AT_ONCE + 1)) * DT
            frames, still = (
                times * self.scene.fps + self.scene.first_frame,
                np.tile(STILL, (len(times), 1, 1)),
            )
            tracks = (obstacle.track for obstacle, _ in self._rigid)
            self._tracked = (
                block,
                np.array([track_transforms(each, frames) if each else still for each in tracks]),
            )
        matrices = self._tracked[1][:, index : index + 2]
        swept = transformed(matrices[:, :, None], self._corners[:, None]).reshape(-1, 16, 3)
        for row in np.flatnonzero(boxes_meet(boxes_round(swept), box)).tolist():
            obstacle, piece = self._rigid[row]
            if self.scene.is_shut(obstacle, time):
                opens = not self.scene.is_shut(obstacle, time + DT)
                now, then = matrices[row]
                yield Solid(("rigid", row), piece, now, then, obstacle.heeded_by, changes=opens)

    def _deforming_at(self, time: float, box: Floats) -> Iterator[Solid]:
        for row in np.flatnonzero(boxes_meet(self._sweeps, box)).tolist():
            if not self.scene.is_shut(obstacle := self._deforming[row], time):
                continue
            now, then = (obstacle_at(self.scene, obstacle, time, until) for until in (time, time + DT))
            before, after = solid_triangles(now, self._endless), solid_triangles(then, self._endless)
            starts, ends = before.reshape(-1, 3), after.reshape(-1, 3)
            if not (len(before) and boxes_meet(boxes_round(np.concatenate([starts, ends])), box)):
                continue
            if (digest := digest_of(before)) != self._deformed.get(row, (b"",))[0]:
                self._deformed[row] = digest, Piece(before, may_be_hull=True)
            changes, motion = not np.array_equal(before, after), STILL
            if changes and len(before) == len(after):
                # Within a tick it moves as the rigid body that is most like it.
                motion = np.eye(4)
                motion[:3, :3] = best_fit_rotation(starts, ends)[0]
                motion[:3, 3] = ends.mean(axis=0) - motion[:3, :3] @ starts.mean(axis=0)
            changes |= not self.scene.is_shut(obstacle, time + DT)
            yield Solid(
                (row, digest), self._deformed[row][1], STILL, motion, obstacle.heeded_by, None, changes
            )


def _fixed_set(scene: Scene, obstacles: list[Obstacle], seats: Seats, endless: Range) -> _Fixed:
    """Merges all that never changes, by its deck, whether it is ground, and who heeds it."""
    batches: dict[tuple[int, bool, tuple[str, ...]], list[Floats]] = defaultdict(list)
    for ground in scene.grounds:
        deck = int(deck_of(ground.shape.vertices[0])) if ground.is_parked else WORLD
        batches[deck, True, ()].append(with_area(ground.shape.vertices[ground.shape.triangles]))
    shells = [
        (each, faces)
        for each in obstacles
        if len(faces := solid_triangles(as_furniture(each, seats), endless))
    ]
    for obstacle, faces in shells:
        batches[WORLD, False, obstacle.heeded_by].append(faces)
    batches[WORLD, False, ()] += map(escalator_triangles, scene.escalators)
    blocks = seat_triangles(seats)
    seat_decks = deck_of(blocks[:, 0]) if decks_in(scene) else np.full(len(blocks), WORLD)
    for deck in np.unique(seat_decks).tolist():
        batches[deck, False, ()].append(blocks[seat_decks == deck])
    solids: list[Solid] = []
    decks = []
    for (deck, is_ground, groups), parts in batches.items():
        if len(triangles := np.concatenate([NO_TRIANGLES, *parts])):
            solids.append(
                Solid(len(solids), Piece(triangles), heeded_by=groups, deck=deck if is_ground else None)
            )
            decks.append(deck)
    boxes = np.array([boxes_round(faces.reshape(-1, 3)) for _, faces in shells]).reshape(-1, 2, 3)
    return _Fixed(solids, decks, shells, boxes)


def _height_range(scene: Scene) -> tuple[float, float]:
    """Returns the lowest and the highest that the ground ever is. With no ground, meshes stand in for it."""
    heights: list[Floats] = [np.zeros(0 if scene.grounds else 1)]
    for ground in scene.grounds:
        corners, track = box_corners(ground.shape.vertices), ground.track
        corners = transformed(track_transforms(track, track.frames)[:, None], corners) if track else corners
        heights.append(corners[..., 2].ravel())
    if not scene.grounds:
        heights += (each.shape.vertices[:, 2] for each in scene.obstacles if isinstance(each.shape, Mesh))
    return float(np.concatenate(heights).min()), float(np.concatenate(heights).max())


def _sweep_of(obstacle: Obstacle, endless: Range) -> Floats:
    """Returns a box round everywhere that an obstacle goes."""
    points = []
    for _, shape, heights in (ShapeChange(0, obstacle.shape, obstacle.heights), *obstacle.changes):
        corners = shape.corners
        if not isinstance(shape, Mesh):
            margin = 1.1 * shape.radius if isinstance(shape, Circle) else 0.0
            corners = np.column_stack(
                [boxes_round(corners) + np.array([[-margin], [margin]]), heights or endless]
            )
        points.append(boxes_round(corners) + np.array([[0], [HEADROOM]]) * quaternions.UP)
    corners = box_corners(np.concatenate(points))
    if track := obstacle.track:
        # Between two samples it may swing far out.
        frames = np.union1d(track.frames, np.linspace(track.frames[0], track.frames[-1], _SWEEP_SAMPLES))
        corners = transformed(track_transforms(track, frames)[:, None], corners)
    return boxes_round(corners.reshape(-1, 3))


def _winding(triangles: Floats) -> float:
    """Returns the share of all directions from the origin in which it sees these triangles' backs."""
    a, b, c = quaternions.normalized(triangles).transpose(1, 0, 2)
    spread = 1 + quaternions.dot(a, b) + quaternions.dot(b, c) + quaternions.dot(c, a)
    return float(np.arctan2(quaternions.dot(a, np.cross(b, c)), spread).sum() / (2 * np.pi))
