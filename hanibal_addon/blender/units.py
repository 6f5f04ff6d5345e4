"""Converts Blender's units, frame rate and 32-bit numbers for the core."""

import bpy
import numpy as np
from mathutils import Matrix

from ...sim_core.base.arrays import Floats


def metres_per_unit(scene: bpy.types.Scene) -> float:
    units = scene.unit_settings
    return 1.0 if units.system == "NONE" else without_float_noise(units.scale_length)


def frames_per_second(scene: bpy.types.Scene) -> float:
    return round(scene.render.fps / without_float_noise(scene.render.fps_base), 6)


def without_float_noise(value: float) -> float:
    """Returns a 32-bit property without its rounding noise: 1.34, not 1.3400000333."""
    return float(str(np.float32(value)))


def transform_points(points: Floats, matrix: Matrix | Floats) -> Floats:
    """Applies a 4 x 4 matrix to points in 64 bits, so that a set far from the origin keeps its shape."""
    affine = np.array(matrix, np.float64)
    with np.errstate(invalid="ignore"):  # The scene's reader reports a NaN, with the object's name.
        return points @ affine[:3, :3].T + affine[:3, 3]
