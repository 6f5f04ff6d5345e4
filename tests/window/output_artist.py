"""Previews, bakes instances and picks one in a Blender window, for test_output_window.py."""

import bpy
from bpy_extras.view3d_utils import location_3d_to_region_2d
from hands import BAKE, PREVIEW, area, click, installed, region, run, screenshot, show_tab, until, window

api = installed("hanibal_addon.api")
status = installed("hanibal_addon.ui.jobs").status

OUTPUT_PANEL, PICK = (70, 263), (70, 104)  # in the sidebar


def press(button):
    yield from click(button)
    stages = set()
    while status.progress:
        stages.add(status.progress.label)
        yield 0.01
    yield 0.5
    return sorted(stages)


def work(seen):
    yield 2
    yield from show_tab()
    scene = bpy.context.scene
    scene.frame_set(100)
    yield from press(PREVIEW)
    seen["previewed"] = sorted(bpy.data.collections["Hanibal Guides"].objects.keys())
    yield from screenshot("output-1-preview")

    api.set_output("INSTANCES")
    seen["stages"] = yield from press(BAKE)
    recording, canvas = api.recording(), region("WINDOW")
    agent = min(range(97), key=lambda agent: abs(recording.position[99, agent, 0] + 5))
    x, y = location_3d_to_region_2d(canvas, canvas.data, recording.position[99, agent] + [0, 0, 0.9])
    yield from screenshot("output-2-instances")
    yield from click(PICK)
    yield from click((x, canvas.height - y), "WINDOW")
    seen["picked"] = [bpy.context.view_layer.objects.active.name, recording.entity_names[agent]]
    with bpy.context.temp_override(window=window(), area=area()):
        bpy.ops.hanibal.colour_agents(by="speed")
        bpy.ops.hanibal.keep_as_rig()
    yield from screenshot("output-3-picked")

    api.set_output(most_rigs=0, stand_ins=True)
    yield from press(BAKE)
    yield from until(api.agents)
    seen["rigs"] = [top.name for top in api.agents()]
    yield from click(OUTPUT_PANEL)
    yield 1
    yield from screenshot("output-4-mixed")


run(work)
