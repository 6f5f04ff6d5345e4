"""Recovers the file values of a float image that has been painted since its file was read.

Blender holds such an image in the scene's linear colour space, multiplied by its alpha. Both are undone here.
"""

from typing import Any

import bpy
import numpy as np
from bpy.types import Image

from ....sim_core.base.arrays import Array
from ...blender.stubs import not_none
from .image_files import pixel_buffer, temporary_image, without_premultiplication

_BEYOND = np.geomspace(1e-3, 1e6, 512)
_GREYS = np.concatenate([-_BEYOND[::-1], np.linspace(0, 1, 4097), 1 + _BEYOND])


def painted_values(image: Image, stored: Array | None) -> Array:
    """Returns an image's pixels as a file would store them. Unpainted ones are taken from `stored`."""
    buffer = values = pixel_buffer(image)
    space = not_none(image.colorspace_settings)
    if space.is_data:
        return buffer
    if image.alpha_mode == "STRAIGHT" or (image.alpha_mode == "PREMUL" and image.file_format == "TIFF"):
        values = without_premultiplication(buffer)
    values = np.dstack([_from_scene_linear(values[..., :3], space.name), values[..., 3]])
    if stored is not None and stored.shape == buffer.shape:
        with temporary_image(image.copy()) as unpainted:
            unpainted.reload()
            is_unpainted = (buffer == pixel_buffer(unpainted)).all(axis=2)
        values[is_unpainted] = stored[is_unpainted]
    return values.astype(np.float32)


def _from_scene_linear(colours: Array, space: str) -> Array:
    """Inverts a colour space, taken to be one curve and a matrix. Blender only converts the other way."""
    converted = _to_scene_linear(np.vstack([np.eye(3), np.repeat(_GREYS[:, None], 3, axis=1)]), space)
    primaries, curve = converted[:3], converted[3:, 1]
    black, white = curve[np.searchsorted(_GREYS, [0, 1])]
    unmixed = colours @ np.linalg.pinv((primaries - black) / (white - black))
    # Beyond 0 to 1, a curve may be cut off.
    is_rising = (np.diff(curve, prepend=-np.inf) > 0) & np.isfinite(curve) | (_GREYS == 0)
    return np.interp(unmixed, curve[is_rising], _GREYS[is_rising])


def _to_scene_linear(colours: Array, space: str) -> Array:
    probe: Any = bpy.data.images.new("Probe", len(colours), 1, alpha=True, float_buffer=True, is_data=True)
    with temporary_image(probe):
        probe.pixels.foreach_set(np.column_stack([colours, np.ones(len(colours))]).astype(np.float32).ravel())
        probe.pack()
        probe.colorspace_settings.name = space
        return pixel_buffer(probe)[0, :, :3].astype(np.float64)
