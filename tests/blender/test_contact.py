"""Blows and handshakes, judged by the meshes that Blender evaluates."""

import armies
import bpy
import numpy as np
import pytest
from mathutils import Quaternion

from hanibal import sim_core
from hanibal.hanibal_addon import api
from hanibal.sim_core.animation.playback import holds
from support import cast
from support.blender import go_to
from support.blows import flesh_of, landings, room_between
from support.brains import brain_from

NEAR = 0.15  # metres
HUMANOIDS = [
    "Knight.glb",
    *(
        pytest.param(name, marks=pytest.mark.long)
        for name in (
            "RobotExpressive.glb",
            *(
                f"../skeletons/{each}.glb"
                for each in ("universal_library", "unreal_names", "bunny", "kenney_human")
            ),
            "../skeletons/rocketbox_man.fbx",
        )
    ),
]
# It blocks every other blow, and strikes whenever it can.
SPARRING = """
properties = { _blocks = false }
[state.spar]
clip = "Ready"
perform = '''
if is_attacked():
    if _blocks:
        block()
    _blocks = not _blocks
if not is_engaged() and chance(3):
    strike(nearest("agents", 6))
'''
"""


def pair(number, first, second, brains, heading=180):
    """Adds two agents, far from any other pair, and returns their emitters' names."""
    names = [f"Pair {number}{letter}" for letter in "ab"]
    for name, character, brain, x, facing in zip(
        names, (first, second), brains, (0, 2.4), (0, heading), strict=True
    ):
        api.add_emitter([(x, 12 * number)], brain, character, heading=facing, name=name)
    return names


def sized(name, height):
    return api.add_character(
        cast.imported(name), height=height, size={"min": 0.72, "max": 1.28}, tempo={"min": 0.8, "max": 1.25}
    )


def assert_heads_are_clear(character, frame, agents):
    go_to(1 + frame)
    head, tops = api.bone_slots(character)["head"], api.agents()
    assert room_between(*(flesh_of(tops[agent], head) for agent in agents)) > 0


@pytest.mark.parametrize("name", HUMANOIDS)
def test_weapons_and_hands_meet_at_mixed_sizes_and_heads_do_not(scene, name):
    count = 2 if name == "Knight.glb" else 4
    scene.frame_end, character, spar = 130, sized(name, 1.7), brain_from("Sparring", SPARRING)
    for number in range(count):
        pair(number, character, character, (spar, spar))
    greeters = [
        name for number in range(count) for name in pair(count + number, character, character, ["idle"] * 2)
    ]
    api.add_direction("handshake", 1, group=greeters, spread=0)
    recording = api.bake(output="RIGS")

    found = landings(recording)
    assert {each.answer[:3] for each in found} == {"Hit", "Blo"}
    assert armies.reactions(recording).sum() == sum(each.answer != "Block" for each in found)
    for each in found:
        assert each.gap < NEAR, each
        assert each.answer == "Block" or armies.reactions(recording)[each.frame, each.struck]
        assert_heads_are_clear(character, each.frame, (each.striker, each.struck))
    assert np.median([each.raised for each in found]) > NEAR

    slots, tops = api.bone_slots(character), api.agents()
    for first in range(2 * count, 4 * count, 2):
        clasped = np.flatnonzero(recording.reach[:, first, holds.AIMS] == 1)
        assert len(clasped) > 15
        for frame in clasped[[0, len(clasped) // 2, -1]].tolist():
            assert_heads_are_clear(character, frame, (first, first + 1))
            hand = slots.get("rightHand") or slots["rightLowerArm"]
            one, other = (flesh_of(tops[agent], hand) for agent in (first, first + 1))
            assert np.linalg.norm(one[:, None] - other, axis=2).min() < 0.04


@pytest.mark.long
@pytest.mark.parametrize(
    "name", ["Knight.glb", "../skeletons/universal_library.glb", "../skeletons/bunny.glb"]
)
def test_a_horse_is_struck_from_any_side_and_gives_way(scene, name):
    scene.frame_end, character = 110, sized(name, 1.7)
    horse = api.add_character(cast.imported("../skeletons/horse.glb"), height=2.1)
    striking = brain_from(
        "Striking", "state.only.perform = 'if state_ticks == 2: strike(nearest(\"agents\", 6))'"
    )
    for number, heading in enumerate((0, 50, 90, 135, 180, 270)):
        pair(number, character, horse, (striking, "idle"), heading=heading)
    recording = api.bake(output="RIGS")
    found = landings(recording)
    assert len(found) == 6 and max(each.gap for each in found) < NEAR
    for each in found:
        path = recording.position[each.frame - 2 :, each.struck]
        steps = np.diff(path, axis=0) @ (path[0] - recording.position[each.frame, each.striker])
        assert steps[0] == 0 and steps[2] > 0


@pytest.mark.long
@pytest.mark.parametrize(("output", "near"), [("RIGS", NEAR), ("INSTANCES", NEAR)])
def test_every_blow_lands_in_the_ready_battle_with_a_downloaded_character(scene, output, near):
    scene = api.add_setup("battle")
    api.swap_character(cast.imported("Knight.glb"))
    scene.frame_end, scene.hanibal.preroll = 110, 14
    for emitter in [obj for obj in scene.objects if obj.hanibal.role == "EMITTER"]:
        if emitter.name in ("Red left wing", "Blue right wing"):
            emitter.hanibal.emitter.count = 24 if output == "RIGS" else 120
        else:
            bpy.data.objects.remove(emitter)
    found = landings(api.bake(output=output))
    assert len(found) > 15 and "Fall" in {each.answer for each in found}
    assert max(each.gap for each in found) < near


@pytest.mark.long
def test_a_figure_of_loose_objects_is_a_soldier_with_one_clip_of_a_blow(scene):
    scene.frame_end, root = 150, cast.imported("kenney/character.glb")
    arm = bpy.data.objects["arm-right"]
    arm.animation_data.action = bpy.data.actions.new("Attack")
    for frame, angle in ((0, 0), (8, -0.8), (13, 1.7), (22, 0)):
        arm.rotation_quaternion = Quaternion((0, 0, 1), angle)
        arm.keyframe_insert("rotation_quaternion", frame=frame)
    figure = api.add_character(root, 1.7, size={"min": 0.8, "max": 1.2}, state_clips={"cheer": "jump"})
    contact = api.clip_contact(figure, "Attack")
    assert contact["limb"] == "right hand" and 11 <= contact["frame"] <= 14
    for name, x, heading in (("West", 0, 0), ("East", 3, 180)):
        api.add_emitter([(x, 5 * row) for row in range(3)], "soldier", figure, heading=heading, name=name)
    found = landings(api.bake(output="RIGS"))
    assert len(found) >= 3 and max(each.gap for each in found) < NEAR


def test_a_contact_is_shown_and_its_corrections_reach_the_scene(scene):
    knight = api.add_built_in("knight")
    found = api.clip_contact(knight, "Attack")
    assert (found["frame"], found["limb"]) == (13, "right hand") and 1.3 < found["reach"] < 1.7
    assert "Contact on frame 13" in knight.hanibal.character.clips["Attack"].found
    assert api.clip_contact(knight, "Hit")["frame"] == 12
    assert api.clip_contact(knight, "Attack", limb="left hand")["reach"] < 0.8
    api.clip_contact(knight, "Attack", frame=15, reach=2, limb="auto")
    for faulty, message in (({"frame": 99}, "from 0 to 27"), ({"limb": "left forefoot"}, "no left forefoot")):
        with pytest.raises(sim_core.HanibalError, match=message):
            api.clip_contact(knight, "Attack", **faulty)
    with pytest.raises(sim_core.HanibalError, match="no contact"):
        api.clip_contact(knight, "Walk")
    api.add_emitter([(0, 0)], "soldier", knight)
    contact = api.read_scene().characters[knight.name].clips["Attack"].contact
    assert (contact.time, contact.reach) == (15 / 24, 2)


def test_a_skeleton_with_no_mesh_fights_with_its_bones(scene):
    character, scene.frame_end = api.add_character(cast.imported("mocap/walk.fbx"), 1.8), 72
    for name, x in (("Red", -1.2), ("Blue", 1.2)):
        api.add_emitter([(x, 0)], "soldier", character, heading=90 + 75 * x, name=name)
    recording = api.bake()
    assert recording.clip_names.index("Attack") in recording.clip
    assert 0.4 < api.read_scene().characters[character.name].clips["Attack"].contact.reach < 1.3
