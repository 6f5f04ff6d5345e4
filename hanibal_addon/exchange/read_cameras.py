"""A camera object as the `camera` of an outcome."""

from typing import Any

import numpy as np

from ...sim_core.arrays import Floats
from ...sim_core.errors import HanibalError
from ...sim_core.scene.text import Document
from ..properties.director import span_of
from ..units import as_typed, metres_per_unit
from .poses import angles_of
from .read_shapes import tidy
from .read_tracks import changing, may_move


def may_change(camera: Any) -> bool:
    return may_move(camera) or bool(camera.data.animation_data)


def camera_sample(camera: Any) -> Floats:
    """Its place, its axes, its shift, and the size of the side to which its sensor is fitted."""
    data, matrix = camera.data, camera.matrix_world
    sensor = data.sensor_height if data.sensor_fit == "VERTICAL" else data.sensor_width
    size = data.ortho_scale if data.type == "ORTHO" else sensor / data.lens
    axes = np.ravel(matrix.to_quaternion().to_matrix())
    return np.array([*matrix.translation, *axes, data.shift_x, data.shift_y, size], np.float64)


def render_aspect(scene: Any) -> float:
    render = scene.render
    return render.resolution_x * render.pixel_aspect_x / (render.resolution_y * render.pixel_aspect_y)


def camera_table(camera: Any, outcome: Any, scene: Any, frames: Floats, samples: Floats) -> Document:
    data, metres = camera.data, metres_per_unit(scene)
    if data.type not in ("PERSP", "ORTHO"):
        raise HanibalError(f'"{camera.name}" is neither perspective nor orthographic. Choose another camera.')
    aspect, is_flat = as_typed(outcome.aspect) or render_aspect(scene), data.type == "ORTHO"
    is_upright = data.sensor_fit == "VERTICAL" or (data.sensor_fit == "AUTO" and aspect < 1)
    widening = aspect if is_upright else 1.0
    parts = {
        "position": tidy(samples[:, :3] * metres),
        "rotation": np.degrees(angles_of(samples[:, 3:12].reshape(-1, 3, 3))).round(3) + 0.0,
        "width": (samples[:, 14] * widening * (metres if is_flat else 1)).round(5),
    }
    kept = changing(np.column_stack(list(parts.values())))
    kept[0] |= not kept.any()
    shift = [np.interp(span_of(outcome, scene)[0], frames, own) / widening for own in samples[:, 12:14].T]
    return {
        "frames": frames[kept].tolist() if kept.sum() > 1 else None,
        **{key: values[kept].tolist() for key, values in parts.items()},
        "orthographic": is_flat,
        "aspect": aspect,
        "shift": np.round(shift, 5).tolist(),
    }
