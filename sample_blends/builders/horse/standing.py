"""Standing and grazing. Both keep to the same four hoofprints and start alike, so either can follow."""

from mathutils import Vector

from ..curves import Keys, eased, wave
from ..rigging import turn
from .pose import Pose, planted
from .skeleton import HORSE

IDLE_FRAMES = 144
GRAZE_FRAMES = 216

# How far each hoof stands behind its place at rest. A horse at ease does not stand square.
HOOFPRINTS = {("fore", "L"): -0.1, ("fore", "R"): 0.1, ("hind", "L"): 0.07, ("hind", "R"): -0.1}
LOOK_LEFT = ((0, 0), (0.1, 0), (0.26, 26), (0.42, 22), (0.62, -22), (0.78, -19), (1, 0))
IDLE_SWISH = ((0, 0), (0.45, 0), (0.55, 1), (0.75, 0), (1, 0))
HEAD_DOWN = ((0, 0), (0.15, 1), (0.86, 1), (1, 0))
NEXT_TUFT = ((0, 0), (0.15, 3), (0.3, 5), (0.38, -9), (0.55, -12), (0.64, 10), (0.84, 13), (1, 0))
GRAZE_SWISH = ((0, 0), (0.2, 0), (0.27, 1), (0.4, 0), (0.62, 0), (0.68, 0.7), (0.8, 0), (1, 0))


def idle_pose(phase: float) -> Pose:
    pose = _standing_pose(phase, lean=0.0)
    look = eased(LOOK_LEFT, phase)
    pose.set_neck(6 - 0.012 * look**2, -0.008 * look**2, look)
    _swish(pose, IDLE_SWISH, phase, IDLE_FRAMES)
    return pose


def graze_pose(phase: float) -> Pose:
    """It lowers its head, crops three tufts, and looks up again."""
    down = eased(HEAD_DOWN, phase)
    tug = down**4 * wave(12 * phase, 0)
    pose = _standing_pose(phase, lean=down)
    pose.set_neck(6 + 85 * down + 0.7 * tug, 22 * down + 2.5 * tug, eased(NEXT_TUFT, phase))
    _swish(pose, GRAZE_SWISH, phase, GRAZE_FRAMES)
    return pose


def _standing_pose(phase: float, lean: float) -> Pose:
    """`lean`, from 0 to 1, brings the withers forwards and down."""
    sway = wave(phase, 0.25)
    pose = Pose(HORSE, Vector((0.012 * sway, -0.04 * lean, 0.003 * wave(2 * phase, 0.25) - 0.01)))
    pose.set_trunk(hips=turn(lean, 1.2 * sway), chest=turn(4.5 * lean))
    for (end, side), back in HOOFPRINTS.items():
        pose.set_leg(end, side, planted(HORSE, end, side, back))
    return pose


def _swish(pose: Pose, vigour: Keys, phase: float, frames: int) -> None:
    """The tail flicks from side to side about once a second, its tip last and widest."""
    swings = phase * frames / 24
    pose.set_tail(
        [0, 0, 0],
        [
            eased(vigour, phase) * width * wave(swings, lag)
            for width, lag in ((14, 0), (28, 0.12), (42, 0.26))
        ],
    )
