"""Converts Blender's images to the core's pictures, and back.

Values are as an image's file stores them, whatever colour space and alpha mode Blender shows it with.
"""

import os
import re
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any, cast

import bpy
import numpy as np
from bpy.types import Image, ImageUser, Object

from ....sim_core.base import limits
from ....sim_core.base.arrays import Array
from ....sim_core.base.errors import HanibalError
from ....sim_core.environment.controls.maps import white_level
from ....sim_core.scene.controls import Picture
from ....sim_core.scene_file.common.file_paths import lies_outside
from ....sim_core.scene_file.common.image_files import check_image_file, checked_image_bytes, decode_files
from ....sim_core.scene_file.common.images import picture_document
from ....sim_core.scene_file.common.text import Document
from ....sim_core.scene_file.unpacked_size import TOO_LARGE_IN_ALL
from ...properties.access import label_of_object, role_of, settings_of
from .image_files import image_size, painted_values, pixel_buffer

# Blender cannot pack a sequence, so one from a scene file is a custom property of its first image.
_SEQUENCE = "hanibal_sequence"
# Marks an image from outside the folder of its scene file. It lists the other files of a sequence.
_LINK = "hanibal_link"


def picture_table(
    image: Image, label: str, user: ImageUser | None = None, frames: range = range(0)
) -> Document:
    """Returns an image as the keys of a scene file. A sequence is read only with the `user` that plays it."""
    if image.get(_SEQUENCE):
        return image[_SEQUENCE].to_dict()
    try:
        return {"image": _read_picture(image, user, frames)}
    except HanibalError as error:
        raise HanibalError(f"{label}: {error}") from None


def check_images(objects: Iterable[Object], frames: range) -> None:
    """Refuses the images of these controls and emitters if they are too large in all, or are not files.

    It comes before any is copied, and before Blender would wait for ever on a pipe.
    """
    total = 0
    for obj in objects:
        image = settings_of(obj).emitter.density.image if role_of(obj) == "EMITTER" else obj.data
        if not isinstance(image, bpy.types.Image):
            continue
        try:
            if image.filepath and not image.packed_file and os.path.exists(path := _path_of(image)):
                check_image_file(path)
            user = obj.image_user if image.source == "SEQUENCE" and role_of(obj) == "MAP" else None
            count = min(user.frame_duration, len(frames)) if user else len(_linked_files(image))
            total += checked_image_bytes(max(count, 1), image_size(image))
            if total > limits.UNPACKED_BYTES:
                raise HanibalError(TOO_LARGE_IN_ALL)
        except HanibalError as error:
            raise HanibalError(f"{label_of_object(obj)}: {error}") from None


def is_sequence(image: Image) -> bool:
    """Whether an image has several frames: it is a sequence or a movie, or was imported from one."""
    is_imported = bool(image.get(_SEQUENCE)) or len(_linked_files(image)) > 1
    return is_imported or image.source in ("SEQUENCE", "MOVIE")


def new_image(name: str, picture: Picture) -> Image:
    """Returns an image that is packed into the .blend, unless the picture links to its files."""
    if picture.links:
        image = bpy.data.images.load(str(picture.links[0]))
        # Those beside the first file follow it when it is relocated.
        folder = picture.links[0].parent
        others = [path.name if path.parent == folder else str(path) for path in picture.links[1:]]
        image.name, image[_LINK] = name, {"others": others, "first_frame": picture.first_frame}
        return image
    first = picture.pixels[0]
    is_deep, (height, width) = first.dtype.kind == "f", first.shape[:2]
    image = bpy.data.images.new(name, width, height, alpha=True, float_buffer=is_deep, is_data=is_deep)
    if is_deep:
        image.alpha_mode = "CHANNEL_PACKED"
    cast(Any, image.pixels).foreach_set((first / white_level(first)).astype(np.float32).ravel())
    image.pack()
    if len(picture.pixels) > 1:
        image[_SEQUENCE] = picture_document(picture)
    return image


def _linked_files(image: Image) -> tuple[Path, ...]:
    if not image.get(_LINK):
        return ()
    first = _path_of(image)
    return first, *(first.parent / name for name in image[_LINK]["others"])


def _read_picture(image: Image, user: ImageUser | None, frames: range) -> Picture:
    links = _linked_files(image)
    if image.source == "MOVIE":
        raise HanibalError(f'"{image.name}" is a movie. Render it to an image sequence.')
    if len(links) > 1:
        return Picture(_decode_or_raise_if_missing(links), image[_LINK]["first_frame"], links)
    if image.source == "SEQUENCE" and user and frames:
        paths, first_frame = _sequence_files(image, user, frames)
        return Picture(_decode_or_raise_if_missing(paths), first_frame, paths if _is_linked(image) else ())
    return Picture(_single_image_pixels(image)[None], links=(_path_of(image),) if _is_linked(image) else ())


def _is_linked(image: Image) -> bool:
    """Tells whether an exported scene file names the image's file, instead of holding the image."""
    if image.packed_file or image.is_dirty or not os.path.isfile(_path_of(image)):
        return False
    blend = bpy.data.filepath
    return bool(image.get(_LINK) or (blend and lies_outside(_path_of(image), Path(blend).parent)))


def _single_image_pixels(image: Image) -> Array:
    """Returns the pixels of a single image: those of its file, unless it has been painted on."""
    stored = _file_pixels(image)
    if stored is not None and not image.is_dirty:
        return stored
    if not all(image.size):
        raise HanibalError(_missing_message(_path_of(image) if image.filepath else image.name))
    is_converted = image.is_float and image.source != "GENERATED"
    return painted_values(image, stored) if is_converted else pixel_buffer(image)


def _file_pixels(image: Image) -> Array | None:
    """Returns what an image's file holds, packed or not; None if it has no file."""
    if image.packed_file:
        with tempfile.TemporaryDirectory(prefix="hanibal-") as folder:
            path = Path(folder, "packed")
            path.write_bytes(image.packed_file.data)
            return decode_files([path])[0]
    has_file = image.source != "GENERATED" and os.path.isfile(_path_of(image))
    return decode_files([_path_of(image)])[0] if has_file else None


def _sequence_files(image: Image, user: ImageUser, frames: range) -> tuple[tuple[Path, ...], int]:
    """Returns the file for each frame on which it changes, and the first of those frames."""
    path, length = _path_of(image), max(user.frame_duration, 1)
    parts = re.fullmatch(r"(.*?)([0-9]+)([^0-9]*)", path.stem)
    if not parts:
        return (path,), 1
    ends = np.array([frames[0], frames[-1]])
    first, last = ends if user.use_cyclic else ends.clip(user.frame_start, user.frame_start + length - 1)
    numbers = ((np.arange(first, last + 1) - user.frame_start) % length + 1 + user.frame_offset).tolist()
    paths = (path.with_stem(f"{parts[1]}{number:0{len(parts[2])}}{parts[3]}") for number in numbers)
    return tuple(paths), int(first)


def _decode_or_raise_if_missing(paths: tuple[Path, ...]) -> Array:
    for path in dict.fromkeys(paths):
        if not os.path.exists(path):
            raise HanibalError(_missing_message(path))
    return decode_files(paths)


def _path_of(image: Image) -> Path:
    return Path(bpy.path.abspath(image.filepath, library=image.library))


def _missing_message(where: Path | str) -> str:
    return f"the image {where} is missing. Open it again, or use File > External Data > Find Missing Files."
