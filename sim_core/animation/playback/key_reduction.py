"""Reduces a value that is recorded on every frame to few keyframes that stay within a tolerance."""

from typing import NamedTuple

import numpy as np

from ...base import jit
from ...base.arrays import Bools, Floats, Ints, equal_runs

# Numbered as Blender numbers them.
CONSTANT, LINEAR, BEZIER = 0, 1, 2

# Frames for which an agent shows before its first frame and after its last. Cycles smears a mesh that is
# hidden for part of an exposure, and draws one that shows at its centre: this suits the widest shutters.
_SHOWN_BEYOND = 2 / 3


class Keyframes(NamedTuple):
    frames: Floats
    values: Floats
    interpolation: Ints  # from each key to the next
    slopes: Floats | None = None  # per frame, for Bézier keys, whose handles reach a third of the way


def lives_of(alive: Bools) -> list[tuple[int, int]]:
    """Returns the (first, stop) of each run of frames in which an agent is in the shot."""
    return [(first, stop) for first, stop in equal_runs(alive) if alive[first]]


def smooth_keys(values: Floats, lives: list[tuple[int, int]], tolerance: float) -> Keyframes:
    """Returns Bézier keys at frames from 0. Between two lives the value jumps where nobody sees it."""
    values = np.array(values, np.float64)
    slopes = np.zeros(len(values))
    interpolation = np.full(len(values), BEZIER)
    is_key = np.zeros(len(values), bool)
    for number, (first, stop) in enumerate(lives):
        _mark_keys(values[first:stop], tolerance, True, slopes[first:stop], is_key[first:stop])
        if number:
            interpolation[lives[number - 1][1] - 1 : first] = CONSTANT
            values[first - 1], is_key[first - 1] = values[first], True
    frames = np.flatnonzero(is_key)
    return Keyframes(frames.astype(float), values[frames], interpolation[frames], slopes[frames])


def evaluate_keys(keys: Keyframes, frames: int) -> Floats:
    """Returns the value of linear or Bézier keys on each of so many frames, as Blender evaluates them."""
    if len(keys.frames) == 1 or keys.slopes is None:
        return np.interp(np.arange(frames), keys.frames, keys.values)
    times = np.arange(frames).clip(keys.frames[0], keys.frames[-1])
    start = np.minimum(np.searchsorted(keys.frames, times, "right"), len(keys.frames) - 1) - 1
    span, rise = np.diff(keys.frames)[start], np.diff(keys.values)[start]
    share = (times - keys.frames[start]) / span
    bend = (1 - share) * (keys.slopes[start] * span - rise) - share * (keys.slopes[start + 1] * span - rise)
    return keys.values[start] + share * (rise + (1 - share) * bend)


def held_keys(keys: Keyframes, first: int, last: int, value: float) -> Keyframes:
    """Returns Bézier keys that keep exactly one value over these frames, and are as before on all others."""
    assert keys.slopes is not None
    near = np.setdiff1d([first - 1, last + 1], keys.frames)
    near = near[(near > keys.frames[0]) & (near < keys.frames[-1])]
    start = np.searchsorted(keys.frames, near) - 1
    span, rise = np.diff(keys.frames)[start], np.diff(keys.values)[start]
    share, mean = (near - keys.frames[start]) / span, rise / span
    slopes = mean + (keys.slopes[start] - mean) * (1 - share) * (1 - 3 * share)
    slopes += (keys.slopes[start + 1] - mean) * share * (3 * share - 2)
    added = (
        np.append(near, [first, last]),
        np.append(evaluate_keys(keys, last + 2)[near.astype(int)], [value, value]),
        np.append(keys.interpolation[start], [BEZIER, keys.interpolation[keys.frames <= last][-1]]),
        np.append(slopes, [0, 0]),
    )
    is_kept = (keys.frames < first) | (keys.frames > last)
    columns = [np.append(old[is_kept], new) for old, new in zip((*keys[:3], keys.slopes), added, strict=True)]
    return Keyframes._make(column[np.argsort(columns[0])] for column in columns)


def linear_keys(values: Floats, tolerance: float) -> Keyframes:
    """Returns the few linear keyframes that reproduce a value per frame to within the tolerance."""
    kept = linear_key_indices(values, tolerance)
    return Keyframes(kept.astype(float), values[kept], np.full(len(kept), LINEAR))


def linear_key_indices(values: Floats, tolerance: float) -> Ints:
    """Returns which of some evenly spaced samples to keep, with straight lines between them."""
    is_key = np.zeros(len(values), bool)
    _mark_keys(np.array(values, np.float64), tolerance, False, np.zeros(len(values)), is_key)
    return np.flatnonzero(is_key)


def hiding_keys(lives: list[tuple[int, int]], frames: int) -> Keyframes:
    """Returns keys that are 1 while an agent is hidden, and 0 during its lives."""
    switches = [(first - _SHOWN_BEYOND, 0.0) for first, _ in lives]
    switches += [(stop - 1 + _SHOWN_BEYOND, 1.0) for _, stop in lives if stop < frames]
    if not lives or lives[0][0] > 0:
        switches.append((-1.0, 1.0))
    times, values = np.array(sorted(switches)).T
    return Keyframes(times, values, np.full(len(times), CONSTANT))


@jit.kernel()
def _mark_keys(values: Floats, tolerance: float, is_smooth: bool, slopes: Floats, is_key: Bools) -> None:
    """Splits a span at its worst frame until every frame is within `tolerance` of the curve."""
    last = len(values) - 1
    for frame in range(len(values)):
        before, after = max(frame - 1, 0), min(frame + 1, last)
        slopes[frame] = (values[after] - values[before]) / max(after - before, 1)
    is_key[0] = is_key[last] = True
    start, ends, depth = 0, np.full(len(values), last), 1
    while depth:
        end = ends[depth - 1]
        span, rise = end - start, values[end] - values[start]
        start_bend = slopes[start] * span - rise if is_smooth else 0.0
        end_bend = slopes[end] * span - rise if is_smooth else 0.0
        worst, worst_error = start, tolerance
        for frame in range(start + 1, end):
            share = (frame - start) / span
            bend = share * (1 - share) * ((1 - share) * start_bend - share * end_bend)
            error = abs(values[start] + share * rise + bend - values[frame])
            if error > worst_error:
                worst, worst_error = frame, error
        if worst == start:
            start, depth = end, depth - 1
        else:
            # Splits at the very edge of a span would make a long shot cost the square of its length.
            worst = min(max(worst, start + span // 8), end - span // 8)
            is_key[worst], ends[depth] = True, worst
            depth += 1
