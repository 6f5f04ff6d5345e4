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
LEFT, RIGHT, EDGE = 70, 170, 238  # pixels from the sidebar's left: where its buttons are
_ROW = 17  # a little under a button's height

_last_found = {}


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


def set_panels(*, opened=(), hidden=()):
    """By the ends of their names. Only one that has not been drawn yet can be opened."""
    panels = [cls for cls in installed("hanibal_addon.registration")._CLASSES if hasattr(cls, "bl_category")]
    for cls in reversed(panels):
        bpy.utils.unregister_class(cls)
    for cls in panels:
        name, parent = (
            each.removeprefix("HANIBAL_PT_") for each in (cls.__name__, getattr(cls, "bl_parent_id", ""))
        )
        if name in opened:
            cls.bl_options = set()
        if cls.bl_space_type == "VIEW_3D":
            cls.bl_category = "Hidden" if (parent or name) in hidden else "Hanibal"
        bpy.utils.register_class(cls)
    area().tag_redraw()
    yield 0.5


def xdotool(*words, pause=0.3):
    subprocess.run(["xdotool", *map(str, words)], check=True)
    yield pause
    yield 0  # After a slow redraw, timers come before events.


def point_at(kind, offset, ui_type="VIEW_3D", pause=0.3):
    found = region(kind, ui_type)
    x, y = found.x + offset[0], window().height - found.y - found.height + offset[1]
    # A button lights up only on a second move.
    for nudge in (2, 0):
        yield from xdotool("mousemove", round(x + nudge), round(y), pause=pause)


def click(offset, kind="UI", ui_type="VIEW_3D"):
    yield from point_at(kind, offset, ui_type)
    yield from xdotool("click", 1)


def under_the_mouse(kind="UI", ui_type="VIEW_3D"):
    """The call of a button, or the path of a field."""
    manager = bpy.context.window_manager
    with bpy.context.temp_override(window=window(), area=area(ui_type), region=region(kind, ui_type)):
        for copy in (bpy.ops.ui.copy_python_command_button, bpy.ops.ui.copy_data_path_button):
            if copy.poll():
                copy()
                return manager.clipboard
    return ""


def find_button(call, across=LEFT):
    """Feels down the viewport's sidebar for one whose call or path holds this text, and gives its place."""
    yield 0.5
    for down in (*_last_found.get(call, ()), *range(40, region("UI").height, _ROW)):
        yield from point_at("UI", (across, down), pause=0.02)
        if call in under_the_mouse():
            # The window may have been a move behind.
            for spot in ((across, down), (across, down - _ROW)):
                yield from point_at("UI", spot)
                if call in under_the_mouse():
                    _last_found[call] = [spot[1]]
                    return spot
    raise LookupError(f"The sidebar has no button for {call}")


def press_button(operator, across=LEFT, given=""):
    """`given` is how its call's arguments begin."""
    yield from find_button(f"{operator}({given}", across)
    yield from xdotool("click", 1)


def screenshot(name):
    yield 0.5
    subprocess.run(["scrot", "--overwrite", OUTPUT / f"{name}.png"], check=True)


def until(condition):
    deadline = time.monotonic() + 600  # The first bake compiles, on a machine that may be busy.
    while not condition():
        assert time.monotonic() < deadline
        yield 0.02


def until_refreshed():
    """The add-on follows each edit from a timer."""
    yield 1
    yield 0
    yield from until(
        lambda: not bpy.app.timers.is_registered(installed("hanibal_addon.blender.refresh")._run)
    )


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
