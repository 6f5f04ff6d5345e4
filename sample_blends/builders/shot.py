"""The camera, the daylight and the render settings."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import bpy
from mathutils import Vector

from .materials import linear_color, node_tree_of

Point = Vector | tuple[float, float, float]
CameraKey = tuple[int, Point, Point]  # frame, position, target


class Shot(NamedTuple):
    camera_position: Point
    camera_target: Point
    focal_length: float  # mm
    towards_sun: Vector
    sun_color: str = "FFEBD0"
    sky_color: str = "BDD5F5"


def set_up_shot(collection: bpy.types.Collection, shot: Shot) -> None:
    scene = bpy.context.scene
    assert scene is not None
    scene.camera = _add_camera(collection, shot)
    scene.world = _sky(shot.sky_color)
    _add_sun(collection, shot)
    _set_render_settings(scene)


def key_camera(keys: Sequence[CameraKey], sees: float) -> None:
    """The scene's, which then `sees` so many metres far."""
    context: Any = bpy.context
    camera = context.scene.camera
    camera.data.clip_end = sees
    for frame, position, target in keys:
        _aim(camera, position, target)
        for channel in ("location", "rotation_euler"):
            camera.keyframe_insert(channel, frame=frame)


def _add_camera(collection: bpy.types.Collection, shot: Shot) -> bpy.types.Object:
    data = bpy.data.cameras.new("Camera")
    data.lens = shot.focal_length
    camera = bpy.data.objects.new("Camera", data)
    _aim(camera, shot.camera_position, shot.camera_target)
    collection.objects.link(camera)
    return camera


def _aim(camera: Any, position: Point, target: Point) -> None:
    """By the shortest turn from where it looks now."""
    camera.location = position
    turn = (Vector(target[:]) - Vector(position[:])).to_track_quat("-Z", "Y")
    camera.rotation_euler = turn.to_euler("XYZ", camera.rotation_euler)


def _add_sun(collection: bpy.types.Collection, shot: Shot) -> None:
    light = bpy.data.lights.new("Sun", "SUN")
    assert isinstance(light, bpy.types.SunLight)
    light.energy = 3.7
    light.color = linear_color(shot.sun_color)[:3]
    light.angle = math.radians(2.5)
    sun = bpy.data.objects.new("Sun", light)
    sun.location = shot.towards_sun * 20
    sun.rotation_euler = shot.towards_sun.to_track_quat("Z", "Y").to_euler()
    collection.objects.link(sun)


def _sky(color: str) -> bpy.types.World:
    world = bpy.data.worlds.new("Sky")
    world.color = linear_color(color)[:3]
    background = next(node for node in node_tree_of(world).nodes if node.type == "BACKGROUND")
    background.inputs["Color"].default_value = linear_color(color)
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
