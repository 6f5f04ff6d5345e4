"""Accepts the chains of a flag, and adds a wind, in a Blender window, for test_swing_window.py."""

from pathlib import Path

import bpy
from hands import area, press_button, run, screenshot, select, set_panels, show_tab, until_refreshed
from mathutils import Euler

STADIUM = Path(__file__).parents[2] / "sample_blends" / "stadium.blend"


def work(seen):
    with bpy.data.libraries.load(str(STADIUM)) as (available, wanted):
        wanted.objects = [name for name in available.objects if name.startswith("Red Flag Man")]
    for obj in bpy.context.view_layer.objects:
        obj.hide_set(True)
    for obj in wanted.objects:
        bpy.context.scene.collection.objects.link(obj)
    fan = bpy.data.objects["Red Flag Man"]
    fan.location, settings = (0, 0, 0), fan.hanibal.character
    settings.chains.clear()
    view = area().spaces.active.region_3d
    view.view_perspective, view.view_location, view.view_distance = "PERSP", (0, 0, 1.3), 4.5
    view.view_rotation = Euler((1.45, 0, 0.3)).to_quaternion()
    select(fan.name)
    yield from set_panels(opened=["swing"], hidden=["add", "crowd_density"])
    yield from show_tab()
    yield from screenshot("swing-1-offered")
    yield from press_button("hanibal.add_found_chains")
    yield from until_refreshed()
    seen["chains"] = [[row.name, row.kind] for row in settings.chains]
    yield from screenshot("swing-2-accepted")
    yield from press_button("hanibal.add_wind")
    yield from until_refreshed()
    seen["wind"] = bpy.context.view_layer.objects.active.field.type
    yield from screenshot("swing-3-wind")


run(work)
