"""A scene's obstacles and the edges of its ground, as walls at any time."""

import math
from collections.abc import Collection, Sequence
from functools import partial
from typing import Any

import numpy as np

from ..base import limits
from ..base.arrays import Floats
from ..base.cache import digest_of, digest_of_data, kept
from ..base.errors import HanibalError
from ..base.plane_geometry import outline_of
from ..scene.model import Obstacle, Scene
from .controls.zones import Region
from .deforming_walls import Reshaping, outlines_of
from .geometry.tracks import carried, shift_at
from .geometry.wall_cutting import Solid, cut
from .geometry.walls import NO_SEGMENTS, THICKNESS, Walls, index_walls, segment_lengths
from .ground.terrain import Terrain, is_part_of_terrain
from .moving_walls import KeepOut, Mover, MoverWalls

_RISE_STEP = 0.05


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
        self._doors = [
            _Door(scene, each, levels) for each in scene.obstacles if not (each.is_fixed or each.reshapes)
        ]
        movers = [*self._doors, *map(KeepOut, zones)]
        reshaping = [each for each in scene.obstacles if each.reshapes]
        times = scene.fps, scene.first_frame, scene.frames, scene.preroll, scene.walking.headroom
        outlines = kept(
            f"outlines {outlook}",
            digest_of_data([reshaping, levels, times]),
            lambda: [outlines_of(scene, each, levels) for each in reshaping],
        )
        self._reshaping = sorted(map(partial(Reshaping, scene), reshaping, outlines), key=_first_walls)
        # Nobody is placed inside one that may well stay about where it starts.
        start = -scene.preroll
        self.solids += [
            own for each in self._reshaping if each.is_shut(start, ()) for own in each.solids_at(start)
        ]
        self._movers: list[Mover | Reshaping] = [
            *sorted(movers, key=lambda mover: mover.segments(0.0, 0.0).tolist()),
            *self._reshaping,
        ]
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

    def _movers_at(self, time: float, open_zones: Collection[str]) -> MoverWalls:
        shut = (mover.walls_at(time) for mover in self._movers if mover.is_shut(time, open_zones))
        return MoverWalls._make(map(np.concatenate, zip(MoverWalls(), *shut, strict=True)))

    def moving_solids(self, time: float) -> list[Solid]:
        """Returns the insides of the doors and animated obstacles that are there at a time."""
        movers: list[_Door | Reshaping] = [*self._doors, *self._reshaping]
        return [solid for mover in movers if mover.is_shut(time, ()) for solid in mover.solids_at(time)]

    def swaying_at(self, time: float) -> list[Floats]:
        """Returns what routes take for the walls that are under way, but stay about where they are."""
        return [each.swaying_at(time) for each in self._reshaping if each.is_shut(time, ())]

    def resting_places(self) -> Floats:
        """The segments of doors and animated obstacles, wherever they come to rest."""
        return np.concatenate([NO_SEGMENTS, *(each for mover in self._movers for each in mover.rests())])


class _Door(Mover):
    """A door, or an obstacle with a track."""

    def __init__(self, scene: Scene, obstacle: Obstacle, levels: Floats) -> None:
        track = obstacle.track
        super().__init__(scene, (track.frames, track.position, track.heading) if track else ())
        self._scene, self._obstacle, self._levels = scene, obstacle, levels
        self._cuts: dict[float, tuple[Floats, list[Solid]]] = {}

    def is_shut(self, time: float, open_zones: Collection[str]) -> bool:
        return self._scene.is_shut(self._obstacle, time)

    def segments(self, cut_at: float, time: float) -> Floats:
        """A mesh that has risen or sunk presents another outline."""
        walls = self._cut_at(cut_at)[0]
        return np.hstack([self._carried(walls[:, :4], time), walls[:, 4:]])

    def solids_at(self, time: float) -> list[Solid]:
        return [each._replace(outline=self._carried(each.outline, time)) for each in self._cut_at(time)[1]]

    def _cut_at(self, time: float) -> tuple[Floats, list[Solid]]:
        rise = round(shift_at(self._scene, self._obstacle.track, time)[2] / _RISE_STEP) * _RISE_STEP
        if rise not in self._cuts:
            self._cuts[rise] = cut(self._scene, self._obstacle, rise, self._levels)
        return self._cuts[rise]

    def _carried(self, ends: Floats, time: float) -> Floats:
        return carried(self._scene, self._obstacle.track, time, ends.reshape(-1, 2)).reshape(-1, 4)


def _first_walls(mover: Reshaping) -> list[Any]:
    return [part.tolist() for part in mover.walls_at(0.0)]


def _still_walls(
    scene: Scene, obstacles: list[Obstacle], terrain: Terrain | None, levels: Floats
) -> tuple[Floats, list[Solid]]:
    cuts = [cut(scene, obstacle, 0.0, levels) for obstacle in obstacles]
    edges = np.insert(terrain.edges, THICKNESS, 0, axis=1) if terrain else NO_SEGMENTS
    still = np.concatenate([edges, *(segments for segments, _ in cuts)])
    if segment_lengths(still).sum() > limits.WALL_METRES:
        raise HanibalError(
            f"The obstacles' outlines are over {limits.WALL_METRES / 1000:,.0f} km long in all. "
            "Check the scene's units, or use fewer obstacles."
        )
    # Rounding depends on the walls' order. Sorting keeps the obstacles' names and order out of it.
    return still[np.lexsort(still.T)], [solid for _, solids in cuts for solid in solids]
