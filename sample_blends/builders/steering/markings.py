"""The pools' floor, with the path, the pen and the eddy painted on it."""

import math
from collections.abc import Sequence
from itertools import pairwise

import bpy
from mathutils import Vector

from ..materials import plain_material, slab_material
from ..mesh_builder import MeshBuilder
from ..scene_files import entries_of

PAINT_HEIGHT = 0.01


def add_floor(collection: bpy.types.Collection) -> None:
    builder = MeshBuilder()
    builder.box((-17.6, 17.6), (-12.2, 12.2), (-0.2, 0), "tiles")
    builder.box((-40, 40), (-30, 30), (-0.4, -0.1), "lawn")
    tiles = slab_material("Pool tiles", ("0F4C63", "125670", "0D4459"), (0.5, 0.5))
    builder.to_object("Floor", collection, {"tiles": tiles, "lawn": plain_material("Lawn", "4F7340")})


def add_markings(collection: bpy.types.Collection) -> None:
    builder = MeshBuilder()
    path, pen = entries_of("steering", "guide")["Path"], entries_of("steering", "zone")["Pen"]
    _add_loop(builder, _flat(path["curve"]), path["width"])
    middle, angles = _flat([pen["position"]])[0], (math.tau * step / 48 for step in range(49))
    _add_loop(
        builder, [middle + Vector((math.cos(a), math.sin(a), 0)) * pen["scale"] / 2 for a in angles], 0.1
    )
    for start, end in pairwise(_flat(entries_of("steering", "field")["Eddy"]["strokes"][0])):
        left = _left_of(end - start) * 0.2
        tail = start.lerp(end, 0.3)
        builder.face(builder.ring((tail - left, end, tail + left, start.lerp(end, 0.5))), "paint")
    builder.to_object("Markings", collection, {"paint": plain_material("Pool paint", "3F8FA3")})


def build_ball(
    name: str, collection: bpy.types.Collection, radius: float, material: bpy.types.Material
) -> bpy.types.Object:
    builder, angles = MeshBuilder(), [math.pi * (step + 0.3) / 7.6 for step in range(8)]
    builder.lathe([(radius * math.sin(a), -radius * math.cos(a)) for a in angles], 14, "ball")
    ball = builder.to_object(name, collection, {"ball": material})
    assert isinstance(ball.data, bpy.types.Mesh)
    ball.data.shade_smooth()
    return ball


def _flat(points: Sequence[Sequence[float]]) -> list[Vector]:
    return [Vector((x, y, PAINT_HEIGHT)) for x, y, *_ in points]


def _left_of(way: Vector) -> Vector:
    return Vector((-way.y, way.x, 0)).normalized()


def _add_loop(builder: MeshBuilder, points: Sequence[Vector], width: float) -> None:
    """Its last point is its first."""
    lefts = [_left_of(points[i + 1] - points[i - 1 if i else -2]) for i in range(len(points) - 1)]
    inner, outer = (
        builder.ring(point + left * offset for point, left in zip(points, lefts, strict=False))
        for offset in (width / 2, -width / 2)
    )
    builder.bridge(outer, inner, "paint")
