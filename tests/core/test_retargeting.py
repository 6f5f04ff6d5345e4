"""Bone slots and retargeting, on made-up skeletons whose bones have no telling names."""

import dataclasses
import functools

import numpy as np
import pytest

from hanibal.sim_core.animation.retargeting.library import joint_positions, read_library
from hanibal.sim_core.animation.retargeting.library_motion import library_motion
from hanibal.sim_core.animation.retargeting.retarget import motion_of, retarget
from hanibal.sim_core.animation.retargeting.slot_search import find_slots
from hanibal.sim_core.animation.retargeting.slots import SlotError
from hanibal.sim_core.base import quaternions
from support.skeletons import CHANCES, MadeUp, played, shape_of

PLAIN = dict.fromkeys(CHANCES, False) | {"skinned": True, "collar": True, "toes": True}
BODIES = {
    "plain": {},
    "chibi with no toes": {"chibi": True, "toes": False, "collar": False},
    "fat, with twist bones": {"fat": True, "twist": True, "hip_bones": True},
    "feet on the root": {"loose_feet": True, "helpers": True},
    "bare": {"skinned": False, "ends": True},
}
SIDES = ("left", "right")
LIMBS = [
    [side + part for part in limb]
    for side in SIDES
    for limb in (("UpperArm", "LowerArm", "Hand"), ("UpperLeg", "LowerLeg", "Foot"))
]


@functools.cache
def body(name):
    made_up = MadeUp(list(BODIES).index(name), **PLAIN | BODIES[name])
    return made_up, shape_of(made_up.rest)


@functools.cache
def poses_of(name, clip):
    return played(retarget(library_motion(clip), body(name)[1]))


def skin_in(name, poses, under=None):
    """Its points in each pose: all, or those that hang from a slot."""
    made_up, rig = body(name)[0], body(name)[0].rest.rig
    return rig.mesh_samples_in(poses)[
        :, rig.is_under[rig.owners, made_up.slots[under]] if under else slice(None)
    ]


def directions(positions, slots):
    joints = [[slots[slot] for slot in limb] for limb in LIMBS]
    return quaternions.normalized(np.diff(positions[:, joints], axis=2))


def mean_angle(first, second):
    return np.degrees(np.arccos(quaternions.dot(first, second).clip(-1, 1))).mean()


def wrong_slots(made_up):
    found = find_slots(made_up.rest)[0]
    return {slot for slot, joint in made_up.slots.items() if found.get(slot) != joint}


def test_slots_are_found_from_shape_alone():
    assert {
        seed: wrong for seed in range(2000, 2025) if (wrong := wrong_slots(MadeUp(seed, skinned=True)))
    } == {}


def test_slots_are_found_without_a_mesh():
    bare = {seed: MadeUp(seed, skinned=False, skirt=False, tail=False) for seed in range(3000, 3015)}
    assert {seed: wrong for seed in bare if (wrong := wrong_slots(bare[seed]))} == {}


def test_misleading_names_do_not_outweigh_the_shape():
    made_up = MadeUp(5, **PLAIN)
    names = list(made_up.rest.rig.names)
    for slot, name in {
        "leftUpperLeg": "RightArm",
        "rightUpperLeg": "LeftArm",
        "leftUpperArm": "thigh.R",
    }.items():
        names[made_up.slots[slot]] = name
    made_up.rest = dataclasses.replace(made_up.rest, rig=dataclasses.replace(made_up.rest.rig, names=names))
    assert wrong_slots(made_up) == set()


def test_a_skeleton_that_cannot_be_mapped_names_the_slots_to_choose():
    made_up = MadeUp(1, **PLAIN | {"skinned": False})
    rest, names = made_up.rest, made_up.rest.rig.names
    # One arm is a quarter as long as the other.
    arm, pose = rest.rig.is_under[:, made_up.slots["leftShoulder"]], rest.pose.copy()
    pose[arm, :3, 3] -= 0.75 * (pose[arm, :3, 3] - pose[made_up.slots["leftShoulder"], :3, 3])
    rest = dataclasses.replace(rest, pose=pose)
    with pytest.raises(
        SlotError, match="Choose a bone for Left Upper Arm, Left Lower Arm, Right Upper"
    ) as error:
        find_slots(rest)
    chosen = {slot: names[made_up.slots[slot]] for slot in error.value.to_choose}
    poses = played(retarget(library_motion("Cheer"), shape_of(rest, chosen=chosen)))
    assert (np.diff(poses[0, [made_up.slots["rightUpperArm"], made_up.slots["rightHand"]], 2, 3]) > 0.3).all()


@pytest.mark.parametrize(
    ("choice", "message"),
    [
        ({"leftHand": "nothing"}, 'Left Hand: it has no bone "nothing"'),
        ({"hips": None}, "Choose a bone for Hips"),
        ({"leftUpperLeg": "leftLowerLeg", "leftLowerLeg": "leftUpperLeg"}, "hangs from"),
        ({"leftHand": "rightHand", "rightHand": "rightHand"}, "is in several slots"),
    ],
)
def test_a_wrong_choice_is_named(choice, message):
    made_up = body("plain")[0]
    bones = {slot: made_up.rest.rig.names[joint] for slot, joint in made_up.slots.items()}
    with pytest.raises(SlotError, match=message):
        find_slots(made_up.rest, {slot: bones.get(bone, bone) for slot, bone in choice.items()})


@pytest.mark.parametrize("name", BODIES)
def test_limbs_point_as_the_sources_do_also_there_and_back(name):
    library, (made_up, shape), (plain, plain_shape) = read_library(), body(name), body("plain")
    slots, there, back = {slot: joint for joint, slot in enumerate(library.slots)}, [], []
    for clip in ("Walk", "Jog", "Wave", "Die"):
        source, seconds = library.clips[clip], library.clips[clip].seconds
        wanted = directions(joint_positions(library, source), slots)
        there.append(mean_angle(wanted, directions(poses_of(name, clip)[..., :3, 3], made_up.slots)))
        carried = played(retarget(motion_of(plain_shape, poses_of("plain", clip), seconds), shape))
        returned = played(retarget(motion_of(shape, carried, seconds), plain_shape))
        both = (directions(each[..., :3, 3], plain.slots) for each in (poses_of("plain", clip), returned))
        back.append(mean_angle(*both))
    assert max(there) < 8
    # An arm that a large head has pushed aside does not go back.
    assert np.mean(back) < 5


@pytest.mark.parametrize("name", BODIES)
def test_a_walk_keeps_a_foot_down_and_still(name):
    slots, poses = body(name)[0].slots, poses_of(name, "Walk")
    feet = [joint for slot, joint in slots.items() if slot.endswith(("Foot", "Toes"))]
    soles = skin_in(name, poses)
    # Without toes, it is the tip of the sole that stays.
    points = np.concatenate([poses[..., :3, 3][:, feet], soles[:, soles[..., 2].min(axis=0) < 0.01]], axis=1)
    slip = quaternions.norm(np.diff(points[..., :2], axis=0)).min(axis=1).sum()
    assert slip < 0.03 * np.ptp(poses[:, slots["hips"], 0, 3])
    assert soles[..., 2].min(axis=1).max() < (0.005 if name != "bare" else 0.06)


@pytest.mark.parametrize("name", BODIES)
@pytest.mark.parametrize("clip", ["Fall Back", "Fall Forward", "Fall Left"])
def test_a_fall_ends_on_the_floor_and_not_in_it(name, clip):
    poses = poses_of(name, clip)
    lowest = skin_in(name, poses)[..., 2].min(axis=1)
    assert lowest.min() > -0.02
    assert lowest[-1] < 0.05
    steps = quaternions.norm(np.diff(poses[:, body(name)[0].slots["head"], :3, 3], axis=0))
    assert np.abs(np.diff(steps)).max() < 0.15, "the head does not jump as it meets the floor"


@pytest.mark.parametrize("name", list(BODIES)[:4])
def test_a_seated_pelvis_lands_on_the_sources_seat(name):
    library, poses = read_library(), poses_of(name, "Sit")[:1]
    hips = poses[0, body(name)[0].slots["hips"], :3, 3]
    skin = skin_in(name, poses)[0]
    rig, knees = body(name)[0].rest.rig, [body(name)[0].slots[side + "LowerLeg"] for side in SIDES]
    skin = skin[~rig.is_under[rig.owners][:, knees].any(axis=1)]
    assert skin[np.abs(skin[:, 0] - hips[0]) < 0.1, 2].min() == pytest.approx(0.43, abs=0.035)
    assert 0 <= round(hips[0] - library.clips["Sit"].hips[0, 0], 1) <= 0.1
    np.testing.assert_allclose(poses_of(name, "Sit Down")[-1, :, :3, 3], poses[0, :, :3, 3], atol=0.02)


@pytest.mark.parametrize("name", list(BODIES)[:4])
def test_clapping_hands_meet(name):
    left, right = (skin_in(name, poses_of(name, "Clap Loop"), side + "Hand")[:, ::3] for side in SIDES)
    gaps = quaternions.norm(left[:, :, None] - right[:, None]).min(axis=(1, 2))
    assert gaps.min() < 0.02
    assert gaps.max() > 0.05


def test_arms_stay_out_of_a_broad_body():
    made_up = MadeUp(3, **PLAIN)
    rig, slots = made_up.rest.rig, made_up.slots
    # Its belly is widened to far beyond its shoulders.
    is_trunk = (
        ~rig.is_under[:, [slots[side + "Shoulder"] for side in SIDES]].any(axis=1)
        & rig.is_under[slots["leftShoulder"]]
    )
    rig.mesh_samples[is_trunk[rig.owners]] *= 2.4
    shape = shape_of(made_up.rest)
    poses = played(retarget(library_motion("Idle"), shape))[:1]
    width = rig.mesh_samples_in(poses)[0, is_trunk[rig.owners], 1].max()
    assert width > shape.body.positions[shape.body.arms[0].upper, 1] + 0.1
    assert poses[0, slots["leftHand"], 1, 3] > width
