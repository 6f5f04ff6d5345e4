"""What one click makes of a character's height, its gaits and its props, and what it says of them."""

import bpy
import numpy as np
import pytest
from mathutils import Matrix, Quaternion

from hanibal.hanibal_addon import api
from hanibal.sim_core.base.errors import HanibalError
from support.blender import go_to, roles_of
from support.cast import imported
from support.furnished import add_box, hang, hold
from support.rigs import (
    HIPS,
    add_to,
    bake_with,
    bird,
    carried,
    edit_bones,
    keyed,
    legs_of,
    raw_human,
    skin_of,
    transform_data,
)


def heights_of(agents, frame=5):
    go_to(frame)
    return [np.ptp(skin_of(top)[:, 2]) for top in agents]


def with_a_root(rig):
    def add_root(bones):
        root = bones.new("base")
        root.tail = (0, 0.3, 0)
        for bone in bones:
            bone.parent = bone.parent or (root if bone != root else None)

    edit_bones(rig, add_root)


def key_in_every_clip(path, values):
    for action in bpy.data.actions:
        for index, value in enumerate(values):
            add_to(action, path, index, lambda _, value=value: value)


def on_its_back(rig):
    with_a_root(rig)
    transform_data(rig, Matrix.Rotation(-np.pi / 2, 4, "X"))
    key_in_every_clip('pose.bones["base"].rotation_quaternion', Quaternion((1, 0, 0), np.pi / 2))


def on_its_side(rig):
    with_a_root(rig)
    transform_data(rig, Matrix.Rotation(-np.pi / 2, 4, "Y"))
    key_in_every_clip('pose.bones["base"].rotation_quaternion', Quaternion((0, 1, 0), np.pi / 2))


def stood_up_by_its_object(rig):
    transform_data(rig, Matrix.Rotation(-np.pi / 2, 4, "X"))
    key_in_every_clip("rotation_euler", (np.pi / 2, 0, 0))


def shrunk_by_its_root(rig):
    with_a_root(rig)
    transform_data(rig, Matrix.Scale(100, 4))
    key_in_every_clip('pose.bones["base"].scale', (0.01,) * 3)


def with_a_tall_spear(rig):
    hang(add_box("Spear", (-0.39, -0.03, 1.5), (0.04, 0.04, 3)), rig, "hand.R")


@pytest.mark.parametrize(
    "change", [on_its_back, on_its_side, stood_up_by_its_object, shrunk_by_its_root, with_a_tall_spear]
)
def test_the_height_is_that_of_the_body_as_it_stands(scene, change):
    change(rig := raw_human())
    agents = bake_with(api.add_character(rig, height=1.8), "", frames=6)
    bpy.data.batch_remove([obj for obj in scene.objects if "Spear" in obj.name])
    np.testing.assert_allclose(heights_of(agents), 1.8, atol=0.04)
    assert len(legs_of(rig)) == 2
    assert np.abs(carried(agents, [5], ["toe.L", "toe.R"])[..., 2]).max() < 0.06


def only_clips(rig, names):
    """Keeps these of its clips, with names that say nothing."""
    rig.animation_data_clear()
    bpy.data.batch_remove([action for action in bpy.data.actions if action.name not in names])
    for number, name in enumerate(names):
        bpy.data.actions[name].name = f"mixamo.com.{number:03}"
    return rig


@pytest.mark.long
@pytest.mark.parametrize(
    ("file", "clips", "gaits"),
    [
        ("unreal_names.glb", ["Dance Charleston", "Dance Body Roll", "Dance Reach Hip", "Jumping Jacks"], {}),
        (
            "universal_library.glb",
            ["Walk_Loop", "Sprint_Loop", "Dance_Loop", "Sword_Attack", "Roll", "Death01"],
            {"WALK": "mixamo.com.000", "RUN": "mixamo.com.001"},
        ),
    ],
)
def test_no_dance_or_blow_is_taken_for_a_gait(scene, file, clips, gaits):
    character = api.add_character(only_clips(imported(f"../skeletons/{file}"), clips), built_in_clips=False)
    assert {role: name for role, name in roles_of(character).items() if role != "IDLE"} == gaits
    assert any("No walk" in note for note in api.character_notes(character)) == (not gaits)


@pytest.mark.parametrize("name", ["mixamo.com", "Running Man Dance"])
def test_a_dance_of_kicks_is_no_gait(scene, name):
    rig, frames = raw_human([]), np.arange(25)
    kick = np.sin(frames * np.pi / 12)
    channels = {(HIPS, 0): 0.1 * kick}
    for side, sign in (("L", 1), ("R", -1)):
        channels[f'pose.bones["thigh.{side}"].rotation_quaternion', 1] = -0.5 * np.maximum(sign * kick, 0)
    keyed(name, frames, channels)
    character = api.add_character(rig)
    assert not roles_of(character).keys() & {"WALK", "RUN"}
    assert "gait" not in character.hanibal.character.clips[0].found


@pytest.mark.parametrize(
    ("file", "least", "most"), [("mocap/07_01_cmu.fbx", 1.6, 1.9), ("Fox.glb", 0.5, 1), (None, 1.7, 1.8)]
)
def test_a_size_far_from_any_creatures_is_put_right_and_that_can_be_undone(scene, file, least, most):
    rig = imported(file) if file else raw_human()
    rig.scale *= 1 if file else 0.01

    def heights():
        agents = bake_with(rig, "", frames=3)
        go_to(2)
        return heights_of(agents, 2) if rig.children else np.ptp(carried(agents, [2])[0, ..., 2], axis=1)

    api.add_character(rig)
    assert all(least < height < most for height in heights())
    (note,) = api.character_notes(rig)
    assert "Height" in note
    bpy.context.view_layer.objects.active = rig
    bpy.ops.hanibal.keep_modelled_size()
    api.add_character(rig)
    assert api.character_notes(rig) == []
    assert not any(least / 10 < height < most * 10 for height in heights())


@pytest.mark.parametrize(
    ("unit", "scale", "height"), [(1, 2.5, 4.35), (1, 0.3, 0.52), (0.01, 100, 174), (0.01, 1, 174)]
)
def test_a_size_is_judged_in_the_scenes_unit_and_a_giant_or_an_elf_stays_one(scene, unit, scale, height):
    scene.unit_settings.scale_length, rig = unit, raw_human()
    rig.scale *= scale
    np.testing.assert_allclose(heights_of(bake_with(api.add_character(rig), "", frames=6)), height, rtol=0.02)


def test_a_guessed_height_gives_way_to_that_of_the_character_whose_place_it_takes(scene):
    old = api.add_character(raw_human(), height=4)
    bake_with(old, "", frames=6)
    new = raw_human()
    new.scale *= 100
    api.swap_character(new)
    api.bake()
    np.testing.assert_allclose(heights_of(api.agents()), 4, atol=0.1)


def props_of(top, bone):
    return [obj.name.split(" ", 2)[2] for obj in top.children_recursive if obj.parent_bone == bone]


@pytest.mark.long
@pytest.mark.parametrize("how", ["taken in", "swapped in"])
def test_each_knight_has_one_prop_in_each_hand_and_keeps_its_helmet(scene, how):
    if how == "taken in":
        agents = bake_with(api.add_character(imported("Knight.glb")), "", count=8, frames=2)
    else:
        bake_with(api.add_character(raw_human()), "", count=8, frames=2)
        api.swap_character(imported("Knight.glb"))
        api.bake()
        agents = api.agents()
    for hand in ("handslot.l", "handslot.r"):
        held = [props_of(top, hand) for top in agents]
        assert {len(props) for props in held} == {1}
        assert len({props[0] for props in held}) > 1
    assert all(props_of(top, "head") and props_of(top, "chest") for top in agents)


def test_the_pieces_of_one_prop_stay_together_and_listed_props_are_left_alone(scene):
    rig, x = raw_human(), -0.39
    hang(add_box("Cube", (x, -0.2, 0.85), (0.03, 0.6, 0.03)), rig, "hand.R")
    hang(add_box("Cube", (x, -0.55, 0.85), (0.05, 0.12, 0.25)), rig, "hand.R")
    sword = hold(add_box("Sword", (x, -0.45, 0.85), (0.02, 1, 0.05)), rig, "hand.R")
    hang(add_box("Glove", (x, -0.03, 0.87), (0.1, 0.1, 0.2)), rig, "hand.R")

    def outfits():
        return {tuple(sorted(props_of(top, "hand.R"))) for top in bake_with(rig, "", count=8, frames=2)}

    api.add_character(rig)
    assert outfits() == {("Cube", "Cube.001", "Glove"), ("Glove", "Sword")}
    api.add_character(rig, parts={"Always": [sword]})
    assert outfits() == {("Cube", "Cube.001", "Glove", "Sword")}


@pytest.mark.parametrize("name", ["starling", "carp", "Flap", "parrot_A_"])
def test_a_bird_or_a_fish_gets_no_note_about_walking(scene, name):
    if name in ("starling", "carp"):
        creature = api.add_built_in(name)
    else:
        creature = bird()
        bpy.data.actions["Flap"].name = name
    assert api.character_notes(api.add_character(creature)) == []


def test_a_person_who_can_only_swim_is_told_of_the_missing_walk(scene):
    rig = raw_human(["Idle"])
    bpy.data.actions["Idle"].name = "Swim"
    assert "No walk" in api.character_notes(api.add_character(rig, built_in_clips=False))[0]


def test_all_its_clips_are_offered_for_one_that_it_lacks(scene):
    rig, names = raw_human([]), [f"Pose {letter}" for letter in "ABCDEFGHIJKLMNOPQRST"]
    for name in names:
        keyed(name, (0, 1), {(HIPS, 1): 0})
    api.add_character(rig)

    def in_the_sidebar():
        row = rig.hanibal.character.state_clips.add()
        row.name, row.clip = "elsewhere", "zzz"
        bake_with(rig, "")

    for mistake in (
        lambda: bake_with(rig, 'clip = "zzz"'),
        lambda: bake_with(rig, 'gesture = "zzz"'),
        lambda: api.add_character(rig, state_clips={"s": "zzz"}),
        in_the_sidebar,
    ):
        with pytest.raises(HanibalError, match=", ".join(names)):
            mistake()


def test_a_horse_has_four_legs_that_bend_alike(scene):
    legs = legs_of(api.add_character(imported("../skeletons/horse.glb")))
    assert len(legs) == 4
    assert [[bone[:-1] for bone in leg] for leg in legs[::2]] == [
        [bone[:-1] for bone in leg] for leg in legs[1::2]
    ]
