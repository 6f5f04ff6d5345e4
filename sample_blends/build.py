"""Builds each sample's .blend from its scene file. Use bpy 4.5: every supported Blender opens its files."""

from pathlib import Path
from typing import Any

import bpy

import hanibal
from builders.human import build_human
from builders.street import build_street_set
from hanibal.hanibal_addon import api

FOLDER = Path(__file__).resolve().parent


def build_street() -> None:
    cast = _new_collection("Characters")
    build_human("Man", cast, "man").location = (-1, -25, 0)
    build_human("Woman", cast, "woman").location = (1, -25, 0)
    # Out of the shot; their copies are not.
    cast.hide_render = True
    props = build_street_set(_new_collection("Set"))
    for note in api.import_scene(FOLDER / "scenes" / "street.toml"):
        raise SystemExit(note)
    # Moving an obstacle then moves what stands for it.
    for name, prop in props.items():
        prop.parent, prop.location = bpy.data.objects[name], (0, 0, 0)
    _select(bpy.data.objects["Eastbound men"])


def _new_collection(name: str) -> bpy.types.Collection:
    context: Any = bpy.context
    collection = bpy.data.collections.new(name)
    context.scene.collection.children.link(collection)
    return collection


def _select(chosen: bpy.types.Object) -> None:
    context: Any = bpy.context
    for obj in context.scene.objects:
        obj.select_set(obj == chosen)
    context.view_layer.objects.active = chosen


def _open_on_the_shot() -> None:
    screen: Any = bpy.data.screens["Layout"]
    view = next(area.spaces.active for area in screen.areas if area.type == "VIEW_3D")
    view.region_3d.view_perspective, view.region_3d.view_camera_zoom = "CAMERA", 16
    view.show_region_ui, view.shading.studio_light = True, "paint.sl"
    view.overlay.show_axis_x = view.overlay.show_axis_y = False
    view.overlay.show_bones = view.overlay.show_relationship_lines = view.overlay.show_floor = False
    # The factory's file browser remembers a folder of the machine that builds the sample.
    for space in (space for each in bpy.data.screens for area in each.areas for space in area.spaces):
        if params := getattr(space, "params", None):
            params.directory = b"//"


SAMPLES = {"street": build_street}

if __name__ == "__main__":
    hanibal.register()
    try:
        for sample, build in SAMPLES.items():
            bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
            build()
            _open_on_the_shot()
            preferences: Any = bpy.context.preferences
            preferences.filepaths.save_version = 0
            bpy.ops.wm.save_as_mainfile(filepath=str(FOLDER / f"{sample}.blend"), compress=True)
    finally:
        # bpy hangs at exit if the add-on is unregistered while a file with brains is open.
        bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
        hanibal.unregister()
