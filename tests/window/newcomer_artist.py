"""From a new file to a walking crowd in three clicks, and on to another character."""

import bpy
from hands import (
    LEFT,
    RIGHT,
    click,
    installed,
    press_button,
    run,
    screenshot,
    show_tab,
    until,
    until_refreshed,
    window,
    xdotool,
)

api, status = installed("hanibal_addon.api"), installed("hanibal_addon.ui.common.jobs").status
SETUPS, FIRST_SETUP, BUILT_IN = (LEFT, 50), (LEFT, 80), (RIGHT, 80)


def baked(picture):
    """Its agents, how many of them are under way, their characters, and whether it seems out of date."""
    yield from press_button("hanibal.bake")
    yield from until(lambda: status.job)
    yield from until(lambda: not status.job)
    places = []
    for frame in (100, 112):
        window().scene.frame_set(frame)
        places.append([agent.matrix_world.translation.copy() for agent in api.agents()])
    yield from until_refreshed()
    yield from screenshot(picture)
    moving = sum((end - start).length > 0.2 for start, end in zip(*places, strict=True))
    return [len(api.agents()), moving, list(api.recording().character_names), status.is_bake_stale]


def work(seen):
    yield 2
    bpy.ops.wm.read_homefile(use_splash=False)
    yield 1
    next(area for area in window().screen.areas if area.type == "VIEW_3D").spaces.active.show_region_ui = True
    yield 1
    yield from show_tab()
    yield from click(SETUPS)
    yield from screenshot("newcomer-1-menu")
    yield from click(FIRST_SETUP)
    yield from until(lambda: "Street" in bpy.data.collections)
    yield from screenshot("newcomer-2-added")
    seen["street"] = yield from baked("newcomer-3-baked")

    yield from click(BUILT_IN)
    yield from xdotool("key", "k")
    yield from until(lambda: "Red Knight" in bpy.data.objects)
    yield from press_button("hanibal.swap_character", RIGHT)
    yield from screenshot("newcomer-4-swapped")
    # The character's panels push Bake below the window, so the artist scrolls.
    yield from xdotool("click", "--repeat", 10, 5)
    seen["knights"] = yield from baked("newcomer-5-knights")


run(work)
