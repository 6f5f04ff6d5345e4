"""Builds a street with traffic by clicks, and notes what it sees for test_street_window.py."""

import bpy
from hands import (
    RIGHT,
    area,
    click,
    find_button,
    installed,
    run,
    screenshot,
    select,
    set_panels,
    show_tab,
    until,
    until_refreshed,
    xdotool,
)
from mathutils import Euler

api = installed("hanibal_addon.api")
problems = installed("hanibal_addon.ui.common.problems").listed
status = installed("hanibal_addon.ui.common.jobs").status

ROAD, LIGHTS, CROSSING, STOP, CARS, BUSES = "134567"  # by their places in the menu
BAKE_IN_HEADER = 410, 13


def choose(menu, key, cursor=(0, 0, 0)):
    """Opens the Traffic menu, and presses an entry's number."""
    bpy.context.scene.cursor.location = cursor
    yield from click(menu)
    yield from xdotool("key", key, pause=1)
    yield from until_refreshed()


def roles():
    return sorted(obj.hanibal.role for obj in bpy.data.objects if obj.is_property_set("hanibal"))


def work(seen):
    yield 2
    bpy.data.batch_remove([*bpy.data.objects, *bpy.data.node_groups])
    bpy.context.scene.frame_end = 48
    view = area().spaces.active.region_3d
    view.view_perspective, view.view_location, view.view_distance = "PERSP", (8, 0, 0), 62
    view.view_rotation = Euler((0.8, 0, 0.3)).to_quaternion()
    yield from show_tab()
    menu = RIGHT, (yield from find_button("hanibal.add_vehicle("))[1]
    yield from choose(menu, ROAD)
    yield from choose(menu, ROAD)
    yield from choose(menu, LIGHTS)
    yield from choose(menu, CROSSING, (-11, 0, 0))
    yield from choose(menu, CARS)
    yield from choose(menu, BUSES)
    yield from choose(menu, STOP, (25, -2, 0))
    seen["roles"], seen["problems"] = roles(), [problem.text for problem in problems]
    yield from set_panels(hidden=["add"])
    for name in ("Road", "Traffic light.002", "Crossing", "Bus stop", "Cars"):
        select(name)
        yield from until_refreshed()
        yield from screenshot(f"street-{name}")
    yield from click(BAKE_IN_HEADER, "HEADER")
    yield from until(lambda: api.agents() and not status.job)
    yield from until_refreshed()
    yield from screenshot("street-baked")
    seen["agents"] = sorted({agent.name.rpartition(" ")[0] for agent in api.agents()})
    seen["lit"] = [obj["hanibal_green"] for obj in bpy.data.objects if "hanibal_green" in obj]


run(work)
