"""Writes keys in bulk."""

from typing import Any

import numpy as np

from ..sim_core.stage.keys import Keys

_ALIGNED_HANDLE = 3


def write_keys(
    curve: Any, keys: Keys, *, first_frame: float = 0, scale: float = 1, offset: float = 0
) -> None:
    """Fills an empty curve. A key lands at `first_frame` + its frame, with `offset` + `scale` x its value."""
    count = len(keys.frames)
    points = curve.keyframe_points
    points.add(count)
    places = np.empty((count, 2))
    places[:, 0], places[:, 1] = keys.frames + first_frame, keys.values * scale + offset
    points.foreach_set("co", places.astype(np.float32).ravel())
    points.foreach_set("interpolation", keys.interpolation.tolist())
    if keys.slopes is not None:
        # Blender's automatic handles would bend the curve out of its tolerance.
        thirds, tangents = np.ones(count + 1), np.ones((count, 2))
        thirds[1:-1], tangents[:, 1] = (keys.frames[1:] - keys.frames[:-1]) / 3, keys.slopes * scale
        for side, reach in (("left", -thirds[:-1, None]), ("right", thirds[1:, None])):
            points.foreach_set(f"handle_{side}_type", [_ALIGNED_HANDLE] * count)
            points.foreach_set(f"handle_{side}", (places + reach * tangents).astype(np.float32).ravel())
    else:
        curve.update()
