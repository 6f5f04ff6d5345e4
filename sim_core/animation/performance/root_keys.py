"""Reduces the path of an agent's root to keys."""

import math
from typing import NamedTuple

import numpy as np

from ...base.arrays import Floats
from ...base.matrices import TransformParts
from ..playback.key_reduction import Keyframes, evaluate_keys, smooth_keys
from ..ragdolls.root_paths import rotations_of

# The channels of a path: metres, and then the radians of Blender's XYZ Euler rotation.
X, Y, Z, TURN_X, TURN_Y, HEADING = range(6)
# How far a curve may stray from the recording on any frame.
LOCATION_TOLERANCE = 0.002
HEADING_TOLERANCE = math.radians(0.5)
# These get no keys if they never change, so that the artist can set them.
_UNKEYED_IF_CONSTANT = (Z, TURN_X, TURN_Y)


class RootKeys(NamedTuple):
    keys: dict[int, Keyframes]  # by channel
    played: Floats  # frames x channels: what the keys give, which is not quite what was recorded


def root_keys(
    position: Floats,
    heading: Floats,
    pitch: Floats,
    roll: Floats,
    lives: list[tuple[int, int]],
    slack: float = 1,
) -> RootKeys:
    """Returns the few keys that follow a path, which is given on every frame. `slack` scales the errors."""
    path = RootKeys({}, np.column_stack([position, 0.0 - roll, 0.0 - pitch, heading]))
    for channel in (X, Y, Z, HEADING, TURN_Y, TURN_X):
        values = path.played[:, channel]
        if channel not in _UNKEYED_IF_CONSTANT or (values != values[0]).any():
            keys = smooth_keys(
                values, lives, slack * (LOCATION_TOLERANCE if channel <= Z else HEADING_TOLERANCE)
            )
            path.keys[channel], values[:] = keys, evaluate_keys(keys, len(values))
    return path


def root_transforms(played: Floats, size: Floats) -> TransformParts:
    """Returns the root's transform for each row of a path."""
    return TransformParts(played[:, :TURN_X], rotations_of(played), size[:, None])
