"""Writes a texture for each outfit of a recoloured material, since a UsdPreviewSurface cannot recolour."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import OpenImageIO

from .....sim_core.base.arrays import Array, Floats
from ...recolouring.recipe import Step, linear_to_srgb, recoloured, srgb_to_linear
from ..stage.document import UsdDocument

_LEVELS = 255


class RecolouredTexture:
    """One of the export's textures, from which copies in other colours are made."""

    def __init__(self, document: UsdDocument, path: str, is_raw: bool, tint: Floats) -> None:
        """`tint` multiplies the texture before it is recoloured."""
        self._document, self._name = document, f"{Path(path).stem}.png"
        # By tile: the distinct linear colours, each pixel's index among those, and the alpha channel if any.
        self._tiles: dict[str, tuple[Floats, Array, Array]] = {}
        for number, content in document.texture_tiles(path).items():
            pixels, is_float = _decoded(content, Path(path).suffix)
            channels = [0, 1, 2] if pixels.shape[2] > 2 else [0, 0, 0]
            colours = pixels[..., channels]
            colours = linear_to_srgb(colours) if is_raw or is_float else colours
            codes = _as_bytes(colours) @ np.array([1 << 16, 1 << 8, 1], np.int32)
            distinct, indices = np.unique(codes, return_inverse=True)
            linear = srgb_to_linear((distinct[:, None] >> [16, 8, 0] & _LEVELS) / _LEVELS) * tint
            alpha = _as_bytes(pixels[..., channels[-1] + 1 : channels[-1] + 2])
            self._tiles[number] = linear, indices.reshape(codes.shape).astype(np.int32), alpha

    def add_outfit(self, steps: Sequence[Step], values: Floats) -> str:
        """Adds the texture in an outfit to the export, as sRGB, and returns its relative path."""
        tiles = {}
        for number, (colours, indices, alpha) in self._tiles.items():
            changed = _as_bytes(linear_to_srgb(recoloured(colours, steps, values)))
            tiles[number] = _encoded(np.dstack([changed[indices], alpha]))
        return self._document.add_texture(self._name, tiles)


def _as_bytes(values: Floats) -> Array:
    return np.rint(values.clip(0, 1) * _LEVELS).astype(np.uint8)


def _straight_alpha(spec: OpenImageIO.ImageSpec) -> OpenImageIO.ImageSpec:
    spec.attribute("oiio:UnassociatedAlpha", 1)
    return spec


def _decoded(content: bytes, suffix: str) -> tuple[Floats, bool]:
    """Returns an image file's pixels as rows x columns x channels, and whether it stores floats."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        (path := Path(folder) / f"texture{suffix}").write_bytes(content)
        reader = OpenImageIO.ImageInput.open(str(path), _straight_alpha(OpenImageIO.ImageSpec()))
        pixels, kind = reader.read_image("float"), str(reader.spec().format)
        reader.close()
    return pixels, kind in ("half", "float")


def _encoded(pixels: Array) -> bytes:
    """Returns the content of a PNG file with these pixels."""
    height, width, channels = pixels.shape
    spec = _straight_alpha(OpenImageIO.ImageSpec(width, height, channels, "uint8"))
    spec.attribute("png:compressionLevel", 3)
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        writer = OpenImageIO.ImageOutput.create(path := str(Path(folder) / "texture.png"))
        if not (writer.open(path, spec) and writer.write_image(pixels) and writer.close()):
            raise OSError(writer.geterror())
        return Path(path).read_bytes()
