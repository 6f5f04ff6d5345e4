"""A pose, and the ways to set its trunk, arms and legs. Angles are in degrees."""

import math
from typing import NamedTuple

from mathutils import Quaternion, Vector

from ..rigging import LEFT, SIDES, bend_for, on_side, solve_limb, turn
from .skeleton import ANKLE, ARM_SPREAD, BONES, HIP, KNEE, PELVIS

THIGH_LENGTH = (KNEE - HIP).length
SHIN_LENGTH = (ANKLE - KNEE).length


class Foot(NamedTuple):
    ankle: Vector
    pitch: float  # positive with the heel above the toes
    toe_bend: float
    yaw: float


def leg_reach(knee_bend: float) -> float:
    """Return the distance from hip to ankle."""
    product = 2 * THIGH_LENGTH * SHIN_LENGTH
    return math.sqrt(THIGH_LENGTH**2 + SHIN_LENGTH**2 + product * math.cos(math.radians(knee_bend)))


def knee_bend(reach: float) -> float:
    """Invert `leg_reach`."""
    return bend_for(reach, THIGH_LENGTH, SHIN_LENGTH)


class Pose:
    """Each bone's rotation away from rest, in the armature's space and not relative to its parent."""

    def __init__(self, hips_offset: Vector) -> None:
        self.hips_offset = hips_offset
        self.rotations = {bone.name: Quaternion() for bone in BONES}

    @property
    def offsets(self) -> dict[str, Vector]:
        return {"hips": self.hips_offset}

    def set_trunk(self, hips: Quaternion, chest: Quaternion, head: Quaternion) -> None:
        self.rotations.update(
            hips=hips, spine=hips.slerp(chest, 0.55), chest=chest, neck=chest.slerp(head, 0.55), head=head
        )

    def set_arm(
        self,
        side: str,
        *,
        swing: float,
        spread: float,
        twist: float,
        elbow: float,
        wrist: float,
        shrug: float,
    ) -> None:
        """Hang an arm from the chest. Positive is forwards, away from the body, inwards, bent and up."""
        sign, chest = SIDES[side], self.rotations["chest"]
        hanging = turn(roll=sign * ARM_SPREAD)
        upper_arm = chest @ turn(pitch=-swing, roll=-sign * spread) @ turn(yaw=-sign * twist)
        self.rotations[f"shoulder.{side}"] = chest @ turn(roll=-sign * shrug, yaw=-sign * swing * 0.15)
        self.rotations[f"upper_arm.{side}"] = upper_arm @ hanging
        self.rotations[f"forearm.{side}"] = upper_arm @ turn(pitch=-elbow) @ hanging
        self.rotations[f"hand.{side}"] = upper_arm @ turn(pitch=-elbow - wrist, roll=sign * 5) @ hanging

    def hip_joint(self, side: str) -> Vector:
        return PELVIS + self.hips_offset + self.rotations["hips"] @ (on_side(HIP, side) - PELVIS)

    def set_leg(self, side: str, foot: Foot) -> None:
        """Solve the two-bone chain, with the knee pointing much as the foot does."""
        self.rotations[f"thigh.{side}"], self.rotations[f"shin.{side}"] = solve_limb(
            KNEE - HIP, ANKLE - KNEE, foot.ankle - self.hip_joint(side), turn(yaw=foot.yaw * 0.5) @ LEFT
        )
        self.rotations[f"foot.{side}"] = turn(pitch=foot.pitch, yaw=foot.yaw)
        self.rotations[f"toe.{side}"] = turn(pitch=foot.pitch - foot.toe_bend, yaw=foot.yaw)
