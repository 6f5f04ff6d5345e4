"""Poses legs: on a footprint, over which the foot rolls without sliding, or hanging from the pelvis."""

import math

from mathutils import Quaternion, Vector

from ..human.idle import FEET, STANDING_KNEE_BEND
from ..human.pose import Pose, leg_reach
from ..human.skeleton import ANKLE, BALL, HEEL, HIP, KNEE
from ..rigging import LEFT, on_side, solve_limb, turn
from .arms import mirrored
from .controls import Foot, Leg

_MOST_TOE_BEND = 62
_TOES_STRAIGHT_AT = 0.07  # above the floor


def _placed(foot: Foot, side: str) -> tuple[Vector, Quaternion]:
    """Returns the ankle's position and the foot's rotation, both as if the foot were the left one."""
    standing, toe_out = on_side(FEET[side].ankle, side), abs(FEET[side].yaw)
    ball = standing + turn(yaw=toe_out) @ (BALL - ANKLE) + Vector((foot.out, -foot.ahead, foot.lift))
    pivot = HEEL if foot.pitch < 0 else BALL
    rotation = turn(foot.pitch, 0, toe_out + foot.yaw)
    return ball + turn(yaw=toe_out + foot.yaw) @ (pivot - BALL) + rotation @ (ANKLE - pivot), rotation


def headroom(pose: Pose, side: str, leg: Leg) -> float:
    """Returns how far the pelvis may rise before this leg is all but straight."""
    span = on_side(pose.hip_joint(side), side) - _placed(leg.hold, side)[0]
    height = math.sqrt(max(leg_reach(STANDING_KNEE_BEND) ** 2 - span.xy.length_squared, 0))
    return height - span.z + (1 - leg.held)


def standing(pose: Pose, side: str, leg: Leg) -> Leg:
    """Returns the leg with the angles that stand it on its footprint."""
    thigh, shin, foot = _solved(pose, side, leg.hold)
    hips = mirrored(pose.rotations["hips"], side)
    swing, spread, twist = (-math.degrees(angle) for angle in (hips.inverted() @ thigh).to_euler("ZYX")[:])
    knee, ankle = (
        math.degrees((above.inverted() @ below).to_euler().x)
        for above, below in ((thigh, shin), (shin, foot))
    )
    return leg._replace(swing=swing, spread=spread, twist=twist, knee=knee, ankle=ankle)


def _solved(pose: Pose, side: str, foot: Foot) -> tuple[Quaternion, Quaternion, Quaternion]:
    ankle, rotation = _placed(foot, side)
    reach = ankle - on_side(pose.hip_joint(side), side)
    reach.length = min(reach.length, leg_reach(2))
    hinge = rotation @ LEFT + 0.7 * (mirrored(pose.rotations["hips"], side) @ LEFT)
    hinge = Quaternion(reach, -math.radians(foot.knee_out)) @ hinge
    return *solve_limb(KNEE - HIP, ANKLE - KNEE, reach, hinge), rotation


def set_leg(pose: Pose, side: str, leg: Leg) -> None:
    hips = mirrored(pose.rotations["hips"], side)
    thigh = hips @ turn(-leg.swing, -leg.spread) @ turn(yaw=-leg.twist)
    shin = thigh @ turn(leg.knee)
    foot, toe_bend = shin @ turn(leg.ankle), 0.0
    if leg.held > 0:
        share = min(leg.held, 1) ** 3
        held_thigh, held_shin, held_foot = _solved(pose, side, leg.hold)
        knee = turn(leg.knee).slerp(held_thigh.inverted() @ held_shin, share)
        thigh, foot = thigh.slerp(held_thigh, share), foot.slerp(held_foot, share)
        shin = thigh @ knee
        on_floor = max(1 - leg.hold.lift / _TOES_STRAIGHT_AT, 0)
        toe_bend = share * on_floor * min(max(leg.hold.pitch, 0), _MOST_TOE_BEND)
    for bone, rotation in (("thigh", thigh), ("shin", shin), ("foot", foot), ("toe", foot @ turn(-toe_bend))):
        pose.rotations[f"{bone}.{side}"] = mirrored(rotation, side)
