"""The set for the steering sample: a grid of pools, each with its pattern's name."""

from typing import Any

import bpy
from mathutils import Vector

from ..lettering import add_lettering
from ..materials import plain_material
from ..scene_files import entries_of
from ..shot import Shot, set_up_shot
from .markings import add_floor, add_markings, build_ball

SHOT = Shot(Vector((0, -32, 140)), Vector((0, 0, 0.7)), 139.0, Vector((-0.3, 0.35, 0.9)), sun_color="FFF4E2")
# From the middle of one pool to that of the next, as the carp's brain has it.
PITCH = (7, 6)
WALK_HEIGHT = 0.85


def build_steering_set(collection: bpy.types.Collection) -> None:
    """Dress, light and frame the current scene, whose obstacles are shown as they are."""
    stone = plain_material("Pool stone", "B9B09E")
    for name in entries_of("steering", "obstacle"):
        obstacle: Any = bpy.data.objects[name]
        obstacle.hide_render, obstacle.display_type = False, "TEXTURED"
        obstacle.data.materials.append(stone)
    for name, sphere in entries_of("steering", "entity").items():
        ball = build_ball(f"{name} model", collection, sphere["properties"]["radius"], stone)
        ball.parent = bpy.data.objects[name]
    add_floor(collection)
    add_markings(collection)
    _add_names(collection)
    set_up_shot(collection, SHOT)
    scene: Any = bpy.context.scene
    scene.render.resolution_x, scene.render.resolution_y = 1500, 1040


def _add_names(collection: bpy.types.Collection) -> None:
    ink = plain_material("Ink", "1B2733")
    for name, emitter in entries_of("steering", "emitter").items():
        if emitter["brain"] == "carp":
            x, y, _ = emitter["points"][0]
            place = (PITCH[0] * round(x / PITCH[0]), PITCH[1] * (y // PITCH[1]) - 0.2, WALK_HEIGHT + 0.004)
            sign: Any = add_lettering(collection, name, place, 0.74, ink)
            sign.rotation_euler.x, sign.data.space_character = 0, 1.03
