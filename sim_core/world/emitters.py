"""Makes an emitter's agents: where they stand, which way they face, what properties they draw."""

import math

import numpy as np

from .. import chance
from ..arrays import Floats, Ints, Keys
from ..scene.model import Points, Range, Scene, Value
from .agents import NONE, Agents
from .clock import DT, tick_at
from .placement import place
from .targets import Targets
from .tracks import carried, turn_at
from .walls import WallSet

# Towards the viewer of Blender's front view.
_HEADING_WITHOUT_GOAL = -math.pi / 2
_FIRST_ATTENTION = 2.0


class Source:
    """One emitter, ready to emit."""

    def __init__(
        self, scene: Scene, index: int, targets: Targets, wall_set: WallSet, taken: dict[float, list[Floats]]
    ) -> None:
        """`taken` holds the places of other emitters' agents by their start time; its own are added."""
        self._scene, self._index, self._targets = scene, index, targets
        self._emitter = emitter = scene.emitters[index]
        self._key = chance.key_of(scene.seed, emitter.id)
        self._goal = [target.name for target in scene.targets].index(emitter.goal) if emitter.goal else NONE
        # Every agent has a column for every property in the scene.
        in_scene = {name: 0.0 for brain in scene.brains.values() for name in brain.properties}
        self._properties: dict[str, Value] = {
            **in_scene,
            **scene.brains[emitter.brain].agent_properties,
            **emitter.properties,
        }
        radius = self._properties["radius"]
        self.widest = radius.max if isinstance(radius, Range) else float(radius)
        self.start_time = tick_at(-scene.preroll) * DT
        if emitter.start_frame is not None:
            self.start_time = max(self.start_time, scene.time_of(emitter.start_frame))
        others = taken.setdefault(self.start_time, [np.zeros((0, 3))])
        self._homes = place(emitter, self._key, self.widest, wall_set, self.start_time, others)
        others.append(self._homes)

    def homes(self, numbers: Ints, time: float) -> Floats:
        return carried(self._scene, self._emitter.track, time, self._homes[numbers])

    def emit(self, numbers: Ints, lives: Ints, time: float) -> Agents:
        """The agents with these birth numbers. A respawned one is as it was born."""
        count = len(numbers)
        keys = chance.numbered_keys(self._key, numbers)
        position = self.homes(numbers, time)
        goal = np.full(count, self._goal)
        return Agents(
            emitter=np.full(count, self._index),
            number=numbers,
            life=lives,
            key=keys,
            born=np.full(count, time),
            leaving=np.zeros(count, np.int8),
            position=position,
            velocity=np.zeros((count, 2)),
            heading=self._headings(goal, position, time),
            wish=np.zeros((count, 2)),
            way_left=np.zeros(count),
            standing=np.zeros(count, bool),
            attention=np.full(count, _FIRST_ATTENTION),
            impatience=np.zeros(count),
            state=np.full(count, NONE),
            state_ticks=np.zeros(count, np.int64),
            goal=goal,
            properties={name: _drawn(name, value, keys) for name, value in self._properties.items()},
            clip=np.full(count, NONE),
            clip_ticks=np.zeros(count, np.int64),
            phase=chance.uniform(keys, "phase"),
        )

    def _headings(self, goal: Ints, position: Floats, time: float) -> Floats:
        if self._emitter.heading is not None:
            return np.full(len(goal), self._emitter.heading + turn_at(self._scene, self._emitter.track, time))
        x, y = self._targets.ways_to(goal, position, np.arange(len(goal)), time).T
        return np.where((x != 0) | (y != 0), np.arctan2(y, x), _HEADING_WITHOUT_GOAL)


def make_sources(scene: Scene, targets: Targets, wall_set: WallSet) -> list[Source]:
    """In the emitters' order. Points are placed first, since scattered agents can keep clear of them."""
    order = sorted(
        range(len(scene.emitters)), key=lambda index: not isinstance(scene.emitters[index].shape, Points)
    )
    taken: dict[float, list[Floats]] = {}
    sources = {index: Source(scene, index, targets, wall_set, taken) for index in order}
    return [sources[index] for index in sorted(sources)]


def _drawn(name: str, value: Value, keys: Keys) -> Floats:
    if isinstance(value, Range):
        return value.min + (value.max - value.min) * chance.uniform(keys, "property", name)
    return np.full(len(keys), float(value))
