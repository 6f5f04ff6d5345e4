"""What a recording stores of each agent on each frame, besides its recorded properties."""

import numpy as np

from ..base.arrays import Array

CHANNELS: dict[str, Array] = {
    "alive": np.zeros(0, np.bool_),
    "offset": np.zeros((0, 3), np.float32),  # from the chunk's origin for that agent
    "heading": np.zeros(0, np.float32),
    "state": np.zeros(0, np.int32),
    "clip": np.zeros(0, np.int16),
    "phase": np.zeros(0, np.float32),
}
# Left out of a chunk in which they are all zero.
OPTIONAL_CHANNELS: dict[str, Array] = {
    "gesture": np.zeros(0, np.int16),  # the clip's index + 1
    "gesture_phase": np.zeros(0, np.float32),
    "blend": np.zeros(0, np.float32),  # see `stored_blend`; on the first frame of a changed clip or gesture
    "gaze": np.zeros((0, 3), np.float32),
    "seat": np.zeros((0, 3), np.float32),  # see animation/playback/seats.py
    "ride": np.zeros((0, 7), np.float32),  # see animation/playback/rides.py
    "reach": np.zeros((0, 7), np.float32),  # see animation/playback/holds.py
    "bend": np.zeros(0, np.float32),  # radians by which it leans from the waist, to land a blow
    "mode": np.zeros(0, np.int8),  # a `Mode`
    "support": np.zeros(0, np.int32),  # the support's index + 1
    "pitch": np.zeros(0, np.float32),
    "roll": np.zeros(0, np.float32),
    "squeeze": np.zeros(0, np.int8),  # how tight a gap it passes through; above 0 if tighter on its left
}

TIGHTEST = 100  # in the channel "squeeze"
_CUT_SECONDS = 1e-6


def stored_blend(seconds: float | None) -> float:
    """Returns a Blend setting as the channel "blend" holds it: 0 if it is unset, and just above for a cut."""
    return 0.0 if seconds is None else max(seconds, _CUT_SECONDS)
