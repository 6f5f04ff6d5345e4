"""Finds a character's fists, or else its jaws."""

from collections.abc import Mapping

import numpy as np

from ...base.arrays import Floats
from ...base.quaternions import norm, normalized
from ..posing.grips import Grips
from .anatomy import Anatomy
from .sampled_rig import SampledRig, joint_positions
from .seat_measures import arm_chains

_FIST = 0.14  # of the arm's length, from the wrist to the middle of the fist
_SNOUT, _BITE = 0.35, 0.15  # shares of the head's length: its front part, and from its tip to what it holds


def measure_grips(rig: SampledRig, anatomy: Anatomy, bones: Mapping[str, str], pose: Floats) -> Grips | None:
    """Returns the grips of a rig in its idle pose, which is in metres. `bones` names each slot's."""
    slots = [[f"{side}{part}" for part in ("UpperArm", "LowerArm", "Hand")] for side in ("left", "right")]
    if len(anatomy.feet) != 2:
        return None if anatomy.head is None else _jaws(rig, anatomy.head, pose)
    joint_of = {name: joint for joint, name in enumerate(rig.names) if rig.is_bone[joint]}
    arms = [[joint_of.get(bones.get(slot, "")) for slot in arm] for arm in slots]
    for arm in arms:
        # Where the fingers hang from the forearm itself, the farthest stands for the hand.
        if arm[2] is None and len(fingers := np.flatnonzero((rig.parents == arm[1]) & rig.is_bone)):
            places = joint_positions(pose)
            arm[2] = int(fingers[norm(places[fingers] - places[arm[1]]).argmax()])
    if any(None in arm for arm in arms):
        return None if anatomy.head is None else _jaws(rig, anatomy.head, pose)
    joints = np.array(arms)
    shoulder, elbow, wrist = np.moveaxis(joint_positions(pose)[joints], 1, 0)
    length = norm(elbow - shoulder) + norm(wrist - elbow)
    fists = wrist + normalized(wrist - elbow) * (_FIST * length)[:, None]
    # In a control rig, the bones of an arm need not hang from each other.
    is_chain = rig.is_under[joints[:, 1:], joints[:, :-1]].all()
    return Grips(joints[:, 2], fists, arm_chains(joints, pose) if is_chain else None)


def _jaws(rig: SampledRig, head: int, pose: Floats) -> Grips:
    points = rig.mesh_samples_in(pose[None])[0][rig.is_under[rig.owners, head]]
    points = np.vstack([points, joint_positions(pose)[head]])
    tip, length = points[:, 0].max(), np.ptp(points[:, 0])
    snout = points[points[:, 0] >= tip - _SNOUT * length]
    mouth = tip - _BITE * length, snout[:, 1].mean(), np.quantile(snout[:, 2], 0.2)
    return Grips(np.array([head, head]), np.array([mouth, mouth]), None)
