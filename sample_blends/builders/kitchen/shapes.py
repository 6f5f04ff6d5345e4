"""Rods and lumps that may lie any way."""

import math
from collections.abc import Sequence
from random import Random

from mathutils import Vector

from ..mesh_builder import MeshBuilder, Point
from ..wildlife.shapes import shared


def add_rod(
    builder: MeshBuilder,
    points: Sequence[Point],
    radii: Sequence[float],
    material: str,
    sides: int = 8,
    bones: Sequence[str] = (),
) -> None:
    """`bones` has, for each point, names with spaces between."""
    middles, rings = [Vector(point[:]) for point in points], []
    facing = (middles[1] - middles[0]).to_track_quat("Z", "Y")
    for index, (middle, radius) in enumerate(zip(middles, radii, strict=True)):
        along = middles[min(index + 1, len(middles) - 1)] - middles[max(index - 1, 0)]
        # Turning each ring from the last keeps a bend from twisting.
        facing = (facing @ Vector((0, 0, 1))).rotation_difference(along) @ facing
        angles = (math.tau * side / sides for side in range(sides))
        ring = (middle + facing @ Vector((math.cos(angle), math.sin(angle), 0)) * radius for angle in angles)
        rings.append(builder.ring(ring, shared(bones[index]) if bones else None))
    builder.loft(rings, material)


def add_lump(builder: MeshBuilder, foot: Point, radius: float, random: Random, material: str) -> None:
    """A rough ball that lies on `foot`."""
    first = len(builder.points)
    profile = ((0.55, 0), (0.95, 0.3), (1, 0.7), (0.75, 1.1), (0.3, 1.3))
    builder.lathe([(wide * radius, tall * radius) for wide, tall in profile], 8, material, foot)
    for point in builder.points[first:]:
        point += Vector([random.uniform(-0.17, 0.17) * radius for _ in range(3)])
