"""The distinct poses that one character's agents take, as blends of its clips, and which each row takes."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...base import jit
from ...base.arrays import Floats, Ints
from ...base.columns import NONE
from ...base.errors import HanibalError
from ...scene.character import Clip
from ..playback import pace
from ..playback.agent_rows import Lives
from ..playback.nla_strips import BLEND_SECONDS, SEAM_BLEND_SECONDS, loops_played

# A pose is one number: three clips and their times of 8 bits each, and three shares of 3 bits.
_BYTE, _SHARES = 256, 7
_STEPS_OF_A_GAIT, _STEPS_A_SECOND = 64, 24
# A short clip is a quick one, and at another tempo a step to a frame would stutter.
_FEWEST_STEPS = 32
_AT_ITS_START = 0.05  # of a loop
_HASH_SLOTS = 2**21 - 9  # a prime
# The columns of the table of clips.
_STEPS, _IS_ONCE, _NATURAL_SPEED = range(3)


class PoseBlends(NamedTuple):
    """Poses as blends of clips. A clip is an index into the recording's names, or NONE. Times are 0 to 1."""

    old_clip: Ints
    old_time: Floats
    clip: Ints
    time: Floats
    weight: Floats  # of `clip`, over the old one
    idle_blend: Floats  # of the idle's first pose over those, for shorter steps
    gesture: Ints
    gesture_time: Floats
    gesture_weight: Floats

    def subset(self, chosen: Ints) -> "PoseBlends":
        return PoseBlends._make(column[chosen] for column in self)


class PlaybackRows(NamedTuple):
    """What is played on each row. The gestures' columns are empty where nobody makes any."""

    position: Floats
    clip: Floats
    phase: Floats
    gesture: Floats  # the index + 1, as it is recorded
    gesture_phase: Floats


def find_distinct_poses(
    clips: Sequence[Clip | None],
    fits_steps: bool,
    playing: PlaybackRows,
    lives: Lives,
    sizes: Floats,
    fps: float,
    numbers: Ints,
) -> tuple[PoseBlends, Ints]:
    """Returns the distinct poses and each one's number of rows. Fills `numbers` with each row's pose.

    `clips` are the character's, by the recording's index.
    """
    if len(clips) >= _BYTE - 1:
        raise HanibalError(f"Instances can play {_BYTE - 2} clips, and this shot has {len(clips)}. Use rigs.")
    clips = [*clips, None]
    table = np.array([_clip_table_row(clip, fits_steps) for clip in clips])
    while True:
        keys, counts = np.zeros(_HASH_SLOTS // 2, np.int64), np.zeros(_HASH_SLOTS // 2, np.int64)
        found = _number_poses(playing, lives, sizes, table, float(fps), numbers, keys, counts)
        if found < len(keys):
            return _decode_poses(keys[:found], clips, table), counts[:found]
        table[:, _STEPS] = np.ceil(table[:, _STEPS] / 2)


def _clip_table_row(clip: Clip | None, fits_steps: bool) -> tuple[float, float, float]:
    """Returns the number of steps that a clip is cut into, 1 if it plays once, and its natural speed."""
    if clip is None:
        return 0.0, 0.0, 0.0
    by_time = min(max(math.ceil(clip.duration * _STEPS_A_SECOND / 4) * 4, _FEWEST_STEPS), _BYTE - 4)
    natural = pace.natural_speed(clip) if fits_steps or clip.travel is None else 1e-9
    return by_time if clip.travel is None else _STEPS_OF_A_GAIT, float(clip.once), natural


def _decode_poses(keys: Ints, clips: Sequence[Clip | None], table: Floats) -> PoseBlends:
    base = _SHARES + 1
    keys, shares = np.divmod(keys, base**3)
    idle_blend, gesture_weight, weight = (shares // base**digit % base / _SHARES for digit in range(3))
    played = []
    for digit in range(3):
        step, index = np.divmod(keys // _BYTE ** (2 * digit) % _BYTE**2, _BYTE)
        index -= 1
        time = np.minimum(step / table[index, _STEPS].clip(1), 0.9999)
        for number, clip in enumerate(clips[:-1] if digit else ()):
            if clip:
                time[index == number] = loops_played(time[index == number], clip) % 1
        played.append((index, time))
    gesture, current, old = played
    return PoseBlends(*old, *current, weight, idle_blend, *gesture, gesture_weight)


# What a blend remembers from one frame to the next. The old clip's four follow the new one's.
_CLIP, _PHASE, _RATE, _END, _OLD = range(5)
_WEIGHT, _FADING = 2 * _OLD, 2 * _OLD + 1


@jit.kernel()
def _number_poses(
    playing: PlaybackRows,
    lives: Lives,
    sizes: Floats,
    table: Floats,
    fps: float,
    numbers: Ints,
    keys: Ints,
    counts: Ints,
) -> int:
    """Numbers each row's pose, and returns how many there are, or len(keys) if they do not all fit."""
    slots, found = np.full(_HASH_SLOTS, NONE, np.int32), 0
    body, upper = np.empty(_FADING + 1), np.empty(_FADING + 1)
    fading, lead = 1 / (BLEND_SECONDS * fps), int(BLEND_SECONDS * fps / 2)
    for life in range(len(sizes)):
        first, last = lives.start[life], lives.start[life] + lives.length[life] - 1
        for row in range(first, last + 1):
            ahead = min(row + lead, last) if row > first else row
            clip, phase = _upcoming_clip(playing.clip, playing.phase, 0, table, row, ahead)
            _advance_blend(body, clip, phase, table, fading, row == first)
            weight = int(body[_WEIGHT] * _SHARES + 0.5)
            old = _encode_clip_time(body, _OLD, table, 4) if weight < _SHARES else 0
            key = old * _BYTE**2 + _encode_clip_time(body, 0, table, 2 if weight < _SHARES else 1)
            gesture, gesture_weight = 0, 0
            if len(playing.gesture):
                clip, phase = _upcoming_clip(playing.gesture, playing.gesture_phase, -1, table, row, ahead)
                _advance_blend(upper, clip, phase, table, fading, row == first)
                gesture, gesture_weight = _encode_gesture(upper, table)
            key = ((key * _BYTE**2 + gesture) * (_SHARES + 1) + weight) * (_SHARES + 1) + gesture_weight
            span = max(row - 2, first), min(row + 3, last)
            key = key * (_SHARES + 1) + _idle_blend(body, table, playing.position, span, fps / sizes[life])
            slot = key % _HASH_SLOTS
            while slots[slot] != NONE and keys[slots[slot]] != key:
                slot = (slot + 1) % _HASH_SLOTS
            if slots[slot] == NONE:
                if found == len(keys):
                    return found
                slots[slot], keys[found], found = found, key, found + 1
            numbers[row] = slots[slot]
            counts[slots[slot]] += 1
    return found


@jit.helper
def _upcoming_clip(
    clips: Floats, phases: Floats, shift: int, table: Floats, row: int, ahead: int
) -> tuple[int, float]:
    """Returns the clip to blend to, and its phase. As on a rig, a blend begins early, unless a clip ends."""
    clip = int(clips[row]) + shift
    if clips[ahead] == clips[row] or table[clip, _IS_ONCE] > 0:
        return clip, float(phases[row])
    change = row + 1
    while clips[change] != clips[ahead]:
        change += 1
    rate, coming = phases[row] - phases[row - 1], int(clips[ahead]) + shift
    if clip != NONE and table[clip, _NATURAL_SPEED] == 0 and phases[change - 1] % 1 + 1.5 * rate > 1:
        return clip, float(phases[row])
    is_gait = shift == 0 and table[coming, _NATURAL_SPEED] > 0 and change < ahead
    coming_rate = phases[min(change + 1, ahead)] - phases[change]
    return coming, phases[change] - is_gait * (change - row) * coming_rate


@jit.helper
def _advance_blend(
    blend: Floats, clip: int, phase: float, table: Floats, fading: float, is_first: bool
) -> None:
    """Advances a blend by a frame. A new one begins only once the last is over; meanwhile clips run on."""
    if is_first:
        blend[_CLIP], blend[_PHASE], blend[_RATE], blend[_END], blend[_WEIGHT] = clip, phase, 0, math.inf, 1
        return
    if blend[_WEIGHT] < 1:
        blend[_WEIGHT] = min(blend[_WEIGHT] + blend[_FADING], 1.0)
        blend[_OLD + _PHASE] = min(blend[_OLD + _PHASE] + blend[_OLD + _RATE], blend[_OLD + _END])
    shown = int(blend[_CLIP])
    is_once = table[shown, _IS_ONCE] > 0
    if clip == shown and not (is_once and phase - blend[_PHASE] > pace.ONE_SHOT_PHASE_JUMP - 0.5):
        blend[_PHASE], blend[_RATE], blend[_END] = phase, max(phase - blend[_PHASE], 0.0), math.inf
        return
    # One that was played to its end, such as a lead-in, must not wrap round.
    end = math.floor(blend[_PHASE]) + 1 - 1e-4
    if is_once or (table[shown, _NATURAL_SPEED] == 0 and blend[_PHASE] + 1.5 * blend[_RATE] > end):
        blend[_END] = min(blend[_END], end)
    blend[_PHASE] = min(blend[_PHASE] + blend[_RATE], blend[_END])
    if blend[_WEIGHT] == 1:
        has_ended = blend[_PHASE] + 0.5 * blend[_RATE] >= blend[_END]
        begins = table[clip, _STEPS] > 0 and table[clip, _NATURAL_SPEED] == 0 and phase % 1 < _AT_ITS_START
        is_joint = has_ended and begins and clip != shown
        blend[_FADING] = fading * (BLEND_SECONDS / SEAM_BLEND_SECONDS if is_joint else 1.0)
        for column in range(_OLD):
            blend[_OLD + column] = blend[column]
        blend[_CLIP], blend[_PHASE], blend[_RATE], blend[_END] = clip, phase, 0, math.inf
        blend[_WEIGHT] = min(blend[_FADING], 1.0)


@jit.helper
def _encode_clip_time(blend: Floats, at: int, table: Floats, coarseness: int) -> int:
    """Returns a clip and the step of its phase, packed in 16 bits."""
    clip, phase = int(blend[at + _CLIP]), blend[at + _PHASE]
    steps = int(table[clip, _STEPS])
    step = min(int((phase - math.floor(phase)) * steps / coarseness + 0.5) * coarseness, steps)
    is_round = step == steps and table[clip, _NATURAL_SPEED] > 0
    return (0 if is_round else step) * _BYTE + clip + 1 if steps else 0


@jit.helper
def _encode_gesture(blend: Floats, table: Floats) -> tuple[int, int]:
    """Returns a gesture's packed time and its weight. Between two, the arms pass through the clip below."""
    weight = blend[_WEIGHT]
    if weight < 1 and blend[_OLD + _CLIP] != NONE:
        weight = weight - 1 if blend[_CLIP] == NONE else 2 * weight - 1
    moment = _encode_clip_time(blend, _OLD if weight < 0 else 0, table, 2)
    shares = int(abs(weight) * _SHARES + 0.5)
    return (moment, shares) if moment and shares else (0, 0)


@jit.helper
def _idle_blend(blend: Floats, table: Floats, position: Floats, span: tuple[int, int], per_row: float) -> int:
    """Returns the blend towards the idle, in sevenths, as `pace.stride_share` gives it for some rows."""
    travel_x = position[span[1], 0] - position[span[0], 0]
    travel_y = position[span[1], 1] - position[span[0], 1]
    run = math.sqrt(travel_x * travel_x + travel_y * travel_y)
    rise = abs(position[span[1], 2] - position[span[0], 2])
    speed, most, idle_blend = run * per_row / max(span[1] - span[0], 1), 1.0, 0.0
    gentle, steep = pace.STAIR_GRADES
    if rise > gentle * run:
        steepness = min((rise / max(run, 1e-6) - gentle) / (steep - gentle), 1.0)
        most += steepness * (pace.STAIR_STRIDES[1] - 1)
    for at in range(0, _OLD * (2 if blend[_WEIGHT] < 1 else 1), _OLD):
        natural = table[int(blend[at + _CLIP]), _NATURAL_SPEED]
        if natural > 1e-6:
            share = min(max(speed / (pace.FULL_STRIDES_FROM * natural), pace.SHORTEST_STRIDES), most)
            idle_blend += (1 - blend[_WEIGHT] if at else blend[_WEIGHT]) * (1 - share)
    return int(idle_blend * _SHARES + 0.5)
