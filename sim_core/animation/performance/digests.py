"""Tells which agents would perform as they did before, without animating any."""

import dataclasses
import hashlib
from collections.abc import Iterator, Mapping

import numpy as np

from ...base.arrays import Array, Ints
from ...base.cache import digest_of_data
from ...base.columns import NONE
from ...environment.ground.terrain import build_terrain
from ...recording.recording import Recording, property_channel, select_agents
from ...scene.model import Character, Scene
from ..playback.clip_runs import tempos_of
from ..playback.transitions import with_transitions
from ..posture.balance import clip_activities
from ..ragdolls.plain_lying import lying_clips
from ..ragdolls.stepping_over import LyingBodies
from ..supports.carriers import carriers_of
from .animate import AnimatedCharacter

_ROWS_PER_BATCH = 65_536
# States are not played, and the indices of clips and supports change with what other agents do.
_NOT_AS_NUMBERS = ("state", "clip", "gesture", "support")


def performance_digests(
    scene: Scene, recording: Recording, characters: Mapping[str, AnimatedCharacter], agents: Ints
) -> Iterator[tuple[Recording, list[bytes]]]:
    """Yields these agents, which must rise, in batches, with a digest of all that `animate` reads for each.

    A digest depends neither on clips that its agent does not play, nor on others, unless it steps over them.
    """
    terrain, names = build_terrain(scene), recording.character_names
    shot = terrain and terrain.digest, recording.fps, recording.frames
    bodies = [_body_of(scene.characters[name], characters[name]) for name in names]
    air = [(wind.velocity, wind.frames, wind.gusts, scene.seed, scene.first_frame) for wind in scene.winds]
    skeletons = (characters[name].skeleton for name in names)
    bodies = [(body, air) if own and own.links else body for body, own in zip(bodies, skeletons, strict=True)]
    shared = [digest_of_data((shot, body)) for body in (*bodies, None)]
    rigs = (skeleton and skeleton.ragdoll for skeleton in (characters[name].skeleton for name in names))
    ragdolls = [*map(digest_of_data, rigs), b""]
    codes = np.zeros((len(names) + 1, len(recording.clip_names) + 1), np.uint64)  # The last of each is NONE.
    for row, name in enumerate(names):
        activities = clip_activities(scene.characters[name], recording.clip_names).tolist()
        lying = lying_clips(scene.characters[name])
        for column, clip in enumerate(recording.clip_names):
            known = _clip_of(scene.characters[name], characters[name], clip)
            known = (known, lying[clip]) if clip in lying else known
            codes[row, column] = int.from_bytes(digest_of_data((clip, known, activities[column]))[:8])
    carriers, supports = (
        carriers_of(scene, recording.supports),
        np.zeros(len(recording.supports) + 1, np.uint64),
    )
    for index, support in enumerate(recording.supports):
        known = str(support), carriers[index].digest if index in carriers else None
        supports[index] = int.from_bytes(digest_of_data(known)[:8])
    size, fallen = max(_ROWS_PER_BATCH // recording.frames, 1), LyingBodies(scene, recording)
    has_legs = [*(bool((own := characters[name].skeleton) and own.legs) for name in names), False]
    for first in range(0, len(agents), size):
        batch = with_transitions(scene, select_agents(recording, agents[first : first + size]))
        digests = [hashlib.sha256(shared[character]) for character in batch.character]
        for label, by_agent in _inputs(scene, batch, codes, supports):
            for digest, values in zip(digests, by_agent, strict=True):
                # A channel that is left out of a recording is zero.
                if values.any():
                    digest.update(f"{label}{len(values)}".encode() + values.tobytes())
        for fall in batch.falls:
            digests[fall.agent].update(ragdolls[batch.character[fall.agent]] + digest_of_data(fall[1:]))
        if terrain and batch.storage.has_channel("roll"):
            # One who keels over lies on as much ground as its body covers.
            for column in np.flatnonzero(batch.roll.any(axis=0) & (batch.character != NONE)).tolist():
                digests[column].update(digest_of_data(scene.characters[names[batch.character[column]]].body))
        for column in np.flatnonzero(np.take(has_legs, batch.character)).tolist() if recording.falls else ():
            crossed = fallen.crossed_by(agents[first + column], batch, column)
            digests[column].update(b"".join(sorted(body.digest for body in crossed)))
        yield batch, [digest.digest() for digest in digests]


def _inputs(
    scene: Scene, batch: Recording, codes: Array, supports: Array
) -> Iterator[tuple[str, Array | list[Array]]]:
    """Yields each of the recording's inputs to animation by name, as an array for each agent."""
    yield "body", np.column_stack([batch.size, *tempos_of(scene, batch)])
    yield "draws", np.column_stack([batch.random_keys, batch.birth_number.astype(np.uint64)])
    yield "key", batch.random_keys[:, None]
    yield "clip", codes[batch.character, batch.clip].T
    if batch.storage.has_channel("gesture"):
        yield "gesture", codes[batch.character, batch.gesture].T
    if batch.storage.has_channel("support"):
        # Where a support is depends on the frame's number.
        yield "support", (supports[batch.support] * np.uint64(2 * batch.first_frame % 2**32 + 1)).T
    stored = {name for chunk in batch.storage.chunks for name in chunk.channels}
    for name in sorted(stored.difference(_NOT_AS_NUMBERS, map(property_channel, batch.storage.columns))):
        yield name, np.ascontiguousarray(batch.channel(name).swapaxes(0, 1))
    table = batch.storage.transitions
    assert table is not None
    clips = (codes[batch.character[table.agent], clip] for clip in (table.from_clip, table.to_clip))
    times = np.column_stack([table.layer, table.frame, table.start, table.length]).view(np.uint64)
    starts = np.searchsorted(table.agent, np.arange(1, len(batch.emitter)))
    yield "transitions", np.split(np.column_stack([*clips, times]), starts)


def _body_of(character: Character, animated: AnimatedCharacter) -> object:
    """Returns what all of a character's agents depend on, including the idle, which lies below any clip."""
    if (skeleton := animated.skeleton) is None:
        return character.height, animated.wheelbase, animated.chassis
    none = np.zeros(0)
    bare = dataclasses.replace(skeleton, spans={}, poses=none, gesture_masks={}, foot_curves=none, steps=None)
    bare = dataclasses.replace(bare, ragdoll=None)  # Only those who fall depend on that.
    if skeleton.seating:
        bare = dataclasses.replace(bare, seating=dataclasses.replace(skeleton.seating, curves=none))
    idle = _clip_of(character, animated, next(iter(skeleton.spans)))
    footwork = [_clip_of(character, animated, name) for name in character.footwork_clips]
    roles = [*map(dict, (character.idle, character.walk, character.run, *character.footwork.values()))]
    own = (footwork, list(character.footwork), roles, character.run_speed) if footwork else None
    gaits = character.fit_steps, character.leg_length, character.individuality
    return character.height, gaits, animated.wheelbase, bare, idle, own


def _clip_of(character: Character, animated: AnimatedCharacter, name: str) -> object:
    """Returns all that is known of one of a character's clips."""
    clip, skeleton = character.clips.get(name), animated.skeleton
    if skeleton is None or name not in skeleton.spans:
        return clip
    samples = slice(skeleton.spans[name][0], skeleton.spans[name][1] + 1)
    known = clip, skeleton.poses[samples], skeleton.foot_curves[samples], skeleton.gesture_masks.get(name)
    return (known, skeleton.seating.curves[samples]) if skeleton.seating else known
