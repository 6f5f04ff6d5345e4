"""Finds where and when the edge of a deck meets other ground, so that people can step across."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from ...base.arrays import Bools, Floats, Ints, repeat_indices
from ...base.vectors import dots, left_of, unit, xy_lengths
from ..geometry.deck_frames import Deck, ParkedScene, deck_of, shot_times, transformed
from ..geometry.footprint import ANKLE
from ..geometry.wall_gaps import gaps_to_any_wall
from ..geometry.walls import Walls, index_walls
from ..ground.terrain import Terrain, is_part_of_terrain
from ..wall_set import WallSet

GAP = 0.3  # metres: the widest that people step over
SPACING = 0.15  # metres between the points of an edge
_AHEAD = 120.0  # seconds after the shot, at most, for which tracks are followed
_MAX_POINTS = 40_000  # of one deck's edge
# In m/s: a deck is at rest below the first. Below the second, and steady, it may slide along other ground.
_AT_REST, _SLIDING, _STEADY = 0.35, 2.0, 0.15
_SHOULDER = 1.5  # metres: nothing below this may stand in the way
_BARRIER_LAYER = -1


@dataclass(frozen=True, eq=False)
class Contact:
    """The points of a deck's edge that ever meet one larger deck, its *host*."""

    deck: int
    host: int
    points: Floats  # n x 3, parked
    outward: Floats  # n x 3, level
    inside: float  # metres within the edge at which a body is wholly on the deck
    outside: float  # likewise beyond it, on the host
    times: Floats  # evenly spaced
    matrices: Floats  # by time: from the deck to the host
    open_for: Ints  # times x n: at how many times in a row, from this one, one can step across
    is_sliding: Bools  # times x n

    @property
    def step(self) -> float:
        return float(self.times[1] - self.times[0])

    def index_at(self, time: float) -> int:
        """Returns the index of the last of its times that is not after this one."""
        return min(max(int((time - self.times[0]) / self.step + 1e-6), 0), len(self.times) - 1)

    def seconds_open(self, time: float) -> Floats:
        """Returns for how much longer one can step across at each point. Where one cannot, at most 0."""
        index = self.index_at(time)
        counts = self.open_for[index]
        seconds = self.times[index] + (counts - 1) * self.step - time
        return np.where(counts == len(self.times) - index, np.inf, seconds)


def find_contacts(scene: ParkedScene, terrain: Terrain, levels: Floats, radius: float) -> Iterator[Contact]:
    """Yields a contact for each two decks between which a body of this radius can ever step."""
    last = max(scene.time_of(deck.track.frames[-1]) for deck in scene.decks.moving)
    times = shot_times(scene, float(np.clip(last - scene.frames / scene.fps + 1, 0, _AHEAD)))
    finder = _ContactFinder(scene, terrain, levels, radius, times)
    for deck in scene.decks.moving:
        points, outward = finder.open_edge(deck)
        for host in range(deck.number if len(points) else 0):
            if contact := finder.contact(deck.number, host, points, outward):
                yield contact


class _ContactFinder:
    def __init__(
        self, scene: ParkedScene, terrain: Terrain, levels: Floats, radius: float, times: Floats
    ) -> None:
        self._scene, self._terrain, self._radius, self._times = scene, terrain, radius, times
        self._inside, self._outside = radius + 0.15, GAP + radius + 0.1
        obstacles = [
            each for each in scene.obstacles if not each.heeded_by and each.name not in scene.outlines
        ]
        others = tuple(each for each in obstacles if not is_part_of_terrain(scene, each))
        self._obstacles = WallSet(
            replace(scene, obstacles=others, places=()), None, levels, (), _BARRIER_LAYER
        )
        self._has_doors = not all(each.is_fixed for each in others)
        corners = np.concatenate([ground.shape.vertices for ground in scene.grounds])
        self._boxes = {
            deck: _box(corners[deck_of(corners) == deck]) for deck in np.unique(deck_of(corners)).tolist()
        }

    def open_edge(self, deck: Deck) -> tuple[Floats, Floats]:
        """Returns the points of a deck's edge at which it ends with nothing in the way, and the way out."""
        edges = self._terrain.edges
        heights = edges[:, 4:].mean(axis=1)
        ends = np.column_stack([edges[:, :2], heights, edges[:, 2:4], heights]).reshape(-1, 2, 3)
        ends = ends[deck_of(ends[:, 0]) == deck.number]
        along = ends[:, 1] - ends[:, 0]
        spacing = max(SPACING, xy_lengths(along).sum() / _MAX_POINTS)
        counts = np.ceil(xy_lengths(along) / spacing).astype(np.int64)
        edge, nth = repeat_indices(counts)
        points = ends[edge, 0] + along[edge] * ((nth + 0.5) / counts[edge])[:, None]
        outward = -left_of(along[edge])
        points[:, 2] = self._floors(points - 0.1 * outward)
        is_open = self._have_floor(points, outward, (-0.1, -self._inside))
        is_open &= ~(np.abs(self._floors(points + GAP * outward) - points[:, 2]) < self._scene.walking.step)
        points, outward = points[is_open], outward[is_open]
        is_clear = self._are_clear(self._barriers(points), points, outward)
        return points[is_clear], outward[is_clear]

    def contact(self, deck: int, host: int, points: Floats, outward: Floats) -> Contact | None:
        """Returns where these points of a deck's edge meet a host, or None if they never do."""
        if host not in self._boxes:
            return None
        times, (low, high) = self._times, self._boxes[host]
        matrices = self._scene.decks.between(deck, host, times)
        is_open, is_sliding = (np.zeros((len(times), len(points)), bool) for _ in range(2))
        corners = transformed(matrices[:, None], self._scene.decks.moving[deck - 1].corners)
        near = np.flatnonzero(((corners.max(axis=1) > low) & (corners.min(axis=1) < high)).all(axis=1))
        barriers = self._barriers(corners[near].reshape(-1, 3))
        has_moved = np.abs(np.diff(matrices, axis=0, prepend=np.nan)).sum(axis=(1, 2)) != 0
        has_floor, is_steady = np.zeros(len(points), bool), _are_steady(corners, times[1] - times[0])
        for index in near.tolist():
            around = matrices[np.clip(index + np.arange(-1, 2), 0, len(times) - 1)]
            before, now, after = (transformed(matrix, points) for matrix in around)
            out = unit((outward @ around[1, :3, :3].T) * [1, 1, 0])
            speeds, across = _speeds(now - before, after - now, out, times[1] - times[0])
            slides = (speeds < _SLIDING) & (across < _AT_REST) & is_steady[index]
            is_slow, is_sliding[index] = slides | (speeds < _AT_REST), slides & (speeds > _AT_REST / 10)
            if has_moved[index]:
                has_floor[:] = False
                if is_slow.any() or not has_moved[index + 1 : index + 2].all():
                    has_floor = self._have_floor(now, out, (GAP + 0.05, self._outside))
                    has_floor[has_floor] = self._are_clear(barriers, now[has_floor], out[has_floor])
            rows = np.flatnonzero(has_floor & is_slow)
            if len(rows) and (self._has_doors or len(self._obstacles.still)):
                walls = self._obstacles.at(float(times[index]) if self._has_doors else 0.0, 1)
                rows = rows[
                    self._are_clear(walls, points[rows], outward[rows])
                    & self._are_clear(walls, now[rows], out[rows])
                ]
            is_open[index, rows] = True
        if not len(used := np.flatnonzero(is_open.any(axis=0))):
            return None
        open_for = np.zeros((len(times) + 1, len(used)), np.int16)
        for index in range(len(times) - 1, -1, -1):
            open_for[index] = (open_for[index + 1] + 1) * is_open[index, used]
        reaches = self._inside, self._outside
        return Contact(
            deck,
            host,
            points[used],
            outward[used],
            *reaches,
            times,
            matrices,
            open_for[:-1],
            is_sliding[:, used],
        )

    def _floors(self, points: Floats) -> Floats:
        return self._terrain.snap_to_floor(points, over_cracks=False)[0][:, 2]

    def _have_floor(self, points: Floats, outward: Floats, distances: tuple[float, float]) -> Bools:
        """Returns which points have floor, as wide as a body, at a near and a far distance beyond them."""
        walking, aside = self._scene.walking, self._radius * left_of(outward)
        near, far = (points + distance * outward for distance in distances)
        has_floor = np.abs(self._floors(near) - points[:, 2]) <= walking.step
        for probes in (near + aside, near - aside, far, far + aside, far - aside):
            rows = np.flatnonzero(has_floor)
            floors, is_buried = self._terrain.snap_to_floor(probes[rows], over_cracks=False)
            has_floor[rows] = (np.abs(floors[:, 2] - points[rows, 2]) <= 1.5 * walking.step) & ~is_buried
        return has_floor

    def _are_clear(self, walls: Walls, points: Floats, outward: Floats) -> Bools:
        """Returns at which points no wall is in the way of a body that steps across."""
        distances = np.linspace(-self._inside, self._outside, 5)[:, None, None]
        return gaps_to_any_wall(walls, points + distances * outward).min(axis=0) >= self._radius

    def _barriers(self, around: Floats) -> Walls:
        """Returns as walls the sides of the steep faces and the mesh obstacles that are near some points."""
        surfaces, step = self._terrain.surfaces, self._scene.walking.step
        parts = [(surfaces.corners[surfaces.first_steep : surfaces.first_solid], step + ANKLE)]
        parts += [(surfaces.corners[surfaces.first_solid :], step / 4)]
        low, high = _box(around)
        segments = []
        for corners, ignored in parts:
            near = corners[((corners.max(axis=1) > low) & (corners.min(axis=1) < high)).all(axis=1)]
            starts, ends = near.reshape(-1, 3), np.roll(near, 1, axis=1).reshape(-1, 3)
            bottoms, tops = np.minimum(starts[:, 2], ends[:, 2]), np.maximum(starts[:, 2], ends[:, 2])
            segments.append(
                np.column_stack([starts[:, :2], ends[:, :2], 0 * tops, bottoms - _SHOULDER, tops - ignored])
            )
        return index_walls(np.concatenate(segments), self._radius + 0.1)


def _box(points: Floats) -> tuple[Floats, Floats]:
    """Returns the corners of the box round some points, with room for a step and a body."""
    return points.min(axis=0, initial=np.inf) - 2, points.max(axis=0, initial=-np.inf) + 2


def _are_steady(paths: Floats, seconds: float) -> Bools:
    """Returns at which times some points (times x n x 3) keep their speeds. A sudden change spoils none."""
    speeds = np.linalg.norm(np.diff(paths, axis=0), axis=2) / seconds
    changes = np.pad(np.abs(np.diff(speeds, axis=0)).max(axis=1) / seconds, 3)
    return np.min([changes[:-4], changes[2:-2], changes[4:]], axis=0) < _STEADY


def _speeds(before: Floats, after: Floats, outward: Floats, seconds: float) -> tuple[Floats, Floats]:
    """Given points' moves up to a time and from it, returns their speeds, and those but for any sliding."""
    speeds = np.maximum(*(np.linalg.norm(move, axis=1) for move in (before, after)))
    across = np.maximum(*(np.hypot(dots(move, outward), move[:, 2]) for move in (before, after)))
    return speeds / seconds, across / seconds
