"""Standing: two breaths, a shift of weight and a look to either side, over fixed feet."""

import math

from mathutils import Quaternion, Vector

from ..curves import eased, wave
from ..rigging import SIDES, turn
from .pose import Foot, Pose, leg_reach
from .skeleton import ANKLE

IDLE_FRAMES = 144

FEET = {
    "L": Foot(Vector((0.105, 0.005, ANKLE.z)), pitch=0, toe_bend=0, yaw=10),
    "R": Foot(Vector((-0.105, 0.03, ANKLE.z)), pitch=0, toe_bend=0, yaw=-12),
}
STANDING_KNEE_BEND = 6
WEIGHT_ON_LEFT = ((0, 0.6), (0.18, 1), (0.5, -0.8), (0.7, -1), (1, 0.6))
LOOK_LEFT = ((0, 0), (0.12, 0), (0.24, 24), (0.4, 21), (0.56, -19), (0.74, -16), (0.88, 0), (1, 0))


def idle_pose(phase: float) -> Pose:
    weight = eased(WEIGHT_ON_LEFT, phase)
    breath = wave(2 * phase, 0.45)
    look = eased(LOOK_LEFT, phase)
    # The shoulders follow the eyes a moment later.
    late_look = eased(LOOK_LEFT, (phase - 0.03) % 1)

    pose = standing_pose(
        weight=weight,
        backward=0.004 * wave(phase, 0.3),
        chest=turn(0.5 - 0.9 * breath, 1.3 * weight, 0.18 * late_look),
        head=turn(1 - 0.4 * breath, -0.05 * look, look),
    )
    for side, sign in SIDES.items():
        drift = wave(phase, 0.3 + 0.15 * sign)
        pose.set_arm(
            side,
            swing=-3 + 1.2 * drift,
            spread=8.5 + 0.4 * breath + 2 * sign * weight,
            twist=14,
            elbow=15 + 2 * drift,
            wrist=2,
            shrug=-2.5 + breath,
        )
    return pose


def standing_pose(*, weight: float, chest: Quaternion, head: Quaternion, backward: float = 0.0) -> Pose:
    """Pose all but the arms. `weight` runs from -1, on the right foot, to 1, on the left."""
    pose = Pose(Vector((0.028 * weight, backward, 0)))
    pose.set_trunk(hips=turn(0, -2.4 * weight, 1.5 * weight), chest=chest, head=head)
    pose.hips_offset.z = _standing_height(pose)
    for side, foot in FEET.items():
        pose.set_leg(side, foot)
    return pose


def _standing_height(pose: Pose) -> float:
    """Return the rise of the hips that all but straightens whichever leg bears the weight."""
    rises = []
    for side, foot in FEET.items():
        leg = pose.hip_joint(side) - foot.ankle
        rises.append(math.sqrt(leg_reach(STANDING_KNEE_BEND) ** 2 - leg.xy.length_squared) - leg.z)
    # A rounded minimum, so that the hips do not jolt as the weight changes legs.
    return (sum(rises) - math.hypot(rises[0] - rises[1], 0.002)) / 2
