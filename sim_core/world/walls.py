"""Every obstacle as wall segments, and an index of the segments that matter in each part of the set."""

import math
from typing import NamedTuple

import numpy as np

from .. import jit
from ..arrays import Floats, Ints, lengths
from ..errors import HanibalError
from ..scene import limits
from ..scene.model import Circle, Mesh, Obstacle, Polygon, Scene, Wall
from .clock import DT
from .footprint import ANKLE, HEADROOM, footprint
from .geometry import outline_of
from .tracks import carried

# How far ahead of its body an agent sees walls. It is more than the longest step.
SIGHT = 6.0
CELL = 3.0
# A mesh is cut at heights this far apart, wherever agents are emitted.
LEVEL_STEP = 0.25
_RISE_STEP = 0.05

# The columns of `Walls.segments` after the four of its ends. A round obstacle is a point with a thickness.
THICKNESS, LEVEL = 4, 5
EVERY_LEVEL = math.inf


class Walls(NamedTuple):
    segments: Floats  # n x 6: the still ones, then the moving ones
    first_moving: int
    velocities: Floats  # n x 4: of both ends
    reach: float  # a cell lists every still segment within this distance
    side: int  # the index wraps round after this many cells, a power of two
    cell_starts: Ints
    listed: Ints
    most_listed: int


def level_of(height: Floats) -> Floats:
    return np.floor((height + ANKLE / 2) / LEVEL_STEP) * LEVEL_STEP


@jit.helper
def list_near(walls: Walls, x: float, y: float, z: float, found: Ints) -> int:
    """Fills `found` (`most_listed` long) with the segments that can matter at a place; says how many."""
    cell = (math.floor(y / CELL) & (walls.side - 1)) * walls.side + (math.floor(x / CELL) & (walls.side - 1))
    level, count = math.floor((z + ANKLE / 2) / LEVEL_STEP) * LEVEL_STEP, 0
    first, stop = walls.cell_starts[cell], walls.cell_starts[cell + 1]
    for entry in range(first, stop + len(walls.segments) - walls.first_moving):
        segment = walls.listed[entry] if entry < stop else walls.first_moving + entry - stop
        if walls.segments[segment, LEVEL] == level or walls.segments[segment, LEVEL] == EVERY_LEVEL:
            found[count] = segment
            count += 1
    return count


class WallSet:
    """The scene's obstacles, for agents on the given levels."""

    def __init__(self, scene: Scene, levels: Floats) -> None:
        self._scene, self._levels = scene, levels
        self._indexed: Walls | None = None
        self._cuts: dict[tuple[str, float], Floats] = {}
        # (level, outline) of whatever nobody may be emitted inside.
        self.solids: list[tuple[float, Floats]] = []
        still = [self._segments_of(obstacle, 0.0) for obstacle in scene.obstacles if not obstacle.track]
        # Rounding depends on the walls' order. Sorting keeps the obstacles' names and order out of it.
        self._still = np.concatenate([np.zeros((0, 6)), *still])
        self._still = self._still[np.lexsort(self._still.T)]
        moving = [obstacle for obstacle in scene.obstacles if obstacle.track]
        self._moving = sorted(moving, key=lambda obstacle: self._segments_of(obstacle, 0.0).tolist())
        if _lengths(self._still).sum() > limits.WALL_METRES:
            raise HanibalError(
                f"The obstacles' outlines are over {limits.WALL_METRES / 1000:,.0f} km long in all. "
                "Check the scene's units, or use fewer obstacles."
            )

    def at(self, time: float, widest_agent: float) -> Walls:
        """The walls at a time, and how they move in the tick that follows."""
        reach = SIGHT + math.ceil(widest_agent)
        if self._indexed is None or self._indexed.reach != reach:
            self._indexed = _indexed(self._still, reach)
        if not self._moving:
            return self._indexed
        cuts = [(obstacle, self._cut_at(obstacle, time)) for obstacle in self._moving]
        now, then = (np.concatenate([self._still, *self._moved(cuts, when)]) for when in (time, time + DT))
        return self._indexed._replace(
            segments=now,
            velocities=(then[:, :4] - now[:, :4]) / DT,
            most_listed=self._indexed.most_listed + len(now) - len(self._still),
        )

    def _cut_at(self, obstacle: Obstacle, time: float) -> Floats:
        """A mesh that has risen or sunk presents another outline."""
        rise = carried(self._scene, obstacle.track, time, np.zeros((1, 3)))[0, 2]
        key = obstacle.name, round(rise / _RISE_STEP) * _RISE_STEP
        if key not in self._cuts:
            self._cuts[key] = self._segments_of(obstacle, key[1])
        return self._cuts[key]

    def _moved(self, cuts: list[tuple[Obstacle, Floats]], time: float) -> list[Floats]:
        moved = []
        for obstacle, segments in cuts:
            ends = carried(self._scene, obstacle.track, time, segments[:, :4].reshape(-1, 2))
            moved.append(np.hstack([ends.reshape(-1, 4), segments[:, 4:]]))
        return moved

    def _segments_of(self, obstacle: Obstacle, rise: float) -> Floats:
        def tagged(ends: Floats, thickness: float = 0.0, level: float = EVERY_LEVEL) -> Floats:
            return np.hstack([ends, np.tile([thickness, level], (len(ends), 1))])

        solids = self.solids if obstacle.track is None else []
        match obstacle.shape:
            case Circle(center, radius):
                return tagged(np.tile(center, (1, 2)), radius)
            case Wall(points):
                return tagged(outline_of(points)[:-1])
            case Polygon(corners):
                solids.append((EVERY_LEVEL, outline_of(corners)))
                return tagged(outline_of(corners))
            case Mesh() as mesh:
                walls = [tagged(np.zeros((0, 4)))]
                for level in _levels_beside(obstacle.name, mesh.vertices[:, 2] + rise, self._levels):
                    found = footprint(mesh, level - rise)
                    solids.append((level, found.solid))
                    walls.append(tagged(found.walls, level=level))
                return np.concatenate(walls)


def _levels_beside(name: str, heights: Floats, levels: Floats) -> list[float]:
    beside = levels[(levels >= heights.min() - HEADROOM) & (levels <= heights.max() + ANKLE)]
    if len(beside) * LEVEL_STEP > limits.EMITTING_HEIGHT:
        raise HanibalError(
            f"Agents are emitted over more than {limits.EMITTING_HEIGHT} m of height beside the obstacle "
            f'"{name}". Check the scene\'s units, or flatten the emitters.'
        )
    return beside.tolist()


def _lengths(segments: Floats) -> Floats:
    return lengths(segments[:, 2:4] - segments[:, :2])


def _repeated(counts: Ints) -> tuple[Ints, Ints]:
    """Each index as often as its count says, and which of its repeats each one is."""
    owner = np.repeat(np.arange(len(counts)), counts)
    return owner, np.arange(len(owner)) - (np.cumsum(counts) - counts)[owner]


def _indexed(segments: Floats, reach: float) -> Walls:
    # Long walls are indexed piece by piece, so that a diagonal one does not fill its bounding box.
    piece_counts = np.ceil(_lengths(segments) / (4 * CELL)).astype(np.int64).clip(1)
    segment, piece = _repeated(piece_counts)
    along = (segments[segment, 2:4] - segments[segment, :2]) / piece_counts[segment, None]
    middle = segments[segment, :2] + (piece[:, None] + 0.5) * along
    half = np.abs(along) / 2 + reach + segments[segment, THICKNESS, None]
    first, last = (np.floor(corner / CELL).astype(np.int64) for corner in (middle - half, middle + half))
    extent = int((last.max(axis=0) - first.min(axis=0)).max()) + 1 if len(segments) else 1
    side = min(2 ** math.ceil(math.log2(extent)), 512)
    size = np.minimum(last - first + 1, side)
    owner, place = _repeated(size.prod(axis=1))
    column, row = first[owner, 0] + place % size[owner, 0], first[owner, 1] + place // size[owner, 0]
    stride = max(len(segments), 1)
    cell, listed = np.divmod(np.unique((row % side * side + column % side) * stride + segment[owner]), stride)
    cell_starts = np.searchsorted(cell, np.arange(side * side + 1))
    most_listed = int(np.diff(cell_starts).max())
    return Walls(
        segments, len(segments), np.zeros((len(segments), 4)), reach, side, cell_starts, listed, most_listed
    )
