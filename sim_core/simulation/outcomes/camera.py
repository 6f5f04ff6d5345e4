"""Which bodies show in a part of a camera's frame."""

import numpy as np

from ...base.arrays import Bools, Floats, interpolate_samples
from ...base.clock import TICK_EPSILON
from ...base.vectors import rotate_axes_xyz
from ...scene.outcomes import Camera


def are_in_frame(
    camera: Camera, region: tuple[float, ...], frame: float, feet: Floats, radius: Floats, heights: Floats
) -> Bools:
    """Returns which bodies show in a region of the picture. Each is a thick upright line, never hidden."""
    position, angles, shift = (
        interpolate_samples(frame, camera.frames, samples)
        for samples in (camera.position, np.unwrap(camera.rotation, axis=0), camera.shift)
    )
    sample = max(int(np.searchsorted(camera.frames, frame + TICK_EPSILON)) - 1, 0)
    width, axes = np.interp(frame, camera.frames, camera.width), rotate_axes_xyz(np.eye(3), angles)
    left, right = (np.array(region[::2]) - 0.5 + shift[0]) * width
    bottom, top = ((np.array(region[1::2]) - 0.5) / camera.aspect + shift[1]) * width
    # Each side of what it sees, as an inward normal and a distance; the last keeps out what is behind it.
    sides = [(1, 0, left), (-1, 0, -right), (0, 1, bottom), (0, -1, -top)]
    planes = [(x, y, 0, edge) if camera.is_orthographic[sample] else (x, y, edge, 0) for x, y, edge in sides]
    earliest, latest = np.zeros(len(feet)), np.ones(len(feet))  # the share of its height that is inside all
    for *normal, edge in (*planes, (0, 0, -1, 0)):
        inward = axes @ normal
        depth = (feet - position) @ inward - edge + radius * np.hypot(*inward[:2])
        rise = heights * inward[2]
        with np.errstate(divide="ignore", invalid="ignore"):
            crossing = -depth / rise
        earliest = np.where(rise > 0, np.maximum(earliest, crossing), earliest)
        latest = np.where(rise < 0, np.minimum(latest, crossing), latest)
        latest[(rise == 0) & (depth < 0)] = -1
    return earliest <= latest
