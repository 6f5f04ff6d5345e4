"""Reads pixels as image files store them. It decodes files for the core too, since Blender has no Pillow."""

import importlib
import importlib.util
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from bpy.types import Image

from ....sim_core.base.arrays import Array
from ....sim_core.scene_file.common import image_files
from ....sim_core.scene_file.common.image_files import ImageReader, ImageSize, unreadable_image_error
from ...blender.stubs import not_none

_BEYOND = np.geomspace(1e-3, 1e6, 512)
_GREYS = np.concatenate([-_BEYOND[::-1], np.linspace(0, 1, 4097), 1 + _BEYOND])


def pixel_buffer(image: Image) -> Array:
    """Returns the pixels that Blender holds of an image, as rows x columns x 4 bytes or floats."""
    size = image_size(image)
    image_files.checked_image_bytes(1, size)
    pixels: Any = image.pixels  # The stubs take it for one number.
    values = np.empty(len(pixels), np.float32)
    pixels.foreach_get(values)
    colours = values.reshape(size.rows, size.columns, -1)
    if colours.shape[2] < 4:
        plane = colours.shape[:2]
        colours = np.dstack([np.broadcast_to(colours, (*plane, 3)), np.ones(plane, np.float32)])
    return colours if image.is_float else (colours * 255).round().astype(np.uint8)


def treat_as_data(image: Image) -> None:
    """Has Blender read an image's file again, converting neither its colours nor its alpha."""
    not_none(image.colorspace_settings).is_data, image.alpha_mode = True, "CHANNEL_PACKED"


def _without_premultiplication(colours: Array) -> Array:
    """Returns RGBA pixels with their colours divided by their alpha."""
    white = 255 if colours.dtype.kind == "u" else 1
    alpha, straight = colours[..., 3:].astype(np.float32) / white, colours.astype(np.float32)
    np.divide(straight[..., :3], alpha, out=straight[..., :3], where=alpha > 0)
    return straight if white == 1 else straight.round().clip(0, white).astype(np.uint8)


def image_size(image: Image) -> ImageSize:
    """Returns an image's rows and columns of pixels, and its bytes per channel."""
    return ImageSize(image.size[1], image.size[0], 4 if image.is_float else 1)


@contextmanager
def _temporary_image(image: Image) -> Iterator[Image]:
    try:
        yield image
    finally:
        bpy.data.images.remove(image)


@contextmanager
def _temporarily_loaded_image(path: Path) -> Iterator[Image]:
    try:
        image = bpy.data.images.load(str(path))
    except RuntimeError:
        raise unreadable_image_error(path) from None
    with _temporary_image(image):
        treat_as_data(image)
        if image.source == "MOVIE" or not all(image.size):
            raise unreadable_image_error(path)
        yield image


def _header_of(path: Path) -> Any:
    """Returns OpenImageIO's description of a file, or None. Debian's Blender lacks that module."""
    getattr(bpy.utils, "expose_bundled_modules", lambda: None)()
    if not importlib.util.find_spec("OpenImageIO"):
        return None
    library = importlib.import_module("OpenImageIO")
    if not (source := library.ImageInput.open(str(path))):
        library.geterror()  # Otherwise it is printed at exit.
        return None
    header = library.ImageSpec(source.spec())
    source.close()
    return header


def _measure(path: Path) -> ImageSize:
    """Returns the size of an image file, from its header if possible: Blender would have to decode it."""
    if header := _header_of(path):
        return ImageSize(header.height, header.width, 1 if header.format.size() == 1 else 4)
    with _temporarily_loaded_image(path) as image:
        return image_size(image)


def _decode_pixels(path: Path) -> Array:
    with _temporarily_loaded_image(path) as image:
        colours, is_tiff = pixel_buffer(image), image.file_format == "TIFF"
    # A TIFF says whether its colours have been multiplied by its alpha. Pillow undoes that too.
    header = _header_of(path) if is_tiff else None
    if header and header.alpha_channel >= 0 and not header.getattribute("tiff:UnassociatedAlpha"):
        return _without_premultiplication(colours)
    return colours


READER = ImageReader(_measure, _decode_pixels)


def painted_values(image: Image, stored: Array | None) -> Array:
    """Returns a painted float image's pixels as a file would store them; unpainted ones from `stored`.

    Blender holds them in the scene's linear colour space, multiplied by their alpha. Both are undone here.
    """
    buffer = values = pixel_buffer(image)
    space = not_none(image.colorspace_settings)
    if space.is_data:
        return buffer
    if image.alpha_mode == "STRAIGHT" or (image.alpha_mode == "PREMUL" and image.file_format == "TIFF"):
        values = _without_premultiplication(buffer)
    values = np.dstack([_from_scene_linear(values[..., :3], space.name), values[..., 3]])
    if stored is not None and stored.shape == buffer.shape:
        with _temporary_image(image.copy()) as unpainted:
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
    with _temporary_image(probe):
        probe.pixels.foreach_set(np.column_stack([colours, np.ones(len(colours))]).astype(np.float32).ravel())
        probe.pack()
        probe.colorspace_settings.name = space
        return pixel_buffer(probe)[0, :, :3].astype(np.float64)
