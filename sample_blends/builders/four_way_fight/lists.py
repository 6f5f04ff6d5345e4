"""The sand of the ring, and a tent for each knight."""

import math
from collections.abc import Iterable
from itertools import pairwise
from typing import Any

import bpy

from ..knight.liveries import livery_materials
from ..materials import plain_material
from ..meadow import SOWN
from ..mesh_builder import MeshBuilder
from ..scene_files import Entry

TENT = ((1.7, 0), (1.55, 1.75), (1.72, 1.7), (1.7, 1.95), (0.6, 2.75), (0.03, 3.5))
STRIPES = 16


def add_sand(collection: bpy.types.Collection, ring: Entry) -> None:
    builder = MeshBuilder()
    builder.face(builder.ring((x, y, 0.004) for x, y in ring["wall"][:-1]), "sand")
    builder.to_object("Sand", collection, {"sand": plain_material("Sand", "C2A878")})
    # Tufts grow only round it.
    builder = MeshBuilder()
    outer, inner = (builder.ring((far * x, far * y, 0) for x, y in ring["wall"][:-1]) for far in (6, 1.04))
    builder.bridge(outer, inner, "grass")
    sown: Any = bpy.data.objects[SOWN]
    lawn = builder.to_object("Lawn", collection, {"grass": sown.active_material})
    square, sown.data = sown.data, lawn.data
    bpy.data.batch_remove([lawn, square])


def add_tents(collection: bpy.types.Collection, tents: Iterable[tuple[str, tuple[float, float]]]) -> None:
    """Each is an army and a place."""
    angles = [math.tau * stripe / STRIPES for stripe in range(STRIPES)]
    for army, (x, y) in tents:
        builder = MeshBuilder()
        rings = [builder.ring((far * math.cos(a), far * math.sin(a), z) for a in angles) for far, z in TENT]
        for lower, upper in pairwise(rings):
            builder.bridge(lower, upper, ["field", "device"] * (STRIPES // 2))
        builder.lathe([(0.03, 3.4), (0.02, 4.2)], 5, "device")
        builder.face(builder.ring(((0, 0, 4.2), (0, 0, 3.85), (0.9, 0.1, 3.98))), "field")
        builder.to_object(f"{army} tent", collection, livery_materials(army)).location = (x, y, 0)
