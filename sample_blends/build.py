"""Builds the .blend of each sample that is named, or of all, from its scene file.

Use bpy 4.5: every supported Blender opens its files.
"""

import sys
from pathlib import Path
from typing import Any

import bpy

import hanibal
from builders.herd import build_herd_set
from builders.horse import build_horse
from builders.horse.skeleton import LOCKED_LEGS
from builders.human import build_fan, build_human
from builders.scene_files import entries_of
from builders.stadium import build_stadium_set
from builders.stadium.pitch import build_ball
from builders.station import build_station_set
from builders.street import build_street_set
from hanibal.hanibal_addon import api
from hanibal.hanibal_addon.properties.access import settings_of

FOLDER = Path(__file__).resolve().parent


def build_street() -> None:
    _cast_people()
    props = build_street_set(_new_collection("Set"))
    _import("street")
    _attach(props)
    _select(bpy.data.objects["Eastbound men"])


def build_station() -> None:
    _cast_people()
    props = build_station_set(_new_collection("Set"))
    _import("station")
    # The set has finer surfaces in the very same places.
    for name in entries_of("station", "ground"):
        bpy.data.objects[name].hide_render, bpy.data.objects[name].display_type = True, "WIRE"
    _attach(props)
    _select(bpy.data.objects["Arrivals"])


def build_herd() -> None:
    cast = _new_collection("Characters")
    build_horse("Horse", cast).location = (0, -40, 6)
    cast.hide_render = True
    _import("herd")
    api.add_character(bpy.data.objects["Horse"], legs=LOCKED_LEGS)
    _attach(build_herd_set(_new_collection("Set"), bpy.data.objects["Pasture"]))
    _select(bpy.data.objects["Herd"])


def build_stadium() -> None:
    cast = _new_collection("Characters")
    for x, team in ((-3, "red"), (1, "blue")):
        build_fan(f"{team.title()} Man", cast, "man", team).location = (x, -75, 0)
        build_fan(f"{team.title()} Woman", cast, "woman", team).location = (x + 2, -75, 0)
    build_ball("Ball", cast).location = (5, -75, 0)
    cast.hide_render = True
    seats = build_stadium_set(_new_collection("Set"))
    _import("stadium")
    # Moving or deleting seats then does the same to their fans.
    for name, collection in seats.items():
        emitter = settings_of(bpy.data.objects[name]).emitter
        emitter.placement, emitter.seats = "SEATS", collection
    api.set_output("INSTANCES")
    _select(bpy.data.objects["North stand"])


def _cast_people() -> None:
    cast = _new_collection("Characters")
    build_human("Man", cast, "man").location = (-1, -25, 0)
    build_human("Woman", cast, "woman").location = (1, -25, 0)
    # Out of the shot; their copies are not.
    cast.hide_render = True


def _import(sample: str) -> None:
    for note in api.import_scene(FOLDER / "scenes" / f"{sample}.toml"):
        raise SystemExit(note)


def _attach(props: dict[str, bpy.types.Object]) -> None:
    """Moving an obstacle then moves what stands for it."""
    for name, prop in props.items():
        prop.parent = obstacle = bpy.data.objects[name]
        prop.location -= obstacle.location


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


SAMPLES = {"street": build_street, "station": build_station, "herd": build_herd, "stadium": build_stadium}

if __name__ == "__main__":
    hanibal.register()
    try:
        for sample in sys.argv[1:] or SAMPLES:
            bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
            SAMPLES[sample]()
            _open_on_the_shot()
            preferences: Any = bpy.context.preferences
            preferences.filepaths.save_version = 0
            bpy.ops.wm.save_as_mainfile(filepath=str(FOLDER / f"{sample}.blend"), compress=True)
    finally:
        # bpy hangs at exit if the add-on is unregistered while a file with brains is open.
        bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
        hanibal.unregister()
