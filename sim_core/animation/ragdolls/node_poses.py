"""Poses of a `RagdollRig`: made from a ragdoll's parts or a skeleton's joints, blended, and turned into keys.

A pose is rows x nodes x 10, as a skeleton's is. In a *tree pose*, each location and rotation is relative to
the node's parent, so that no blend can part a joint. In an *agent pose* they are in the agent's frame, at
size 1. Scales are always in the agent's frame.
"""

import numpy as np

from ...base.arrays import Floats, Ints
from ...base.matrices import TransformParts
from ...base.quaternions import dot, from_axis_angle, inverse, multiply, norm, normalized, rotate, slerp
from ..posing.ragdoll_rig import RagdollRig
from ..posing.skeleton import LOCATION, ROTATION, SCALE, Skeleton

_UNMOVED = np.array([0.0, 0, 0, 1, 0, 0, 0, 1, 1, 1])
_SHARE_OF_BEND = 0.5
# The metres by which a shared bend may move a part's pivot, and its twist the flesh, from their shapes.
_PIVOT_SLACK, _FLESH_SLACK = 0.005, 0.015


def tree_pose_of_parts(rig: RagdollRig, pelvis: Floats, rotations: Floats) -> Floats:
    """Returns the tree poses for a ragdoll's poses, which are given in the agent's frame."""
    count, reference = rig.joint_count, np.hstack(rig.reference)
    tree = np.repeat(to_tree(rig, reference[None]), len(pelvis), axis=0)
    bends = multiply(inverse(rotations[:, rig.part_parents]), rotations)
    bends[:, 0], tree[:, count, LOCATION] = rotations[:, 0], pelvis
    for joint, part, to_pivot, radius in rig.shared_bends:
        share = _share_of_bend(bends[:, part], to_pivot, radius)
        bends[:, part], frame = (
            multiply(inverse(share), bends[:, part]),
            reference[rig.parents[joint], ROTATION],
        )
        tree[:, joint, ROTATION] = multiply(inverse(frame), multiply(share, reference[joint, ROTATION]))
    frames = np.vstack([reference, _UNMOVED])[rig.parents[count:], ROTATION]
    tree[:, count:, ROTATION] = multiply(inverse(frames), bends)
    return tree


def _share_of_bend(bends: Floats, to_pivot: Floats, radius: float) -> Floats:
    """Returns as much of half of each rotation as leaves the mesh within the ragdoll's shapes."""
    turns = 2 * _SHARE_OF_BEND * bends[:, 1:] * np.where(bends[:, :1] < 0, -1, 1)
    axis = normalized(to_pivot)
    twist = dot(turns, axis)[:, None] * axis
    shares = [
        part / np.hypot(1, norm(part) * lever / slack)[:, None]
        for part, lever, slack in (
            (twist, radius, _FLESH_SLACK),
            (turns - twist, norm(to_pivot), _PIVOT_SLACK),
        )
    ]
    return from_axis_angle(normalized(shares[0] + shares[1]), norm(shares[0] + shares[1]))


def agent_pose_of_joints(rig: RagdollRig, joints: TransformParts) -> Floats:
    """Returns the agent poses in which the joints are as given, with the parts that they show."""
    own, reference = rig.part_joints, rig.reference
    rotations = multiply(joints.rotation[:, own], inverse(reference.rotation[own]))
    offsets = reference.location[rig.joint_count :] - reference.location[own]
    origins = joints.location[:, own] + rotate(rotations, offsets)
    parts = np.concatenate([origins, rotations, np.ones_like(origins)], axis=-1)
    return np.concatenate([np.concatenate(joints, axis=-1), parts], axis=1)


def to_tree(rig: RagdollRig, poses: Floats) -> Floats:
    return _relative(poses, _taken(poses, rig.parents))


def to_agent(rig: RagdollRig, tree: Floats) -> Floats:
    poses = tree.copy()
    for nodes in rig.levels[1:]:
        parents = poses[:, rig.parents[nodes]]
        poses[:, nodes, LOCATION] = parents[..., LOCATION] + rotate(
            parents[..., ROTATION], tree[:, nodes, LOCATION]
        )
        poses[:, nodes, ROTATION] = multiply(parents[..., ROTATION], tree[:, nodes, ROTATION])
    return poses


def blended(starts: Floats, ends: Floats, shares: Floats) -> Floats:
    """Returns the tree poses that lie a share of the way from some to others. A share may be above 1."""
    poses = starts + (ends - starts) * shares[:, None, None]
    poses[..., ROTATION] = slerp(starts[..., ROTATION], ends[..., ROTATION], shares[:, None])
    return poses


def with_offset(tree: Floats, first: Floats, weights: Floats) -> Floats:
    """Returns tree poses with so much added of the difference between their own first one and `first`."""
    poses = tree + (first - tree[0]) * weights[:, None, None]
    turns = multiply(inverse(tree[0, :, ROTATION]), first[..., ROTATION])
    poses[..., ROTATION] = multiply(tree[..., ROTATION], slerp(_UNMOVED[ROTATION], turns, weights[:, None]))
    return poses


def in_frames(rig: RagdollRig, poses: Floats, location: Floats, rotation: Floats) -> Floats:
    """Returns agent poses as they are for other roots, which are given in the frames of their own."""
    moved, joints = poses.copy(), np.flatnonzero(rig.followed_parts >= 0)
    nodes = np.append(joints, np.arange(rig.joint_count, len(rig.parents)))
    moved[:, nodes] = _relative(poses[:, nodes], np.hstack([location, rotation, location])[:, None])
    return moved


def skeleton_poses(skeleton: Skeleton, poses: Floats) -> Floats:
    """Returns agent poses as the skeleton's own local poses."""
    joints = poses[:, : len(skeleton.parents)]
    parents = _taken(joints, skeleton.parents)
    local, scales = _relative(joints, parents), _non_zero(parents[..., SCALE])
    local[..., LOCATION] /= scales
    local[..., SCALE] /= scales
    return local


def channel_values(skeleton: Skeleton, poses: Floats) -> Floats:
    """Returns the values that the joints' own channels take in these agent poses, as rows x joints x 10."""
    rig = skeleton.ragdoll
    assert rig
    joints = np.concatenate([np.hstack(rig.reference)[None], poses])[:, : rig.joint_count]
    local = skeleton_poses(skeleton, joints)
    turns = multiply(inverse(_taken(joints, rig.turns_with)[..., ROTATION]), joints[..., ROTATION])
    moves = (local[1:, :, LOCATION] - local[0, :, LOCATION]) * _taken(joints[:1], skeleton.parents)[
        ..., SCALE
    ]
    values, axes = np.repeat(rig.own_channels[None], len(poses), axis=0), skeleton.location_axes
    values[:, : len(axes), LOCATION] += (axes @ moves[:, : len(axes), :, None])[..., 0]
    values[..., ROTATION] = multiply(multiply(rig.own_channels[:, ROTATION], inverse(turns[0])), turns[1:])
    values[..., SCALE] *= local[1:, :, SCALE] / _non_zero(local[0, :, SCALE])
    return values


def _taken(poses: Floats, nodes: Ints) -> Floats:
    """Returns these nodes' poses, where -1 stands for the agent itself."""
    taken = poses[:, nodes]
    taken[:, nodes < 0] = _UNMOVED
    return taken


def _relative(poses: Floats, frames: Floats) -> Floats:
    back = inverse(frames[..., ROTATION])
    location = rotate(back, poses[..., LOCATION] - frames[..., LOCATION])
    return np.concatenate([location, multiply(back, poses[..., ROTATION]), poses[..., SCALE]], axis=-1)


def _non_zero(scales: Floats) -> Floats:
    """A clip may hide a prop by scaling its bone to nothing."""
    return np.where(scales == 0, 1, scales)
