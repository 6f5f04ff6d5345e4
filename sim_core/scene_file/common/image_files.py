"""Measures and decodes image files. Values are as a file stores them, with no colour management."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ...base import limits
from ...base.arrays import Array
from ...base.errors import HanibalError
from ...base.files import check_regular_file, open_error_reason

_SCALE_DOWN = "Scale it down: a map is smoothed between its pixels."
_BITS_PER_SAMPLE = 258  # the number of that TIFF tag


class ImageSize(NamedTuple):
    rows: int
    columns: int
    value_bytes: int  # 1, or 4 where it is decoded to floats


class ImageReader(NamedTuple):
    measure: Callable[[Path], ImageSize]
    decode: Callable[[Path], Array]  # gives rows x columns x 4, the bottom row first


def checked_image_bytes(images: int, size: ImageSize) -> int:
    """Returns the bytes that so many images take once decoded, and refuses more than one picture may take."""
    total = images * size.rows * size.columns * 4 * size.value_bytes
    if total > limits.PICTURE_BYTES:
        what = f"{images:,} images" if images > 1 else "an image"
        what += f" of {size.columns:,} by {size.rows:,} pixels"
        raise HanibalError(f"{what} would take over {limits.PICTURE_BYTES >> 30} GB. {_SCALE_DOWN}")
    return total


def measure_files(paths: Sequence[Path]) -> int:
    """Returns the bytes that a sequence will take, and checks its files, without decoding any."""
    first, total = None, 0
    for path in dict.fromkeys(paths):
        check_image_file(path)
        size = readers[-1].measure(path)
        total, first = checked_image_bytes(len(paths), size), first or size
        if size != first:
            raise _mismatch_error(path, paths[0])
    return total


def decode_files(paths: Sequence[Path]) -> Array:
    """Returns the pixels of an image sequence, as images x rows x columns x 4."""
    measure_files(paths)
    images = {path: readers[-1].decode(path) for path in dict.fromkeys(paths)}
    for path, image in images.items():
        if (image.shape, image.dtype) != (images[paths[0]].shape, images[paths[0]].dtype):
            raise _mismatch_error(path, paths[0])
    return np.stack([images[path] for path in paths])


def check_image_file(path: Path) -> None:
    """Raises unless the path is a regular file. It does not look at the contents."""
    try:
        check_regular_file(path)
    except (FileNotFoundError, NotADirectoryError, ValueError):
        raise HanibalError(f"the image {path} is missing. Check the path.") from None
    except OSError as error:
        reason = open_error_reason(error)
        raise HanibalError(f"cannot read the image {path}: {reason}. Check the path.") from None


def unreadable_image_error(path: Path) -> HanibalError:
    return HanibalError(f"{path} cannot be read as an image. Save it as PNG, JPEG or TIFF.")


def _mismatch_error(path: Path, first: Path) -> HanibalError:
    return HanibalError(f"{path} differs in size or depth from {first.name}. Make all of a sequence alike.")


@contextmanager
def _opened_with_pillow(path: Path) -> Iterator[Any]:
    from PIL import Image  # Blender has none, and needs none.

    try:
        with Image.open(path) as image:
            # PostScript is a program, which Pillow would have Ghostscript run.
            if image.format == "EPS":
                raise unreadable_image_error(path)
            yield image
    except HanibalError:
        raise
    except Image.DecompressionBombError:
        raise HanibalError(f"the image {path} has too many pixels. {_SCALE_DOWN}") from None
    except (OSError, ValueError, SyntaxError):
        raise unreadable_image_error(path) from None


def _has_over_8_bits(image: Any) -> bool:
    return bool(image.mode.startswith(("I", "F")))


def _measure_with_pillow(path: Path) -> ImageSize:
    with _opened_with_pillow(path) as image:
        return ImageSize(image.height, image.width, 4 if _has_over_8_bits(image) else 1)


def _decode_with_pillow(path: Path) -> Array:
    with _opened_with_pillow(path) as image:
        if not _has_over_8_bits(image):
            return np.asarray(image.convert("RGBA"))[::-1]
        grey = np.asarray(image)[::-1]
        if image.mode != "F":
            bits = image.tag_v2[_BITS_PER_SAMPLE][0] if image.format == "TIFF" else 16
            # Pillow holds 32 bits as a signed number.
            grey = (grey.astype(np.uint32) if bits == 32 else grey).astype(np.float32) / float(2**bits - 1)
    return np.stack([grey, grey, grey, np.ones_like(grey)], axis=2)


# The last one is used: Blender adds its own.
readers = [ImageReader(_measure_with_pillow, _decode_with_pillow)]
