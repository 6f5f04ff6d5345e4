"""One agent's clips as NLA strips on two tracks, each blending into the next."""

import functools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...base.arrays import Floats, Ints, equal_runs
from ...base.clock import DT
from ...base.columns import NONE
from ...base.vectors import xy_lengths
from ...scene.character import Clip
from .key_reduction import CONSTANT, LINEAR, Keyframes, linear_key_indices
from .pace import ONE_SHOT_PHASE_JUMP, natural_speed, smoothed_grades, stride_share

BLEND_SECONDS = 0.3
# Clips that meet at their loop points were made to fit, and a long blend would smear them.
SEAM_BLEND_SECONDS = 0.125

# All in frames.
_OVERHANG = 0.9  # past both ends of a life, for motion blur
_MIN_GAP = 0.1  # between two strips of a track
_LOOP_GAP = 0.02  # between the keys at a loop's end and its new start; Blender merges keys under 0.01 apart

_NEARLY = 1e-4  # of a loop
_TIME_TOLERANCE = 0.0015  # of a loop: 2 mm of a stride


@dataclass(frozen=True)
class StripPlan:
    """One strip of a clip. Frames count from 0. The upper track (1) fades in and out over the lower."""

    clip: Clip
    track: int
    start: float
    end: float
    blend_in: float
    blend_out: float
    key_frames: Floats
    loops: Floats  # how many it has played by each of those

    @property
    def time(self) -> Keyframes:
        """Returns the keys of its strip time, from 0 at the clip's start to 1 at its end."""
        return _sawtooth_keys(self.key_frames, self.loops)

    def frames_among(self, frames: Ints) -> slice:
        """Returns the slice of these sorted frames that the strip covers."""
        return slice(*np.searchsorted(frames, [self.start, self.end]))

    def time_at(self, frames: Ints) -> Floats:
        """Returns how far through its clip the strip is on each frame, from 0 to 1."""
        return np.interp(frames, self.key_frames, self.loops) % 1

    def influence_at(self, frames: Ints) -> Floats:
        fading_in = (frames - self.start) / (self.blend_in or 1e-9)
        fading_out = (self.end - frames) / (self.blend_out or 1e-9)
        return np.minimum(fading_in, fading_out).clip(0, 1)


@dataclass(frozen=True)
class AgentAnimation:
    """One agent's recorded columns, and its character's clips by the recording's clip index."""

    fps: float
    lives: list[tuple[int, int]]
    position: Floats
    clip: Ints
    phase: Floats
    clips: Sequence[Clip | None]
    size: float = 1.0
    tempo: float = 1.0
    fit_steps: bool = False

    @functools.cached_property
    def speed(self) -> Floats:
        """The metres a second from each frame to the next, for an agent of size 1."""
        speed = np.append(xy_lengths(np.diff(self.position, axis=0)), 0) * self.fps / self.size
        for born, gone in self.lives:
            speed[gone - 1] = speed[gone - 2] if gone - born > 1 else 0
        return speed

    @functools.cached_property
    def grade(self) -> Floats:
        """The smoothed slope of the agent's path on each frame, as rise over run."""
        grade = np.zeros(len(self.position))
        for born, gone in self.lives if np.ptp(self.position[:, 2]) else ():
            grade[born:gone] = smoothed_grades(self.position[born:gone])
        return grade

    def stride_share(self, frames: Ints, natural: float) -> Floats:
        """Returns the share of a full stride taken on each frame, in a gait of this natural speed."""
        if not self.fit_steps:
            return np.ones(len(frames))
        return stride_share(self.speed[frames], natural, self.grade[frames]) / self.tempo


class _ClipRun(NamedTuple):
    """Frames in which an agent plays one clip, or none."""

    first: int
    stop: int
    clip: Clip | None
    # The phases that it keeps within, also as it blends.
    low: float
    high: float
    has_ended: bool  # it plays to the end of a loop


def plan_strips(animation: AgentAnimation) -> Iterator[StripPlan]:
    track = 0
    for life in animation.lives:
        is_to_the_end = life[1] == len(animation.clip)
        clip_runs, blends = _plan_blends(list(_clip_runs(animation, *life)), animation.fps, is_to_the_end)
        # None stands before the first and after the last too.
        clips = [*(run.clip for run in clip_runs), None]
        for number, run in enumerate(clip_runs):
            if run.clip:
                (start, faded_in), (fading_out, end) = blends[number], blends[number + 1]
                frames = np.arange(math.floor(start), math.ceil(end) + 1)
                phase = _phase_at(frames, run, run.clip, life, animation).clip(run.low, run.high)
                loops = np.maximum.accumulate(loops_played(phase, run.clip))
                kept = linear_key_indices(loops, _TIME_TOLERANCE)
                yield StripPlan(
                    clip=run.clip,
                    track=track,
                    start=start,
                    end=end,
                    blend_in=faded_in - start if track or not clips[number - 1] else 0.0,
                    blend_out=end - fading_out if track or not clips[number + 1] else 0.0,
                    key_frames=frames[kept].astype(float),
                    loops=loops[kept],
                )
                track = 1 - track


def _clip_runs(animation: AgentAnimation, born: int, gone: int) -> Iterator[_ClipRun]:
    for start, end in equal_runs(animation.clip[born:gone]):
        index, first = animation.clip[born + start], born + start
        clip = None if index == NONE else animation.clips[index]
        spans = [(0, end - start)]
        if clip and clip.once:
            leaps = np.diff(animation.phase[first : born + end], prepend=0) > ONE_SHOT_PHASE_JUMP - 0.5
            spans = equal_runs(np.cumsum(leaps))
        for begun, ended in spans:
            low, high, has_ended = _phase_bounds(first + begun, first + ended, clip, animation)
            yield _ClipRun(first + begun, first + ended, clip, low, high, has_ended)


def _phase_bounds(
    first_frame: int, stop: int, clip: Clip | None, animation: AgentAnimation
) -> tuple[float, float, bool]:
    """Returns a run's phase limits, and whether it ends its loop. A lead-in must hold, not wrap round."""
    low, high = -math.inf, math.inf
    if clip and (clip.once or clip.travel is None):
        first, last = float(animation.phase[first_frame]), float(animation.phase[stop - 1])
        frame, tick = (1.001 * animation.tempo * step / clip.duration for step in (1 / animation.fps, DT))
        start = math.floor(first + _NEARLY)
        if clip.once:
            return start, start + 1 - _NEARLY, start + 1 < last + frame
        # Its last tick may run past its end. Even the shortest clip plays once.
        end = max(math.ceil(last - tick), start + 1)
        if first - start < frame:
            low = start
        if stop < len(animation.phase) and end < last + frame:
            high = end - _NEARLY
    return low, high, math.isfinite(high)


def _plan_blends(
    clip_runs: list[_ClipRun], fps: float, is_to_the_end: bool
) -> tuple[list[_ClipRun], list[tuple[float, float]]]:
    """Returns the runs that show, and the (start, end) of the blend before each and after the last.

    Blends never overlap, and none is hurried. A run is left out if it is over before its blend could begin,
    or if its agent leaves the shot before that could end.
    """
    shown, blends = clip_runs[:1], [(clip_runs[0].first - _OVERHANG,) * 2]
    closing = clip_runs[-1].stop - 1 + _OVERHANG
    for run in clip_runs[1:]:
        has_ended = shown[-1].has_ended
        is_seam = has_ended and math.isfinite(run.low) and run.clip is not shown[-1].clip
        length = fps * (SEAM_BLEND_SECONDS if is_seam else BLEND_SECONDS)
        # A clip that plays to its end does so at full strength.
        start = max(run.first - 0.5 - (0 if has_ended else length / 2), blends[-1][1] + _MIN_GAP)
        if start < run.stop - 0.5 and (is_to_the_end or start + length + _MIN_GAP < closing):
            shown.append(run)
            blends.append((start, start + length))
    return shown, [*blends, (max(closing, blends[-1][1] + _MIN_GAP),) * 2]


def _phase_at(
    frames: Ints, run: _ClipRun, clip: Clip, life: tuple[int, int], animation: AgentAnimation
) -> Floats:
    """Returns the recorded phase within a run, carried on into the blends as the clip would have played."""
    if clip.travel is None:
        rates = np.full(len(frames), animation.tempo / clip.duration)
    else:
        seen = frames.clip(life[0], life[1] - 1)
        share = animation.stride_share(seen, natural_speed(clip))
        rates = animation.speed[seen] / clip.travel[-1] / share
    played, nearest = (np.cumsum(rates) - rates) / animation.fps, frames.clip(run.first, run.stop - 1)
    return animation.phase[nearest] + played - played[(nearest - frames[0]).clip(0, len(frames) - 1)]


def loops_played(phase: Floats, clip: Clip) -> Floats:
    """Converts phases to clip time, in loops. A gait's phase is a share of its stride's distance."""
    if clip.travel is None:
        return phase
    loops, share = np.divmod(phase + clip.footfall, 1.0)
    return loops + np.interp(share * clip.travel[-1], clip.travel, np.linspace(0, 1, len(clip.travel)))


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


class GaitBlend(NamedTuple):
    """How the gaits enter an agent's pose, on each frame."""

    weight: Floats  # their share in the pose
    idle_blend: Floats  # how far that pose is blended towards the idle, for shorter steps


def gait_blend_of(animation: AgentAnimation, strips: Sequence[StripPlan]) -> GaitBlend:
    """Returns for each frame how much of the pose comes from gaits, and how far that blends to idle."""
    frames, upper = np.arange(len(animation.position)), np.zeros(len(animation.position))
    blend = GaitBlend(np.zeros(len(frames)), np.zeros(len(frames)))
    for strip in sorted(strips, key=lambda strip: -strip.track):
        within = strip.frames_among(frames)
        weight = strip.influence_at(frames[within]) * (1 - upper[within])
        upper[within] += weight * strip.track
        if strip.clip.travel is not None:
            blend.weight[within] += weight
            speed, grade = animation.speed[within], animation.grade[within]
            blend.idle_blend[within] += weight * (1 - stride_share(speed, natural_speed(strip.clip), grade))
    return blend if animation.fit_steps else blend._replace(idle_blend=np.zeros(len(frames)))
