"""A banded lighthouse, which fits inside the scene file's tower."""

import math
from itertools import pairwise

import bpy

from ..materials import plain_material
from ..mesh_builder import MeshBuilder

SIDES = 24
SHAFT = ((3.8, 4.0), (2.3, 32.0))  # radius and height
BANDS = 5
GALLERY = 3.1


def build_lighthouse(collection: bpy.types.Collection) -> bpy.types.Object:
    builder = MeshBuilder()
    builder.lathe([(4.05, 0), (4.05, 4)], SIDES, "stone")
    for band, ends in enumerate(pairwise(_shaft(step / BANDS) for step in range(BANDS + 1))):
        builder.lathe(ends, SIDES, "red" if band % 2 else "white")
        radius, z = _shaft((band + 0.5) / BANDS)
        builder.box((-0.35, 0.35), (-radius - 0.04, radius + 0.04), (z - 0.7, z + 0.7), "iron")
    builder.lathe([(2.3, 31.2), (GALLERY, 32.2), (GALLERY, 32.6)], SIDES, "iron")
    builder.lathe([(1.8, 32.6), (1.8, 34)], SIDES, "white")
    builder.lathe([(1.6, 34), (1.6, 36.6)], SIDES, "lamp")
    builder.lathe([(2.05, 36.6), (1.3, 37.8), (0.3, 38.5), (0.03, 39.9)], SIDES, "red")
    for post in range(SIDES):
        x, y = math.cos(math.tau * post / SIDES), math.sin(math.tau * post / SIDES)
        builder.lathe([(0.05, 32.6), (0.05, 33.7)], 4, "iron", (3 * x, 3 * y, 0))
        if post % 3 == 0:
            builder.lathe([(0.08, 34), (0.08, 36.6)], 4, "iron", (1.62 * x, 1.62 * y, 0))
    angles = [math.tau * post / SIDES for post in range(SIDES)]
    rail = [builder.ring((3 * math.cos(a), 3 * math.sin(a), z) for a in angles) for z in (33.65, 33.8)]
    builder.bridge(rail[0], rail[1], "iron")
    paints = {"stone": "7D766E", "white": "F4EEE4", "red": "B5352B", "iron": "2A2A30"}
    materials = {key: plain_material(f"Lighthouse {key}", color) for key, color in paints.items()}
    materials["lamp"] = plain_material("Lighthouse lamp", "FFD98A", glow=2.5)
    return builder.to_object("Lighthouse", collection, materials)


def _shaft(share: float) -> tuple[float, float]:
    (wide, bottom), (narrow, top) = SHAFT
    return wide + (narrow - wide) * share, bottom + (top - bottom) * share
