"""Previews, bakes instances and picks one in a Blender window, for test_output_window.py."""

import bpy
from bpy_extras.view3d_utils import location_3d_to_region_2d
from hands import (
    LEFT,
    RIGHT,
    area,
    click,
    installed,
    press_button,
    region,
    run,
    screenshot,
    set_panels,
    show_tab,
    until,
    window,
)

api = installed("hanibal_addon.api")
status = installed("hanibal_addon.ui.common.jobs").status


def press(operator, across=LEFT):
    yield from press_button(operator, across)
    stages = set()
    while status.progress:
        stages.add(status.progress.label)
        yield 0.01
    yield 0.5
    return sorted(stages)


def work(seen):
    yield 2
    yield from set_panels(opened=["output"], hidden=["add", "object"])
    yield from show_tab()
    scene = bpy.context.scene
    scene.frame_set(100)
    yield from press("hanibal.preview", RIGHT)
    seen["previewed"] = sorted(bpy.data.collections["Hanibal Guides"].objects.keys())
    yield from screenshot("output-1-preview")

    api.set_output("INSTANCES")
    seen["stages"] = yield from press("hanibal.bake")
    recording, canvas = api.recording(), region("WINDOW")
    agent = min(range(97), key=lambda agent: abs(recording.position[99, agent, 0] + 5))
    x, y = location_3d_to_region_2d(canvas, canvas.data, recording.position[99, agent] + [0, 0, 0.9])
    yield from screenshot("output-2-instances")
    yield from press_button("hanibal.pick_agent")
    yield from click((x, canvas.height - y), "WINDOW")
    seen["picked"] = [bpy.context.view_layer.objects.active.name, recording.entity_names[agent]]
    with bpy.context.temp_override(window=window(), area=area()):
        bpy.ops.hanibal.colour_agents(by="speed")
        bpy.ops.hanibal.keep_as_rig()
    yield from screenshot("output-3-picked")

    api.set_output(most_rigs=0, stand_ins=True)
    yield from press("hanibal.bake")
    yield from until(api.agents)
    seen["rigs"] = [top.name for top in api.agents()]
    yield from set_panels(hidden=["add", "object", "debugger"])
    yield 1
    yield from screenshot("output-4-mixed")


run(work)
