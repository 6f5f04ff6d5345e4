"""Runs the state machines. Each state runs once a tick, on all the agents that are in it.

No brain calls itself, so there are only so many call stacks. An agent's is one number, and pushing or popping
is a table look-up.
"""

from collections.abc import Iterator

import numpy as np

from ...base.arrays import Bools, Floats, Ints, every_row
from ...base.columns import NONE
from ...base.errors import Problem
from ...language.call import Call, TermValues
from ...language.statements import Activity
from ...recording.channels import stored_blend
from ...world.world import World
from ..common.decision_context import indices_where
from .compiled_brains import CompiledBrains, CompiledState, CompiledTransition
from .decision_pass import DecisionPass
from .state_log import StateLog


class StateMachine:
    def __init__(self, brains: CompiledBrains, world: World, log: StateLog) -> None:
        self._brains, self._world, self.log = brains, world, log
        stacks, self._depth = brains.entity_index.stacks, brains.entity_index.depth
        # For each level and stack: the stack as far as that level, or NONE if it is not so deep.
        self._level = np.full((self._depth, len(stacks)), NONE)
        self._called = np.full(len(stacks), NONE)  # the stack with the called brain's start state pushed
        starts = {}
        for index, stack in enumerate(stacks):
            if stack.caller is not None:
                self._level[:, index] = self._level[:, stack.caller]
            self._level[stack.depth, index] = index
            if stack.state.name == stack.brain.start and stack.caller is None:
                starts[stack.root] = index
            elif stack.state.name == stack.brain.start:
                self._called[stack.caller] = index
        self._start_of_emitter = np.array([starts[emitter.brain] for emitter in world.scene.emitters])
        self._stops_at = np.array([stack.depth if stack.state.stop else NONE for stack in stacks])
        self._blend_of_stack = np.array([stored_blend(stack.state.blend) for stack in stacks])
        self._state_of_stack = np.append(brains.state_of_stack, NONE)
        self._deciders = DecisionPass(brains, world, self, self._level, self._stops_at)
        for activity, rows in brains.start_activities:
            activity(Call(world, world.static_entities, rows))

    def start_newborn(self) -> Ints:
        """Puts the new agents into their start states, and returns their rows."""
        world = self._world
        rows = np.flatnonzero(world.agents.state == NONE)
        if len(rows):
            world.take_snapshot()
            self.log.note_births(world.agents.entity[rows[world.agents.life[rows] > 0]], world.tick)
            self._enter(rows, self._start_of_emitter[world.agents.emitter[rows]], 0)
            world.deferred_writes.apply()
        return rows

    def outermost(self, rows: Ints) -> Ints:
        """Returns, for each agent, the call stack that holds only its outermost state."""
        return self._level[0, self._world.agents.state[rows]]

    def have_returned(self, rows: Ints) -> Bools:
        """Returns for which agents the brain that their outermost state calls has stopped."""
        return self._stops_at[self._world.agents.state[rows]] == 1

    def force_state(self, rows: Ints, stacks: Ints) -> None:
        """Makes the agents leave all their states, and enter another outermost one."""
        self._leave(rows, self._world.agents.state[rows], 0)
        self._enter(rows, stacks, 0)

    def choose(self, is_held: Bools | None) -> None:
        """Lets goal brains and fuzzy brains pick the states that `think` then performs."""
        self._deciders.choose(is_held)

    def leave_state(self, call: Call) -> None:
        self._leave(call.rows, call.agents.state[call.rows], call.depth)

    def enter_states(self, call: Call, states: Ints) -> None:
        self._enter(call.rows, self._deciders.stacks_of(call, states), call.depth)

    def are_in_sub_brain(self, call: Call) -> Bools:
        stacks = call.agents.state[call.rows]
        return stacks != self._level[call.depth, stacks]

    def note_use(self, call: Call, state: int) -> None:
        """Logs that a state of the callers' brain was used, so that it is not reported as unused."""
        self.log.note_entering(self._deciders.stacks_of(call, np.array(state)))

    def note_overflow(self, call: Call, problem: Problem) -> None:
        self.log.note_overflow(problem, call.world, call.rows)

    def think(self, is_held: Bools | None) -> None:
        """Runs one tick in the order of docs/brains.md. Held agents stay in their outermost state."""
        world, agents = self._world, self._world.agents
        agents.clear_desired_velocity(slice(None))
        agents.gaze[:] = 0
        for trace in agents.traces.values():
            trace[:] = 0
        agents.state_ticks += 1
        world.static_entities.state_ticks += 1
        world.take_snapshot()
        for activity, rows in self._brains.entity_activities:
            activity(Call(world, world.static_entities, rows))
        free_rows, stacks = every_row(len(agents)), agents.state
        if (is_thinking := world.thinking_mask()) is not None:
            free_rows = free_rows[is_thinking]
            stacks = stacks[free_rows]
        levels = [list(self._by_state(free_rows, level.take(stacks))) for level in self._level]
        for depth, groups in enumerate(levels):
            for state, rows in groups:
                self._run(state.perform, rows, depth)
        self._deciders.review(is_held)
        has_moved = np.zeros(len(agents), bool)
        for depth, groups in enumerate(levels):
            for state, rows in groups:
                if state.tiers:
                    is_excused = has_moved if depth else is_held
                    rows = rows if is_excused is None else rows[~is_excused[rows]]
                    has_moved[self._run_transitions(state.tiers, rows, depth)] = True
        for depth in reversed(range(self._depth - 1)):
            stopped = np.flatnonzero(self._stops_at[agents.state] == depth + 1)
            stopped = stopped if is_thinking is None else stopped[is_thinking[stopped]]
            stopped = stopped if depth or is_held is None else stopped[~is_held[stopped]]
            for state, rows in self._by_state(stopped, self._level[depth, agents.state[stopped]]):
                self._run_transitions(state.tiers_on_return, rows, depth)
        world.deferred_writes.apply()
        agents.update_standing()

    def _run_transitions(self, tiers: list[list[CompiledTransition]], rows: Ints, depth: int) -> Ints:
        """Tests one state's transitions by priority, takes the winners, and returns who took one."""
        moved = [rows[:0]]
        for tier in tiers:
            if not len(rows):
                break
            winner, rivals, terms = self._test(tier, rows, depth)
            for index, transition in enumerate(tier):
                taking = np.flatnonzero(winner == index)
                if len(taking):
                    moved.append(rows[taking])
                    self.log.note_transition(transition, self._world, moved[-1], rivals[taking], terms[index])
                    self._take_transition(transition, moved[-1], depth)
            if len(moved) > 1:
                rows = rows[winner == NONE]
        return np.concatenate(moved)

    def _test(
        self, tier: list[CompiledTransition], rows: Ints, depth: int
    ) -> tuple[Ints, Ints, list[TermValues]]:
        """Tests transitions of equal priority.

        Returns each row's winner (an index or NONE), how many held for it, and each transition's term values.
        """
        winner, passed = np.full(len(rows), NONE, np.int16), np.zeros(len(rows), np.int16)
        best_draw: Floats = np.full(len(rows) if len(tier) > 1 else 0, -1.0)
        term_values: list[TermValues] = [[] for _ in tier]
        for index, transition in enumerate(tier):
            call = Call(self._world, self._world.agents, rows, depth, transition.site)
            call.term_values = term_values[index] if self.log.is_detailed else None
            passing = indices_where(transition.conditions, call)
            passed[passing] += 1
            if len(tier) > 1:
                draw = call.subset(passing).random()
                wins = draw > best_draw[passing]
                passing = passing[wins]
                best_draw[passing] = draw[wins]
            winner[passing] = index
        return winner, passed, term_values

    def _take_transition(self, transition: CompiledTransition, rows: Ints, depth: int) -> None:
        stacks = self._world.agents.state[rows]
        self._leave(rows, stacks, depth)
        self._run(transition.do, rows, depth)
        self._enter(rows, self._level[depth, stacks] + transition.to, depth, transition.blend)

    def _leave(self, rows: Ints, stacks: Ints, depth: int) -> None:
        """Runs the leave code of the agents' states, from the innermost out to `depth`."""
        for inner in reversed(range(depth, self._depth)):
            for state, leaving in self._by_state(rows, self._level[inner, stacks]):
                self._run(state.leave, leaving, inner)
            if inner > depth:
                self._deciders.end(rows, self._level[inner, stacks], inner)

    def _enter(self, rows: Ints, stacks: Ints, depth: int, blend: float = 0) -> None:
        """Enters a state, and below a meta state the start state of each brain that it calls."""
        agents = self._world.agents
        agents.state_ticks[rows, depth:] = 0
        while len(rows):
            if agents.has_blends:
                self._ask_for_blend(rows, stacks, depth, blend)
            agents.state[rows] = stacks
            self.log.note_entering(stacks)
            for state, entering in self._by_state(rows, stacks):
                self._run(state.enter, entering, depth)
            stacks = self._called[stacks]
            rows, stacks, depth = rows[stacks != NONE], stacks[stacks != NONE], depth + 1
            self._deciders.begin(rows, stacks)

    def _ask_for_blend(self, rows: Ints, stacks: Ints, depth: int, blend: float) -> None:
        """Notes the length of the change of clip into these states: the transition's, or else the state's.

        A call's length comes before those of the brain that it calls. A return that has none keeps that of
        the way into the stop state.
        """
        agents = self._world.agents
        earlier, asked = agents.next_blend[rows], np.where(blend, blend, self._blend_of_stack[stacks])
        is_called = agents.state_ticks[rows, depth - 1] == 0 if depth else False
        is_returning = self._stops_at[agents.state[rows]] == depth + 1
        keeps_earlier = (is_called & (earlier > 0)) | (is_returning & (asked == 0))
        agents.next_blend[rows] = np.where(keeps_earlier, earlier, asked)

    def _run(self, activity: Activity | None, rows: Ints, depth: int) -> None:
        if activity:
            activity(Call(self._world, self._world.agents, rows, depth))

    def _by_state(self, rows: Ints, stacks: Ints) -> Iterator[tuple[CompiledState, Ints]]:
        """Yields each state that tops a stack, with its rows in order. NONE stacks are left out."""
        states = self._state_of_stack.take(stacks) + 1
        if len(states) and states[0] and (states == states[0]).all():
            yield self._brains.states[states[0] - 1], rows
            return
        counts = np.bincount(states)
        # NumPy sorts small integers in linear time.
        rows = rows.take(np.argsort(states.astype(np.min_scalar_type(len(counts))), kind="stable"))
        ends = np.cumsum(counts)
        for state in np.flatnonzero(counts).tolist():
            if state:
                yield self._brains.states[state - 1], rows[ends[state] - counts[state] : ends[state]]
