"""Reads camera objects as the `camera` of an outcome."""

from itertools import pairwise
from typing import cast

import numpy as np
from bpy.types import Camera, Object, Scene

from ....sim_core.base.arrays import Floats
from ....sim_core.base.errors import HanibalError
from ....sim_core.scene_file.common.text import Document
from ...blender.units import metres_per_unit
from ...evaluation.scratch_scene import ScratchScene
from ..geometry.poses import euler_angles
from ..geometry.shapes import rounded
from ..geometry.tracks import changing_rows

_BEFORE_A_CUT = 0.02  # frames: the last sample of a camera is so much before the first of the next


def camera_sample(camera: Object, scratch: ScratchScene | None) -> Floats:
    """Returns a camera's position, axes, shift, the size of its fitted side, and 1 if it is orthographic."""
    evaluated = scratch.evaluated(camera) if scratch else camera
    data, matrix = cast(Camera, evaluated.data), evaluated.matrix_world
    sensor = data.sensor_height if data.sensor_fit == "VERTICAL" else data.sensor_width
    size = data.ortho_scale if data.type == "ORTHO" else sensor / data.lens
    axes = np.array(matrix.to_quaternion().to_matrix()).ravel()
    lens = data.shift_x, data.shift_y, size, data.type == "ORTHO"
    return np.array([*matrix.translation[:], *axes, *lens], np.float64)


def render_aspect(scene: Scene) -> float:
    render = scene.render
    return render.resolution_x * render.pixel_aspect_x / (render.resolution_y * render.pixel_aspect_y)


def camera_table(
    cuts: dict[int, tuple[Object, Floats]], aspect: float, scene: Scene, frames: range
) -> Document:
    """Joins cameras into one. `cuts` has each with a sample for every frame, by the frame of its cut."""
    aspect, metres = aspect or render_aspect(scene), metres_per_unit(scene)
    bounds = [0, *np.clip(np.array([*cuts][1:], int) - frames[0], 0, len(frames)).tolist(), len(frames)]
    times, pieces = [], []
    for (camera, sampled), (start, stop) in zip(cuts.values(), pairwise(bounds), strict=True):
        if start < stop:
            pieces.append(_in_widths(camera, sampled[start : stop + 1], aspect))
            times += [*frames[start:stop], *(frame - _BEFORE_A_CUT for frame in frames[stop : stop + 1])]
    samples = np.concatenate(pieces)
    is_ortho = samples[:, 15] > 0
    parts = {
        "position": rounded(samples[:, :3] * metres),
        "rotation": np.degrees(euler_angles(samples[:, 3:12].reshape(-1, 3, 3))).round(3) + 0.0,
        "width": (samples[:, 14] * np.where(is_ortho, metres, 1)).round(5),
        "orthographic": is_ortho,
        "shift": samples[:, 12:14].round(5) + 0.0,
    }
    kept = changing_rows(np.column_stack(list(parts.values())))
    kept[0] |= not kept.any()
    return {
        "frames": np.array(times)[kept].tolist() if kept.sum() > 1 else None,
        **{key: values[kept].tolist() for key, values in parts.items()},
        "aspect": aspect,
    }


def _in_widths(camera: Object, samples: Floats, aspect: float) -> Floats:
    """Returns the samples with their shift and size measured by the picture's width."""
    data = cast(Camera, camera.data)
    if data.type not in ("PERSP", "ORTHO"):
        raise HanibalError(f'"{camera.name}" is neither perspective nor orthographic. Choose another camera.')
    is_upright = data.sensor_fit == "VERTICAL" or (data.sensor_fit == "AUTO" and aspect < 1)
    return samples * [*[1] * 12, 1 / aspect, 1 / aspect, aspect, 1] if is_upright else samples
