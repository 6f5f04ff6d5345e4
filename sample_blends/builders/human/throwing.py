"""An underarm throw with the right hand, over fixed feet."""

from .cheering import HANGING, STANDING
from .pose import Pose
from .posture import Arm, Posture, Trunk, pose_of, through

THROW_FRAMES = 42

# The hand passes the place where the dogs' scene file spawns a ball at 0.48.
KEYS = (
    (0.0, STANDING),
    (
        0.33,
        Posture(
            Trunk(0.93, 24, look=-25, nod=-12), HANGING._replace(swing=28, elbow=45), Arm(-48, 14, 0, 10)
        ),
    ),
    (0.56, Posture(Trunk(1, 0, look=18, nod=-10), HANGING._replace(swing=-22), Arm(105, 10, 0, 18, 15, 8))),
    (0.68, Posture(Trunk(1, 0, look=12, nod=-12), HANGING._replace(swing=-16), Arm(98, 10, 0, 28, 10, 6))),
    (1.0, STANDING),
)


def throw_pose(share: float) -> Pose:
    return pose_of(through(KEYS, share))
