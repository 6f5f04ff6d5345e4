"""Runs each brain's decider on the agents that have that brain, level by level from the outermost."""

from collections.abc import Iterator

import numpy as np

from ...agents.traces import brain_memory_columns
from ...base.arrays import Bools, Ints, every_row, take_rows
from ...base.columns import NONE
from ...language.call import Call
from ...world.world import World
from ..common.decision_context import DeciderHost, DecisionBatch, group_indices
from ..common.fights import Strike, resolve_strikes
from ..decision.decider import Decider
from .compiled_brains import CompiledBrains


class DecisionPass:
    def __init__(
        self, brains: CompiledBrains, world: World, host: DeciderHost, level: Ints, stops_at: Ints
    ) -> None:
        """`level` gives each stack as far as each depth, and `stops_at` the depth of its stop state."""
        self._world, self._host, self._level, self._stops_at = world, host, level, stops_at
        stacks = brains.entity_index.stacks
        keys = [(stack.root, stack.brain.name) for stack in stacks]
        used = dict.fromkeys(key for key in keys if key in brains.deciders)
        self._deciders = [brains.deciders[key] for key in used]
        index_of = {key: index for index, key in enumerate(used)}
        # For each stack: the decider of its top state's brain. A last entry serves NONE.
        self._decider_of_stack = np.array([*(index_of.get(key, NONE) for key in keys), NONE])
        firsts: dict[tuple[str, int | None], int] = {}
        callers = [(stack.root, stack.caller) for stack in stacks]
        self._first = np.array([firsts.setdefault(caller, index) for index, caller in enumerate(callers)])
        self._state = np.arange(len(stacks)) - self._first
        self._is_fixed = np.array([stack.state.is_task or stack.state.stop for stack in stacks])
        has_defeated = np.array([*(decider.has_defeated_goal for decider in self._deciders), False])
        self._has_defeated_goal = has_defeated[self._decider_of_stack[level]].any(axis=0)
        traces = brain_memory_columns(brains.entity_index.brain_memory_width)
        self._traces = [name for name in traces if name in brains.entity_index.traces]

    def choose(self, is_held: Bools | None) -> None:
        """Lets each decider pick its agents' states for this tick."""
        if not self._deciders:
            return
        world = self._world
        world.take_snapshot()
        for decider, batch, is_free in self._batches(is_held):
            decider.run(batch, is_free)
        world.deferred_writes.apply()
        for part, column in enumerate(self._traces):
            world.agents.traces[column][:] = world.agents.brain_memory[3 * part : 3 * part + 3].T

    def review(self, is_held: Bools | None) -> None:
        """Ends goals and steps, and resolves fights. Call it once every state has been performed."""
        strikes: list[Strike] = []
        for decider, batch, is_free in self._batches(is_held) if self._deciders else ():
            if decider.chooser and is_free.any():
                strikes += decider.chooser.review(batch.subset(is_free))
        if strikes:
            resolve_strikes(self._world, strikes, self._has_defeated_goal)

    def begin(self, rows: Ints, stacks: Ints) -> None:
        """Clears the memory of brains that have just been called."""
        for index, indices in group_indices(self._decider_of_stack[stacks]) if self._deciders else ():
            layout = self._deciders[index].layout
            self._world.agents.brain_memory[layout.start : layout.stop, rows[indices]] = 0

    def end(self, rows: Ints, stacks: Ints, depth: int) -> None:
        """Tells the deciders that these agents leave their brain."""
        for index, indices in group_indices(self._decider_of_stack[stacks]) if self._deciders else ():
            if chooser := self._deciders[index].chooser:
                chooser.end(Call(self._world, self._world.agents, rows[indices], depth))

    def stacks_of(self, call: Call, states: Ints) -> Ints:
        """Returns the call stacks of other states in the brain that the callers have at their depth."""
        return self._first[self._level[call.depth, call.agents.state[call.rows]]] + states

    def _batches(self, is_held: Bools | None) -> Iterator[tuple[Decider, DecisionBatch, Bools]]:
        """Yields each decider with its agents, and which of them may change state.

        A level is grouped only once the level above has run.
        """
        world, agents = self._world, self._world.agents
        for depth, level in enumerate(self._level):
            stacks = level.take(agents.state)
            deciders = self._decider_of_stack.take(stacks)
            if (is_thinking := world.thinking_mask()) is not None:
                deciders[~is_thinking] = NONE
            for index, rows in group_indices(deciders):
                is_all = len(rows) == len(agents)
                rows, tops = (every_row(len(rows)), stacks) if is_all else (rows, stacks[rows])
                is_free = ~self._is_fixed.take(tops)
                if is_held is not None and not depth:
                    is_free &= ~is_held[rows]
                returned = self._stops_at.take(take_rows(agents.state, rows)) == depth + 1
                call, states = Call(world, agents, rows, depth), self._state.take(tops)
                yield self._deciders[index], DecisionBatch(self._host, call, states, returned), is_free
