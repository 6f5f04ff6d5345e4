"""One agent's clips as strips on two tracks, each blending into the next."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ..arrays import Floats, Ints, lengths, runs
from ..scene.model import Clip
from ..world.clock import DT
from ..world.columns import NONE
from .keys import CONSTANT, LINEAR, Keys, linear_key_indices

BLEND_SECONDS = 0.3
# Clips that meet at their loop points were made to fit, and a long blend would smear them.
JOINT_SECONDS = 0.125

# All in frames.
_OVERHANG = 0.9  # past both ends of a life, for motion blur
_LEAST_GAP = 0.1  # between two strips of a track
_LOOP_GAP = 0.02  # between the keys at a loop's end and its new start; Blender merges keys under 0.01 apart

_NEARLY = 1e-4  # of a loop
_TIME_TOLERANCE = 0.0015  # of a loop: 2 mm of a stride


@dataclass(frozen=True)
class Strip:
    """Frames count from 0. The upper track (1) fades in and out over the lower."""

    clip: Clip
    track: int
    start: float
    end: float
    blend_in: float
    blend_out: float
    time: Keys  # from 0 at the clip's start to 1 at its end


@dataclass(frozen=True)
class Performance:
    """One agent's recorded columns, and its character's clips by the recording's clip index."""

    fps: float
    lives: list[tuple[int, int]]
    position: Floats
    clip: Ints
    phase: Floats
    clips: Sequence[Clip | None]


def plan_strips(performance: Performance) -> Iterator[Strip]:
    travelled = np.concatenate([[0.0], np.cumsum(lengths(np.diff(performance.position, axis=0)))])
    track = 0
    for born, gone in performance.lives:
        spans = [(born + first, born + stop) for first, stop in runs(performance.clip[born:gone])]
        indices = [performance.clip[first] for first, _ in spans]
        # None stands before the first and after the last too.
        clips = [*(None if index == NONE else performance.clips[index] for index in indices), None]
        bounds = [_bounds(span, clip, performance) for span, clip in zip(spans, clips, strict=False)]
        blends = _blends(spans, bounds, performance.fps)
        for number, span in enumerate(spans):
            if clip := clips[number]:
                (start, faded_in), (fading_out, end) = blends[number], blends[number + 1]
                frames = np.arange(math.floor(start), math.ceil(end) + 1)
                phase = _phase_at(frames, span, (born, gone), clip, performance, travelled).clip(
                    *bounds[number]
                )
                yield Strip(
                    clip=clip,
                    track=track,
                    start=start,
                    end=end,
                    blend_in=faded_in - start if track or not clips[number - 1] else 0.0,
                    blend_out=end - fading_out if track or not clips[number + 1] else 0.0,
                    time=_looped(frames, _loops_played(phase, clip)),
                )
                track = 1 - track


def _bounds(span: tuple[int, int], clip: Clip | None, performance: Performance) -> tuple[float, float]:
    """The phases that a strip keeps within, also as it blends.

    A clip that starts or ends at its loop point holds that pose: a lead-in must not wrap round to its start.
    """
    low, high = -math.inf, math.inf
    if clip and clip.travel is None:
        first, last = float(performance.phase[span[0]]), float(performance.phase[span[1] - 1])
        frame, tick = 1.001 / performance.fps / clip.duration, 1.001 * DT / clip.duration
        start = math.floor(first + _NEARLY)
        # Its last tick may run past its end. Even the shortest clip plays once.
        end = max(math.ceil(last - tick), start + 1)
        if first - start < frame:
            low = start
        if span[1] < len(performance.phase) and end < last + frame:
            high = end - _NEARLY
    return low, high


def _blends(
    spans: list[tuple[int, int]], bounds: list[tuple[float, float]], fps: float
) -> list[tuple[float, float]]:
    """(start, end) of the blend before each span, and of the one after the last. They never overlap."""
    opening, closing = spans[0][0] - _OVERHANG, spans[-1][1] - 1 + _OVERHANG
    blends = [(opening, opening)]
    for (first, stop), (_, ended), (begun, _) in zip(spans[1:], bounds, bounds[1:], strict=False):
        length = fps * (JOINT_SECONDS if math.isfinite(ended) and math.isfinite(begun) else BLEND_SECONDS)
        # A clip that plays to its end does so at full strength.
        start = max(first - 0.5 - (0 if math.isfinite(ended) else length / 2), blends[-1][1] + _LEAST_GAP)
        blends.append((start, min(start + length, stop - 0.5)))
    return [*blends, (closing, closing)]


def _phase_at(
    frames: Ints,
    span: tuple[int, int],
    life: tuple[int, int],
    clip: Clip,
    performance: Performance,
    travelled: Floats,
) -> Floats:
    """The recorded phase within the span, carried on into the blends as the clip would have played."""
    nearest = frames.clip(span[0], span[1] - 1)
    if clip.travel is None:
        beyond = (frames - nearest) / performance.fps / clip.duration
    else:
        beyond = (travelled[frames.clip(life[0], life[1] - 1)] - travelled[nearest]) / clip.travel[-1]
    return performance.phase[nearest] + beyond


def _loops_played(phase: Floats, clip: Clip) -> Floats:
    """A gait's phase is a share of its stride; its time is where its feet have covered that distance."""
    if clip.travel is None:
        return phase
    loops, share = np.divmod(phase + clip.footfall, 1.0)
    return loops + np.interp(share * clip.travel[-1], clip.travel, np.linspace(0, 1, len(clip.travel)))


def _looped(frames: Ints, loops: Floats) -> Keys:
    """A sawtooth. Blender's own cyclic strip time is wrong for clips that do not start at frame 0."""
    loops = np.maximum.accumulate(loops)
    kept = linear_key_indices(loops, _TIME_TOLERANCE)
    times, loops = frames[kept].astype(float), loops[kept]
    wraps = np.interp(np.arange(math.floor(loops[0]) + 1, math.floor(loops[-1]) + 1), loops, times)
    # A clip of a frame or less cannot be shown looping.
    wraps = wraps[np.diff(wraps, prepend=-np.inf) > 2 * _LOOP_GAP]
    fences = np.concatenate([[-np.inf], wraps, [np.inf]])
    after = np.searchsorted(fences, times)
    is_apart = (fences[after] - times > 2 * _LOOP_GAP) & (times - fences[after - 1] > _LOOP_GAP)
    all_times = np.concatenate([times[is_apart], wraps - _LOOP_GAP, wraps])
    values = np.concatenate(
        [loops[is_apart] % 1, np.interp(wraps - _LOOP_GAP, times, loops) % 1, np.zeros(len(wraps))]
    )
    interpolation = np.repeat([LINEAR, CONSTANT, LINEAR], [is_apart.sum(), len(wraps), len(wraps)])
    order = np.argsort(all_times)
    return Keys(all_times[order], values[order], interpolation[order])
