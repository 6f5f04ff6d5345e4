"""The ground, the wood and the hay."""

import math
from itertools import pairwise
from random import Random
from typing import Any

import bpy
from mathutils import Matrix, Vector

from ..herd.growth import add_grass, build_obstacle_models
from ..herd.palette import Materials
from ..materials import plain_material
from ..mesh_builder import MeshBuilder
from ..scene_files import Entry

MOWN = 0.4  # of the pasture's grass, which would hide a rabbit's legs
# Shares of its obstacle's radius and height. It fills the obstacle as high as any animal's eyes.
HAYCOCK = ((0.95, 0), (0.97, 0.25), (0.92, 0.52), (0.72, 0.82), (0.4, 1.05), (0.05, 1.18))
STRAWS = 700


def add_field(collection: bpy.types.Collection, materials: Materials) -> None:
    def square(name: str, half: float, z: float) -> bpy.types.Object:
        builder, corners = MeshBuilder(), ((-1, -1), (1, -1), (1, 1), (-1, 1))
        builder.face(builder.ring((half * x, half * y, z) for x, y in corners), "grass")
        return builder.to_object(name, collection, materials)

    square("Country", 1000, -0.01)
    field, before = square("Field", 32, 0), set(collection.objects)
    add_grass(collection, materials, field)
    for tuft in set(collection.objects) - before:
        mesh: Any = tuft.data
        mesh.transform(Matrix.Diagonal((0.7, 0.7, MOWN, 1)))


def add_wood(collection: bpy.types.Collection, materials: Materials) -> None:
    """It stands further off than the animals go. Its trees share a few meshes."""
    models = {f"Tree {kind}": {"center": (0, 0), "radius": 0.7} for kind in range(4)}
    random, kinds = Random(2), list(build_obstacle_models(collection, materials, models).values())
    for step in range(130):
        angle, distance = math.radians(1.5 * step), random.uniform(27, 46)
        tree = random.choice(kinds).copy()
        tree.name, tree.location = "Wood", (distance * math.cos(angle), distance * math.sin(angle), 0)
        tree.rotation_euler.z, tree.scale = random.uniform(0, math.tau), (random.uniform(0.6, 1),) * 3
        collection.objects.link(tree)
    bpy.data.batch_remove(kinds)


def build_haycock(collection: bpy.types.Collection, obstacle: Entry) -> bpy.types.Object:
    builder, random = MeshBuilder(), Random(obstacle["name"])
    profile = [(wide * obstacle["radius"], tall * obstacle["heights"][1]) for wide, tall in HAYCOCK]
    builder.lathe(profile, 16, "hay")
    builder.lathe([(0.035, 0), (0.025, profile[-1][1] + 0.4)], 5, "pole")
    for lower, upper in random.choices(list(pairwise(profile)), [wide for wide, _ in profile[:-1]], k=STRAWS):
        angle, share = random.uniform(0, math.tau), random.uniform(-0.2, 0.5)
        foot, tip = (
            Matrix.Rotation(angle + random.gauss(0, 0.04), 3, "Z")
            @ (Vector((lower[0] + proud, 0, lower[1])).lerp(Vector((upper[0] + proud, 0, upper[1])), along))
            for along, proud in ((share, 0.045), (share + 0.8, 0.0))
        )
        across = Vector((-math.sin(angle), math.cos(angle), 0)) * 0.03
        builder.face(builder.ring((tip - across, foot, tip + across)), random.choice(("hay", "straw")))
    paints = {"hay": "BF9C4A", "straw": "DDBF6C", "pole": "5E4632"}
    materials = {key: plain_material(f"Haycock {key}", color) for key, color in paints.items()}
    haycock = builder.to_object(f"{obstacle['name']} model", collection, materials)
    haycock.location = (*obstacle["center"], 0)
    return haycock
