"""Applies directions at Blumberg's three levels: change what agents want, give them a task, or take over.

A supervisor's notes are directions too. `notes.py` carries out those that are no tasks.
"""

import numpy as np

from ..agents.initial_values import draw_initial_values
from ..base.arrays import Bools, Ints
from ..base.clock import tick_at
from ..base.columns import NONE, property_column
from ..base.vectors import rotate_z
from ..language.call import Call
from ..places.visits import call_away
from ..riding.binding import bind
from ..world.world import World
from .cues.compiled_cues import DirectionCue, running_order
from .destinations import choose_quickest
from .notes import Notes, end_times, start_times
from .overruling import Overruling
from .state_machine.machine import StateMachine


class Directions:
    """Starts and ends a scene's directions. Its state is all in the agents' columns."""

    def __init__(
        self, world: World, machine: StateMachine, cues: list[DirectionCue], overruling: Overruling
    ) -> None:
        self._world, self._machine, self._cues = world, machine, cues
        self._overruling, self._notes = overruling, Notes(world, overruling)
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
            if cue.direction.is_done_once and world.tick > self._starts[index]:
                continue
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
        if world.agents.has_places:
            call_away(world, np.flatnonzero(self.controlled()))
        if self._notes:
            self._notes.before_thinking(self.controlled())

    def controlled(self) -> Bools:
        """Returns a mask of the agents that are under direct control."""
        agents = self._world.agents
        direct = (index for index in self._active() if self._cues[index].direction.level == "direct")
        return np.logical_or.reduce(
            [np.zeros(len(agents), bool), *(agents.is_directed[index] for index in direct)]
        )

    def commanded(self) -> Bools:
        """Returns a mask of the agents that direct control or a note stops or moves. No alarm can."""
        agents, is_commanded = self._world.agents, self.controlled()
        is_commanded[self._notes.stopped] = True
        if hasattr(agents, "task"):
            is_commanded |= np.array([*(cue.direction.is_note for cue in self._cues), False])[agents.task]
        return is_commanded

    def held_in_state(self) -> Bools | None:
        """Returns a mask of the agents whose brains must stay in their state, or None if there are none."""
        is_held = self._held_by_direct_control()
        if len(self._notes.stopped):
            is_held = np.zeros(len(self._world.agents), bool) if is_held is None else is_held
            is_held[self._notes.stopped] = True
        return is_held

    def steer(self) -> None:
        """Lets notes overrule all else that has shaped the desired velocities."""
        if self._notes:
            self._notes.steer()

    def _held_by_direct_control(self) -> Bools | None:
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
            is_due = self._have_run_out(index, rows) | self._have_next_task(rows)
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
        world, agents, held = self._world, self._world.agents, self._held_by_direct_control()
        for index in np.unique(agents.next_task[agents.next_task != NONE]).tolist():
            rows, cue = np.flatnonzero(agents.next_task == index), self._cues[index]
            is_late = self._have_run_out(index, rows)
            agents.next_task[rows[is_late]] = NONE
            rows = rows[~is_late]
            if cue.direction.is_note:
                rows = rows[
                    (world.time >= start_times(world, cue.direction, rows))
                    & self._overruling.can_obey()[rows]
                ]
            if not len(rows):
                continue
            rows = rows[(agents.task[rows] == NONE) & self._are_between_clips(rows)]
            rows = rows if held is None else rows[~held[rows]]
            agents.task[rows], agents.next_task[rows] = index, NONE
            agents.state_before_task[rows] = self._machine.outermost(rows)
            if cue.direction.goals:
                agents.goal_before_task[rows] = agents.goal[rows]
                agents.goal_choice_before_task[rows] = agents.goal_choice[rows]
                goals = np.array([world.entity_index.entities[name] for name in cue.direction.goals])
                agents.goal[rows], agents.waited[rows] = goals[0], 0
                if len(goals) > 1 and len(rows):
                    choose_quickest(world, rows, goals, np.ones(len(rows), bool))
            self._machine.force_state(rows, cue.stacks[agents.emitter[rows]])

    def _have_next_task(self, rows: Ints) -> Bools:
        """Returns who has been given another task, whose delay, if it is a note, is over."""
        world, waiting = self._world, self._world.agents.next_task[rows]
        is_due = waiting != NONE
        for index in np.unique(waiting[is_due]).tolist():
            if (direction := self._cues[index].direction).is_note:
                is_due[waiting == index] = world.time >= start_times(world, direction, rows[waiting == index])
        return is_due

    def _have_run_out(self, index: int, rows: Ints) -> Bools:
        """Returns for which of these agents a task's time is over."""
        world, direction = self._world, self._cues[index].direction
        if direction.is_note:
            return world.time >= end_times(world, direction, rows)
        return np.full(len(rows), world.tick >= self._ends[index])

    def _are_between_clips(self, rows: Ints) -> Bools:
        """Returns who can change state: those in a gait, or whose state's clip has just ended."""
        world, agents = self._world, self._world.agents
        is_gait = world.playback.clips.clip_choice[agents.character[rows], agents.state[rows]] == NONE
        is_unseen = agents.state[rows] != agents.shown_state[rows]
        return is_gait | is_unseen | world.playback.has_just_looped(agents, rows)
