"""Runs inside a Blender window on the street sample, and notes what it sees for test_window.py."""

import bpy
import numpy as np
from hands import (
    EDGE,
    RIGHT,
    find_button,
    installed,
    point_at,
    press_button,
    run,
    screenshot,
    select,
    show_tab,
    until,
    until_refreshed,
    xdotool,
)

api, sim_core = installed("hanibal_addon.api"), installed("sim_core")
status = installed("hanibal_addon.ui.common.jobs").status
problems = installed("hanibal_addon.ui.common.problems").listed


def is_writing():
    return status.progress and status.progress.label == "Writing keys"


def crowd(recording):
    """How the scene plays, against the recording of the untouched sample."""
    scene, agents, feet, error = bpy.context.scene, api.agents(), [], 0.0
    for frame in (100, 106) if agents else ():
        scene.frame_set(frame)
        places = np.array([agent.matrix_world.translation for agent in agents])
        error = max(error, np.abs(places - recording.position[frame - 1]).max())
        feet.append([agent.children[0].pose.bones["foot.L"].head[:] for agent in agents])
    shown = recording.alive[99] & recording.alive[105]
    walking = int((np.linalg.norm(np.subtract(*feet), axis=1) > 0.1)[shown].sum()) if agents else 0
    return {"agents": len(agents), "objects": len(bpy.data.objects), "error": error, "walking": walking}


def first_bake(seen):
    yield from press_button("hanibal.bake")
    yield from until(lambda: status.job)
    stages = []
    while status.progress:
        stages.append(status.progress.label)
        if stages.count("Compiling (first bake only)") == 20 and status.progress.is_waiting:
            yield from screenshot("2-compiling")
        yield 0.01
    seen["stages"] = list(dict.fromkeys(stages))
    seen["redraws_while_compiling"] = stages.count("Compiling (first bake only)")


def watch_the_sign(seen):
    def note():
        yield from until_refreshed()
        seen["out_of_date"].append(status.is_bake_stale)

    seen["out_of_date"] = []
    yield from note()
    yield from find_button("emitter.count", RIGHT)
    yield from xdotool("keydown", "ctrl", "click", 4, "keyup", "ctrl")
    yield from note()
    yield from screenshot("3-out-of-date")
    yield from xdotool("key", "ctrl+z")
    yield from note()


def work(seen):
    yield 2
    yield from show_tab()
    yield from screenshot("1-unbaked")
    yield from first_bake(seen)
    recording = sim_core.simulate(api.read_scene())
    seen["baked"] = crowd(recording)
    yield from screenshot("3-baked")
    yield from watch_the_sign(seen)

    bpy.context.scene.hanibal.seed, bpy.context.scene.frame_end = 2, 10_000
    yield from press_button("hanibal.bake")
    yield from until(is_writing)
    yield from screenshot("4-writing")
    yield from xdotool("key", "Escape")
    yield from until(lambda: not status.job)
    bpy.context.scene.hanibal.seed, bpy.context.scene.frame_end = 1, 240
    seen["cancelled"] = crowd(recording)

    emitter = bpy.data.objects["Eastbound men"].hanibal.emitter
    goal, emitter.goal = emitter.goal, None
    yield from press_button("hanibal.bake")
    yield from until(lambda: problems and not status.job)
    seen["problem"], seen["failed"] = problems[0].text, crowd(recording)
    yield from screenshot("5-error")
    emitter.goal = goal
    yield from point_at("WINDOW", (200, 400))
    yield from xdotool("key", "Escape")

    yield from press_button("hanibal.clear", EDGE)
    yield from until(lambda: not api.agents())
    seen["cleared"] = crowd(recording)
    for name in ("clear_undone", "bake_undone"):
        yield from xdotool("key", "ctrl+z")
        yield 1
        seen[name] = crowd(recording)

    for name in ("Joggers", "Man", "East end", "Kerb"):
        select(name)
        yield from screenshot(f"6-{name}")

    yield from point_at("WINDOW", (300, 120))
    # Up wraps round to the last entry.
    for key in ("shift+a", "Up", "Right", "Down", "Down", "Down"):
        yield from xdotool("key", key)
    yield from screenshot("7-add-menu")
    yield from xdotool("key", "Return")
    yield from until_refreshed()
    seen["added"] = bpy.context.view_layer.objects.active.hanibal.role

    bpy.data.objects.remove(bpy.context.view_layer.objects.active)
    bpy.context.scene.frame_end = 10_000
    yield from press_button("hanibal.bake")
    yield from until(is_writing)
    bpy.ops.wm.revert_mainfile()
    yield 1
    seen["after_opening"] = {"is_baking": bool(status.job), "agents": len(api.agents())}


run(work)
