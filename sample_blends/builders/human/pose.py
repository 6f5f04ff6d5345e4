"""A pose, and the ways to set its trunk, arms and legs. Angles are in degrees."""

import math
from typing import NamedTuple

from mathutils import Matrix, Quaternion, Vector

from .skeleton import ANKLE, ARM_SPREAD, BONES, HIP, KNEE, PELVIS, SIDES, on_side

THIGH_LENGTH = (KNEE - HIP).length
SHIN_LENGTH = (ANKLE - KNEE).length
LEFT = Vector((1, 0, 0))


class Foot(NamedTuple):
    ankle: Vector
    pitch: float  # positive with the heel above the toes
    toe_bend: float
    yaw: float


def turn(pitch: float = 0.0, roll: float = 0.0, yaw: float = 0.0) -> Quaternion:
    """Return the rotation that leans an upright bone forwards, leans it left, and turns it left."""
    return (
        Quaternion((0, 0, 1), math.radians(yaw))
        @ Quaternion((1, 0, 0), math.radians(pitch))
        @ Quaternion((0, 1, 0), math.radians(roll))
    )


def leg_reach(knee_bend: float) -> float:
    """Return the distance from hip to ankle."""
    product = 2 * THIGH_LENGTH * SHIN_LENGTH
    return math.sqrt(THIGH_LENGTH**2 + SHIN_LENGTH**2 + product * math.cos(math.radians(knee_bend)))


def knee_bend(reach: float) -> float:
    """Invert `leg_reach`. A target out of reach is a mistake in a clip, and would make the foot float."""
    cosine = (reach**2 - THIGH_LENGTH**2 - SHIN_LENGTH**2) / (2 * THIGH_LENGTH * SHIN_LENGTH)
    if cosine > 1:
        raise ValueError(f"The leg cannot reach {reach:.4f} m")
    return math.degrees(math.acos(cosine))


class Pose:
    """Each bone's rotation away from rest, in the armature's space and not relative to its parent."""

    def __init__(self, hips_offset: Vector) -> None:
        self.hips_offset = hips_offset
        self.rotations = {bone.name: Quaternion() for bone in BONES}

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
        to_ankle = foot.ankle - self.hip_joint(side)
        bend = math.radians(knee_bend(to_ankle.length))
        lead = math.atan2(SHIN_LENGTH * math.sin(bend), THIGH_LENGTH + SHIN_LENGTH * math.cos(bend))
        direction = to_ankle.normalized()
        hinge = turn(yaw=foot.yaw * 0.5) @ LEFT
        hinge = (hinge - hinge.project(direction)).normalized()

        for bone, rest, angle in (("thigh", KNEE - HIP, -lead), ("shin", ANKLE - KNEE, bend - lead)):
            posed = _orientation(hinge, Quaternion(hinge, angle) @ direction)
            self.rotations[f"{bone}.{side}"] = posed @ _orientation(LEFT, rest.normalized()).inverted()
        self.rotations[f"foot.{side}"] = turn(pitch=foot.pitch, yaw=foot.yaw)
        self.rotations[f"toe.{side}"] = turn(pitch=foot.pitch - foot.toe_bend, yaw=foot.yaw)


def _orientation(hinge: Vector, direction: Vector) -> Quaternion:
    third = hinge.cross(direction)
    assert isinstance(third, Vector)
    return Matrix((hinge[:], direction[:], third[:])).transposed().to_quaternion()
