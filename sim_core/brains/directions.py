"""Applies directions at Blumberg's three levels: change what agents want, give them a task, or take over."""

import numpy as np

from ..agents.initial_values import draw_initial_values
from ..base.arrays import Bools, Ints
from ..base.clock import tick_at
from ..base.columns import NONE, property_column
from ..base.vectors import rotate_z
from ..language.call import Call
from ..motion.carried_agents import bind
from ..world.world import World
from .cues.compiled_cues import DirectionCue, running_order
from .state_machine.machine import StateMachine


class Directions:
    """Starts and ends a scene's directions. Its state is all in the agents' columns."""

    def __init__(self, world: World, machine: StateMachine, cues: list[DirectionCue]) -> None:
        self._world, self._machine, self._cues = world, machine, cues
        scene = world.scene
        # A later one overrules an earlier.
        self._order = sorted(range(len(cues)), key=lambda index: running_order(cues[index].direction))
        self._starts = [max(tick_at(scene.time_of(cue.direction.frame)), world.tick) for cue in cues]
        untils = (cue.direction.until for cue in cues)
        self._ends = [np.inf if until is None else tick_at(scene.time_of(until)) for until in untils]

    def before_thinking(self, newborn: Ints) -> None:
        """Applies the directions in force: to all agents on their first tick, later to new ones."""
        world = self._world
        if not self._cues:
            return
        world.take_snapshot()
        for index in self._active():
            candidates = np.arange(len(world.agents)) if world.tick == self._starts[index] else newborn
            cue = self._cues[index]
            chosen = cue.filter.select(world, candidates)
            if cue.direction.is_task:
                world.agents.next_task[chosen] = index
                continue
            world.agents.is_directed[index][chosen] = True
            if cue.direction.level == "motivation":
                self._motivate(cue, chosen if cue.direction.until is None else self._directed_rows(index))
            elif len(chosen):
                self._take_over(cue, chosen, newborn)
        if hasattr(world.agents, "task"):
            self._end_tasks()
            self._begin_tasks()
        world.deferred_writes.apply()

    def held_in_state(self) -> Bools | None:
        """Returns a mask of the agents that a direction holds in a state, or None if none does."""
        is_directed = self._world.agents.is_directed
        held = [is_directed[index] for index in self._active() if self._cues[index].direction.state]
        return np.logical_or.reduce(held) if held else None

    def after_thinking(self) -> None:
        """Replaces the brains' desired velocities with those of directions that bind or perform."""
        world, agents = self._world, self._world.agents
        for index in self._active():
            direction, _, _, perform = self._cues[index]
            if (direction.bind or direction.perform) and len(rows := self._directed_rows(index)):
                world.take_snapshot()
                agents.clear_desired_velocity(rows)
                world.carries = [rest for carry in world.carries if len((rest := carry.without(rows)).rows)]
                if direction.bind:
                    entities = np.full(len(rows), world.entity_index.entities[direction.bind])
                    bind(Call(world, agents, rows), entities, agents.bind_offset[rows])
                perform.run(world, rows)
                world.deferred_writes.apply()
                agents.update_standing()

    def _active(self) -> list[int]:
        """Returns the indices of the directions whose time span includes this tick."""
        return [index for index in self._order if self._starts[index] <= self._world.tick < self._ends[index]]

    def _directed_rows(self, index: int) -> Ints:
        """Returns the rows of the agents that a direction applies to."""
        return np.flatnonzero(self._world.agents.is_directed[index])

    def _motivate(self, cue: DirectionCue, rows: Ints) -> None:
        """Writes a motivation's properties to the agents."""
        world, agents, entity_index = self._world, self._world.agents, self._world.entity_index
        for entity_class in np.unique(agents.entity_class[rows]).tolist():
            class_rows = rows[agents.entity_class[rows] == entity_class]
            for name, value in cue.direction.properties.items():
                kind = entity_index.properties[entity_class][name].type
                property_id = entity_index.property_id(entity_class, name)
                values = draw_initial_values(entity_index, property_id, kind, value, agents.key[class_rows])
                Call(world, agents, class_rows).write_column(property_column(name, kind), values)

    def _take_over(self, cue: DirectionCue, rows: Ints, newborn: Ints) -> None:
        """Puts the agents into a direction's state, and binds them to its entity."""
        world, agents = self._world, self._world.agents
        if cue.direction.state:
            stacks = cue.stacks[agents.emitter[rows]]
            is_elsewhere = self._machine.outermost(rows) != stacks
            self._machine.force_state(rows[is_elsewhere], stacks[is_elsewhere])
        if cue.direction.bind:
            self._bind(world.entity_index.entities[cue.direction.bind], rows, newborn)

    def _bind(self, entity: int, rows: Ints, newborn: Ints) -> None:
        """Stores the agents' offsets from their centre, which they keep. New agents start at the entity."""
        world, agents, heading = self._world, self._world.agents, self._world.static_entities.heading[entity]
        offsets = (agents.position[rows] - agents.position[rows].mean(axis=0)) * [1, 1, 0]
        agents.bind_offset[rows] = rotate_z(offsets, -heading)
        is_new = np.isin(rows, newborn)
        rows, positions = rows[is_new], world.static_entities.position[entity] + offsets[is_new]
        terrain = world.terrain
        heights = terrain.snap_to_floor(positions)[0][:, 2] if terrain else agents.position[rows, 2]
        heights = np.where(agents.is_aloft[rows], positions[:, 2], heights)
        is_placed, velocity = np.isfinite(heights), world.static_entities.velocity[entity, :2]
        rows = rows[is_placed]
        agents.position[rows] = np.column_stack([positions[:, :2], heights])[is_placed]
        agents.velocity[rows] = velocity
        agents.heading[rows] = np.arctan2(*velocity[::-1]) if velocity.any() else heading
        if len(rows):
            world.rebuild_grid()

    def _end_tasks(self) -> None:
        """Returns agents whose directed task is over to the state and goal that they had before it."""
        agents = self._world.agents
        for index in np.unique(agents.task[agents.task != NONE]).tolist():
            rows, cue = np.flatnonzero(agents.task == index), self._cues[index]
            is_on_task = self._machine.outermost(rows) == cue.stacks[agents.emitter[rows]]
            is_due = (self._world.tick >= self._ends[index]) | (agents.next_task[rows] != NONE)
            is_over = ~is_on_task | self._machine.have_returned(rows)
            is_over |= is_due & self._are_between_clips(rows)
            rows, is_on_task = rows[is_over], is_on_task[is_over]
            if cue.direction.goals:
                agents.goal[rows] = agents.goal_before_task[rows]
                agents.goal_choice[rows] = agents.goal_choice_before_task[rows]
            agents.task[rows] = NONE
            self._machine.force_state(rows[is_on_task], agents.state_before_task[rows[is_on_task]])

    def _begin_tasks(self) -> None:
        """Puts agents who are free into their next directed task, saving their state and goal."""
        agents, held = self._world.agents, self.held_in_state()
        for index in np.unique(agents.next_task[agents.next_task != NONE]).tolist():
            rows, cue = np.flatnonzero(agents.next_task == index), self._cues[index]
            if self._world.tick >= self._ends[index]:
                agents.next_task[rows] = NONE
                continue
            rows = rows[(agents.task[rows] == NONE) & self._are_between_clips(rows)]
            rows = rows if held is None else rows[~held[rows]]
            agents.task[rows], agents.next_task[rows] = index, NONE
            agents.state_before_task[rows] = self._machine.outermost(rows)
            if cue.direction.goals:
                agents.goal_before_task[rows] = agents.goal[rows]
                agents.goal_choice_before_task[rows] = agents.goal_choice[rows]
                agents.goal[rows] = self._world.entity_index.entities[cue.direction.goals[0]]
                agents.waited[rows] = 0
            self._machine.force_state(rows, cue.stacks[agents.emitter[rows]])

    def _are_between_clips(self, rows: Ints) -> Bools:
        """Returns who can change state: those in a gait, or whose state's clip has just ended."""
        world, agents = self._world, self._world.agents
        is_gait = world.playback.clips.clip_choice[agents.character[rows], agents.state[rows]] == NONE
        is_unseen = agents.state[rows] != agents.shown_state[rows]
        return is_gait | is_unseen | world.playback.has_just_looped(agents, rows)
