"""Logs which states and transitions were used, and for the debugger, when and why each transition fired."""

import copy
import itertools

import numpy as np

from ...base.arrays import Array, Ints
from ...base.columns import NONE
from ...base.errors import Problem
from ...language.call import TermValues
from ...recording.recording import Firings, Unused, agent_name
from ...world.world import World
from .compiled_brains import CompiledBrains, CompiledTransition


class StateLog:
    def __init__(self, brains: CompiledBrains, *, is_detailed: bool) -> None:
        self._brains, self.is_detailed = brains, is_detailed
        self._entered = np.zeros(len(brains.entity_index.stacks), bool)
        self._taken = np.zeros(len(brains.transitions), bool)
        # (tick, transition, entities, their values: see `Firings`)
        self._entries: list[tuple[int, int, Ints, Array]] = []
        self.overflows: dict[Problem, str] = {}  # the message for the first time that each happened

    def copy(self) -> "StateLog":
        log = copy.copy(self)
        log._entered, log._taken = self._entered.copy(), self._taken.copy()
        log._entries, log.overflows = [*self._entries], dict(self.overflows)
        return log

    def note_overflow(self, problem: Problem, world: World, rows: Ints) -> None:
        """Records the frame on which an overflow first happens, and one agent that it happens to."""
        if problem not in self.overflows:
            agents, row = world.agents, rows[world.agents.entity[rows].argmin()]
            who = agent_name(world.scene.emitters[agents.emitter[row]].name, agents.birth_number[row])
            self.overflows[problem] = f"{problem} It first happened on frame {world.frame}, to {who}."

    def note_entering(self, stacks: Ints) -> None:
        self._entered[stacks] = True

    def note_births(self, entities: Ints, tick: int) -> None:
        """Marks respawns, because what an agent did before one explains nothing after it."""
        if self.is_detailed and len(entities):
            no_values = np.zeros((len(entities), 0), np.float32)
            self._entries.append((tick - 1, NONE, entities.astype(np.int32), no_values))

    def note_transition(
        self, transition: CompiledTransition, world: World, rows: Ints, rivals: Ints, term_values: TermValues
    ) -> None:
        """Logs that agents took a transition. `rivals` is how many of its priority held for each."""
        self._taken[transition.index] = True
        if not self.is_detailed:
            return
        values = np.full((len(rows), 1 + len(transition.terms)), np.nan, np.float32)
        values[:, 0] = rivals
        for term, asked, answers in term_values:
            if len(asked):
                indices = np.searchsorted(asked, rows).clip(max=len(asked) - 1)
                was_asked = asked[indices] == rows
                values[was_asked, 1 + term] = answers[indices[was_asked]]
        entities = world.agents.entity[rows].astype(np.int32)
        self._entries.append((world.tick, transition.index, entities, values))

    def unused(self) -> tuple[Unused, ...]:
        """Returns the states and transitions that no agent used. A state stands for its transitions too."""
        stacks, transitions = self._brains.entity_index.stacks, self._brains.transitions
        names = [(stack.brain.name, stack.state.name) for stack in stacks]
        entered = set(itertools.compress(names, self._entered))
        fired = itertools.compress(transitions, self._taken)
        taken = {(transition.brain, transition.state, transition.number) for transition in fired}
        unused = []
        for (brain, name), state in dict(zip(names, (stack.state for stack in stacks), strict=True)).items():
            if (brain, name) not in entered:
                unused.append(Unused(brain, name, None, None))
                continue
            for number, written in enumerate(state.transitions, start=1):
                if (brain, name, number) not in taken:
                    unused.append(Unused(brain, name, number, written.to))
        return tuple(unused)

    def firings(self) -> Firings:
        """Returns the logged transitions as the arrays that a recording stores."""
        entries = self._entries
        counts = [len(entities) for _, _, entities, _ in entries]
        return Firings(
            transitions=[
                [entry.brain, entry.state, entry.number, [[text, kind.value] for text, kind in entry.terms]]
                for entry in self._brains.transitions
            ],
            tick=np.repeat(np.array([tick for tick, *_ in entries], np.int32), counts),
            transition=np.repeat(np.array([index for _, index, *_ in entries], np.int32), counts),
            entity=np.concatenate([np.zeros(0, np.int32), *(entities for _, _, entities, _ in entries)]),
            values=np.concatenate([np.zeros(0, np.float32), *(values.ravel() for *_, values in entries)]),
        )
