"""Blender's images as the core's pictures, and back. Values are as the file stores them."""

import re
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from ...sim_core.arrays import Array
from ...sim_core.controls.maps import white_of
from ...sim_core.errors import HanibalError
from ...sim_core.scene.controls import Picture
from ...sim_core.scene.pictures import check_size, picture_document
from ...sim_core.scene.text import Document

# Blender cannot pack a sequence, so one from a scene file is a custom property of its first image.
_SEQUENCE = "hanibal_sequence"


def picture_in(image: Any, label: str, user: Any = None, frames: range = range(0)) -> Document:
    """`user` says how a sequence plays. Without it, the image is read as it shows."""
    try:
        if _SEQUENCE in image:
            return image[_SEQUENCE].to_dict()
        if image.source == "MOVIE":
            raise HanibalError(f'"{image.name}" is a movie. Render it to an image sequence.')
        if image.source == "SEQUENCE" and user and frames:
            return _sequence(image, user, frames)
        if not all(image.size):
            raise HanibalError(_missing(_path_of(image) if image.filepath else image.name))
        return {"image": _pixels(image)[None]}
    except HanibalError as error:
        raise HanibalError(f"{label}: {error}") from None


def is_sequence(image: Any) -> bool:
    return _SEQUENCE in image or image.source in ("SEQUENCE", "MOVIE")


def read_file(path: Path) -> Array:
    """For scene files: Blender has no Pillow."""
    try:
        image: Any = bpy.data.images.load(str(path))
    except RuntimeError:
        raise HanibalError(_missing(path)) from None
    try:
        image.colorspace_settings.is_data, image.alpha_mode = True, "CHANNEL_PACKED"
        if not all(image.size):
            raise HanibalError(f"{path} cannot be read as an image. Save it as PNG, JPEG or TIFF.")
        return _pixels(image)
    finally:
        bpy.data.images.remove(image)


def new_image(name: str, picture: Picture) -> Any:
    """Packed into the file."""
    first = picture.pixels[0]
    is_deep = first.dtype.kind == "f"
    image: Any = bpy.data.images.new(
        name, *first.shape[1::-1], alpha=True, float_buffer=is_deep, is_data=is_deep
    )
    if is_deep:
        image.alpha_mode = "CHANNEL_PACKED"
    image.pixels.foreach_set((first / white_of(first)).astype(np.float32).ravel())
    image.pack()
    if len(picture.pixels) > 1:
        image[_SEQUENCE] = picture_document(picture)
    return image


def _pixels(image: Any) -> Array:
    columns, rows = image.size
    check_size(1, rows, columns, 4 if image.is_float else 1)
    values = np.empty(len(image.pixels), np.float32)
    image.pixels.foreach_get(values)
    colours = values.reshape(rows, columns, -1)
    if colours.shape[2] < 4:
        colours = np.dstack(
            [np.broadcast_to(colours, (rows, columns, 3)), np.ones((rows, columns), np.float32)]
        )
    return colours if image.is_float else (colours * 255).round().astype(np.uint8)


def _sequence(image: Any, user: Any, frames: range) -> Document:
    path, length = _path_of(image), max(user.frame_duration, 1)
    parts = re.fullmatch(r"(.*?)([0-9]+)([^0-9]*)", path.stem)
    if not parts:
        return {"image": read_file(path)[None]}
    ends = np.array([frames[0], frames[-1]])
    first, last = ends if user.use_cyclic else ends.clip(user.frame_start, user.frame_start + length - 1)
    numbers = ((np.arange(first, last + 1) - user.frame_start) % length + 1 + user.frame_offset).tolist()
    images: dict[int, Array] = {}
    for number in dict.fromkeys(numbers):
        images[number] = own = read_file(path.with_stem(f"{parts[1]}{number:0{len(parts[2])}}{parts[3]}"))
        check_size(len(numbers), own.shape[0], own.shape[1], own.itemsize)
        if (own.shape, own.dtype) != (images[numbers[0]].shape, images[numbers[0]].dtype):
            raise HanibalError(f'number {number} of "{image.name}" differs in size or depth. Make all alike.')
    return {"image": np.stack([images[number] for number in numbers]), "first_frame": int(first)}


def _path_of(image: Any) -> Path:
    return Path(bpy.path.abspath(image.filepath, library=image.library))


def _missing(where: Path | str) -> str:
    return f"the image {where} is missing. Open it again, or use File > External Data > Find Missing Files."
