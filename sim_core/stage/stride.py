"""How an in-place gait carries a body, measured from the joints that stand on the ground."""

from typing import NamedTuple

import numpy as np

from ..arrays import Floats, lengths

# Shares of the character's height.
_FOOT_HEIGHT = 0.1
_LEAST_STEP = 0.04
_GROUNDED = 0.015

_SLOWEST = 0.25  # of the usual speed: a clip's time must not leap where its feet pause


class Stride(NamedTuple):
    facing: float  # radians from +X
    travel: Floats  # as `Clip.travel`
    footfall: float  # as `Clip.footfall`


def measure_stride(joints: Floats, height: float) -> Stride | None:
    """From one loop of joint positions (samples x joints x 3). None where no foot steps in place."""
    reach = lengths(np.ptp(joints, axis=0))
    # A joint of a travelling clip does not come back.
    swinging = joints[:, (reach > _LEAST_STEP * height) & (lengths(joints[-1] - joints[0]) < reach / 2)]
    if not swinging.shape[1] or swinging[:, :, 2].min() > joints[:, :, 2].min() + 2 * _FOOT_HEIGHT * height:
        return None
    level = swinging[:, :, 2].mean(axis=0)
    feet = swinging[:, level < level.min() + _FOOT_HEIGHT * height]
    steps = np.diff(feet[:, :, :2], axis=0)
    lift = np.maximum(feet[1:, :, 2], feet[:-1, :, 2])
    is_grounded = lift - lift.min(axis=0) < _GROUNDED * height
    # Feet swing to and fro along one line, and backwards while they are down.
    ahead = np.linalg.svd(steps.reshape(-1, 2), full_matrices=False)[2][0]
    ahead *= -np.sign((steps @ ahead)[is_grounded].sum())
    backwards = np.where(is_grounded, -steps @ ahead, 0)
    if backwards.max() <= 0:
        return None
    # A joint that is landing or rolling off is faster or slower than the ground: trust the most usual one.
    usual = np.median(backwards[backwards > _SLOWEST * backwards.max()])
    oddness = np.where(backwards > _SLOWEST * usual, np.abs(backwards - usual), np.inf)
    planted = backwards[np.arange(len(steps)), oddness.argmin(axis=1)]
    # In the air, a body keeps its speed.
    speed = np.where(np.isfinite(oddness).any(axis=1), planted, usual)
    speed = (np.roll(speed, 1) + 2 * speed + np.roll(speed, -1)) / 4
    travel = np.concatenate([[0.0], np.cumsum(speed)])
    left_foot = feet[:, np.argmax(feet[:, :, :2].mean(axis=0) @ [-ahead[1], ahead[0]]), :2]
    footfall = travel[np.argmax(left_foot @ ahead)] / travel[-1]
    return Stride(float(np.arctan2(ahead[1], ahead[0])), travel, float(footfall))
