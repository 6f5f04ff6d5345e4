"""The `Recording` that a simulation leaves, and the `Storage` from which it builds its arrays."""

import dataclasses
import functools
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np

from ..base.arrays import Array, Bools, Floats, Ints, RandomKeys
from ..base.columns import NONE, property_name_of, property_type_of
from ..base.values import Type
from .channels import OPTIONAL_CHANNELS
from .falls import Fall, falls_among
from .modes import MODE_NAMES, Support, is_aloft, named_modes
from .transitions import ClipTransitions


class AgentName(NamedTuple):
    emitter: str
    number: int  # its birth number

    def __str__(self) -> str:
        return f"{self.emitter} {self.number + 1:04}"


def property_channel(column: str) -> str:
    """Returns the name under which a chunk stores a property's column."""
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
        detail = f', transition {self.transition} to "{self.to}"' if self.transition else ""
        return f'Brain "{self.brain}", state "{self.state}"{detail}'


class Firings(NamedTuple):
    """The log of every transition that was taken, in order."""

    transitions: list[Any]  # as in the file's header: [brain, state, number, [[term, type], ...]] for each
    tick: Ints
    transition: Ints  # an index into that list; NONE marks a respawning, and has no values
    entity: Ints
    values: Floats  # for each: how many of that priority held, then its terms' values; NaN if not needed

    def value_counts(self) -> Ints:
        """Returns how many of `values` belong to each entry."""
        return np.array([*(1 + len(terms) for *_, terms in self.transitions), 0])[self.transition]


class DebugDetails(NamedTuple):
    """What only the debugger needs."""

    brains: Mapping[str, Any]  # their tables in a scene file
    emitter_brains: list[str]
    firings: Firings


class Legend(NamedTuple):
    """What the numbers in recorded properties stand for."""

    texts: list[str]
    static_entities: list[str]  # the names of the entities that are not agents
    entities: Ints  # each agent's entity number, rising

    def decode(self, kind: Type, values: Array) -> Array:
        """Returns stored values with texts as strings, and entities as indices into `entity_names`."""
        if kind is Type.TEXT:
            return np.array(self.texts, object)[values]
        if kind is not Type.ENTITY:
            return values
        static_count, agents = len(self.static_entities), self.entities
        # The last entry serves NONE, and agents that are in no frame.
        index = np.full(max(static_count, agents.max(initial=0) + 1) + 1, NONE, np.int32)
        index[:static_count] = len(agents) + np.arange(static_count)
        index[agents] = np.arange(len(agents))
        return index[values.clip(NONE, len(index) - 1)]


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
        """The number of frames in the chunk."""
        return len(self.channels["alive"])


@dataclass(frozen=True, eq=False, repr=False)
class Storage:
    """A recording as it is kept, for code that cannot afford a whole crowd's arrays. It is not public."""

    chunks: tuple[Chunk, ...]
    columns: Mapping[str, list[int]]  # the recorded ones, each with the emitters whose agents have it
    requested_columns: tuple[str, ...]  # those of them that the scene's `record` names
    shared: Mapping[str, Array]  # static entities' properties by frame, under "owner.column"
    legend: Legend
    details: DebugDetails | None
    transitions: ClipTransitions | None = None  # None until they are decided
    falls: tuple[Fall, ...] = ()  # by agent, and then by frame

    def has_channel(self, name: str) -> bool:
        """Returns whether any chunk stores one of the optional channels, such as "gesture"."""
        return any(name in chunk.channels for chunk in self.chunks)

    def shared_types(self) -> list[Type]:
        """Returns the type of each entry of `shared`, in order."""
        return [property_type_of(key.rpartition(".")[2]) for key in self.shared]


def _channel_property(channel: str, doc: str) -> functools.cached_property[Array]:
    """Returns a property of `Recording` that builds a stored channel on first use."""
    built = functools.cached_property(lambda recording: recording.channel(channel))
    built.__doc__ = doc
    return built


@dataclass(frozen=True, eq=False, repr=False)
class Recording:
    """What every agent did on every frame. Arrays are frames x agents, and are built on first use.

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
    random_keys: RandomKeys  # for each agent, what seeds its random numbers
    supports: tuple[Support, ...]
    storage: Storage

    mode_names: ClassVar[tuple[str, ...]] = MODE_NAMES

    position = _channel_property("offset", "frames x agents x 3, in metres.")
    heading = _channel_property("heading", "Radians anticlockwise from +X; it runs on past a full turn.")
    pitch = _channel_property("pitch", "Radians by which its nose is raised. A ball's runs on as it rolls.")
    roll = _channel_property("roll", "Radians by which its left side is lowered.")
    state = _channel_property("state", "An index into `state_names`.")
    clip = _channel_property("clip", "An index into `clip_names`, or -1 for none.")
    phase = _channel_property("phase", "Cycles of the clip; the fraction is how far through it the agent is.")
    gesture_phase = _channel_property("gesture_phase", "Cycles of the gesture, as `phase` is of the clip.")
    blend = _channel_property("blend", "Seconds that a brain asks a change of clip to take; 0 for the usual.")
    seat = _channel_property(
        "seat", "frames x agents x 3: its seat's height, and how far ahead it sits and stands."
    )
    squeeze = _channel_property(
        "squeeze", "How tight a gap it passes through, up to 100; negative on its right."
    )
    ride = _channel_property("ride", "frames x agents x 7: how firmly it sits on a mount, and where.")
    reach = _channel_property("reach", "frames x agents x 7: how it holds an item, and where it reaches.")
    gaze = _channel_property("gaze", "frames x agents x 3: from its position to what it looks at, or zero.")

    @property
    def frames(self) -> int:
        """The number of frames recorded."""
        return sum(chunk.frames for chunk in self.storage.chunks)

    @functools.cached_property
    def alive(self) -> Bools:
        """Whether each agent is in the shot on each frame, as frames x agents."""
        return self._unpacked("alive")

    @functools.cached_property
    def gesture(self) -> Ints:
        """The clip that the upper body plays: an index into `clip_names`, or -1 for none."""
        return self.channel("gesture") - 1

    @functools.cached_property
    def mode(self) -> Ints:
        """How each agent moves: an index into `mode_names`."""
        return named_modes(self.channel("mode"))

    @functools.cached_property
    def aloft(self) -> Bools:
        """Whether it flies, swims, is limp or is a ball, rather than being on foot."""
        return is_aloft(self.channel("mode"))

    @functools.cached_property
    def support(self) -> Ints:
        """What each agent stands on or is attached to: an index into `supports`, or -1 for the world."""
        return self.channel("support") - 1

    @property
    def transitions(self) -> ClipTransitions | None:
        """Every blend from one clip to the next. A file of format 1 or 2 has none, and gives None."""
        return self.storage.transitions

    @property
    def falls(self) -> tuple[Fall, ...]:
        """Each stretch of frames on which an agent is a ragdoll, with its poses."""
        return self.storage.falls

    @functools.cached_property
    def properties(self) -> dict[str, Array]:
        """The agents' properties that `record` names. An entity is an index into `entity_names`, or -1."""
        return {property_name_of(column): self.column(column) for column in self.storage.requested_columns}

    @functools.cached_property
    def shared(self) -> dict[str, Array]:
        """By frame: the properties of the world and of brains, and those of entities that `record` names."""
        found = {}
        for key, values in self.storage.shared.items():
            owner, _, column = key.rpartition(".")
            decoded = self.storage.legend.decode(property_type_of(column), values)
            found[f"{owner}.{property_name_of(column)}"] = decoded
        return found

    @functools.cached_property
    def entity_names(self) -> tuple[str, ...]:
        """The names of the agents in order, and then of all other entities."""
        agents = zip(self.emitter.tolist(), self.birth_number.tolist(), strict=True)
        names = (agent_name(self.emitter_names[emitter], number) for emitter, number in agents)
        return (*names, *self.storage.legend.static_entities)

    def channel(self, name: str) -> Array:
        """Builds a stored channel as frames x agents, with values held while an agent is not alive."""
        dense, agents = self._unpacked(name), np.flatnonzero(~self.alive.all(axis=0))
        if len(agents):
            alive = self.alive[:, agents]
            latest = np.maximum.accumulate(np.where(alive, np.arange(len(alive))[:, None], 0), axis=0)
            dense[:, agents] = dense[np.maximum(latest, alive.argmax(axis=0)), agents]
        return dense

    def column(self, column: str) -> Array:
        """Builds any of `storage.columns` as frames x agents, decoded as `properties` are."""
        return self.storage.legend.decode(property_type_of(column), self.channel(property_channel(column)))

    def with_storage(self, **changes: Any) -> "Recording":
        """Returns a recording with some fields of its storage replaced, and no array built yet."""
        return dataclasses.replace(self, storage=dataclasses.replace(self.storage, **changes))

    def _unpacked(self, name: str) -> Array:
        """Copies a channel out of the chunks. It is meaningless where an agent is not alive."""
        chunks = self.storage.chunks
        like = OPTIONAL_CHANNELS[name][None] if name in OPTIONAL_CHANNELS else chunks[0].channels[name]
        shape = (self.frames, len(self.emitter), *like.shape[2:])
        dense = np.zeros(shape, float if name == "offset" else like.dtype)
        if name == "clip":  # An agent that a fix hides is in no chunk.
            dense[:] = NONE
        first = 0
        for chunk in chunks:
            frames = slice(first, first + chunk.frames)
            values: Array | int = chunk.channels.get(name, 0)
            dense[frames, chunk.agents] = values + chunk.origin if name == "offset" else values
            first += chunk.frames
        return dense


def agent_batches(recording: Recording, size: int) -> Iterator[Recording]:
    """Yields the agents in order, `size` at a time, so that nobody needs the arrays of a whole crowd."""
    for first in range(0, len(recording.emitter), size):
        yield slice_agents(recording, first, first + size)


def slice_agents(recording: Recording, first: int, stop: int) -> Recording:
    """Returns a view of a range of agents. Entities remain indices into the whole recording's names."""
    chunks = []
    for chunk in recording.storage.chunks:
        part = slice(*np.searchsorted(chunk.agents, [first, stop]))
        channels = {name: values[:, part] for name, values in chunk.channels.items()}
        chunks.append(Chunk(chunk.agents[part] - first, chunk.origin[part], channels))
    return _subset_of_agents(recording, slice(first, stop), chunks)


def select_agents(recording: Recording, agents: Ints) -> Recording:
    """Returns a copy of some agents, given in rising order. Entities stay as in `slice_agents`."""
    chunks = []
    for chunk in recording.storage.chunks:
        columns = np.flatnonzero(np.isin(chunk.agents, agents))
        channels = {name: values[:, columns] for name, values in chunk.channels.items()}
        chunks.append(Chunk(np.searchsorted(agents, chunk.agents[columns]), chunk.origin[columns], channels))
    return _subset_of_agents(recording, agents, chunks)


def _subset_of_agents(recording: Recording, agents: Ints | slice, chunks: list[Chunk]) -> Recording:
    kept = np.arange(len(recording.emitter))[agents]
    if transitions := recording.storage.transitions:
        transitions = transitions.subset(np.isin(transitions.agent, kept))
        transitions = transitions._replace(agent=np.searchsorted(kept, transitions.agent).astype(np.int32))
    return dataclasses.replace(
        recording.with_storage(
            chunks=tuple(chunks), transitions=transitions, falls=falls_among(recording.falls, kept)
        ),
        emitter=recording.emitter[agents],
        birth_number=recording.birth_number[agents],
        character=recording.character[agents],
        size=recording.size[agents],
        random_keys=recording.random_keys[agents],
    )
