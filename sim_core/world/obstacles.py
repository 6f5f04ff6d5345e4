"""A scene's obstacles and the edges of its ground, as walls at any time."""

import math
from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from ..arrays import Floats, equal_rows
from ..controls.zones import Region
from ..errors import HanibalError
from ..ground.terrain import Terrain, is_part_of_terrain
from ..keeping import digest_of, kept
from ..scene import limits
from ..scene.model import Circle, Mesh, Obstacle, Polygon, Scene, Wall
from .clock import DT
from .footprint import ANKLE, HEADROOM, footprint
from .geometry import outline_of
from .movers import KeepOut, Mover
from .tracks import carried, shift_at
from .walls import HIGH, LOW, NO_SEGMENTS, THICKNESS, Walls, index_walls, segment_lengths

# A mesh is cut at heights this far apart, wherever agents can be.
LEVEL_STEP = 0.25
_RISE_STEP = 0.05


class Solid(NamedTuple):
    """What nobody may be emitted inside."""

    name: str
    outline: Floats
    low: float
    high: float


def level_of(height: Floats) -> Floats:
    return np.floor((height + ANKLE / 2) / LEVEL_STEP) * LEVEL_STEP


class WallSet:
    """For agents on the given levels."""

    def __init__(
        self, scene: Scene, terrain: Terrain | None, levels: Floats, zones: Sequence[Region], outlook: int
    ) -> None:
        """`zones` keep them out. Each `outlook` keeps what it has prepared apart from the others'."""
        self.terrain, self.outlook = terrain, outlook
        fixed = [each for each in scene.obstacles if each.is_fixed and not is_part_of_terrain(scene, each)]
        sources = [
            part for each in fixed for part in (each.name, *vars(each.shape).values(), each.heights or ())
        ]
        self.digest = digest_of(terrain.digest if terrain else 0, levels, scene.walking.headroom, *sources)
        self.still, solids = kept(
            f"walls {outlook}", self.digest, lambda: _still_walls(scene, fixed, terrain, levels)
        )
        self.solids = solids + [
            Solid(zone.name, outline_of(zone.outline(0, 0)), *zone.band(0))
            for zone in zones
            if len(zone.control.pose.frames) == 1 and zone.control.entity.properties["active"].default
        ]
        movers: list[Mover] = [_Door(scene, each, levels) for each in scene.obstacles if not each.is_fixed]
        movers += map(KeepOut, zones)
        self._movers = sorted(movers, key=lambda mover: mover.segments(0.0, 0.0).tolist())
        self._moved = (0.0, frozenset[str]()), self._movers_at(0.0, ())

    def at(self, time: float, reach: float, open_zones: frozenset[str] = frozenset()) -> Walls:
        """The walls at a time, and how they move in the tick that follows; for looking so many metres."""
        reach = math.ceil(reach)
        indexes: dict[float, Walls] = kept(f"indexes {self.outlook}", self.digest, dict)
        if reach not in indexes:
            indexes[reach] = index_walls(self.still, reach)
        if not self._movers:
            return indexes[reach]
        if self._moved[0] != (time, open_zones):
            self._moved = (time, open_zones), self._movers_at(time, open_zones)
        return indexes[reach].with_movers(*self._moved[1])

    def _movers_at(self, time: float, open_zones: Collection[str]) -> tuple[Floats, Floats, Floats]:
        resting, now, then = [NO_SEGMENTS], [NO_SEGMENTS], [NO_SEGMENTS]
        for mover in (mover for mover in self._movers if mover.is_shut(time, open_zones)):
            if (rest := mover.rest_at(time)) is not None:
                resting.append(rest)
            else:
                now.append(mover.segments(time, time))
                then.append(mover.segments(time, time + DT))
        under_way = np.concatenate(now)
        velocities = (np.concatenate(then)[:, :4] - under_way[:, :4]) / DT
        return np.concatenate(resting), under_way, velocities

    def resting_places(self) -> Floats:
        """The segments of doors and animated obstacles, wherever they come to rest."""
        return np.concatenate([NO_SEGMENTS, *(each for mover in self._movers for each in mover.rests())])


class _Door(Mover):
    """A door, or an obstacle with a track."""

    def __init__(self, scene: Scene, obstacle: Obstacle, levels: Floats) -> None:
        track = obstacle.track
        super().__init__(scene, (track.frames, track.position, track.heading) if track else ())
        self._scene, self._obstacle, self._levels = scene, obstacle, levels
        self._cuts: dict[float, Floats] = {}

    def is_shut(self, time: float, open_zones: Collection[str]) -> bool:
        return self._scene.is_shut(self._obstacle, time)

    def segments(self, cut_at: float, time: float) -> Floats:
        """A mesh that has risen or sunk presents another outline."""
        scene, obstacle = self._scene, self._obstacle
        rise = round(shift_at(scene, obstacle.track, cut_at)[2] / _RISE_STEP) * _RISE_STEP
        if rise not in self._cuts:
            self._cuts[rise] = _cut(scene, obstacle, rise, self._levels)[0]
        cut = self._cuts[rise]
        ends = carried(scene, obstacle.track, time, cut[:, :4].reshape(-1, 2))
        return np.hstack([ends.reshape(-1, 4), cut[:, 4:]])


def _still_walls(
    scene: Scene, obstacles: list[Obstacle], terrain: Terrain | None, levels: Floats
) -> tuple[Floats, list[Solid]]:
    cuts = [_cut(scene, obstacle, 0.0, levels) for obstacle in obstacles]
    edges = np.insert(terrain.edges, THICKNESS, 0, axis=1) if terrain else NO_SEGMENTS
    still = np.concatenate([edges, *(segments for segments, _ in cuts)])
    if segment_lengths(still).sum() > limits.WALL_METRES:
        raise HanibalError(
            f"The obstacles' outlines are over {limits.WALL_METRES / 1000:,.0f} km long in all. "
            "Check the scene's units, or use fewer obstacles."
        )
    # Rounding depends on the walls' order. Sorting keeps the obstacles' names and order out of it.
    return still[np.lexsort(still.T)], [solid for _, solids in cuts for solid in solids]


def _cut(scene: Scene, obstacle: Obstacle, rise: float, levels: Floats) -> tuple[Floats, list[Solid]]:
    band = (-math.inf, math.inf)
    if obstacle.heights:
        band = (obstacle.heights.min + rise - scene.walking.headroom, obstacle.heights.max + rise - ANKLE)
    match obstacle.shape:
        case Circle(center, radius):
            return _tagged(np.tile(center, (1, 2)), band, radius), []
        case Wall(points):
            return _tagged(outline_of(points)[:-1], band), []
        case Polygon(corners):
            return _tagged(outline_of(corners), band), [Solid(obstacle.name, outline_of(corners), *band)]
        case Mesh() as mesh:
            walls, solids = [NO_SEGMENTS], []
            for level in _levels_beside(obstacle.name, mesh.vertices[:, 2] + rise, levels):
                found, band = (
                    footprint(mesh, level - rise),
                    (level - ANKLE / 2, level + LEVEL_STEP - ANKLE / 2),
                )
                walls.append(_tagged(found.walls, band))
                solids.append(Solid(obstacle.name, found.solid, *band))
            return _joined(np.concatenate(walls)), solids


def _tagged(ends: Floats, band: tuple[float, float], thickness: float = 0.0) -> Floats:
    return np.hstack([ends, np.tile([thickness, *band], (len(ends), 1))])


def _joined(segments: Floats) -> Floats:
    """One segment for those that lie right above each other. They come in rising order."""
    group = equal_rows(segments[:, :4])[1]
    order = np.argsort(group, kind="stable")
    segments, group = segments[order], group[order]
    goes_on = np.zeros(len(segments) + 1, bool)
    goes_on[1:-1] = (group[1:] == group[:-1]) & (segments[1:, LOW] < segments[:-1, HIGH] + 1e-6)
    return np.column_stack([segments[~goes_on[:-1], :HIGH], segments[~goes_on[1:], HIGH]])


def _levels_beside(name: str, heights: Floats, levels: Floats) -> list[float]:
    beside = levels[(levels >= heights.min() - HEADROOM) & (levels <= heights.max() + ANKLE)]
    if len(beside) * LEVEL_STEP > limits.EMITTING_HEIGHT:
        raise HanibalError(
            f"Agents are emitted over more than {limits.EMITTING_HEIGHT} m of height beside the obstacle "
            f'"{name}". Check the scene\'s units, or flatten the emitters.'
        )
    return beside.tolist()
