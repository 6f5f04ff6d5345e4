"""Watching, and putting a ball down. Both keep to the same four pawprints."""

from mathutils import Vector

from ..curves import eased, wave
from ..horse.pose import Pose, planted
from ..rigging import turn
from .skeleton import DOG

WATCH_FRAMES = 96
PUT_DOWN_FRAMES = 30

PAWPRINTS = {("fore", "L"): -0.03, ("fore", "R"): 0.02, ("hind", "L"): 0.05, ("hind", "R"): -0.02}
LOOK_LEFT = ((0, 0), (0.08, 42), (0.24, 38), (0.36, -44), (0.55, -38), (0.64, 15), (0.88, 20), (1, 0))
# In step with the state "put_down" of the preset `dog`, which lowers the ball.
HEAD_DOWN = ((0, 0), (0.4, 1), (0.6, 1), (1, 0))


def watch_pose(phase: float) -> Pose:
    pose = _standing_pose(wags=10 * phase, lean=0.0)
    pose.set_neck(-2, -3 + wave(12 * phase, 0), eased(LOOK_LEFT, phase))
    return pose


def put_down_pose(share: float) -> Pose:
    down = eased(HEAD_DOWN, share)
    pose = _standing_pose(wags=3 * share, lean=down)
    pose.set_neck(-2 + 102 * down, -3 + 43 * down)
    return pose


def _standing_pose(wags: float, lean: float) -> Pose:
    """`lean`, from 0 to 1, brings the withers forwards and down."""
    pose = Pose(DOG, Vector((0, -0.03 * lean, -0.008)))
    pose.set_trunk(hips=turn(5 * lean, yaw=1.5 * wave(wags, 0.5)), chest=turn(13 * lean))
    pose.set_tail([70, 95, 115], [width * wave(wags, lag) for width, lag in ((18, 0), (30, 0.1), (40, 0.2))])
    for (end, side), back in PAWPRINTS.items():
        pose.set_leg(end, side, planted(DOG, end, side, back))
    return pose
