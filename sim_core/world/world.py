"""Everything that a pass or a brain can see."""

import numpy as np

from ..arrays import Ints
from ..scene.model import Mesh, Scene
from .clock import DT, tick_at
from .emitters import make_sources
from .grid import build_grid
from .placement import levels_of
from .targets import Targets
from .walls import WallSet


class World:
    def __init__(self, scene: Scene) -> None:
        self.scene = scene
        self.targets = Targets(scene)
        has_meshes = any(isinstance(obstacle.shape, Mesh) for obstacle in scene.obstacles)
        levels = [levels_of(emitter) for emitter in scene.emitters] if has_meshes else [np.zeros(1)]
        self._wall_set = WallSet(scene, np.unique(np.concatenate(levels)))
        self.sources = make_sources(scene, self.targets, self._wall_set)

        # These three are all that one tick hands to the next.
        self.tick = tick_at(-scene.preroll)
        nobody = np.zeros(0, np.int64)
        self.agents = self.sources[0].emit(nobody, nobody, 0.0)
        # Agents that wait to respawn: rows of (emitter, birth number, life, the tick when it left).
        self.waiting: Ints = np.zeros((0, 4), np.int64)

        self.find_neighbours()
        self.move_walls()

    @property
    def time(self) -> float:
        """Seconds since the first frame; negative in the pre-roll."""
        return self.tick * DT

    def find_neighbours(self) -> None:
        self.grid = build_grid(self.agents)

    def move_walls(self) -> None:
        self.walls = self._wall_set.at(self.time, self.grid.widest)
