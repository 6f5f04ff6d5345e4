"""Finds a rig's arms, hands and wings."""

import re

import numpy as np

from ...base import quaternions
from ...base.arrays import Bools, Floats, Ints
from .anatomy import Anatomy
from .sampled_rig import SampledRig, joint_positions

_HAND = re.compile("hand(?!le)|wrist|palm|weapon|(?<![a-z])(grip|prop(?!e))", re.IGNORECASE)
_HAND_SIZE = 0.12  # of the rig's height
_UPRIGHT = 1.3  # its height over its length
_WINGSPAN = 1.5  # times its height


def arms_of(rig: SampledRig, anatomy: Anatomy) -> Bools:
    """Marks the joints of a biped's upper body that are neither its spine nor its head."""
    if len(anatomy.legs) != 2 or anatomy.upper_body is None or anatomy.head is None:
        return np.zeros(len(rig.names), bool)
    is_axial = rig.is_under[anatomy.head] | rig.is_under[:, anatomy.head]
    return rig.is_under[:, anatomy.upper_body] & ~is_axial


def hands_of(rig: SampledRig, anatomy: Anatomy, pose: Floats) -> Ints:
    """Returns, for each joint, the first bone of the hand that it belongs to, or -1.

    A hand has such a name, or else is the end of an arm.
    """
    is_hand = rig.is_bone & [bool(_HAND.search(name)) for name in rig.names]
    is_arm = arms_of(rig, anatomy) & rig.is_bone
    for joint in np.flatnonzero(is_arm).tolist() if not is_hand.any() else ():
        offsets = joint_positions(pose)[rig.is_under[:, joint] & is_arm] - joint_positions(pose)[joint]
        reach = quaternions.norm(offsets).max()
        is_hand[joint] = (rig.is_under[joint] & is_arm).sum() > 2 and reach < _HAND_SIZE * rig.height
    is_within = rig.is_under & is_hand
    return np.where(is_within.any(axis=1), is_within.argmax(axis=1), -1)


def is_humanoid(rig: SampledRig, anatomy: Anatomy, pose: Floats) -> bool:
    """Returns whether a rig is upright on two legs in this pose, in which it faces +X."""
    is_body = ~arms_of(rig, anatomy)[rig.owners]
    length, _, height = np.ptp(rig.mesh_samples_in(pose[None])[0, is_body], axis=0)
    return len(anatomy.legs) == 2 and bool(height > _UPRIGHT * length)


def has_wings(rig: SampledRig, anatomy: Anatomy, pose: Floats) -> bool:
    """Returns whether a rig has two legs at most, and spreads far sideways in a pose that faces +X."""
    length, span, height = np.ptp(rig.mesh_samples_in(pose[None])[0], axis=0)
    return len(anatomy.legs) <= 2 and bool(span > max(length, _WINGSPAN * height))
