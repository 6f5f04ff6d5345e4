"""The set for the dogs sample: a fenced lawn with hedges and trees."""

from random import Random
from typing import Any

import bmesh
import bpy
from mathutils import Vector

from ..fences import build_picket_fence
from ..herd.growth import build_obstacle_models
from ..herd.palette import Materials
from ..materials import palette_material, plain_material
from ..meadow import add_meadow, add_woods, lawn_materials, set_up_moving_shot
from ..mesh_builder import MeshBuilder
from ..scene_files import Entry, bounds_of, entries_of
from ..shot import CameraKey

CAMERA_KEYS: list[CameraKey] = [(1, (1, -11.5, 2.6), (0, 1, 0.6)), (480, (-1, -10.5, 2.1), (-1.5, 1, 0.6))]
FOCAL_LENGTH = 32.0
TOWARDS_SUN = Vector((-0.55, -0.55, 0.6))
BALL_COLORS = ("F03A2A", "FF8A1E", "2F7BE0", "F0409A")


def build_park(collection: bpy.types.Collection) -> dict[str, bpy.types.Object]:
    """Dress, light and frame the current scene. Return the models, by the obstacle that each stands for."""
    materials = lawn_materials() | {"hedge": plain_material("Hedge", "3F7035")}
    add_meadow(collection, materials, (-26, 26), (-16, 18), growth=(0.45, 0.3))
    add_woods(collection, materials, clearing=(27, 22), tries=700)
    set_up_moving_shot(collection, CAMERA_KEYS, FOCAL_LENGTH, TOWARDS_SUN)
    obstacles = entries_of("dogs", "obstacle")
    trees = {name: entry for name, entry in obstacles.items() if "center" in entry}
    models = build_obstacle_models(collection, materials, trees)
    for tree in models.values():
        tree.location.z = 0
    for name in sorted(obstacles.keys() - trees.keys()):
        entry = obstacles[name]
        is_fence = "wall" in entry
        models[name] = (
            build_picket_fence(entry, collection) if is_fence else _build_hedge(entry, collection, materials)
        )
    return models


def build_ball(name: str, collection: bpy.types.Collection) -> bpy.types.Object:
    """It stands on its origin. A pale band shows how it rolls."""
    radius = entries_of("dogs", "emitter")["Balls"]["properties"]["radius"]
    mesh = bpy.data.meshes.new(name)
    editable: Any = bmesh.new()
    bmesh.ops.create_uvsphere(editable, u_segments=16, v_segments=11, radius=radius)
    for face in editable.faces:
        face.material_index = abs(face.calc_center_median().z) < 0.1 * radius
    bmesh.ops.translate(editable, verts=editable.verts, vec=(0, 0, radius))
    editable.to_mesh(mesh)
    editable.free()
    mesh.shade_smooth()
    mesh.materials.append(palette_material("Ball", BALL_COLORS, roughness=0.45))
    mesh.materials.append(plain_material("Ball band", "F6F1E0"))
    ball = bpy.data.objects.new(name, mesh)
    collection.objects.link(ball)
    return ball


def _build_hedge(entry: Entry, collection: bpy.types.Collection, materials: Materials) -> bpy.types.Object:
    """A clipped block, roughened."""
    builder, random, top = MeshBuilder(), Random(entry["name"]), entry["heights"][1]
    (west, east), (south, north) = bounds_of(entry)
    outline = (
        (0.08, 0),
        (0, 0.35),
        (0.02, 0.75),
        (0.2, 1),
        (0.5, 1.04),
        (0.8, 1),
        (0.98, 0.75),
        (1, 0.35),
        (0.92, 0),
    )
    steps = round((east - west) / 0.3)
    rings = [
        builder.ring(
            Vector((west + (east - west) * step / steps, south + (north - south) * across, top * up))
            + Vector([random.uniform(-0.06, 0.06) for _ in range(3)]) * bool(up)
            for across, up in outline
        )
        for step in range(steps + 1)
    ]
    builder.loft(rings, "hedge")
    return builder.to_object(f"{entry['name']} model", collection, materials)
