"""Rounds the layers that instances play to a number of distinct poses, and finds the one for each row."""

import math
from collections.abc import Generator
from typing import NamedTuple

import numpy as np

from ...base import jit
from ...base.arrays import Bools, Ints
from ...base.columns import NONE
from ...recording.recording import Recording
from ...scene.model import Scene
from ..playback.agent_rows import Lives
from ..playback.clip_runs import DURATION, IS_ONCE, NATURAL_SPEED, batches_of, clip_facts
from ..playback.layers import (
    CLIPS_A,
    CLIPS_B,
    GESTURES_A,
    GESTURES_B,
    Layers,
    blank_layers,
    layers_of,
    strips_in,
)

# A pose is two numbers: one for its clips and idle blend, and one for its gestures. Each track takes 28 bits
# of those, for its clip, the step of its time and the step of its weight.
_CLIP_BITS, _TIME_BITS, _WEIGHT_BITS = 16, 8, 4
_TRACK_BITS = _CLIP_BITS + _TIME_BITS + _WEIGHT_BITS
WEIGHT_STEPS = 7
_STEPS_OF_A_GAIT, _STEPS_A_SECOND = 64, 24
# A short clip is a quick one, and at another tempo a step to a frame would stutter.
_FEWEST_STEPS, _MOST_STEPS = 32, 2**_TIME_BITS - 4
_HASH_SLOTS = 2**21 - 9  # a prime
_ROWS_PER_BATCH = 250_000


class _PoseTable(NamedTuple):
    """The distinct poses so far, in a hash table."""

    slots: Ints
    keys: Ints  # poses x 2
    counts: Ints


def find_distinct_poses(
    scene: Scene, recording: Recording, is_wanted: Bools, numbers: Ints
) -> Generator[float, None, tuple[Layers, Ints]]:
    """Returns the distinct poses of some agents of one character, and each one's number of rows.

    It fills those agents' rows of `numbers` with their poses, and yields its progress.
    """
    facts = clip_facts(scene, recording)
    clips = facts.table[recording.character[is_wanted.argmax()]]
    by_time = (np.ceil(clips[:, DURATION] * _STEPS_A_SECOND / 4) * 4).clip(_FEWEST_STEPS, _MOST_STEPS)
    steps = np.where(clips[:, NATURAL_SPEED] > 0, _STEPS_OF_A_GAIT, by_time).astype(np.int64)
    wraps = (clips[:, NATURAL_SPEED] > 0) & (clips[:, IS_ONCE] == 0)
    while True:
        keys, counts = np.zeros((_HASH_SLOTS // 2, 2), np.int64), np.zeros(_HASH_SLOTS // 2, np.int64)
        table, found, row = _PoseTable(np.full(_HASH_SLOTS, NONE, np.int32), keys, counts), 0, 0
        for first, batch in batches_of(recording, _ROWS_PER_BATCH):
            strips = strips_in(scene, batch, facts, is_wanted[first : first + len(batch.emitter)])
            layers, lives = layers_of(strips), strips.motion.lives
            found = _number_poses(layers, lives, steps, wraps, table, found, numbers[row:])
            row += len(layers.clip)
            if found == len(keys):
                break
            yield first / len(is_wanted)
        else:
            return _decoded(keys[:found], steps), counts[:found]
        steps = (steps + 1) // 2


def _decoded(keys: Ints, steps: Ints) -> Layers:
    poses = blank_layers(len(keys))
    for track in range(poses.clip.shape[1]):
        code = keys[:, track // 2] >> (track % 2 * _TRACK_BITS)
        poses.clip[:, track] = clip = code % 2**_CLIP_BITS - 1
        poses.time[:, track] = np.minimum((code >> _CLIP_BITS) % 2**_TIME_BITS / steps[clip], 0.9999)
        poses.weight[:, track] = (code >> (_CLIP_BITS + _TIME_BITS)) % 2**_WEIGHT_BITS / WEIGHT_STEPS
    poses.idle_blend[:] = (keys[:, 0] >> (2 * _TRACK_BITS)) / WEIGHT_STEPS
    return poses


@jit.kernel()
def _number_poses(
    layers: Layers, lives: Lives, steps: Ints, wraps: Bools, table: _PoseTable, found: int, numbers: Ints
) -> int:
    """Numbers the pose on each row of these lives. Returns how many there are, or stops once all is full."""
    slots, keys, counts = table
    for life in range(len(lives.agent)):
        for row in range(lives.start[life], lives.start[life] + lives.length[life]):
            body = _encode_tracks(layers, row, CLIPS_A, CLIPS_B, steps, wraps)
            body += _weight_step(layers.idle_blend[row]) << (2 * _TRACK_BITS)
            gestures = _encode_tracks(layers, row, GESTURES_A, GESTURES_B, steps, wraps)
            slot = (body % _HASH_SLOTS + gestures % _HASH_SLOTS * 1021) % _HASH_SLOTS
            while slots[slot] != NONE and (keys[slots[slot], 0] != body or keys[slots[slot], 1] != gestures):
                slot = (slot + 1) % _HASH_SLOTS
            if slots[slot] == NONE:
                if found == len(keys):
                    return found
                slots[slot], keys[found, 0], keys[found, 1], found = found, body, gestures, found + 1
            numbers[row] = slots[slot]
            counts[slots[slot]] += 1
    return found


@jit.helper
def _encode_tracks(layers: Layers, row: int, lower: int, upper: int, steps: Ints, wraps: Bools) -> int:
    """Packs two tracks in a number, so that rows which look alike get the same one."""
    below, above = _weight_step(layers.weight[row, lower]), _weight_step(layers.weight[row, upper])
    is_body = lower == CLIPS_A
    if not below or (is_body and above == WEIGHT_STEPS):
        lower, below, above = upper, above, 0
    elif is_body and below == WEIGHT_STEPS and 2 * above > WEIGHT_STEPS:
        # The stronger of two clips goes below, whichever track it is on.
        lower, upper, above = upper, lower, WEIGHT_STEPS - above
    # A blend is brief, and its times can be coarser.
    first = _encode_track(layers, row, lower, below, steps, wraps, 2 if above or not is_body else 1)
    return first + (_encode_track(layers, row, upper, above, steps, wraps, 2) << _TRACK_BITS)


@jit.helper
def _encode_track(
    layers: Layers, row: int, track: int, weight: int, steps: Ints, wraps: Bools, coarseness: int
) -> int:
    if not weight:
        return 0
    clip = int(layers.clip[row, track])
    step = min(math.floor(layers.time[row, track] * steps[clip] / coarseness + 0.5) * coarseness, steps[clip])
    step = 0 if step == steps[clip] and wraps[clip] else int(step)
    return clip + 1 + (step << _CLIP_BITS) + (weight << (_CLIP_BITS + _TIME_BITS))


@jit.helper
def _weight_step(weight: float) -> int:
    return math.floor(weight * WEIGHT_STEPS + 0.5)
