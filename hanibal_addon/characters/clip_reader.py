"""Plays a character's source clips on its copy, as they are."""

import dataclasses
import math
from collections.abc import Collection, Sequence
from itertools import chain
from typing import NamedTuple, cast

import numpy as np
from bpy.types import ID, Action, Armature, Object

from ...sim_core.base import quaternions
from ...sim_core.base.arrays import Floats
from ...sim_core.base.errors import HanibalError
from ...sim_core.base.matrices import TransformParts
from ..blender.keyframes import action_curves
from ..evaluation import bulk_checksums
from .clips import ClipSettings
from .posing.action_sampling import default_values, sample_action
from .posing.constraints import bone_constraints_off
from .posing.curve_mapping import CurveMap, map_curves
from .posing.poser import Poser
from .posing.sampled_clips import SampledClip

_MAX_IN_SURVEY, _MIN_IN_GAIT, _MAX_SAMPLES = 500, 48, 5000  # samples
_MAX_PER_SECOND = 60
_MAX_FRAMES = 200_000


class PosedClip(NamedTuple):
    """A clip's samples, and the world matrices of all joints at each sample."""

    samples: SampledClip
    poses: Floats


class ClipReader:
    def __init__(self, name: str, originals: Sequence[Object], poser: Poser, fps: float) -> None:
        self.name, self.poser, self._originals, self._fps = name, poser, originals, fps
        self._curves: dict[Action, CurveMap] = {}
        self._most_keys: dict[Action, int] = {}  # in any one of its curves
        self._left_out: frozenset[str] = frozenset()
        self._cache: dict[tuple[object, ...], PosedClip] = {}
        self._supplied: dict[
            str, tuple[TransformParts, float]
        ] = {}  # by name: a sample a frame, and the rate

    def supply(self, clip: ClipSettings, local: TransformParts, seconds: float) -> None:
        """Gives it the samples of a clip that has no action. They are taken as frames, from 0 on."""
        self._supplied[clip.name] = local, (len(local.location) - 1) / seconds

    def leave_out(self, paths: Collection[str]) -> None:
        """Reads no more curves with these data paths, which saves time where they do not matter."""
        self._left_out, self._curves = frozenset(paths), {}

    def fps_of(self, clip: ClipSettings) -> float:
        return clip.fps or (self._supplied[clip.name][1] if clip.library_clip else self._fps)

    def action_range(self, clip: ClipSettings) -> tuple[float, float]:
        """Returns the first and last frame of all that a clip is cut from."""
        if clip.library_clip:
            return 0, len(self._supplied[clip.name][0].location) - 1
        first, last = clip.action.frame_range[:]
        return first, last

    def survey(self, clip: ClipSettings) -> PosedClip:
        """Returns the whole of a clip, sampled coarsely if it is long."""
        first, last = self._frame_range(clip)
        return self._read(clip, first, last, min(self._interval_count(clip, first, last), _MAX_IN_SURVEY))

    def read(self, clip: ClipSettings, frames: tuple[float, float] | None, *, is_gait: bool) -> PosedClip:
        """Returns these frames of a clip, or else all of them, sampled as finely as agents need."""
        first, last = frames or self._frame_range(clip)
        intervals = self._interval_count(clip, first, last)
        # A gait is stretched over any number of frames, and its feet must hold between its keys too.
        intervals *= math.ceil(_MIN_IN_GAIT / intervals) if is_gait else 1
        return self._read(clip, first, last, intervals)

    def source_values(self, clip: ClipSettings) -> str:
        """Returns a text that stands for the curves that a clip plays, and for what each of them moves."""
        if clip.library_clip:
            return ""
        curve_map = self._curves_of(clip)
        values: list[object] = [
            clip.action.frame_range[:],
            default_values(curve_map, self._originals, self.poser),
        ]
        for target, (first, *_) in curve_map.items():
            action = cast(Action, first.id_data)
            values.append((target, bulk_checksums.checksum_of(action), action_curves(action).index(first)))
        return ascii(values)

    def still(self) -> PosedClip:
        """Returns a clip of two samples, in which the character is as it is posed in the file."""
        local = TransformParts(*(np.stack([part] * 2) for part in self.poser.base))
        samples = SampledClip(np.arange(2.0), local, {}, {})
        return PosedClip(samples, self.poser.play(samples)[0])

    def move(self, matrix: Floats) -> None:
        """Moves the copy, and the poses that have been read."""
        self.poser.move(matrix)
        self._cache = {key: each._replace(poses=matrix @ each.poses) for key, each in self._cache.items()}

    def plan_for_shear(self, created: list[ID]) -> list[Armature]:
        """Prepares to read the surveyed clips without shear. Returns the armatures that agents need."""
        armatures = self.poser.plan_for_shear(created)
        for key, (samples, poses) in self._cache.items() if armatures else ():
            local = self.poser.unsheared(poses, samples.local)
            self._cache[key] = PosedClip(dataclasses.replace(samples, local=local), poses)
        return armatures

    def _frame_range(self, clip: ClipSettings) -> tuple[float, float]:
        first, last = clip.frames or self.action_range(clip)
        if not 0 <= last - first <= _MAX_FRAMES:
            raise HanibalError(
                f'Character "{self.name}", clip "{clip.name}": it runs from frame {first:g} to {last:g}. '
                f"Set its Frames to a rising range of at most {_MAX_FRAMES:,}."
            )
        # A single pose is held for a frame.
        return (first, last) if last - first > 1e-3 else (first, first + 1)

    def _interval_count(self, clip: ClipSettings, first: float, last: float) -> int:
        """Returns how many intervals to sample, so that samples fall on keys that are evenly spaced."""
        start, end = self.action_range(clip)
        if not clip.library_clip and clip.action not in self._most_keys:
            curves = chain(*self._curves_of(clip).values())
            self._most_keys[clip.action] = max(len(curve.keyframe_points) for curve in curves)
        keys = self._most_keys.get(clip.action, 0)
        keys_per_frame = max((keys - 1) / max(end - start, 1), 1)
        limit = min(_MAX_PER_SECOND * (last - first) / self.fps_of(clip), _MAX_SAMPLES)
        return max(math.ceil(min(keys_per_frame * (last - first), limit) - 0.01), 2)

    def _read(self, clip: ClipSettings, first: float, last: float, intervals: int) -> PosedClip:
        """Returns a clip sampled and posed at `intervals` + 1 evenly spaced frames. The result is cached."""
        key = (clip.name if clip.library_clip else clip.action, clip.donor, first, last, intervals)
        if key not in self._cache:
            frames, poser = np.linspace(first, last, intervals + 1), self.poser
            if clip.library_clip:
                samples = SampledClip(frames, _at_frames(self._supplied[clip.name][0], frames), {}, {})
            else:
                samples = sample_action(self._curves_of(clip), clip.donor, frames, self._originals, poser)
            if not all(np.isfinite(values).all() for values in (*samples.local, *samples.extras.values())):
                problem = f'the clip "{clip.name}" has a NaN key. Delete that key.'
                raise HanibalError(f'Character "{self.name}": {problem}')
            # A retargeted clip keys the bones that deform, and not the controls that they follow.
            with bone_constraints_off(poser.parts if clip.is_borrowed else ()):
                poses, samples = poser.play(samples)
            self._cache[key] = PosedClip(samples, poses)
        return self._cache[key]

    def _curves_of(self, clip: ClipSettings) -> CurveMap:
        if clip.action.is_missing:
            raise HanibalError(
                f'Character "{self.name}": the library of the clip "{clip.name}" is missing. '
                "Use Relocate on it in the Outliner's Blender File view, or choose another action."
            )
        if clip.action not in self._curves:
            self._curves[clip.action] = found = map_curves(clip.action, self._originals)
            for target, curves in found.items() if self._left_out else ():
                found[target] = [curve for curve in curves if curve.data_path not in self._left_out] or curves
        if not self._curves[clip.action] and self.poser.rig is None:
            raise HanibalError(
                f'Character "{self.name}": the clip "{clip.name}" is not known to move any of its objects. '
                "Stash its action in the NLA of the one that it moves, or remove the clip under Clips."
            )
        if not self._curves[clip.action]:
            raise HanibalError(
                f'Character "{self.name}": the clip "{clip.name}" does not move its bones, so it is for '
                "another skeleton. Under Clips, choose an action made for this one, or remove the clip."
            )
        return self._curves[clip.action]


def _at_frames(local: TransformParts, frames: Floats) -> TransformParts:
    """Returns transforms that have a sample on each whole frame, interpolated linearly at these frames."""
    frames = frames.clip(0, len(local.location) - 1)
    before = np.minimum(frames.astype(int), len(local.location) - 2)
    shares = (frames - before)[:, None, None]
    location, rotation, scale = (part[before] + (part[before + 1] - part[before]) * shares for part in local)
    return TransformParts(location, quaternions.normalized(rotation), scale)
