"""Lays a batch of agents' clips out as strips on two tracks, from the recording's transitions."""

import math
from typing import NamedTuple

import numpy as np

from ...base import jit
from ...base.arrays import Floats, Ints
from ...recording.transitions import GESTURE, ClipTransitions
from .clip_runs import DURATION, FOOTFALL, NATURAL_SPEED, LayerRows, phase_bounds, run_stop
from .life_motion import LifeMotion, loops_per_second
from .transitions import MIN_GAP, OVERHANG

# The columns of `Strips.fades`, in frames.
START, FADED_IN, FADING_OUT, END = range(4)
# Two gestures may cover different limbs, so both fade, each over this share of their transition. The limbs
# that they share then hardly fall back to the clip below.
_GESTURE_FADE = 2 / 3
_EASING_SECONDS = 0.06  # before and after a clip's time starts or stops


class Strips(NamedTuple):
    """One layer's strips, by life and then in order. The upper track (1) fades over the lower."""

    life: Ints
    clip: Ints
    track: Ints
    frame: Ints  # the first on which the recording names its clip
    fades: Floats
    first_sample: Ints  # into `loops`, with one more entry at the end
    loops: Floats  # how many each has played, on every frame from the one before its start to past its end


def lay_out_strips(
    motion: LifeMotion,
    rows: LayerRows,
    transitions: ClipTransitions,
    layer: int,
    stride_times: Floats,
    fps: float,
    frames: int,
) -> Strips:
    """Returns the strips of one layer of these lives. `frames` is the length of the shot."""
    lives = motion.lives
    transitions = transitions.subset((transitions.layer == layer) & np.isin(transitions.agent, lives.agent))
    births = lives.agent * frames + lives.first
    of_life = np.searchsorted(births, transitions.agent.astype(np.int64) * frames + transitions.frame) - 1
    # Each life's first run is followed by one for each of its transitions.
    before = np.searchsorted(of_life, np.arange(len(births)))
    life = np.insert(of_life, before, np.arange(len(births)))
    frame = np.insert(transitions.frame.astype(np.int64), before, lives.first)
    start = np.insert(transitions.start, before, lives.first - OVERHANG)
    length = np.insert(transitions.length, before, 0)
    clip = rows.clip[lives.start[life] + frame - lives.first[life]].astype(np.int64)
    plays = rows.clips[motion.character[life], clip, DURATION] > 0
    is_first, is_last = np.diff(life, prepend=-1) > 0, np.diff(life, append=len(births)) > 0
    closing = np.maximum((lives.first + lives.length - 1)[life] + OVERHANG, start + length + MIN_GAP)
    length_out = np.where(is_last, 0, np.roll(length, -1))
    end = np.where(is_last, closing, np.roll(start, -1) + length_out)
    earlier = np.cumsum(plays) - plays
    track = (earlier - earlier[is_first][life]) % 2
    over_another = np.full(len(life), _GESTURE_FADE) if layer == GESTURE else track
    fade_in = length * np.where(np.roll(plays, 1), over_another, 1)
    fade_out = length_out * np.where(np.roll(plays, -1), over_another, 1)
    fades = np.column_stack([start, start + fade_in, end - fade_out, end])[plays]
    counts = (np.ceil(fades[:, END]) - np.floor(fades[:, START]) + 1).astype(np.int64)
    first_sample = np.append(0, np.cumsum(counts))
    loops = np.empty(first_sample[-1])
    strips = Strips(life[plays], clip[plays], track[plays], frame[plays], fades, first_sample, loops)
    _play_strips(strips, motion, rows, stride_times, fps, frames)
    return strips


@jit.kernel()
def _play_strips(
    strips: Strips, motion: LifeMotion, rows: LayerRows, stride_times: Floats, fps: float, frames: int
) -> None:
    """Fills `strips.loops` with the recorded phase of each run, carried on into its blends."""
    lives, radius = motion.lives, max(round(_EASING_SECONDS * fps), 1)
    phases = np.empty(frames + 2)
    for strip in range(len(strips.life)):
        life, clip = strips.life[strip], strips.clip[strip]
        loops = strips.loops[strips.first_sample[strip] : strips.first_sample[strip + 1]]
        phases = phases if len(phases) >= len(loops) else np.empty(len(loops))
        character, born = motion.character[life], lives.start[life]
        gone, to_row = born + lives.length[life], born - lives.first[life]
        first, first_row = strips.frame[strip] + to_row, math.floor(strips.fades[strip, START]) + to_row
        stop, facts = run_stop(rows, character, first, gone), rows.clips[character, clip]
        is_cut_off = stop - to_row == frames
        low, high, _ = phase_bounds(rows, character, (first, stop), motion.tempo[life], fps, is_cut_off)
        phase = float(rows.phase[first])
        for row in range(first - 1, first_row - 1, -1):
            phase -= loops_per_second(motion, life, facts, max(row, born)) / fps
        for row in range(min(first, first_row), first_row + len(loops)):
            phase = float(rows.phase[row]) if first <= row < stop else phase
            if row >= first_row:
                phases[row - first_row] = min(max(phase, low), high)
            if not first <= row < stop - 1:
                phase += loops_per_second(motion, life, facts, min(max(row, born), gone - 1)) / fps
        for index in range(len(loops)):
            phase = phases[index]
            if low > -math.inf or high < math.inf:
                # Averaging rounds off the corners where its time starts and stops, and changes nothing else.
                row = first_row + index
                reach = max(min(radius, index, len(loops) - 1 - index, row - born, gone - 1 - row), 0)
                for step in range(1, reach + 1):
                    phase += phases[index - step] + phases[index + step]
                phase = min(max(phase / (2 * reach + 1), low), high)
            if facts[NATURAL_SPEED]:
                phase = _gait_loops(phase + facts[FOOTFALL], stride_times[character, clip])
            loops[index] = max(phase, loops[index - 1]) if index else phase


@jit.helper
def _gait_loops(strides: float, stride_times: Floats) -> float:
    """Converts a gait's distance, in strides, to its clip's time, in loops."""
    whole = math.floor(strides)
    sample = (strides - whole) * (len(stride_times) - 1)
    before = min(int(sample), len(stride_times) - 2)
    rise = stride_times[before + 1] - stride_times[before]
    return float(whole + stride_times[before] + (sample - before) * rise)
