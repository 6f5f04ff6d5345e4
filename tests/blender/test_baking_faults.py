"""Kinds of fault that users have met in other crowd tools. Installing is in test_install.py."""

import bpy
import numpy as np
import pytest

from hanibal.hanibal_addon import api
from hanibal.hanibal_addon.blender import versions
from support import run_python
from support.blender import (
    STREET_BLEND,
    all_data,
    assert_plays_the_same,
    evaluated,
    go_to,
    joints,
    places,
    render,
    rig_of,
    save_and_reopen,
    what_plays,
)
from support.brains import brain_from
from support.shots import STEADY


def test_the_last_bake_does_not_leak_into_the_next(emitter, human, tmp_path):
    # A source that is itself animated, and a moving target, are at another pose on frame 100.
    versions.assign_action(human.animation_data_create(), bpy.data.actions["Run"])
    goal = emitter.hanibal.emitter.goal
    for frame, y in ((1, 0), (100, 3)):
        goal.location.y = y
        goal.keyframe_insert("location", frame=frame)
    first = api.bake().position
    played, data = what_plays(), all_data()
    go_to(100)
    save_and_reopen(tmp_path / "shot.blend")
    np.testing.assert_array_equal(api.bake().position, first)
    assert_plays_the_same(what_plays(), played)
    assert all_data() == data


def test_a_third_crowd_leaves_the_first_two_unchanged_and_no_orphans(emitter, human):
    api.add_emitter([(0, 100), (0, 101)], goal=api.add_target((9, 100, 0)), name="North")
    api.bake()
    played, names = what_plays(), [agent.name for agent in api.agents()]
    api.add_emitter([(0, -100)], character=human, goal=api.add_target((9, -100, 0)), name="Added")
    api.bake()
    now = what_plays()
    assert_plays_the_same({name: now[name] for name in played}, played)
    assert [agent.name for agent in api.agents()] == [*names, "Added 0001"]
    assert [data for data in bpy.data.user_map() if not data.users] == []


def test_the_set_up_survives_reopening(emitter, tmp_path):
    for name in ("Salute", "Bow"):
        clip = bpy.data.actions["Run"].copy()
        clip.name, clip.use_fake_user = name, False
    for name in ("Idle", "Walk", "Run"):
        bpy.data.actions[name].use_fake_user = False
    emitter.hanibal.emitter.brain = brain_from("Greeter", '[state.greet]\nclip = "Salute"')
    brain_from("Unused", '[state.bow]\nclip = "Bow"')
    before = all_data()
    for _ in range(2):
        save_and_reopen(tmp_path / "shot.blend")
    assert all_data() == before
    assert bpy.data.objects["West"].hanibal.format == bpy.context.scene.hanibal.format == 1
    api.bake()
    assert rig_of(api.agents()[0]).animation_data.nla_tracks[0].strips[0].action.name == "Salute (Man)"


def test_the_farm_plays_the_same_with_no_addon_and_scripts_off(emitter, tmp_path):
    api.bake()
    played = what_plays(range(1, 41))
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "shot.blend"))
    code = """
        import sys, bpy, numpy
        from support.blender import what_plays
        bpy.ops.wm.open_mainfile(filepath=sys.argv[1], use_scripts=False)
        assert not hasattr(bpy.types.Object, "hanibal")
        numpy.savez(sys.argv[2], **what_plays((40, 1, 20)))
    """
    run_python(code, tmp_path / "shot.blend", tmp_path / "farm.npz")
    expected = {name: pose for name, pose in played.items() if name.split()[-1] in ("40", "1", "20")}
    assert_plays_the_same(dict(np.load(tmp_path / "farm.npz")), expected)


@pytest.mark.long
def test_two_fresh_processes_give_identical_motion_and_looks(tmp_path):
    code = """
        import sys, bpy, numpy, hanibal
        from hanibal.hanibal_addon import api
        from support.blender import what_plays
        hanibal.register()
        try:
            bpy.ops.wm.open_mainfile(filepath=sys.argv[1])
            api.bake()
        finally:
            hanibal.unregister()
        scene = bpy.context.scene
        scene.render.resolution_percentage, scene.cycles.samples, scene.cycles.use_denoising = 15, 1, False
        scene.render.image_settings.file_format, scene.render.filepath = "BMP", sys.argv[2] + ".bmp"
        bpy.ops.render.render(write_still=True)
        numpy.savez(sys.argv[2], **what_plays())
    """
    for name in "12":
        run_python(code, STREET_BLEND, tmp_path / name, PYTHONHASHSEED=name)
    assert_plays_the_same(*(dict(np.load(tmp_path / f"{name}.npz")) for name in "12"))
    assert (tmp_path / "1.bmp").read_bytes() == (tmp_path / "2.bmp").read_bytes()


def test_the_heading_is_smooth_through_two_circles(scene):
    scene.frame_end = 650
    circling = '[state.s]\nperform = "seek(vector(3 * cos(time / 2), 3 * sin(time / 2), 0), 1.4)"'
    api.add_emitter([(3, -1)], brain=brain_from("Circling", circling), heading=90)
    api.bake()
    (agent,) = api.agents()
    facing = []
    for frame in np.arange(1, 650, 0.25):
        go_to(frame)
        facing.append(complex(*evaluated(agent).matrix_world.col[0][:2]))
    turns = np.degrees(np.angle(np.divide(facing[1:], facing[:-1])))
    assert turns.sum() > 720
    assert np.abs(turns).max() < 1


@pytest.mark.many_cases
@pytest.mark.parametrize(("shutter_position", "shutter"), [("CENTER", 1), ("START", 0.65), ("END", 0.65)])
def test_no_blur_streaks_when_agents_die_are_born_and_wrap_round(
    human, scene, tmp_path, shutter_position, shutter
):
    scene.frame_end = 30
    dies = '[state.s]\nperform = "if time > 0.35: remove()"'
    api.add_emitter([(-6, 3)], brain=brain_from("Dies", dies), character=human)
    api.add_emitter([(6, 3)], brain="idle", character=human, start_frame=11)
    api.add_emitter([(0, 3)], brain="idle", character=human)
    scene.hanibal.preroll = 8.5
    goal = api.add_target((6, -2, 0), radius=0.5, respawn=True)
    api.add_emitter([(-5.5, -2)], character=human, goal=goal, properties={"speed": 1.3} | STEADY)
    human.children[0].hide_render = True
    recording = api.bake()
    assert recording.alive[9:11, :2].tolist() == [[True, False], [False, True]]
    gone, back = np.flatnonzero(np.diff(recording.alive[:, 3].astype(int)))

    bpy.ops.object.camera_add(location=(0, 0, 20))
    scene.camera = bpy.context.object
    scene.camera.data.type, scene.camera.data.ortho_scale = "ORTHO", 16
    scene.render.resolution_x, scene.render.resolution_y = 160, 80
    scene.render.use_motion_blur, scene.render.motion_blur_shutter = True, shutter
    scene.render.motion_blur_position = shutter_position
    pixels = np.stack(np.meshgrid(np.arange(160) - 79.5, np.arange(80) - 39.5), axis=2) / 10
    for row in sorted({9, 10, gone, gone + 1, back, back + 1}):
        coverage = render(row + 1, tmp_path / "frame.png")
        near = (
            np.linalg.norm(pixels[:, :, None] - recording.position[row, recording.alive[row], :2], axis=3)
            < 0.8
        )
        assert coverage[~near.any(axis=2)].max() == 0, f"a streak on frame {row + 1}"
        assert (coverage[:, :, None] * near).max(axis=(0, 1)).min() > 0.9, f"a ghost on frame {row + 1}"

    # The bystander is the same object throughout, and only breathes.
    bystander = rig_of(api.agents()[2])
    assert np.abs(np.diff(joints([bystander], range(8, 14)), axis=0)).max() < 0.01
    assert np.ptp(places([bystander], range(8, 14)), axis=0).max() == 0
