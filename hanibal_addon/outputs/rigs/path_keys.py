"""Keys the location and rotation of one agent's root object."""

import math

import numpy as np
from bpy.types import Object

from ....sim_core.animation.playback.key_reduction import evaluate_keys, smooth_keys
from ....sim_core.base.arrays import Floats
from ...blender.keyframes import write_keys
from ...blender.versions import FCurves

# How far a curve may stray from the recording on any frame.
LOCATION_TOLERANCE = 0.002  # metres, on each axis
HEADING_TOLERANCE = math.radians(0.5)
# These channels get no keys if they never change, so that the artist can set them.
_UNKEYED_IF_CONSTANT = (("location", 2), ("rotation_euler", 0), ("rotation_euler", 1))


def write_path(
    root: Object,
    curves: FCurves,
    position: Floats,
    heading: Floats,
    pitch: Floats,
    roll: Floats,
    lives: list[tuple[int, int]],
    first_frame: int,
    units_per_metre: float,
) -> tuple[Floats, Floats, Floats]:
    """Keys an agent's path with few keys, and returns the position, heading and pitch that those play."""
    root.location = position[0] * units_per_metre
    root.rotation_euler = (0.0 - roll[0], 0.0 - pitch[0], heading[0])
    channels = [
        *(("location", axis, position[:, axis], LOCATION_TOLERANCE, units_per_metre) for axis in range(3)),
        ("rotation_euler", 2, heading, HEADING_TOLERANCE, 1),
        ("rotation_euler", 1, pitch, HEADING_TOLERANCE, -1),
        ("rotation_euler", 0, roll, HEADING_TOLERANCE, -1),
    ]
    playing = []
    for path, index, values, tolerance, scale in channels:
        if (path, index) not in _UNKEYED_IF_CONSTANT or (values != values[0]).any():
            keys = smooth_keys(values, lives, tolerance)
            write_keys(curves.new(path, index=index), keys, first_frame=first_frame, scale=scale)
            values = evaluate_keys(keys, len(values))
        playing.append(values)
    return np.column_stack(playing[:3]), playing[3], playing[4]
