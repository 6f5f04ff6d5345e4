"""The ground along an agent's own path, put together from whatever it stands on at each point."""

import functools

import numpy as np

from ...base.arrays import Floats
from ...base.columns import NONE
from ...base.vectors import dots, forward_of
from ...environment.ground.terrain import build_terrain
from ...recording.recording import Recording
from ...scene.model import Scene
from ...spatial.radius_search import RadiusSearch
from .carriers import carriers_of, turned
from .own_motion import OwnMotion, own_motion


class ShotGround:
    """The still and the moving ground of a recorded shot."""

    def __init__(self, scene: Scene, recording: Recording) -> None:
        self.terrain, self.carriers = build_terrain(scene), carriers_of(scene, recording.supports)
        self.steepest = float(np.tan(np.radians(scene.walking.slope)))

    def carried(
        self, batch: Recording, column: int, frames: slice, position: Floats
    ) -> "CarriedGround | None":
        """Returns the ground as an agent meets it at these positions, or None if none that it is on moves."""
        if not self.carriers:
            return None
        support, first_frame = batch.support[frames, column], batch.first_frame + frames.start
        motion = own_motion(self.carriers, support, first_frame, position)
        return motion and CarriedGround(self, motion)


class CarriedGround:
    """Answers as a `Terrain` does, in the space of one agent's `OwnMotion`, where no support tilts."""

    def __init__(self, ground: ShotGround, motion: OwnMotion) -> None:
        self.motion, self.steepest = motion, ground.steepest
        self._carriers, self._terrain = ground.carriers, ground.terrain

    def heights_after(self, positions: Floats, offsets: Floats) -> Floats:
        """Returns the heights at offsets from positions, as they are while the agent passes nearest."""
        motion, nobody = self.motion, np.full(len(positions), NONE)
        rows = self._search.nearest(nobody, positions, np.full(len(positions), np.inf))
        offsets = turned(offsets + (positions - motion.position[rows])[:, :2], motion.turn[rows])
        heights = motion.position[rows, 2]
        for support in np.unique(motion.support[rows]).tolist():
            on = motion.support[rows] == support
            starts = motion.world[rows[on]]
            if support != NONE:
                heights[on] += self._carriers[support].rises(motion.frames[rows[on]], starts, offsets[on])
            elif self._terrain:
                heights[on] += self._terrain.heights_after(starts, offsets[on]) - starts[:, 2]
        return heights

    def pitches(self, heading: Floats) -> Floats:
        """Returns the radians by which the supports' tilt raises the nose of a body with this own heading."""
        return np.arctan2(-dots(forward_of(heading), self.motion.up), self.motion.up[:, 2])

    @functools.cached_property
    def _search(self) -> RadiusSearch:
        return RadiusSearch(np.arange(len(self.motion.position)), self.motion.position)
