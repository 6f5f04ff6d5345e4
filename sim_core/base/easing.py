"""Smooth changes from 0 to 1."""

import numpy as np

from .arrays import Floats


def smoothstep(values: Floats, low: float, high: float) -> Floats:
    """Returns 0 up to `low` and 1 from `high` on, with a smooth rise between them."""
    shares = np.clip((values - low) / max(high - low, 1e-30), 0, 1)
    return np.asarray(shares * shares * (3 - 2 * shares))
