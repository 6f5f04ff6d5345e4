"""The sample human as other tools and habits would have made it: each must walk as the original does."""

import bpy
import numpy as np
import pytest
from mathutils import Matrix

from hanibal.hanibal_addon import api
from hanibal.sim_core.base.errors import HanibalError
from support.blender import (
    foot_skate,
    go_to,
    joints,
    places,
    rig_of,
    roles_of,
    save_and_reopen,
    world_vertices,
)
from support.cast import FEET
from support.rigs import (
    CLIPS,
    HIPS,
    WALK_FRAMES,
    WALK_SPEED,
    add_to,
    bake_with,
    carried,
    edit_bones,
    fingerprint,
    in_centimetres,
    keyed,
    legs_of,
    linked,
    marching,
    new_rig_from,
    period_of,
    raw_human,
    rename_bones,
    retime,
    rigify_walker,
    skin_of,
    speed_of,
    stash,
    through_fbx,
    through_gltf,
    transform_data,
)


def assert_walks_like_the_human(character, rename=str, frames_a_loop=WALK_FRAMES):
    legs = [tuple(rename(f"{bone}.{side}") for bone in ("thigh", "shin", "foot", "toe")) for side in "LR"]
    assert legs_of(character) == sorted(legs)
    assert character.hanibal.character.head == rename("head")
    assert api.character_notes(character) == []
    speed = WALK_SPEED * WALK_FRAMES / frames_a_loop
    assert speed_of(character) == pytest.approx(speed, rel=0.03)
    agents, frames = bake_with(character, marching(speed), frames=95), np.arange(35.0, 95)
    feet = joints(list(map(rig_of, agents)), frames, list(map(rename, FEET["human"])))
    tops = places(agents, frames)
    assert foot_skate(feet, tops).max() < 0.03
    for own in (feet - tops[:, :, None]).transpose(1, 0, 2, 3):
        assert period_of(own[:, 0, 0], frames) == pytest.approx(frames_a_loop, rel=0.04)
        assert (own[:, 1, 0] - own[:, 0, 0]).mean() > 0.08, "its toes point ahead"
        np.testing.assert_allclose(own[:, [0, 2], 1].mean(axis=0), (0.08, -0.08), atol=0.04)
        assert np.abs(own[..., 0]).max() < 0.6
    for agent in agents:
        heights = skin_of(agent)[:, 2]
        np.testing.assert_allclose([heights.min(), heights.max()], [0, 1.74], atol=0.04)


def assert_stands_facing_ahead(character, rename=str):
    agents = bake_with(character, "", frames=10)
    feet = carried(agents, [5], list(map(rename, FEET["human"])))[0]
    assert (feet[:, [1, 3], 0] - feet[:, [0, 2], 0]).min() > 0.1
    assert np.abs(feet).max() < 0.25


@pytest.mark.long
@pytest.mark.parametrize("has_root_motion", [False, True])
def test_mixamo_files_each_with_a_clip_of_the_same_name(scene, tmp_path, has_root_motion):
    rig, rename = raw_human(), "mixamorig:{}".format
    for name, stride in (("Walk", 1.43), ("Run", 2.24)) if has_root_motion else ():
        add_to(bpy.data.actions[name], HIPS, 2, lambda share, stride=stride: stride * share)
    in_centimetres(rig)
    rename_bones(rig, rename)
    for name in CLIPS:
        through_fbx(rig, bpy.data.actions[name], tmp_path / f"{name}.fbx")
    bpy.ops.wm.read_homefile(use_empty=True)
    rigs = {
        name: new_rig_from(bpy.ops.import_scene.fbx, tmp_path / f"{name}.fbx") for name in reversed(CLIPS)
    }
    actions = {name.upper(): rig.animation_data.action.name for name, rig in rigs.items()}
    assert all("mixamo.com" in name for name in actions.values())
    rig = rigs["Idle" if has_root_motion else "Run"]
    character = api.add_character(rig.children[0])
    assert roles_of(character) == actions
    assert_walks_like_the_human(character, rename)
    # Artists delete the rigs that came with the other clips.
    bpy.data.batch_remove([part for each in rigs.values() if each != rig for part in (each, *each.children)])
    assert_walks_like_the_human(character, rename)
    assert_stands_facing_ahead(character, rename)


def test_a_gltf_file_with_unnamed_joints_and_clips(scene, tmp_path):
    rig = raw_human()
    order = sorted(rig.data.bones.keys(), key=lambda name: name[::-1])
    names = rename_bones(rig, lambda name: f"Node_{order.index(name)}")
    for number, name in enumerate(("Run", "Idle", "Walk")):
        bpy.data.actions[name].name = f"Anim_{number}"
    stash(rig, bpy.data.actions)
    through_gltf(tmp_path / "man.glb")
    bpy.ops.wm.read_homefile(use_empty=True)
    character = api.add_character(new_rig_from(bpy.ops.import_scene.gltf, tmp_path / "man.glb"))
    roles = {role: name[:6] for role, name in roles_of(character).items()}
    assert roles == {"RUN": "Anim_0", "IDLE": "Anim_1", "WALK": "Anim_2"}
    assert_walks_like_the_human(character, names.get)


@pytest.mark.parametrize(
    ("facing", "turn", "clips"), [("+Y", 2, CLIPS), ("+X", 1, CLIPS), ("-X", 3, ["Idle"])]
)
def test_it_may_face_any_way(scene, facing, turn, clips):
    rig = raw_human(clips)
    transform_data(rig, Matrix.Rotation(turn * np.pi / 2, 4, "Z"))
    character = api.add_character(rig)
    assert f"facing {facing}" in character.hanibal.character.measures
    assert_stands_facing_ahead(character)
    if "Walk" in clips:
        assert_walks_like_the_human(character)


def test_bone_tails_tens_of_metres_long(scene):
    def lengthen(bones):
        for bone in bones:
            bone.use_connect = False
        for bone in bones:
            bone.length = 40

    rig = raw_human()
    edit_bones(rig, lengthen)
    assert_walks_like_the_human(api.add_character(rig))


def test_clips_of_fractional_and_of_no_length(scene):
    rig = raw_human(["Walk"])
    retime(bpy.data.actions["Walk"], 23.4 / WALK_FRAMES)
    keyed("Idle", [7], {(HIPS, 1): 0})
    keyed("Crouch", [0], {(HIPS, 1): -0.2})
    character = api.add_character(rig, lock_feet=False)
    assert roles_of(character) == {"IDLE": "Idle", "WALK": "Walk"}
    assert_walks_like_the_human(character, frames_a_loop=23.4)
    for state, height in (("", 0.95), ('clip = "Crouch"', 0.75)):
        hips = carried(bake_with(character, state, frames=30), range(1, 31), ["hips"])
        np.testing.assert_allclose(hips[..., 2], height, atol=0.002)


@pytest.mark.parametrize(("clip", "speed"), [("Walk", WALK_SPEED), ("Idle", 0)])
def test_a_loop_whose_ends_differ_has_no_jump(scene, clip, speed):
    rig, action = raw_human([clip]), bpy.data.actions[clip]
    retime(action, WALK_FRAMES / np.ptp(action.frame_range))
    add_to(action, HIPS, 0, lambda share: 0.04 * share)
    add_to(action, 'pose.bones["spine"].rotation_quaternion', 3, lambda share: 0.03 * share)
    agents = bake_with(api.add_character(rig, lock_feet=False), marching(speed), frames=100)
    sideways = carried(agents, np.arange(40, 100, 0.5), ["hips", "head"])[..., 1]
    assert np.abs(np.diff(sideways, axis=0)).max() < 0.01
    assert np.abs(sideways).max() < 0.08


@pytest.mark.long
def test_a_rigify_rig_keeps_its_shape_and_plants_its_feet(scene, tmp_path):
    rig = rigify_walker(tmp_path / "rigify.blend")
    source = []
    for frame in np.arange(0, 30, 0.5):
        go_to(frame)
        source.append(world_vertices(bpy.data.objects["Body"]))
    go_to(1)
    before = fingerprint([rig], [bpy.data.actions["Walk"]])
    character = api.add_character(rig)
    assert api.character_notes(character) == []
    assert len(legs_of(character)) == 2
    assert speed_of(character) == pytest.approx(0.8, rel=0.02)
    agents = bake_with(character, marching(0.8), frames=70)
    assert fingerprint([rig], [bpy.data.actions["Walk"]]) == before
    # From facing -Y to facing +X.
    source = np.array(source)[..., [1, 0, 2]] * (-1, 1, 1)
    for frame in range(40, 70, 6):
        for agent, place in zip(agents, places(agents, [frame])[0], strict=True):
            misfits = source - (skin_of(agent) - place)
            misfits -= misfits.mean(axis=1, keepdims=True)
            assert np.linalg.norm(misfits, axis=2).max(axis=1).min() < 0.03
    circling = 'perform = "seek(position + vector(9 * cos(time / 2), 9 * sin(time / 2), 0), 0.6)"'
    agents, frames = bake_with(character, circling, frames=70), range(30, 70)
    feet = [f"DEF-{name}" for name in FEET["human"]]
    pose = joints(list(map(rig_of, agents)), frames, [*feet, "DEF-shin.L.001"])
    assert foot_skate(pose[:, :, :4], places(agents, frames)).max() < 0.03
    assert np.ptp(np.linalg.norm(pose[:, :, 0] - pose[:, :, 4], axis=2)) < 0.01, "the foot stays on its shin"


@pytest.mark.parametrize("how", ["object", "instance", "override"])
def test_a_linked_character_walks_and_still_does_after_reopening(scene, tmp_path, how):
    character = api.add_character(linked(raw_human, tmp_path / "cast.blend", how))
    assert_walks_like_the_human(character)
    name, before = character.name, carried(api.agents(), [50, 60])
    save_and_reopen(tmp_path / "shot.blend")
    np.testing.assert_allclose(carried(api.agents(), [50, 60]), before, atol=1e-4)
    api.bake()
    np.testing.assert_allclose(carried(api.agents(), [50, 60]), before, atol=1e-4)
    (tmp_path / "cast.blend").unlink()
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "shot.blend"))
    for call in (api.bake, lambda: api.add_character(bpy.data.objects[name])):
        with pytest.raises(HanibalError, match=r"cast\.blend.*missing.*Relocate"):
            call()
