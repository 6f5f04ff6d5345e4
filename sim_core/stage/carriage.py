"""How a body rides over uneven ground: it glides up stairs, and on four legs it pitches with the slope."""

import numpy as np

from ..arrays import Floats
from ..ground.terrain import Terrain

_GLIDING = 0.3  # seconds before and after, over which heights are averaged


def wheelbase_of(feet: Floats) -> Floats | None:
    """How far ahead the hindmost and the foremost of these feet (n x 3) are; None for a biped."""
    ends = np.array([feet[:, 0].min(), feet[:, 0].max()]) if len(feet) > 2 else np.zeros(2)
    return ends if ends[1] - ends[0] > 1e-3 else None


def ride(
    terrain: Terrain, position: Floats, heading: Floats, wheelbase: Floats | None, fps: float
) -> tuple[Floats, Floats]:
    """The height, and the radians by which the nose is raised, on each frame of one life."""
    if wheelbase is None:
        return _glided(position[:, 2], fps), np.zeros(len(position))
    ahead = np.column_stack([np.cos(heading), np.sin(heading)])
    hind, fore = (_glided(terrain.heights_after(position, metres * ahead), fps) for metres in wheelbase)
    grade = (fore - hind) / (wheelbase[1] - wheelbase[0])
    return hind - grade * wheelbase[0], np.arctan(grade)


def _glided(heights: Floats, fps: float) -> Floats:
    radius = min(round(_GLIDING * fps), len(heights) - 1)
    if not radius or not np.ptp(heights):
        return heights
    # An even climb goes on beyond both ends, and so stays as it is.
    padded, window = np.pad(heights, radius, "reflect", reflect_type="odd"), np.hanning(2 * radius + 3)[1:-1]
    return np.convolve(padded, window / window.sum(), "valid")
