"""Targets: where an agent aims to get into one, and whether it is in."""

import enum
import math
from collections.abc import Callable
from typing import cast

import numpy as np

from ..base import jit
from ..base.arrays import Bools, Floats, Ints
from ..base.cache import digest_of
from ..base.columns import NONE
from ..base.plane_geometry import offset_to_segment, polygon_segments
from ..base.vectors import xy_lengths
from ..scene.model import Circle, Scene, Shape, Target
from ..scene_file.common.shapes import signed_area
from .geometry.shape_changes import shape_at
from .geometry.tracks import move_by_track
from .ground.terrain import Terrain

_DEEPEST_AIM = 1.0
# Even a target of no size can be reached, by an agent that steps over it.
_MIN_RADIUS = 0.1
_MIN_VERTICAL_REACH = 1.0  # metres up and down, for those aloft
_AROUND = np.array([[1, 0], [0, 1], [-1, 0], [0, -1]])
# The floor at its rim must be so many metres nearer, as where a statue fills its centre.
_CENTER_BIAS = 0.5


class Leaving(enum.IntEnum):
    NO = 0
    FOR_GOOD = 1
    TO_RESPAWN = 2


_LEAVING = {"rest": Leaving.NO, "remove": Leaving.FOR_GOOD, "respawn": Leaving.TO_RESPAWN}


class Targets:
    """A scene's targets.

    Methods take one entity for each of `rows`, which index `position`. Any but a target counts as NONE.
    """

    def __init__(self, scene: Scene, terrain: Terrain | None) -> None:
        self._scene, self._terrain = scene, terrain
        self._storeys: dict[float, Floats] = {}
        targets = scene.targets
        self._digests = [
            digest_of(*vars(target.shape).values(), target.entity.position) for target in targets
        ]
        self._aims = _Outlines(scene, _aim_corners)
        self._edges = _Outlines(scene, lambda shape: shape.corners)
        self._radius = np.array([*(_radius_of(target.shape) for target in targets), 0.0])
        self._changing = [(index, target) for index, target in enumerate(targets) if target.changes]
        # What arriving does, by target. The last entry serves the index NONE.
        self.leaving = np.array([*(_LEAVING[target.arrival] for target in targets), Leaving.NO], np.int8)
        self._is_exit = self.leaving != Leaving.NO

    def offsets_to_aims(self, targets: Ints, position: Floats, rows: Ints, time: float) -> Floats:
        """Returns the vectors (n x 2) to a circle's centre, or to the nearest point well inside a polygon."""
        return _offsets_into(*self._aims.at(time), targets, position, rows)

    def distances(self, targets: Ints, position: Floats, rows: Ints, time: float) -> Floats:
        """Returns the distance to the edge of each one's target, or 0 inside it."""
        targets = self.only_targets(targets)
        distances = self._xy_distances(targets, position, rows, time)
        if not self._terrain:
            return distances
        return np.hypot(distances, self.vertical_gaps(targets, position[rows, 2], time))

    def distances_in_space(
        self, targets: Ints, heights: Floats, position: Floats, rows: Ints, time: float
    ) -> Floats:
        """Returns the distances for agents aloft. `heights` are those of the targets."""
        targets = self.only_targets(targets)
        reach = np.maximum(self._radii_at(time)[targets], _MIN_VERTICAL_REACH)
        above = np.abs(position[rows, 2] - heights) - reach
        return np.hypot(self._xy_distances(targets, position, rows, time), np.maximum(above, 0))

    def _xy_distances(self, targets: Ints, position: Floats, rows: Ints, time: float) -> Floats:
        offsets = _offsets_into(*self._edges.at(time), targets, position, rows)
        return np.maximum(xy_lengths(offsets) - self._radii_at(time)[targets], 0)

    def vertical_gaps(self, targets: Ints, heights: Floats, time: float) -> Floats:
        """Returns the metres above or below each target's storey. Without ground, that is always 0."""
        low, high = self._storeys_at(time)[self.only_targets(targets)].T
        return np.maximum(np.maximum(low - heights, heights - high), 0)

    def digest(self, target: int) -> bytes:
        """Returns a hash that tells a target from all others, in any scene."""
        track = self._scene.targets[target].track
        return self._digests[target] + (b"" if track is None else str(target).encode())

    def pose_digest(self, target: int, time: float) -> bytes:
        """Returns a hash that stays the same for as long as a target stays where it is."""
        described = self._scene.targets[target]
        if described.track is None:
            return b""
        shape = shape_at(described, self._scene.frame_at(time)).shape
        return digest_of(move_by_track(self._scene, described.track, time, np.eye(3)), *vars(shape).values())

    def are_exits(self, targets: Ints) -> Bools:
        return self._is_exit.take(np.minimum(targets, len(self.leaving) - 1))

    def rows_near_their_exits(self, targets: Ints, position: Floats, time: float) -> Ints:
        """Returns the rows whose target is an exit, and who are within its bounding box."""
        outlines = *self._edges.at(time), self._radii_at(time)
        return _rows_within_boxes(outlines, self._is_exit, targets, position)

    def only_targets(self, entities: Ints) -> Ints:
        """Returns the entities, with NONE in place of each that is not a target."""
        return np.where(entities < len(self.leaving) - 1, entities, NONE)

    def _radii_at(self, time: float) -> Floats:
        radii = self._radius.copy() if self._changing else self._radius
        for index, target in self._changing:
            radii[index] = _radius_of(shape_at(target, self._scene.frame_at(time)).shape)
        return radii

    def _storeys_at(self, time: float) -> Floats:
        """Returns the (lowest, highest) height of each target's storey, and a last row for NONE."""
        targets, terrain = self._scene.targets, self._terrain
        time = time if any(target.track for target in targets) else 0.0
        if time not in self._storeys:
            storeys = np.tile([-np.inf, np.inf], (len(targets) + 1, 1))
            for index, target in enumerate(targets if terrain else ()):
                if target.track or not self._storeys:
                    storeys[index] = _storey_of(self._scene, target, time, cast(Terrain, terrain))
                else:
                    storeys[index] = next(iter(self._storeys.values()))[index]
            self._storeys = {time: storeys}
        return self._storeys[time]


def _storey_of(scene: Scene, target: Target, time: float, terrain: Terrain) -> tuple[float, float]:
    """Returns the height range of a target's nearest floor, from centre to rim, plus half a storey."""
    shape, center = shape_at(target, scene.frame_at(time)).shape, np.array(target.entity.position)
    rim = shape.center + shape.radius * _AROUND if isinstance(shape, Circle) else shape.corners
    points = np.vstack([center, np.column_stack([rim, np.full(len(rim), center[2])])])
    points = move_by_track(scene, target.track, time, points)
    floors = terrain.snap_to_floor(points)[0]
    gaps = np.nan_to_num(np.abs(floors - points)[:, 2], nan=np.inf)
    start = floors[np.argmin(gaps - (np.arange(len(points)) == 0) * _CENTER_BIAS)]
    start = np.where(np.isnan(start), points[0], start)
    heights = terrain.heights_after(np.tile(start, (len(points), 1)), (points - start)[:, :2])
    spare = scene.walking.headroom / 2
    return heights.min() - spare, heights.max() + spare


class _Outlines:
    """One closed outline for each target, all in one array of segments."""

    def __init__(self, scene: Scene, corners_of: Callable[[Shape], Floats]) -> None:
        self._scene, self._corners_of = scene, corners_of
        self._initial = [polygon_segments(corners_of(target.shape)) for target in scene.targets]
        self._moving = [(index, target) for index, target in enumerate(scene.targets) if target.track]
        self._latest = (math.nan, _concatenate_outlines(self._initial))

    def at(self, time: float) -> tuple[Floats, Ints]:
        """Returns the segments, and the row at which each target's start."""
        if self._moving and time != self._latest[0]:
            outlines = list(self._initial)
            for index, target in self._moving:
                corners = self._corners_of(shape_at(target, self._scene.frame_at(time)).shape)
                outlines[index] = polygon_segments(move_by_track(self._scene, target.track, time, corners))
            self._latest = time, _concatenate_outlines(outlines)
        return self._latest[1]


def _concatenate_outlines(outlines: list[Floats]) -> tuple[Floats, Ints]:
    return np.concatenate([np.zeros((0, 4)), *outlines]), np.cumsum([0, *map(len, outlines)])


@jit.kernel()
def _offsets_into(segments: Floats, starts: Ints, targets: Ints, position: Floats, rows: Ints) -> Floats:
    """Returns the shortest vector into each target's outline; zero inside it, and for what is no target."""
    offsets = np.empty((len(rows), 2))
    for entry in range(len(rows)):
        x, y, target = position[rows[entry], 0], position[rows[entry], 1], targets[entry]
        target = target if target < len(starts) - 1 else NONE
        best_x, best_y, least, is_inside = 0.0, 0.0, math.inf, False
        for side in range(np.uint32(starts[max(target, 0)]), np.uint32(starts[target + 1])):
            offset_x, offset_y = offset_to_segment(segments, side, x, y)
            if offset_x * offset_x + offset_y * offset_y < least:
                best_x, best_y, least = offset_x, offset_y, offset_x * offset_x + offset_y * offset_y
            if (segments[side, 1] > y) != (segments[side, 3] > y):
                share = (y - segments[side, 1]) / (segments[side, 3] - segments[side, 1])
                crossing = segments[side, 0] + share * (segments[side, 2] - segments[side, 0])
                is_inside = is_inside != (x < crossing)
        offsets[entry, 0], offsets[entry, 1] = 0.0 if is_inside else best_x, 0.0 if is_inside else best_y
    return offsets


@jit.kernel()
def _rows_within_boxes(
    outlines: tuple[Floats, Ints, Floats], is_counted: Bools, targets: Ints, position: Floats
) -> Ints:
    """Returns the rows that are within the bounding box of their target, if that one is counted."""
    segments, starts, radius = outlines
    boxes, rows, found = np.empty((len(starts) - 1, 4)), np.empty(len(targets), np.int64), 0
    for target in range(len(boxes)):
        for axis in range(2):
            low, high = math.inf, -math.inf
            for side in range(starts[target], starts[target + 1] if is_counted[target] else 0):
                low, high = min(low, segments[side, axis]), max(high, segments[side, axis])
            margin = radius[target] + _MIN_RADIUS
            boxes[target, axis], boxes[target, axis + 2] = low - margin, high + margin
    for row in range(len(targets)):
        if 0 <= targets[row] < len(boxes):
            box, x, y = boxes[targets[row]], position[row, 0], position[row, 1]
            if min(min(x - box[0], box[2] - x), min(y - box[1], box[3] - y)) >= 0:
                rows[found] = row
                found += 1
    return rows[:found]


def _radius_of(shape: Shape) -> float:
    return max(shape.radius, _MIN_RADIUS) if isinstance(shape, Circle) else 0.0


def _aim_corners(shape: Shape) -> Floats:
    """Returns the corners of the part of a target that agents aim for."""
    if isinstance(shape, Circle):
        return shape.center[None].copy()
    sides = np.roll(shape.corners, -1, axis=0) - shape.corners
    area = signed_area(shape.corners)
    inward = np.sign(area) * sides[:, ::-1] * [-1, 1] / np.maximum(xy_lengths(sides), 1e-12)[:, None]
    before = np.roll(inward, 1, axis=0)
    mitre = (inward + before) / np.maximum(1 + (inward * before).sum(axis=1, keepdims=True), 0.25)
    # Area over perimeter never exceeds the radius of the largest circle in a convex polygon.
    return shape.corners + mitre * min(abs(area) / max(xy_lengths(sides).sum(), 1e-12), _DEEPEST_AIM)
