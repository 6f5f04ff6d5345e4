"""How near a recorded path comes to the walls that its agent heeds."""

import functools

import numpy as np

from ...base.arrays import Bools, Floats
from ...brains.state_machine.compiled_brains import CompiledBrains
from ...emitters.clearance import rows_inside
from ...environment.geometry.walls import HIGH, LOW, THICKNESS
from ...environment.wall_set import WallSet
from ...recording.modes import is_aloft
from ...scene.model import Scene
from ...spatial.capsules import vectors_between
from ...streets.layout import world_with_kerbs
from ...world.world import World
from .recorded_bodies import Bodies

_FRAMES_AT_ONCE = 128


class RecordedWalls:
    """A shot's walls on each frame. They are prepared on first use."""

    def __init__(self, scene: Scene) -> None:
        self._scene, self._has_walls = scene, bool(scene.obstacles or scene.grounds)
        self._moving: dict[tuple[int, int], Floats] = {}  # by nav layer and frame

    @functools.cached_property
    def _world(self) -> World:
        return world_with_kerbs(CompiledBrains(self._scene).entity_index)

    def gaps(self, emitter: int, body: Bodies, first: int = 0) -> Floats:
        """Returns one agent's least distance from a wall during each frame, in radii and at most 1.

        The body's frames begin at the recording's frame `first`. One who is aloft is near no wall.
        """
        is_there, radius = (body.is_there & ~is_aloft(body.mode))[0], body.radius.item()
        gaps = np.full(len(is_there), radius)
        if not self._has_walls:
            return gaps / radius
        wall_set, goes_on = self._world.nav_layer_of(emitter).wall_set, np.append(is_there[1:], False)
        for (xy,) in body.discs():
            later = np.where(goes_on, np.roll(xy, -1), xy)
            steps = np.column_stack([xy.real, xy.imag, later.real, later.imag])
            for start in range(0, len(xy), _FRAMES_AT_ONCE):
                frames = start + np.flatnonzero(is_there[start : start + _FRAMES_AT_ONCE])
                found = _gaps(steps[frames], body.z[0, frames], wall_set.still, radius)
                gaps[frames] = np.minimum(gaps[frames], found)
            for frame in np.flatnonzero(is_there).tolist() if self._has_movers else ():
                found = _gaps(
                    steps[[frame]], body.z[0, [frame]], self._moving_at(wall_set, first + frame), radius
                )
                gaps[frame] = min(gaps[frame], found[0])
        return gaps / radius

    def are_inside(self, emitter: int, body: Bodies) -> Bools:
        """Returns on which frames one agent is inside a still obstacle."""
        positions = np.column_stack([body.xy[0].real, body.xy[0].imag, body.z[0]])
        is_inside = np.zeros(len(positions), bool)
        if self._has_walls:
            wall_set, zones = self._world.nav_layer_of(emitter).wall_set, self._world.controls.zones
            fixed = {obstacle.name for obstacle in self._scene.obstacles if obstacle.is_fixed} - zones.keys()
            for solid in (solid for solid in wall_set.solids if solid.name in fixed and len(solid.outline)):
                is_inside[rows_inside(solid, positions)] = True
            if wall_set.terrain:
                is_inside |= wall_set.terrain.snap_to_floor(positions)[1]
        return is_inside & (body.is_there & ~is_aloft(body.mode))[0]

    @functools.cached_property
    def _has_movers(self) -> bool:
        return not all(obstacle.is_fixed for obstacle in self._scene.obstacles)

    def _moving_at(self, wall_set: WallSet, frame: int) -> Floats:
        """Returns the walls of doors and animated obstacles. A keep-out zone is no wall."""
        if (key := (wall_set.nav_layer, frame)) not in self._moving:
            walls = wall_set.at(frame / self._scene.fps, 1, frozenset(self._world.controls.zones))
            self._moving[key] = walls.segments[walls.first_movable :].copy()
        return self._moving[key]


def _gaps(steps: Floats, heights: Floats, walls: Floats, within: float) -> Floats:
    """Returns the distance from each step to the nearest of the walls, or `within` if that is less."""
    gaps = np.full(len(steps), within)
    (low, high), margins = _boxes(steps), within + walls[:, THICKNESS, None]
    wall_low, wall_high = _boxes(walls)
    wall_low, wall_high = wall_low - margins, wall_high + margins
    is_near = (wall_low < high.max(axis=0, initial=-np.inf)) & (wall_high > low.min(axis=0, initial=np.inf))
    near = np.flatnonzero(is_near.all(axis=1))
    may_touch = (wall_low[near] < high[:, None]) & (wall_high[near] > low[:, None])
    may_touch = may_touch[..., 0] & may_touch[..., 1]
    may_touch &= (walls[near, LOW] <= heights[:, None]) & (heights[:, None] < walls[near, HIGH])
    rows, columns = np.nonzero(may_touch)
    if len(rows):
        paired = walls[near[columns]]
        vectors = vectors_between(steps[rows], np.ascontiguousarray(paired[:, :4]))
        np.minimum.at(gaps, rows, np.hypot(*vectors.T) - paired[:, THICKNESS])
    return gaps


def _boxes(segments: Floats) -> tuple[Floats, Floats]:
    return np.minimum(segments[:, :2], segments[:, 2:4]), np.maximum(segments[:, :2], segments[:, 2:4])
