"""The built-in man's surface, with fingered hands in place of his mittens."""

import numpy as np
from mathutils import Vector

from ..human.body import add_body
from ..human.figures import MAN
from ..human.head import add_head
from ..mesh_builder import MeshBuilder
from ..rigging import SIDES
from .skeleton import BONES, FINGERS, PALM_LENGTH, PALM_THICKNESS, on_hand

_SQUARE = ((-1, -1), (1, -1), (1, 1), (-1, 1))


def _build_figure() -> MeshBuilder:
    man, figure = MeshBuilder(), MeshBuilder()
    add_body(man, MAN)
    add_head(man, MAN)
    kept = {
        index: figure.vertex(point, weights)
        for index, (point, weights) in enumerate(zip(man.points, man.weights, strict=True))
        if not all(bone.startswith("hand") for bone in weights)
    }
    for face, material in zip(man.faces, man.face_materials, strict=True):
        if all(index in kept for index in face):
            figure.face([kept[index] for index in face], material)
    for side in SIDES:
        _add_hand(figure, side)
    return figure


def _add_hand(figure: MeshBuilder, side: str) -> None:
    def ring(centre: Vector, direction: Vector, thickness: float, width: float, bone: str) -> list[int]:
        across = Vector((0, -direction.z, direction.y))
        corners = (centre + Vector((x * thickness / 2, 0, 0)) + y * width / 2 * across for x, y in _SQUARE)
        return figure.ring((on_hand(corner, side) for corner in corners), {f"{bone}.{side}": 1})

    down = Vector((0, 0, -1))
    palm = ((0, 0.048), (0.04, 0.078), (PALM_LENGTH, 0.08))
    figure.loft([ring(far * down, down, PALM_THICKNESS, width, "hand") for far, width in palm], "skin")
    for finger, (start, direction, lengths) in FINGERS.items():
        for index in range(3):
            ends = (start + sum(lengths[:count]) * direction for count in (index, index + 1))
            girth = 0.019 - 0.002 * index
            figure.loft([ring(end, direction, girth, girth, f"{finger}{index}") for end in ends], "skin")


FIGURE = _build_figure()
POINTS = np.array(FIGURE.points)
# Points x bones.
WEIGHTS = np.array([[weights.get(bone, 0) for bone in BONES] for weights in FIGURE.weights], dtype=float)
WEIGHTS /= WEIGHTS.sum(axis=1, keepdims=True)
OWNERS = WEIGHTS.argmax(axis=1)
