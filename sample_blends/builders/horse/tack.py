"""A saddle on a cloth, with stirrups, a bridle and reins. They lie where a rider's marks are found."""

import math
from collections.abc import Sequence

import numpy as np
from mathutils import Vector

from ..mesh_builder import MeshBuilder, Weights
from ..rigging import SIDES, Bone, chain, on_side
from .body import ON_HEAD, TRUNK_WEIGHTS, point_on
from .shapes import HEAD, TRUNK

# Places along the trunk, in its cuts. The saddle's have its height above the hide.
CLOTH, HEM = (3.3, 3.5, 4, 5, 6, 6.8, 7), 0.9
SADDLE = (
    (4.45, 0.03),
    (4.55, 0.16),
    (4.95, 0.065),
    (5.5, 0.045),
    (6.2, 0.045),
    (6.65, 0.06),
    (6.9, 0.13),
    (7, 0.03),
)
STIRRUP, HAND = Vector((0.38, -0.32, 0.8)), Vector((0.09, -0.47, 1.78))
SLACK = [
    Vector(point)
    for point in ((0.14, -1.27, 1.36), (0.21, -1.05, 1.3), (0.23, -0.81, 1.36), (0.19, -0.61, 1.55))
]
ON_BACK = {"spine": 1.0}


def add_tack(builder: MeshBuilder) -> list[Bone]:
    """Return the bones of the reins."""
    reins = []
    _add_cloth(builder)
    rings = [
        builder.ring(
            [
                *(_on_hide(row, bearing, lift) for bearing, lift in _across_saddle(height)),
                _on_hide(row, 0, -0.02),
            ],
            _weights(row),
        )
        for row, height in SADDLE
    ]
    builder.loft(rings, "leather")
    for cut in (HEAD[1], HEAD[5]):
        _add_strap(builder, [(point_on(cut, bearing), ON_HEAD) for bearing in range(0, 390, 30)], 0.013)
    for side, sign in SIDES.items():
        bit, iron = on_side(point_on(HEAD[5], 115), side), on_side(STIRRUP, side)
        _add_strap(builder, [(on_side(point_on(HEAD[row], 88), side), ON_HEAD) for row in range(1, 6)], 0.012)
        line = [bit, *(on_side(point, side) for point in (*SLACK, HAND))]
        names = [f"rein_{link}.{side}" for link in range(1, len(line))]
        weights = [ON_HEAD, *({name: 1.0} for name in names[:-1]), {"spine": 0.9, names[-1]: 0.1}]
        _add_strap(builder, list(zip(line, weights, strict=True)), 0.009)
        reins += chain("head", names, line)
        leathers = [_on_hide(6, sign * bearing, 0.035) for bearing in (40, 70, 95)]
        _add_strap(builder, [(point, ON_BACK) for point in (*leathers, iron + Vector((0, 0, 0.14)))], 0.014)
        corners = ((0, 0, 0.14), (-0.07, 0, 0), (0.07, 0, 0), (0, 0, 0.14))
        _add_strap(builder, [(iron + Vector(corner), ON_BACK) for corner in corners], 0.009, "steel")
    return reins


def _across_saddle(height: float) -> list[tuple[float, float]]:
    return [
        (-62, 0.02),
        (-34, 0.3 * height + 0.025),
        (-15, height),
        (15, height),
        (34, 0.3 * height + 0.025),
        (62, 0.02),
    ]


def _add_cloth(builder: MeshBuilder) -> None:
    """It hangs straight down from the widest part of the barrel, and has a border in the second colour."""
    rings = []
    for row in CLOTH:
        over = [_on_hide(row, bearing, 0.016) for bearing in range(-90, 91, 30)]
        left, right = ([Vector((*edge[:2], z)) for z in (HEM, HEM + 0.06)] for edge in (over[0], over[-1]))
        rings.append(builder.ring([*left, *over, *right[::-1]], _weights(row)))
    for index in range(len(rings) - 1):
        field = "device" if index in (0, len(rings) - 2) else "field"
        builder.bridge(
            rings[index], rings[index + 1], ["device", *[field] * (len(rings[0]) - 3), "device", None]
        )


def _on_hide(row: float, bearing: float, lift: float) -> Vector:
    before, angle = int(row), math.radians(bearing)
    hide = point_on(TRUNK[before], bearing).lerp(point_on(TRUNK[before + 1], bearing), row - before)
    return hide + Vector((math.sin(angle), 0, math.cos(angle))) * lift


def _weights(row: float) -> Weights:
    before, after = TRUNK_WEIGHTS[int(row)], TRUNK_WEIGHTS[int(row) + 1]
    return {
        bone: float(np.interp(row % 1, (0, 1), (before.get(bone, 0), after.get(bone, 0))))
        for bone in {**before, **after}
    }


def _add_strap(
    builder: MeshBuilder, points: Sequence[tuple[Vector, Weights]], radius: float, material: str = "leather"
) -> None:
    rings = []
    for index, (point, weights) in enumerate(points):
        along = points[min(index + 1, len(points) - 1)][0] - points[max(index - 1, 0)][0]
        first = along.cross(Vector((0.3, 1, 0.45))).normalized() * radius  # type: ignore[union-attr]
        second = along.cross(first).normalized() * radius  # type: ignore[union-attr]
        rings.append(builder.ring([point + first, point + second, point - first, point - second], weights))
    builder.loft(rings, material)
