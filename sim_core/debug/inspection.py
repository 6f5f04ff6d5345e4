"""The debugger's view of a recording: what one agent was doing on a frame, and why."""

import functools
import math
from dataclasses import dataclass
from typing import Any, NamedTuple, cast

import numpy as np

from ..agents.bookkeeping import mind_traces, traced_in
from ..base.arrays import Array
from ..base.clock import DT, SLACK, tick_at
from ..base.columns import NONE, column_for, name_in, type_in
from ..base.errors import HanibalError, suggestion
from ..base.values import Property, Type
from ..brains.common.memory_layout import HAS_BEGUN
from ..brains.decision.memory_allocation import layouts_of, width_of
from ..recording.recording import Details, Recording, agent_name, part_of
from ..scene.sub_brains import agent_properties
from ..scene_file.brains.brain import read_brain
from ..scene_file.common.table import Table
from .reasoning import Reasoning, reasoning_in


class Level(NamedTuple):
    brain: str
    state: str


@dataclass(frozen=True)
class Fired:
    """A transition that was taken."""

    frame: int  # the first that shows the new state
    brain: str
    state: str
    number: int  # among its state's transitions, from 1
    to: str
    when: tuple[str, ...]
    values: dict[str, Any]  # what the parts of its conditions came to, as far as they were needed
    priority: float
    rivals: int  # others of that priority that held too, and lost the draw
    on_return: bool  # it waited for a called brain to stop


@dataclass(frozen=True)
class Inspection:
    name: str
    alive: bool
    state: str
    stack: tuple[Level, ...]  # the outermost first
    clip: str | None
    properties: dict[str, Any]  # an entity is given by its name, or None
    shared: dict[str, Any]  # the same of the world, brains and entities, as "owner.name"
    fired: tuple[Fired, ...]  # those of the latest tick in which any did, in order
    reasoning: tuple[Reasoning, ...] = ()  # of each brain in the stack with goals, behaviours or fuzzy rules


def inspect_agent(recording: Recording, agent: int, frame: int) -> Inspection:
    """Frames are numbered as the scene's are. The recording must have been made with `debug`."""
    return history_of(recording, agent).on(frame)


@functools.lru_cache(maxsize=1)
def history_of(recording: Recording, agent: int) -> "History":
    return History(recording, agent)


class History:
    """One agent's part of a recording."""

    def __init__(self, recording: Recording, agent: int) -> None:
        details = details_of(recording)
        self._whole, self.own = recording, one_agent(recording, agent)
        emitter = recording.emitter[agent]
        self._name = agent_name(recording.emitter_names[emitter], recording.birth_number[agent])
        self.brains = {name: read_brain(name, Table(table)) for name, table in details.brains.items()}
        self._root = details.emitter_brains[emitter]
        self.declared = agent_properties(self.brains, self._root)
        references = {
            name: Property(Type.ENTITY, "") for name in ("goal", "spawner") if name not in self.declared
        }
        self.columns = {
            name: self.own._column(column_for(name, declared.type))[:, 0]
            for name, declared in (self.declared | references).items()
            # An earlier version did not record the built-in properties that have come since.
            if column_for(name, declared.type) in recording._columns
        }
        of_mind = mind_traces(width_of(self.brains, self._root, is_explained=True))
        is_kept = of_mind and emitter in recording._columns.get(of_mind[0], ())
        self._mind = np.hstack([self.own._column(column)[:, 0] for column in of_mind]) if is_kept else None
        self.traces = {
            name: self.own._column(column)[:, 0]
            for column, emitters in recording._columns.items()
            if (name := traced_in(column)) and emitter in emitters and column not in of_mind
        }
        self._types = {name: declared.type for name, declared in (self.declared | references).items()}
        self._firings = firings = details.firings
        widths = np.array([*(1 + len(terms) for *_, terms in firings.ways), 0])[firings.way]
        self._entries = np.flatnonzero(firings.entity == recording._legend.entities[agent])
        self._value_starts = (np.cumsum(widths) - widths)[self._entries]

    def on(self, frame: int) -> Inspection:
        own = self.own
        row = row_of(own, frame)
        state, clip = own.state_names[own.state[row, 0]], own.clip[row, 0]
        stack, brain = [], self.brains[self._root]
        names = state.split("/")
        while names:
            # A behaviour's step has two parts to its name.
            has_step = any(each.name == "/".join(names[:2]) for each in brain.states)
            name, names = "/".join(names[: 1 + has_step]), names[1 + has_step :]
            stack.append(Level(brain.name, name))
            # A locked crowd may be in a state that its brain no longer has.
            called = next((each.brain for each in brain.states if each.name == name), None)
            brain = self.brains.get(called or "", brain)
        return Inspection(
            name=self._name,
            alive=bool(own.alive[row, 0]),
            state=state,
            stack=tuple(stack),
            clip=None if clip == NONE else own.clip_names[clip],
            properties={
                name: plain_value(self._whole, self._types[name], values[row])
                for name, values in self.columns.items()
            },
            shared={
                name: plain_value(self._whole, type_in(key.rpartition(".")[2]), values[row])
                for key, (name, values) in zip(self._whole._shared, self._whole.shared.items(), strict=True)
            },
            fired=self._fired_before(tick_at(row / own.fps)),
            reasoning=self._reasoning(stack, row),
        )

    def _reasoning(self, stack: list[Level], row: int) -> tuple[Reasoning, ...]:
        if self._mind is None:
            return ()
        layouts = layouts_of(self.brains, self._root, is_explained=True)

        def name_of(entity: int) -> str | None:
            index = self._whole._decoded(column_for("", Type.ENTITY), np.array([entity]))[0]
            return cast(str | None, plain_value(self._whole, Type.ENTITY, index))

        return tuple(
            reasoning_in(brain, layout, self._mind[row], tick_at(row / self.own.fps), name_of)
            for brain in (self.brains[level.brain] for level in stack)
            if (layout := layouts.get(brain.name))
            and (brain.agenda or brain.expert or brain.selector)
            and self._mind[row, layout.start + HAS_BEGUN]
        )

    def _fired_before(self, tick: int) -> tuple[Fired, ...]:
        ticks, ways = self._firings.tick[self._entries], self._firings.way[self._entries]
        latest = ticks[ticks < tick].max(initial=np.iinfo(np.int32).min)
        return tuple(map(self._fired, np.flatnonzero((ticks == latest) & (ways != NONE)).tolist()))

    def _fired(self, place: int) -> Fired:
        recording, entry, start = self._whole, self._entries[place], self._value_starts[place]
        brain, name, number, terms = self._firings.ways[self._firings.way[entry]]
        state = next(each for each in self.brains[brain].states if each.name == name)
        way = state.transitions[number - 1]
        held, *values = self._firings.values[start : start + 1 + len(terms)]
        found = {}
        for (text, type_name), value in zip(terms, values, strict=True):
            if not math.isnan(value):
                kind = Type(type_name)
                stored = np.array([value], {Type.NUMBER: np.float32, Type.BOOLEAN: bool}.get(kind, int))
                found[text] = plain_value(
                    recording, kind, recording._decoded(column_for("", kind), stored)[0]
                )
        shown = math.ceil((int(self._firings.tick[entry]) + 1 - SLACK) * DT * recording.fps)
        return Fired(
            frame=recording.first_frame + shown,
            brain=brain,
            state=name,
            number=number,
            to=way.to,
            when=way.when,
            values=found,
            priority=way.priority,
            rivals=int(held) - 1,
            on_return=bool(state.brain) and not way.interrupt,
        )


def details_of(recording: Recording) -> Details:
    if recording._details is None:
        raise HanibalError("This recording holds nothing for the debugger. Simulate with debug=True.")
    return recording._details


def row_of(recording: Recording, frame: int) -> int:
    """Outside the recording, its nearest frame."""
    return min(max(int(frame) - recording.first_frame, 0), recording.frames - 1)


def plain_value(recording: Recording, kind: Type, value: Any) -> Any:
    """One recorded value, as Python has it."""
    if kind is Type.ENTITY:
        return None if value == NONE else recording.entity_names[value]
    if kind is Type.NUMBER:
        return float(str(value))  # without the noise of its 32 bits
    return value if kind is Type.TEXT else value.tolist()


def one_agent(recording: Recording, agent: int) -> Recording:
    count = len(recording.emitter)
    if not 0 <= agent < count:
        hint = (
            f"Choose from 0 to {count - 1:,}." if count else "Nobody was in the shot: check the start frames."
        )
        raise HanibalError(f"There is no agent {agent}. {hint}")
    return part_of(recording, agent, agent + 1)


def recorded_columns(recording: Recording) -> dict[str, str]:
    """Of agent properties, by name. Of two with one name, the first."""
    columns: dict[str, str] = {}
    for column in (column for column in recording._columns if not traced_in(column)):
        columns.setdefault(name_in(column), column)
    return columns


def recorded_column(recording: Recording, name: str) -> str:
    """The column of an agent property."""
    columns = recorded_columns(recording)
    if name in recording.shared and name not in columns:
        raise HanibalError(f'"{name}" is the same for all agents. Choose a property of their own.')
    if name not in columns:
        known = [*columns, *recording.shared]
        hint = suggestion(name, known) if known else ""
        remedy = "" if recording._details else 'Name it in the scene\'s "record".'
        raise HanibalError(" ".join(filter(None, [f'"{name}" was not recorded.', hint, remedy])))
    return columns[name]


def values_of(recording: Recording, name: str) -> Array:
    """frames x agents, also of a property that only the debugger has kept."""
    return recording._column(recorded_column(recording, name))
