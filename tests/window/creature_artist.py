"""Bakes birds that see, and looks into one in a Blender window, for test_creature_window.py."""

import bpy
from hands import (
    OUTPUT,
    area,
    installed,
    point_at,
    press_button,
    run,
    screenshot,
    select,
    set_panels,
    show_tab,
    until,
    xdotool,
)
from mathutils import Euler

api = installed("hanibal_addon.api")
status = installed("hanibal_addon.ui.common.jobs").status
overlay = installed("hanibal_addon.ui.overlays.viewport_overlay")

WATCHFUL = """
body = "flier"
senses = ["sight", "memory"]
properties = { sight_range = 9, sight_angle = 100 }
[state.fly]
perform = "steer(separation(7) + cohesion(7) + alignment(7) + cruising() + 0.2 * pursuit(sensed('Birds')))"
"""


def build():
    bpy.data.batch_remove([*bpy.data.objects, *bpy.data.node_groups])
    bpy.context.scene.frame_end, bpy.context.scene.hanibal.preroll = 40, 0
    (OUTPUT / "watchful.toml").write_text(WATCHFUL)
    points = [(-3 * (row // 3), 3 * (row % 3), 5 + row % 2) for row in range(9)]
    api.add_emitter(points, api.import_brain(OUTPUT / "watchful.toml"), heading=0, name="Birds")
    view = area().spaces.active.region_3d
    view.view_perspective, view.view_location, view.view_distance = "PERSP", (7, 3, 5), 14
    view.view_rotation = Euler((0.9, 0, 0)).to_quaternion()
    bpy.ops.ed.undo_push()


def work(seen):
    yield 2
    build()
    yield from set_panels(opened=["agent_properties"])
    yield from show_tab()
    yield from press_button("hanibal.bake")
    yield from until(lambda: api.agents() and not status.job)
    bpy.context.scene.frame_set(16)
    select(api.agents()[4].name)
    yield from set_panels(hidden=["add", "bake"])
    yield from screenshot("creature-1-sketches")
    seen["drawn"] = sum(isinstance(name, int) for name in overlay.batches)
    select("Birds")
    yield from point_at("UI", (10, 700))
    yield from xdotool("click", "--repeat", 20, 5)
    yield from screenshot("creature-2-emitter")
    seen["drawn_without_an_agent"] = sum(isinstance(name, int) for name in overlay.batches)
    editor = area()
    editor.ui_type = "HanibalBrain"
    editor.spaces.active.node_tree, editor.spaces.active.show_region_ui = (
        bpy.data.node_groups["watchful"],
        True,
    )
    yield 1
    yield from show_tab("Hanibal", "HanibalBrain")
    yield from screenshot("creature-3-brain")


run(work)
