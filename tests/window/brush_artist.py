"""Runs inside a Blender window: paints a crowd, and has one agent give way. See test_brush_window.py."""

import bpy
from bpy_extras.view3d_utils import location_3d_to_region_2d
from hands import (
    RIGHT,
    area,
    click,
    installed,
    point_at,
    press_button,
    region,
    run,
    screenshot,
    set_panels,
    show_tab,
    until,
    until_refreshed,
    window,
    xdotool,
)
from mathutils import Euler

api, status = installed("hanibal_addon.api"), installed("hanibal_addon.ui.common.jobs").status
stored_paint = installed("hanibal_addon.exchange.common.brush_paint").stored_paint


def pixel_of(*point):
    view = region("WINDOW")
    x, y = location_3d_to_region_2d(view, view.data, point)
    return x, view.height - y


def stroke(*points):
    yield from point_at("WINDOW", pixel_of(*points[0]))
    yield from xdotool("mousedown", 1)
    for point in points[1:]:
        yield from point_at("WINDOW", pixel_of(*point))
    yield from xdotool("mouseup", 1)


def painted():
    return {key: len(agents) for key, agents in stored_paint(bpy.data.objects["Crowd"]).items()}


def work(seen):
    yield 2
    bpy.ops.wm.read_homefile(use_empty=True)
    yield 0.5
    scene = bpy.context.scene
    scene.frame_end = 130
    api.add_emitter(polygon=[(-8, 1), (8, 1), (8, 9), (-8, 9)], count=30, brain="idle", name="Crowd")
    api.add_emitter([(-4, -5)], goal=api.add_target((40, -5, 0)), name="Walker")
    api.add_emitter([(0, -3)], brain="idle", name="Idler")
    api.add_fix("Walker 0001", move=(0, 2, 0))
    api.bake()
    view = region("WINDOW").data
    view.view_location, view.view_distance = (3, 2, 0), 24
    view.view_rotation = Euler((0.8, 0, 0)).to_quaternion()
    yield from set_panels(opened=("crowd_density",), hidden=("add", "object"))
    area().spaces.active.show_region_ui = True
    yield 0.5
    yield from show_tab()
    with bpy.context.temp_override(window=window()):
        bpy.ops.ed.undo_push()
    yield from until_refreshed()

    yield from press_button("paint_crowd", 40, "mode='THIN'")
    yield from stroke((-6, 3, 0), (-4, 7, 0))
    yield from xdotool("key", "Return")
    yield from press_button("paint_crowd", 115, "mode='ADD'")
    yield from stroke((2, 4, 0), (5, 6, 0))
    yield from screenshot("brush")
    yield from xdotool("key", "Escape")
    seen["painted"] = painted()
    yield from xdotool("key", "ctrl+z")
    seen["undone"] = painted()
    yield from until_refreshed()

    yield from click(pixel_of(0, -3, 4.4), "WINDOW")
    seen["frames"] = [bpy.context.scene.frame_current, api.collisions()[0].frame]
    yield from screenshot("collision")
    yield from press_button("give_way", RIGHT)
    yield from until(lambda: not status.job)
    yield from until_refreshed()
    seen["collisions"] = len(api.collisions())
    yield from screenshot("given-way")
    yield from xdotool("key", "ctrl+z")
    seen["collisions undone"] = [len(api.collisions()), bpy.context.scene.hanibal.fixes[0].give_way]


run(work)
