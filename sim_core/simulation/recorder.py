"""Resamples ticks to frames, and packs the frames into a `Recording`."""

import copy
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from ..agents.agents import Agents
from ..agents.entity_index import EntityIndex
from ..animation.playback.seats import seat_channel, seats_in_use
from ..base.arrays import Array, Ints, RandomKeys
from ..base.clock import TICK_EPSILON, TICK_RATE, tick_at
from ..base.columns import NONE, blank_column, property_type_of
from ..base.vectors import rotate_z
from ..emitters.character_choice import choose_characters
from ..environment.geometry.deck_frames import WORLD, deck_of, decks_in
from ..motion.walking.gaps import squeezes
from ..ragdolls.states import Pose
from ..recording.channels import CHANNELS, OPTIONAL_CHANNELS
from ..recording.chunks import Frame, chunk_of
from ..recording.modes import Support
from ..recording.recording import (
    Chunk,
    DebugDetails,
    Legend,
    Recording,
    Storage,
    Unused,
    agent_name,
    property_channel,
)
from ..riding.carriers import seat_table
from ..scene.moving_ground import moving_ground_names
from ..world.world import World
from .recorded_falls import TickPoses, recorded_falls, tick_poses
from .recorded_modes import SEAT_CODE, ground_code, mode_channels
from .recorded_properties import properties_to_record

_CHUNK_FRAMES = 32


class Recorder:
    """Collects a shot's frames. Between two ticks, motion is interpolated and the rest is as at the first."""

    def __init__(self, world: World, *, keep_all: bool) -> None:
        stacks = world.entity_index.stacks
        self._scene, self._clip_names = world.scene, world.playback.clips.names
        self._state_names = tuple(dict.fromkeys(stack.path for stack in stacks if not stack.state.brain))
        index_of = {name: index for index, name in enumerate(self._state_names)}
        self._name_of_state = np.array([index_of.get(stack.path, NONE) for stack in stacks], np.int32)
        self._recorded = properties_to_record(world.entity_index, keep_all=keep_all)
        self._shared: tuple[tuple[Array, ...], ...] = ()  # by chunk, then as in `_recorded.shared`
        self._supports: Ints = np.zeros(0, np.int64)  # entity numbers
        self._has_shoulders = np.array([*(each.fit_steps for each in self._scene.characters.values()), False])
        self.frames_done = 0
        self._chunks: tuple[Chunk, ...] = ()
        self._pending: tuple[Frame, ...] = ()
        self._ragdolls: tuple[TickPoses, ...] = ()
        self._latest: Frame | None = None
        self._before: Frame | None = None

    def copy(self) -> "Recorder":
        # Nothing that it holds is ever changed in place.
        return copy.copy(self)

    def begin_tick(self, world: World) -> None:
        """Notes the agents before they think and move, if a frame falls in this tick."""
        agents = world.agents
        if self._is_frame_due(world.tick):
            columns = agents.properties | agents.traces
            channels: dict[str, Array] = {
                "heading": agents.heading.astype(np.float32),
                "state": self._name_of_state.take(agents.state),
                "clip": agents.clip.astype(np.int16),
                "phase": agents.phase.astype(np.float32),
                **{property_channel(name): _as_32_bits(columns[name]) for name in self._recorded.columns},
            }
            if (agents.gesture != NONE).any():
                channels["gesture"] = (agents.gesture + 1).astype(np.int16)
                channels["gesture_phase"] = agents.gesture_phase.astype(np.float32)
            if agents.gaze.min(initial=0) < 0 or agents.gaze.max(initial=0) > 0:
                channels["gaze"] = agents.gaze.copy()
            if (seats := seats_in_use(agents)) is not None:
                channels["seat"] = seats
            if self._has_shoulders.any() and (squeeze := squeezes(world, self._has_shoulders)).any():
                channels["squeeze"] = squeeze.astype(np.int8)
            if agents.has_non_walkers:
                channels |= {"pitch": agents.pitch.astype(np.float32), "roll": agents.roll.astype(np.float32)}
            if agents.has_pairs and agents.bend.any():
                channels["bend"] = agents.bend.astype(np.float32)
            if agents.has_blends and agents.unrecorded_blend.any():
                if self.frames_done:  # The first frame shows no change.
                    channels["blend"] = agents.unrecorded_blend.astype(np.float32)
                agents.unrecorded_blend[:] = 0
            if self._before and self._before.entities is agents.entity:
                channels = _reusing_unchanged(channels, self._before.channels)
            of_entities = world.static_entities.properties
            shared = [_as_32_bits(of_entities[column][row]) for _, row, column in self._recorded.shared]
            self._before = Frame(agents.entity, agents.life, agents.position.copy(), channels, shared)

    def note_modes(self, world: World) -> None:
        """Notes how the agents are about to move, now that it is known who is carried."""
        if self._before and self._is_frame_due(world.tick):
            channels, self._supports = mode_channels(world, self._supports)
            self._before = replace(self._before, channels=self._before.channels | channels)

    def note_ragdolls(self, tick: int, poses: Mapping[int, Pose]) -> None:
        """Notes ragdolls' poses, by entity, as they are at the start of a tick. Ticks must not go back.

        A body needs one when it goes limp, and one after each tick in which it has moved.
        """
        if poses:
            self._ragdolls += (tick_poses(tick, poses),)

    def end_tick(self, agents: Agents, tick: int) -> None:
        """Adds the frames that fall in this tick, now that the agents have moved."""
        while self._before and self._is_frame_due(tick):
            time = self.frames_done / self._scene.fps
            self._latest = self._frame_between(self._before, agents, time, time * TICK_RATE - tick)
            self._pending += (self._latest,)
            self.frames_done += 1
            if "blend" in self._before.channels:
                # Only the first frame of a tick shows its changes of clip.
                channels = {name: values for name, values in self._before.channels.items() if name != "blend"}
                self._before = replace(self._before, channels=channels)
            if len(self._pending) == _CHUNK_FRAMES:
                self._chunks += (self._pack_into_chunk(self._pending),)
                self._shared += (self._pack_shared_properties(self._pending),)
                self._pending = ()

    def recording(self, world: World, unused: tuple[Unused, ...], details: DebugDetails | None) -> Recording:
        """Returns the frames so far, of the agents that appear in any."""
        entity_index, chunks, shared = world.entity_index, self._chunks, self._shared
        if self._pending or not chunks:
            chunks += (self._pack_into_chunk(self._pending),)
            shared += (self._pack_shared_properties(self._pending),)
        entities = np.unique(np.concatenate([chunk.agents for chunk in chunks]))
        emitter, birth_number = _origins(entity_index, world.spawned, entities)
        keys = _random_keys(world, entities)
        choice = choose_characters(self._scene, emitter, keys)
        entity_names = [entity.name for entity in entity_index.static_entities]
        storage = Storage(
            chunks=tuple(replace(chunk, agents=np.searchsorted(entities, chunk.agents)) for chunk in chunks),
            columns=self._recorded.columns,
            requested_columns=self._recorded.requested,
            shared={
                f"{owner}.{column}": np.concatenate([parts[number] for parts in shared])
                for number, (owner, _, column) in enumerate(self._recorded.shared)
            },
            legend=Legend(list(entity_index.texts.codes), entity_names, entities),
            details=details,
        )
        recording = Recording(
            fps=self._scene.fps,
            first_frame=self._scene.first_frame,
            state_names=self._state_names,
            clip_names=self._clip_names,
            emitter_names=tuple(emitter.name for emitter in self._scene.emitters),
            emitter=emitter,
            birth_number=birth_number,
            character_names=tuple(self._scene.characters),
            character=choice.character,
            size=choice.size,
            unused=unused,
            random_keys=keys,
            supports=_supports(world, self._supports),
            storage=storage,
        )
        return recording.with_storage(falls=tuple(recorded_falls(recording, self._ragdolls)))

    def _is_frame_due(self, tick: int) -> bool:
        return self.frames_done < self._scene.frames and tick_at(self.frames_done / self._scene.fps) == tick

    def _frame_between(self, before: Frame, after: Agents, time: float, share: float) -> Frame:
        """Returns the frame that lies a share of the way through the tick, with only those who show on it."""
        position, channels = before.position, dict(before.channels)
        if share > TICK_EPSILON:
            ends, turns = after.position, np.zeros_like(after.heading)
            if decks := decks_in(self._scene):
                # One who rides or is put somewhere may change decks within a tick.
                on = deck_of(position)
                ends, turns = decks.moved_to(on, ends, time), decks.turns_to(on, ends, time)
            position = position + share * (ends - position)
            for name in channels.keys() & {"heading", "pitch", "roll", "phase", "gesture_phase", "bend"}:
                later = getattr(after, name) + turns if name == "heading" else getattr(after, name)
                channels[name] = (channels[name] + share * (later - channels[name])).astype(np.float32)
        if "seat" in channels:
            channels["seat"] = seat_channel(channels["seat"], position)
        if decks := decks_in(self._scene):
            turns, position = decks.turns_to(WORLD, position, time), decks.moved_to(WORLD, position, time)
            channels["heading"] = (channels["heading"] + turns).astype(np.float32)
            for name in channels.keys() & {"gaze", *map(property_channel, after.traces)}:
                channels[name] = rotate_z(channels[name], turns)
        shown = after.birth_time <= time + TICK_EPSILON / TICK_RATE
        if self._latest and after.life.any():
            # At a very low frame rate, a respawned agent would otherwise be seen to jump.
            last_entity = max(self._latest.entities.max(initial=0), before.entities.max())
            life_shown = np.full(last_entity + 1, np.iinfo(np.int64).max)
            life_shown[self._latest.entities] = self._latest.lives
            shown &= before.lives <= life_shown[before.entities]
        if shown.all():
            return Frame(before.entities, before.lives, position, channels, before.shared)
        channels = {name: values[shown] for name, values in channels.items()}
        return Frame(before.entities[shown], before.lives[shown], position[shown], channels, before.shared)

    def _pack_into_chunk(self, frames: Sequence[Frame]) -> Chunk:
        in_use = {name for frame in frames for name in frame.channels}
        optional = {name: empty for name, empty in OPTIONAL_CHANNELS.items() if name in in_use}
        like = CHANNELS | optional
        like |= {property_channel(column): _empty_column(column) for column in self._recorded.columns}
        return chunk_of(frames, like)

    def _pack_shared_properties(self, frames: Sequence[Frame]) -> tuple[Array, ...]:
        return tuple(
            np.concatenate([_empty_column(column), *(frame.shared[number][None] for frame in frames)])
            for number, (_, _, column) in enumerate(self._recorded.shared)
        )


def _reusing_unchanged(channels: dict[str, Array], earlier: dict[str, Array]) -> dict[str, Array]:
    """Returns the channels with the earlier array wherever nothing has changed, which is in most."""
    return {
        name: earlier[name] if name in earlier and (values == earlier[name]).all() else values
        for name, values in channels.items()
    }


def _as_32_bits(values: Array) -> Array:
    """Returns a copy, in which floats and integers have 32 bits."""
    return np.array(values, {"f": np.float32, "i": np.int32}.get(values.dtype.kind))


def _empty_column(column: str) -> Array:
    return _as_32_bits(blank_column(property_type_of(column), 0))


def _random_keys(world: World, entities: Ints) -> RandomKeys:
    """Returns these agents' random keys, whether or not they are in the shot."""
    emitted = [source.keys(np.arange(source.number_count)) for source in world.agent_sources]
    return np.concatenate([*emitted, world.spawned_keys])[entities - len(world.entity_index.static_entities)]


def _supports(world: World, codes: Ints) -> tuple[Support, ...]:
    """Returns the supports that `mode_channels` has listed. Several seats on one bone are equal."""
    seats = (codes // SEAT_CODE).clip(0)
    entities, bones = codes - seats * SEAT_CODE, [""] * len(codes)
    if len(ridden := np.flatnonzero(seats)):
        emitters = _origins(world.entity_index, world.spawned, entities[ridden])[0]
        characters = choose_characters(world.scene, emitters, _random_keys(world, entities[ridden])).character
        for entry, character in zip(ridden.tolist(), characters.tolist(), strict=True):
            bones[entry] = seat_table(world).bones[character][seats[entry] - 1]
    return tuple(
        Support(name, bone or None) for name, bone in zip(_entity_names(world, entities), bones, strict=True)
    )


def _entity_names(world: World, entities: Ints) -> list[str]:
    """Returns the names of any entities, as `Recording.entity_names` has them."""
    static, emitters = world.entity_index.static_entities, world.scene.emitters
    agents = entities[entities >= len(static)]
    origins = zip(agents, *_origins(world.entity_index, world.spawned, agents), strict=True)
    names = {entity: agent_name(emitters[emitter].name, number) for entity, emitter, number in origins}
    grounds = moving_ground_names(world.scene)
    names |= dict(zip(ground_code(np.arange(len(grounds))), grounds, strict=True))
    return [names.get(entity) or static[entity].name for entity in entities]


def _origins(entity_index: EntityIndex, spawned: Ints, entities: Ints) -> tuple[Ints, Ints]:
    """Returns the emitter and the birth number of each of these agents."""
    counts = np.diff(entity_index.first_agents)
    emitters = np.concatenate([np.repeat(np.arange(len(counts)), counts), spawned])
    order = np.argsort(emitters, kind="stable")
    numbers = np.empty_like(emitters)
    numbers[order] = np.arange(len(order)) - np.searchsorted(emitters[order], emitters[order])
    agents = entities - len(entity_index.static_entities)
    return emitters[agents], numbers[agents]
