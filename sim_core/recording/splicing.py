"""Cuts agents out of a recording and splices other motion in, for locks and fixes."""

import dataclasses
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from ..base.arrays import Array, Bools, Floats, Ints
from ..base.columns import NONE
from .channels import OPTIONAL_CHANNELS
from .falls import Fall, falls_among, sorted_falls
from .modes import is_aloft
from .recording import Chunk, Recording, select_agents

Name = TypeVar("Name")


@dataclass
class RecordedMotion:
    """A recording's arrays of these names, for some of its agents or for one."""

    alive: Bools
    position: Floats
    heading: Floats
    state: Ints
    clip: Ints
    phase: Floats
    gesture: Ints
    gesture_phase: Floats
    blend: Floats
    gaze: Floats
    seat: Floats
    ride: Floats
    reach: Floats
    mode: Ints  # as it is stored
    support: Ints
    pitch: Floats
    roll: Floats
    squeeze: Ints
    bend: Floats

    @property
    def aloft(self) -> Bools:
        """Where the mode keeps the agent off its feet."""
        return is_aloft(self.mode)

    def part(self, index: object) -> "RecordedMotion":
        """Returns every array indexed alike, such as by some frames or by one agent."""
        return RecordedMotion(**{name: values[index] for name, values in vars(self).items()})


def motion_of(recording: Recording) -> RecordedMotion:
    """Builds all of a recording's motion as arrays of frames x agents, which the caller may change."""
    # A copy, so that the recording is not left holding the dense arrays.
    recording = dataclasses.replace(recording)
    stored = {name: recording.channel(name) for name in ("mode", "bend")}
    names = (field.name for field in dataclasses.fields(RecordedMotion) if field.name not in stored)
    return RecordedMotion(**stored, **{name: getattr(recording, name) for name in names})


def as_lock(recording: Recording, emitter: int) -> Recording:
    """Returns the recording of one emitter's agents, without what only the debugger needs."""
    columns = {column: [0] * (emitter in owners) for column, owners in recording.storage.columns.items()}
    lock = select_agents(recording, np.flatnonzero(recording.emitter == emitter))
    lock = lock.with_storage(columns=columns, shared={}, details=None, transitions=None)
    names = (recording.emitter_names[emitter],)
    return dataclasses.replace(lock, emitter=0 * lock.emitter, emitter_names=names, unused=())


def clips_played_by(
    recording: Recording, character: int, channels: Sequence[str] = ("clip", "gesture")
) -> set[str]:
    """Returns the names of the clips that any agent with this character plays in these channels."""
    played: set[int] = set()
    for chunk in recording.storage.chunks:
        is_playing = chunk.channels["alive"] & (recording.character[chunk.agents] == character)
        for name in chunk.channels.keys() & channels:
            played.update((np.unique(chunk.channels[name][is_playing]) - (name == "gesture")).tolist())
    return {recording.clip_names[index] for index in played - {NONE}}


def find_agents(recording: Recording, emitter: int, birth_numbers: Ints) -> Ints:
    """Returns the recording's index for each of an emitter's birth numbers, or NONE."""
    agents = np.flatnonzero(recording.emitter == emitter)
    index_of = np.full(max(recording.birth_number[agents].max(initial=0), 0) + 2, NONE)
    index_of[recording.birth_number[agents]] = agents
    return index_of[np.minimum(birth_numbers, len(index_of) - 1)]


def with_agents_of(recording: Recording, other: Recording, emitters: Sequence[int]) -> Recording:
    """Returns the recording with the motion and looks of the agents of `other`, which covers its frames.

    `emitters` holds the recording's index for each emitter of `other`.
    """
    agents = np.full(len(other.emitter), NONE)
    for other_emitter, emitter in enumerate(emitters):
        rows = np.flatnonzero(other.emitter == other_emitter)
        agents[rows] = find_agents(recording, emitter, other.birth_number[rows])
    columns = np.flatnonzero(agents != NONE)
    columns = columns[np.argsort(agents[columns])]
    first, agents = recording.first_frame - other.first_frame, agents[columns]
    motion = motion_of(other).part((slice(first, first + recording.frames), columns))
    state_names, states = _merged(recording.state_names, other.state_names)
    recording, motion.state = with_names_of(recording, other, motion), states[motion.state]
    characters = _merged(recording.character_names, other.character_names)[1]
    character, size, keys = recording.character.copy(), recording.size.copy(), recording.random_keys.copy()
    character[agents] = characters[other.character[columns]]
    size[agents], keys[agents] = other.size[columns], other.random_keys[columns]
    recording = dataclasses.replace(recording, state_names=state_names)
    recording = dataclasses.replace(recording, character=character, size=size, random_keys=keys)
    falls = (
        fall.within(first, first + recording.frames).delayed(-first)._replace(agent=int(agents[fall.agent]))
        for fall in falls_among(other.falls, columns)
        if fall.first < first + recording.frames and fall.stop > first
    )
    return with_falls(with_motion(recording, agents, motion), agents, falls)


def with_names_of(recording: Recording, other: Recording, motion: RecordedMotion) -> Recording:
    """Returns the recording with another's clips and supports too, and renumbers its motion to suit."""
    clip_names, clips = _merged(recording.clip_names, other.clip_names)
    supports, support_indices = _merged(recording.supports, other.supports)
    motion.clip, motion.gesture = clips[motion.clip], clips[motion.gesture]
    motion.support = support_indices[motion.support]
    return dataclasses.replace(recording, clip_names=clip_names, supports=supports)


def with_falls(recording: Recording, agents: Ints, falls: Iterable[Fall]) -> Recording:
    """Returns the recording in which these agents have these falls, in place of their own."""
    replaced = set(agents.tolist() if recording.falls else ())
    kept = (fall for fall in recording.falls if fall.agent not in replaced)
    return recording.with_storage(falls=sorted_falls([*kept, *falls]))


def _merged(names: tuple[Name, ...], others: tuple[Name, ...]) -> tuple[tuple[Name, ...], Ints]:
    """Returns the names of both, and the new index of each of `others` with a last entry for NONE."""
    index_of = {name: index for index, name in enumerate(dict.fromkeys((*names, *others)))}
    return tuple(index_of), np.array([*(index_of[name] for name in others), NONE])


def with_motion(
    recording: Recording, agents: Ints, motion: RecordedMotion, sources: Ints | None = None
) -> Recording:
    """Returns the recording with new motion for `agents`, which rise. Their falls stay as they are.

    `sources` (frames x agents) are the frames from which their properties then come.
    """
    stored: dict[str, Array] = {name: values for name, values in vars(motion).items() if name != "position"}
    stored["gesture"], stored["support"] = motion.gesture + 1, motion.support + 1
    if sources is not None:
        before = select_agents(recording, agents)
        for name in recording.storage.chunks[0].channels.keys() - stored.keys() - {"offset"}:
            stored[name] = before.channel(name)[sources, np.arange(len(agents))]
    chunks, first = [], 0
    for chunk in recording.storage.chunks:
        frames, first = slice(first, first + chunk.frames), first + chunk.frames
        channels = {name: values[frames] for name, values in stored.items()}
        chunks.append(_spliced(chunk, agents, motion.position[frames], channels))
    return recording.with_storage(chunks=tuple(chunks), transitions=None)


def _spliced(chunk: Chunk, agents: Ints, position: Floats, new: dict[str, Array]) -> Chunk:
    """Returns the chunk with new channels for these agents, and without those who are never alive in it."""
    is_here = new["alive"].any(axis=0)
    is_kept = ~np.isin(chunk.agents, agents[~is_here])
    members = np.union1d(chunk.agents[is_kept], agents[is_here])
    old = np.searchsorted(members, chunk.agents[is_kept])
    columns = np.searchsorted(members, agents[is_here])
    origin = np.zeros((len(members), 3))
    origin[old] = chunk.origin[is_kept]
    origin[columns] = position[new["alive"].argmax(axis=0), np.arange(len(agents))][is_here]
    new = {name: values[:, is_here] for name, values in new.items()}
    new["offset"] = position[:, is_here] - origin[columns]
    has_same_members, channels = np.array_equal(members, chunk.agents), {}
    for name in dict.fromkeys([*chunk.channels, *(name for name in OPTIONAL_CHANNELS if new[name].any())]):
        before = chunk.channels.get(name)
        is_reusable = before is not None and has_same_members
        if is_reusable and (name not in new or np.array_equal(chunk.channels[name][:, columns], new[name])):
            channels[name] = chunk.channels[name]
            continue
        like = OPTIONAL_CHANNELS[name][None] if before is None else before
        channels[name] = values = np.zeros((chunk.frames, len(members), *like.shape[2:]), like.dtype)
        if before is not None:
            values[:, old] = before[:, is_kept]
        if name in new:
            values[:, columns] = new[name]
    return Chunk(members, origin, channels)
