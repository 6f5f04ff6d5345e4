"""Stairs, side steps, strides and a character's own starts, stops and turns, on evaluated rigs."""

import bpy
import footwork as benchmark
import numpy as np
import pytest
import skate

from hanibal.hanibal_addon import api
from hanibal.sim_core.scene_file.write_scene import scene_document
from support.blender import clip_strips, foot_skate, rig_of
from support.blender import joints as joints_of
from support.brains import brain_from, doing
from support.cast import FEET, path_of
from support.shots import scene_of

TAKES = ("16_15_walk", "16_17_walk_left_90", "16_19_walk_right_90", "16_31_start", "16_33_stop")


def taken_in(*files, keep=None):
    path_of("Knight.glb")  # skips without the data
    rig = benchmark.imported(files)
    bpy.data.batch_remove([action for action in bpy.data.actions if keep and action.name not in keep])
    return rig


def knight():
    clips = (
        "Idle",
        "Walking_A",
        "Walking_Backwards",
        "Running_Strafe_Left",
        "Running_Strafe_Right",
        "Dodge_Left",
    )
    return api.add_character(taken_in("characters/Knight.glb", keep=clips), 1.8)


def roles(character):
    return {
        row.name: row.role for row in character.hanibal.character.clips if row.action and row.role != "NONE"
    }


def played(agent):
    return [strip.action.name.split(" (")[0] for strip in clip_strips(rig_of(api.agents()[agent]))]


def feet_of(joints):
    return joints[..., 2:, :].reshape(*joints.shape[:2], -1, 3)


def jolts(joints):
    return np.abs(np.diff(feet_of(joints), 2, axis=0)).max(axis=(0, 2, 3))


def add_shufflers(character, velocities):
    """They face +X, and are moved by so many metres a second from half a second on."""
    code = "move_to(position + vector(ahead, left, 0) * clamp(3 * min(time - 0.5, 4 - time), 0, 1) / 24)"
    brain = brain_from("Shuffling", f'properties = {{ ahead = 0, left = 0 }}\nstate.go.perform = "{code}"')
    for row, (ahead, left) in enumerate(velocities):
        api.add_emitter(
            [(0, 9 * row)], brain, character, heading=0, properties={"ahead": ahead, "left": left}
        )


@pytest.mark.parametrize(
    ("flight", "slant", "fps"),
    [
        (benchmark.Flight(), 0, 24),
        (benchmark.Flight(0.2, 0.25), 0.7, 30),
        (benchmark.Flight(0.12, 0.55, 5), 0, 24),
    ],
)
def test_a_person_takes_stairs_upright_and_a_tread_at_a_time(scene, human, flight, slant, fps):
    scene.render.fps, scene.frame_end = fps, 7 * fps
    benchmark.lay_flight(flight)
    benchmark.add_climbers(human, flight, 0, slant=slant)
    recording = api.bake()
    joints = benchmark.leg_joints(recording, human)
    climb = benchmark.climb_of(recording, joints, flight)
    assert climb.knee.max() < 105 and climb.skate.max() < 0.03 and climb.lowest.min() > 0
    assert np.abs(climb.steps - (flight.steps + 1)).max() <= 1
    assert jolts(joints).max() < 0.12
    toes = joints[..., 3, :]
    for agent in range(2):
        is_planted = np.linalg.norm(np.diff(toes[:, agent], axis=0), axis=2) < 0.002
        trodden = [
            set(np.round(toes[1:, agent, leg, 2][is_planted[:, leg]] / flight.riser)) for leg in range(2)
        ]
        assert trodden[0] ^ trodden[1] >= set(range(1, flight.steps)), "one foot on each tread"


@pytest.mark.long
def test_a_short_legged_knight_spares_its_knees_on_stairs(scene):
    character, flight, scene.frame_end = knight(), benchmark.Flight(), 170
    benchmark.lay_flight(flight)
    benchmark.add_climbers(character, flight, 0)
    recording = api.bake()
    joints = benchmark.leg_joints(recording, character)
    climb, feet = benchmark.climb_of(recording, joints, flight), feet_of(joints)
    assert climb.knee.max() < 110 and climb.skate.max() < 0.03 and climb.lowest.min() > 0
    assert (feet[..., 2] - flight.height_at(feet[..., 0])).min(axis=2).max() < 0.09, "it hardly hops"


def test_side_steps_and_back_steps_are_steps_and_never_cross(scene, human):
    scene.frame_end = 110
    add_shufflers(human, [(0, 0.4), (0, -0.25), (-0.4, 0), (-0.3, 0.3), (0.4, -0.4), (0, 0.15)])
    recording = api.bake()
    joints = benchmark.leg_joints(recording, human)
    assert np.abs(recording.heading).max() < 1e-6
    assert foot_skate(feet_of(joints), recording.position).max() < 0.03
    apart = np.abs(joints[:, :, 0, 2, 1] - joints[:, :, 1, 2, 1])
    assert apart.min() > 0.07 and apart.max() < 0.7 and np.ptp(apart[:, :2], axis=0).min() > 0.25
    assert np.ptp(joints[:, :2, :, 2, 0], axis=0).max() < 0.1, "sideways, no foot swings ahead"
    assert np.ptp(joints[..., 3, 2], axis=0).min() > 0.025, "every foot is lifted"
    assert jolts(joints).max() < 0.06


@pytest.mark.long
def test_a_knight_uses_its_own_back_walk_and_strafes_and_a_state_still_can(scene):
    character, scene.frame_end = knight(), 110
    sideways = {"Running_Strafe_Left": "SIDE_STEP", "Running_Strafe_Right": "SIDE_STEP"}
    assert roles(character) == {
        "Idle": "IDLE",
        "Walking_A": "WALK",
        "Walking_Backwards": "BACK_STEP",
        **sideways,
    }
    add_shufflers(character, [(-0.4, 0), (0, 0.4), (0, 1.6), (0, -1.6)])
    code = 'state.go = { clip = "Walking_Backwards", perform = "seek(position + vector(9, 0, 0), 0.5)" }'
    api.add_emitter([(0, -9)], brain_from("Reversed", code), character, heading=0)
    recording = api.bake()
    assert "Walking_Backwards+" in played(0) and played(4) == ["Walking_Backwards"]
    assert set(played(1)) == {"Idle", "Walking_A"}, "a run would float at this speed"
    assert "Running_Strafe_Left" in played(2) and "Running_Strafe_Right" in played(3)
    skates = foot_skate(feet_of(benchmark.leg_joints(recording, character)), recording.position)
    assert skates[[0, 1, 4]].max() < 0.03


def test_stride_and_cadence_each_follow_the_root_of_the_speed(scene, human):
    scene.frame_end, speeds = 130, np.array([0.6, 1.0, 1.4, 1.9])
    api.add_character(human, individuality=0)
    skate.add_walkers(human, speeds, [0])
    prints = skate.rig_footprints(api.bake(), FEET["human"]).after(40)
    strides = []
    for lead, path in zip(
        (prints.feet[:, :, 0, 0] - prints.feet[:, :, 2, 0]).T, prints.path[..., 0].T, strict=True
    ):
        at = np.flatnonzero((lead[:-1] < 0) & (lead[1:] >= 0))
        strides.append(
            np.diff(np.interp(at + lead[at] / (lead[at] - lead[at + 1]), range(len(path)), path)).mean()
        )
    assert np.polyfit(np.log(speeds), np.log(strides), 1)[0] == pytest.approx(0.5, abs=0.05)


def test_a_capture_s_starts_stops_and_turns_are_found_unnamed_and_fit_the_path(scene):
    rig = taken_in(*(f"characters/mocap/cmu16/{take}.bvh" for take in TAKES))
    for take, name in zip(TAKES, "EABCD", strict=True):
        bpy.data.actions[take].name = name
    character, scene.frame_end = api.add_character(rig, 1.8), 290
    assert roles(character) == {"E": "WALK", "A": "TURN", "B": "TURN", "C": "START", "D": "STOP"}
    assert {row.fps for row in character.hanibal.character.clips if row.action} == {120}
    for row, (side, speed) in enumerate([(1, 1.3), (-1, 1.0)]):
        ways = f"if 1 < time < 5.5: seek(position + vector(9, 0, 0), {speed})"
        ways = ways, f"if 5.5 <= time < 9.5: seek(position + vector(0, {9 * side}, 0), {speed})"
        api.add_emitter([(0, 40 * row)], doing(*ways), character, heading=0)
    recording = api.bake()
    assert [played(agent) for agent in range(2)] == [
        ["Idle", "C", "E", turn, "E", "D", "Idle"] for turn in "AB"
    ]
    joints = benchmark.leg_joints(recording, character)
    assert foot_skate(feet_of(joints), recording.position).max() < 0.03
    assert jolts(joints).max() < 0.12
    assert np.linalg.norm(joints[..., 0, :2].mean(axis=2) - recording.position[..., :2], axis=2).max() < 0.15
    described = api.read_scene()
    again = scene_of(**scene_document(described)).characters[character.name]
    assert again.footwork == described.characters[character.name].footwork

    api.set_clip(character, bpy.data.actions["C"], role="none")
    api.set_clip(character, bpy.data.actions["A"], weight=0)
    api.bake()
    assert played(0) == ["Idle", "E", "D", "Idle"] and played(1) == ["Idle", "E", "B", "E", "D", "Idle"]


def test_a_horse_turns_on_the_spot_with_its_own_turns(scene):
    rig = taken_in("skeletons/horse.glb", keep=("Idle", "Walk", "Turn_Left", "Turn_Right", "Kick"))
    horse, scene.frame_end = api.add_character(rig, 1.8), 70
    assert roles(horse) == {"Idle": "IDLE", "Walk": "WALK", "Turn_Left": "TURN", "Turn_Right": "TURN"}
    for side in (1, -1):
        facing = doing(f"if time > 0.5: face(position + vector(0, {side}, 0))")
        api.add_emitter([(0, 9 * side)], facing, horse, heading=0)
    feet = feet_of(benchmark.leg_joints(api.bake(), horse))
    assert [played(agent) for agent in range(2)] == [
        ["Idle", turn, "Idle"] for turn in ("Turn_Left", "Turn_Right")
    ]
    assert np.linalg.norm(np.diff(feet[..., :2], axis=0), axis=3).min(axis=2).sum(axis=0).max() < 0.03


def test_nobody_lunges_out_of_an_idle_that_has_one_foot_back(scene):
    scene.frame_end = 30
    rig = taken_in("skeletons/universal_library.glb", keep=("Idle_Loop", "Walk_Loop"))
    character = api.add_character(rig, 1.75)
    setting_off = doing("seek(position + vector(9, 0, 0), 1.34)")
    api.add_emitter([(0, 9 * row) for row in range(30)], setting_off, character, heading=0)
    api.bake()
    bones = [api.bone_slots(character)[slot] for slot in ("hips", "leftFoot", "rightFoot")]
    pose = joints_of(list(map(rig_of, api.agents())), range(1, 31, 3), bones)
    assert pose[-1, :, 0, 0].min() > 0.5
    assert np.linalg.norm(pose[:, :, 1] - pose[:, :, 2], axis=2).max() < 0.9
    assert pose[:, :, 0, 2].min() > 0.7
