"""What the brains have done: which states and transitions were used, and for the debugger, when and why."""

import copy

import numpy as np

from ...base.arrays import Array, Ints
from ...base.columns import NONE
from ...base.errors import Problem
from ...recording.recording import Firings, Unused, agent_name
from ...world.world import World
from .program import Program, Way


class Journal:
    def __init__(self, program: Program, *, is_detailed: bool) -> None:
        self._program, self.is_detailed = program, is_detailed
        self._entered = np.zeros(len(program.directory.stacks), bool)
        self._taken = np.zeros(len(program.ways), bool)
        # (tick, way, who, their values: see `Firings`)
        self._entries: list[tuple[int, int, Ints, Array]] = []
        self.overflows: dict[Problem, str] = {}  # the first of each

    def copy(self) -> "Journal":
        journal = copy.copy(self)
        journal._entered, journal._taken, journal._entries = (
            self._entered.copy(),
            self._taken.copy(),
            [*self._entries],
        )
        journal.overflows = dict(self.overflows)
        return journal

    def note_overflow(self, problem: Problem, world: World, rows: Ints) -> None:
        if problem not in self.overflows:
            agents, row = world.agents, rows[world.agents.entity[rows].argmin()]
            who = agent_name(world.scene.emitters[agents.emitter[row]].name, agents.number[row])
            self.overflows[problem] = f"{problem} It first happened on frame {world.frame}, to {who}."

    def note_entering(self, stacks: Ints) -> None:
        self._entered[stacks] = True

    def note_births(self, entities: Ints, tick: int) -> None:
        """What an agent did before it respawned explains nothing after."""
        if self.is_detailed and len(entities):
            self._entries.append(
                (tick - 1, NONE, entities.astype(np.int32), np.zeros((len(entities), 0), np.float32))
            )

    def note_transition(
        self,
        way: Way,
        rows: Ints,
        entities: Ints,
        tick: int,
        held: Ints,
        notes: list[tuple[int, Ints, Array]],
    ) -> None:
        self._taken[way.index] = True
        if not self.is_detailed:
            return
        values = np.full((len(rows), 1 + len(way.terms)), np.nan, np.float32)
        values[:, 0] = held
        for term, asked, answers in notes:
            if len(asked):
                places = np.searchsorted(asked, rows).clip(max=len(asked) - 1)
                was_asked = asked[places] == rows
                values[was_asked, 1 + term] = answers[places[was_asked]]
        self._entries.append((tick, way.index, entities.astype(np.int32), values))

    def unused(self) -> tuple[Unused, ...]:
        """Of the brains in use. An unused state stands for its transitions too."""
        stacks, ways = self._program.directory.stacks, self._program.ways
        entered = {
            (stacks[index].brain.name, stacks[index].state.name) for index in np.flatnonzero(self._entered)
        }
        taken = {
            (ways[index].brain, ways[index].state, ways[index].number)
            for index in np.flatnonzero(self._taken)
        }
        found = []
        for (brain, name), state in {
            (each.brain.name, each.state.name): each.state for each in stacks
        }.items():
            if (brain, name) not in entered:
                found.append(Unused(brain, name, None, None))
                continue
            for number, way in enumerate(state.transitions, start=1):
                if (brain, name, number) not in taken:
                    found.append(Unused(brain, name, number, way.to))
        return tuple(found)

    def firings(self) -> Firings:
        entries = self._entries
        counts = [len(entities) for _, _, entities, _ in entries]
        return Firings(
            ways=[
                [way.brain, way.state, way.number, [[text, kind.value] for text, kind in way.terms]]
                for way in self._program.ways
            ],
            tick=np.repeat(np.array([tick for tick, *_ in entries], np.int32), counts),
            way=np.repeat(np.array([way for _, way, *_ in entries], np.int32), counts),
            entity=np.concatenate([np.zeros(0, np.int32), *(entities for _, _, entities, _ in entries)]),
            values=np.concatenate([np.zeros(0, np.float32), *(values.ravel() for *_, values in entries)]),
        )
