"""Makes an emitter's agents: where they stand, which way they face, what properties they draw."""

import math

import numpy as np

from ..agents.agents import Agents
from ..agents.entity_index import EntityIndex
from ..agents.goal_choices import GoalChoices
from ..agents.initial_values import draw_initial_values
from ..base import random_numbers
from ..base.arrays import Floats, Ints, RandomKeys
from ..base.clock import DT, tick_at
from ..base.columns import GOAL, NONE, blank_column, property_column, property_type_of
from ..base.vectors import xy_lengths
from ..environment.controls.control_index import Controls
from ..environment.geometry.deck_frames import ParkedScene
from ..environment.geometry.tracks import move_by_track, track_rotation_at
from ..environment.solids.colliders import Colliders
from ..environment.solids.queries import FreeSpace
from ..environment.wall_set import WallSet
from ..navigation.berths import ARC_SIZE
from ..recording.splicing import find_agents
from ..scene.bodies_and_senses import VEHICLE
from ..scene.density import is_scattered
from ..scene.placement import SampleMapPoints
from ..scene.sub_brains import body_of, is_born_aloft
from ..scene_file.characters import ROLES
from .body_sizes import BodySizes, squeeze_radius
from .character_choice import choose_characters
from .entrances import Entrances
from .floors import on_floor, turns_on_decks
from .placement import HEADING_WITHOUT_GOAL, SpawnPointFinder
from .roster import GROWTH_STEP, Roster
from .spawn_area import SpawnArea, off_the_ground_error

_FIRST_SEARCH_RADIUS = 2.0  # metres
_LEVEL = 1e-3  # a normal that leans less points nowhere


class AgentSource:
    """One emitter, ready to emit."""

    def __init__(
        self,
        entity_index: EntityIndex,
        index: int,
        goal_choices: GoalChoices,
        wall_set: WallSet,
        controls: Controls,
        colliders: Colliders,
        occupied: dict[float, list[Floats]],
    ) -> None:
        """`occupied` holds other emitters' agents' positions by start time. This one's are added."""
        self._entity_index, self.index = entity_index, index
        self.goal_choice = goal_choices.of_emitter[index]
        self._scene = scene = entity_index.scene
        self.emitter = emitter = scene.emitters[index]
        self.is_aloft = is_born_aloft(scene.brains, emitter)
        self.is_vehicle = body_of(scene.brains, emitter.brain) == VEHICLE  # traffic/births.py places those
        self._terrain = None if self.is_aloft or emitter.rides else wall_set.terrain
        self._key = random_numbers.key_of(scene.seed, emitter.id)
        self._values = entity_index.starting_values(emitter)
        self._controls, self.body_sizes = controls, BodySizes(scene, emitter)
        self.full_radius = self.body_sizes.radius
        self.start_time = tick_at(-scene.preroll) * DT
        if emitter.start_frame is not None:
            self.start_time = max(self.start_time, scene.time_of(emitter.start_frame))
        free_space = FreeSpace(colliders, index, self.full_radius, self.start_time)
        self.free_space = free_space if self.is_aloft else None
        self.finder = SpawnPointFinder(
            SpawnArea(scene, emitter, self.body_sizes, self.free_space or wall_set, controls, self.start_time)
        )
        comes_back = emitter.come_back_by_exits and not self.is_aloft
        self._entrances = Entrances(scene, emitter, wall_set, self.full_radius) if comes_back else None
        others = occupied.setdefault(self.start_time, [np.zeros((0, 3))])
        self.roster = roster = Roster(scene, emitter, self.finder, self.start_time, np.concatenate(others))
        self.number_count = len(roster.ticks)
        self._max_radius = self.full_radius
        if not emitter.rate and not self.is_vehicle:
            held = self.spawn_positions(np.flatnonzero(roster.points.is_held), self.start_time)
            others.append(held := held[np.isfinite(held[:, 2])])
            if not is_scattered(emitter):
                self._max_radius = self.body_sizes.radius_that_fits(held)

    def finish(self) -> None:
        """Settles who is born, once all emitters have their places. Raises if one is off the ground."""
        roster = self.roster
        roster.finish()
        self._by_tick = roster.numbers[np.argsort(roster.ticks[roster.numbers], kind="stable")]
        self._birth_ticks = roster.ticks[self._by_tick]
        # A last entry serves the spawned, who have no friends.
        leaders = roster.leaders
        has_friends = (np.bincount(leaders + 1)[leaders + 1] > 1) & (leaders != NONE)
        self.friend_groups = np.append(self.keys(leaders.clip(0)) * has_friends, np.uint64(0))
        self.first_positions()

    def first_numbers(self) -> Ints:
        """Returns the birth numbers of the first agent at each spawn point."""
        numbers = self.roster.numbers
        return numbers[np.sort(np.unique(self.spawn_point_indices(numbers), return_index=True)[1])]

    def due_at(self, tick: int) -> Ints:
        """Returns the birth numbers of the agents that are to be born in a tick."""
        return self._by_tick[slice(*np.searchsorted(self._birth_ticks, [tick, tick + 1]))]

    def bring_forward(self, count: int) -> Ints:
        """Takes about so many of the first births off a rate's schedule, and returns their birth numbers.

        No friend group is split, and the other births follow that much sooner. Call it before the first tick.
        """
        groups = self.friend_groups[self._by_tick]
        while 0 < count < len(groups) and groups[count] and groups[count] == groups[count - 1]:
            count -= 1
        early, self._by_tick = self._by_tick[:count], self._by_tick[count:]
        # Each is born when the one that many places before it would have been, and friends stay together.
        groups, ticks = groups[count:], self._birth_ticks[: len(self._by_tick)]
        is_first = (groups == 0) | (groups != np.roll(groups, 1))
        self._birth_ticks = ticks[np.maximum.accumulate(np.arange(len(ticks)) * is_first)]
        return early

    def spare_positions(self, time: float) -> Floats:
        """Returns many more positions of a scattering emitter, for agents whose own are taken."""
        positions = move_by_track(self._scene, self.emitter.track, time, self.finder.area.spare_positions)
        if self._terrain and self.emitter.track:
            positions = on_floor(self._scene, self.emitter, self._terrain, positions, time)
        return positions[np.isfinite(positions[:, 2])]

    def spawn_point_indices(self, numbers: Ints) -> Ints:
        """Returns the spawn point of each birth number. An emitter with a rate cycles through its points."""
        return self.roster.point_of[numbers]

    def first_positions(self) -> Floats:
        """Returns where the emitter's first agents start. Raises if one is off the ground."""
        numbers = self.first_numbers()
        positions = self.spawn_positions(numbers, self.start_time)
        for row in np.flatnonzero(np.isnan(positions[:, 2]))[:1]:
            position = self._unsnapped_positions(numbers, self.start_time)[row]
            raise off_the_ground_error(self.emitter, position)
        return positions

    def spawn_positions(self, numbers: Ints, time: float) -> Floats:
        """Returns where these agents are born at a time. A height is NaN where there is no ground."""
        positions = self._unsnapped_positions(numbers, time)
        return (
            on_floor(self._scene, self.emitter, self._terrain, positions, time)
            if self._terrain
            else positions
        )

    def birth_positions(self, numbers: Ints, lives: Ints, time: float) -> Floats:
        """Returns the spawn positions, but an entrance for each agent that comes back by the exits."""
        positions = self.spawn_positions(numbers, time)
        if self._entrances and len(rows := np.flatnonzero(lives)):
            keys, groups = self.keys(numbers[rows]), self.friend_groups[numbers[rows]]
            groups = random_numbers.joined_keys(np.where(groups == 0, keys, groups), lives[rows])
            positions[rows] = self._entrances.positions(groups, keys, time)
        return positions

    def _unsnapped_positions(self, numbers: Ints, time: float) -> Floats:
        shape, indices = self.emitter.shape, self.spawn_point_indices(numbers)
        positions = move_by_track(self._scene, self.emitter.track, time, self.roster.positions[indices])
        if isinstance(shape, SampleMapPoints):
            rows = np.flatnonzero(~self.roster.is_added[numbers])
            positions[rows] = self._controls.sample_maps[shape.sample_map].points(time)[indices[rows]]
        return positions

    def keys(self, numbers: Ints) -> RandomKeys:
        """Returns the random keys of the agents with these birth numbers."""
        keys = random_numbers.numbered_keys(self._key, numbers)
        if lock := self.emitter.lock:
            # A locked crowd keeps its looks, whatever the seed.
            locked = find_agents(lock, 0, numbers)
            keys[locked != NONE] = lock.random_keys[locked[locked != NONE]]
        return keys

    def emit(self, numbers: Ints, lives: Ints, time: float) -> Agents:
        """Returns the agents with these birth numbers. A respawned one is as it was born."""
        entities = self._entity_index.first_agents[self.index] + numbers
        keys, positions = self.keys(numbers), self.birth_positions(numbers, lives, time)
        agents = self.new_agents(numbers, entities, keys, positions, time)
        agents.life = lives
        if self._max_radius < self.full_radius:
            squeeze_radius(agents, self._max_radius)
        turns: Floats | float = 0.0
        if isinstance(self._scene, ParkedScene):
            turns = turns_on_decks(self._scene, self.emitter, positions, time)
            agents.heading += turns
        if self.emitter.faces_normal:
            normals = self.roster.normals[self.spawn_point_indices(numbers)]
            turn = (self.emitter.heading or 0) + track_rotation_at(self._scene, self.emitter.track, time)
            facing = np.arctan2(normals[:, 1], normals[:, 0]) + turn + turns
            agents.heading = np.where(xy_lengths(normals) > _LEVEL, facing, agents.heading)
        return agents

    def new_agents(
        self, numbers: Ints, entities: Ints, keys: RandomKeys, position: Floats, time: float
    ) -> Agents:
        count, entity_index = len(numbers), self._entity_index
        entity_class = len(entity_index.static_entities) + self.index
        classes = np.full(count, entity_class)
        # Every agent has a column for every agent property in the scene.
        columns = entity_index.agent_columns
        properties = {column: blank_column(property_type_of(column), count) for column in columns}
        for name, (kind, value) in self._values.items():
            property_id = entity_index.property_id(entity_class, name)
            column = property_column(name, kind)
            values = draw_initial_values(entity_index, property_id, kind, value, keys)
            properties[column] = entity_index.clamp_to_limits(column, classes, values)
        choice = choose_characters(self._scene, np.full(count, self.index), keys)
        if self.emitter.goals:
            properties[GOAL][:] = entity_index.entities[self.emitter.goals[0]]
        agents = Agents(
            emitter=np.full(count, self.index),
            birth_number=numbers,
            entity=entities,
            entity_class=classes,
            life=np.zeros(count, np.int64),
            key=keys,
            birth_time=np.full(count, time),
            leaving=np.zeros(count, np.int8),
            position=position,
            velocity=np.zeros((count, 2)),
            heading=np.full(count, self._heading(time)),
            desired_velocity=np.zeros((count, 2)),
            distance_left=np.zeros(count),
            standing=np.zeros(count, bool),
            search_radius=np.full(count, _FIRST_SEARCH_RADIUS),
            impatience=np.zeros(count),
            stalled=np.zeros(count),
            backing=np.zeros((count, 4)),
            is_in_file=np.zeros(count, bool),
            arc=np.zeros((count, ARC_SIZE)),
            pace=np.ones(count),
            grade=np.zeros(count),
            pace_ahead=np.ones(count),
            sharp_grade=np.zeros(count),
            friend_group=self.friend_groups[np.minimum(numbers, self.number_count)],
            goal_choice=np.full(count, self.goal_choice),
            waited=np.zeros(count),
            sent_on_at=np.full(count, -np.inf),
            blocked_at=np.full(count, -np.inf),
            urgency=np.zeros(count),
            nearest_gap=np.zeros(count),
            turning=np.zeros(count),
            state=np.full(count, NONE),
            state_ticks=np.zeros((count, entity_index.depth), np.int64),
            brain_memory=np.zeros((entity_index.brain_memory_width, count)),
            properties=properties,
            **choice._asdict(),
            gaits=np.full((count, len(ROLES)), NONE, np.int32),
            shown_state=np.full(count, NONE),
            clip=np.full(count, NONE),
            clip_ticks=np.zeros(count, np.int64),
            phase=random_numbers.uniform(keys, "phase"),
            gesture=np.full(count, NONE),
            gesture_phase=random_numbers.uniform(keys, "gesture phase"),
            gaze=np.zeros((count, 3), np.float32),
        )
        entity_index.extra_columns.add_to(agents, entity_index.traces)
        self.body_sizes.write_sizes(agents)
        properties["radius"] = entity_index.clamp_to_limits("radius", classes, properties["radius"])
        if self.is_aloft:
            agents.aloft[:] = True
        if self.is_vehicle:
            agents.is_vehicle[:] = True
        return agents

    def _heading(self, time: float) -> float:
        """Returns the first heading. An agent that is given none turns to its route as it first thinks."""
        if self.emitter.heading is None:
            return HEADING_WITHOUT_GOAL
        return self.emitter.heading + track_rotation_at(self._scene, self.emitter.track, time)


def make_sources(
    entity_index: EntityIndex,
    goal_choices: GoalChoices,
    wall_sets: list[WallSet],
    controls: Controls,
    colliders: Colliders,
) -> list[AgentSource]:
    """Returns a source for each emitter. Scattered agents are placed last, to keep clear of the others."""
    emitters = entity_index.scene.emitters
    order = sorted(range(len(emitters)), key=lambda index: is_scattered(emitters[index]))
    occupied: dict[float, list[Floats]] = {}
    sources = {
        index: AgentSource(entity_index, index, goal_choices, wall_sets[index], controls, colliders, occupied)
        for index in order
    }
    # Whatever depends on paint or on the density comes after, so that it moves nobody.
    for source in (source for source in sources.values() if source.emitter.density):
        others = occupied[source.start_time]
        own = [source.roster.points.positions] * bool(source.emitter.rate)
        moved = source.roster.apply_paint(np.concatenate([*others, *own]))
        others += [] if source.emitter.rate else [moved]
    for step in range(math.ceil((entity_index.scene.density - 1) / GROWTH_STEP)):
        for source in sources.values():
            others = occupied[source.start_time]
            others.append(source.roster.grow(step, np.concatenate(others)))
    for source in sources.values():
        source.finish()
    return [sources[index] for index in sorted(sources)]
