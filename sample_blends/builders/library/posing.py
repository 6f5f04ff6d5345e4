"""Turns the numbers of a Body into the rotations of its bones."""

from mathutils import Vector

from ..human.pose import Pose
from ..rigging import SIDES, turn
from .arms import reaching, set_arm, soft_minimum
from .controls import Body
from .floor import depth_of_trunk, lift_limb
from .legs import headroom, set_leg, standing

_NEAR_THE_FLOOR = -0.3  # the pelvis, from its rest


def pose_of(body: Body) -> Pose:
    pose = _trunk_pose(body)
    _set_limbs(pose, body)
    if pose.hips_offset.z < _NEAR_THE_FLOOR:
        for _ in range(6):
            if (depth := depth_of_trunk(pose)) < 1e-4:
                break
            pose.hips_offset.z += depth
            _set_limbs(pose, body)
        lift_limb(pose, ["neck", "head"])
        for side in SIDES:
            for parts in (("upper_arm", "forearm", "hand"), ("thigh", "shin", "foot")):
                lift_limb(pose, [f"{part}.{side}" for part in parts])
    return pose


def with_solved_angles(body: Body) -> Body:
    """Returns the body with each held limb's angles filled in, so that the limb can leave from them."""
    pose = _trunk_pose(body)
    arms = zip(SIDES, (body.left_arm, body.right_arm), strict=True)
    legs = zip(SIDES, (body.left_leg, body.right_leg), strict=True)
    return body.arms(*(reaching(pose, side, arm) if arm.held else arm for side, arm in arms)).legs(
        *(standing(pose, side, leg) if leg.held else leg for side, leg in legs)
    )


def _trunk_pose(body: Body) -> Pose:
    t = body.trunk
    whole = turn(t.fall_pitch, t.fall_roll) @ turn(yaw=t.spin)
    pose = Pose(Vector((t.left, -t.ahead, t.up)))
    # The pelvis shares in what the chest does, and the chest in a look, as does the head in a lean.
    pose.set_trunk(
        hips=whole @ turn(t.pitch + 0.5 * t.lean, t.roll, t.yaw + 0.3 * t.twist + 0.05 * t.look),
        chest=whole @ turn(t.lean + 0.1 * t.nod, t.tilt, t.twist + 0.2 * t.look),
        head=whole @ turn(t.nod + 0.4 * t.lean, t.head_tilt + 0.4 * t.tilt, t.look + 0.4 * t.twist),
    )
    room = soft_minimum(headroom(pose, "L", body.left_leg), headroom(pose, "R", body.right_leg), 0.004)
    pose.hips_offset.z += soft_minimum(0, room, 0.004)
    return pose


def _set_limbs(pose: Pose, body: Body) -> None:
    for side, arm, leg in (("L", body.left_arm, body.left_leg), ("R", body.right_arm, body.right_leg)):
        set_arm(pose, side, arm)
        set_leg(pose, side, leg)
