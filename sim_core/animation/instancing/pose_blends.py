"""Rounds the layers that instances play to a number of distinct poses, and finds the one for each row."""

import math
from collections.abc import Generator
from typing import NamedTuple

import numpy as np

from ...base import jit
from ...base.arrays import Bools, Floats, Ints
from ...base.columns import NONE
from ...base.vectors import forward_of, xy_lengths
from ...recording.recording import Recording
from ...scene.model import Scene
from ..playback.agent_rows import Lives
from ..playback.clip_runs import DURATION, IS_ONCE, NATURAL_SPEED, STRIDES, batches_of, clip_facts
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
from .blow_poses import blows_among

# A pose is two numbers: one for its clips, idle blend and direction, and one for its gestures and stride.
# Each track takes 27 bits of those, for its clip, the step of its time and the step of its weight.
_CLIP_BITS, _TIME_BITS, _WEIGHT_BITS = 15, 8, 4
_TRACK_BITS = _CLIP_BITS + _TIME_BITS + _WEIGHT_BITS
WEIGHT_STEPS, FINE_WEIGHT_STEPS = 7, 2**_WEIGHT_BITS - 1
_STEPS_OF_A_GAIT, _STEPS_A_SECOND = 128, 24
# Strides are counted in 7 bits, each so many times as long as the last, with the clip's own at this count.
_STRIDE_RATIO, _FULL_STRIDE, _MOST_STRIDE_STEPS = 1.025, 96, 127
_DIRECTIONS = 12
# A short clip is a quick one, and at another tempo a step to a frame would stutter.
_FEWEST_STEPS, _MOST_STEPS = 32, 2**_TIME_BITS - 4
_HASH_SLOTS = 2**21 - 9  # a prime
_ROWS_PER_BATCH = 250_000
_FEW_ROWS = 16_000  # so few have few poses in any case, and are rounded as finely as the bits allow


class InstancePoses(NamedTuple):
    layers: Layers
    seats: Floats | None = None  # as `relative_seats` gives them, and zero for a pose that is on none
    marks: Floats | None = None  # as `fit_to_marks` takes them

    @property
    def stride(self) -> Floats:
        """The share of its clips' stride that each pose takes."""
        return xy_lengths(self.layers.stride)

    def subset(self, chosen: Ints) -> "InstancePoses":
        seats, marks = (None if part is None else part[chosen] for part in (self.seats, self.marks))
        return InstancePoses(self.layers.subset(chosen), seats, marks)


class _ClipSteps(NamedTuple):
    """How each clip's time is rounded, and every clip's weight."""

    total: Ints
    strides: Bools
    wraps: Bools
    in_blends: Ints  # how many steps make one there: a blend is brief, and its times can be coarser
    weights: int


class _PoseTable(NamedTuple):
    """The distinct poses so far, in a hash table."""

    slots: Ints
    keys: Ints  # poses x 2
    counts: Ints


def find_distinct_poses(
    scene: Scene, recording: Recording, is_wanted: Bools, numbers: Ints
) -> Generator[float, None, tuple[InstancePoses, Ints]]:
    """Returns the distinct poses of some agents of one character, and each one's number of rows.

    It fills those agents' rows of `numbers` with their poses, and yields its progress.
    """
    facts = clip_facts(scene, recording)
    clips = facts.table[recording.character[is_wanted.argmax()]]
    steps = _steps_of(clips, is_fine=bool(is_wanted.sum() * recording.frames <= _FEW_ROWS))
    character = scene.characters[recording.character_names[recording.character[is_wanted.argmax()]]]
    for index, _ in blows_among(character, recording.clip_names):
        # A weapon can go a metre in a frame, and has to stop at its victim.
        steps.in_blends[index] *= _MOST_STEPS // steps.total[index]
        steps.total[index] = _MOST_STEPS
    while True:
        keys, counts = np.zeros((_HASH_SLOTS // 2, 2), np.int64), np.zeros(_HASH_SLOTS // 2, np.int64)
        table, found, row = _PoseTable(np.full(_HASH_SLOTS, NONE, np.int32), keys, counts), 0, 0
        for first, batch in batches_of(recording, _ROWS_PER_BATCH):
            strips = strips_in(scene, batch, facts, is_wanted[first : first + len(batch.emitter)])
            layers = layers_of(strips)
            found = _number_poses(layers, strips.motion.lives, steps, table, found, numbers[row:])
            row += len(layers.clip)
            if found == len(keys):
                break
            yield first / len(is_wanted)
        else:
            return _decoded(keys[:found], steps), counts[:found]
        steps = steps._replace(total=(steps.total + 1) // 2)


def _steps_of(clips: Floats, *, is_fine: bool) -> _ClipSteps:
    """Returns the rounding for one character's table of clips."""
    by_time = (np.ceil(clips[:, DURATION] * _STEPS_A_SECOND / 4) * 4).clip(_FEWEST_STEPS, _MOST_STEPS)
    is_gait = clips[:, NATURAL_SPEED] > 0
    total = np.where(is_gait, _STEPS_OF_A_GAIT, _MOST_STEPS if is_fine else by_time).astype(np.int64)
    in_blends = np.where(is_fine, 1, np.where(is_gait, 4, 2)).astype(np.int64)
    weights = FINE_WEIGHT_STEPS if is_fine else WEIGHT_STEPS
    return _ClipSteps(total, clips[:, STRIDES] > 0, is_gait & (clips[:, IS_ONCE] == 0), in_blends, weights)


def _decoded(keys: Ints, steps: _ClipSteps) -> InstancePoses:
    poses = blank_layers(len(keys))
    for track in range(poses.clip.shape[1]):
        code = keys[:, track // 2] >> (track % 2 * _TRACK_BITS)
        poses.clip[:, track] = clip = code % 2**_CLIP_BITS - 1
        poses.time[:, track] = np.minimum((code >> _CLIP_BITS) % 2**_TIME_BITS / steps.total[clip], 0.9999)
        poses.weight[:, track] = (code >> (_CLIP_BITS + _TIME_BITS)) % 2**_WEIGHT_BITS / steps.weights
    poses.idle_blend[:] = (keys[:, 0] >> (2 * _TRACK_BITS)) % 2**_WEIGHT_BITS / steps.weights
    direction = (keys[:, 0] >> (2 * _TRACK_BITS + _WEIGHT_BITS)) * (2 * np.pi / _DIRECTIONS)
    stride = _STRIDE_RATIO ** ((keys[:, 1] >> (2 * _TRACK_BITS)) - _FULL_STRIDE)
    poses.stride[:] = forward_of(direction, 2) * stride[:, None]
    return InstancePoses(poses)


@jit.kernel()
def _number_poses(
    layers: Layers,
    lives: Lives,
    steps: _ClipSteps,
    table: _PoseTable,
    found: int,
    numbers: Ints,
) -> int:
    """Numbers the pose on each row of these lives. Returns how many there are, or stops once all is full."""
    slots, keys, counts = table
    for life in range(len(lives.agent)):
        for row in range(lives.start[life], lives.start[life] + lives.length[life]):
            body = _encode_tracks(layers, row, CLIPS_A, CLIPS_B, steps)
            body += _weight_step(layers.idle_blend[row], steps.weights) << (2 * _TRACK_BITS)
            direction = math.atan2(layers.stride[row, 1], layers.stride[row, 0]) / (2 * math.pi)
            body += (math.floor(direction * _DIRECTIONS + 0.5) % _DIRECTIONS) << (
                2 * _TRACK_BITS + _WEIGHT_BITS
            )
            gestures = _encode_tracks(layers, row, GESTURES_A, GESTURES_B, steps)
            gestures += _encode_stride(layers, row, body, steps.strides) << (2 * _TRACK_BITS)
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
def _encode_tracks(layers: Layers, row: int, lower: int, upper: int, steps: _ClipSteps) -> int:
    """Packs two tracks in a number, so that rows which look alike get the same one."""
    full, is_body = steps.weights, lower == CLIPS_A
    below, above = (
        _weight_step(layers.weight[row, lower], full),
        _weight_step(layers.weight[row, upper], full),
    )
    if not below or (is_body and above == full):
        lower, below, above = upper, above, 0
    elif is_body and below == full and 2 * above > full:
        # The stronger of two clips goes below, whichever track it is on.
        lower, upper, above = upper, lower, full - above
    first = _encode_track(layers, row, lower, below, steps, above > 0 or not is_body)
    return first + (_encode_track(layers, row, upper, above, steps, True) << _TRACK_BITS)


@jit.helper
def _encode_track(
    layers: Layers, row: int, track: int, weight: int, steps: _ClipSteps, is_coarse: bool
) -> int:
    if not weight:
        return 0
    clip = int(layers.clip[row, track])
    count, coarseness = steps.total[clip], steps.in_blends[clip] if is_coarse else 1
    step = min(math.floor(layers.time[row, track] * count / coarseness + 0.5) * coarseness, count)
    step = 0 if step == count and steps.wraps[clip] else int(step)
    return clip + 1 + (step << _CLIP_BITS) + (weight << (_CLIP_BITS + _TIME_BITS))


@jit.helper
def _encode_stride(layers: Layers, row: int, body: int, strides: Bools) -> int:
    """Returns the step of a row's stride. `body` is the number in which its clips are packed."""
    lower, upper = body % 2**_CLIP_BITS - 1, (body >> _TRACK_BITS) % 2**_CLIP_BITS - 1
    if not (strides[lower] or strides[upper]):
        return _FULL_STRIDE
    stride = max(math.hypot(layers.stride[row, 0], layers.stride[row, 1]), 0.1)
    coarseness = 1 if upper == NONE else 3
    step = math.floor(math.log(stride) / math.log(_STRIDE_RATIO) / coarseness + 0.5) * coarseness
    return min(max(_FULL_STRIDE + step, 0), _MOST_STRIDE_STEPS)


@jit.helper
def _weight_step(weight: float, steps: int) -> int:
    return math.floor(weight * steps + 0.5)
