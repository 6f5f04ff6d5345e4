"""The debugger's view of a recording: what one agent was doing on a frame, and why."""

import functools
import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ..agents.traces import brain_memory_columns, trace_name_of
from ..base.arrays import Array
from ..base.clock import DT, TICK_EPSILON, tick_at
from ..base.columns import NONE, property_column, property_name_of
from ..base.errors import HanibalError, suggest_name
from ..base.values import Type
from ..brains.common.memory_layout import HAS_BEGUN
from ..brains.decision.memory_allocation import memory_layouts, memory_width
from ..recording.recording import DebugDetails, Recording, agent_name, slice_agents
from ..scene.sub_brains import agent_properties
from ..scene_file.brains.brain import read_brain
from ..scene_file.common.table import Table
from .reasoning import Reasoning, reasoning_in


class Level(NamedTuple):
    """One level of an agent's call stack."""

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
    """What one agent was doing on one frame."""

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
    """Returns what an agent was doing on one of the scene's frames. It needs a recording with `debug`."""
    return history_of(recording, agent).inspect(frame)


@functools.lru_cache(maxsize=1)
def history_of(recording: Recording, agent: int) -> "AgentHistory":
    return AgentHistory(recording, agent)


class AgentHistory:
    """One agent's part of a debug recording, unpacked so that any frame can be inspected quickly."""

    def __init__(self, recording: Recording, agent: int) -> None:
        details = details_of(recording)
        self._whole, self.alone = recording, one_agent(recording, agent)
        emitter = recording.emitter[agent]
        self._name = agent_name(recording.emitter_names[emitter], recording.birth_number[agent])
        self.brains = {name: read_brain(name, Table(table)) for name, table in details.brains.items()}
        self._root = details.emitter_brains[emitter]
        self.declared = agent_properties(self.brains, self._root)
        self._types = {name: declared.type for name, declared in self.declared.items()}
        self._types |= {name: Type.ENTITY for name in ("goal", "spawner") if name not in self.declared}
        self.columns = {
            name: self.alone.column(property_column(name, kind))[:, 0]
            for name, kind in self._types.items()
            # An earlier version did not record the built-in properties that have come since.
            if property_column(name, kind) in recording.storage.columns
        }
        memory_columns = brain_memory_columns(memory_width(self.brains, self._root, is_explained=True))
        self._memory: Array | None = None
        if memory_columns and emitter in recording.storage.columns.get(memory_columns[0], ()):
            self._memory = np.hstack([self.alone.column(column)[:, 0] for column in memory_columns])
        self.traces = {
            name: self.alone.column(column)[:, 0]
            for column, emitters in recording.storage.columns.items()
            if (name := trace_name_of(column)) and emitter in emitters and column not in memory_columns
        }
        self._firings = firings = details.firings
        widths = firings.value_counts()
        self._entries = np.flatnonzero(firings.entity == recording.storage.legend.entities[agent])
        self._value_starts = (np.cumsum(widths) - widths)[self._entries]

    def inspect(self, frame: int) -> Inspection:
        """Returns the agent's state, clip, properties, past transitions and reasoning on this frame."""
        alone = self.alone
        row = frame_index(alone, frame)
        state, clip = alone.state_names[alone.state[row, 0]], alone.clip[row, 0]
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
        shared_types = self._whole.storage.shared_types()
        return Inspection(
            name=self._name,
            alive=bool(alone.alive[row, 0]),
            state=state,
            stack=tuple(stack),
            clip=None if clip == NONE else alone.clip_names[clip],
            properties={
                name: plain_value(self._whole, self._types[name], values[row])
                for name, values in self.columns.items()
            },
            shared={
                name: plain_value(self._whole, kind, values[row])
                for kind, (name, values) in zip(shared_types, self._whole.shared.items(), strict=True)
            },
            fired=self._fired_before(tick_at(row / alone.fps)),
            reasoning=self._reasoning(stack, row),
        )

    def _reasoning(self, stack: list[Level], row: int) -> tuple[Reasoning, ...]:
        """Explains each brain in the stack that has begun to decide by goals, behaviours or fuzzy rules."""
        if self._memory is None:
            return ()
        layouts = memory_layouts(self.brains, self._root, is_explained=True)
        name_of = functools.partial(self._decoded, Type.ENTITY)
        return tuple(
            reasoning_in(brain, layout, self._memory[row], tick_at(row / self.alone.fps), name_of)
            for brain in (self.brains[level.brain] for level in stack)
            if (layout := layouts.get(brain.name))
            and (brain.agenda or brain.expert or brain.selector)
            and self._memory[row, layout.start + HAS_BEGUN]
        )

    def _decoded(self, kind: Type, value: float) -> Any:
        """Returns the plain value that a logged number stands for."""
        stored = np.array([value], {Type.NUMBER: np.float32, Type.BOOLEAN: bool}.get(kind, int))
        return plain_value(self._whole, kind, self._whole.storage.legend.decode(kind, stored)[0])

    def _fired_before(self, tick: int) -> tuple[Fired, ...]:
        """Returns the transitions of the latest tick before this one in which the agent took any."""
        ticks, transitions = self._firings.tick[self._entries], self._firings.transition[self._entries]
        latest = ticks[ticks < tick].max(initial=np.iinfo(np.int32).min)
        return tuple(
            map(self._fired_transition, np.flatnonzero((ticks == latest) & (transitions != NONE)).tolist())
        )

    def _fired_transition(self, index: int) -> Fired:
        recording, entry, start = self._whole, self._entries[index], self._value_starts[index]
        brain, name, number, terms = self._firings.transitions[self._firings.transition[entry]]
        state = next(each for each in self.brains[brain].states if each.name == name)
        transition = state.transitions[number - 1]
        holding, *values = self._firings.values[start : start + 1 + len(terms)]
        found = {}
        for (text, type_name), value in zip(terms, values, strict=True):
            if not math.isnan(value):
                found[text] = self._decoded(Type(type_name), value)
        shown = math.ceil((int(self._firings.tick[entry]) + 1 - TICK_EPSILON) * DT * recording.fps)
        return Fired(
            frame=recording.first_frame + shown,
            brain=brain,
            state=name,
            number=number,
            to=transition.to,
            when=transition.when,
            values=found,
            priority=transition.priority,
            rivals=int(holding) - 1,
            on_return=bool(state.brain) and not transition.interrupt,
        )


def details_of(recording: Recording) -> DebugDetails:
    """Returns what a recording holds for the debugger, and raises if it was made without `debug`."""
    if recording.storage.details is None:
        raise HanibalError("This recording holds nothing for the debugger. Simulate with debug=True.")
    return recording.storage.details


def frame_index(recording: Recording, frame: int) -> int:
    """Returns a frame's index in the recording's arrays, or that of the nearest frame that it has."""
    return min(max(int(frame) - recording.first_frame, 0), recording.frames - 1)


def plain_value(recording: Recording, kind: Type, value: Any) -> Any:
    """Returns one recorded value as plain Python, with an entity as its name or None."""
    if kind is Type.ENTITY:
        return None if value == NONE else recording.entity_names[value]
    if kind is Type.NUMBER:
        return float(str(value))  # without the noise of its 32 bits
    return value if kind is Type.TEXT else value.tolist()


def one_agent(recording: Recording, agent: int) -> Recording:
    """Returns the recording of one agent alone, and raises if there is no such agent."""
    count = len(recording.emitter)
    if not 0 <= agent < count:
        nobody = "Nobody was in the shot: check the start frames."
        hint = f"Choose from 0 to {count - 1:,}." if count else nobody
        raise HanibalError(f"There is no agent {agent}. {hint}")
    return slice_agents(recording, agent, agent + 1)


def recorded_columns(recording: Recording) -> dict[str, str]:
    """Returns the column of each recorded agent property, by name. Of two with one name, the first."""
    columns: dict[str, str] = {}
    for column in (column for column in recording.storage.columns if not trace_name_of(column)):
        columns.setdefault(property_name_of(column), column)
    return columns


def recorded_column(recording: Recording, name: str) -> str:
    """Returns the column of an agent property, and raises if that was not recorded."""
    columns = recorded_columns(recording)
    if name in recording.shared and name not in columns:
        raise HanibalError(f'"{name}" is the same for all agents. Choose a property of their own.')
    if name not in columns:
        known = [*columns, *recording.shared]
        hint = suggest_name(name, known) if known else ""
        remedy = "" if recording.storage.details else 'Name it in the scene\'s "record".'
        raise HanibalError(" ".join(filter(None, [f'"{name}" was not recorded.', hint, remedy])))
    return columns[name]


def recorded_values(recording: Recording, name: str) -> Array:
    """Returns a property as frames x agents, even one that only the debugger has kept."""
    return recording.column(recorded_column(recording, name))
