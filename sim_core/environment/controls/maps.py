"""Parameter maps, and the reading of any grid between its cells."""

import math

import numpy as np

from ...base.arrays import Array, Floats
from ...scene.controls import CHANNELS, ParameterMap, Picture
from .transforms import PosedControl

_LUMA = np.array([0.2126, 0.7152, 0.0722])  # Rec. 709


class PosedMap(PosedControl[ParameterMap]):
    def colours(self, points: Floats, time: float) -> Floats:
        """Returns the colours (n x 4, where 1 is white) at points, projected along the map's normal."""
        uv = self.transform(time).with_unit_normal().to_local(points)[:, :2] + 0.5
        return sample_image(self.form.picture, self.scene.frame_at(time), uv, self.form.wrap)


def sample_image(picture: Picture, frame: float, uv: Floats, wrap: str) -> Floats:
    index = math.floor(frame + 1e-6) - picture.first_frame
    image = picture.pixels[min(max(index, 0), len(picture.pixels) - 1)]
    return sample_bilinear(image, uv, wrap) / white_level(image)


def white_level(pixels: Array) -> float:
    """Returns the pixel value that means white: 255 for bytes, and 1 for floats."""
    return 255.0 if pixels.dtype.kind == "u" else 1.0


def channel_of(colours: Array, channel: str) -> Floats:
    return colours[..., :3] @ _LUMA if channel == "brightness" else colours[..., CHANNELS.index(channel)]


def sample_bilinear(grid: Array, uv: Floats, wrap: str) -> Floats:
    """Interpolates a grid whose values lie at its cells' centres. With the wrap "none", all is 0 outside."""
    sides = np.array(grid.shape[1::-1])
    low, share = np.divmod((uv % 1 if wrap == "repeat" else uv.clip(0, 1)) * sides - 0.5, 1)
    corners = low.astype(np.int64) + np.array([0, 1])[:, None, None]
    corners = corners % sides if wrap == "repeat" else corners.clip(0, sides - 1)
    (left, bottom), (right, top) = corners.transpose(0, 2, 1)
    across, up = share[:, :1], share[:, 1:]
    below, above = (grid[row, left] * (1 - across) + grid[row, right] * across for row in (bottom, top))
    values = below * (1 - up) + above * up
    return values * ((uv >= 0) & (uv <= 1)).all(axis=1, keepdims=True) if wrap == "none" else values
