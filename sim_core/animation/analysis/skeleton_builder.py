"""Builds the skeleton that corrections are solved on, from a rig's processed clips."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from ...base import quaternions
from ...base.arrays import Bools, Floats
from ...base.matrices import decompose, with_matching_signs
from ..corrections.skeleton import CorrectionSkeleton, LegChains, NeckChain
from .anatomy import Anatomy, JointPoint
from .sampled_rig import SampledRig, joint_positions


class ClipPoses(NamedTuple):
    poses: Floats  # in metres
    is_down: Bools  # samples x legs
    is_gait: bool


class CorrectionOptions(NamedTuple):
    locks_feet: bool
    is_upper_body: Bools
    heads: list[int]
    look_limits: tuple[float, float]


def leg_lengths(anatomy: Anatomy, poses: Floats) -> Floats:
    thighs, shins = _thighs_and_shins(anatomy, poses[:1])
    return (quaternions.norm(thighs) + quaternions.norm(shins))[0]


def build_correction_skeleton(
    rig: SampledRig, anatomy: Anatomy, clips: Mapping[str, ClipPoses], options: CorrectionOptions
) -> tuple[CorrectionSkeleton, list[int | None]]:
    """Returns the skeleton, and the rig's joint for each of its own (None for a shin's tip).

    The idle must be the first of the clips.
    """
    legs = anatomy.legs if options.locks_feet else []
    ends = [*(joint for leg in legs for joint in leg if joint is not None), *options.heads]
    joints = np.flatnonzero(rig.is_under[ends].any(axis=0)).tolist()
    index_of = {-1: -1} | {joint: index for index, joint in enumerate(joints)}
    points = [JointPoint(joint, np.zeros(3)) for joint in joints]
    parents = [index_of[rig.parents[joint]] for joint in joints]
    ankles = []
    for leg, (ankle, _) in zip(legs, anatomy.feet, strict=False):
        ankles.append(len(points) if leg.ankle is None else index_of[leg.ankle])
        if leg.ankle is None:
            points, parents = [*points, ankle], [*parents, index_of[leg.knee]]
    local = [_local_poses(points, parents, clip.poses) for clip in clips.values()]
    signed = with_matching_signs([poses[..., 3:] for poses in local])
    for poses, rotations in zip(local, signed, strict=True):
        poses[..., 3:] = rotations
    toes = [ankle if leg.toe is None else index_of[leg.toe] for leg, ankle in zip(legs, ankles, strict=True)]
    bounds = np.cumsum([0, *map(len, local)]).tolist()
    standing, leg_chains = next(iter(clips.values())).poses, None
    if legs:
        leg_chains = LegChains(
            hip=np.array([index_of[leg.hip] for leg in legs]),
            knee=np.array([index_of[leg.knee] for leg in legs]),
            ankle=np.array(ankles),
            toe=np.array(toes),
            hinge=_knee_axes(anatomy, np.concatenate([clip.poses for clip in clips.values()])),
            length=leg_lengths(anatomy, standing),
        )
    skeleton = CorrectionSkeleton(
        parents=np.array(parents),
        is_upper_body=options.is_upper_body[[point.joint for point in points]],
        spans={name: (bounds[index], bounds[index + 1] - 1) for index, name in enumerate(clips)},
        poses=np.concatenate(local),
        foot_curves=np.concatenate([_foot_curves(anatomy, clip) for clip in clips.values()]),
        legs=leg_chains,
        neck=_neck_chain(rig, options, standing, index_of) if options.heads else None,
    )
    return skeleton, [*joints, *[None] * (len(points) - len(joints))]


def _local_poses(points: list[JointPoint], parents: list[int], poses: Floats) -> Floats:
    """Returns each joint's position and rotation in its parent's frame. Scale has gone into the positions."""
    identity = np.broadcast_to(np.eye(4), (len(poses), 4, 4))
    frames = np.stack([*(point.frames(poses) for point in points), identity], axis=1)
    position, rotation, _ = decompose(frames)
    back = quaternions.inverse(rotation[:, parents])
    offsets = quaternions.rotate(back, position[:, :-1] - position[:, parents])
    return np.concatenate([offsets, quaternions.multiply(back, rotation[:, :-1])], axis=2)


def _foot_curves(anatomy: Anatomy, clip: ClipPoses) -> Floats:
    """Returns samples x legs x 4: contact, the ankle's forward swing, and the ankle's and toe's floors."""
    feet = anatomy.feet_in(clip.poses)[:, : len(anatomy.legs)]
    swing = (feet[:, :, 0, 0] - feet[:, :, 0, 0].mean(axis=0)) * clip.is_gait
    floors = np.broadcast_to(feet[..., 2].min(axis=0), feet.shape[:3])
    return np.concatenate([clip.is_down[..., None], swing[..., None], floors], axis=2)


def _thighs_and_shins(anatomy: Anatomy, poses: Floats) -> tuple[Floats, Floats]:
    hips = joint_positions(poses)[:, [leg.hip for leg in anatomy.legs]]
    knees = joint_positions(poses)[:, [leg.knee for leg in anatomy.legs]]
    return knees - hips, anatomy.feet_in(poses)[:, : len(anatomy.legs), 0] - knees


def _knee_axes(anatomy: Anatomy, poses: Floats) -> Floats:
    # A leg that never bends gets a person's knee.
    thighs, shins = map(quaternions.normalized, _thighs_and_shins(anatomy, poses))
    axes = quaternions.cross(thighs, shins) + np.array([0, 1e-3, 0])
    hips = decompose(poses[:, [leg.hip for leg in anatomy.legs]]).rotation
    return quaternions.normalized(quaternions.rotate(quaternions.inverse(hips), axes).sum(axis=0))


def _neck_chain(
    rig: SampledRig, options: CorrectionOptions, standing: Floats, index_of: Mapping[int, int]
) -> NeckChain:
    head = options.heads[0]
    parent = int(rig.parents[head])
    is_neck = len(options.heads) == 1 and parent >= 0 and rig.is_bone[parent]
    # One that bears arms too is a chest.
    is_neck = is_neck and (rig.carries_mesh & (rig.parents == parent)).sum() <= 1
    to_head_frame = quaternions.inverse(decompose(standing[:, head]).rotation)
    ahead = quaternions.rotate(to_head_frame, np.array([1.0, 0, 0]))
    return NeckChain(
        heads=np.array([index_of[joint] for joint in options.heads]),
        neck=index_of[parent] if is_neck else None,
        ahead=quaternions.normalized(ahead.mean(axis=0)),
        limits=options.look_limits,
    )
