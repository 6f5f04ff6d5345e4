"""Writes one agent's path."""

import math
from typing import Any

import numpy as np

from ....sim_core.animation.playback.key_reduction import played, smooth_keys
from ....sim_core.base.arrays import Floats
from ...blender.fcurves import write_keys

# How far a curve may stray from the recording on any frame.
LOCATION_TOLERANCE = 0.002  # metres, on each axis
HEADING_TOLERANCE = math.radians(0.5)
# Where they never change, for the artist to set.
_LEFT_FREE = (("location", 2), ("rotation_euler", 0), ("rotation_euler", 1))


def write_path(
    top: Any,
    curves: Any,
    position: Floats,
    heading: Floats,
    pitch: Floats,
    roll: Floats,
    lives: list[tuple[int, int]],
    first_frame: int,
    units_per_metre: float,
) -> tuple[Floats, Floats, Floats]:
    """Gives the position, heading and pitch that the keys play."""
    top.location, top.rotation_euler = (
        position[0] * units_per_metre,
        (0.0 - roll[0], 0.0 - pitch[0], heading[0]),
    )
    channels = [
        ("location", axis, position[:, axis], LOCATION_TOLERANCE, units_per_metre) for axis in range(3)
    ]
    channels += [
        ("rotation_euler", 2, heading, HEADING_TOLERANCE, 1),
        ("rotation_euler", 1, pitch, HEADING_TOLERANCE, -1),
        ("rotation_euler", 0, roll, HEADING_TOLERANCE, -1),
    ]
    playing = []
    for path, index, values, tolerance, scale in channels:
        if (path, index) not in _LEFT_FREE or (values != values[0]).any():
            keys = smooth_keys(values, lives, tolerance)
            write_keys(curves.new(path, index=index), keys, first_frame=first_frame, scale=scale)
            values = played(keys, len(values))
        playing.append(values)
    return np.column_stack(playing[:3]), playing[3], playing[4]
