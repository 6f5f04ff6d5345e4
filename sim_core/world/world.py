"""Everything that a pass or a brain can see."""

from typing import Any, NamedTuple

import numpy as np

from ..arrays import Floats, Ints, Keys, lengths
from ..errors import Problem
from ..ground.terrain import terrain_of
from ..routes.planner import Leads, Planner
from ..scene.model import Mesh
from ..stage.playback import Playback
from .clock import DT, tick_at
from .directory import Directory
from .emitters import make_sources
from .errands import Errands
from .everyone import Everyone
from .fixtures import Fixtures
from .grid import build_grid
from .obstacles import WallSet, level_of
from .placement import levels_between, levels_of
from .post import Post
from .targets import Targets
from .walls import SIGHT, Walls


class Spawn(NamedTuple):
    """Agents that a brain has asked for."""

    emitter: int
    keys: Keys
    spawners: Ints
    places: Floats
    headings: Floats
    sender: Problem  # the place in the code


# All that one tick hands to the next, besides the texts.
_LASTING = ("tick", "agents", "fixtures", "waiting", "spawned", "spawned_keys")


class World:
    def __init__(self, directory: Directory) -> None:
        self.directory = directory
        self.scene = scene = directory.scene
        self.terrain = terrain_of(scene)
        self.targets = Targets(scene, self.terrain)
        self.wall_set = WallSet(scene, self.terrain, self._levels())
        self.planner = Planner(scene, self.wall_set, self.targets)
        self.errands = Errands(scene)
        self.sources = make_sources(directory, self.errands, self.wall_set)
        self.playback = Playback(directory)

        self.tick = tick_at(-scene.preroll)
        nobody = np.zeros(0, np.int64)
        self.agents = self.sources[0].emit(nobody, nobody, 0.0)
        self.fixtures = Fixtures(directory)
        # Agents that wait to respawn: rows of (emitter, birth number, life, the tick when it left).
        self.waiting: Ints = np.zeros((0, 4), np.int64)
        self.spawned: Ints = nobody  # the emitter of each agent that was ever spawned
        self.spawned_keys: Keys = self.agents.key

        self.spawns: list[Spawn] = []
        self.find_neighbours()
        self.move_set()
        self.begin_thinking()

    @property
    def time(self) -> float:
        """Seconds since the first frame; negative in the pre-roll."""
        return self.tick * DT

    def find_neighbours(self) -> None:
        self.grid = build_grid(self.agents)

    def move_set(self) -> None:
        self.walls = self.walls_within(SIGHT)
        self.planner.move_on(self.time, self.walls)
        self.fixtures.follow_tracks(self.time)

    def walls_within(self, metres: float) -> Walls:
        """Of any agent's body. The fewer metres, the fewer walls each has to look through."""
        return self.wall_set.at(self.time, metres + self.grid.widest)

    def leads(self, targets: Ints, rows: Ints) -> Leads:
        """The way on for each of these agents, to a target each."""
        agents = self.agents
        radius, speeds = agents.properties["radius"][rows], lengths(agents.velocity[rows])
        return self.planner.leads(targets, agents.position[rows], radius, speeds)

    def begin_thinking(self) -> None:
        """From here until `post.deliver()`, each entity sees the others as they are now."""
        self.everyone = Everyone(self.directory, self.fixtures, self.agents)
        self.post = Post(self.everyone, self.fixtures, self.agents)

    def keys_of(self, agents: Ints) -> Keys:
        """By their entity numbers, whether or not they are in the shot."""
        emitters = zip(self.sources, self.scene.emitters, strict=True)
        keys = [*(source.keys(np.arange(emitter.count)) for source, emitter in emitters), self.spawned_keys]
        return np.concatenate(keys)[agents - len(self.directory.fixtures)]

    def saved(self) -> dict[str, Any]:
        return _copies(
            {name: getattr(self, name) for name in _LASTING} | {"texts": self.directory.texts.codes}
        )

    def restore(self, saved: dict[str, Any]) -> None:
        parts = _copies(saved)
        self.directory.texts.codes, self.spawns = parts.pop("texts"), []
        vars(self).update(parts)

    def _levels(self) -> Floats:
        """The heights at which meshes are cut into walls."""
        if not any(isinstance(obstacle.shape, Mesh) for obstacle in self.scene.obstacles):
            return np.zeros(1)
        if self.terrain:
            heights = np.concatenate([ground.shape.vertices[:, 2] for ground in self.scene.grounds])
            return levels_between(heights.min(), heights.max())
        spawning = [each.position[2] for each in self.directory.fixtures if "spawn" in each.perform]
        return np.unique(np.concatenate([*map(levels_of, self.scene.emitters), level_of(np.array(spawning))]))


def _copies(parts: dict[str, Any]) -> dict[str, Any]:
    return {name: part if isinstance(part, int) else part.copy() for name, part in parts.items()}
