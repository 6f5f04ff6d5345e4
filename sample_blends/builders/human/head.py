"""The skull, face and hair."""

import math
from collections.abc import Sequence
from itertools import pairwise

from mathutils import Vector

from ..mesh_builder import MeshBuilder
from ..rigging import SIDES, on_side
from .figures import Figure, Slice
from .sections import slice_at, slice_point

ON_HEAD = {"head": 1.0}
SQUARENESS = 2.3
LEFT_BEARINGS = (0, 20, 42, 62, 80, 100, 122, 150, 180)
BEARINGS = (*LEFT_BEARINGS, *(-bearing for bearing in LEFT_BEARINGS[-2:0:-1]))
EYE_LEVEL = 1.635

JAW = (Slice(1.517, 0.030, -0.088, -0.030), Slice(1.542, 0.056, -0.097, 0.020))
SKULL = (
    Slice(1.580, 0.069, -0.099, 0.064),
    Slice(1.615, 0.075, -0.098, 0.088),
    Slice(1.670, 0.077, -0.098, 0.098),
    Slice(1.712, 0.068, -0.088, 0.086),
)
# From the tie to the tip: y, z, radius.
PONYTAIL = (
    (0.090, 1.690, 0.020),
    (0.124, 1.704, 0.018),
    (0.158, 1.690, 0.034),
    (0.174, 1.630, 0.039),
    (0.162, 1.560, 0.027),
    (0.166, 1.495, 0.004),
)


def add_head(builder: MeshBuilder, figure: Figure) -> None:
    cuts = [*(cut._replace(half_width=cut.half_width * figure.jaw_scale) for cut in JAW), *SKULL]
    builder.loft(
        [builder.ring((slice_point(cut, b, SQUARENESS) for b in BEARINGS), ON_HEAD) for cut in cuts], "skin"
    )
    _add_nose(builder, figure.nose_length)
    _add_features(builder, cuts, figure)
    for side in SIDES:
        _add_ear(builder, side)
    _add_hair(builder, cuts, figure)
    if figure.has_ponytail:
        _add_ponytail(builder)


def _add_nose(builder: MeshBuilder, length: float) -> None:
    wing = length * 0.7
    base = [(0, -0.096, 1.646), (wing, -0.094, 1.594), (0, -0.096, 1.585), (-wing, -0.094, 1.594)]
    ridge = [(x * 0.4, -0.098 - length, 1.597 + (z - 1.594) * 0.2) for x, _, z in base]
    builder.loft([builder.ring(base, ON_HEAD), builder.ring(ridge, ON_HEAD)], "skin")


def _add_features(builder: MeshBuilder, cuts: Sequence[Slice], figure: Figure) -> None:
    """Lay eyes, brows and a mouth just off the face."""

    def patch(outline: Sequence[tuple[float, float]], material: str, sign: int) -> None:
        points = [
            slice_point(slice_at(cuts, z), sign * bearing, SQUARENESS) + Vector((0, -0.002, 0))
            for bearing, z in outline[::sign]
        ]
        builder.face(builder.ring(points, ON_HEAD), material)

    turns = [math.tau * corner / 8 for corner in range(8)]
    eye = [(22 + 5.2 * math.cos(turn), EYE_LEVEL + 0.0085 * math.sin(turn)) for turn in turns]
    brow_line = [(10, 1.655), (24, 1.658), (36, 1.654)]
    brow = brow_line + [(bearing - 1, z + figure.brow_thickness) for bearing, z in brow_line[::-1]]
    mouth = [(0, 1.560), (9, 1.562), (17, 1.570), (0, 1.567)]
    for sign in SIDES.values():
        patch(eye, "eyes", sign)
        patch(brow, "hair", sign)
        patch(mouth, "lips", sign)


def _add_ear(builder: MeshBuilder, side: str) -> None:
    root = [(0.068, -0.004, 1.640), (0.068, 0.016, 1.642), (0.066, 0.016, 1.606), (0.066, -0.004, 1.596)]
    rim = [(0.084, 0.006, 1.645), (0.089, 0.024, 1.640), (0.083, 0.020, 1.608), (0.078, 0.004, 1.599)]
    builder.loft([builder.ring((on_side(Vector(p), side) for p in r), ON_HEAD) for r in (root, rim)], "skin")


def _add_hair(builder: MeshBuilder, skull: Sequence[Slice], figure: Figure) -> None:
    """Make a cap whose lower edge follows the hairline and turns in to meet the skin."""
    crown = figure.hair[-1]
    columns = []
    for bearing in BEARINGS:
        edge = figure.hairline[LEFT_BEARINGS.index(abs(bearing))]
        if 0 < abs(bearing) < 50:
            edge += math.copysign(figure.fringe_sweep, bearing)
        heights = [edge + (crown.z - edge) * share for share in (0.03, 0.34, 0.62, 0.84, 1.0)]
        root = slice_point(slice_at(skull, edge), bearing, SQUARENESS)
        root.xy *= 0.96
        columns.append([root, *(slice_point(slice_at(figure.hair, z), bearing, SQUARENESS) for z in heights)])
    rings = [builder.ring(row, ON_HEAD) for row in zip(*columns, strict=True)]
    for lower, upper in pairwise(rings):
        builder.bridge(lower, upper, "hair")
    builder.fan(rings[-1], builder.vertex((0, -0.005, crown.z + 0.011), ON_HEAD), "hair")


def _add_ponytail(builder: MeshBuilder) -> None:
    centres = [Vector((0, y, z)) for y, z, _ in PONYTAIL]
    turns = [math.tau * corner / 7 for corner in range(7)]
    rings = []
    for index, (_, _, radius) in enumerate(PONYTAIL):
        course = (centres[min(index + 1, len(centres) - 1)] - centres[max(index - 1, 0)]).normalized()
        across, over = Vector((radius, 0, 0)), Vector((0, -course.z, course.y)) * radius
        # The tip lags with the chest, so the tail swings as the shoulders turn under a steady head.
        weights = ON_HEAD if index < 3 else {"head": 1.0, "chest": 0.3 * (index - 2)}
        rings.append(
            builder.ring((centres[index] + across * math.cos(t) + over * math.sin(t) for t in turns), weights)
        )
    builder.loft(rings, "hair")
