"""A carrot, and the earth that it grows in."""

import math
from random import Random

import bpy
from mathutils import Vector

from ..materials import plain_material
from ..mesh_builder import MeshBuilder
from ..scene_files import Entry

ROOT = ((0.03, -0.02), (0.046, 0.06), (0.052, 0.12), (0.04, 0.145), (0.012, 0.155))
# A leaf's ribs: how far out, how high, and half as wide.
LEAF = ((0, 0.15, 0.004), (0.025, 0.22, 0.006), (0.06, 0.28, 0.03), (0.12, 0.33, 0.002))
LEAVES = 7


def build_carrot(collection: bpy.types.Collection) -> bpy.types.Object:
    """It stands half out of the ground, on its origin."""
    builder, random = MeshBuilder(), Random(1)
    builder.lathe(ROOT, 8, "root")
    for leaf in range(LEAVES):
        angle, lean = math.tau * leaf / LEAVES, random.uniform(0.4, 1.2)
        out, across = (
            Vector((math.cos(angle), math.sin(angle), 0)),
            Vector((-math.sin(angle), math.cos(angle), 0)),
        )
        edges = (
            [out * far * lean + Vector((0, 0, z)) + across * wide * side for far, z, wide in LEAF]
            for side in (-1, 1)
        )
        left, right = (builder.ring(edge) for edge in edges)
        for rib in range(len(LEAF) - 1):
            builder.face((left[rib], right[rib], right[rib + 1], left[rib + 1]), "leaf")
    paints = {"root": plain_material("Carrot", "F27A1A"), "leaf": plain_material("Carrot leaf", "2F7A2A")}
    return builder.to_object("Carrot", collection, paints)


def add_beds(collection: bpy.types.Collection, food: Entry) -> None:
    """They show where a carrot has been, and are flat enough to hop over."""
    builder = MeshBuilder()
    for x, y in food["points"]:
        builder.lathe([(0.24, 0), (0.18, 0.008), (0.06, 0.014)], 9, "earth", (x, y, 0))
    builder.to_object("Beds", collection, {"earth": plain_material("Earth", "6A4C32")})
