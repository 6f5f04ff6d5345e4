"""Measures how tall a rig is as it stands in its clips."""

import numpy as np

from ...base import quaternions
from ...base.arrays import Bools, Floats
from .anatomy import Anatomy
from .limbs import arms_of
from .sampled_rig import SampledRig, joint_positions
from .skeleton_builder import leg_lengths

_MAX_POSES = 40  # of one clip
_MUCH_TALLER = 1.3  # than the rest pose: more than raised arms or wings would make it
# The hips' height as a share of the legs' length. Two legs are straighter than four.
_STANDS_ON_TWO, _STANDS = 0.75, 0.5
# How much taller than the clips the rest pose may be, and still count: an idle sags a little, a gait more.
_SLACK, _SLACK_IN_A_GAIT = 0.02, 0.1


def rough_height(rig: SampledRig, rest: Floats, clips: list[Floats]) -> float:
    """Returns a height that is near enough to find the legs by. `rig` has that of the `rest` pose."""
    sizes = [quaternions.norm(pose[rig.owners, :3, 1]) for pose in (rest, clips[0][0] if clips else rest)]
    # Some exporters put the change of units into the clips, as the scale of the root bone.
    scale = float(np.median(sizes[1] / np.maximum(sizes[0], 1e-30)))
    at_rest = rig.height * (scale if scale and not 0.8 < scale < 1.25 else 1)
    seen = max((np.median(_mesh_height_per_pose(rig, _subsample_poses(poses))) for poses in clips), default=0)
    return float(seen) if seen > _MUCH_TALLER * at_rest else at_rest


def standing_height(
    rig: SampledRig, anatomy: Anatomy, clips: list[Floats], *, has_idle: bool, travels: bool
) -> float:
    """Returns its height without its arms, in those poses of the clips in which it is on its feet.

    The rig's own height stays if the clips bear it out, or if it never stands in them. A rig with no
    legs is taken to stand if it `travels`, which is to have a clip for walking, flying or swimming.
    """
    is_body = ~arms_of(rig, anatomy)[rig.owners]
    heights = []
    for poses in map(_subsample_poses, clips):
        is_standing = _is_standing(anatomy, poses) if anatomy.legs else np.full(len(poses), travels)
        heights += [_mesh_height_per_pose(rig, poses[is_standing], is_body)] if is_standing.any() else []
    if not heights or not is_body.any():
        return rig.height
    low, high = min(map(np.min, heights)), max(map(np.max, heights))
    if low * (1 - _SLACK) <= rig.height <= high * (1 + (_SLACK if has_idle else _SLACK_IN_A_GAIT)):
        return rig.height
    return float(max(map(np.median, heights))) or rig.height


def _subsample_poses(poses: Floats) -> Floats:
    return poses[:: len(poses) // _MAX_POSES + 1]


def _mesh_height_per_pose(rig: SampledRig, poses: Floats, is_counted: Bools | None = None) -> Floats:
    levels = rig.mesh_samples_in(poses)[..., 2]
    tops = levels if is_counted is None or not is_counted.any() else levels[:, is_counted]
    return np.asarray(tops.max(axis=1) - tops.min(axis=1))


def _is_standing(anatomy: Anatomy, poses: Floats) -> Bools:
    hips = joint_positions(poses)[:, [leg.hip for leg in anatomy.legs], 2].mean(axis=1)
    ankles = anatomy.feet_in(poses)[:, :, 0, 2].min(axis=1)
    least = _STANDS_ON_TWO if len(anatomy.legs) == 2 else _STANDS
    return np.asarray(hips - ankles > least * leg_lengths(anatomy, poses).mean())
