"""Borrow Clips, and the built-in clips that a humanoid gets with no click, on evaluated scenes."""

import bpy
import numpy as np
import pytest
from mathutils import Matrix

from hanibal.hanibal_addon import api
from hanibal.hanibal_addon.api import HanibalError
from hanibal.hanibal_addon.characters import body_mapping
from hanibal.sim_core.base import quaternions
from support.blender import all_data, clip_strips, foot_skate, go_to, joints, places, rig_of, save_and_reopen
from support.cast import FEET, imported
from support.rigs import bake_with, carried, curves_in, marching, raw_human, rename_bones, skin_of

LIMBS = [
    [side + part for part in limb]
    for side in ("left", "right")
    for limb in (("UpperArm", "LowerArm", "Hand"), ("UpperLeg", "LowerLeg", "Foot"))
]


def rows_of(character):
    return character.hanibal.character.clips


def played_by(agent):
    return {strip.name for strip in clip_strips(rig_of(agent))}


def lowest_in(agent, frames):
    heights = []
    for frame in frames:
        go_to(frame)
        heights.append(skin_of(agent)[:, 2].min())
    return np.array(heights)


def skate_of(character, agents, frames):
    feet = [bone for slot, bone in api.bone_slots(character).items() if slot.endswith(("Foot", "Toes"))]
    return foot_skate(joints(list(map(rig_of, agents)), frames, feet), places(agents, frames)).max()


def limb_directions(character, state, frames=range(1, 30, 3)):
    slots = api.bone_slots(character)
    pose = carried(
        bake_with(character, state, count=1, frames=30),
        frames,
        [slots[slot] for limb in LIMBS for slot in limb],
    )
    return quaternions.normalized(np.diff(pose.reshape(-1, 4, 3, 3), axis=2))


def keys_of(action):
    return [(curve.data_path, [key.co[:] for key in curve.keyframe_points]) for curve in curves_in(action)]


def test_a_cartoon_with_no_clips_walks_sits_and_falls_by_itself(scene, monkeypatch):
    character = api.add_character(imported("../skeletons/kenney_human.glb"), height=1.7)
    assert api.character_notes(character) == []
    assert {row.role for row in rows_of(character) if row.library_clip} == {"IDLE", "WALK", "RUN"}
    agents = bake_with(character, marching(1.0), frames=50)
    assert played_by(agents[0]) == {"Idle", "Walk"}
    assert skate_of(character, agents, range(20, 50)) < 0.03
    assert lowest_in(agents[0], range(1, 20)).min() > -0.02, "not even as it sets off"
    hips = carried(bake_with(character, 'clip = "sit"', frames=5), [3], ["LeftUpLeg"])
    np.testing.assert_allclose(hips[..., 2], 0.5, atol=0.05)
    [agent] = bake_with(character, 'clip = "die"', count=1, frames=60)
    assert np.abs(lowest_in(agent, range(30, 61, 3))).max() < 0.02, "its large head too"
    assert carried([agent], [60], ["Hips"])[0, 0, 0, 2] < 0.25
    assert [row.library_clip for row in rows_of(character)[-2:]] == ["Sit", "Die"]
    monkeypatch.setattr(body_mapping, "retarget", None)
    scene.hanibal.seed += 1
    api.bake()


def test_its_own_clips_come_first_even_if_they_come_later(scene):
    character = api.add_character(raw_human(["Wave"]))
    assert rows_of(character)["Walk"].library_clip
    rows_of(character)["Wave"].alias = "death"
    [agent] = bake_with(character, 'clip = "Die"', count=1, frames=60)
    assert carried([agent], [60], ["hips"])[0, 0, 0, 2] > 0.8
    bpy.data.batch_remove(raw_human(["Walk"]).children_recursive)
    api.add_character(character)
    walks = [row for row in rows_of(character) if row.role == "WALK"]
    assert [(row.name, bool(row.action)) for row in walks] == [("Walk", True)]
    api.add_character(character, built_in_clips=False)
    with pytest.raises(HanibalError, match='has no clip "sit"'):
        bake_with(character, 'clip = "sit"')


def test_a_character_that_the_release_set_up_keeps_its_roles_and_gets_what_a_brain_names(scene):
    character = api.add_character(raw_human(["Walk"]), built_in_clips=False)
    for name in ("use_library", "body_kind", "found_slots"):
        character.hanibal.character.property_unset(name)
    assert played_by(bake_with(character, marching(3), frames=40)[0]) == {"Stand", "Walk"}
    assert carried(bake_with(character, 'clip = "sit"', frames=5), [3], ["hips"])[..., 2].max() < 0.6


def test_borrowed_clips_point_as_the_sources_and_outlast_it(scene, tmp_path):
    source = api.add_character(raw_human(["Idle", "Walk", "Wave"]))
    rig = imported("../skeletons/rocketbox_man.fbx")
    rename_bones(
        rig, lambda name: f"joint {sum(name.encode()) * 7919 % 997} {name[::-1].encode().hex()}"[:60]
    )
    rig.matrix_world = Matrix.Rotation(2, 4, "Z") @ rig.matrix_world
    character = api.add_character(rig)
    before = (
        {name: keys_of(bpy.data.actions[name]) for name in ("Idle", "Walk", "Wave")},
        rows_of(source).keys(),
    )
    for _ in range(2):
        assert sorted(api.borrow_clips(character, source)) == ["Idle", "Walk", "Wave"]
    assert sum("hanibal_borrowed" in action for action in bpy.data.actions) == 3
    api.add_character(source)
    assert before == ({name: keys_of(bpy.data.actions[name]) for name in before[0]}, rows_of(source).keys())
    assert {row.role: row.borrowed_from for row in rows_of(character) if row.role != "NONE"} == {
        "IDLE": "Man",
        "WALK": "Man",
        "RUN": "",
    }
    wanted, name = limb_directions(source, 'clip = "Wave"'), character.name
    api.clear()
    bpy.data.batch_remove([*source.children, source, *(bpy.data.actions[name] for name in before[0])])
    save_and_reopen(tmp_path / "borrowed.blend")
    character = bpy.data.objects[name]
    cosines = quaternions.dot(wanted, limb_directions(character, 'clip = "Wave"'))
    assert np.degrees(np.arccos(cosines.clip(-1, 1))).mean() < 3
    assert skate_of(character, bake_with(character, marching(1.3), frames=50), range(25, 50)) < 0.03


def test_a_fox_trots_in_a_horses_clips_but_not_in_a_mans(scene):
    horse, rig = api.add_built_in("horse"), imported("Fox.glb")
    bpy.data.batch_remove([strip.action for track in rig.animation_data.nla_tracks for strip in track.strips])
    fox, man = api.add_character(rig, height=0.7), api.add_built_in("man")
    before = all_data()
    with pytest.raises(HanibalError, match='goes on four legs, and "Man" on two'):
        api.borrow_clips(fox, man)
    assert all_data() == before
    api.borrow_clips(fox, horse)
    agents, frames = bake_with(fox, marching(0.6), frames=60), range(25, 60)
    assert (
        foot_skate(joints(list(map(rig_of, agents)), frames, FEET["Fox.glb"]), places(agents, frames)).max()
        < 0.03
    )
    assert np.abs(lowest_in(agents[0], range(1, 60, 4))).max() < 0.02


def test_slots_that_are_not_found_are_named_and_can_be_chosen(scene):
    rig = raw_human([])
    character = api.add_character(rig, slots={"leftUpperArm": None})
    assert "Choose a bone for Left Upper Arm." in api.character_notes(character)[-1]
    with pytest.raises(HanibalError, match=r'has no clip "sit".*Choose a bone for Left Upper Arm'):
        bake_with(character, 'clip = "sit"')
    with pytest.raises(HanibalError, match=r'no bone "upper arm".*Did you mean "upper_arm'):
        api.add_character(character, slots={"leftUpperArm": "upper arm"})
    api.add_character(character, slots={"leftUpperArm": "upper_arm.L", "leftHand": None})
    assert "leftHand" not in api.bone_slots(character)
    hands = carried(bake_with(character, 'clip = "cheer"', frames=40), range(1, 40, 3), ["hand.L", "hand.R"])
    assert hands[..., 2].max(axis=0).min() > 1.6
