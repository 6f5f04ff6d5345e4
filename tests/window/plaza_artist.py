"""Builds a plaza for a downloaded character, starts a panic and gives a note, for test_plaza_window.py.

The script models, imports and selects. Whatever is Hanibal's is done with the mouse and keyboard.
"""

import bpy
from bpy_extras.view3d_utils import location_3d_to_region_2d
from furniture import BENCH, CHAIR, TABLE, piece
from hands import (
    LEFT,
    OUTPUT,
    RIGHT,
    area,
    click,
    find_button,
    installed,
    point_at,
    press_button,
    region,
    run,
    screenshot,
    select,
    show_tab,
    until,
    until_refreshed,
    window,
    xdotool,
)
from mathutils import Euler

api, status = installed("hanibal_addon.api"), installed("hanibal_addon.ui.common.jobs").status
problems = installed("hanibal_addon.ui.common.problems").listed

CHARACTER = OUTPUT.parents[2] / "shared" / "data" / "skeletons" / "rocketbox_man.fbx"
PLACE_MENU, PEOPLE, BAKE_IN_HEADER = (RIGHT, 126), (RIGHT, 268), (410, 13)
FRAME_IN_TIMELINE = (1068, 14)
DIRECTION_PANEL = (LEFT, 168)  # while an agent is selected
PLACE_ENTRIES = {"queue": 222, "chat": 244, "spot": 265}
FRAMES = range(1, 251, 10)
BONES = {
    "pelvis": "Bip01 Pelvis",
    "head": "Bip01 Head",
    "left_hand": "Bip01 L Hand",
    "right_hand": "Bip01 R Hand",
}


def model_the_set():
    bpy.ops.import_scene.fbx(filepath=str(CHARACTER))
    bpy.ops.mesh.primitive_plane_add(size=2)
    bpy.context.object.name, bpy.context.object.scale = "Floor", (11, 8, 1)
    piece("Kiosk", [((0, 0, 1.2), (2, 3, 2.4))], -7, -3)
    piece("Bench", BENCH, -4, 5)
    piece("Bench", BENCH, -0.5, 5)
    piece("Table", TABLE, 5, 4)
    piece("Chair", CHAIR, 4.2, 4, 1.57)
    piece("Chair", CHAIR, 5.8, 4, -1.57)
    area().spaces.active.shading.color_type = "RANDOM"  # Without his textures, the man is black.
    view = area().spaces.active.region_3d
    view.view_perspective, view.view_location, view.view_distance = "PERSP", (2.5, -1, 0), 25
    view.view_rotation = Euler((0.95, 0, 0)).to_quaternion()
    bpy.ops.ed.undo_push()


def select_all(*names):
    select(names[0])
    for name in names:
        bpy.data.objects[name].select_set(True)


def put_cursor(x, y):
    view = region("WINDOW")
    across, up = location_3d_to_region_2d(view, area().spaces.active.region_3d, (x, y, 0))
    yield from point_at("WINDOW", (across, view.height - up))
    for words in (("keydown", "shift"), ("click", 3), ("keyup", "shift")):
        yield from xdotool(*words)


def add_place(kind, x, y):
    yield from put_cursor(x, y)
    yield from click(PLACE_MENU)
    yield from click((RIGHT, PLACE_ENTRIES[kind]))
    yield from until_refreshed()
    yield from screenshot(f"plaza-2-{kind}")


def go_to_frame(frame):
    yield from type_number(frame, FRAME_IN_TIMELINE, "HEADER", "TIMELINE")


def bake():
    yield from click(BAKE_IN_HEADER, "HEADER")
    yield from until(lambda: status.job)
    yield from until(lambda: not status.job)
    yield from until_refreshed()


def type_number(number, offset, kind="UI", ui_type="VIEW_3D"):
    yield from point_at(kind, offset, ui_type)
    yield from xdotool("key", "Return")
    yield from xdotool("type", number)
    yield from xdotool("key", "Return")


def reports():
    """All that the status bar has said, from the Info editor."""
    editor = area("PROPERTIES")
    editor.ui_type = "INFO"
    yield 0.5
    with bpy.context.temp_override(window=window(), area=editor, region=region("WINDOW", "INFO")):
        bpy.ops.info.select_all(action="SELECT")
        bpy.ops.info.report_copy()
    editor.ui_type = "PROPERTIES"
    return bpy.context.window_manager.clipboard


def evaluated():
    """By frame and agent: whether it shows, its heading, and where some of its bones are."""
    scene, found = window().scene, {key: [] for key in ("shown", "heading", *BONES)}
    rigs = [next(obj for obj in top.children if obj.pose) for top in api.agents()]
    for frame in FRAMES:
        scene.frame_set(frame)
        found["shown"].append([not any(obj.hide_render for obj in rig.children) for rig in rigs])
        found["heading"].append([top.matrix_world.to_euler().z for top in api.agents()])
        for key, bone in BONES.items():
            found[key].append([(rig.matrix_world @ rig.pose.bones[bone].head)[:] for rig in rigs])
    recording = api.recording()
    found["clip"] = [[recording.clip_names[clip] for clip in recording.clip[frame - 1]] for frame in FRAMES]
    return found | {"problems": [problem.text for problem in problems]}


def build_the_plaza(seen):
    select_all("Bench", "Bench.001", "Table", "Chair", "Chair.001")
    yield from press_button("hanibal.add_seats")
    yield from screenshot("plaza-1-seats")
    for kind, x, y in (("queue", -5.4, -3), ("chat", 2, 0.5), ("spot", 6, -4)):
        yield from add_place(kind, x, y)
    # A lone spot may well stay empty in so short a shot.
    yield from type_number(1, (yield from find_button("in_use", RIGHT)))
    select_all("Floor", "m022_hipoly_81_bones")
    yield from type_number(25, PEOPLE)
    yield from press_button("hanibal.populate")
    yield from until(lambda: "Citizens" in bpy.data.objects)
    yield from screenshot("plaza-3-populated")
    seen["reports"] = yield from reports()
    yield from bake()
    seen["places"] = {name: bpy.data.objects[name].location[:2] for name in ("Queue", "Chat", "Spot")}
    seen["cast"], seen["plaza"] = api.recording().character_names, evaluated()


def start_a_panic(seen):
    yield from go_to_frame(100)
    yield from screenshot("plaza-4-baked")
    yield from put_cursor(0, -1)
    yield from press_button("hanibal.add_control")
    yield from until_refreshed()
    yield from screenshot("plaza-5-alarm")
    yield from bake()
    seen["panic"] = evaluated()
    yield from go_to_frame(190)
    yield from screenshot("plaza-6-panic")


def give_a_note(seen):
    yield from go_to_frame(11)
    walkers = [index for index, clip in enumerate(seen["panic"]["clip"][1]) if clip == "Walk"]
    seen["chosen"] = walkers[:3]
    select_all(*(api.agents()[index].children_recursive[-1].name for index in seen["chosen"]))
    area().tag_redraw()
    yield from screenshot("plaza-7-selected")
    yield from click(DIRECTION_PANEL)
    yield from press_button("hanibal.add_cue", given="kind='PLAY'")
    yield from bake()
    seen["note"] = evaluated()
    yield from go_to_frame(85)
    yield from screenshot("plaza-8-note")


def work(seen):
    yield 2
    bpy.ops.wm.read_homefile(use_empty=True, use_splash=False)
    yield 1
    with bpy.context.temp_override(window=window(), area=area(), region=region("WINDOW")):
        model_the_set()
    yield from point_at("WINDOW", (300, 300))
    yield from xdotool("key", "n", pause=1)
    yield from show_tab()
    yield from build_the_plaza(seen)
    yield from start_a_panic(seen)
    yield from give_a_note(seen)


run(work)
