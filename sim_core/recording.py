"""What a simulation leaves: arrays by frame and agent."""

import dataclasses
import functools
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from .arrays import Array, Bools, Floats, Ints

# What is stored of each agent on each frame, besides its recorded properties.
CHANNELS = {
    "alive": np.bool_,
    "offset": np.float32,  # x, y, z from the chunk's origin for that agent
    "heading": np.float32,
    "state": np.int32,
    "clip": np.int16,
    "phase": np.float32,
}


def property_channel(name: str) -> str:
    return f"property.{name}"


@dataclass(frozen=True, eq=False)
class Chunk:
    """Some consecutive frames of the agents that are in the shot on any of them."""

    agents: Ints  # rising
    origin: Floats  # agents x 3, in 64 bits: offsets stay precise however far out the set is
    channels: Mapping[str, Array]  # frames x agents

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
    _property_names: tuple[str, ...]
    _chunks: tuple[Chunk, ...]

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
    def properties(self) -> dict[str, Floats]:
        return {name: self._held(self._stored(property_channel(name))) for name in self._property_names}

    def _stored(self, channel: str) -> Array:
        like = self._chunks[0].channels[channel]
        frames = sum(chunk.frames for chunk in self._chunks)
        dense = np.zeros(
            (frames, len(self.emitter), *like.shape[2:]), float if channel == "offset" else like.dtype
        )
        first = 0
        for chunk in self._chunks:
            values = chunk.channels[channel]
            dense[first : first + chunk.frames, chunk.agents] = (
                values + chunk.origin if channel == "offset" else values
            )
            first += chunk.frames
        return dense

    def _held(self, dense: Array) -> Array:
        agents = np.flatnonzero(~self.alive.all(axis=0))
        alive = self.alive[:, agents]
        latest = np.maximum.accumulate(np.where(alive, np.arange(len(alive))[:, None], 0), axis=0)
        dense[:, agents] = dense[np.maximum(latest, alive.argmax(axis=0)), agents]
        return dense


def batches(recording: Recording, size: int) -> Iterator[Recording]:
    """The agents in order, `size` at a time, so that nobody needs the dense arrays of a whole crowd."""
    for first in range(0, len(recording.emitter), size):
        chunks = []
        for chunk in recording._chunks:
            part = slice(*np.searchsorted(chunk.agents, [first, first + size]))
            channels = {name: values[:, part] for name, values in chunk.channels.items()}
            chunks.append(Chunk(chunk.agents[part] - first, chunk.origin[part], channels))
        yield dataclasses.replace(
            recording,
            emitter=recording.emitter[first : first + size],
            birth_number=recording.birth_number[first : first + size],
            _chunks=tuple(chunks),
        )
