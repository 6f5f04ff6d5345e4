"""How a knight stands, marches and charges: as anyone does, but with sword and shield in hand."""

from ..curves import wave
from ..human.gaits import RUN, WALK
from ..human.idle import idle_pose
from ..human.locomotion import gait_pose
from ..human.pose import Pose
from ..human.posture import Arm

SHIELD_AT_SIDE = Arm(swing=6, spread=12, twist=42, elbow=84)
SHIELD_UP = Arm(swing=20, spread=10, twist=66, elbow=84, shrug=3)
SWORD_LOW = Arm(swing=-2, spread=13, twist=6, elbow=24, wrist=-22)
SWORD_UPRIGHT = Arm(swing=4, spread=13, twist=4, elbow=88, wrist=12)
SWORD_HIGH = Arm(swing=62, spread=34, twist=-4, elbow=78, wrist=-8, shrug=6)


def set_arms(pose: Pose, left: Arm, right: Arm) -> Pose:
    for side, arm in (("L", left), ("R", right)):
        pose.set_arm(
            side,
            swing=arm.swing,
            spread=arm.spread,
            twist=arm.twist,
            elbow=arm.elbow,
            wrist=arm.wrist,
            shrug=arm.shrug,
        )
    return pose


def standing_pose(phase: float) -> Pose:
    return set_arms(idle_pose(phase), SHIELD_AT_SIDE, _swung(SWORD_LOW, 1.5 * wave(phase, 0.2)))


def marching_pose(phase: float) -> Pose:
    swing = wave(phase, WALK.arm_forward_at)
    return set_arms(
        gait_pose(WALK, phase), _swung(SHIELD_AT_SIDE, 3 * swing), _swung(SWORD_UPRIGHT, -6 * swing)
    )


def charging_pose(phase: float) -> Pose:
    swing = wave(phase, RUN.arm_forward_at)
    return set_arms(gait_pose(RUN, phase), _swung(SHIELD_UP, 5 * swing), _swung(SWORD_HIGH, -11 * swing))


def _swung(arm: Arm, degrees: float) -> Arm:
    return arm._replace(swing=arm.swing + degrees)
