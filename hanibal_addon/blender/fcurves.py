"""Writes keys to an F-Curve in bulk."""

import numpy as np
from bpy.types import FCurve, FCurveKeyframePoints

from ...sim_core.animation.playback.key_reduction import BEZIER, Keyframes
from ...sim_core.base.arrays import Array

_ALIGNED_HANDLE = 3


def write_keys(curve: FCurve, keys: Keyframes, *, first_frame: float = 0, scale: float = 1) -> None:
    """Fills an empty curve. A key lands at `first_frame` + its frame, with `scale` x its value."""
    count = len(keys.frames)
    points = curve.keyframe_points
    points.add(count)
    # A point is a complex number, frame + value i: on so few keys, each NumPy call is most of the cost.
    coordinates = keys.values * (scale * 1j) + (keys.frames + first_frame)
    _set_points(points, "co", coordinates)
    interpolation = keys.interpolation.tolist()
    if interpolation.count(BEZIER) < count:
        points.foreach_set("interpolation", interpolation)
    if keys.slopes is None:
        curve.update()
        return
    # Blender's automatic handles would bend the curve out of its tolerance.
    spans, tangents = np.empty(count + 1), keys.slopes * (scale * 1j / 3) + 1 / 3
    spans[0] = spans[-1] = 3
    spans[1:-1] = keys.frames[1:] - keys.frames[:-1]
    aligned = [_ALIGNED_HANDLE] * count
    points.foreach_set("handle_left_type", aligned)
    points.foreach_set("handle_right_type", aligned)
    _set_points(points, "handle_left", coordinates - spans[:-1] * tangents)
    _set_points(points, "handle_right", coordinates + spans[1:] * tangents)


def _set_points(points: FCurveKeyframePoints, name: str, coordinates: Array) -> None:
    points.foreach_set(name, coordinates.astype(np.complex64).view(np.float32))
