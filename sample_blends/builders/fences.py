"""Fences along a scene file's walls, as high as their obstacles."""

from itertools import pairwise

import bpy
from mathutils import Vector

from .materials import plain_material
from .mesh_builder import MeshBuilder
from .scene_files import Entry

POST_SPACING = 2.4


def build_picket_fence(entry: Entry, collection: bpy.types.Collection) -> bpy.types.Object:
    """Pickets, close enough to stop a ball. Its sides run along X or Y."""
    builder, top = MeshBuilder(), entry["heights"][1]
    for start, end in pairwise(Vector(corner) for corner in entry["wall"]):
        xs, ys = sorted((start.x, end.x)), sorted((start.y, end.y))
        for z in (0.25 * top, 0.7 * top):
            builder.box((xs[0] - 0.02, xs[1] + 0.02), (ys[0] - 0.02, ys[1] + 0.02), (z, z + 0.07), "paint")
        pickets = round((end - start).length / 0.2)
        for picket in range(pickets):
            x, y = start.lerp(end, picket / pickets)[:]
            builder.lathe([(0.055, 0), (0.055, top - 0.08), (0.005, top)], 4, "paint", (x, y, 0))
    paints = {"paint": plain_material("Fence paint", "EDE7D8")}
    return builder.to_object(f"{entry['name']} model", collection, paints)


def build_rail_fence(entry: Entry, collection: bpy.types.Collection) -> bpy.types.Object:
    """Posts and two rails, which hide little of what is behind them."""
    builder, top = MeshBuilder(), entry["heights"][1]
    for start, end in pairwise(Vector((*corner, 0)) for corner in entry["wall"]):
        along = end - start
        across = Vector((along.y, -along.x, 0)).normalized() * 0.025
        for z in (0.4 * top, 0.8 * top):
            low, high = start + Vector((0, 0, z - 0.05)), start + Vector((0, 0, z + 0.05))
            builder.extrude([low - across, low + across, high + across, high - across], along, "rail")
        posts = round(along.length / POST_SPACING)
        for post in range(posts):
            profile = [(0.08, 0), (0.075, top - 0.04), (0.04, top)]
            builder.lathe(profile, 6, "post", start + along * post / posts)
    woods = {"rail": plain_material("Fence rail", "B08D5E"), "post": plain_material("Fence post", "7D5F3F")}
    return builder.to_object(f"{entry['name']} model", collection, woods)
