"""Measures and decodes image files for the core, since Blender has no Pillow."""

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
from ....sim_core.scene_file.common.image_files import (
    ImageReader,
    ImageSize,
    checked_image_bytes,
    unreadable_image_error,
)
from ...blender.stubs import not_none


def pixel_buffer(image: Image) -> Array:
    """Returns the pixels that Blender holds of an image, as rows x columns x 4 bytes or floats."""
    size = image_size(image)
    checked_image_bytes(1, size)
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


def without_premultiplication(colours: Array) -> Array:
    """Returns RGBA pixels with their colours divided by their alpha."""
    white = 255 if colours.dtype.kind == "u" else 1
    alpha, straight = colours[..., 3:].astype(np.float32) / white, colours.astype(np.float32)
    np.divide(straight[..., :3], alpha, out=straight[..., :3], where=alpha > 0)
    return straight if white == 1 else straight.round().clip(0, white).astype(np.uint8)


def image_size(image: Image) -> ImageSize:
    return ImageSize(image.size[1], image.size[0], 4 if image.is_float else 1)


@contextmanager
def temporary_image(image: Image) -> Iterator[Image]:
    """Yields an image, and deletes it afterwards."""
    try:
        yield image
    finally:
        bpy.data.images.remove(image)


@contextmanager
def _loaded(path: Path) -> Iterator[Image]:
    try:
        image = bpy.data.images.load(str(path))
    except RuntimeError:
        raise unreadable_image_error(path) from None
    with temporary_image(image):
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
    with _loaded(path) as image:
        return image_size(image)


def _decode(path: Path) -> Array:
    with _loaded(path) as image:
        colours, is_tiff = pixel_buffer(image), image.file_format == "TIFF"
    # A TIFF says whether its colours have been multiplied by its alpha. Pillow undoes that too.
    header = _header_of(path) if is_tiff else None
    if header and header.alpha_channel >= 0 and not header.getattribute("tiff:UnassociatedAlpha"):
        return without_premultiplication(colours)
    return colours


READER = ImageReader(_measure, _decode)
