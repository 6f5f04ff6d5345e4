"""Finds the plane on which a vehicle's wheels stand, and how far each must move to meet the ground."""

from typing import NamedTuple

import numpy as np

from ...base.arrays import Bools, Floats, smoothed
from ...base.vectors import as_complex, from_complex
from ...environment.ground.terrain import Terrain, Underfoot

_NEAR_GROUND = 0.3  # metres; a path that is farther from any ground is its own road
_SMOOTHING_SECONDS = 0.1


class RoadContact(NamedTuple):
    """Metres and slopes, with a row for each frame."""

    rise: Floats  # of the plane above the recorded position
    grades: Floats  # its slopes ahead and to the left
    lifts: Floats  # rows x wheels: the ground above the plane

    def only_on(self, rows: Bools) -> "RoadContact":
        return RoadContact(self.rise * rows, self.grades * rows[:, None], self.lifts * rows[:, None])


def contact_with_road(
    position: Floats, heading: Floats, steps: Floats, wheels: Floats, ground: Underfoot | None, fps: float
) -> RoadContact:
    """Returns a life's contact. `steps` lead ahead from frame to frame; `wheels` is rows x wheels x 2."""
    count = wheels.shape[1]
    rises = _rises_along_path(position[:, 2], steps, wheels[..., 0])
    if ground is not None and count:
        starts, rows = position, np.arange(len(position))
        if isinstance(ground, Terrain):
            starts = ground.snap_to_floor(position)[0]
            rows = np.flatnonzero(np.abs(starts[:, 2] - position[:, 2]) < _NEAR_GROUND)
        offsets = from_complex((as_complex(wheels[rows]) * np.exp(1j * heading[rows, None])).ravel())
        heights = ground.heights_after(starts[rows].repeat(count, axis=0), offsets)
        rises[rows] = heights.reshape(-1, count) - position[rows, 2, None]
    if not rises.any():
        return RoadContact(np.zeros(len(position)), np.zeros((len(position), 2)), rises)
    # About the wheels' middle, so that wheels in one line give no slope across it.
    middles = wheels.mean(axis=1)
    spread = wheels - middles[:, None]
    sizes = np.abs(spread).max(axis=(1, 2)).clip(1e-9)[:, None]
    grades = rises @ np.linalg.pinv(spread[0] / sizes[0], 0.02).T / sizes
    heights = position[:, 2] + rises.mean(axis=1) - (grades * middles).sum(axis=1)
    if count > 2 and (radius := min(round(_SMOOTHING_SECONDS * fps), len(position) - 1)):
        bumps = smoothed(heights - position[:, 2], radius)
        heights, grades = (
            position[:, 2] + bumps,
            np.column_stack([smoothed(each, radius) for each in grades.T]),
        )
    rise = heights - position[:, 2]
    return RoadContact(rise, grades, rises - rise[:, None] - (wheels * grades[:, None]).sum(axis=2))


def _rises_along_path(heights: Floats, steps: Floats, aheads: Floats) -> Floats:
    """Returns how much higher the path itself is so far ahead. Beyond its ends, it keeps its slope."""
    along = np.concatenate([[0], steps.cumsum()])
    reach = np.abs(aheads).max(initial=0)
    if not np.ptp(heights) or np.ptp(along) < 0.1 * reach + 1e-6:
        return np.zeros(aheads.shape)
    known, first = np.unique(along, return_index=True)
    span = min(reach / 2, np.ptp(known))
    inner = np.interp([known[0] + span, known[-1] - span], known, heights[first])
    outer = heights[first[[0, -1]]] + (heights[first[[0, -1]]] - inner) * reach / max(span, 1e-9)
    known = np.concatenate([[known[0] - reach], known, [known[-1] + reach]])
    profile = np.concatenate([outer[:1], heights[first], outer[1:]])
    return np.interp(along[:, None] + aheads, known, profile) - np.interp(along, known, profile)[:, None]
