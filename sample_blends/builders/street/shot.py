"""The camera, the daylight and the render settings."""

import math
from typing import Any

import bpy
from mathutils import Vector

from ..materials import linear_color, node_tree_of

# People appear and vanish beyond x = -14 and 14, so the frame must take in no pavement out there.
CAMERA_POSITION = Vector((7.7, -13.4, 5.8))
CAMERA_TARGET = Vector((0.0, 2.5, 1.85))
FOCAL_LENGTH = 46.0  # mm
TOWARDS_SUN = Vector((-0.4, -0.6, 0.7))
SUN_COLOR = "FFEBD0"
SKY_COLOR = "BDD5F5"


def set_up_shot(collection: bpy.types.Collection) -> None:
    scene = bpy.context.scene
    assert scene is not None
    scene.camera = _add_camera(collection)
    scene.world = _sky()
    _add_sun(collection)
    _set_render_settings(scene)


def _add_camera(collection: bpy.types.Collection) -> bpy.types.Object:
    data = bpy.data.cameras.new("Camera")
    data.lens = FOCAL_LENGTH
    camera = bpy.data.objects.new("Camera", data)
    camera.location = CAMERA_POSITION
    camera.rotation_euler = (CAMERA_TARGET - CAMERA_POSITION).to_track_quat("-Z", "Y").to_euler()
    collection.objects.link(camera)
    return camera


def _add_sun(collection: bpy.types.Collection) -> None:
    light = bpy.data.lights.new("Sun", "SUN")
    assert isinstance(light, bpy.types.SunLight)
    light.energy = 3.7
    light.color = linear_color(SUN_COLOR)[:3]
    light.angle = math.radians(2.5)
    sun = bpy.data.objects.new("Sun", light)
    sun.location = TOWARDS_SUN * 20
    sun.rotation_euler = TOWARDS_SUN.to_track_quat("Z", "Y").to_euler()
    collection.objects.link(sun)


def _sky() -> bpy.types.World:
    world = bpy.data.worlds.new("Sky")
    world.color = linear_color(SKY_COLOR)[:3]
    background = next(node for node in node_tree_of(world).nodes if node.type == "BACKGROUND")
    background.inputs["Color"].default_value = linear_color(SKY_COLOR)
    background.inputs["Strength"].default_value = 0.85
    return world


def _set_render_settings(scene: Any) -> None:
    scene.render.engine = "CYCLES"
    scene.render.resolution_x, scene.render.resolution_y = 1280, 720
    scene.render.resolution_percentage = 100
    scene.render.use_persistent_data = True
    # The paints are chosen to stay in range under this light; AgX would only grey them.
    scene.view_settings.view_transform = "Standard"

    cycles = scene.cycles
    cycles.samples = 24
    cycles.preview_samples = 8
    cycles.use_denoising = True
    cycles.denoising_prefilter = "FAST"
    cycles.denoising_quality = "BALANCED"
    cycles.max_bounces = 3
    cycles.diffuse_bounces = 2
    cycles.glossy_bounces = 1
    cycles.caustics_reflective = cycles.caustics_refractive = False
    cycles.use_light_tree = False
