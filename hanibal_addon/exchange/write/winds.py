"""Writes a wind as one of Blender's Wind force fields."""

from typing import Any

import bpy
import numpy as np
from bpy.types import Collection, Object

from ....sim_core.base import quaternions
from ....sim_core.scene.model import Wind
from ...blender.keyframes import replace_keys_from
from ...blender.stubs import not_none
from ...properties.access import settings_of
from ...properties.declared import store_settings
from ..read.winds import STRENGTH_PATH

_HEIGHT = 3.0  # metres, at which it is drawn


def new_wind_object(wind: Wind, collection: Collection, scale: float, frames: range) -> Object:
    """Creates a wind's object. One that changes is keyed on these frames."""
    obj = bpy.data.objects.new(wind.name, None)
    collection.objects.link(obj)
    context: Any = bpy.context
    with context.temp_override(object=obj, active_object=obj):
        bpy.ops.object.forcefield_toggle()
    field = not_none(obj.field)
    field.type, obj.empty_display_type, obj.empty_display_size = "WIND", "SINGLE_ARROW", scale
    store_settings(settings_of(obj).wind, wind)
    times = np.unique(np.clip(frames, *wind.frames[[0, -1]])) if wind.frames is not None else np.zeros(1)
    velocities = np.column_stack(
        [np.interp(times, times if wind.frames is None else wind.frames, part) for part in wind.velocity.T]
    )
    speeds = quaternions.norm(velocities)
    # A still wind points along X, so that it only needs a strength.
    along = np.where(speeds[:, None] > 0, velocities, np.eye(3)[0])
    slope, heading = (
        np.arctan2(np.hypot(*along[:, :2].T), along[:, 2]),
        np.unwrap(np.arctan2(along[:, 1], along[:, 0])),
    )
    obj.location.z, obj.rotation_euler, field.strength = _HEIGHT * scale, (0, slope[0], heading[0]), speeds[0]
    for path, index, values in (
        ("rotation_euler", 1, slope),
        ("rotation_euler", 2, heading),
        (STRENGTH_PATH, 0, speeds),
    ):
        if np.ptp(values) > 1e-6:
            replace_keys_from(obj, path, times.astype(float), values, index)
    return obj
