"""Other people's characters, as Blender's importers leave them."""

import bpy
import numpy as np
import pytest
from mathutils import Matrix

from hanibal.hanibal_addon import api
from support.blender import add_cube, go_to, joints, places, roles_of, world_vertices
from support.cast import FEET, imported, path_of
from support.rigs import bake_with, carried, fingerprint, legs_of, marching, period_of, skin_of, speed_of

KNEES = ["LeftLeg", "RightLeg"]
# Its roles, its knees, and two joints of which the first is ahead of the second.
FILES = {
    "RobotExpressive.glb": (
        {"IDLE": "Idle", "WALK": "Walking", "RUN": "Running"},
        ["LowerLeg.L", "LowerLeg.R"],
        ["LowerLeg.L", "UpperLeg.L"],
    ),
    "Fox.glb": (
        {"IDLE": "Survey", "WALK": "Walk", "RUN": "Run"},
        ["b_LeftForeArm_010", "b_LeftLeg02_016", "b_RightForeArm_07", "b_RightLeg02_020"],
        ["b_Head_05", "b_Hip_01"],
    ),
    "mocap/walk.fbx": ({"WALK": "walk"}, KNEES, ["LeftFootThumb1", "LeftFoot"]),
    "mocap/run.fbx": ({"RUN": "run"}, KNEES, ["LeftLeg", "LeftUpLeg"]),
    "mocap/07_01_cmu.fbx": ({"WALK": "07_01"}, KNEES, ["LeftToeBase", "LeftFoot"]),
    "mocap/131_01.bvh": ({"WALK": "131_01"}, ["LeftKnee", "RightKnee"], ["LeftToe", "LeftAnkle"]),
}


@pytest.mark.many_cases
@pytest.mark.parametrize("name", FILES)
def test_one_click_makes_it_go_forwards_on_the_floor_and_leaves_it_untouched(scene, name):
    (roles, knees, pair), rig = FILES[name], imported(name)
    sources = list(bpy.data.objects), list(bpy.data.actions)
    go_to(1)
    before = fingerprint(*sources)
    character = api.add_character(rig, height=1.7)
    assert {
        role: action.split("|")[1 if "|" in action else 0] for role, action in roles_of(character).items()
    } == roles
    assert sorted(leg[1] for leg in legs_of(character)) == knees
    is_displaced = name == "RobotExpressive.glb"  # by Blender's importer
    assert ["Temperance" in note for note in api.character_notes(character)] == [True] * is_displaced
    fps = scene.render.fps
    speed = speed_of(character, "Walk" if "WALK" in roles else "Run")
    agents = bake_with(character, marching(speed), frames=5 * fps)
    assert fingerprint(*sources) == before
    frames = np.arange(2.0 * fps, 5 * fps)
    body = carried(agents, frames, [*pair, *FEET[name]])
    assert (body[:, :, 0, 0] - body[:, :, 1, 0]).mean(axis=0).min() > 0.04
    assert np.abs(body[:, :, 2:, :2].mean(axis=(0, 2))).max() < 0.25, "it is where its agent is"
    np.testing.assert_allclose(body[:, :, 2:, 2].min(axis=(0, 2)), 0.03, atol=0.07)
    for foot in body[:, :, 2].transpose(1, 0, 2):
        assert 0.6 < period_of(foot[:, 0], frames) / fps < 1.4
        assert np.ptp(foot[:, 0]) > 3 * np.ptp(foot[:, 1])


@pytest.mark.parametrize("name", ["mocap/07_01_cmu.fbx", "mocap/131_01.bvh"])
def test_a_loop_cut_from_a_capture_has_no_seam(scene, name):
    rig = imported(name)
    character = api.add_character(rig, height=1.75, lock_feet=False)
    trunk = [bone.name for bone in rig.pose.bones if len(bone.children_recursive) > 2]
    trunk += [knee for _, knee, _, _ in legs_of(character)]
    clip = character.hanibal.character.clips[0]
    # At 120 frames a second, and at its agents' size.
    source = joints([rig], np.arange(clip.first - 8, clip.last + 8), trunk)[:, 0]
    source *= 1.75 / np.ptp([(rig.matrix_world @ bone.head_local).z for bone in rig.data.bones])
    assert 1.2 < speed_of(character) < 1.9
    scene.render.fps = 30
    agents, frames = bake_with(character, marching(speed_of(character)), frames=130), np.arange(50.0, 130)
    pose = carried(agents, frames, trunk)
    jerks = np.linalg.norm(np.diff(pose, n=2, axis=0), axis=3).max(axis=2)
    assert jerks.max() < 1.25 * np.linalg.norm(source[8:] - 2 * source[4:-4] + source[:-8], axis=2).max()


def _distances(pose):
    """Between each two joints, which is the same wherever the body is."""
    return np.linalg.norm(pose[..., None, :] - pose[..., None, :, :], axis=-1).reshape(len(pose), -1)


@pytest.mark.many_cases
@pytest.mark.parametrize(("own", "other"), [("walk", "run"), ("run", "walk")])
def test_a_clip_from_a_file_with_another_rest_pose_moves_as_it_did_there(scene, own, other):
    rig, donor = imported(f"mocap/{own}.fbx"), imported(f"mocap/{other}.fbx")
    names, (first, last) = rig.pose.bones.keys(), donor.animation_data.action.frame_range
    source = joints([donor], np.arange(first, last, 0.125), names)[:, 0]
    shapes, character = _distances(source), api.add_character(rig, lock_feet=False, built_in_clips=False)
    assert sorted(roles_of(character)) == ["RUN", "WALK"]
    speed = {"walk": 1.07, "run": 5.02}[other]
    assert speed_of(character, other.title()) == pytest.approx(speed, rel=0.02)
    agents = bake_with(character, marching(speed), frames=140)
    for pose in carried(agents, range(100, 140, 5), names).transpose(1, 0, 2, 3):
        for shape, joints_now in zip(_distances(pose), pose, strict=True):
            misfits = np.abs(shapes - shape).max(axis=1)
            assert misfits.min() < 0.02
            heights = source[misfits.argmin(), :, 2] - joints_now[:, 2]
            assert np.ptp(heights) < 0.02, "it leans as it did"
            assert np.abs(heights).max() < 0.08


@pytest.mark.parametrize("clicked", ["character", "leg-left", "antenna"])
def test_a_character_of_keyed_objects_walks_whichever_part_is_clicked(scene, clicked):
    imported("kenney/character.glb")
    sources = list(bpy.data.objects), list(bpy.data.actions)
    go_to(1)
    before = fingerprint(*sources)
    character = api.add_character(bpy.data.objects[clicked], height=1.5)
    assert roles_of(character) == {"IDLE": "idle", "WALK": "walk"}
    agents = bake_with(character, marching(2))
    assert fingerprint(*sources) == before
    for agent in agents:
        parts = {part.data.name: part for part in agent.children_recursive if part.type == "MESH"}
        assert len(parts) == 6
        swings, lowest = [], []
        for frame in range(40, 80):
            go_to(frame)
            limbs = [world_vertices(parts[name]).mean(axis=0) for name in ("leg-left", "leg-right")]
            swings.append(limbs[0] - limbs[1])
            lowest.append(skin_of(agent)[:, 2].min())
        assert np.min(swings, axis=0)[0] < -0.1 < 0.1 < np.max(swings, axis=0)[0]
        assert np.min(swings, axis=0)[1] > 0.1, "its left leg is on its left"
        assert min(lowest) == pytest.approx(0, abs=0.1)


def test_a_robot_that_is_imported_as_its_note_says_has_no_note(scene):
    path = str(path_of("RobotExpressive.glb"))
    bpy.ops.import_scene.gltf(filepath=path, loglevel=50, bone_heuristic="TEMPERANCE")
    assert api.character_notes(api.add_character(scene.objects["RobotArmature"], height=1.8)) == []


def test_a_robot_with_its_pose_reset_is_on_the_floor(scene):
    rig = imported("RobotExpressive.glb")
    rig.animation_data.action = None
    for bone in rig.pose.bones:
        bone.matrix_basis = Matrix()
    character = api.add_character(rig, height=1.8)
    for state in ("", marching(1.9)):
        agents, heights = bake_with(character, state, frames=50), []
        for frame in range(26, 50, 3):
            go_to(frame)
            heights.append([skin_of(agent)[:, 2] for agent in agents])
        # Its own walk dips a toe or a hand under the floor now and then.
        np.testing.assert_allclose(np.median(np.min(heights, axis=2), axis=0), 0, atol=0.1, err_msg=state)
        np.testing.assert_allclose(np.max(heights, axis=(0, 2)), 1.8, atol=0.15, err_msg=state)


def test_a_still_mesh_is_carried_along_on_the_floor(scene):
    character = api.add_character(add_cube((7, 3, 5), scale=(0.5, 1, 2)), height=1)
    assert "stills" in api.character_notes(character)[0]
    for agent in bake_with(character, 'clip = "Wave"\n' + marching(1)):
        place = places([agent], [60])[0, 0]
        corners = skin_of(agent) - place
        assert place[0] > 1
        np.testing.assert_allclose(corners.min(axis=0), (-0.25, -0.125, 0), atol=0.001)
        np.testing.assert_allclose(corners.max(axis=0), (0.25, 0.125, 1), atol=0.001)
