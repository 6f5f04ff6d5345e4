"""The ways in which crowd tools are known to spoil a character."""

import bpy
import numpy as np
import pytest
from mathutils import Euler, Matrix

from hanibal.hanibal_addon import api
from hanibal.hanibal_addon.blender import versions
from support.blender import add_cube, all_data, evaluated, go_to, joints, places, rig_of, world_vertices
from support.cast import FEET
from support.rigs import (
    HIPS,
    WALK_FRAMES,
    WALK_SPEED,
    add_to,
    bake_with,
    bird,
    carried,
    curves_in,
    fingerprint,
    in_centimetres,
    keyed,
    marching,
    period_of,
    play,
    raw_human,
    retime,
    set_keys,
    skin_of,
    speed_of,
)


@pytest.mark.parametrize("is_body_a_child", [True, False])
def test_rig_body_and_hat_land_together(scene, is_body_a_child):
    rig = raw_human()
    body, hat = rig.children[0], add_cube((0, 0, 0), scale=(0.1, 0.1, 0.02))
    hat.parent, hat.parent_type, hat.parent_bone, hat.location = rig, "BONE", "head", (0, 0.05, 0)
    rig.location, rig.rotation_euler.z = (30, -12, 4), 2.0
    if not is_body_a_child:
        body.parent, body.matrix_basis = None, rig.matrix_basis
    agents = bake_with(api.add_character(hat), marching(1.3), count=3)
    for frame in (1, 37, 80):
        go_to(frame)
        for agent in agents:
            own = evaluated(rig_of(agent))
            body, hat = sorted(rig_of(agent).children, key=lambda part: part.parent_type == "BONE")
            crown = own.matrix_world @ own.pose.bones["head"].matrix @ Matrix.Translation((0, 0.24, 0))
            np.testing.assert_allclose(world_vertices(hat).mean(axis=0), crown.translation, atol=0.002)
            skin = world_vertices(body)
            assert np.linalg.norm(skin[skin[:, 2].argmax()] - crown.translation) < 0.08
            assert np.linalg.norm(skin.mean(axis=0)[:2] - evaluated(agent).matrix_world.translation.xy) < 0.15
            assert skin[:, 2].min() == pytest.approx(0, abs=0.02)


@pytest.mark.parametrize("channel", [(HIPS, 2, 1), ("location", 1, -1)], ids=["hips", "object"])
def test_a_travelling_run_goes_on_and_keeps_its_surge(scene, channel):
    rig, run, (path, index, sign) = raw_human(), bpy.data.actions["Run"], channel
    add_to(run, path, index, lambda share: sign * (4 * share + 0.2 * np.sin(2 * np.pi * share)))
    play(rig, run)
    source = -joints([rig], np.arange(0, 18.1, 0.25), ["hips"])[:, 0, 0, 1]
    agents = bake_with(api.add_character(rig, individuality=0), marching(4 / 0.75), frames=150)
    frames = np.arange(90, 90 + 3 * 18 + 0.1, 0.25)
    ahead = joints(list(map(rig_of, agents)), frames, ["hips", "foot.L"])[..., 0]
    for hips, foot in ahead.transpose(1, 2, 0):
        assert period_of(foot - hips, frames) == pytest.approx(18, rel=0.01)
        assert hips[-1] - hips[0] == pytest.approx(12, abs=0.05)
        steps, own = np.diff(hips), np.diff(source)
        np.testing.assert_allclose([steps.min(), steps.max()], [own.min(), own.max()], rtol=0.05)


@pytest.mark.parametrize("lock_feet", [True, False])
def test_an_idle_keeps_its_sway_on_still_feet(scene, lock_feet):
    rig, frames = raw_human(["Walk"]), np.arange(49)
    lean = np.arcsin(0.05 / 0.84 * np.sin(frames * np.pi / 24))
    channels = {(HIPS, 0): 0.84 * np.sin(lean), (HIPS, 1): 0.84 * (np.cos(lean) - 1)}
    for name in ("thigh.L", "thigh.R", "foot.L", "foot.R"):
        axis = np.array(rig.data.bones[name].matrix_local)[1, :3] * (1 if "thigh" in name else -1)
        turns = [np.cos(lean / 2), *np.outer(axis, np.sin(lean / 2))]
        channels |= {(f'pose.bones["{name}"].rotation_quaternion', at): turns[at] for at in range(4)}
    keyed("Idle", frames, channels)
    agents = bake_with(api.add_character(rig, lock_feet=lock_feet, individuality=0), "", count=3, frames=100)
    reach = np.ptp(joints(list(map(rig_of, agents)), range(1, 101), ["hips", *FEET["human"]]), axis=0)
    np.testing.assert_allclose(reach[:, 0, 1], 0.1, atol=0.003)
    assert reach[:, 1:].max() < 0.01


def test_scale_and_frame_rate_leave_the_walk_as_it_is(addon):
    found = []
    for fps in (24, 30):
        bpy.ops.wm.read_homefile(use_empty=True)
        rig = raw_human(["Walk"])
        if fps == 30:
            bpy.context.scene.render.fps = fps
            retime(bpy.data.actions["Walk"], 30 / 24)
            in_centimetres(rig)
            rig.rotation_euler.z = 1.0
        character = api.add_character(rig, individuality=0)
        # The shot's rate is not the clip's.
        bpy.context.scene.render.fps = 25
        agents, frames = bake_with(character, marching(WALK_SPEED), frames=120), np.arange(40, 120, 0.5)
        feet, tops = carried(agents, frames, ["foot.L"])[:, :, 0, 0], []
        for frame in range(40, 54):
            go_to(frame)
            tops.append([skin_of(agent)[:, 2].max() for agent in agents])
        cadences = [period_of(foot, frames) / 25 for foot in feet.T]
        found.append([speed_of(character), *np.max(tops, axis=0), *cadences, *np.ptp(feet, axis=0)])
    np.testing.assert_allclose(found[1], found[0], rtol=0.02)
    np.testing.assert_allclose(found[0][:5], [WALK_SPEED, 1.76, 1.76, *[WALK_FRAMES / 24] * 2], rtol=0.02)


@pytest.mark.parametrize("mode", ["QUATERNION", "ZXY", "AXIS_ANGLE"])
def test_a_blend_from_170_to_minus_170_degrees_turns_by_20(scene, mode):
    rig = raw_human(["Walk"])
    rig.pose.bones["hand.L"].rotation_mode = mode
    for name, angle in (("There", np.radians(170)), ("Back", np.radians(-170))):
        path, values = {
            "QUATERNION": ("quaternion", Euler((0, angle, 0)).to_quaternion()),
            "AXIS_ANGLE": ("axis_angle", (angle, 0, 1, 0)),
        }.get(mode, ("euler", (0, angle, 0)))
        keyed(
            name, (0, 60), {(f'pose.bones["hand.L"].rotation_{path}', at): v for at, v in enumerate(values)}
        )
    state = 'clip = "There"\ntransition = [{ to = "b", when = "wait(1)" }]\n[state.b]\nclip = "Back"'
    for agent in bake_with(api.add_character(rig), state, frames=50):
        turns = []
        for frame in np.arange(15, 50, 0.5):
            go_to(frame)
            bones = evaluated(rig_of(agent)).pose.bones
            turns.append((bones["forearm.L"].matrix.inverted() @ bones["hand.L"].matrix).to_quaternion())
        steps = np.degrees(
            2 * np.arccos(np.abs(np.sum(np.multiply(turns[1:], turns[:-1]), axis=1)).clip(0, 1))
        )
        assert steps[steps > 0.2].sum() == pytest.approx(20, abs=1)
        assert steps.max() < 5


def test_birds_of_one_flap_are_out_of_step_and_leave_nothing_behind(scene):
    source = bird()
    go_to(1)
    before = fingerprint([source], [bpy.data.actions["Flap"]])
    character = api.add_character(source)
    bake_with(character, marching(2), count=20, frames=40)
    baked = list(map(len, (*all_data().values(), bpy.data.shape_keys)))
    api.bake()
    assert list(map(len, (*all_data().values(), bpy.data.shape_keys))) == baked
    tips = []
    for frame in range(10, 34):
        go_to(frame)
        tips.append([skin_of(agent)[0, 2] for agent in api.agents()])
    np.testing.assert_allclose(np.ptp(tips, axis=0), 0.4, atol=0.04)
    assert len(set(np.argmax(tips, axis=0))) >= 10
    api.clear()
    assert fingerprint([source], [bpy.data.actions["Flap"]]) == before
    assert (bpy.data.actions.keys(), len(bpy.data.shape_keys)) == (["Flap"], 1)
    assert all(mesh.users for mesh in bpy.data.meshes)


@pytest.mark.skipif(bpy.app.version < (4, 4, 0), reason="actions have no slots")
@pytest.mark.parametrize("first", ["a prop", "another rig"])
def test_curves_in_the_second_slot_play(scene, first):
    rig, walk = raw_human(["Walk"]), bpy.data.actions["Walk"]
    paths = (
        ["location"] if first == "a prop" else [f'pose.bones["{name}"].location' for name in ("hips", "fin")]
    )
    both = keyed("Stroll", (0, 26), {(path, 0): (0, 3) for path in paths})
    slot = both.slots.new("OBJECT", "Second")
    curves = both.layers[0].strips[0].channelbags.new(slot).fcurves
    for curve in curves_in(walk):
        set_keys(
            curves.new(curve.data_path, index=curve.array_index),
            range(27),
            list(map(curve.evaluate, range(27))),
        )
    versions.assign_action(add_cube((5, 0, 0)).animation_data_create(), both)
    bpy.data.actions.remove(walk)
    character = api.add_character(rig, individuality=0)
    agents, frames = bake_with(character, marching(WALK_SPEED), frames=100), np.arange(40.0, 100)
    for foot in carried(agents, frames, ["foot.L"])[:, :, 0].transpose(1, 0, 2):
        assert period_of(foot[:, 0], frames) == pytest.approx(WALK_FRAMES, rel=0.02)
        assert np.ptp(foot[:, 0]) > 0.5 > 5 * np.ptp(foot[:, 1])
    assert np.ptp(places(agents, frames)[..., 1], axis=0).max() < 0.01
