"""Finds the joints that a clip covers when it plays as a gesture: only the limbs that it moves."""

from collections.abc import Sequence

import numpy as np

from ...base import quaternions
from ...base.arrays import Bools, Floats, Ints
from ...base.matrices import decompose
from .sampled_rig import SampledRig, joint_positions

_TO_ONE_SIDE = 0.03  # of the rig's height
# In lengths of the limb, which is about an angle in radians.
_OTHER_STANCE = 0.15  # by which a limb at rest may differ from one clip to another
_BARELY_MOVED, _CLEARLY_MOVED = 0.1, 0.4
_LESSER_LIMB = 0.5  # between those two, a limb counts if it moves this share of what the busier one does
_TRUNK_MOVES, _TRUNK_IS_POSED = np.radians(4), np.radians(10)
_MAX_SAMPLES = 40


def limb_sides(rig: SampledRig, is_upper_body: Bools, heads: Sequence[int], pose: Floats) -> Ints:
    """Returns 1 for each joint of a left arm or wing, -1 for a right one, and 0 for all others."""
    sides, left = np.zeros(len(rig.names), int), joint_positions(pose)[:, 1]
    is_axial = rig.is_under[list(heads)].any(axis=0) | rig.is_under[:, list(heads)].any(axis=1)
    joints = np.flatnonzero(is_upper_body & ~is_axial).tolist()
    spine = left[is_upper_body & rig.is_under[list(heads)].any(axis=0)]
    left = left - np.median(spine if len(spine) else left[is_upper_body])
    for joint in joints:
        inherited = sides[rig.parents[joint]] if rig.parents[joint] >= 0 else 0
        sides[joint] = inherited or np.sign(left[joint]) * (abs(left[joint]) > _TO_ONE_SIDE * rig.height)
    # A collarbone starts at the centre.
    for joint in reversed(joints):
        if len(of_children := np.unique(sides[rig.parents == joint])) == 1:
            sides[joint] = sides[joint] or of_children[0]
    return sides


def gesture_mask(rig: SampledRig, is_upper_body: Bools, sides: Ints, at_rest: Floats, poses: Floats) -> Bools:
    """Returns the joints of those limbs, and of the trunk, that a clip moves or holds in a pose of its own.

    `at_rest` are poses in which the character stands or walks, and `sides` are from `limb_sides`. A clip that
    uses no limb covers the whole upper body.
    """
    at_rest, poses = (each[:: 1 + len(each) // _MAX_SAMPLES] for each in (at_rest, poses))
    trunk, limbs = is_upper_body & (sides == 0), [sides == side for side in (1, -1)]
    # The clip's first pose tells how far it moves, and the nearest pose at rest how far it is held from that.
    poses, references = np.concatenate([at_rest, poses]), len(at_rest)
    covered = trunk & _is_trunk_used(rig, trunk & rig.carries_mesh, poses, references)
    excursions = [_excursion(rig, limb, poses, references) for limb in limbs]
    for limb, excursion in zip(limbs, excursions, strict=True):
        covered |= limb & (excursion > np.clip(_LESSER_LIMB * max(excursions), _BARELY_MOVED, _CLEARLY_MOVED))
    return covered if covered.any() else is_upper_body


def _excursion(rig: SampledRig, is_limb: Bools, poses: Floats, references: int) -> float:
    """Returns how far a limb moves on its shoulder, in its own lengths. So many first poses are at rest."""
    is_carried = is_limb[rig.owners]
    if not is_carried.any():
        return 0.0
    shoulder = int(np.argmax(rig.is_under[rig.owners[is_carried]].sum(axis=0) * is_limb))
    points: Floats = rig.mesh_samples_in(poses)[:, is_carried] - joint_positions(poses)[:, shoulder, None]
    if rig.parents[shoulder] >= 0:
        to_chest = quaternions.inverse(decompose(poses[:, rig.parents[shoulder]]).rotation)
        points = quaternions.rotate(to_chest[:, None], points)
    distances = (
        quaternions.norm(points[references:] - points[: references + 1, None]).mean(axis=2).max(axis=1)
    )
    distances /= max(float(quaternions.norm(points[0]).mean()), 1e-9)
    return float(max(distances[-1], distances[:-1].min() - _OTHER_STANCE))


def _is_trunk_used(rig: SampledRig, is_trunk: Bools, poses: Floats, references: int) -> bool:
    """Returns whether any of these joints turns, or is held turned from so many first poses."""
    world = np.concatenate([decompose(poses).rotation, np.tile([1.0, 0, 0, 0], (len(poses), 1, 1))], axis=1)
    local = quaternions.multiply(quaternions.inverse(world[:, rig.parents]), world[:, :-1])[:, is_trunk]
    cosines = np.abs(quaternions.dot(local[references:], local[: references + 1, None]))
    angles = 2 * np.arccos(cosines.min(axis=(1, 2), initial=1))
    return bool(angles[-1] > _TRUNK_MOVES or angles[:-1].min() > _TRUNK_IS_POSED)
