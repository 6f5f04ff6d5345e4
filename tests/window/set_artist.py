"""Builds a set of two storeys in a Blender window, and notes what it sees for test_set_window.py."""

import bpy
from hands import (
    LEFT,
    RIGHT,
    area,
    installed,
    press_button,
    region,
    run,
    screenshot,
    select,
    set_panels,
    show_tab,
    until,
    window,
)
from mathutils import Euler

api = installed("hanibal_addon.api")
status = installed("hanibal_addon.ui.common.jobs").status


def box(name, location, scale):
    bpy.ops.mesh.primitive_cube_add(location=location)
    obj = bpy.context.view_layer.objects.active
    obj.name, obj.scale = name, scale
    return obj


def build():
    bpy.data.batch_remove([*bpy.data.objects, *bpy.data.node_groups])
    bpy.context.scene.frame_end, bpy.context.scene.hanibal.preroll = 100, 0
    bpy.ops.mesh.primitive_grid_add(x_subdivisions=40, y_subdivisions=40, size=24)
    hill = api.add_ground(bpy.context.view_layer.objects.active)
    hill.name = "Hill"
    for vertex in hill.data.vertices:
        vertex.co.z = 2 * 0.9 ** ((vertex.co.x - 7) ** 2 + (vertex.co.y + 7) ** 2)
    api.add_ground(box("Deck", (2, 6, 2.9), (4, 2, 0.1)))
    steps = api.add_ground(box("Stairs", (-2.15, 6, 2.7), (0.15, 1, 0.1))).modifiers.new("Steps", "ARRAY")
    steps.count, steps.relative_offset_displace = 14, (-1, 0, -1)
    api.add_obstacle(box("Wall", (-2, -4, 1), (0.15, 5, 1)))
    api.add_obstacle(box("Gate", (0, 1, 1), (1.8, 0.1, 1)), opens=40)
    api.add_hero(box("Cart", (-6, 1, 0.5), (0.5, 0.5, 0.5)))
    api.add_area([(-12, -11.5), (12, -11.5), (12, -9.5), (-12, -9.5)], 4)
    exits = [api.add_target(place, remove=True, name="Exit") for place in ((10, -9, 0), (11, 6, 0))]
    lookout = api.add_target((4, 6, 3), next=exits, wait=(1, 3), name="Lookout")
    square = [(-10, -6), (-6, -6), (-6, -2), (-10, -2)]
    api.add_emitter(polygon=square, count=12, goal=[lookout, exits[0]], friends=0.4, name="Visitors")
    view = area().spaces.active.region_3d
    view.view_perspective, view.view_location, view.view_distance = "PERSP", (3, -1, 0), 36
    view.view_rotation = Euler((0.95, 0, -0.35)).to_quaternion()
    bpy.ops.ed.undo_push()


def press(operator, across=LEFT, given=""):
    yield from press_button(operator, across, given)
    yield from until(lambda: not status.job)
    yield 0.5


def guides():
    home = bpy.data.collections.get("Hanibal Guides")
    return sorted(home.objects.keys()) if home else []


def work(seen):
    yield 2
    with bpy.context.temp_override(window=window(), area=area(), region=region("WINDOW")):
        build()
    yield from set_panels(opened=["routes"], hidden=["add"])
    yield from show_tab()
    select("Visitors")
    yield from press("hanibal.show_routes", RIGHT)
    seen["shown"] = {"guides": guides(), "is_stale": status.is_check_stale}
    yield from screenshot("set-1-routes")
    for name in ("Lookout", "Gate", "Cart", "Hill", "Area"):
        select(name)
        yield from screenshot(f"set-2-{name}")

    bpy.data.objects["Stairs"].location.x -= 1.5
    yield from until(lambda: status.is_check_stale)
    yield from screenshot("set-3-stale")
    yield from press("hanibal.bake")
    yield from until(lambda: not status.is_check_stale)
    seen["stopped"] = {"guides": guides(), "agents": len(api.agents())}
    yield from screenshot("set-4-problem")
    yield from press_button("hanibal.select_at_fault")
    seen["selected"] = bpy.context.view_layer.objects.active.name
    yield from press("hanibal.bake", given="anyway")
    seen["anyway"] = len(api.agents())

    bpy.data.objects["Stairs"].location.x += 1.5
    yield from press("hanibal.check_routes")
    yield from press("hanibal.hide_routes", RIGHT)
    seen["hidden"] = guides()


run(work)
