"""Runs the state machines. Each state runs once a tick, on all the agents that are in it.

No brain calls itself, so there are only so many call stacks. An agent's is one number, and pushing or popping
is a look into a table.
"""

from collections.abc import Iterator

import numpy as np

from ...base.arrays import Array, Bools, Floats, Ints, every_row
from ...base.columns import NONE
from ...base.errors import Problem
from ...language.call import Call
from ...language.statements import Activity
from ...world.world import World
from ..common.decision_context import holding
from .decision_pass import Minds
from .program import Program, Step, Way
from .state_log import Journal


class Machine:
    def __init__(self, program: Program, world: World, journal: Journal) -> None:
        self._program, self._world, self.journal = program, world, journal
        stacks, self._depth = program.directory.stacks, program.directory.depth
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
        self._step = np.append(program.step_of_stack, NONE)
        self._minds = Minds(program, world, self, self._level, self._stops_at)
        for chore, rows in program.first_chores:
            chore(Call(world, world.fixtures, rows))

    def start_newborn(self) -> Ints:
        """Gives their rows."""
        world = self._world
        rows = np.flatnonzero(world.agents.state == NONE)
        if len(rows):
            world.begin_thinking()
            self.journal.note_births(world.agents.entity[rows[world.agents.life[rows] > 0]], world.tick)
            self._enter(rows, self._start_of_emitter[world.agents.emitter[rows]], 0)
            world.post.deliver()
        return rows

    def outermost(self, rows: Ints) -> Ints:
        """The stack of each one's outermost state alone."""
        return self._level[0, self._world.agents.state[rows]]

    def have_returned(self, rows: Ints) -> Bools:
        """The brain that their outermost state calls has stopped."""
        return self._stops_at[self._world.agents.state[rows]] == 1

    def divert(self, rows: Ints, stacks: Ints) -> None:
        """They leave all their states, and enter another outermost one."""
        self._leave(rows, self._world.agents.state[rows], 0)
        self._enter(rows, stacks, 0)

    def choose(self, is_held: Bools | None) -> None:
        """Goal brains and fuzzy brains pick the states that `think` then performs."""
        self._minds.choose(is_held)

    def leave_state(self, call: Call) -> None:
        self._leave(call.rows, call.agents.state[call.rows], call.depth)

    def enter_states(self, call: Call, states: Ints) -> None:
        self._enter(call.rows, self._minds.stacks_of(call, states), call.depth)

    def are_calling(self, call: Call) -> Bools:
        stacks = call.agents.state[call.rows]
        return stacks != self._level[call.depth, stacks]

    def note_use(self, call: Call, state: int) -> None:
        self.journal.note_entering(self._minds.stacks_of(call, np.array(state)))

    def note_overflow(self, call: Call, problem: Problem) -> None:
        self.journal.note_overflow(problem, call.world, call.rows)

    def think(self, is_held: Bools | None) -> None:
        """One tick, in the order that docs/brains.md lays down. The held stay in their outermost state."""
        world, agents = self._world, self._world.agents
        agents.clear_wishes(slice(None))
        agents.gaze[:] = 0
        for column in world.directory.traces:
            agents.properties[column][:] = 0
        agents.state_ticks += 1
        world.fixtures.state_ticks += 1
        world.begin_thinking()
        for chore, rows in self._program.chores:
            chore(Call(world, world.fixtures, rows))
        everyone, stacks = every_row(len(agents)), agents.state
        if world.is_locked.any():
            everyone = everyone[world.are_free()]
            stacks = stacks[everyone]
        levels = [list(self._grouped(everyone, level.take(stacks))) for level in self._level]
        for depth, groups in enumerate(levels):
            for step, rows in groups:
                self._run(step.perform, rows, depth)
        self._minds.review(is_held)
        has_moved = np.zeros(len(agents), bool)
        for depth, groups in enumerate(levels):
            for step, rows in groups:
                if step.ranks:
                    is_excused = has_moved if depth else is_held
                    rows = rows if is_excused is None else rows[~is_excused[rows]]
                    has_moved[self._follow(step.ranks, rows, depth)] = True
        for depth in reversed(range(self._depth - 1)):
            stopped = np.flatnonzero(self._stops_at[agents.state] == depth + 1)
            stopped = stopped[~world.is_locked[agents.emitter[stopped]]]
            stopped = stopped if depth or is_held is None else stopped[~is_held[stopped]]
            for step, rows in self._grouped(stopped, self._level[depth, agents.state[stopped]]):
                self._follow(step.ranks_on_return, rows, depth)
        world.post.deliver()
        agents.note_who_stands()

    def _follow(self, ranks: list[list[Way]], rows: Ints, depth: int) -> Ints:
        """Tests the transitions of one state at one level, and takes those that win. Gives who took one."""
        moved = [rows[:0]]
        for rank in ranks:
            if not len(rows):
                break
            winner, rivals, notes = self._test(rank, rows, depth)
            for place, way in enumerate(rank):
                taking = np.flatnonzero(winner == place)
                if len(taking):
                    moved.append(rows[taking])
                    entities = self._world.agents.entity[moved[-1]]
                    self.journal.note_transition(
                        way, moved[-1], entities, self._world.tick, rivals[taking], notes[place]
                    )
                    self._take(way, moved[-1], depth)
            if len(moved) > 1:
                rows = rows[winner == NONE]
        return np.concatenate(moved)

    def _test(
        self, rank: list[Way], rows: Ints, depth: int
    ) -> tuple[Ints, Ints, list[list[tuple[int, Ints, Array]]]]:
        """For each row: the place in the rank of the transition that wins, or NONE, and how many held."""
        winner, held = np.full(len(rows), NONE, np.int16), np.zeros(len(rows), np.int16)
        best_lot: Floats = np.full(len(rows) if len(rank) > 1 else 0, -1.0)
        notes: list[list[tuple[int, Ints, Array]]] = [[] for _ in rank]
        for place, way in enumerate(rank):
            call = Call(self._world, self._world.agents, rows, depth, way.site)
            call.notes = notes[place] if self.journal.is_detailed else None
            able = holding(way.conditions, call)
            held[able] += 1
            if len(rank) > 1:
                lot = call.where(able).random()
                wins = lot > best_lot[able]
                able = able[wins]
                best_lot[able] = lot[wins]
            winner[able] = place
        return winner, held, notes

    def _take(self, way: Way, rows: Ints, depth: int) -> None:
        stacks = self._world.agents.state[rows]
        self._leave(rows, stacks, depth)
        self._run(way.do, rows, depth)
        self._enter(rows, self._level[depth, stacks] + way.to, depth)

    def _leave(self, rows: Ints, stacks: Ints, depth: int) -> None:
        for inner in reversed(range(depth, self._depth)):
            for step, leaving in self._grouped(rows, self._level[inner, stacks]):
                self._run(step.leave, leaving, inner)
            if inner > depth:
                self._minds.end(rows, self._level[inner, stacks], inner)

    def _enter(self, rows: Ints, stacks: Ints, depth: int) -> None:
        """A state, and below a meta state the start state of each brain that it calls."""
        agents = self._world.agents
        agents.state_ticks[rows, depth:] = 0
        while len(rows):
            agents.state[rows] = stacks
            self.journal.note_entering(stacks)
            for step, entering in self._grouped(rows, stacks):
                self._run(step.enter, entering, depth)
            stacks = self._called[stacks]
            rows, stacks, depth = rows[stacks != NONE], stacks[stacks != NONE], depth + 1
            self._minds.begin(rows, stacks)

    def _run(self, activity: Activity | None, rows: Ints, depth: int) -> None:
        if activity:
            activity(Call(self._world, self._world.agents, rows, depth))

    def _grouped(self, rows: Ints, stacks: Ints) -> Iterator[tuple[Step, Ints]]:
        """By the state on top of each stack; rows whose stack is NONE are left out. Rows keep their order."""
        steps = self._step.take(stacks) + 1
        if len(steps) and steps[0] and (steps == steps[0]).all():
            yield self._program.steps[steps[0] - 1], rows
            return
        counts = np.bincount(steps)
        # NumPy sorts small integers in linear time.
        rows = rows.take(np.argsort(steps.astype(np.min_scalar_type(len(counts))), kind="stable"))
        ends = np.cumsum(counts)
        for step in np.flatnonzero(counts).tolist():
            if step:
                yield self._program.steps[step - 1], rows[ends[step] - counts[step] : ends[step]]
