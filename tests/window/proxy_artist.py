"""Clicks, boxes and plays a crowd that has a viewport proxy, for test_proxy_window.py."""

import bpy
from bpy_extras.view3d_utils import location_3d_to_region_2d
from hands import (
    OUTPUT,
    area,
    click,
    installed,
    point_at,
    press_button,
    region,
    run,
    screenshot,
    set_panels,
    show_tab,
    until_refreshed,
    window,
    xdotool,
)
from mathutils import Euler, Vector

api = installed("hanibal_addon.api")


def spot(number, height):
    """Where a point above an agent's feet is in the viewport, from its top left."""
    canvas, feet = region("WINDOW"), bpy.data.objects[f"Row {number:04}"].matrix_world.translation
    x, y = location_3d_to_region_2d(canvas, canvas.data, feet + Vector((0, 0, height)))
    return Vector((x, canvas.height - y))


def state():
    """The numbers of the real agents and of the selected ones, and how many the proxy draws."""
    depsgraph = window().view_layer.depsgraph
    drawn = [
        (item.is_instance, item.object.name)
        for item in depsgraph.object_instances
        if item.object.type == "MESH"
    ]
    real = {int(name[4:8]) for is_instance, name in drawn if not is_instance and name.startswith("Row 0")}
    selected = {obj.name[4:8].lstrip("0") for obj in window().view_layer.objects.selected}
    return [sorted(real), " ".join(sorted(selected)), sum(is_instance for is_instance, _ in drawn)]


def set_up():
    api.clear()
    bpy.data.batch_remove([obj for obj in bpy.data.objects if not obj.name.startswith("Man")])
    bpy.data.batch_remove([tree for tree in bpy.data.node_groups if tree.bl_idname == "HanibalBrain"])
    scene, man = bpy.context.scene, bpy.data.objects["Man"]
    scene.frame_end, scene.hanibal.preroll, scene.use_preview_range = 40, 0, False
    points = [(0, 1.5 * number) for number in range(6)]
    api.add_emitter(points, character=man, goal=api.add_target((90, 4, 0)), heading=0, name="Row")
    api.set_output(proxy="ON")
    api.bake()
    scene.frame_set(30)
    view = region("WINDOW").data
    view.view_perspective, view.view_location, view.view_distance = "PERSP", (1, 5, 1), 11
    view.view_rotation = Euler((1.4, 0, 1.3)).to_quaternion()
    bpy.ops.ed.undo_push()


def work(seen):
    yield 2
    yield from set_panels(opened=["output"], hidden=["add", "object", "debugger"])
    yield from show_tab()
    with bpy.context.temp_override(window=window(), area=area()):
        set_up()
    yield from screenshot("proxy-1-baked")
    seen["baked"] = state()

    yield from click(spot(2, 1.2), "WINDOW")
    yield from until_refreshed()
    yield from screenshot("proxy-2-clicked")
    seen["clicked"], seen["active"] = state(), window().view_layer.objects.active.type
    seen["shows bones"] = window().view_layer.objects.active.show_in_front
    yield from point_at("WINDOW", spot(4, 1.2))
    for words in (("keydown", "shift"), ("click", 1), ("keyup", "shift")):
        yield from xdotool(*words, pause=0.5)
    seen["added"] = state()
    for _ in range(2):  # One step is Blender's own selection of the proxy.
        yield from xdotool("key", "ctrl+z", pause=0.8)
    seen["undone"] = state()

    yield from point_at("WINDOW", spot(5, 1.5) - Vector((30, 0)))
    yield from xdotool("mousedown", 1)
    yield from point_at("WINDOW", spot(6, 1.0) + Vector((30, 0)))
    yield from xdotool("mouseup", 1, pause=0.8)
    seen["boxed"] = state()
    yield from screenshot("proxy-3-boxed")

    handlers, updates = installed("hanibal_addon.ui.bake.proxy_handlers"), []
    update_proxy = handlers.update_proxy
    handlers.update_proxy = lambda *arguments: updates.append(1) or update_proxy(*arguments)
    yield from xdotool("key", "space", pause=2.5)
    seen["playing"] = [window().screen.is_animation_playing, *state()]
    yield from xdotool("key", "Escape")
    yield from point_at("WINDOW", (60, 12), "TIMELINE")
    yield from xdotool("mousedown", 1)
    for across in range(80, 200, 15):
        yield from point_at("WINDOW", (across, 12), "TIMELINE", pause=0.05)
    yield from xdotool("mouseup", 1)
    seen["scrubbed"], seen["updates"] = state(), [len(updates), bpy.context.scene.frame_current]
    bpy.ops.wm.save_as_mainfile(filepath=str(OUTPUT / "proxy.blend"))
    yield 0.5
    seen["saved"] = state()

    outliner = region("WINDOW", "OUTLINER")
    yield from click((outliner.width // 2, 193), "WINDOW", "OUTLINER")
    yield 1
    seen["outliner"] = state()
    yield from screenshot("proxy-4-outliner")

    api.agents()
    yield from screenshot("proxy-5-real")
    seen["asked"] = state()
    yield from press_button("hanibal.use_proxy")
    seen["back"] = state()


run(work)
