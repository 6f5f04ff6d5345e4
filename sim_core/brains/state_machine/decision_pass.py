"""Gives each brain's mind the agents who have that brain, level by level from the outermost."""

from collections.abc import Iterator

import numpy as np

from ...agents.bookkeeping import mind_traces
from ...base.arrays import Bools, Ints, every_row, take_rows
from ...base.columns import NONE
from ...language.call import Call
from ...world.world import World
from ..common.decision_context import Host, Turn, groups_of
from ..common.fights import Strike, settle
from ..decision.decider import Mind
from .program import Program


class Minds:
    def __init__(self, program: Program, world: World, host: Host, level: Ints, stops_at: Ints) -> None:
        """`level` and `stops_at` are the machine's tables."""
        self._world, self._host, self._level, self._stops_at = world, host, level, stops_at
        stacks = program.directory.stacks
        used = {
            (stack.root, stack.brain.name): None
            for stack in stacks
            if (stack.root, stack.brain.name) in program.minds
        }
        self._minds = [program.minds[key] for key in used]
        index_of = {key: index for index, key in enumerate(used)}
        # By stack, of its top state. A last entry serves NONE.
        self._mind = np.array([*(index_of.get((each.root, each.brain.name), NONE) for each in stacks), NONE])
        firsts: dict[tuple[str, int | None], int] = {}
        self._first = np.array(
            [firsts.setdefault((each.root, each.caller), n) for n, each in enumerate(stacks)]
        )
        self._state = np.arange(len(stacks)) - self._first
        self._is_fixed = np.array([each.state.is_task or each.state.stop for each in stacks])
        can_fall = np.array([*(mind.can_fall for mind in self._minds), False])
        self._can_fall = can_fall[self._mind[level]].any(axis=0)
        self._traces = [
            name for name in mind_traces(program.directory.mind_width) if name in program.directory.traces
        ]

    def choose(self, is_held: Bools | None) -> None:
        if not self._minds:
            return
        world = self._world
        world.begin_thinking()
        for mind, turn, is_free in self._turns(is_held):
            mind.run(turn, is_free)
        world.post.deliver()
        for part, column in enumerate(self._traces):
            world.agents.properties[column][:] = world.agents.mind[3 * part : 3 * part + 3].T

    def review(self, is_held: Bools | None) -> None:
        """Once every state has been performed."""
        strikes: list[Strike] = []
        for mind, turn, is_free in self._turns(is_held) if self._minds else ():
            if mind.chooser and is_free.any():
                strikes += mind.chooser.review(turn.where(is_free))
        if strikes:
            settle(self._world, strikes, self._can_fall)

    def begin(self, rows: Ints, stacks: Ints) -> None:
        """A brain that is called remembers nothing of its last call."""
        for index, places in groups_of(self._mind[stacks]) if self._minds else ():
            layout = self._minds[index].layout
            self._world.agents.mind[layout.start : layout.stop, rows[places]] = 0

    def end(self, rows: Ints, stacks: Ints, depth: int) -> None:
        for index, places in groups_of(self._mind[stacks]) if self._minds else ():
            if chooser := self._minds[index].chooser:
                chooser.end(Call(self._world, self._world.agents, rows[places], depth))

    def stacks_of(self, call: Call, states: Ints) -> Ints:
        """Of other states in the brain that the callers have at their depth."""
        return self._first[self._level[call.depth, call.agents.state[call.rows]]] + states

    def _turns(self, is_held: Bools | None) -> Iterator[tuple[Mind, Turn, Bools]]:
        """With who of them may change state. Each level is looked at once the one above has had its turn."""
        world, agents = self._world, self._world.agents
        for depth, level in enumerate(self._level):
            stacks = level.take(agents.state)
            minds = self._mind.take(stacks)
            if world.is_locked.any():
                minds[~world.are_free()] = NONE
            for index, rows in groups_of(minds):
                rows, own = (
                    (every_row(len(rows)), stacks) if len(rows) == len(agents) else (rows, stacks[rows])
                )
                is_free = ~self._is_fixed.take(own)
                if is_held is not None and not depth:
                    is_free &= ~is_held[rows]
                has_returned = self._stops_at.take(take_rows(agents.state, rows)) == depth + 1
                turn = Turn(self._host, Call(world, agents, rows, depth), self._state.take(own), has_returned)
                yield self._minds[index], turn, is_free
