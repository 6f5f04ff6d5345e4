"""Shows a character's ragdoll, adjusts it and resets it in a Blender window, for test_ragdoll_window.py."""

import bpy
from hands import area, installed, press_button, run, screenshot, select, set_panels, show_tab
from mathutils import Euler

api = installed("hanibal_addon.api")
batches = installed("hanibal_addon.ui.overlays.viewport_overlay").batches


def show_only_ragdoll():
    panel = bpy.types.HANIBAL_PT_ragdoll
    bpy.utils.unregister_class(panel)
    panel.bl_parent_id, panel.bl_options = "", set()
    bpy.utils.register_class(panel)
    shown = installed("hanibal_addon.registration")._CLASSES
    names = [cls.__name__.removeprefix("HANIBAL_PT_") for cls in shown if hasattr(cls, "bl_category")]
    yield from set_panels(hidden=[each for each in names if each != "ragdoll"])
    yield from show_tab()


def drawn():
    return sum(isinstance(name, tuple) and name[0] == "ragdoll" for name in batches)


def work(seen):
    man = bpy.data.objects["Man"]
    for obj in bpy.context.view_layer.objects:
        obj.hide_set(man not in (obj, obj.parent) or (obj.type == "ARMATURE" and obj != man))
    man.location, settings = (0, 0, 0), man.hanibal.character.ragdoll
    view = area().spaces.active.region_3d
    view.view_perspective, view.view_location, view.view_distance = "PERSP", (0, 0.1, 0.9), 3.0
    view.view_rotation = Euler((1.45, 0, 0.8)).to_quaternion()
    select(man.name)
    yield from show_only_ragdoll()
    yield from screenshot("ragdoll-1-unmeasured")
    yield from press_button("hanibal.find_ragdoll")
    settings.active_part = 7
    area().tag_redraw()
    yield from screenshot("ragdoll-2-thigh")
    seen["parts"], seen["drawn"] = len(settings.parts), drawn()
    settings.active_part = 8
    settings.parts[8].thickness, settings.parts[8].use_bend = 1.6, True
    area().tag_redraw()
    yield from screenshot("ragdoll-3-changed")
    yield from press_button("hanibal.reset_ragdoll", across=200)
    seen["thickness"] = settings.parts[8].thickness
    settings.use_overlay = False
    area().tag_redraw()
    yield from screenshot("ragdoll-4-hidden")
    seen["hidden"] = drawn()


run(work)
