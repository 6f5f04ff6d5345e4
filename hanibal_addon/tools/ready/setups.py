"""Brings a sample's whole shot into a scene, or beside it."""

from typing import Any

import bpy
import numpy as np
from bpy.types import Object, Scene

from ....sim_core.scene_file.common.table import Table
from ....sim_core.scene_file.entities import read_world
from ...blender.keyframes import action_curves
from ...blender.stubs import mesh_data, not_none
from ...blender.time_stretching import shot_frames, timeline_frame
from ...blender.units import frames_per_second, metres_per_unit
from ...exchange.write.controls import write_entity
from ...properties.access import objects_with_role, role_of, settings_of, store_emitter_ids
from ...properties.backup import copy_settings
from ...properties.controls import alarms_of
from ...properties.cues import cues_in
from ...properties.object_and_scene import HanibalScene
from ...properties.property_rows import declaration_in
from ...properties.text_lines import lines_in
from .samples import append_from

_FACTORY_FRAMES = (1, 250)
_FACTORY_GREY = 0.0509
_FACTORY_OBJECTS = {"Cube": (0, 0, 0), "Light": (4.0762, 1.0055, 5.9039)}


def add_setup(sample: str, scene: Scene) -> Scene:
    """Adds a sample's shot. Returns this scene, or a new one if this has a set-up or is not in metres."""
    source = append_from(sample, "scenes")[0]
    source.name = sample.capitalize()
    if _has_a_setup(scene) or metres_per_unit(scene) != 1:
        return source
    _hide_factory_objects(scene)
    group = bpy.data.collections.new(source.name)
    scene.collection.children.link(group)
    for collection in source.collection.children:
        group.children.link(collection)
    scene.camera = source.camera
    _copy_scene_settings(settings_of(source), settings_of(scene))
    _copy_timeline(source, scene)
    world = not_none(source.world)
    if _has_default_world(scene):
        _copy_world_and_render_settings(source, scene)
    bpy.data.scenes.remove(source)
    if not world.users:
        bpy.data.worlds.remove(world)
    store_emitter_ids(scene)
    return scene


def _has_a_setup(scene: Scene) -> bool:
    """Whether the scene has any cue, world property or world code, or a role other than Character."""
    world = settings_of(scene).world
    has_roles = any(role_of(obj) not in ("NONE", "CHARACTER") for obj in scene.objects)
    return bool(has_roles or cues_in(scene) or world.properties or lines_in(world.perform))


def _hide_factory_objects(scene: Scene) -> None:
    """Hides a new file's untouched cube and light. The cube would stand in the middle of the shot."""
    for name, location in _FACTORY_OBJECTS.items():
        obj = scene.objects.get(name)
        if not (obj and obj.is_editable) or obj.modifiers or obj.scale[:] != (1, 1, 1):
            continue
        if np.allclose(obj.location, location, atol=1e-3) and _is_light_or_default_cube(obj):
            obj.hide_viewport = obj.hide_render = True


def _is_light_or_default_cube(obj: Object) -> bool:
    corners = [vertex.co[:] for vertex in mesh_data(obj).vertices[:9]] if obj.type == "MESH" else []
    return obj.type == "LIGHT" or (len(corners) == 8 and bool((np.abs(corners) == 1).all()))


def _copy_scene_settings(source: HanibalScene, settings: HanibalScene) -> None:
    settings.seed, settings.preroll, settings.record = source.seed, source.preroll, source.record
    settings.keep_to, settings.output.kind = source.keep_to, source.output.kind
    settings.drive_on = source.drive_on
    settings.output.use_trodden |= source.output.use_trodden
    copy_settings(source.walking, settings.walking)
    world = {
        "properties": {row.name: declaration_in(row) for row in source.world.properties},
        "perform": lines_in(source.world.perform),
    }
    write_entity(settings.world, read_world(Table(world, "world")))


def _copy_timeline(source: Scene, scene: Scene) -> None:
    """Copies the cues, and retimes all that happens on a frame to the scene's frame rate and start."""
    stretch = frames_per_second(scene) / frames_per_second(source)
    start = shot_frames(scene).start

    def moved(frame: float) -> float:
        return start + (frame - source.frame_start) * stretch

    for cue in cues_in(source):
        marker = scene.timeline_markers.new(cue.name, frame=round(moved(cue.frame)))
        copy_settings(settings_of(cue), settings_of(marker))
    for obj in objects_with_role(source, "ALARM", "BLAST"):
        if not (obj.parent and obj in alarms_of(obj.parent)):
            settings_of(obj).control.frame = round(moved(settings_of(obj).control.frame))
    # A blast's children are its flash and its smoke.
    effects = (child for blast in objects_with_role(source, "BLAST") for child in blast.children)
    for animation in filter(None, (obj.animation_data for obj in (not_none(source.camera), *effects))):
        for curve in action_curves(not_none(animation.action)):
            for key in curve.keyframe_points:
                for point in (key.co, key.handle_left, key.handle_right):
                    point.x = moved(point.x)
    if (scene.frame_start, scene.frame_end) == _FACTORY_FRAMES:
        scene.frame_end = round(timeline_frame(scene, moved(source.frame_end)))


def _has_default_world(scene: Scene) -> bool:
    """Tells whether the scene has no world, or the plain grey one of a new file."""
    nodes: Any = scene.world.node_tree.nodes if scene.world and scene.world.node_tree else ()
    colours = (node.inputs["Color"].default_value[:3] for node in nodes if node.type == "BACKGROUND")
    return len(nodes) <= 2 and all(np.allclose(colour, _FACTORY_GREY, atol=1e-3) for colour in colours)


def _copy_world_and_render_settings(source: Any, scene: Any) -> None:
    scene.world = source.world
    scene.view_settings.view_transform = source.view_settings.view_transform
    if hasattr(scene, "cycles"):  # It is an add-on, which may be off.
        scene.render.engine = source.render.engine
        scene.render.use_persistent_data = source.render.use_persistent_data
        for name in source.cycles.bl_rna.properties.keys():  # noqa: SIM118
            if name != "rna_type" and source.cycles.is_property_set(name):
                setattr(scene.cycles, name, getattr(source.cycles, name))
