"""Runs inside a Blender window: undoes and redoes a drag of a corner. See test_operators_window.py."""

import bpy
from editing import EDITOR, tree
from hands import area, installed, point_at, region, run, screenshot, window, xdotool

canvas, plots = (
    installed("hanibal_addon.ui.common.canvas"),
    installed("hanibal_addon.ui.brain_editor.membership_plot"),
)


def energy():
    return next(node for node in tree().nodes if 'input "energy"' in node.core_names())


def corner():
    return round(energy().terms["low"].corners[2].place)


def work(seen):
    yield 2
    bpy.data.batch_remove(bpy.data.objects)
    with bpy.context.temp_override(window=window(), area=area()):
        bpy.ops.hanibal.add_brain(kind="FUZZY")
    yield 1
    for node in tree().nodes:
        # Blender does not zoom in on one node alone.
        node.select = node == energy() or "fuzzy rule 1" in node.core_names()
    with bpy.context.temp_override(window=window(), area=area(EDITOR), region=region("WINDOW", EDITOR)):
        bpy.ops.node.view_selected()
        bpy.ops.ed.undo_push()
    yield 1
    seen["before"], view = corner(), region("WINDOW", EDITOR)
    for place, button in ((corner(), "mousedown"), (40, "mouseup")):
        x, y = canvas.on_screen(view, plots.Plot.of(energy()).positions((place, 1)))[0]
        yield from point_at("WINDOW", (x, view.height - y), EDITOR)
        yield from xdotool(button, 1)
    yield from screenshot("dragged")
    seen["dragged"] = corner()
    for name, keys in (("undone", "ctrl+z"), ("redone", "ctrl+shift+z")):
        yield from xdotool("key", keys)
        yield 0.5
        seen[name] = corner()


run(work)
