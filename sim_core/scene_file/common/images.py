"""Reads and writes images: a file, a sequence, rows of numbers, or pixels packed into the scene file."""

import base64
import os
import re
import zlib
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from ...base import limits
from ...base.arrays import Array
from ...scene.controls import Picture
from .file_paths import absolute_path, find_on_disk, lies_outside, named_path
from .image_files import ImageSize, checked_image_bytes, decode_files, measure_files
from .table import Table, normalize_name
from .text import Document, LinkedPath

_TYPES: dict[str, np.dtype] = {"byte": np.dtype("u1"), "float": np.dtype("<f4")}


def read_picture(table: Table, folder: Path) -> Picture:
    """Reads the key "image": a file, a sequence of files, rows of pixels or packed data."""
    value = table["image"]
    first_frame = table.integer("first_frame", 1, least=-limits.FRAME_NUMBER, most=limits.FRAME_NUMBER)
    links: tuple[Path, ...] = ()
    if isinstance(value, Picture):
        pixels, first_frame, links = value.pixels, value.first_frame, value.links
    elif isinstance(value, Mapping):
        pixels = _unpack_pixels(table.table("image"))
    elif _is_inline(value):
        pixels = _read_inline_pixels(table, value)
    else:
        paths, first_number = _image_paths(table, folder)
        with table.locating_errors():
            pixels = decode_files(paths)
        first_frame = first_frame if "first_frame" in table or first_number is None else first_number
        if any(lies_outside(path, folder) for path in set(paths)):
            links = tuple(map(absolute_path, paths))
    if pixels.dtype.kind == "f" and not (np.abs(pixels) <= limits.NUMBER).all():
        table.fail("the image holds a NaN (not a number) or an infinity. Paint over it.")
    pixels.setflags(write=False)
    return Picture(pixels, first_frame if len(pixels) > 1 else 1, links)


def picture_bytes(table: Table, folder: Path) -> int:
    """Returns the bytes that a table's image will take, without decoding it. Rows of numbers count as 0."""
    value = table["image"]
    if isinstance(value, Picture):
        return value.pixels.nbytes
    if isinstance(value, Mapping):
        return _packed_layout(table.table("image"))[2]
    if _is_inline(value):
        return 0
    paths = _image_paths(table, folder)[0]
    with table.locating_errors():
        return measure_files(paths)


def picture_document(picture: Picture) -> Document:
    """Returns the keys that a file holds for a picture: its links, or else its packed pixels."""
    timing = {"first_frame": picture.first_frame} if len(picture.pixels) > 1 else {}
    if links := list(map(LinkedPath, picture.links)):
        return {"image": links if timing else links[0], **timing}
    kind = "byte" if picture.pixels.dtype.kind == "u" else "float"
    data = base64.b64encode(zlib.compress(picture.pixels.astype(_TYPES[kind]).tobytes())).decode()
    return {"image": {"shape": list(picture.pixels.shape[:3]), "type": kind, "packed": data}, **timing}


def _is_inline(value: object) -> bool:
    return isinstance(value, list) and bool(value) and isinstance(value[0], list)


def _image_paths(table: Table, folder: Path) -> tuple[list[Path], int | None]:
    """Returns an image's files, and the first number of a sequence whose digits are written as #."""
    names = table.texts("image", like='"map.png"', keep_repeats=True)
    if not names or not all(names):
        table.fail('"image" is empty. Give an image file, such as "map.png".')
    paths = [find_on_disk(named_path(table, folder, name)) for name in names]
    path = paths[0]
    parts = re.fullmatch(r"(.*?)#+([^#]*)", path.name)
    if len(names) > 1 or not parts or os.path.isfile(path):
        return paths, None
    pattern = re.compile(rf"{re.escape(parts[1])}([0-9]{{1,6}}){re.escape(parts[2])}", re.IGNORECASE)
    try:
        found = {
            int(match[1]): find_on_disk(path.with_name(parts[1] + match[1] + parts[2]))
            for file in find_on_disk(path.parent).iterdir()
            if (match := pattern.fullmatch(normalize_name(file.name)))
        }
    except (OSError, ValueError):
        found = {}
    if not found:
        table.fail(f"the image sequence {path} is missing. Check the path.")
    for number in sorted(set(range(min(found), max(found))) - found.keys())[:1]:
        table.fail(f"the image sequence {path} lacks number {number}. Add that image.")
    return [found[number] for number in sorted(found)], min(found)


def _read_inline_pixels(table: Table, rows: list[object]) -> Array:
    try:
        values = np.array(rows[::-1])
    except ValueError:
        values = np.zeros(0)
    values = np.repeat(values[..., None], 3, axis=2) if values.ndim == 2 else values
    if values.ndim != 3 or values.dtype.kind not in "iuf" or values.shape[2] not in (3, 4) or not values.size:
        table.fail('"image" must be rows of one length, of greys or of colours, such as [[0, 1], [1, 0]].')
    with np.errstate(over="ignore"):
        return np.dstack([values, np.ones(values.shape[:2])])[None, :, :, :4].astype(np.float32)


def _packed_layout(table: Table) -> tuple[tuple[int, ...], np.dtype, int]:
    """Returns the shape of a packed image, the type of its values, and its bytes once unpacked."""
    table.allow_only("shape", "type", "packed")
    shape, kind = table.numbers("shape", most=limits.WHOLE_NUMBER), _TYPES[table.choice("type", list(_TYPES))]
    if len(shape) != 3 or (shape < 1).any() or (shape % 1).any():
        table.fail('"shape" must count the images, their rows and their columns, such as [1, 64, 64].')
    images, rows, columns = map(int, shape)
    with table.locating_errors():
        size = checked_image_bytes(images, ImageSize(rows, columns, kind.itemsize))
    return (images, rows, columns, 4), kind, size


def _unpack_pixels(table: Table) -> Array:
    (shape, kind, size), packed = _packed_layout(table), table.text("packed")
    try:
        data = zlib.decompressobj().decompress(base64.b64decode(packed), size + 1)
        return np.frombuffer(data, kind).reshape(shape)
    except (ValueError, zlib.error):
        table.fail("the packed image is damaged. Export the scene again, or give an image file.")
