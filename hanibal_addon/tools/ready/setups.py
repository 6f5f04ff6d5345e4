"""Brings a sample's whole shot into a scene, or beside it."""

from typing import Any

import bpy
import numpy as np

from ....sim_core.scene_file.common.table import Table
from ....sim_core.scene_file.entities import read_world
from ...blender import versions
from ...blender.time_stretching import shot_frames, timeline_frame
from ...blender.units import frames_per_second, metres_per_unit
from ...exchange.write.controls import write_entity
from ...properties.access import role_of, settings_of, settle_emitters
from ...properties.backup import copy_settings
from ...properties.cues import cues_in
from ...properties.lines import lines_in
from ...properties.rows import declaration_in
from .samples import append_from

_FACTORY_FRAMES = (1, 250)
_FACTORY_GREY = 0.0509
_FACTORY_OBJECTS = {"Cube": (0, 0, 0), "Light": (4.0762, 1.0055, 5.9039)}


def add_setup(sample: str, scene: Any) -> Any:
    """Returns the scene that holds it: this one, unless that has a set-up or is not in metres."""
    source = append_from(sample, "scenes")[0]
    source.name = sample.capitalize()
    if _has_a_setup(scene) or metres_per_unit(scene) != 1:
        return source
    _hide_factory_objects(scene)
    _take_objects(source, scene)
    _take_settings(settings_of(source), settings_of(scene))
    _take_timeline(source, scene)
    world = source.world
    if _has_no_look(scene):
        _take_look(source, scene)
    bpy.data.scenes.remove(source)
    if not world.users:
        bpy.data.worlds.remove(world)
    settle_emitters(scene)
    return scene


def _has_a_setup(scene: Any) -> bool:
    world = settings_of(scene).world
    has_roles = any(role_of(obj) not in ("NONE", "CHARACTER") for obj in scene.objects)
    return bool(has_roles or cues_in(scene) or world.properties or lines_in(world.perform))


def _hide_factory_objects(scene: Any) -> None:
    """The cube of a new file would stand in the middle of the shot."""
    for name, place in _FACTORY_OBJECTS.items():
        obj = scene.objects.get(name)
        is_untouched = obj and obj.is_editable and not obj.modifiers and obj.scale[:] == (1, 1, 1)
        if is_untouched and np.allclose(obj.location, place, atol=1e-3) and _is_plain(obj):
            obj.hide_viewport = obj.hide_render = True


def _is_plain(obj: Any) -> bool:
    corners = [vertex.co for vertex in obj.data.vertices[:9]] if obj.type == "MESH" else []
    return obj.type == "LIGHT" or (len(corners) == 8 and bool((np.abs(corners) == 1).all()))


def _take_objects(source: Any, scene: Any) -> None:
    holder = bpy.data.collections.new(source.name)
    scene.collection.children.link(holder)
    for collection in source.collection.children:
        holder.children.link(collection)
    scene.camera = source.camera


def _take_settings(source: Any, settings: Any) -> None:
    settings.seed, settings.preroll, settings.record = source.seed, source.preroll, source.record
    settings.output.kind = source.output.kind
    copy_settings(source.walking, settings.walking)
    world = {
        "properties": {row.name: declaration_in(row) for row in source.world.properties},
        "perform": lines_in(source.world.perform),
    }
    write_entity(settings.world, read_world(Table(world, "world")))


def _take_timeline(source: Any, scene: Any) -> None:
    """The scene keeps its rate and its start, and the set-up's cues and camera keys are moved to suit."""
    stretch = frames_per_second(scene) / frames_per_second(source)
    start = shot_frames(scene).start

    def moved(frame: float) -> float:
        return start + (frame - source.frame_start) * stretch

    for cue in cues_in(source):
        marker = scene.timeline_markers.new(cue.name, frame=round(moved(cue.frame)))
        copy_settings(settings_of(cue), settings_of(marker))
    if keys := source.camera.animation_data:
        for curve in (curve for _, curves in versions.curves_by_slot(keys.action) for curve in curves):
            for key in curve.keyframe_points:
                for point in (key.co, key.handle_left, key.handle_right):
                    point.x = moved(point.x)
    if (scene.frame_start, scene.frame_end) == _FACTORY_FRAMES:
        scene.frame_end = round(timeline_frame(scene, moved(source.frame_end)))


def _has_no_look(scene: Any) -> bool:
    """No world, or the plain grey one of a new file."""
    nodes = scene.world.node_tree.nodes if scene.world and scene.world.node_tree else ()
    return len(nodes) <= 2 and all(
        np.allclose(node.inputs["Color"].default_value[:3], _FACTORY_GREY, atol=1e-3)
        for node in nodes
        if node.type == "BACKGROUND"
    )


def _take_look(source: Any, scene: Any) -> None:
    scene.world = source.world
    scene.view_settings.view_transform = source.view_settings.view_transform
    if hasattr(scene, "cycles"):  # It is an add-on, which may be off.
        scene.render.engine = source.render.engine
        scene.render.use_persistent_data = source.render.use_persistent_data
        for name in source.cycles.bl_rna.properties.keys():  # noqa: SIM118
            if name != "rna_type" and source.cycles.is_property_set(name):
                setattr(scene.cycles, name, getattr(source.cycles, name))
