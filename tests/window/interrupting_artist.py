"""Runs inside a Blender window: interrupts each kind of job in each way. See test_operators_window.py."""

import os
import tempfile
from pathlib import Path

import addon_utils
import bpy
from hands import area, installed, point_at, run, until, window

ADDON = "bl_ext.user_default.hanibal"
FOLDER = Path(tempfile.mkdtemp())


def status():
    return installed("hanibal_addon.ui.common.jobs").status


def in_window():
    return bpy.context.temp_override(window=window(), area=area())


def names():
    kinds = ("objects", "meshes", "actions", "collections", "scenes", "node_groups", "texts")
    return {f"{kind}/{data.name}" for kind in kinds for data in getattr(bpy.data, kind)}


def children():
    listed = Path(f"/proc/self/task/{os.getpid()}/children")
    return listed.read_text().split()


def set_up():
    bpy.ops.wm.read_homefile(use_empty=True)
    yield 0.5
    api, scene = installed("hanibal_addon.api"), bpy.context.scene
    api.add_emitter([(0, 0), (0, 1)], goal=api.add_target((9, 0, 0), respawn=True))
    scene.hanibal.director.use_workers, scene.hanibal.director.workers = True, 1
    bpy.data.scenes.new("Other")
    save()


def save():
    bpy.context.scene.frame_end = 90_000  # No job gets through so many.
    bpy.ops.wm.save_as_mainfile(filepath=str(FOLDER / "shot.blend"))


def bake_briefly():
    load()
    yield 0.3
    bpy.context.scene.frame_end = 2
    with in_window():
        bpy.ops.hanibal.bake("INVOKE_DEFAULT")
    yield from until(lambda: not status().job)
    save()


def undo():
    with in_window():
        bpy.ops.ed.undo()


def load():
    bpy.ops.wm.revert_mainfile()


def disable():
    addon_utils.disable(ADDON)


def switch_scene():
    window().scene = bpy.data.scenes["Other"]


def delete_scene():
    bpy.data.scenes.remove(window().scene)


def delete_emitter():
    bpy.data.objects.remove(next(obj for obj in bpy.context.scene.objects if obj.hanibal.role == "EMITTER"))


WAYS = (undo, load, disable, switch_scene, delete_scene, delete_emitter)


def interrupt(operator, stage, way):
    load()
    yield 0.3
    with in_window():
        bpy.ops.ed.undo_push()
        before = names()
        getattr(bpy.ops.hanibal, operator)("INVOKE_DEFAULT", True)
    running = status()
    yield from until(
        lambda: (
            running.progress.label.startswith(stage) and (stage not in ("Compiling", "Takes") or children())
        )
    )
    way()
    yield 0.5
    if way is disable:
        addon_utils.enable(ADDON)
    return {
        "is_running": bool(running.job or window().modal_operators.keys()),
        "left": sorted(names() - before),
        "children": children(),
        "hidden": [each.name for each in bpy.data.collections if each.hide_viewport and each.users],
    }


def work(seen):
    yield 2
    yield from point_at("WINDOW", (500, 400))
    yield from set_up()
    for way in WAYS:
        seen[f"compiling {way.__name__}"] = yield from interrupt("bake", "Compiling", way)
    yield from bake_briefly()
    for operator, stage in (
        ("bake", "Simulating"),
        ("preview", "Simulating"),
        ("live", "Live"),
        ("takes", "Takes"),
    ):
        # The Director has read the scene by then, and goes on without the emitter.
        for way in WAYS[:-1] if operator == "takes" else WAYS:
            seen[f"{operator} {way.__name__}"] = yield from interrupt(operator, stage, way)


run(work)
