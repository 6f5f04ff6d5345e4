"""Reduces strips to the keys of their time and influence, as an NLA track holds them."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...base.arrays import Floats
from .clip_runs import DURATION
from .key_reduction import BEZIER, CONSTANT, LINEAR, Keyframes, linear_key_indices
from .layers import BatchStrips
from .strips import Strips

# In frames, between the keys at a loop's end and its new start. Blender merges keys under 0.01 apart.
_LOOP_GAP = 0.02
_TIME_TOLERANCE = 0.0015  # of a loop, which is 2 mm of a stride; and of a second, in a longer clip


class StripPlan(NamedTuple):
    """One NLA strip. Frames count from 0."""

    clip: str
    track: int  # 0 for the lower, and 1 for the upper
    start: float
    end: float
    time: Keyframes  # from 0 at the clip's start to 1 at its end
    influence: Keyframes | None  # None if it is always 1


def plan_strips(batch: BatchStrips, strips: Strips, clip_names: Sequence[str]) -> list[StripPlan]:
    """Returns a plan for each strip of a layer, and changes `strips.loops` to what those keys will play."""
    plans, durations = [], batch.facts.table[batch.motion.character[strips.life], strips.clip, DURATION]
    for strip, (start, faded_in, fading_out, end) in enumerate(strips.fades.tolist()):
        loops = strips.loops[strips.first_sample[strip] : strips.first_sample[strip + 1]]
        kept = linear_key_indices(loops, _TIME_TOLERANCE / max(durations[strip], 1))
        loops[:] = np.interp(np.arange(len(loops)), kept, loops[kept])
        time = _sawtooth_keys(kept + float(math.floor(start)), loops[kept])
        influence = _fade_keys(start, faded_in, fading_out, end)
        name, track = clip_names[strips.clip[strip]], int(strips.track[strip])
        plans.append(StripPlan(name, track, start, end, time, influence))
    return plans


def _fade_keys(start: float, faded_in: float, fading_out: float, end: float) -> Keyframes | None:
    """Returns Bézier keys with level handles, between which the influence eases in and out."""
    keys = [(start, 0.0), (faded_in, 1.0)] if faded_in > start else []
    keys += [(fading_out, 1.0), (end, 0.0)] if fading_out < end else []
    if not keys:
        return None
    frames, values = np.array(keys).T
    return Keyframes(frames, values, np.full(len(keys), BEZIER), np.zeros(len(keys)))


def _sawtooth_keys(times: Floats, loops: Floats) -> Keyframes:
    """Returns keys that jump back to 0 at each loop's end, so that each shows the clip's own frame."""
    wraps = np.interp(np.arange(math.floor(loops[0]) + 1, math.floor(loops[-1]) + 1), loops, times)
    # A clip of a frame or less cannot be shown looping.
    wraps = wraps[np.diff(wraps, prepend=-np.inf) > 2 * _LOOP_GAP]
    fences = np.concatenate([[-np.inf], wraps, [np.inf]])
    after = np.searchsorted(fences, times)
    is_apart = (fences[after] - times > 2 * _LOOP_GAP) & (times - fences[after - 1] > _LOOP_GAP)
    all_times = np.concatenate([times[is_apart], wraps - _LOOP_GAP, wraps])
    loop_ends = np.interp(wraps - _LOOP_GAP, times, loops)
    values = np.concatenate([loops[is_apart], loop_ends, np.zeros(len(wraps))]) % 1
    interpolation = np.repeat([LINEAR, CONSTANT, LINEAR], [is_apart.sum(), len(wraps), len(wraps)])
    order = np.argsort(all_times)
    return Keyframes(all_times[order], values[order], interpolation[order])
