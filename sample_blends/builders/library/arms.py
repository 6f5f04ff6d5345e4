"""Poses arms and fingers. A right arm is solved as the left one of a mirrored body."""

import math

import numpy as np
from mathutils import Matrix, Quaternion, Vector

from ..human.pose import Pose
from ..human.skeleton import ELBOW, SHOULDER, WRIST
from ..rigging import SIDES, on_side, solve_limb, turn
from .controls import ELBOW_DOWN, RELAXED, Arm, Grip, Hold, Triple
from .skeleton import FINGERS, SPREAD, cross, head_of

# Hanging, and bent by a hair so that the elbow knows its way.
_UPPER_ARM = Vector((0, 1e-5, -(ELBOW - SHOULDER).length))
_FOREARM = Vector((0, -1e-5, -(WRIST - ELBOW).length))
_REACH = (_UPPER_ARM + _FOREARM).length
_ANGLES = 7  # the first fields of an Arm
_FIST = (82, 98, 58)  # each joint of a finger
_FANNED = {"index": -9, "middle": -1, "ring": 7, "little": 17}
_CURLED_MORE = {
    "middle": 1.0,
    "ring": 0.88,
    "little": 0.76,
}  # powers, which leave a fist and a flat hand even


def mirrored(rotation: Quaternion, side: str) -> Quaternion:
    """Returns the mirror image of a rotation if `side` is the right."""
    sign = SIDES[side]
    return Quaternion((rotation.w, rotation.x, sign * rotation.y, sign * rotation.z))


def arm_to(
    at: Triple,
    fingers: Triple,
    palm: Triple,
    grip: Grip = RELAXED,
    elbow: Triple = ELBOW_DOWN,
    shrug: float = 0.0,
) -> Arm:
    """Returns the arm that has its hand so while the body is at rest. It moves with the chest."""
    arm = Arm(shrug=shrug, grip=grip, hold=Hold(at, fingers, palm, elbow))
    return reaching(Pose(Vector()), "L", arm)._replace(hold=Hold())


def reaching(pose: Pose, side: str, arm: Arm) -> Arm:
    """Returns the arm with the angles that bring its hand to its `hold`, or as near as they can."""
    to_chest = mirrored(pose.rotations["chest"], side).inverted()
    at, fingers, palm, elbow = (Vector((out, -ahead, up)) for out, ahead, up in arm.hold)
    # The shoulder follows the arm, so the two settle in turn.
    for _ in range(4):
        _set_limb(pose, side, arm)
        reach = to_chest @ (at - on_side(head_of(pose, f"upper_arm.{side}"), side))
        reach.length = soft_minimum(reach.length, 0.998 * _REACH, 0.004)
        upper, lower = solve_limb(_UPPER_ARM, _FOREARM, reach, cross(reach, to_chest @ elbow))
        swing, spread, twist = (-math.degrees(angle) for angle in upper.to_euler("ZYX")[:])
        bend = math.degrees((upper.inverted() @ lower).angle)
        arm = arm._replace(swing=swing, spread=spread, twist=twist, elbow=min(bend, 360 - bend))

    along = fingers.normalized()
    back = (palm.project(along) - palm).normalized()
    hand = Matrix((back[:], cross(back, along)[:], (-along)[:])).transposed().to_quaternion()
    deviate, flex, roll = map(math.degrees, (lower.inverted() @ to_chest @ hand).to_euler("YXZ")[:])
    return arm._replace(
        palm=float(np.clip(-roll, -100, 115)),
        flex=float(np.clip(flex, -85, 70)),
        deviate=float(np.clip(-deviate, -40, 25)),
    )


def soft_minimum(first: float, second: float, rounding: float) -> float:
    """Returns the lesser of two values, with the corner between them rounded off."""
    return (first + second - math.hypot(first - second, rounding)) / 2


def set_arm(pose: Pose, side: str, arm: Arm) -> None:
    if arm.held > 0:
        free, solved = (np.array(each[:_ANGLES]) for each in (arm, reaching(pose, side, arm)))
        # A hand soon lets go, or it would be left behind.
        angles = free + arm.held**4 * (solved - free)
        arm = arm._replace(**dict(zip(Arm._fields, angles.tolist(), strict=False)))
    _set_limb(pose, side, arm)
    forearm = mirrored(pose.rotations[f"forearm.{side}"], side) @ SPREAD
    for bone, rotation in (
        ("forearm", turn(yaw=-0.5 * arm.palm)),
        ("hand", turn(-arm.deviate, arm.flex, -arm.palm)),
    ):
        pose.rotations[f"{bone}.{side}"] = mirrored(forearm @ rotation @ SPREAD.inverted(), side)
    set_fingers(pose, side, arm.grip)


def _set_limb(pose: Pose, side: str, arm: Arm) -> None:
    # The shoulder blade takes a share of raising the arm.
    raised = (1 - math.cos(math.radians(arm.swing)) * math.cos(math.radians(arm.spread))) / 2
    shrug = arm.shrug - 2.5 + 24 * raised
    pose.set_arm(side, swing=arm.swing, spread=arm.spread, twist=arm.twist, elbow=arm.elbow, wrist=0, shrug=0)
    forwards = 13 * math.sin(math.radians(arm.swing))
    pose.rotations[f"shoulder.{side}"] = pose.rotations["chest"] @ mirrored(turn(0, -shrug, -forwards), side)


def set_fingers(pose: Pose, side: str, grip: Grip) -> None:
    hand = mirrored(pose.rotations[f"hand.{side}"], side) @ SPREAD
    for finger in FINGERS:
        for index, rotation in enumerate(_thumb(grip.thumb) if finger == "thumb" else _finger(finger, grip)):
            pose.rotations[f"{finger}{index}.{side}"] = mirrored(hand @ rotation @ SPREAD.inverted(), side)


def _finger(finger: str, grip: Grip) -> list[Quaternion]:
    curl = grip.forefinger if finger == "index" else max(grip.curl, 0) ** _CURLED_MORE[finger]
    fanned = turn(grip.fan * _FANNED[finger])
    return [fanned @ turn(roll=curl * sum(_FIST[: index + 1])) for index in range(3)]


def _thumb(closed: float) -> list[Quaternion]:
    # It swings round in front of the palm, and then bends across the fingers.
    opposed = turn(14 * closed, 12 * closed, -52 * closed)
    hinge = Vector((0.8, 0.46, -0.385))
    return [opposed @ Quaternion(hinge, math.radians(bend * closed**1.5)) for bend in (0, 38, 84)]
