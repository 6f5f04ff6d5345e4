"""A wave of the right hand. It has to read from the waist up, over standing or walking legs."""

from ..curves import wave
from ..rigging import turn
from .idle import standing_pose
from .pose import Pose

WAVE_FRAMES = 28
SWINGS = 2


def wave_pose(phase: float) -> Pose:
    # The upper arm leads, and the forearm and then the hand trail it.
    upper_arm, forearm, hand = (wave(SWINGS * phase, lag) for lag in (0.17, 0.25, 0.38))
    sway = wave(phase, 0.3)

    # Level hips, because the spine is played over those of another clip.
    pose = standing_pose(
        weight=0,
        chest=turn(-1.5, 3 + 0.5 * sway - 0.4 * upper_arm, -3),
        head=turn(-3 + 0.8 * sway, -3, 0),
    )
    pose.set_arm("L", swing=-2 + 2 * sway, spread=12.5, twist=14, elbow=18 + 2 * sway, wrist=2, shrug=-3)
    pose.set_arm(
        "R",
        swing=52,
        spread=46 + 3 * upper_arm,
        twist=-30 - 8 * upper_arm,
        elbow=102 - 14 * forearm,
        wrist=-15 * hand,
        shrug=10,
    )
    return pose
