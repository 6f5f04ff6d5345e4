"""The mouse, keyboard and eyes of a script that runs inside a Blender window. Each step yields its pauses."""

import importlib
import json
import os
import subprocess
import time
import traceback
from pathlib import Path

import bpy

OUTPUT = Path(__file__).resolve().parents[2] / "build" / "window"
BAKE, PREVIEW, CLEAR = (70, 48), (170, 48), (238, 48)  # pixels from the sidebar's top left corner


def installed(module):
    return importlib.import_module(f"bl_ext.user_default.hanibal.{module}")


def window():
    return bpy.context.window_manager.windows[0]


def area(ui_type="VIEW_3D"):
    return next(each for each in window().screen.areas if each.ui_type == ui_type)


def region(kind, ui_type="VIEW_3D"):
    return next(each for each in area(ui_type).regions if each.type == kind)


def show_tab(name="Hanibal", ui_type="VIEW_3D"):
    region("UI", ui_type).active_panel_category = name
    region("UI", ui_type).tag_redraw()
    yield 0.3


def xdotool(*words):
    subprocess.run(["xdotool", *map(str, words)], check=True)
    yield 0.3


def point_at(kind, offset, ui_type="VIEW_3D"):
    found = region(kind, ui_type)
    x, y = found.x + offset[0], window().height - found.y - found.height + offset[1]
    # A button lights up only on a second move.
    for nudge in (2, 0):
        yield from xdotool("mousemove", round(x + nudge), round(y))


def click(offset, kind="UI", ui_type="VIEW_3D"):
    yield from point_at(kind, offset, ui_type)
    yield from xdotool("click", 1)


def screenshot(name):
    yield 0.5
    subprocess.run(["scrot", "--overwrite", OUTPUT / f"{name}.png"], check=True)


def until(condition):
    deadline = time.monotonic() + 600  # The first bake compiles, on a machine that may be busy.
    while not condition():
        assert time.monotonic() < deadline
        yield 0.02


def select(name):
    for obj in bpy.context.view_layer.objects:
        obj.select_set(obj.name == name)
    bpy.context.view_layer.objects.active = bpy.data.objects[name]


def run(work):
    """Then writes what `work` has noted to seen.json, and ends Blender."""
    noted = {}
    steps = work(noted)

    def advance():
        try:
            return next(steps)
        except StopIteration:
            code = 0
        except Exception:  # noqa: BLE001
            traceback.print_exc()
            subprocess.run(["scrot", "--overwrite", OUTPUT / "failure.png"], check=False)
            code = 1
        (OUTPUT / "seen.json").write_text(json.dumps(noted, indent=1))
        os._exit(code)

    bpy.app.timers.register(advance, persistent=True)
