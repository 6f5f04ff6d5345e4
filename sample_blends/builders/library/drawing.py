"""Draws the library's clips on the built-in man, flat-shaded, without a renderer."""

import math
from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageDraw

from hanibal.sim_core.animation.retargeting.library import Library, joint_positions
from hanibal.sim_core.base import quaternions
from hanibal.sim_core.base.arrays import Floats

from .figure import FIGURE, WEIGHTS

_COLOURS = {
    **{"skin": (226, 172, 134), "hair": (70, 48, 34), "top": (58, 140, 152), "shirt": (239, 235, 226)},
    **{"trousers": (78, 102, 150), "shoes": (110, 72, 46), "soles": (213, 207, 194)},
    **{"eyes": (23, 17, 15), "lips": (140, 71, 64)},
}
_BACKGROUND, _SHADOW, _INK = (244, 242, 237), (212, 209, 202), (40, 40, 44)
_LIGHT = np.array([-0.4, 0.55, 0.73])
_FACES = [list(face) for face in FIGURE.faces]
_CORNERS = np.array([[face[index * len(face) // 4] for index in range(4)] for face in _FACES])
_FACE_COLOURS = np.array([_COLOURS[material] for material in FIGURE.face_materials])
_OVERSAMPLING = 2


def surface_of(library: Library, name: str, sample: int) -> Floats:
    """Returns the skinned points at one sample of a clip. A gait is kept on the spot."""
    clip = library.clips[name]
    points, bones = np.nonzero(WEIGHTS)
    moved = quaternions.rotate(clip.rotations[sample, bones], library.skin[points] - library.rest[bones])
    moved += joint_positions(library, clip)[sample, bones]
    surface = np.zeros_like(library.skin)
    np.add.at(surface, points, moved * WEIGHTS[points, bones, None])
    if clip.motion == "DISTANCE":
        surface[:, 0] -= clip.hips[sample, 0]
    return surface


class Sheet:
    """A picture on which figures and captions are placed, in pixels."""

    def __init__(self, width: int, height: int, pixels_per_metre: float) -> None:
        self._image = Image.new("RGB", (width * _OVERSAMPLING, height * _OVERSAMPLING), _BACKGROUND)
        self._draw, self._scale = ImageDraw.Draw(self._image), pixels_per_metre * _OVERSAMPLING

    def figure(self, surface: Floats, at: Sequence[float], bearing: float, elevation: float) -> None:
        """Draws a figure and its shadow, seen from so many degrees round to its right, and above."""
        turn, rise = math.radians(bearing), math.radians(elevation)
        right = np.array([math.sin(turn), math.cos(turn), 0])
        towards = np.array(
            [math.cos(turn) * math.cos(rise), -math.sin(turn) * math.cos(rise), math.sin(rise)]
        )
        view = np.array([right, np.cross(towards, right), towards]).T
        seen, origin = surface @ view, _OVERSAMPLING * np.array(at)
        corners = seen[_CORNERS]
        normals = quaternions.normalized(
            np.cross(corners[:, 2] - corners[:, 0], corners[:, 3] - corners[:, 1])
        )
        light = 0.5 + 0.55 * (normals @ _LIGHT * np.sign(normals[:, 2])).clip(0)
        colours = (_FACE_COLOURS * light[:, None]).clip(0, 255).astype(int).tolist()
        shadow, pixels = (
            list(map(tuple, (origin + points[:, :2] * (self._scale, -self._scale)).tolist()))
            for points in (surface * (1, 1, 0) @ view, seen)
        )
        for face in _FACES:
            self._draw.polygon([shadow[index] for index in face], _SHADOW)
        for number in np.argsort(corners[..., 2].mean(axis=1)).tolist():
            self._draw.polygon([pixels[index] for index in _FACES[number]], tuple(colours[number]))

    def caption(self, text: str, at: Sequence[float]) -> None:
        x, y = (_OVERSAMPLING * value for value in at)
        self._draw.text((x, y), text, _INK, anchor="mt", font_size=12 * _OVERSAMPLING)

    def picture(self) -> Image.Image:
        return self._image.reduce(_OVERSAMPLING)
