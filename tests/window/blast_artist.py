"""Sets off a blast in the street with the mouse and keyboard, and adds a panic, for test_blast_window.py."""

import bpy
from hands import (
    RIGHT,
    area,
    click,
    find_button,
    installed,
    press_button,
    run,
    screenshot,
    set_panels,
    show_tab,
    until,
    until_refreshed,
    window,
    xdotool,
)

api, status = installed("hanibal_addon.api"), installed("hanibal_addon.ui.common.jobs").status
problems = installed("hanibal_addon.ui.common.problems").listed

BAKE_IN_HEADER = (410, 13)
FRAME, LAST, CENTRE = 12, 120, (0, 0.5, 0)


def bake():
    """Returns where each agent's head is as the blast goes off, and at the end."""
    yield from click(BAKE_IN_HEADER, "HEADER")
    yield from until(lambda: status.job)
    yield from until(lambda: not status.job)
    yield from until_refreshed()
    rigs, heads = [next(obj for obj in top.children_recursive if obj.pose) for top in api.agents()], []
    for frame in (FRAME, LAST):
        window().scene.frame_set(frame)
        heads.append([(rig.matrix_world @ rig.pose.bones["head"].head)[:] for rig in rigs])
    recording = api.recording()
    return {
        "heads": heads,
        "feet": recording.position[FRAME - 2].tolist(),
        "is_there": (recording.alive[FRAME - 2] & recording.alive[-1]).tolist(),
        "problems": [problem.text for problem in problems],
    }


def work(seen):
    yield 2
    scene = window().scene
    scene.frame_end, scene.cursor.location, scene.hanibal.density = LAST, CENTRE, 0.4
    scene.frame_set(FRAME)
    yield from show_tab()
    yield from press_button("hanibal.add_control", RIGHT, "role='BLAST'")
    yield from until_refreshed()
    yield from set_panels(hidden=("add", "crowd_density"))
    yield from find_button("control.radius", RIGHT)
    for words in (("key", "Return"), ("type", "4"), ("key", "Return")):
        yield from xdotool(*words)
    yield from until_refreshed()
    yield from screenshot("blast-1-added")
    seen["plain"] = yield from bake()
    yield from screenshot("blast-2-baked")
    yield from press_button("hanibal.add_panic")
    yield from until_refreshed()
    seen["panic"] = yield from bake()
    area().tag_redraw()
    yield from screenshot("blast-3-panic")
    seen["children"] = [child.hanibal.role for child in bpy.data.objects["Blast"].children]


run(work)
