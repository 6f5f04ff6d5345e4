"""A scene's obstacles and the edges of its ground, as walls at any time."""

import math
from collections.abc import Collection, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from ..base import limits
from ..base.arrays import Floats
from ..base.cache import digest_of, digest_of_data, get_or_build
from ..base.errors import HanibalError
from ..base.plane_geometry import polygon_segments
from ..scene.model import Obstacle, Scene
from .controls.zones import PosedZone
from .deforming_walls import DeformingObstacle, cut_for_whole_shot
from .geometry.tracks import move_by_track, track_translation_at
from .geometry.wall_cutting import SolidArea, cut_into_walls
from .geometry.walls import NO_SEGMENTS, THICKNESS, Walls, index_walls, segment_lengths
from .ground.terrain import Terrain, is_part_of_terrain
from .moving_walls import KeepOutZone, MovingObstacle, MovingWalls
from .seat_posts import seat_posts

_RISE_STEP = 0.05


class Kerbs(NamedTuple):
    """The walls that keep people off the lanes, and the insides of those."""

    segments: Floats
    solids: list[SolidArea]


NO_KERBS = Kerbs(NO_SEGMENTS, [])


class WallSet:
    """The walls that stop the agents of one nav layer, who stand on the given levels."""

    def __init__(
        self,
        scene: Scene,
        terrain: Terrain | None,
        levels: Floats,
        zones: Sequence[PosedZone],
        layer: int,
        kerbs: Kerbs = NO_KERBS,
    ) -> None:
        """`zones` are the keep-out zones. What is prepared is cached apart for each nav layer."""
        self.terrain, self.nav_layer = terrain, layer
        obstacles = [obstacle for obstacle in scene.obstacles if not is_part_of_terrain(scene, obstacle)]
        fixed = [obstacle for obstacle in obstacles if obstacle.is_fixed]
        rigid = [obstacle for obstacle in obstacles if not (obstacle.is_fixed or obstacle.deforms)]
        deforming = [obstacle for obstacle in scene.obstacles if obstacle.deforms]

        sources: list[object] = [terrain.digest if terrain else 0, levels, scene.walking.headroom]
        for obstacle in fixed:
            sources += obstacle.name, *vars(obstacle.shape).values(), obstacle.heights or ()
        self.digest = digest_of(*sources)
        cut_still_walls = partial(_cut_still_walls, scene, fixed, terrain, levels)
        self.without_seats, solids = get_or_build(f"walls {layer}", self.digest, cut_still_walls)
        self.still = self.without_seats
        if len(posts := seat_posts(scene, terrain, solids)):
            self.still = np.concatenate([self.still, posts[np.lexsort(posts.T)]])
            self.digest = digest_of(self.digest, self.still[len(self.without_seats) :])
        if len(kerbs.segments):
            self.still = np.concatenate([kerbs.segments, self.still])
            self.without_seats = self.still[: len(kerbs.segments) + len(self.without_seats)]
            self.digest = digest_of(self.digest, kerbs.segments)
        self.solids = (
            solids
            + kerbs.solids
            + [
                SolidArea(zone.name, polygon_segments(zone.outline(0, 0)), *zone.height_range(0))
                for zone in zones
                if len(zone.control.pose.frames) == 1 and zone.control.entity.properties["active"].default
            ]
        )
        self._rigid = [_RigidObstacle(scene, obstacle, levels) for obstacle in rigid]
        movers = [*self._rigid, *map(KeepOutZone, zones)]
        times = scene.fps, scene.first_frame, scene.frames, scene.preroll, scene.walking.headroom
        timelines = get_or_build(
            f"outlines {layer}",
            digest_of_data([deforming, levels, times]),
            lambda: [cut_for_whole_shot(scene, obstacle, levels) for obstacle in deforming],
        )
        self._deforming = list(map(partial(DeformingObstacle, scene), deforming, timelines))
        self._deforming.sort(key=lambda mover: [part.tolist() for part in mover.walls_at(0.0)])
        # Nobody is placed inside one that may well stay about where it starts.
        for mover in self._deforming:
            if mover.is_shut(-scene.preroll, ()):
                self.solids += mover.solids_at(-scene.preroll)
        movers.sort(key=lambda mover: mover.segments(0.0, 0.0).tolist())
        self._movers: list[MovingObstacle | DeformingObstacle] = [*movers, *self._deforming]
        self._latest_moving = (0.0, frozenset[str]()), self._moving_walls_at(0.0, ())

    def at(self, time: float, reach: float, open_zones: frozenset[str] = frozenset()) -> Walls:
        """Returns the walls at a time, with their motion in the next tick, indexed to `reach` metres."""
        reach = math.ceil(reach)
        indexes: dict[float, Walls] = get_or_build(f"indexes {self.nav_layer}", self.digest, dict)
        if reach not in indexes:
            indexes[reach] = index_walls(self.still, reach)
        if not self._movers:
            return indexes[reach]
        if self._latest_moving[0] != (time, open_zones):
            self._latest_moving = (time, open_zones), self._moving_walls_at(time, open_zones)
        return indexes[reach].with_movers(*self._latest_moving[1])

    def _moving_walls_at(self, time: float, open_zones: Collection[str]) -> MovingWalls:
        shut = (mover.walls_at(time) for mover in self._movers if mover.is_shut(time, open_zones))
        return MovingWalls._make(map(np.concatenate, zip(MovingWalls(), *shut, strict=True)))

    def moving_solids(self, time: float) -> list[SolidArea]:
        """Returns the insides of the doors and animated obstacles that are there at a time."""
        movers: list[_RigidObstacle | DeformingObstacle] = [*self._rigid, *self._deforming]
        return [solid for mover in movers if mover.is_shut(time, ()) for solid in mover.solids_at(time)]

    def swaying_at(self, time: float) -> list[Floats]:
        """Returns the segments that routes go round in place of walls that only sway."""
        return [obstacle.swaying_at(time) for obstacle in self._deforming if obstacle.is_shut(time, ())]

    def resting_segments(self) -> Floats:
        """Returns the segments of doors and animated obstacles, wherever they come to rest."""
        rests = [rest for mover in self._movers for rest in mover.resting_segments()]
        return np.concatenate([NO_SEGMENTS, *rests])


class _RigidObstacle(MovingObstacle):
    """A door, or an obstacle that a track moves without changing its shape."""

    def __init__(self, scene: Scene, obstacle: Obstacle, levels: Floats) -> None:
        track = obstacle.track
        super().__init__(scene, (track.frames, track.position, track.heading) if track else ())
        self._scene, self._obstacle, self._levels = scene, obstacle, levels
        self._cuts: dict[float, tuple[Floats, list[SolidArea]]] = {}

    def is_shut(self, time: float, open_zones: Collection[str]) -> bool:
        return self._scene.is_shut(self._obstacle, time)

    def segments(self, cut_at: float, time: float) -> Floats:
        """Returns the obstacle's wall segments: cut as at `cut_at`, and placed as at `time`."""
        walls = self._cut_at(cut_at)[0]
        return np.hstack([self._move_by_track(walls[:, :4], time), walls[:, 4:]])

    def solids_at(self, time: float) -> list[SolidArea]:
        solids = self._cut_at(time)[1]
        return [solid._replace(outline=self._move_by_track(solid.outline, time)) for solid in solids]

    def _cut_at(self, time: float) -> tuple[Floats, list[SolidArea]]:
        """Returns the walls and solids at a time: a mesh that has risen or sunk has another outline."""
        height = track_translation_at(self._scene, self._obstacle.track, time)[2]
        rise = round(height / _RISE_STEP) * _RISE_STEP
        if rise not in self._cuts:
            self._cuts[rise] = cut_into_walls(self._scene, self._obstacle, rise, self._levels)
        return self._cuts[rise]

    def _move_by_track(self, ends: Floats, time: float) -> Floats:
        return move_by_track(self._scene, self._obstacle.track, time, ends.reshape(-1, 2)).reshape(-1, 4)


def _cut_still_walls(
    scene: Scene, obstacles: list[Obstacle], terrain: Terrain | None, levels: Floats
) -> tuple[Floats, list[SolidArea]]:
    cuts = [cut_into_walls(scene, obstacle, 0.0, levels) for obstacle in obstacles]
    edges = np.insert(terrain.edges, THICKNESS, 0, axis=1) if terrain else NO_SEGMENTS
    still = np.concatenate([edges, *(segments for segments, _ in cuts)])
    if segment_lengths(still).sum() > limits.WALL_METRES:
        raise HanibalError(
            f"The obstacles' outlines are over {limits.WALL_METRES / 1000:,.0f} km long in all. "
            "Check the scene's units, or use fewer obstacles."
        )
    # Rounding depends on the walls' order. Sorting keeps the obstacles' names and order out of it.
    return still[np.lexsort(still.T)], [solid for _, solids in cuts for solid in solids]
