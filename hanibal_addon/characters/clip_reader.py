"""Plays a character's source clips on its copy, as they are."""

import dataclasses
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ...sim_core.base.arrays import Floats
from ...sim_core.base.errors import HanibalError
from ...sim_core.base.matrices import Parts
from .clips import Clip
from .posing.curve_mapping import Tracks, tracks_of
from .posing.poser import Poser
from .posing.sampled_clips import Take
from .posing.sampling import sample

_SURVEY, _FEWEST_IN_GAIT, _MOST = 500, 48, 5000  # samples
_MOST_A_SECOND = 60
MOST_FRAMES = 200_000


class Played(NamedTuple):
    take: Take
    poses: Floats


class ClipReader:
    def __init__(self, name: str, originals: Sequence[Any], poser: Poser, fps: float) -> None:
        self.name, self.poser, self._originals, self._fps = name, poser, originals, fps
        self._tracks: dict[Any, Tracks] = {}
        self._played: dict[tuple[Any, ...], Played] = {}

    def fps_of(self, clip: Clip) -> float:
        return clip.fps or self._fps

    def survey(self, clip: Clip) -> Played:
        """All of it, coarsely if it is long."""
        return self._read(clip, *self._range(clip), min(self._intervals(clip, *self._range(clip)), _SURVEY))

    def read(self, clip: Clip, frames: tuple[float, float] | None, *, is_gait: bool) -> Played:
        first, last = frames or self._range(clip)
        intervals = self._intervals(clip, first, last)
        # A gait is stretched over any number of frames, and its feet must hold between its keys too.
        return self._read(
            clip, first, last, intervals * (math.ceil(_FEWEST_IN_GAIT / intervals) if is_gait else 1)
        )

    def still(self) -> Played:
        """As it is posed in the file."""
        take = Take(np.arange(2.0), Parts(*(np.stack([part] * 2) for part in self.poser.base)), {}, {})
        return Played(take, self.poser.play(take)[0])

    def move(self, matrix: Floats) -> None:
        """Moves the copy, and the poses that have been read."""
        self.poser.move(matrix)
        self._played = {key: each._replace(poses=matrix @ each.poses) for key, each in self._played.items()}

    def plan_for_shear(self, clips: Sequence[Clip], made: list[Any]) -> list[Any]:
        """Prepares to read clips in which constraints shear bones. Returns the armatures that agents need."""
        for clip in clips:
            self.survey(clip)
        armatures = self.poser.plan_for_shear(made)
        for key, (take, poses) in self._played.items() if armatures else ():
            local = self.poser.unsheared(poses, take.local)
            self._played[key] = Played(dataclasses.replace(take, local=local), poses)
        return armatures

    def _range(self, clip: Clip) -> tuple[float, float]:
        first, last = clip.frames or clip.action.frame_range
        if not 0 <= last - first <= MOST_FRAMES:
            raise HanibalError(
                f'Character "{self.name}", clip "{clip.name}": it runs from frame {first:g} to {last:g}. '
                f"Set its Frames to a rising range of at most {MOST_FRAMES:,}."
            )
        # A single pose is held for a frame.
        return (first, last) if last - first > 1e-3 else (first, first + 1)

    def _intervals(self, clip: Clip, first: float, last: float) -> int:
        """So many that samples fall on its keys, where those are evenly spaced."""
        start, end = clip.action.frame_range
        keys = max(
            len(curve.keyframe_points) for curves in self._tracks_of(clip).values() for curve in curves
        )
        a_frame = max((keys - 1) / max(end - start, 1), 1)
        most = min(_MOST_A_SECOND * (last - first) / self.fps_of(clip), _MOST)
        return max(math.ceil(min(a_frame * (last - first), most) - 0.01), 2)

    def _read(self, clip: Clip, first: float, last: float, intervals: int) -> Played:
        key = (clip.action, clip.donor, first, last, intervals)
        if key not in self._played:
            frames, poser = np.linspace(first, last, intervals + 1), self.poser
            take = sample(self._tracks_of(clip), clip.donor, frames, self._originals, poser)
            if not all(np.isfinite(values).all() for values in (*take.local, *take.extras.values())):
                raise HanibalError(
                    f'Character "{self.name}": the clip "{clip.name}" has a NaN key. Delete that key.'
                )
            poses, take = poser.play(take)
            self._played[key] = Played(take, poses)
        return self._played[key]

    def _tracks_of(self, clip: Clip) -> Tracks:
        if clip.action.is_missing:
            raise HanibalError(
                f'Character "{self.name}": the library of the clip "{clip.name}" is missing. '
                "Use Relocate on it in the Outliner's Blender File view, or choose another action."
            )
        if clip.action not in self._tracks:
            self._tracks[clip.action] = tracks_of(clip.action, self._originals)
        if not self._tracks[clip.action] and self.poser.rig is None:
            raise HanibalError(
                f'Character "{self.name}": the clip "{clip.name}" is not known to move any of its objects. '
                "Stash its action in the NLA of the one that it moves, or remove the clip under Clips."
            )
        if not self._tracks[clip.action]:
            raise HanibalError(
                f'Character "{self.name}": the clip "{clip.name}" does not move its bones, so it is for '
                "another skeleton. Under Clips, choose an action made for this one, or remove the clip."
            )
        return self._tracks[clip.action]
