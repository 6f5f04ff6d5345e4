"""Takes agents out of a recording, and puts others' motion in their place."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..base.arrays import Array, Bools, Floats, Ints
from ..base.columns import NONE
from .recording import OCCASIONAL, Chunk, Recording


@dataclass
class Motion:
    """A recording's arrays of these names, for some of its agents or for one."""

    alive: Bools
    position: Floats
    heading: Floats
    state: Ints
    clip: Ints
    phase: Floats
    gesture: Ints
    gesture_phase: Floats
    gaze: Floats
    aloft: Bools
    pitch: Floats
    roll: Floats

    def part(self, index: object) -> "Motion":
        return Motion(**{name: values[index] for name, values in vars(self).items()})


def motion_of(recording: Recording) -> Motion:
    # A copy, so that the recording is not left holding the dense arrays.
    recording = dataclasses.replace(recording)
    return Motion(*(getattr(recording, field.name) for field in dataclasses.fields(Motion)))


def only(recording: Recording, agents: Ints) -> Recording:
    """`agents` rise. References to entities remain indices into the whole recording's names."""
    chunks = []
    for chunk in recording._chunks:
        columns = np.flatnonzero(np.isin(chunk.agents, agents))
        channels = {name: values[:, columns] for name, values in chunk.channels.items()}
        chunks.append(Chunk(np.searchsorted(agents, chunk.agents[columns]), chunk.origin[columns], channels))
    own = {
        name: getattr(recording, name)[agents]
        for name in ("emitter", "birth_number", "character", "size", "_keys")
    }
    return dataclasses.replace(recording, **own, _chunks=tuple(chunks))


def as_lock(recording: Recording, emitter: int) -> Recording:
    """One emitter's agents, without what only the debugger needs."""
    own = only(recording, np.flatnonzero(recording.emitter == emitter))
    return dataclasses.replace(
        own,
        emitter=0 * own.emitter,
        emitter_names=(recording.emitter_names[emitter],),
        unused=(),
        _columns={column: [0] * (emitter in owners) for column, owners in recording._columns.items()},
        _shared={},
        _details=None,
    )


def clips_played_by(
    recording: Recording, character: int, channels: Sequence[str] = ("clip", "gesture")
) -> set[str]:
    played: set[int] = set()
    for chunk in recording._chunks:
        is_own = chunk.channels["alive"] & (recording.character[chunk.agents] == character)
        for name in chunk.channels.keys() & channels:
            played.update((np.unique(chunk.channels[name][is_own]) - (name == "gesture")).tolist())
    return {recording.clip_names[index] for index in played - {NONE}}


def matching(recording: Recording, emitter: int, birth_numbers: Ints) -> Ints:
    """The index of each of these agents, or NONE."""
    own = np.flatnonzero(recording.emitter == emitter)
    index_of = np.full(max(recording.birth_number[own].max(initial=0), 0) + 2, NONE)
    index_of[recording.birth_number[own]] = own
    return index_of[np.minimum(birth_numbers, len(index_of) - 1)]


def with_agents_of(recording: Recording, other: Recording, emitters: Sequence[int]) -> Recording:
    """`other` covers its frames. `emitters` says which of the recording's each of its own is."""
    agents = np.full(len(other.emitter), NONE)
    for own, emitter in enumerate(emitters):
        rows = np.flatnonzero(other.emitter == own)
        agents[rows] = matching(recording, emitter, other.birth_number[rows])
    columns = np.flatnonzero(agents != NONE)
    columns = columns[np.argsort(agents[columns])]
    first, agents = recording.first_frame - other.first_frame, agents[columns]
    motion = motion_of(other).part((slice(first, first + recording.frames), columns))
    state_names, states = _merged(recording.state_names, other.state_names)
    clip_names, clips = _merged(recording.clip_names, other.clip_names)
    motion.state, motion.clip, motion.gesture = (
        states[motion.state],
        clips[motion.clip],
        clips[motion.gesture],
    )
    characters = _merged(recording.character_names, other.character_names)[1]
    own_arrays = {name: getattr(recording, name).copy() for name in ("character", "size", "_keys")}
    own_arrays["character"][agents] = characters[other.character[columns]]
    own_arrays["size"][agents], own_arrays["_keys"][agents] = other.size[columns], other._keys[columns]
    recording = dataclasses.replace(recording, state_names=state_names, clip_names=clip_names, **own_arrays)
    return with_motion(recording, agents, motion)


def _merged(names: tuple[str, ...], others: tuple[str, ...]) -> tuple[tuple[str, ...], Ints]:
    """With the new index of each of the others, and a last entry for NONE."""
    merged = tuple(dict.fromkeys((*names, *others)))
    return merged, np.array([*map(merged.index, others), NONE])


def with_motion(recording: Recording, agents: Ints, motion: Motion, sources: Ints | None = None) -> Recording:
    """`agents` rise. `sources` (frames x agents) are the frames from which their properties now come."""
    stored: dict[str, Array] = {name: values for name, values in vars(motion).items() if name != "position"}
    stored["gesture"] = motion.gesture + 1
    if sources is not None:
        own = only(recording, agents)
        for name in recording._chunks[0].channels.keys() - stored.keys() - {"offset"}:
            stored[name] = own._held(own._stored(name))[sources, np.arange(len(agents))]
    chunks, first = [], 0
    for chunk in recording._chunks:
        frames, first = slice(first, first + chunk.frames), first + chunk.frames
        channels = {name: values[frames] for name, values in stored.items()}
        chunks.append(_spliced(chunk, agents, motion.position[frames], channels))
    return dataclasses.replace(recording, _chunks=tuple(chunks))


def _spliced(chunk: Chunk, agents: Ints, position: Floats, new: dict[str, Array]) -> Chunk:
    is_here = new["alive"].any(axis=0)
    is_kept = ~np.isin(chunk.agents, agents[~is_here])
    everyone = np.union1d(chunk.agents[is_kept], agents[is_here])
    old, columns = (
        np.searchsorted(everyone, chunk.agents[is_kept]),
        np.searchsorted(everyone, agents[is_here]),
    )
    origin = np.zeros((len(everyone), 3))
    origin[old] = chunk.origin[is_kept]
    origin[columns] = position[new["alive"].argmax(axis=0), np.arange(len(agents))][is_here]
    new = {name: values[:, is_here] for name, values in new.items()}
    new["offset"] = position[:, is_here] - origin[columns]
    is_same_cast, channels = np.array_equal(everyone, chunk.agents), {}
    for name in dict.fromkeys([*chunk.channels, *(name for name in OCCASIONAL if new[name].any())]):
        before = chunk.channels.get(name)
        if (
            before is not None
            and is_same_cast
            and (name not in new or np.array_equal(before[:, columns], new[name]))
        ):
            channels[name] = before
            continue
        like = OCCASIONAL[name][None] if before is None else before
        channels[name] = values = np.zeros((chunk.frames, len(everyone), *like.shape[2:]), like.dtype)
        if before is not None:
            values[:, old] = before[:, is_kept]
        if name in new:
            values[:, columns] = new[name]
    return Chunk(everyone, origin, channels)
