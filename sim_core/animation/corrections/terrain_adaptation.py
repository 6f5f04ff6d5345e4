"""How a body rides over uneven ground: it glides up stairs, and on four legs it pitches with the slope."""

import numpy as np

from ...base.arrays import Bools, Floats, equal_runs, smoothed
from ...base.vectors import forward_of
from ...environment.ground.terrain import Underfoot
from ..supports.carried_ground import CarriedGround

_SMOOTHING_TIME = 0.3  # seconds before and after, over which heights are averaged


def wheelbase_of(feet: Floats) -> Floats | None:
    """Returns how far ahead the hindmost and the foremost of these feet (n x 3) are; None for a biped."""
    ends = np.array([feet[:, 0].min(), feet[:, 0].max()]) if len(feet) > 2 else np.zeros(2)
    return ends if ends[1] - ends[0] > 1e-3 else None


def height_and_pitch_on_ground(
    terrain: Underfoot, position: Floats, heading: Floats, aloft: Bools, wheelbase: Floats | None, fps: float
) -> tuple[Floats, Floats]:
    """Returns the body's height, and the radians by which the ground raises its nose, on a life's frames."""
    heights, pitch = position[:, 2].copy(), np.zeros(len(position))
    for span in (slice(*run) for run in equal_runs(aloft) if not aloft[run[0]]):
        heights[span], pitch[span] = _ground_heights_and_pitches(
            terrain, position[span], heading[span], wheelbase, fps
        )
    return heights, pitch


def height_and_pitch_on_supports(
    ground: CarriedGround, heading: Floats, aloft: Bools, wheelbase: Floats | None, fps: float
) -> tuple[Floats, Floats]:
    """Returns what `height_and_pitch_on_ground` does, in the world, for a life on moving supports."""
    own, heading = ground.motion, heading - ground.motion.turn
    heights, pitch = height_and_pitch_on_ground(ground, own.position, heading, aloft, wheelbase, fps)
    if wheelbase is not None:
        pitch += _smooth_heights(ground.pitches(heading), fps)
    return heights - own.position[:, 2] + own.world[:, 2], pitch


def tilt_offset(heading: Floats, pitch: Floats, roll: Floats, height: Floats | float) -> Floats:
    """Returns how far the feet must move for a body to pitch and roll about its centre."""
    back, left = np.sin(pitch) * np.cos(roll), np.sin(roll)
    x, y = back * np.cos(heading) + left * np.sin(heading), back * np.sin(heading) - left * np.cos(heading)
    return (np.stack([x, y, 1 - np.cos(pitch) * np.cos(roll)]) * height / 2).T


def _ground_heights_and_pitches(
    terrain: Underfoot, position: Floats, heading: Floats, wheelbase: Floats | None, fps: float
) -> tuple[Floats, Floats]:
    if wheelbase is None:
        return _smooth_heights(position[:, 2], fps), np.zeros(len(position))
    ahead = forward_of(heading, 2)
    hind, fore = (_smooth_heights(terrain.heights_after(position, end * ahead), fps) for end in wheelbase)
    grade = (fore - hind) / (wheelbase[1] - wheelbase[0])
    return hind - grade * wheelbase[0], np.arctan(grade)


def _smooth_heights(heights: Floats, fps: float) -> Floats:
    radius = min(round(_SMOOTHING_TIME * fps), len(heights) - 1)
    return smoothed(heights, radius) if radius and np.ptp(heights) else heights
