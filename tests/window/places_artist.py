"""Makes places of furniture in a Blender window, and notes what it sees for test_places_window.py."""

import bpy
from furniture import BENCH, CHAIR, PICNIC, TABLE, piece
from hands import (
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
    until_refreshed,
    window,
)
from mathutils import Euler

api = installed("hanibal_addon.api")
shown_places = installed("hanibal_addon.ui.overlays.place_marks").shown_places
problems = installed("hanibal_addon.ui.common.problems").listed


def build():
    bpy.data.batch_remove([*bpy.data.objects, *bpy.data.node_groups])
    piece("Bench", BENCH, -3.2, 2.5, 0.3)
    cafe = [piece("Table", TABLE, 0, 2.5), piece("Picnic table", PICNIC, 3, 2.5, -0.2)]
    api.add_seats([*cafe, piece("Chair", CHAIR, -0.7, 2.5, 1.57), piece("Chair", CHAIR, 0.7, 2.5, -1.57)])
    api.add_place("queue", curve=[(-2.5, -1.5), (0.5, -1.5), (2, -2.5)], name="Till")
    api.add_place("chat", [(3.5, -0.5)])
    api.add_place("spot", [(-0.5, 0.4), (0.4, 0.4)], heading=-90)
    view = area().spaces.active.region_3d
    view.view_perspective, view.view_location, view.view_distance = "PERSP", (1.5, 0.3, 0), 12.5
    view.view_rotation = Euler((0.9, 0, 0.1)).to_quaternion()
    bpy.ops.ed.undo_push()


def notes():
    return {name: marks.note for name, marks in shown_places.items()}


def work(seen):
    yield 2
    with bpy.context.temp_override(window=window(), area=area(), region=region("WINDOW")):
        build()
    yield from show_tab()
    select("Bench")
    yield from press_button("hanibal.add_seats")
    yield from until_refreshed()
    yield from screenshot("places-1-add")
    yield from set_panels(hidden=["add"])
    select("Till")
    for _ in range(2):
        yield from press_button("hanibal.add_slot")
    yield from screenshot("places-2-counter")
    for name in ("Till", "Table", "Bench"):
        select(name)
        yield from until_refreshed()
        yield from screenshot(f"places-3-{name}")
    seen["notes"] = notes()

    bpy.data.objects["Bench"].scale = (0.1, 0.1, 0.1)
    yield from until_refreshed()
    seen["at fault"] = [problem.object for problem in problems]
    yield from screenshot("places-4-fault")
    bpy.data.objects["Bench"].scale = (1, 1, 1)
    yield from until_refreshed()
    yield from press_button("hanibal.convert_seats", RIGHT)
    seen["slots"] = len(bpy.data.objects["Bench"].children)


run(work)
