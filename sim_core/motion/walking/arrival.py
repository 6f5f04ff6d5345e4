"""A stop that a walker sees coming, as captured: it eases off, brakes within a step, and settles."""

import numpy as np

from ...base.arrays import Floats

# The m/s² by which it slows at each speed, and the distances in which that stops it.
_SPEEDS = np.concatenate([np.linspace(0, 2, 41), np.geomspace(2.1, 100, 40)])
_BRAKING = np.interp(_SPEEDS, (0, 0.3, 0.8, 0.9, 1.4, 2), (0.05, 2.0, 3.0, 0.3, 0.3, 0.7))
_STOPPING_DISTANCES = np.cumsum(_SPEEDS / _BRAKING * np.diff(_SPEEDS, prepend=0))
_RESPONSE_TIME = 0.4  # seconds by which a body follows its desired velocity
_ARRIVED = 0.02  # metres


def stopping_speeds(distances: Floats, closing: Floats) -> Floats:
    """Returns the speeds to wish for in order to stop within distances, which shrink at `closing` m/s."""
    remaining = (distances - _RESPONSE_TIME * closing).clip(0, distances)
    return np.where(distances < _ARRIVED, 0, np.interp(remaining, _STOPPING_DISTANCES, _SPEEDS))
