"""Tells whether points have moved as a whole."""

import numpy as np

from ....sim_core.base.arrays import Floats

_TOLERANCE = 1e-3  # of the points' extent


def rigid_motion(before: Floats, after: Floats) -> Floats | None:
    """Returns the matrix that turns and shifts the first points onto the second, or None if none does."""
    start, end = before.mean(axis=0, dtype=float), after.mean(axis=0, dtype=float)
    left, _, right = np.linalg.svd((after - end).T @ (before - start))
    turn = left @ np.diag([1, 1, np.linalg.det(left @ right)]) @ right
    if np.abs((before - start) @ turn.T + end - after).max() > _TOLERANCE * np.ptp(before, axis=0).max():
        return None
    matrix = np.eye(4)
    matrix[:3, :3], matrix[:3, 3] = turn, end - turn @ start
    return matrix
