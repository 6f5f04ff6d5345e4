"""What cannot be guessed is said, and what the artist then chooses takes effect."""

import bpy
import numpy as np
import pytest

from hanibal.hanibal_addon import api
from hanibal.sim_core.base.errors import HanibalError
from support.blender import all_data, foot_skate, joints, places, rig_of, roles_of
from support.cast import FEET, imported
from support.rigs import (
    HIPS,
    WALK_FRAMES,
    WALK_SPEED,
    bake_with,
    carried,
    keyed,
    marching,
    period_of,
    raw_human,
    rename_bones,
    speed_of,
    values_in,
)

CIRCLING = 'perform = "seek(position + vector(9 * cos(time), 9 * sin(time), 0), 1)"'
FRAMES = np.arange(35.0, 100)


def skate(character, state, rename=str):
    agents = bake_with(character, state, frames=100)
    feet = joints(list(map(rig_of, agents)), FRAMES, list(map(rename, FEET["human"])))
    return foot_skate(feet, places(agents, FRAMES))


def left_feet(character, speed):
    """agents x frames x 3."""
    agents = bake_with(character, marching(speed), frames=100)
    return carried(agents, FRAMES, ["foot.L"])[:, :, 0].transpose(1, 0, 2)


@pytest.mark.parametrize(("clips", "note"), [([], "Import its clips"), (["Idle"], "set its Role")])
def test_with_no_walk_it_says_so(scene, clips, note):
    character = api.add_character(raw_human(clips), lock_feet=False, built_in_clips=False)
    assert [note in each for each in api.character_notes(character)] == [True]
    assert np.ptp(left_feet(character, 1), axis=1).max() < 0.01


def test_feet_that_are_not_found_can_be_given(scene):
    rig, rename = raw_human(), "coat {}".format
    rename_bones(rig, rename)
    character = api.add_character(rig)
    assert any("No feet" in note and "add a leg" in note for note in api.character_notes(character))
    assert skate(character, CIRCLING, rename).min() > 0.04
    legs = [[rename(f"{bone}.{side}") for bone in ("thigh", "shin", "foot", "toe")] for side in "LR"]
    api.add_character(rig, legs=legs)
    assert api.character_notes(character) == []
    assert skate(character, CIRCLING, rename).max() < 0.03


def test_another_skeleton_s_clips_are_not_listed_and_are_refused(scene):
    imported("Fox.glb")
    foxes = set(bpy.data.actions)
    character = api.add_character(raw_human(["Idle"]))
    assert foxes.isdisjoint(row.action for row in character.hanibal.character.clips)
    with pytest.raises(HanibalError, match=r"another skeleton.*choose an action"):
        api.add_character(character, walk=next(iter(foxes)))


def test_frames_choose_a_part_of_an_action(scene):
    rig, take = raw_human(["Walk"]), keyed("Reel", (0, 10, 20, 30), {(HIPS, 1): (0, -0.1, -0.2, -0.3)})
    character = api.add_character(rig, lock_feet=False)
    assert roles_of(character) == {"WALK": "Walk"}, "what does not loop is no idle"
    api.set_clip(character, take, "Sink", frames=(10, 20), play="once")
    hips = carried(bake_with(character, 'clip = "Sink"', frames=30), [1, 6, 30], ["hips"])[:, :, 0, 2]
    np.testing.assert_allclose(hips.T, [(0.85, 0.8, 0.75)] * 2, atol=0.012)


def test_speed_and_frame_rate_set_the_cadence(scene):
    character, walk = api.add_character(raw_human(["Walk"]), lock_feet=False), bpy.data.actions["Walk"]
    api.set_clip(character, walk, fps=30)
    assert speed_of(character) == pytest.approx(WALK_SPEED * 30 / 24, rel=0.02)
    api.set_clip(character, walk, fps=24, speed=1.0)
    for foot in left_feet(character, WALK_SPEED):
        assert period_of(foot[:, 0], FRAMES) == pytest.approx(WALK_FRAMES / WALK_SPEED, rel=0.02)


def test_turn_turns_one_clip(scene):
    character = api.add_character(raw_human())
    api.set_clip(character, bpy.data.actions["Idle"], turn=90)
    for state, left in (("", (-1, 0)), (marching(WALK_SPEED), (0, 1))):
        hips = carried(bake_with(character, state, frames=60), range(34, 60), ["thigh.L", "thigh.R"])
        across = (hips[:, :, 0, :2] - hips[:, :, 1, :2]).mean(axis=0) / 0.17
        np.testing.assert_allclose(across, [left] * 2, atol=0.15)


def test_a_role_given_by_hand_is_played_and_kept(scene):
    character = api.add_character(raw_human(), lock_feet=False)
    api.set_clip(character, bpy.data.actions["Walk"], role="none")
    api.set_clip(character, bpy.data.actions["Run"], role="walk")
    api.add_character(character)
    assert roles_of(character) == {"IDLE": "Idle", "WALK": "Run"}
    stride = speed_of(character) * 18 / 24
    for foot in left_feet(character, 1.8):
        assert period_of(foot[:, 0], FRAMES) == pytest.approx(24 * stride / 1.8, rel=0.03)


def test_typed_contacts_say_when_feet_are_locked(scene):
    character, walk = api.add_character(raw_human(["Idle", "Walk"])), bpy.data.actions["Walk"]
    found = [contact.found for contact in character.hanibal.character.clips["Walk"].contacts]
    api.set_clip(character, walk, contacts=["none", "none"])
    assert skate(character, CIRCLING).min() > 0.04
    api.set_clip(character, walk, contacts=found)
    assert skate(character, CIRCLING).max() < 0.03


def test_a_failed_call_changes_nothing(scene):
    rig, walk = raw_human(["Walk"]), bpy.data.actions["Walk"]
    fin = keyed("Swim", (0, 9), {('pose.bones["fin"].location', 0): (0, 1)})
    nod = keyed("Nod", (0, 9), {('pose.bones["head"].rotation_quaternion', 1): (0, 0.2)})
    adding = [
        ({"walk": fin}, "another skeleton"),
        ({"height": 3, "legs": [("thigh.L", "shn.L")]}, r"shin\.L"),
        ({"legs": [("shin.L", "thigh.L")]}, "a knee that hangs from it"),
        ({"head": "haed"}, "head"),
    ]
    setting = [
        (fin, {}, "another skeleton"),
        (walk, {"speed": 2, "frames": (20, 10)}, "rising range"),
        (walk, {"contacts": ["0-12"]}, "each of its 2 legs"),
        (walk, {"name": "Other", "contacts": ["0-12", "late"]}, "0-12, 20-25"),
        (walk, {"role": "wlak"}, "walk"),
        (nod, {"motion": "gait"}, "Give its Speed"),
    ]

    def assert_fails(message, call, *arguments, **options):
        before = values_in(rig.hanibal.character), rig.hanibal.role, all_data()
        with pytest.raises(HanibalError, match=message):
            call(rig, *arguments, **options)
        assert (values_in(rig.hanibal.character), rig.hanibal.role, all_data()) == before, options

    for _ in ("before it is a character", "after"):
        for options, message in adding:
            assert_fails(message, api.add_character, **options)
        api.add_character(rig)
    for action, options, message in setting:
        assert_fails(message, api.set_clip, action, **options)
    assert_fails("Walk", api.add_character, height=3, state_clips={"s": "Wlak"})
    assert_fails("another skeleton", api.add_character, state_clips={"s": fin})


def test_a_faulty_state_clip_makes_no_character(scene):
    rig = raw_human(["Walk"])
    with pytest.raises(HanibalError, match="Walk"):
        api.add_character(rig, state_clips={"s": "Wlak"})
    assert rig.hanibal.role == "NONE"
