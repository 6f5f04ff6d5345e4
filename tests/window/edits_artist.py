"""Runs inside a Blender window: answers the question about edited agents. See test_operators_window.py."""

import bpy
from hands import area, installed, point_at, run, screenshot, show_tab, until, window, xdotool

api, status = installed("hanibal_addon.api"), installed("hanibal_addon.ui.common.jobs").status
ANSWERS = {"cancel": "Escape", "keep": "Return", "discard": "d"}


def press(name):
    yield from point_at("WINDOW", (500, 400))
    with bpy.context.temp_override(window=window(), area=area()):
        getattr(bpy.ops.hanibal, name)("INVOKE_DEFAULT", True)
    yield 1


def state():
    kept = bpy.data.collections.get("Edited agents")
    return {
        "agents": len(api.agents()),
        "raised": sum(top.delta_location.z > 0 for top in api.agents()),
        "kept": sorted(obj.name for obj in kept.objects if not obj.parent) if kept else [],
    }


def work(seen):
    yield 2
    bpy.ops.wm.read_homefile(use_empty=True)
    yield 0.5
    api.add_emitter([(0, y) for y in range(3)], brain="idle", name="West")
    bpy.context.scene.frame_end = 12
    yield from press("bake")
    yield from until(lambda: api.agents() and not status.job)
    area().spaces.active.show_region_ui = True
    yield 0.5
    yield from show_tab()
    for top in api.agents()[:2]:
        top.delta_location.z = 1
    with bpy.context.temp_override(window=window()):
        bpy.ops.ed.undo_push()
    seen["edited"] = state()
    for operator in ("bake", "clear"):
        for answer, key in ANSWERS.items():
            yield from press(operator)
            yield from screenshot(f"edits-{operator}-question")
            yield from xdotool("key", key)
            yield 1
            yield from until(lambda: not status.job)
            seen[f"{operator} {answer}"] = state()
            if answer != "cancel":
                yield from screenshot(f"edits-{operator}-{answer}")
                yield from xdotool("key", "ctrl+z")
                yield 0.5
                seen[f"{operator} {answer} undone"] = state()


run(work)
