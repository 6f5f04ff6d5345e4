"""The set for the predator and prey sample: haycocks on a mown field, at the edge of a wood."""

from typing import Any

import bpy
from mathutils import Vector

from ..herd.land import grade_sky
from ..herd.palette import herd_materials
from ..scene_files import entries_of
from ..shot import Shot, set_up_shot
from .field import add_field, add_wood, build_haycock

SHOT = Shot(Vector((-7.5, -10, 2.5)), Vector((-1.9, -0.8, 0.45)), 35.0, Vector((0.2, -0.8, 0.55)), "FFE6C0")


def build_field_set(collection: bpy.types.Collection) -> dict[str, bpy.types.Object]:
    """Dress, light and frame the current scene. Return the models, by the obstacle that each stands for."""
    materials = herd_materials()
    add_field(collection, materials)
    add_wood(collection, materials)
    set_up_shot(collection, SHOT)
    scene: Any = bpy.context.scene
    grade_sky(scene.world, "8DB8EC")
    scene.camera.data.clip_end = 2000
    return {
        name: build_haycock(collection, post)
        for name, post in entries_of("predator_prey", "obstacle").items()
    }
