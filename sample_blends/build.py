"""Builds the named samples' .blend, or all, from scenes/NAME.toml and builders/NAME/sample.py.

Use bpy 4.5: every supported Blender opens its files.
"""

import importlib
import sys
from pathlib import Path
from typing import Any

import bpy

import hanibal

FOLDER = Path(__file__).resolve().parent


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


if __name__ == "__main__":
    hanibal.register()
    try:
        for sample in sys.argv[1:] or sorted(each.stem for each in FOLDER.glob("scenes/*.toml")):
            bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
            importlib.import_module(f"builders.{sample}.sample").build()
            _open_on_the_shot()
            preferences: Any = bpy.context.preferences
            preferences.filepaths.save_version = 0
            bpy.ops.wm.save_as_mainfile(filepath=str(FOLDER / f"{sample}.blend"), compress=True)
    finally:
        # bpy hangs at exit if the add-on is unregistered while a file with brains is open.
        bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
        hanibal.unregister()
