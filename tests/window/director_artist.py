"""Places controls, paints, draws, drives live and fixes in a Blender window, for test_direction_window.py."""

import warnings

import bpy
import numpy as np
from hands import (
    area,
    installed,
    point_at,
    region,
    run,
    screenshot,
    select,
    set_panels,
    show_tab,
    until,
    until_refreshed,
    window,
    xdotool,
)
from mathutils import Euler

api = installed("hanibal_addon.api")
status = installed("hanibal_addon.ui.common.jobs").status
marks = installed("hanibal_addon.ui.overlays.marks").shown

MIDDLE = (520, 420)  # of the viewport


def in_viewport():
    return bpy.context.temp_override(window=window(), area=area(), region=region("WINDOW"))


def build():
    bpy.data.batch_remove([*bpy.data.objects, *bpy.data.node_groups])
    scene = bpy.context.scene
    scene.frame_end, scene.hanibal.preroll = 400, 0
    for role, place in (("MAP", (0, 0)), ("FIELD", (0, 0)), ("SAMPLE_MAP", (-14, 0)), ("ZONE", (10, 4))):
        scene.cursor.location = (*place, 0)
        bpy.ops.hanibal.add_control(role=role)
    for role, place in (("GUIDE", (0, -9)), ("STEERED", (-10, -9))):
        scene.cursor.location = (*place, 0)
        select("Zone")
        bpy.ops.hanibal.add_control(role=role)
    spread = {"speed": {"mean": 1.3, "deviation": 0.2}, "haste": {"one_of": [1, 2]}}
    wedge = {"shape": "wedge", "position": (-4, 9)}
    goal = api.add_target((14, 9, 0))
    api.add_emitter(formation=wedge, count=21, goal=goal, face_normal=True, properties=spread, name="Guard")
    api.add_emitter([(-10, -9)], "idle", name="King")
    api.add_event(60, "speed *= 1.5", group="Guard", period=50, count=2, name="Hurry")
    api.add_direction("direct", 1, group="King", bind=bpy.data.objects["Steered"], name="Ride")
    api.add_direction("motivation", 150, 200, group="Guard", properties={"speed": 0.3}, name="Tire")
    view = area().spaces.active.region_3d
    view.view_perspective, view.view_location, view.view_distance = "PERSP", (2, 0, 0), 46
    view.view_rotation = Euler((0.6, 0, 0)).to_quaternion()
    bpy.ops.ed.undo_push()


def drag(*offsets):
    yield from point_at("WINDOW", MIDDLE)
    yield from xdotool("mousedown", 1)
    for x, y in offsets:
        yield from point_at("WINDOW", (MIDDLE[0] + x, MIDDLE[1] + y))
    yield from xdotool("mouseup", 1)


def paint_and_draw(seen):
    select("Map")
    with in_viewport():
        bpy.ops.hanibal.paint_map()
    # Debian's Blender comes without brushes.
    bpy.data.brushes.new("White", mode="TEXTURE_PAINT").asset_mark()
    yield 3
    with in_viewport():
        bpy.ops.brush.asset_activate(asset_library_type="LOCAL", relative_asset_identifier="Brush/White")
    yield from drag((30, 0), (60, -20))
    yield from screenshot("direction-2-painting")
    with in_viewport():
        bpy.ops.object.mode_set(mode="OBJECT")
    yield from until(lambda: bpy.context.view_layer.objects.active.name == "Map")
    seen["painted"] = float(np.array(bpy.data.objects["Map"].data.pixels)[::4].mean())
    select("Field")
    with in_viewport():
        bpy.ops.hanibal.draw_strokes()
    yield 1
    yield from drag((20, -30), (50, -60), (100, -60), (140, 20))
    yield from screenshot("direction-3-drawing")
    with in_viewport():
        bpy.ops.hanibal.finish_painting()
    yield from until_refreshed()
    seen["arrows_turned"] = float(np.abs(np.diff(marks.marks["Field"].lines[:256], axis=1)[..., 1]).max())


def drive(seen):
    select("Steered")
    yield from point_at("WINDOW", MIDDLE)
    with in_viewport():
        bpy.ops.hanibal.live("INVOKE_DEFAULT")
    yield from until(lambda: status.progress.label == "Live")
    yield from xdotool("keydown", "w", "keydown", "a")
    yield from until(lambda: bpy.context.scene.frame_current > 25)
    yield from xdotool("keyup", "a")
    yield from until(lambda: bpy.context.scene.frame_current > 80)
    yield from screenshot("direction-4-live")
    yield from xdotool("keyup", "w", "key", "Return")
    yield from until(lambda: not status.job)
    with in_viewport():
        seen["king"] = api.bake().position[[0, 79], -1].tolist()


def drag_a_marker(seen):
    for marker in bpy.context.scene.timeline_markers:
        marker.select = marker.name == "Hurry"
    yield from point_at("WINDOW", (300, region("WINDOW", "TIMELINE").height - 8), "TIMELINE")
    seen["out_of_date"] = []
    for keys in ((), ("g", "3", "Return"), ("g", "minus", "3", "Return")):
        for key in keys:
            yield from xdotool("key", key)
        yield from until_refreshed()
        seen["out_of_date"].append(status.is_bake_stale)


def work(seen):
    yield 2
    with in_viewport():
        build()
    yield from set_panels(opened=["agent_properties", "direction", "fixes"], hidden=["add", "bake"])
    yield from show_tab()
    for name in ("Map", "Field", "Sample Map", "Zone", "Guide", "Steered", "Guard"):
        select(name)
        yield from until(lambda name=name: name in marks.marks or name == "Zone")
        yield 0.5
        yield from screenshot(f"direction-1-{name}")
    seen["marked"] = {name: len(each.lines) for name, each in marks.marks.items()}
    yield from paint_and_draw(seen)
    yield from drive(seen)
    bpy.context.view_layer.objects.active = None
    api.add_fix("Guard 0002", delay=12)
    api.add_fix("Guard 0099", hide=True)
    with in_viewport(), warnings.catch_warnings(action="ignore"):
        api.bake()
    yield from drag_a_marker(seen)
    yield from set_panels(hidden=["add", "bake", "debugger"])
    for bpy.context.scene.hanibal.active_cue in range(3):
        area().tag_redraw()
        yield from screenshot(f"direction-5-cue-{bpy.context.scene.hanibal.active_cue}")
    yield from set_panels(hidden=["add", "bake", "debugger", "direction"])
    yield from screenshot("direction-6-fixes")
    select("Guard")
    yield 1
    yield from screenshot("direction-7-emitter")


run(work)
