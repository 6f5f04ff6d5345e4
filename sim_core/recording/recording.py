"""What a simulation leaves: arrays by frame and agent."""

import dataclasses
import functools
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ..base.arrays import Array, Bools, Floats, Ints, Keys
from ..base.columns import NONE, name_in, type_in
from ..base.values import Type

# What is stored of each agent on each frame, besides its recorded properties.
CHANNELS: dict[str, Array] = {
    "alive": np.zeros(0, np.bool_),
    "offset": np.zeros((0, 3), np.float32),  # from the chunk's origin for that agent
    "heading": np.zeros(0, np.float32),
    "state": np.zeros(0, np.int32),
    "clip": np.zeros(0, np.int16),
    "phase": np.zeros(0, np.float32),
}
# Left out of a chunk in which they are all zero.
OCCASIONAL: dict[str, Array] = {
    "gesture": np.zeros(0, np.int16),  # the clip's index + 1
    "gesture_phase": np.zeros(0, np.float32),
    "gaze": np.zeros((0, 3), np.float32),
    "aloft": np.zeros(0, np.bool_),
    "pitch": np.zeros(0, np.float32),
    "roll": np.zeros(0, np.float32),
}


class AgentName(NamedTuple):
    emitter: str
    number: int  # its birth number

    def __str__(self) -> str:
        return f"{self.emitter} {self.number + 1:04}"


def property_channel(column: str) -> str:
    return f"property.{column}"


def agent_name(emitter: str, birth_number: int) -> str:
    return str(AgentName(emitter, birth_number))


class Unused(NamedTuple):
    """A state that no agent entered, or one of its transitions that none took."""

    brain: str
    state: str
    transition: int | None  # its number among the state's, from 1
    to: str | None

    def __str__(self) -> str:
        way = f', transition {self.transition} to "{self.to}"' if self.transition else ""
        return f'Brain "{self.brain}", state "{self.state}"{way}'


class Firings(NamedTuple):
    """Each transition that was taken, in order."""

    ways: list[Any]  # [brain, state, number, [[term, type], ...]] for each transition
    tick: Ints
    way: Ints  # an index into `ways`; NONE marks a respawning, and has no values
    entity: Ints
    values: Floats  # for each: how many of that priority held, then its terms' values; NaN if not needed


class Details(NamedTuple):
    """What only the debugger needs."""

    brains: Mapping[str, Any]  # their tables in a scene file
    emitter_brains: list[str]
    firings: Firings


class Legend(NamedTuple):
    """What the numbers in recorded properties stand for."""

    texts: list[str]
    fixtures: list[str]  # the names of the entities that are not agents
    entities: Ints  # each agent's entity number, rising


@dataclass(frozen=True, eq=False)
class Chunk:
    """Some consecutive frames of the agents that are in the shot on any of them."""

    agents: Ints  # rising
    origin: Floats  # agents x 3, in 64 bits: offsets stay precise however far out the set is
    # Frames x agents, and meaningless where an agent is not alive. One that never changes may be a read-only
    # view of a single row.
    channels: Mapping[str, Array]

    @property
    def frames(self) -> int:
        return len(self.channels["alive"])


@dataclass(frozen=True, eq=False, repr=False)
class Recording:
    """Arrays are frames x agents, and are built when first asked for.

    An agent keeps its index for the whole shot. While it is not `alive`, the other arrays hold its last
    values, or before its birth its first ones.
    """

    fps: float
    first_frame: int
    state_names: tuple[str, ...]
    clip_names: tuple[str, ...]
    emitter_names: tuple[str, ...]
    emitter: Ints  # for each agent, an index into `emitter_names`
    birth_number: Ints  # for each agent, which of its emitter's it is
    character_names: tuple[str, ...]
    character: Ints  # for each agent, an index into `character_names`, or -1
    size: Floats  # for each agent, times its character's height
    unused: tuple[Unused, ...]
    _keys: Keys  # for each agent, the root of its random numbers
    _asked_for: tuple[str, ...]  # the columns that `record` names
    _columns: Mapping[str, list[int]]  # those that are recorded, each with the emitters whose agents have it
    _shared: Mapping[str, Array]  # by "owner.column": frames
    _legend: Legend
    _details: Details | None
    _chunks: tuple[Chunk, ...]

    @property
    def frames(self) -> int:
        return sum(chunk.frames for chunk in self._chunks)

    @functools.cached_property
    def alive(self) -> Bools:
        return self._stored("alive")

    @functools.cached_property
    def position(self) -> Floats:
        """frames x agents x 3, in metres."""
        return self._held(self._stored("offset"))

    @functools.cached_property
    def heading(self) -> Floats:
        """Radians anticlockwise from +X; it runs on past a full turn."""
        return self._held(self._stored("heading"))

    @functools.cached_property
    def pitch(self) -> Floats:
        """Radians by which its nose is raised. A ball's runs on as it rolls."""
        return self._held(self._stored("pitch"))

    @functools.cached_property
    def roll(self) -> Floats:
        """Radians by which its left side is lowered."""
        return self._held(self._stored("roll"))

    @functools.cached_property
    def aloft(self) -> Bools:
        """It flies, swims or is a ball, rather than being on foot."""
        return self._held(self._stored("aloft"))

    @functools.cached_property
    def state(self) -> Ints:
        """An index into `state_names`."""
        return self._held(self._stored("state"))

    @functools.cached_property
    def clip(self) -> Ints:
        """An index into `clip_names`, or -1 for none."""
        return self._held(self._stored("clip"))

    @functools.cached_property
    def phase(self) -> Floats:
        """Cycles of the clip; the fraction is how far through it the agent is."""
        return self._held(self._stored("phase"))

    @functools.cached_property
    def gesture(self) -> Ints:
        """As `clip`, for the upper body."""
        return self._held(self._stored("gesture")) - 1

    @functools.cached_property
    def gesture_phase(self) -> Floats:
        return self._held(self._stored("gesture_phase"))

    @functools.cached_property
    def gaze(self) -> Floats:
        """frames x agents x 3: from its position to what it looks at, or zero."""
        return self._held(self._stored("gaze"))

    @functools.cached_property
    def properties(self) -> dict[str, Array]:
        """Those that `record` names. An entity is an index into `entity_names`, or -1."""
        return {name_in(column): self._column(column) for column in self._asked_for}

    @functools.cached_property
    def shared(self) -> dict[str, Array]:
        """By frame: the properties of the world and of brains, and those of entities that `record` names."""
        found = {}
        for key, values in self._shared.items():
            owner, _, column = key.rpartition(".")
            found[f"{owner}.{name_in(column)}"] = self._decoded(column, values)
        return found

    @functools.cached_property
    def entity_names(self) -> tuple[str, ...]:
        """The agents in order, then all other entities."""
        agents = zip(self.emitter.tolist(), self.birth_number.tolist(), strict=True)
        return (
            *(agent_name(self.emitter_names[emitter], number) for emitter, number in agents),
            *self._legend.fixtures,
        )

    def _column(self, column: str) -> Array:
        return self._decoded(column, self._held(self._stored(property_channel(column))))

    def _decoded(self, column: str, values: Array) -> Array:
        texts, fixtures, entities = self._legend
        if type_in(column) is Type.TEXT:
            return np.array(texts, object)[values]
        if type_in(column) is not Type.ENTITY:
            return values
        # The last entry serves NONE, and agents that are in no frame.
        index = np.full(max(len(fixtures), entities.max(initial=0) + 1) + 1, NONE, np.int32)
        index[: len(fixtures)] = len(entities) + np.arange(len(fixtures))
        index[entities] = np.arange(len(entities))
        return index[values.clip(NONE, len(index) - 1)]

    def _stored(self, channel: str) -> Array:
        like = OCCASIONAL[channel][None] if channel in OCCASIONAL else self._chunks[0].channels[channel]
        dense = np.zeros(
            (self.frames, len(self.emitter), *like.shape[2:]), float if channel == "offset" else like.dtype
        )
        if channel == "clip":  # An agent that a fix hides is in no chunk.
            dense[:] = NONE
        first = 0
        for chunk in self._chunks:
            values: Any = chunk.channels.get(channel, 0)
            dense[first : first + chunk.frames, chunk.agents] = (
                values + chunk.origin if channel == "offset" else values
            )
            first += chunk.frames
        return dense

    def _held(self, dense: Array) -> Array:
        agents = np.flatnonzero(~self.alive.all(axis=0))
        if not len(agents):
            return dense
        alive = self.alive[:, agents]
        latest = np.maximum.accumulate(np.where(alive, np.arange(len(alive))[:, None], 0), axis=0)
        dense[:, agents] = dense[np.maximum(latest, alive.argmax(axis=0)), agents]
        return dense


def batches(recording: Recording, size: int) -> Iterator[Recording]:
    """The agents in order, `size` at a time, so that nobody needs the dense arrays of a whole crowd."""
    for first in range(0, len(recording.emitter), size):
        yield part_of(recording, first, first + size)


def part_of(recording: Recording, first: int, stop: int) -> Recording:
    """Some of its agents. References to entities remain indices into the whole recording's names."""
    chunks = []
    for chunk in recording._chunks:
        part = slice(*np.searchsorted(chunk.agents, [first, stop]))
        channels = {name: values[:, part] for name, values in chunk.channels.items()}
        chunks.append(Chunk(chunk.agents[part] - first, chunk.origin[part], channels))
    return dataclasses.replace(
        recording,
        emitter=recording.emitter[first:stop],
        birth_number=recording.birth_number[first:stop],
        character=recording.character[first:stop],
        size=recording.size[first:stop],
        _keys=recording._keys[first:stop],
        _chunks=tuple(chunks),
    )
