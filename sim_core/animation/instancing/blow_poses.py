"""Tells apart the poses of a swing near its contact, where a weapon goes far from one to the next."""

from collections.abc import Iterator, Sequence

import numpy as np

from ...base.arrays import Floats
from ...base.vectors import xy_lengths
from ...scene.character import SWEEP_STEP, Character, Clip
from ..playback.layers import CLIPS_A, Layers, body_shares

_FADING = 0.15  # seconds before and after a sweep


def blows_among(character: Character, clip_names: Sequence[str]) -> Iterator[tuple[int, Clip]]:
    """Yields each of a character's clips that swings at something, after its index among the names."""
    for index, clip in enumerate(map(character.clips.get, clip_names)):
        if clip and clip.contact and any(len(sweep.points) > 1 for sweep in clip.contact.sweeps):
            yield index, clip


def weapon_travel(character: Character, poses: Layers, clip_names: Sequence[str]) -> Floats:
    """Returns a column for each blow: the metres that its weapon's tip has gone since the contact."""
    columns = [np.zeros((len(poses.clip), 0))]
    for index, clip in blows_among(character, clip_names):
        assert clip.contact
        points = max((sweep.points for sweep in clip.contact.sweeps), key=lambda each: each[..., 0].max())
        middle = len(points) // 2
        tip = points[:, xy_lengths(points[middle]).argmax()]
        gone = np.append(0, np.linalg.norm(np.diff(tip, axis=0), axis=1).cumsum())
        times = clip.contact.time + SWEEP_STEP * (np.arange(len(tip)) - middle)
        times = np.array([times[0] - _FADING, *times, times[-1] + _FADING]) / clip.duration
        # The strike itself never lies in a blend.
        plays = (poses.clip[:, CLIPS_A] == index) & (body_shares(poses)[:, 0] > 0.8)
        columns.append(
            (plays * np.interp(poses.time[:, CLIPS_A], times, np.pad(gone - gone[middle], 1)))[:, None]
        )
    return np.hstack(columns)
