"""How an in-place gait carries a body, measured from the joints that stand on the ground."""

from typing import NamedTuple

import numpy as np

from ..arrays import Floats, lengths

# Shares of the character's height.
_FOOT_HEIGHT = 0.12
_LEAST_STEP = 0.04
_GROUNDED = 0.012

_SLOWEST = 0.25  # of the mean speed: a clip's time must not leap where its feet pause


class Stride(NamedTuple):
    facing: float  # radians from +X
    travel: Floats  # as `Clip.travel`
    footfall: float  # as `Clip.footfall`


def measure_stride(joints: Floats, height: float) -> Stride | None:
    """From one loop of joint positions (samples x joints x 3). None where no foot steps in place."""
    lowest = joints[:, :, 2].min(axis=0)
    reach = lengths(np.ptp(joints, axis=0))
    comes_back = lengths(joints[-1] - joints[0]) < reach / 2
    feet = joints[:, (lowest < lowest.min() + _FOOT_HEIGHT * height) & (reach > _LEAST_STEP * height) & comes_back]
    if not feet.shape[1]:
        return None
    steps = np.diff(feet[:, :, :2], axis=0)
    is_low = feet[:, :, 2] - feet[:, :, 2].min(axis=0) < _GROUNDED * height
    is_grounded = is_low[1:] & is_low[:-1]
    # Feet swing to and fro along one line, and backwards while they are down.
    ahead = np.linalg.svd(steps.reshape(-1, 2), full_matrices=False)[2][0]
    ahead *= -np.sign((steps @ ahead)[is_grounded].sum())
    # A joint that rolls over the heel or toe lags the ground, so the fastest one is the planted one.
    backwards = np.where(is_grounded, -steps @ ahead, 0).max(axis=1)
    carried = np.flatnonzero(backwards > _SLOWEST * backwards.max())
    if not len(carried):
        return None
    speed = np.interp(np.arange(len(steps)), carried, backwards[carried], period=len(steps))
    speed = (np.roll(speed, 1) + 2 * speed + np.roll(speed, -1)) / 4
    travel = np.concatenate([[0.0], np.cumsum(speed)])
    left_foot = feet[:, np.argmax(feet[:, :, :2].mean(axis=0) @ [-ahead[1], ahead[0]]), :2]
    footfall = travel[np.argmax(left_foot @ ahead)] / travel[-1]
    return Stride(float(np.arctan2(ahead[1], ahead[0])), travel, float(footfall))
