"""Level grassland with woods round it, under the herd's mountains and sky."""

import math
from random import Random
from typing import Any

import bpy
from mathutils import Vector, noise

from hanibal.hanibal_addon import api

from .herd.growth import add_grass, build_obstacle_models
from .herd.land import add_mountains, grade_sky
from .herd.palette import Materials, herd_materials
from .materials import linear_color, node_tree_of
from .mesh_builder import MeshBuilder, Span
from .shot import CameraKey, Shot, key_camera, set_up_shot

HORIZON = 1000.0
SOWN = "Where tufts grow"
LAWN = ("5A8A38", "6B9A3C", "7FA644", "92B04E")


def lawn_materials() -> Materials:
    """A lawn has smaller patches than the pasture, and none that are dry."""
    materials = herd_materials()
    nodes = {node.type: node for node in node_tree_of(materials["grass"]).nodes}
    nodes["TEX_NOISE"].inputs["Scale"].default_value = 0.22
    for stop, color in zip(nodes["VALTORGB"].color_ramp.elements, LAWN, strict=True):
        stop.color = linear_color(color)
    return materials


def add_meadow(
    collection: bpy.types.Collection,
    materials: Materials,
    x: Span,
    y: Span,
    growth: tuple[float, float],
    *,
    is_trodden: bool = False,
) -> None:
    """Tufts grow within `x` and `y`. `growth` is their width and height, against the herd's."""
    meadow = _add_floor("Meadow", collection, materials, (-HORIZON, HORIZON), (-HORIZON, HORIZON))
    sown = _add_floor(SOWN, collection, materials, x, y)
    sown.hide_render, sown.display_type = True, "WIRE"
    for tufts in add_grass(collection, materials, sown):
        tufts.scale = (growth[0], growth[0], growth[1])
        if is_trodden:
            api.flatten_grass(tufts)
    if is_trodden:
        api.show_wear(meadow)
    add_mountains(collection, materials)


def add_woods(
    collection: bpy.types.Collection, materials: Materials, clearing: tuple[float, float], tries: int
) -> None:
    """Copses outside a clearing that reaches so far along X and Y. Their trees share a few meshes."""
    entries = {f"Tree of the wood {kind}": {"center": (0, 0), "radius": 0.7} for kind in range(7)}
    random, kinds = Random(1), list(build_obstacle_models(collection, materials, entries).values())
    for _ in range(tries):
        angle, distance = random.uniform(0, math.tau), min(clearing) + 260 * random.random() ** 2
        x, y = distance * math.cos(angle), distance * math.sin(angle)
        if (abs(x) > clearing[0] or abs(y) > clearing[1]) and noise.noise(
            Vector((x / 30, y / 30, 0.7))
        ) > 0.05:
            tree = random.choice(kinds).copy()
            tree.name, tree.location, tree.rotation_euler.z = (
                "Wood",
                (x, y, -0.8),
                random.uniform(0, math.tau),
            )
            tree.scale = (random.uniform(0.8, 1.3),) * 3
            collection.objects.link(tree)
    bpy.data.batch_remove(kinds)


def set_up_moving_shot(
    collection: bpy.types.Collection, keys: list[CameraKey], focal_length: float, towards_sun: Vector
) -> None:
    set_up_shot(collection, Shot(*keys[0][1:], focal_length, towards_sun, "FFE6C0"))
    scene: Any = bpy.context.scene
    grade_sky(scene.world, "8DB8EC")
    key_camera(keys, sees=2 * HORIZON)


def _add_floor(
    name: str, collection: bpy.types.Collection, materials: Materials, x: Span, y: Span
) -> bpy.types.Object:
    builder = MeshBuilder()
    builder.face(builder.ring([(x[0], y[0], 0), (x[1], y[0], 0), (x[1], y[1], 0), (x[0], y[1], 0)]), "grass")
    return builder.to_object(name, collection, materials)
