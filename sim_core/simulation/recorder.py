"""Resamples ticks to frames, and packs the frames into a `Recording`."""

import copy
import dataclasses
from collections.abc import Sequence

import numpy as np

from ..agents.agents import Agents
from ..agents.entity_index import Directory
from ..base.arrays import Array, Ints
from ..base.clock import SLACK, TICK_RATE, tick_at
from ..base.columns import NONE, blank, type_in
from ..emitters.character_choice import cast_agents
from ..recording.chunks import Frame, chunk_of
from ..recording.recording import (
    CHANNELS,
    OCCASIONAL,
    Chunk,
    Details,
    Legend,
    Recording,
    Unused,
    property_channel,
)
from ..world.world import World
from .recorded_properties import what_to_keep

_CHUNK_FRAMES = 32


class Recorder:
    """A frame lies between two ticks: motion is interpolated, and the rest is as at the earlier one."""

    def __init__(self, world: World, *, keep_all: bool) -> None:
        directory = world.directory
        self._scene, self._clip_names = world.scene, world.playback.clips.names
        self._state_names = tuple(
            dict.fromkeys(stack.path for stack in directory.stacks if not stack.state.brain)
        )
        index_of = {name: index for index, name in enumerate(self._state_names)}
        self._name_of_state = np.array(
            [index_of.get(stack.path, NONE) for stack in directory.stacks], np.int32
        )
        self._kept = what_to_keep(directory, keep_all=keep_all)
        self._shared: tuple[tuple[Array, ...], ...] = ()  # by chunk, then as in `_kept.shared`
        self.frames_done = 0
        self._chunks: tuple[Chunk, ...] = ()
        self._pending: tuple[Frame, ...] = ()
        self._latest: Frame | None = None
        self._before: Frame | None = None

    def copy(self) -> "Recorder":
        # Nothing that it holds is ever changed in place.
        return copy.copy(self)

    def begin_tick(self, world: World) -> None:
        agents = world.agents
        if self._is_due(world.tick):
            channels: dict[str, Array] = {
                "heading": agents.heading.astype(np.float32),
                "state": self._name_of_state.take(agents.state),
                "clip": agents.clip.astype(np.int16),
                "phase": agents.phase.astype(np.float32),
                **{
                    property_channel(column): _narrowed(agents.properties[column])
                    for column in self._kept.columns
                },
            }
            if (agents.gesture != NONE).any():
                channels["gesture"] = (agents.gesture + 1).astype(np.int16)
                channels["gesture_phase"] = agents.gesture_phase.astype(np.float32)
            if agents.gaze.min(initial=0) < 0 or agents.gaze.max(initial=0) > 0:
                channels["gaze"] = agents.gaze.copy()
            if agents.has_bodies:
                channels["aloft"] = agents.is_aloft.copy()
                channels |= {name: getattr(agents, name).astype(np.float32) for name in ("pitch", "roll")}
            if self._before and self._before.identities is agents.entity:
                channels = _sharing(channels, self._before.channels)
            shared = [
                _narrowed(world.fixtures.properties[column][row]) for _, row, column in self._kept.shared
            ]
            self._before = Frame(agents.entity, agents.life, agents.position.copy(), channels, shared)

    def end_tick(self, agents: Agents, tick: int) -> None:
        while self._before and self._is_due(tick):
            time = self.frames_done / self._scene.fps
            self._latest = self._frame_between(self._before, agents, time, time * TICK_RATE - tick)
            self._pending += (self._latest,)
            self.frames_done += 1
            if len(self._pending) == _CHUNK_FRAMES:
                self._chunks += (self._packed(self._pending),)
                self._shared += (self._packed_shared(self._pending),)
                self._pending = ()

    def recording(self, world: World, unused: tuple[Unused, ...], details: Details | None) -> Recording:
        """The frames so far, of the agents that appear in any."""
        directory, chunks, shared = world.directory, self._chunks, self._shared
        if self._pending or not chunks:
            chunks, shared = (
                (*chunks, self._packed(self._pending)),
                (*shared, self._packed_shared(self._pending)),
            )
        identities = np.unique(np.concatenate([chunk.agents for chunk in chunks]))
        emitter, birth_number = _origins(directory, world.spawned, identities)
        keys = world.keys_of(identities)
        casting = cast_agents(self._scene, emitter, keys)
        return Recording(
            fps=self._scene.fps,
            first_frame=self._scene.first_frame,
            state_names=self._state_names,
            clip_names=self._clip_names,
            emitter_names=tuple(emitter.name for emitter in self._scene.emitters),
            emitter=emitter,
            birth_number=birth_number,
            character_names=tuple(self._scene.characters),
            character=casting.character,
            size=casting.size,
            unused=unused,
            _keys=keys,
            _asked_for=self._kept.asked_for,
            _columns=self._kept.columns,
            _shared={
                f"{owner}.{column}": np.concatenate([parts[number] for parts in shared])
                for number, (owner, _, column) in enumerate(self._kept.shared)
            },
            _legend=Legend(
                list(directory.texts.codes), [each.name for each in directory.fixtures], identities
            ),
            _details=details,
            _chunks=tuple(
                dataclasses.replace(chunk, agents=np.searchsorted(identities, chunk.agents))
                for chunk in chunks
            ),
        )

    def _is_due(self, tick: int) -> bool:
        return self.frames_done < self._scene.frames and tick_at(self.frames_done / self._scene.fps) == tick

    def _frame_between(self, before: Frame, after: Agents, time: float, share: float) -> Frame:
        position, channels = before.position, dict(before.channels)
        if share > SLACK:
            position = position + share * (after.position - position)
            for name in channels.keys() & {"heading", "pitch", "roll", "phase", "gesture_phase"}:
                later = getattr(after, name)
                channels[name] = (channels[name] + share * (later - channels[name])).astype(np.float32)
        shown = after.born <= time + SLACK / TICK_RATE
        if self._latest and after.life.any():
            # At a very low frame rate, a respawned agent would otherwise be seen to jump.
            life_shown = np.full(
                max(self._latest.identities.max(initial=0), before.identities.max()) + 1,
                np.iinfo(np.int64).max,
            )
            life_shown[self._latest.identities] = self._latest.lives
            shown &= before.lives <= life_shown[before.identities]
        if shown.all():
            return Frame(before.identities, before.lives, position, channels, before.shared)
        channels = {name: values[shown] for name, values in channels.items()}
        return Frame(before.identities[shown], before.lives[shown], position[shown], channels, before.shared)

    def _packed(self, frames: Sequence[Frame]) -> Chunk:
        in_use = (name for name in OCCASIONAL if any(name in frame.channels for frame in frames))
        like = CHANNELS | {name: OCCASIONAL[name] for name in in_use}
        like |= {property_channel(column): _no_values(column) for column in self._kept.columns}
        return chunk_of(frames, like)

    def _packed_shared(self, frames: Sequence[Frame]) -> tuple[Array, ...]:
        return tuple(
            np.concatenate([_no_values(column), *(frame.shared[number][None] for frame in frames)])
            for number, (_, _, column) in enumerate(self._kept.shared)
        )


def _sharing(channels: dict[str, Array], earlier: dict[str, Array]) -> dict[str, Array]:
    """With the earlier array wherever nothing has changed, which is in most of them."""
    return {
        name: earlier[name] if name in earlier and (values == earlier[name]).all() else values
        for name, values in channels.items()
    }


def _narrowed(values: Array) -> Array:
    """A copy in 32 bits."""
    return np.array(values, {"f": np.float32, "i": np.int32}.get(values.dtype.kind))


def _no_values(column: str) -> Array:
    return _narrowed(blank(type_in(column), 0))


def _origins(directory: Directory, spawned: Ints, entities: Ints) -> tuple[Ints, Ints]:
    """Each agent's emitter and birth number."""
    counts = np.diff(directory.first_agents)
    emitters = np.concatenate([np.repeat(np.arange(len(counts)), counts), spawned])
    order = np.argsort(emitters, kind="stable")
    numbers = np.empty_like(emitters)
    numbers[order] = np.arange(len(order)) - np.searchsorted(emitters[order], emitters[order])
    return emitters[entities - len(directory.fixtures)], numbers[entities - len(directory.fixtures)]
