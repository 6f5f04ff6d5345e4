"""The wind at any place and time, with gusts that it carries along."""

import numpy as np

from ...base import quaternions, random_numbers
from ...base.arrays import Floats, Ints
from ...scene.model import Scene, Wind

_GUSTS = ((11.0, 5.0, 1.0), (3.5, 2.0, 0.6))  # of the large and the small: metres, seconds, and strength
_VEERING = 0.6  # of the gusts' strength


class Air:
    """A scene's winds on the frames of its shot, which count from 0."""

    def __init__(self, scene: Scene) -> None:
        frames = scene.first_frame + np.arange(scene.frames if scene.winds else 0)
        self._winds = [(_velocities(wind, frames), wind.gusts) for wind in scene.winds]
        self._seed, self._fps = scene.seed, scene.fps

    def steady(self, frames: Ints) -> Floats:
        """Returns the wind's velocity on these frames, without its gusts."""
        return sum((velocities[frames] for velocities, _ in self._winds), np.zeros((len(frames), 3)))

    def at(self, frames: Ints, positions: Floats) -> Floats:
        """Returns the wind's velocity at a position on each of these frames."""
        total = self.steady(frames)
        for velocities, gusts in (wind for wind in self._winds if wind[1]):
            blown = (np.cumsum(velocities, axis=0) - (velocities + velocities[0]) / 2)[frames] / self._fps
            drifted, seconds = (positions - blown)[:, :2], frames / self._fps
            rise, veer = (gusts * self._noise(drifted, seconds, part) for part in ("rise", "veer"))
            aside = quaternions.cross(quaternions.UP, velocities[frames])
            total += velocities[frames] * rise.clip(-0.9)[:, None] + aside * _VEERING * veer[:, None]
        return total

    def _noise(self, places: Floats, seconds: Floats, part: str) -> Floats:
        total = np.zeros(len(places))
        for octave, (size, lifetime, strength) in enumerate(_GUSTS):
            keys = np.full(len(places), random_numbers.key_of(self._seed, "wind", part, octave), np.uint64)
            total += strength * random_numbers.noise(
                keys, np.column_stack([places / size, seconds / lifetime])
            )
        return total


def _velocities(wind: Wind, frames: Ints) -> Floats:
    keyed = np.zeros(1) if wind.frames is None else wind.frames
    return np.column_stack([np.interp(frames, keyed, part) for part in wind.velocity.T])
