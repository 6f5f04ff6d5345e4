"""Characters' ragdolls against their evaluated meshes, and the artist's changes to them."""

import math

import bpy
import numpy as np
import pytest
from mathutils import Vector

from hanibal import sim_core
from hanibal.hanibal_addon import api
from hanibal.hanibal_addon.bake import staleness
from hanibal.hanibal_addon.characters.agent_template import RequiredClips, make_agent_template
from hanibal.hanibal_addon.ui.overlays.ragdoll_marks import ragdoll_marks
from hanibal.sim_core.animation.ragdolls.changes import with_drawn_props
from hanibal.sim_core.animation.ragdolls.standard import ragdoll_of
from hanibal.sim_core.base.errors import HanibalError
from hanibal.sim_core.base.stepwise import run_to_end
from hanibal.sim_core.scene_file.common.table import Table
from hanibal.sim_core.scene_file.ragdolls import read_found
from support import rigs
from support.agreement import imported_with
from support.blender import add_cube, append_human, go_to, save_and_reopen, world_vertices
from support.cast import imported
from support.hulls import beyond_hulls, beyond_points

# Each file, the clips that are kept of it, and some joints with the parts that they must follow.
CAST = {
    "knight": (
        "Knight.glb",
        ("Idle", "Walking_A", "Running_A"),
        {"2H_Sword": "Right Hand", "Knight_Helmet": "Head", "Knight_Cape": "Chest", "toes.l": "Left Foot"},
    ),
    "robot": (
        "RobotExpressive.glb",
        ("Idle", "Walking"),
        {"Foot.L": "Left Foot", "Thumb2.R": "Right Forearm"},
    ),
    "fox": ("Fox.glb", ("Survey", "Walk"), {"b_Tail03_014": "Tail", "b_LeftFoot02_018": "Left Hind Foot"}),
    "blocks": ("kenney/character.glb", ("idle", "walk"), {"arm-left": "arm-left", "root": "torso"}),
    "horse": ("../skeletons/horse.glb", ("Idle", "Walk", "Run"), {"head": "Head"}),
    "def": ("../skeletons/universal_library.glb", ("Idle_Loop", "Walk_Loop"), {"DEF-toe.R": "Right Foot"}),
    "unreal": ("../skeletons/unreal_names.glb", (), {"clavicle_l": "Chest", "hand_r": "Right Forearm"}),
    "bunny": ("../skeletons/bunny.glb", None, {"hand_l": "Left Hand"}),
    "kenney": ("../skeletons/kenney_human.glb", None, {"LeftFoot": "Left Foot"}),
    "biped": ("../skeletons/rocketbox_man.fbx", None, {"Bip01 L Clavicle": "Chest", "Bip01 MJaw": "Head"}),
    "capture": ("mocap/walk.fbx", None, {"LeftFootThumb1": "Left Foot"}),
    "bvh": ("mocap/131_01.bvh", None, {"LeftToe": "Left Foot"}),
}


def check_against_mesh(character, scene, follows):
    """Stands an agent's template in the first pose of its idle, and compares what Blender evaluates."""
    template = run_to_end(make_agent_template(character, scene, RequiredClips(falls=True), []))
    ragdoll = read_found(Table(template.description["ragdoll"]["found"]))
    followed = [ragdoll.parts[index].name for index in ragdoll.followed_parts]
    names = template.skeleton.names[: len(template.joints)]
    assert len(followed) == len(names)
    assert {name: followed[names.index(name)] for name in follows} == follows
    for obj in (template.root, *template.parts):
        scene.collection.objects.link(obj)
    for target, action in next(iter(template.clips.values())).actions.items():
        if not target.is_shape_keys:
            rigs.play(template.parts[target.part], action)
    go_to(0)
    meshes = {
        part: world_vertices(part) for part in template.parts if part.type == "MESH" and not part.hide_render
    }
    for key in range(8 if ragdoll.prop_groups else 0):
        [left_out] = template.variation.left_out(np.array([key], np.uint64))
        shown = [
            part for index, part in enumerate(template.parts) if index not in left_out and part in meshes
        ]
        own, points = with_drawn_props(ragdoll, key), np.concatenate([meshes[part] for part in shown])
        assert beyond_hulls(own, points[::5]).max() < 0.02 and beyond_points(own, points) < 0.02 * own.height
    if meshes:
        points = np.concatenate(list(meshes.values())) * scene.unit_settings.scale_length
        assert beyond_hulls(ragdoll, points).max() < 0.02
        assert beyond_points(ragdoll, points) < 0.02 * ragdoll.height
    return ragdoll


@pytest.mark.parametrize(
    "name",
    [name if name in ("knight", "fox") else pytest.param(name, marks=pytest.mark.long) for name in CAST],
)
def test_a_downloaded_characters_shapes_follow_its_mesh(scene, tmp_path, name):
    file, clips, follows = CAST[name]
    character = api.add_character(imported(file) if clips is None else imported_with(file, clips, tmp_path))
    ragdoll = check_against_mesh(character, scene, follows)
    assert len(ragdoll.prop_groups) == 2 * (name == "knight")
    assert ragdoll.is_quadruped == (name in ("fox", "horse"))
    assert len(ragdoll.parts) >= (6 if name == "blocks" else 13)


def test_what_is_not_parented_to_its_limb_follows_it_all_the_same_in_other_units(scene):
    rig = rigs.raw_human()
    cane = add_cube(rig.matrix_world @ rig.pose.bones["hand.L"].tail, (0.02, 0.5, 0.02))
    cane.name, holder = "Cane", cane.constraints.new("CHILD_OF")
    holder.target, holder.subtarget = rig, "hand.L"
    scene.unit_settings.scale_length = 0.5
    bpy.context.view_layer.update()
    ragdoll = check_against_mesh(api.add_character(rig, height=1.8), scene, {})
    hands = [part for part in ragdoll.parts if part.name in ("Left Forearm", "Left Hand")]
    assert max(np.linalg.norm(np.ptp(hull, axis=0)) for part in hands for hull in part.hulls) > 0.9


@pytest.mark.long
def test_a_control_rigs_deforming_bones_follow_their_limbs(scene, tmp_path):
    character = api.add_character(rigs.rigify_walker(tmp_path / "rigify.blend"))
    follows = {"DEF-thigh.L.001": "Left Thigh", "DEF-toe.R": "Right Foot", "DEF-hand.L": "Left Forearm"}
    check_against_mesh(character, bpy.context.scene, follows | {"DEF-shoulder.L": "Chest"})


def test_changes_are_stored_outdate_a_bake_and_pass_through_a_scene_file(scene, human, tmp_path):
    scene.frame_end, name = 6, human.name
    api.add_emitter(points=[(1, 0)], character=human, brain="idle")
    assert api.read_scene().characters[name].ragdoll is None, "nobody can fall"
    api.add_blast((0, 0, 0), frame=2, radius=5)
    api.bake("RIGS")
    parts = api.ragdoll_parts(human)
    assert not staleness.is_out_of_date(scene), "looking changes nothing"
    assert 55 < sum(part["mass"] for part in parts.values()) < 90 and parts["Left Shin"].keys() == {
        "mass",
        "bend",
    }
    assert not any(part.hanibal.character.ragdoll.found for agent in api.agents() for part in agent.children)
    api.adjust_ragdoll(human, "Head", thickness=1.5, twist=20)
    api.adjust_ragdoll(human, "Head", mass=10)
    api.adjust_ragdoll(human, mass=120)
    assert staleness.is_out_of_date(scene)
    save_and_reopen(tmp_path / "shot.blend")
    human = bpy.data.objects[name]
    adjusted = api.ragdoll_parts(human)
    assert adjusted["Head"] == pytest.approx(parts["Head"] | {"mass": 10, "twist": 20})
    api.export_scene(path := tmp_path / "shot.toml")
    headless = ragdoll_of(sim_core.load_scene(path).characters[name], 1.8)
    assert {part.name: part.mass for part in headless.parts} == pytest.approx(
        {key: part["mass"] for key, part in adjusted.items()}
    )
    assert headless.mass == pytest.approx(120) and headless.parts[2].limits[0] == pytest.approx(
        math.radians(20)
    )
    api.reset_ragdoll(human)
    assert api.ragdoll_parts(human) == parts and not staleness.is_out_of_date(bpy.context.scene)
    bpy.ops.wm.read_homefile(use_empty=True)
    rig = rigs.raw_human()
    api.import_scene(path)
    assert api.ragdoll_parts(rig)["Head"] == pytest.approx(adjusted["Head"])


def test_the_overlay_lies_on_the_character_wherever_it_stands(scene):
    rig = append_human()
    api.add_character(rig, height=0.9)
    assert list(ragdoll_marks(rig)) == []
    api.ragdoll_parts(rig)
    rig.location, rig.rotation_euler, rig.scale = (3, -2, 1), (0, 0.4, 2), (2, 2, 2)
    bpy.context.view_layer.update()
    marks = list(ragdoll_marks(rig))
    drawn = np.array([mark.matrix @ Vector(point) for mark in marks for point in mark.lines[:, 0]])
    mesh = np.concatenate([world_vertices(part) for part in rig.children if part.type == "MESH"])
    assert np.allclose(
        [drawn.min(axis=0), drawn.max(axis=0)], [mesh.min(axis=0), mesh.max(axis=0)], atol=0.12
    )
    rig.hanibal.character.ragdoll.active_part = 4
    assert len(list(ragdoll_marks(rig))) == len(marks) + 1, "with the elbow's limits"


def test_bad_changes_and_hopeless_characters_get_a_reason(scene, human):
    for part, settings, words in (
        ("Nose", {"mass": 1}, 'no part "Nose".*Head'),
        ("Head", {"bend": 10}, '"Head" has only thickness, mass, swing'),
        ("Head", {"mass": 2, "twist": 500}, "at most 100"),
        ("Head", {"thickness": math.nan}, "NaN"),
        (None, {"thickness": 2}, "no part is named"),
    ):
        with pytest.raises(HanibalError, match=words):
            api.adjust_ragdoll(human, part, **settings)
    assert not any(row.use_mass for row in human.hanibal.character.ragdoll.parts)
    bird = api.add_character(rigs.bird())
    assert api.ragdoll_parts(bird) == {}
    assert "no ragdoll, since it has no bones" in api.character_notes(bird)[-1]
    with pytest.raises(HanibalError, match="Give it an armature"):
        api.adjust_ragdoll(bird, mass=1)
    scene.frame_end = 6
    api.add_emitter(points=[(1, 0)], character=bird, brain="idle")
    api.add_blast((0, 0, 0), frame=2, radius=5)
    assert "it has no bones" in api.read_scene().characters[bird.name].why_no_ragdoll
