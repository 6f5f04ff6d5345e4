"""Marks, directs, applies and picks a take in a Blender window, for test_director_window.py."""

import bpy
from hands import (
    EDGE,
    RIGHT,
    area,
    find_button,
    installed,
    point_at,
    press_button,
    region,
    run,
    screenshot,
    select,
    set_panels,
    show_tab,
    until,
    window,
    xdotool,
)

api = installed("hanibal_addon.api")
status = installed("hanibal_addon.ui.common.jobs").status
latest = installed("hanibal_addon.tools.director").latest_runs


def in_viewport(ui_type="VIEW_3D"):
    return bpy.context.temp_override(window=window(), area=area(ui_type), region=region("WINDOW", ui_type))


def director():
    return bpy.context.scene.hanibal.director


def fight_time():
    return bpy.data.node_groups["duellist"].properties["fight_time"]["value"]


def press(operator, across=RIGHT):
    yield from press_button(operator, across)
    yield 2


def take_last_mark():
    entry = director().varied[-1]
    found = [entry.name, entry.low, entry.high]
    director().varied.remove(3)
    director().active_varied = 0
    area().tag_redraw()
    return found


def mark(seen):
    yield from screenshot("director-1-outcome")
    yield from find_button("hanibal.seed", RIGHT)
    yield from xdotool("click", 3)
    yield from screenshot("director-2-right-click")
    yield from xdotool("key", "l")
    yield 2
    seen["right_clicked"] = take_last_mark()
    yield from set_panels(hidden=["add", "object", "bake", "debugger"])
    yield from press("hanibal.vary", EDGE)
    yield from xdotool("type", "reds prow")
    yield from screenshot("director-3-choices")
    yield from xdotool("key", "Return")
    yield 2
    seen["searched_for"] = take_last_mark()
    with in_viewport():
        bpy.ops.ed.undo_push()
    yield 2


def direct(seen):
    yield from press("hanibal.direct")
    yield from until(lambda: "search" in latest and latest["search"].best)
    yield 2
    yield from screenshot("director-4-searching")
    yield from press("hanibal.stop", EDGE)
    seen["stopped"] = [status.job is None, latest["search"].directed is None, fight_time()]
    yield from screenshot("director-5-stopped")
    yield from press("hanibal.direct")
    yield from until(lambda: not status.job)
    seen["directed"] = latest["search"].directed.take.values["duellist: fight_time"]
    yield from screenshot("director-6-met")
    yield from press("hanibal.apply")
    seen["applied"] = [fight_time()]
    for keys in ("ctrl+z", "ctrl+shift+z"):
        yield from xdotool("key", keys)
        yield 2
        seen["applied"].append(fight_time())
    with in_viewport():
        seen["left"] = int(api.bake().alive[-1].sum())
    bpy.context.scene.frame_set(340)
    yield 2
    yield from screenshot("director-7-baked")
    api.clear()


def take(seen):
    director().takes_differ_in = "SETTINGS"
    yield from point_at("WINDOW", (600, 400))
    with in_viewport():
        bpy.ops.hanibal.takes("INVOKE_DEFAULT")
    yield from until(lambda: not status.job)
    yield 2
    yield from screenshot("director-8-sheet")
    yield from xdotool("key", "Escape")
    bpy.ops.hanibal.pick_take(number=3)
    seen["picked"] = [fight_time(), latest["takes"].takes[2].values["duellist: fight_time"]]


def fail(seen):
    api.add_outcome("in_frame", region=(0.4, 0.3, 0.6, 0.6), frames=(100, 200), name="Clear middle")
    typo = api.add_outcome("in_state", state="fihgt", min=0.5, name="Fighting")
    director().simulations = 6
    yield 2
    yield from screenshot("director-9-problem")
    bpy.data.objects.remove(typo)
    select("Clear middle")
    with in_viewport():
        bpy.ops.hanibal.direct("INVOKE_DEFAULT")
    yield from until(lambda: not status.job)
    seen["unmet"] = latest["search"].directed.message
    yield from point_at("UI", (10, 700))
    yield from xdotool("click", "--repeat", 12, 5)
    yield 1
    yield from screenshot("director-10-unmet")


def work(seen):
    yield 2
    bpy.ops.wm.open_mainfile(filepath="sample_blends/skirmish.blend")
    yield 3
    yield from set_panels(opened=["shot", "director"], hidden=["add"])
    yield from show_tab()
    with in_viewport("TIMELINE"):
        bpy.ops.action.view_all()
    for part in (mark, direct, take, fail):
        yield from part(seen)


run(work)
