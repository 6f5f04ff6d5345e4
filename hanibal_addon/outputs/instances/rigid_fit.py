"""Tells whether points have moved as a whole."""

import numpy as np

from ....sim_core.base.arrays import Floats

_TOLERANCE = 1e-3  # of the points' extent


def rigid_motion(before: Floats, after: Floats) -> Floats | None:
    """Returns the matrix that rotates and shifts the first points onto the second, or None if none does."""
    start, end = before.mean(axis=0, dtype=float), after.mean(axis=0, dtype=float)
    left, _, right = np.linalg.svd((after - end).T @ (before - start))
    rotation = left @ np.diag([1, 1, np.linalg.det(left @ right)]) @ right
    if np.abs((before - start) @ rotation.T + end - after).max() > _TOLERANCE * np.ptp(before, axis=0).max():
        return None
    matrix = np.eye(4)
    matrix[:3, :3], matrix[:3, 3] = rotation, end - rotation @ start
    return matrix
