"""The set for the herd sample: a rolling pasture among woods, under mountains."""

from typing import Any

import bpy
from mathutils import Vector

from hanibal.hanibal_addon import api

from ..scene_files import entries_of
from ..shot import Shot, key_camera, set_up_shot
from .growth import add_grass, add_long_grass, add_woods, build_obstacle_models
from .hills import grid_heights, height
from .land import add_country, add_mountains, grade_sky
from .palette import herd_materials

# The camera falls back before the herd: its frame, its (x, y, height above the ground), and its target's.
CAMERA_KEYS = (
    (1, (-17, -19, 5.0), (-36, 5, 1.5)),
    (130, (-5, -16, 6.0), (-24, 6, 0.5)),
    (230, (19, -13, 5.0), (-4, 6, 0.3)),
    (300, (29, -12, 4.2), (6, 5, 1.5)),
)
FOCAL_LENGTH = 42.0
TOWARDS_SUN = Vector((0.15, -0.75, 0.55))


def build_herd_set(collection: bpy.types.Collection, ground: bpy.types.Object) -> dict[str, bpy.types.Object]:
    """Dress, light and frame the current scene. Return the models, by the obstacle that each stands for."""
    if entries_of("herd", "ground")[ground.name]["grid"]["heights"] != grid_heights():
        raise ValueError("The grid in herd.toml is not that of builders/herd/hills.py. Run that file.")
    materials = herd_materials()
    # What the horses walk on is what the camera sees.
    assert isinstance(ground.data, bpy.types.Mesh)
    ground.hide_render, ground.display_type = False, "TEXTURED"
    ground.data.materials.append(materials["grass"])
    ground.data.shade_smooth()

    add_country(collection, materials)
    add_mountains(collection, materials)
    add_woods(collection, materials)
    for grass in (*add_grass(collection, materials, ground), add_long_grass(collection, materials, ground)):
        api.flatten_grass(grass)
    api.show_wear(ground)
    _set_up_moving_shot(collection)
    return build_obstacle_models(collection, materials, entries_of("herd", "obstacle"))


def _above_ground(x: float, y: float, clearance: float) -> Vector:
    return Vector((x, y, height(x, y) + clearance))


def _set_up_moving_shot(collection: bpy.types.Collection) -> None:
    keys = [
        (frame, _above_ground(*position), _above_ground(*target)) for frame, position, target in CAMERA_KEYS
    ]
    set_up_shot(collection, Shot(*keys[0][1:], FOCAL_LENGTH, TOWARDS_SUN, sun_color="FFE6C0"))
    scene: Any = bpy.context.scene
    grade_sky(scene.world, "8DB8EC")
    key_camera(keys, sees=2000)
