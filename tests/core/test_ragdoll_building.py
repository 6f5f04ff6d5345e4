"""Ragdolls of made-up skeletons and of the standard body, and their way through a scene file."""

import dataclasses
import math

import numpy as np
import pytest

from hanibal import sim_core
from hanibal.sim_core.animation.analysis.sampled_rig import SampledRig
from hanibal.sim_core.animation.ragdolls.building.build import build_ragdoll
from hanibal.sim_core.animation.ragdolls.building.joint_limits import turns_of
from hanibal.sim_core.animation.ragdolls.building.source import (
    RagdollError,
    RagdollSource,
    Skin,
    SourceClip,
    plan_of,
)
from hanibal.sim_core.animation.ragdolls.changes import with_drawn_props
from hanibal.sim_core.animation.ragdolls.part_poses import joint_angles, pose_in_clip
from hanibal.sim_core.animation.ragdolls.standard import ragdoll_of, standard_ragdoll
from hanibal.sim_core.animation.retargeting.library_motion import library_motion
from hanibal.sim_core.animation.retargeting.retarget import retarget
from hanibal.sim_core.base import quaternions, random_numbers
from hanibal.sim_core.base.cache import digest_of_data
from hanibal.sim_core.base.errors import HanibalError
from hanibal.sim_core.scene_file.ragdolls import found_document
from support.hulls import beyond_hulls
from support.shots import scene_of
from support.skeletons import ROUND, MadeUp, played, shape_of

SLOTS = {
    "Upper Arm": "UpperArm",
    "Forearm": "LowerArm",
    "Thigh": "UpperLeg",
    "Shin": "LowerLeg",
    "Foot": "Foot",
}


def rigid_skin(points, owners, pose, is_bare=False):
    count = len(points)
    return Skin(
        points, pose, np.full(count, -1), np.arange(count), owners, np.ones(count), 0 * owners, is_bare
    )


def source_of(made, clips):
    """With no clips, it stands as it was modelled: in a T or an A, with its limbs dead straight or bent."""
    shape, rest = shape_of(made.rest), made.rest
    poses = {name: played(retarget(library_motion(name), shape)) for name in clips}
    poses = poses or {"Rest": np.stack([shape.body.to_standing @ rest.pose] * 2)}
    some = slice(None if rest.is_skinned else 0)
    points = rest.rig.mesh_samples_in(rest.pose[None])[0, some]
    skin = rigid_skin(points, rest.rig.owners[some], rest.pose, not rest.is_skinned)
    clips = {name: SourceClip(each, 1, True) for name, each in poses.items()}
    return RagdollSource(rest.rig, 1.8, skin, plan_of(shape.body), clips)


def snake(count, length=0.3):
    """A chain of bones along X, each in a ball of mesh."""
    pose, bones = np.tile(np.eye(4), (count, 1, 1)), np.ones(count, bool)
    pose[:, 0, 3], pose[:, 2, 3] = np.arange(count) * length, 0.2
    points, owners = (pose[:, None, :3, 3] + 0.2 * ROUND).reshape(-1, 3), np.arange(count).repeat(len(ROUND))
    rig = SampledRig([f"b{n}" for n in range(count)], np.arange(count) - 1, bones, bones, points, owners, 0.4)
    clips = {"Idle": SourceClip(np.stack([pose] * 2), 1, True)}
    return RagdollSource(rig, 0.4, rigid_skin(points, owners, pose), None, clips)


def ends_of_hinge(part):
    """Where its centre lies in its parent's axes, when it is straightest and when it is most bent."""
    turns = quaternions.multiply(part.parent_frame, turns_of(np.outer([-1, 1], part.limits)))
    return quaternions.rotate(quaternions.multiply(turns, quaternions.inverse(part.frame)), part.centre)


def check_made_up(seed, clips):
    # Without a mesh, the search for slots cannot tell a skirt or a tail from legs.
    made = MadeUp(seed, skinned=True) if seed % 4 else MadeUp(seed, skinned=False, skirt=False, tail=False)
    source = source_of(made, clips)
    ragdoll = build_ragdoll(source)
    parts, followed = ragdoll.parts, ragdoll.followed_parts
    by_name = {part.name: part for part in parts}
    for side in ("left", "right"):
        for name, slot in SLOTS.items():
            assert by_name[f"{side.title()} {name}"].joint == made.slots[side + slot], name
        assert parts[followed[made.slots[side + "Hand"]]].name in (
            f"{side.title()} {n}" for n in ("Hand", "Forearm")
        )
        for name, ahead in (("Shin", -1), ("Forearm", 1)):
            part = by_name[f"{side.title()} {name}"]
            above = quaternions.normalized(part.origin - parts[part.parent].origin)
            straight, bent = quaternions.normalized(ends_of_hinge(part))
            assert part.is_hinge and straight @ above > 0.9 and bent @ above < -0.4, name
            assert (bent - above * (bent @ above))[0] * ahead > 0.2, f"{name} bends the wrong way"
    assert parts[followed[made.slots["head"]]].name == "Head"
    assert beyond_hulls(ragdoll, source.points).max(initial=0) < 0.015
    masses = [part.mass for part in parts]
    assert max(masses) < 13 * min(masses)
    assert all(part.mass < 1.6 * parts[part.parent].mass for part in parts[1:])
    for clip in ragdoll.clips.values():
        past = np.abs(joint_angles(parts, clip.rotations)) - [part.limits for part in parts]
        # What a clip does about a hinge's two locked axes is lost.
        assert past[:, [part.limits > 0 for part in parts]].max() < math.radians(4)
    # Every joint that carries mesh stays near where its part would take it.
    turns = source.turns(source.poses, [part.joint for part in parts])[:, followed]
    pivots = source.positions[:, [parts[index].joint for index in followed]]
    carried = pivots + quaternions.rotate(turns, source.positions[0] - pivots[0])
    allowed = 0.08 + 0.3 * quaternions.norm(source.positions - pivots)
    assert (quaternions.norm(carried - source.positions) < allowed)[:, source.owners].all()


@pytest.mark.parametrize("clips", [(), ("Stand", "Walk", "Run")], ids=["at rest", "with clips"])
@pytest.mark.parametrize("seeds", [range(4), pytest.param(range(4, 100), marks=pytest.mark.long)], ids=str)
def test_any_humanoid_gets_parts_that_enclose_it_and_bend_as_its_own_do(seeds, clips):
    for seed in seeds:
        try:
            check_made_up(seed, clips)
        except AssertionError as error:
            raise AssertionError(f"seed {seed}") from error


def test_the_standard_body_is_a_person_at_any_height_and_within_its_limits_in_every_clip():
    person, giant = standard_ragdoll(1.8), standard_ragdoll(3.6)
    assert 55 < person.mass < 90 and giant.mass == pytest.approx(8 * person.mass)
    assert {tuple(pair) for pair in person.overlaps} >= {
        (p.parent, n) for n, p in enumerate(person.parts) if n
    }
    pairs = {(person.parts[first].name, person.parts[second].name) for first, second in person.overlaps}
    assert not pairs & {("Chest", "Left Forearm"), ("Left Shin", "Right Shin")}
    for clip in (*giant.clips, "unknown"):
        origins, rotations = pose_in_clip(giant, clip, np.linspace(0, 1, 7))
        assert (
            np.abs(joint_angles(giant.parts, rotations)) < [part.limits + 1e-6 for part in giant.parts]
        ).all()
        assert np.abs(origins[..., :2]).max() < 3.6, clip


def test_a_creature_without_limbs_is_cut_up_by_size():
    source = snake(40)
    ragdoll = build_ragdoll(source)
    assert 3 <= len(ragdoll.parts) <= 17
    assert (np.diff(ragdoll.followed_parts) >= 0).all()
    assert beyond_hulls(ragdoll, source.points).max() < 0.015


def test_bones_that_are_parented_to_nothing_hang_from_their_neighbours():
    source = snake(5)
    rig = dataclasses.replace(source.rig, parents=np.array([-1, 0, -1, -1, -1]))
    parts = build_ragdoll(dataclasses.replace(source, rig=rig)).parts
    assert [(part.joint, part.parent) for part in parts] == [(joint, joint - 1) for joint in range(5)]


def test_what_swings_by_itself_is_left_out_of_the_shapes():
    made = MadeUp(3, skinned=True, tail=True, wings=False, skirt=False, fat=False)
    source = source_of(made, ())
    tail = range(len(made.points) - 4, len(made.points))
    tip = source.points[source.owners == tail[-1]]
    assert beyond_hulls(build_ragdoll(source), tip).max() < 0.015
    assert beyond_hulls(build_ragdoll(dataclasses.replace(source, swinging=tail)), tip).min() > 0.1


def test_an_agent_has_the_shapes_of_only_those_props_that_it_has_drawn():
    source = snake(3)
    # The middle bone carries a tall fin, a wide one, or none.
    fins = [[0.3, 0, 0.2] + ROUND * size for size in ([0.1, 0.05, 0.8], [0.1, 0.8, 0.05])]
    points, owners = np.vstack([source.points, *fins]), np.append(source.owners, [1] * 2 * len(ROUND))
    objects = np.repeat([0, 1, 2], np.array([3, 1, 1]) * len(ROUND))
    skin = rigid_skin(points, owners, source.skin.pose)._replace(objects=objects)
    groups = {"Fins": [({1}, 1.0), ({2}, 1.0), ((), 2.0)]}
    found = found_document(build_ragdoll(dataclasses.replace(source, skin=skin, prop_groups=groups)))
    ragdoll, keys = scene_with(found=found).characters["Man"].ragdoll, np.arange(20, dtype=np.uint64)
    drawn = random_numbers.by_weight(keys, (1, 1, 2), "parts", "Fins").tolist()
    assert set(drawn) == {0, 1, 2}
    for key, option in enumerate(drawn):
        own = with_drawn_props(ragdoll, key)
        assert [beyond_hulls(own, fin).max() < 0.015 for fin in fins] == [option == 0, option == 1]


def with_nan(source):
    source.clips["Idle"].poses[1, 2, 0, 3] = math.nan
    return source


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: snake(2), "fewer than 3 parts.*Give it bones"),
        (lambda: snake(6, length=0), "one place.*Edit Mode"),
        (lambda: with_nan(snake(6)), "NaN.*Retype"),
        (lambda: dataclasses.replace(snake(6), clips={}), "no clips.*Give it an armature"),
    ],
    ids=["two bones", "no lengths", "nan", "no clips"],
)
def test_a_hopeless_skeleton_is_refused_with_a_remedy(make, words):
    with pytest.raises(RagdollError, match=words):
        build_ragdoll(make())


def scene_with(**ragdoll):
    emitter = {"brain": "idle", "points": [[0, 0]], "character": "Man"}
    return scene_of(frames=2, emitter=[emitter], character={"Man": {"height": 1.8, "ragdoll": ragdoll}})


def test_changes_apply_to_the_named_parts_alone():
    changes = {
        "Head": {"mass": 9, "thickness": 2, "twist": 10},
        "Left Shin": {"bend": 60},
        "Gone": {"mass": 1},
    }
    found, changed = (
        standard_ragdoll(1.8),
        ragdoll_of(scene_with(mass=120, part=changes).characters["Man"], 1.8),
    )
    before, after = ({part.name: part for part in each.parts} for each in (found, changed))
    assert changed.mass == pytest.approx(120) and after["Head"].mass == 9
    assert np.ptp(after["Head"].hulls[0][:, 1]) == pytest.approx(
        2 * np.ptp(before["Head"].hulls[0][:, 1]), 0.1
    )
    assert np.allclose(after["Head"].limits, [math.radians(10), *before["Head"].limits[1:]])
    assert np.array_equal(after["Chest"].hulls[0], before["Chest"].hulls[0])
    straight, bent = quaternions.normalized(ends_of_hinge(after["Left Shin"]))
    assert np.allclose(straight, quaternions.normalized(ends_of_hinge(before["Left Shin"])[0]))
    assert math.degrees(math.acos(straight @ bent)) == pytest.approx(60, abs=2)
    assert ragdoll_of(scene_with(fault="it has no bones.").characters["Man"], 1.8) is None


@pytest.mark.parametrize("suffix", ["toml", "json"])
def test_a_scene_file_gives_back_the_very_same_ragdoll(tmp_path, suffix):
    found = found_document(build_ragdoll(snake(5)))
    scene = scene_with(found=found, mass=3, part={'The "b1"': {"swing": 33.3}, "properties": {"mass": 1}})
    sim_core.save_scene(scene, path := tmp_path / f"scene.{suffix}")
    assert digest_of_data(sim_core.load_scene(path).characters) == digest_of_data(scene.characters)


@pytest.mark.parametrize("key", ["hulls", "limits", "inertia", "frame", "origin"])
@pytest.mark.parametrize("text", ["", "no code!", "A" * 48, "/" * 16], ids=["empty", "junk", "zeros", "nan"])
def test_a_damaged_ragdoll_is_refused(key, text):
    found = found_document(build_ragdoll(snake(3)))
    found["part"][1][key] = text
    with pytest.raises(HanibalError, match=f'part "b1": "{key}" is damaged. Save the scene'):
        scene_with(found=found)
