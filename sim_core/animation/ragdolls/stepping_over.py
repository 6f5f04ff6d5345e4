"""Makes bodies at rest a part of the ground under the feet of those who walk across them."""

import functools
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...agents.heights import STAND_IN_HEIGHT
from ...base.arrays import Floats, Ints
from ...base.cache import digest_of_data
from ...base.columns import NONE
from ...base.quaternions import norm, rotate
from ...base.vectors import forward_of, xy_lengths
from ...environment.ground.terrain import Terrain
from ...recording.falls import Fall
from ...recording.recording import Recording
from ...scene.model import Scene
from ...scene.ragdoll import Ragdoll
from ...spatial.radius_search import RadiusSearch
from .part_poses import part_origins
from .standard import ragdoll_of
from .timing import RISING_SECONDS

_CELL = 0.03  # of a body's height: the spacing of the grid that holds the heights of its top
_SETTLED = 0.1  # metres from where its pelvis ends, within which a body counts as lying there
_SHORTEST_REST = 0.5  # seconds
_STANDING = 0.1  # metres a second
_AROUND_THE_FEET = np.vstack([np.zeros(3), 0.2 * forward_of(np.arange(6) * np.pi / 3)])  # metres
_HIGHEST_STEP = 0.45  # of a leg's length


class HeightMap(NamedTuple):
    corner: Floats
    cell: float
    tops: Floats  # along X and Y. It is -inf beside the body, and all round the edge

    def tops_at(self, points: Floats) -> Floats:
        cells = ((points[..., :2] - self.corner) // self.cell).clip(0, np.subtract(self.tops.shape, 1))
        return self.tops[cells[..., 0].astype(int), cells[..., 1].astype(int)]


@dataclass(frozen=True, eq=False)
class LyingBody:
    """A ragdoll in one of the poses in which it rests."""

    agent: int
    first: int
    stop: int
    ragdoll: Ragdoll
    size: float
    pelvis: Floats
    rotations: Floats

    @property
    def height(self) -> float:
        return self.ragdoll.height * self.size

    @functools.cached_property
    def surface(self) -> HeightMap:
        """The heights of its top, without the props that only some agents have."""
        parts, clouds, cell = self.ragdoll.parts, [], _CELL * self.height
        origins = part_origins(parts, np.zeros((1, 3)), self.rotations[None])[0]
        for part, origin, rotation in zip(parts, origins, self.rotations, strict=True):
            for hull, option in zip(part.hulls, part.hull_options, strict=True):
                if option == NONE:
                    turned = origin + rotate(rotation, hull)
                    clouds += [turned[:, None] * share + turned * (1 - share) for share in (0.15, 0.3, 0.5)]
        points = self.pelvis + self.size * np.concatenate([cloud.reshape(-1, 3) for cloud in clouds])
        corner = points[:, :2].min(axis=0) - 1.5 * cell
        cells = ((points[:, :2] - corner) // cell).astype(int)
        tops = np.full(cells.max(axis=0) + 2, -np.inf)
        np.maximum.at(tops, (cells[:, 0], cells[:, 1]), points[:, 2])
        return HeightMap(corner, cell, tops)

    @functools.cached_property
    def digest(self) -> bytes:
        return digest_of_data((self.first, self.stop, self.pelvis, self.height, self.surface))


class LyingBodies:
    """All of a shot's bodies at rest, apart from those that fixes have felled: a fix changes nobody else."""

    def __init__(self, scene: Scene, recording: Recording) -> None:
        self._scene, self._recording = scene, recording

    def crossed_by(self, agent: int, batch: Recording, column: int) -> list[LyingBody]:
        """Returns the bodies that one of a batch's agents walks across, while they lie still."""
        if not self._recording.falls or not self._bodies:
            return []
        position, crossed = batch.position[:, column].astype(float), []
        frames = np.flatnonzero(batch.alive[:, column] & ~batch.aloft[:, column])
        frames = frames[_speeds(position, batch.fps)[frames] > _STANDING]
        # A point for each metre of its way is enough to find those that are near.
        points, reach = np.unique(position[frames].round(), axis=0), self._tallest + 1
        pairs = self._search.pairs(np.full(len(points), NONE), points, np.full(len(points), reach))
        for body in (self._bodies[each] for each in sorted({each for _, near in pairs for each in near})):
            passing = position[frames[(frames >= body.first) & (frames < body.stop)]]
            passing = passing[norm(passing - body.pelvis) < body.height]
            if body.agent != agent and len(passing):
                rises = body.surface.tops_at(passing[:, None] + _AROUND_THE_FEET) - passing[:, 2:]
                crossed += [body] * bool(((rises > 0) & (rises < body.height / 2)).any())
        return crossed

    @functools.cached_property
    def _bodies(self) -> list[LyingBody]:
        scene, recording, bodies = self._scene, self._recording, list[LyingBody]()
        characters = [*(scene.characters[name] for name in recording.character_names), None]
        ragdolls = {
            index: ragdoll_of(each := characters[index], (each and each.height) or STAND_IN_HEIGHT)
            for index in {recording.character[fall.agent] for fall in recording.falls}
        }
        felled = {(fix.agent.emitter, fix.agent.number) for fix in scene.fixes if fix.fall is not None}
        for fall in recording.falls:
            agent, ragdoll = fall.agent, ragdolls[recording.character[fall.agent]]
            name = recording.emitter_names[recording.emitter[agent]], recording.birth_number[agent]
            if ragdoll and len(ragdoll.parts) == fall.rotations.shape[1] and name not in felled:
                for row, first, stop in _rests(fall, recording):
                    pose = fall.pelvis[row], fall.rotations[row].astype(float)
                    bodies.append(LyingBody(agent, first, stop, ragdoll, float(recording.size[agent]), *pose))
        return bodies

    @functools.cached_property
    def _tallest(self) -> float:
        return max(body.height for body in self._bodies)

    @functools.cached_property
    def _search(self) -> RadiusSearch:
        return RadiusSearch(np.arange(len(self._bodies)), np.array([body.pelvis for body in self._bodies]))


class GroundWithBodies:
    """Answers as a `Terrain` does, along one agent's path, with the bodies that lie there as it passes."""

    def __init__(
        self, terrain: Terrain | None, bodies: list[LyingBody], path: Floats, leg: float, fps: float
    ) -> None:
        """`path` has its position on each frame, and `leg` is the length of its legs."""
        self._terrain, self._bodies, self._highest = terrain, bodies, _HIGHEST_STEP * leg
        self._search = RadiusSearch(np.arange(len(path)), np.ascontiguousarray(path))
        # The first and the last frame of each stay in one place. A body must lie there for all of that.
        stays = np.cumsum(_speeds(path, fps) > _STANDING)
        self._since: Ints = np.searchsorted(stays, stays)
        self._until: Ints = np.searchsorted(stays, stays, "right") - 1

    @property
    def steepest(self) -> float:
        return self._terrain.steepest if self._terrain else 1.0

    def heights_after(self, positions: Floats, offsets: Floats) -> Floats:
        """Returns the heights at offsets from positions. At none it is the floor, which feet prefer."""
        floors = self._terrain.heights_after(positions, offsets) if self._terrain else positions[:, 2].copy()
        heights, count = floors.copy(), len(positions)
        frames = self._search.nearest(np.full(count, NONE), positions, np.full(count, np.inf))
        for body in self._bodies:
            is_there = (self._since[frames] >= body.first) & (self._until[frames] < body.stop)
            is_there &= offsets.any(axis=1) & (np.abs(positions[:, 2] - body.pelvis[2]) < body.height / 2)
            tops = body.surface.tops_at(positions[is_there, :2] + offsets[is_there])
            heights[is_there] = np.maximum(heights[is_there], tops)
        return np.minimum(heights, floors + self._highest)


def _speeds(path: Floats, fps: float) -> Floats:
    return np.append(0, xy_lengths(np.diff(path, axis=0))) * fps


def _rests(fall: Fall, recording: Recording) -> Iterator[tuple[int, int, int]]:
    """Yields the row of each pose that a fall holds for a while, and the frames on which it about has it."""
    end = fall.stop - round(RISING_SECONDS * recording.fps) * (fall.stop < recording.frames)
    stops = np.append(fall.frames[1:], end)
    for row in np.flatnonzero(stops - fall.frames >= _SHORTEST_REST * recording.fps).tolist():
        is_far = norm(fall.pelvis[:row] - fall.pelvis[row]) > _SETTLED
        yield row, int(fall.frames[np.flatnonzero(is_far).max(initial=-1) + 1]), int(stops[row])
