"""Corrects a slot, reads a clip folder and previews a clip in a Blender window, for test_clips_window.py."""

import shutil

import bpy
from hands import (
    OUTPUT,
    area,
    installed,
    point_at,
    press_button,
    run,
    screenshot,
    select,
    set_panels,
    show_tab,
    until,
    xdotool,
)
from mathutils import Euler

api = installed("hanibal_addon.api")
status = installed("hanibal_addon.ui.common.jobs").status
catalogue = installed("hanibal_addon.characters.clip_folder.catalogue").catalogue
operators = installed("hanibal_addon.ui.characters.clip_operators")


def look_at(character):
    character.location = (0, 0, 0)
    view = area().spaces.active.region_3d
    view.view_perspective, view.view_location, view.view_distance = "PERSP", (0.4, 0.2, 0.9), 4
    view.view_rotation = Euler((1.4, 0, 0.6)).to_quaternion()
    select(character.name)


def show_only(name):
    """Puts a character's panel at the top of the sidebar."""
    panel = getattr(bpy.types, f"HANIBAL_PT_{name}")
    bpy.utils.unregister_class(panel)
    panel.bl_parent_id, panel.bl_options = "", set()
    bpy.utils.register_class(panel)
    shown = installed("hanibal_addon.registration")._CLASSES
    names = [cls.__name__.removeprefix("HANIBAL_PT_") for cls in shown if hasattr(cls, "bl_category")]
    yield from set_panels(hidden=[each for each in names if each != name])


def pose_of(rig):
    return [round(value, 6) for bone in rig.pose.bones for row in bone.matrix for value in row]


def correct_slots(seen, man):
    yield from show_only("bone_slots")
    yield from show_tab()
    yield from press_button("hanibal.pick_slot", across=125, given='slot="head"')
    yield from press_button("hanibal.choose_bone")
    yield from xdotool("type", "neck")
    yield from screenshot("clips-1-bone-search")
    yield from xdotool("key", "Return", pause=1)
    seen["head"] = api.bone_slots(man)["head"]
    bpy.ops.hanibal.pick_slot(slot="leftLowerArm")
    bpy.ops.hanibal.fill_slot(using="EMPTY")
    bpy.ops.hanibal.pick_slot(slot="hips")
    yield from screenshot("clips-2-unmapped")
    bpy.ops.hanibal.fill_slot(using="ALL_FOUND")


def read_folder(seen):
    shutil.rmtree(folder := OUTPUT / "clips", ignore_errors=True)
    folder.mkdir()
    shutil.copy(bpy.data.filepath, folder / "people.blend")
    (folder / "broken.fbx").write_text("Kaydara")
    yield from show_only("clip_library")
    bpy.context.preferences.addons["bl_ext.user_default.hanibal"].preferences.clip_folder = str(folder)
    yield from until(lambda: status.progress and status.progress.is_waiting)
    yield from screenshot("clips-3-reading")
    yield from xdotool("key", "Escape")
    seen["stopped"] = status.job is None and not catalogue().clips
    yield from press_button("hanibal.read_clip_folder", across=238)
    yield from until(lambda: not status.job)
    known = catalogue()
    seen["files"], seen["skipped"] = sorted({clip.file for clip in known.clips}), list(known.faults)


def preview(seen, man):
    bpy.context.window_manager.hanibal_browsing.search, before = "run", pose_of(man)
    yield from press_button("hanibal.preview_clip")
    yield from until(operators.is_playing)
    first = pose_of(man)
    yield from screenshot("clips-4-preview")
    seen["moves"] = before != pose_of(man) != first
    yield from xdotool("key", "Down", pause=1)
    seen["goes_on"] = operators.is_playing() and bpy.context.window_manager.hanibal_browsing.active_clip
    yield from point_at("WINDOW", (100, 300))
    yield from xdotool("key", "Escape")
    seen["restored"] = pose_of(man) == before and not operators.is_playing()
    bpy.context.window_manager.hanibal_browsing.search = "cower"
    yield from press_button("hanibal.preview_clip")
    yield from press_button("hanibal.add_clip", across=170)
    yield 1
    seen["added"] = "Cower" in man.hanibal.character.clips and pose_of(man) == before


def work(seen):
    yield 2
    bpy.data.batch_remove(list(bpy.data.objects))
    look_at(man := api.add_character(api.add_built_in("man")))
    bpy.ops.ed.undo_push()
    yield from correct_slots(seen, man)
    yield from read_folder(seen)
    yield from preview(seen, man)
    bpy.data.batch_remove(list(bpy.data.objects))
    look_at(api.add_character(api.add_built_in("horse")))
    yield from show_only("bone_slots")
    yield from screenshot("clips-5-quadruped")


run(work)
