"""Measures how an in-place gait carries a body, from the joints that stand on the ground."""

from typing import NamedTuple

import numpy as np

from ...base.arrays import Floats
from ...base.vectors import xy_lengths

# Shares of the character's height.
_FOOT_HEIGHT = 0.1
_LEAST_STEP = 0.04
_GROUNDED = 0.015

_SLOWEST = 0.25  # of the usual speed: a clip's time must not leap where its feet pause
_SLIGHT = 0.05  # of a stride: a walk whose feet lag by less while off the floor keeps its even pace
_JOINTS_OF_TWO_FEET = 4
_ONE_WAY = 0.25  # of the feet's motion on the ground


class Stride(NamedTuple):
    facing: float  # radians from +X
    travel: Floats  # as `Clip.travel`


def measure_stride(
    joints: Floats, height: float, usual_facing: float, *, is_walk: bool = False, is_stiff: bool = False
) -> Stride | None:
    """Returns the stride of one loop of the feet's joints (samples x joints x 3); None if none steps.

    In a walk, some foot always carries the body, however far it strays from the floor. With `is_stiff` limbs,
    which no foot lock can bend, the travel must follow that foot exactly.
    """
    reach = xy_lengths(np.ptp(joints, axis=0))
    # A joint of a travelling clip does not come back.
    swinging = joints[:, (reach > _LEAST_STEP * height) & (xy_lengths(joints[-1] - joints[0]) < reach / 2)]
    if not swinging.shape[1]:
        return None
    level = swinging[:, :, 2].mean(axis=0)
    feet = swinging[:, level < level.min() + _FOOT_HEIGHT * height]
    steps = np.diff(feet[:, :, :2], axis=0)
    lift = np.maximum(feet[1:, :, 2], feet[:-1, :, 2])
    is_grounded = lift - lift.min(axis=0) < _GROUNDED * height
    # Feet swing to and fro along one line, and backwards while they are down.
    ahead = np.linalg.svd(steps.reshape(-1, 2), full_matrices=False)[2][0]
    on_ground = (steps @ ahead)[is_grounded]
    is_even = abs(on_ground.sum()) <= _ONE_WAY * np.abs(on_ground).sum()
    if is_even:
        # Stiff legs swing like pendulums, as low one way as the other.
        ahead *= 1 if ahead @ [np.cos(usual_facing), np.sin(usual_facing)] >= 0 else -1
    else:
        ahead *= -np.sign(on_ground.sum())
    if is_even or (is_walk and is_stiff and feet.shape[1] <= _JOINTS_OF_TWO_FEET):
        stride = 2 * np.ptp(feet[:, :, :2] @ ahead, axis=0).max()
        speed = (-steps @ ahead).max(axis=1)
        travel = np.cumsum([0, *np.maximum(speed, _SLOWEST * speed.mean())])
        return Stride(float(np.arctan2(ahead[1], ahead[0])), travel * stride / travel[-1])
    backwards = np.where(is_grounded, -steps @ ahead, 0)
    # A joint that is landing or rolling off is faster or slower than the ground: trust the most usual one.
    usual = np.median(backwards[backwards > _SLOWEST * backwards.max()])
    oddness = np.where(backwards > _SLOWEST * usual, np.abs(backwards - usual), np.inf)
    planted = backwards[np.arange(len(steps)), oddness.argmin(axis=1)]
    # In the air, a body keeps its speed.
    is_planted = np.isfinite(oddness).any(axis=1)
    speed = np.where(is_planted, planted, usual)
    carried = np.where(is_planted, planted, (-steps @ ahead).max(axis=1).clip(_SLOWEST * usual, usual))
    if is_walk and carried.sum() < (1 - _SLIGHT) * speed.sum():
        speed = carried
    speed = (np.roll(speed, 1) + 2 * speed + np.roll(speed, -1)) / 4
    travel = np.concatenate([[0.0], np.cumsum(speed)])
    return Stride(float(np.arctan2(ahead[1], ahead[0])), travel)
