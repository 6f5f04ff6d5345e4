"""Images as a scene file gives them: a file, a sequence, rows of numbers, or packed into the text."""

import base64
import binascii
import re
import zlib
from collections.abc import Callable, Mapping
from pathlib import Path

import numpy as np

from ..arrays import Array
from ..errors import HanibalError
from . import limits
from .controls import Picture
from .named_files import named_path, on_disk
from .table import Table, same_spelling
from .text import Document

# Each gives rows x columns x 4, the bottom row first. The last one is used: Blender has a reader of its own.
readers: list[Callable[[Path], Array]] = []

_TYPES: dict[str, np.dtype] = {"byte": np.dtype("u1"), "float": np.dtype("<f4")}


def read_picture(table: Table, folder: Path) -> Picture:
    value = table["image"]
    first_frame = table.integer("first_frame", 1, least=-limits.FRAME_NUMBER, most=limits.FRAME_NUMBER)
    if isinstance(value, np.ndarray):
        pixels = value
    elif isinstance(value, Mapping):
        pixels = _unpacked(table.table("image"))
    elif isinstance(value, list) and value and isinstance(value[0], list):
        pixels = _typed(table, value)
    else:
        paths, first_number = _paths(table, folder)
        pixels = _from_files(table, paths)
        first_frame = first_frame if "first_frame" in table or first_number is None else first_number
    if pixels.dtype.kind == "f" and not (np.abs(pixels) <= limits.NUMBER).all():
        table.fail("the image holds a NaN (not a number) or an infinity. Paint over it.")
    pixels.setflags(write=False)
    return Picture(pixels, first_frame if len(pixels) > 1 else 1)


def picture_document(picture: Picture) -> Document:
    kind = "byte" if picture.pixels.dtype.kind == "u" else "float"
    data = base64.b64encode(zlib.compress(picture.pixels.astype(_TYPES[kind]).tobytes())).decode()
    image = {"shape": list(picture.pixels.shape[:3]), "type": kind, "packed": data}
    return {"image": image} | ({"first_frame": picture.first_frame} if len(picture.pixels) > 1 else {})


def check_size(images: int, rows: int, columns: int, value_bytes: int) -> None:
    if images * rows * columns * 4 * value_bytes > limits.PICTURE_BYTES:
        what = f"{images:,} images" if images > 1 else "an image"
        raise HanibalError(
            f"{what} of {columns:,} by {rows:,} pixels would take over {limits.PICTURE_BYTES >> 30} GB. "
            "Scale it down: a map is smoothed between its pixels."
        )


def _paths(table: Table, folder: Path) -> tuple[list[Path], int | None]:
    """With the number of the first, where # stands for the digits of a sequence."""
    names = table.texts("image", like='"map.png"', keep_repeats=True)
    if not names or not all(names):
        table.fail('"image" is empty. Give an image file, such as "map.png".')
    paths = [on_disk(named_path(table, folder, name)) for name in names]
    path = paths[0]
    parts = re.fullmatch(r"(.*?)#+([^#]*)", path.name)
    if len(names) > 1 or not parts or _is_file(path):
        return paths, None
    pattern = re.compile(rf"{re.escape(parts[1])}([0-9]{{1,6}}){re.escape(parts[2])}", re.IGNORECASE)
    try:
        found = {
            int(each[1]): on_disk(path.with_name(parts[1] + each[1] + parts[2]))
            for file in on_disk(path.parent).iterdir()
            if (each := pattern.fullmatch(same_spelling(file.name)))
        }
    except (OSError, ValueError):
        found = {}
    if not found:
        table.fail(f"the image sequence {path} is missing. Check the path.")
    for number in sorted(set(range(min(found), max(found))) - found.keys())[:1]:
        table.fail(f"the image sequence {path} lacks number {number}. Add that image.")
    return [found[number] for number in sorted(found)], min(found)


def _is_file(path: Path) -> bool:
    try:
        return path.is_file()
    except OSError:
        return False


def _from_files(table: Table, paths: list[Path]) -> Array:
    images: list[Array] = []
    for path in paths:
        if not _is_file(path):
            table.fail(f"the image {path} is missing. Check the path.")
        try:
            images.append((readers[-1] if readers else _read_with_pillow)(path))
            check_size(len(paths), images[0].shape[0], images[0].shape[1], images[0].itemsize)
        except HanibalError as error:
            table.fail(str(error))
        if (images[-1].shape, images[-1].dtype) != (images[0].shape, images[0].dtype):
            table.fail(f"{path} differs in size or depth from {paths[0].name}. Make all of a sequence alike.")
    return np.stack(images)


def _read_with_pillow(path: Path) -> Array:
    from PIL import Image  # Blender has none, and needs none.

    try:
        with Image.open(path) as image:
            is_deep = image.mode.startswith(("I", "F"))
            check_size(1, image.height, image.width, 4 if is_deep else 1)
            if not is_deep:
                return np.asarray(image.convert("RGBA"))[::-1]
            grey = np.asarray(image, np.float32)[::-1] / (1 if image.mode == "F" else 65535)
    except HanibalError:
        raise
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError):
        raise HanibalError(f"{path} cannot be read as an image. Save it as PNG, JPEG or TIFF.") from None
    return np.stack([grey, grey, grey, np.ones_like(grey)], axis=2)


def _typed(table: Table, rows: list[object]) -> Array:
    try:
        values = np.array(rows[::-1])
    except ValueError:
        values = np.zeros(0)
    values = np.repeat(values[..., None], 3, axis=2) if values.ndim == 2 else values
    if values.ndim != 3 or values.dtype.kind not in "iuf" or values.shape[2] not in (3, 4) or not values.size:
        table.fail('"image" must be rows of one length, of greys or of colours, such as [[0, 1], [1, 0]].')
    with np.errstate(over="ignore"):
        return np.dstack([values, np.ones(values.shape[:2])])[None, :, :, :4].astype(np.float32)


def _unpacked(table: Table) -> Array:
    table.allow("shape", "type", "packed")
    shape, kind = table.numbers("shape", most=limits.WHOLE_NUMBER), _TYPES[table.choice("type", list(_TYPES))]
    if len(shape) != 3 or (shape < 1).any() or (shape % 1).any():
        table.fail('"shape" must count the images, their rows and their columns, such as [1, 64, 64].')
    images, rows, columns = map(int, shape)
    try:
        check_size(images, rows, columns, kind.itemsize)
    except HanibalError as error:
        table.fail(str(error))
    size, packed = images * rows * columns * 4 * kind.itemsize, table.text("packed")
    try:
        data = zlib.decompressobj().decompress(base64.b64decode(packed), size + 1)
        return np.frombuffer(data, kind).reshape(images, rows, columns, 4)
    except (ValueError, binascii.Error, zlib.error):
        table.fail("the packed image is damaged. Export the scene again, or give an image file.")
