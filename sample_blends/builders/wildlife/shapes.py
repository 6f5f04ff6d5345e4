"""Skinned tubes and sheets."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from mathutils import Vector

from ..mesh_builder import MeshBuilder, Point, Weights


class Section(NamedTuple):
    """An oval across a tube. Its materials hold as far as the next one."""

    middle: Point
    half_width: float
    half_depth: float
    bones: str  # names with spaces between, which share it evenly
    material: str = "coat"
    underside: str | None = None


def shared(bones: str) -> Weights:
    return dict.fromkeys(bones.split(), 1.0)


def add_tube(builder: MeshBuilder, sections: Sequence[Section], sides: int = 8) -> None:
    """Its width lies along X. The underside is that of a tube that runs from the nose to the tail."""
    middles = [Vector(section.middle[:]) for section in sections]
    angles = [math.tau * (side + 0.5) / sides for side in range(sides)]
    rings = []
    for index, (section, middle) in enumerate(zip(sections, middles, strict=True)):
        along = (middles[min(index + 1, len(middles) - 1)] - middles[max(index - 1, 0)]).normalized()
        across, up = Vector((section.half_width, 0, 0)), Vector((0, -along.z, along.y)) * section.half_depth
        points = (middle + across * math.sin(angle) + up * math.cos(angle) for angle in angles)
        rings.append(builder.ring(points, shared(section.bones)))
    is_below = [math.cos(angle + math.pi / sides) < -0.3 for angle in angles]
    for section, (first, second) in zip(sections, pairwise(rings), strict=False):
        underside = section.underside or section.material
        builder.bridge(first, second, [underside if below else section.material for below in is_below])
    builder.face(rings[0][::-1], sections[0].material)
    builder.face(rings[-1], sections[-2].material)


def add_ball(builder: MeshBuilder, middle: Point, radius: float, bones: str, material: str) -> None:
    x, y, z = middle[:]
    profile = ((-1, 0.3), (-0.5, 0.87), (0.5, 0.87), (1, 0.3))
    add_tube(
        builder,
        [
            Section((x, y + at * radius, z), wide * radius, wide * radius, bones, material)
            for at, wide in profile
        ],
        6,
    )


def add_sheet(builder: MeshBuilder, ribs: Sequence[tuple[Point, Point, str]], material: str) -> None:
    """A wing or a fin, through ribs of two ends and their bones."""
    ends = [builder.ring(rib[:2], shared(rib[2])) for rib in ribs]
    for first, second in pairwise(ends):
        builder.face((*first, *second[::-1]), material)
