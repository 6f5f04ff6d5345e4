"""Resamples ticks to frames, and packs the frames into a `Recording`."""

import copy
import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from .arrays import Array, Floats, Ints
from .recording import CHANNELS, Chunk, Recording, property_channel
from .scene.model import Scene
from .world.agents import Agents
from .world.clock import SLACK, TICK_RATE, tick_at

_CHUNK_FRAMES = 32


@dataclass(frozen=True)
class _Frame:
    identities: Ints
    lives: Ints
    position: Floats
    channels: dict[str, Array]


class Recorder:
    """A frame lies between two ticks: motion is interpolated, and the rest is as at the earlier one."""

    def __init__(self, scene: Scene, state_names: Sequence[str], clip_names: tuple[str, ...]) -> None:
        self._scene = scene
        self._clip_names = clip_names
        self._state_names = tuple(dict.fromkeys(state_names))
        self._name_of_state = np.array([self._state_names.index(name) for name in state_names], np.int32)
        # An agent's identity counts through the emitters in order.
        self._first_identity = np.cumsum([0, *(emitter.count for emitter in scene.emitters)])
        self.frames_done = 0
        self._chunks: tuple[Chunk, ...] = ()
        self._pending: tuple[_Frame, ...] = ()
        self._latest: _Frame | None = None
        self._before: _Frame | None = None

    def copy(self) -> "Recorder":
        # Nothing that it holds is ever changed in place.
        return copy.copy(self)

    def begin_tick(self, agents: Agents, tick: int) -> None:
        if self._is_due(tick):
            channels: dict[str, Array] = {
                "heading": agents.heading.astype(np.float32),
                "state": self._name_of_state[agents.state],
                "clip": agents.clip.astype(np.int16),
                "phase": agents.phase.astype(np.float32),
                **{
                    property_channel(name): agents.properties[name].astype(np.float32)
                    for name in self._scene.record
                },
            }
            identities = self._first_identity[agents.emitter] + agents.number
            self._before = _Frame(identities, agents.life, agents.position.copy(), channels)

    def end_tick(self, agents: Agents, tick: int) -> None:
        while self._before and self._is_due(tick):
            time = self.frames_done / self._scene.fps
            self._latest = self._frame_between(self._before, agents, time, time * TICK_RATE - tick)
            self._pending += (self._latest,)
            self.frames_done += 1
            if len(self._pending) == _CHUNK_FRAMES:
                self._chunks += (self._packed(self._pending),)
                self._pending = ()

    def recording(self) -> Recording:
        """The frames so far, of the agents that appear in any."""
        chunks = self._chunks + ((self._packed(self._pending),) if self._pending or not self._chunks else ())
        identities = np.unique(np.concatenate([chunk.agents for chunk in chunks]))
        emitter = np.searchsorted(self._first_identity, identities, side="right") - 1
        return Recording(
            fps=self._scene.fps,
            first_frame=self._scene.first_frame,
            state_names=self._state_names,
            clip_names=self._clip_names,
            emitter_names=tuple(emitter.name for emitter in self._scene.emitters),
            emitter=emitter,
            birth_number=identities - self._first_identity[emitter],
            _property_names=self._scene.record,
            _chunks=tuple(
                dataclasses.replace(chunk, agents=np.searchsorted(identities, chunk.agents))
                for chunk in chunks
            ),
        )

    def _is_due(self, tick: int) -> bool:
        return self.frames_done < self._scene.frames and tick_at(self.frames_done / self._scene.fps) == tick

    def _frame_between(self, before: _Frame, after: Agents, time: float, share: float) -> _Frame:
        position, channels = before.position, dict(before.channels)
        if share > SLACK:
            position = position + share * (after.position - position)
            for name, later in (("heading", after.heading), ("phase", after.phase)):
                channels[name] = (channels[name] + share * (later - channels[name])).astype(np.float32)
        shown = after.born <= time + SLACK / TICK_RATE
        if self._latest and after.life.any():
            # At a very low frame rate, a respawned agent would otherwise be seen to jump.
            life_shown = np.full(self._first_identity[-1], np.iinfo(np.int64).max)
            life_shown[self._latest.identities] = self._latest.lives
            shown &= before.lives <= life_shown[before.identities]
        if shown.all():
            return _Frame(before.identities, before.lives, position, channels)
        channels = {name: values[shown] for name, values in channels.items()}
        return _Frame(before.identities[shown], before.lives[shown], position[shown], channels)

    def _packed(self, frames: Sequence[_Frame]) -> Chunk:
        is_present = np.zeros(self._first_identity[-1], bool)
        for frame in frames:
            is_present[frame.identities] = True
        identities, column_of = np.flatnonzero(is_present), np.cumsum(is_present) - 1
        types = CHANNELS | {property_channel(name): np.float32 for name in self._scene.record}
        shape = (len(frames), len(identities))
        channels = {
            name: np.zeros((*shape, 3) if name == "offset" else shape, kind) for name, kind in types.items()
        }
        origin, has_origin = np.zeros((len(identities), 3)), np.zeros(len(identities), bool)
        for row, frame in enumerate(frames):
            # Where nobody came or went, a slice spares the scattered writes.
            columns = (
                slice(None) if np.array_equal(frame.identities, identities) else column_of[frame.identities]
            )
            new = np.flatnonzero(~has_origin[columns])
            origin[column_of[frame.identities[new]]] = frame.position[new]
            has_origin[columns] = channels["alive"][row, columns] = True
            channels["offset"][row, columns] = frame.position - origin[columns]
            for name, values in frame.channels.items():
                channels[name][row, columns] = values
        return Chunk(identities, origin, channels)
