"""Exports a bake through the file browser, and notes what it sees for test_farm_window.py."""

import bpy
from hands import OUTPUT, area, installed, point_at, region, run, screenshot, show_tab, until, window, xdotool

status = installed("hanibal_addon.ui.common.jobs").status


def export(operator, path):
    with bpy.context.temp_override(window=window(), area=area(), region=region("WINDOW")):
        operator("INVOKE_DEFAULT", filepath=str(path))
    yield 2
    yield from xdotool("mousemove", 600, 400, "mousemove", 602, 400)
    yield from xdotool("key", "Return")


def work(seen):
    yield 2
    bpy.context.preferences.view.filebrowser_display_type = "SCREEN"
    area().spaces.active.show_region_ui = True
    yield 0.5
    yield from show_tab()
    yield from point_at("WINDOW", (100, 100))
    yield from export(bpy.ops.hanibal.export_csv, OUTPUT / "by hand.csv")
    yield from until(lambda: (OUTPUT / "by hand.csv").exists() and not status.job)
    yield from export(bpy.ops.hanibal.export_usd, OUTPUT / "by hand.usdc")
    yield from until(lambda: status.problem)
    seen["problem"] = status.problem
    yield from screenshot("export-1-no-usd")


run(work)
