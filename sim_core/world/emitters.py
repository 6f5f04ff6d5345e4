"""Makes an emitter's agents: where they stand, which way they face, what properties they draw."""

import math
from typing import cast

import numpy as np

from .. import chance
from ..arrays import Floats, Ints, Keys
from ..scene.model import Points
from ..scene.values import Range
from .agents import Agents
from .casting import cast_agents
from .clock import DT, tick_at
from .columns import GOAL, NONE, blank, column_for, type_in
from .directory import Directory
from .errands import Errands
from .fixtures import first_values
from .obstacles import WallSet
from .parties import leaders_of
from .placement import off_the_ground, place
from .tracks import carried, turn_at

# Towards the viewer of Blender's front view.
_HEADING_WITHOUT_GOAL = -math.pi / 2
_FIRST_ATTENTION = 2.0


class Source:
    """One emitter, ready to emit."""

    def __init__(
        self,
        directory: Directory,
        index: int,
        errands: Errands,
        wall_set: WallSet,
        taken: dict[float, list[Floats]],
    ) -> None:
        """`taken` holds the places of other emitters' agents by their start time; its own are added."""
        self._directory, self._index, self._terrain = directory, index, wall_set.terrain
        self.errand = errands.of_emitter[index]
        self._scene = scene = directory.scene
        self.emitter = emitter = scene.emitters[index]
        self._key = chance.key_of(scene.seed, emitter.id)
        self._values = directory.values_of(emitter)
        radius = self._values["radius"][1]
        self.widest = radius.max if isinstance(radius, Range) else float(cast(float, radius))
        self.start_time = tick_at(-scene.preroll) * DT
        if emitter.start_frame is not None:
            self.start_time = max(self.start_time, scene.time_of(emitter.start_frame))
        others = taken.setdefault(self.start_time, [np.zeros((0, 3))])
        self._homes = place(emitter, self._key, self.widest, wall_set, self.start_time, others)
        others.append(self.first_places())
        leaders = leaders_of(emitter, self._key)
        # A last entry serves the spawned, who have no friends.
        self._parties = np.append(self.keys(leaders) * (np.bincount(leaders)[leaders] > 1), np.uint64(0))

    def first_places(self) -> Floats:
        numbers = np.arange(self.emitter.count)
        places = self.homes(numbers, self.start_time)
        for number in numbers[np.isnan(places[:, 2])][:1]:
            raise off_the_ground(self.emitter, self._over_ground(numbers, self.start_time)[number])
        return places

    def homes(self, numbers: Ints, time: float) -> Floats:
        """A height is NaN where the emitter has left the ground."""
        places = self._over_ground(numbers, time)
        return self._terrain.settle(places)[0] if self._terrain else places

    def _over_ground(self, numbers: Ints, time: float) -> Floats:
        return carried(self._scene, self.emitter.track, time, self._homes[numbers])

    def keys(self, numbers: Ints) -> Keys:
        return chance.numbered_keys(self._key, numbers)

    def emit(self, numbers: Ints, lives: Ints, time: float) -> Agents:
        """The agents with these birth numbers. A respawned one is as it was born."""
        entities = self._directory.first_agents[self._index] + numbers
        agents = self.make(numbers, entities, self.keys(numbers), self.homes(numbers, time), time)
        agents.life = lives
        return agents

    def make(self, numbers: Ints, entities: Ints, keys: Keys, position: Floats, time: float) -> Agents:
        count, directory = len(numbers), self._directory
        # Every agent has a column for every agent property in the scene.
        properties = {column: blank(type_in(column), count) for column in directory.columns_of_agents}
        for name, (kind, value) in self._values.items():
            properties[column_for(name, kind)] = first_values(directory, name, kind, value, keys)
        if self.emitter.goals:
            properties[GOAL][:] = directory.entities[self.emitter.goals[0]]
        return Agents(
            emitter=np.full(count, self._index),
            number=numbers,
            entity=entities,
            sort=np.full(count, len(directory.fixtures) + self._index),
            life=np.zeros(count, np.int64),
            key=keys,
            born=np.full(count, time),
            leaving=np.zeros(count, np.int8),
            position=position,
            velocity=np.zeros((count, 2)),
            heading=np.full(count, self._heading(time)),
            wish=np.zeros((count, 2)),
            way_left=np.zeros(count),
            standing=np.zeros(count, bool),
            attention=np.full(count, _FIRST_ATTENTION),
            impatience=np.zeros(count),
            stalled=np.zeros(count),
            backing=np.zeros((count, 4)),
            is_in_file=np.zeros(count, bool),
            grade=np.zeros(count),
            pace_ahead=np.ones(count),
            sharp_grade=np.zeros(count),
            party=self._parties[np.minimum(numbers, self.emitter.count)],
            errand=np.full(count, self.errand),
            waited=np.zeros(count),
            pressing=np.zeros(count),
            elbow_room=np.zeros(count),
            turning=np.zeros(count),
            state=np.full(count, NONE),
            state_ticks=np.zeros((count, directory.depth), np.int64),
            properties=properties,
            **cast_agents(self._scene, np.full(count, self._index), keys)._asdict(),
            gaits=np.full((count, 3), NONE),
            shown_state=np.full(count, NONE),
            clip=np.full(count, NONE),
            clip_ticks=np.zeros(count, np.int64),
            phase=chance.uniform(keys, "phase"),
            gesture=np.full(count, NONE),
            gesture_phase=chance.uniform(keys, "gesture phase"),
            gaze=np.zeros((count, 3), np.float32),
        )

    def _heading(self, time: float) -> float:
        """Without one of its own, it is turned to its route when it first thinks."""
        if self.emitter.heading is None:
            return _HEADING_WITHOUT_GOAL
        return self.emitter.heading + turn_at(self._scene, self.emitter.track, time)


def make_sources(directory: Directory, errands: Errands, wall_set: WallSet) -> list[Source]:
    """In the emitters' order. Points are placed first, since scattered agents can keep clear of them."""
    scene = directory.scene
    order = sorted(
        range(len(scene.emitters)), key=lambda index: not isinstance(scene.emitters[index].shape, Points)
    )
    taken: dict[float, list[Floats]] = {}
    sources = {index: Source(directory, index, errands, wall_set, taken) for index in order}
    return [sources[index] for index in sorted(sources)]
