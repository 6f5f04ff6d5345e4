"""Gives the library's poses the strides and the locked feet that rigs have in a straight, even walk."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...base.arrays import Bools, Floats, Ints
from ...base.quaternions import UP, from_axis_angle, rotate
from ...base.vectors import as_complex
from ..corrections.foot_locking import LIFT, YAW
from ..corrections.joint_poses import Correction, bend_legs, pose_joints, roots_at_origin
from ..corrections.leg_ik import LegTargets
from ..corrections.stride_warping import stride_offsets
from ..playback.layers import CLIPS_B, Layers
from ..posing.skeleton import Skeleton, Steps
from .pose_blends import InstancePoses


class PosedFeet(NamedTuple):
    """Where the feet are in each pose of a library, for an agent of size 1 that faces +X."""

    joints: Floats  # poses x feet x (ankle, toe) x (x, y, height above where that joint is when it is down)
    is_down: Bools  # poses x feet
    is_gait: Bools  # a gait has a share in the pose
    direction: Floats  # radians to the left of its front, in which its steps lead


def ankle_moves(skeleton: Skeleton | None, poses: InstancePoses, clip_names: Sequence[str]) -> Floats:
    """Returns roughly how far a gait takes the ankles from the idle's, as poses x 2 numbers for each foot."""
    if not (skeleton and skeleton.steps):
        return np.zeros((len(poses.stride), 0))
    curves = skeleton.curves_in(skeleton.steps.curves, poses.layers, clip_names)
    idle = skeleton.steps.curves[0, :, Steps.PLACE]
    moves = (curves[..., Steps.PLACE] - idle) * (1 - poses.layers.idle_blend)[:, None, None]
    moves += _lock_offsets(skeleton, curves, poses.layers, clip_names)[..., :LIFT]
    return (moves * (curves[..., Steps.GAIT, None] > 0)).reshape(len(moves), -1)


def stride_spread(poses: InstancePoses, counts: Ints) -> float:
    """Returns the logarithm of a long stride over a short one. `counts` are the poses' numbers of rows."""
    is_plain = poses.layers.weight[:, CLIPS_B] == 0
    order = np.argsort(poses.stride)
    rows = np.cumsum((counts * is_plain)[order])
    shortest, longest = poses.stride[order[np.searchsorted(rows, rows[-1] * np.array([0.1, 0.9]))]]
    return float(np.log(longest / shortest))


def fit_steps(
    skeleton: Skeleton, poses: InstancePoses, clip_names: Sequence[str]
) -> tuple[Correction, PosedFeet | None]:
    """Returns what to add to each pose, and where that leaves its feet: None if they are not to be locked."""
    steps, legs, count = skeleton.steps, skeleton.legs, len(poses.stride)
    if not steps:
        return Correction(), None
    root = roots_at_origin(count)
    ends = [*steps.joints.ravel(), *(legs.knee if legs else ())]
    pose = pose_joints(skeleton, poses.layers, clip_names, root, ends)
    curves = skeleton.curves_in(steps.curves, poses.layers, clip_names)
    blended = curves + (steps.curves[0] - curves) * poses.layers.idle_blend[:, None, None]
    feet, gait_share = pose.position_of(steps.joints), curves[:, 0, Steps.GAIT]
    feet[..., 2] -= blended[..., Steps.FLOORS]
    correction = Correction()
    if legs:
        offsets = _lock_offsets(skeleton, curves, poses.layers, clip_names)
        # A blend of rotations does not move a foot in proportion, as the length of a stride must.
        offsets[..., :LIFT] += (blended[..., Steps.PLACE] - feet[:, :, 0, :2]) * gait_share[:, None, None]
        offsets[..., LIFT] -= np.minimum(feet[..., 2].min(axis=2), 0) * gait_share[:, None]
        moves, yaw = offsets[..., :YAW], offsets[..., YAW]
        targets = LegTargets(moves, yaw, None, np.tile(UP, (count, 1)), curves[..., Steps.BEARING])
        correction = bend_legs(skeleton, legs, pose, root, targets)
        feet[:, :, 1] = feet[:, :, 0] + rotate(from_axis_angle(UP, yaw), feet[:, :, 1] - feet[:, :, 0])
        feet += moves[:, :, None]
    direction = np.angle(as_complex(poses.layers.stride.astype(float)))
    return correction, PosedFeet(
        np.ascontiguousarray(feet), curves[..., Steps.CONTACT] >= 0.5, gait_share > 0, direction
    )


def _lock_offsets(skeleton: Skeleton, curves: Floats, layers: Layers, clip_names: Sequence[str]) -> Floats:
    """Returns offsets like those of `plant_feet`, which also bring each pose to its own stride."""
    offsets = curves[..., Steps.LOCK] * (1 - layers.idle_blend[:, None, None])
    if skeleton.legs:
        foot_curves = skeleton.curves_in(skeleton.foot_curves, layers, clip_names)
        offsets[..., :YAW] += stride_offsets(skeleton, foot_curves, curves[..., Steps.SWING], layers)
    return offsets
