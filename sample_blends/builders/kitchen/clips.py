"""The cockroach's poses through each of its clips."""

import math
from typing import NamedTuple

from mathutils import Quaternion, Vector

from ..curves import eased, wave
from ..rigging import SIDES, turn
from ..wildlife.pose import Pose
from .skeleton import BONES, LEGS, antenna

# These three are down together, while the other three swing.
FIRST_TRIPOD = {("fore", "L"), ("middle", "R"), ("hind", "L")}


class Gait(NamedTuple):
    frames: int
    stride: float  # metres
    stance: float  # the share of the stride for which a foot is down
    lift: float  # of a foot in the air
    rearing: float  # degrees by which the nose is up


WALK = Gait(8, 0.22, 0.55, 0.022, 1)
RUN = Gait(4, 0.3, 0.5, 0.028, 3)


def moving(gait: Gait, phase: float) -> Pose:
    """In place: a foot that is down slides back at the gait's speed."""
    pose = Pose(BONES, Vector((0, 0, 0.0015 * wave(2 * phase, 0.5))))
    pose.turns["thorax"] = turn(-gait.rearing, 1.5 * wave(phase, 0.25), 2 * wave(phase, 0))
    pose.turns["abdomen"] = turn(yaw=3 * wave(phase, 0.2))
    _feel(pose, phase, 2.5, spread=2.5 * gait.rearing)
    sweep = gait.stride * gait.stance
    for leg in LEGS:
        own = (phase + 0.5 * ((leg.name, leg.side) in FIRST_TRIPOD)) % 1
        swung = max(own - gait.stance, 0) / (1 - gait.stance)
        back = eased(((0, 0.5), (0.12, 0.56), (0.88, -0.56), (1, -0.5)), swung) * sweep
        shift = Vector((0, back if swung else gait.stride * own - sweep / 2, 0))
        shift.z = gait.lift * math.sin(math.pi * swung) ** 0.6
        leg.place(pose, leg.ankle + shift, Quaternion())
    return pose


def idle(phase: float) -> Pose:
    pose = Pose(BONES, Vector((0, 0, 0.001 * wave(3 * phase, 0))))
    pose.turns["head"] = turn(
        yaw=10 * eased(((0, 0), (0.1, 1), (0.4, 1), (0.5, -1), (0.9, -1), (1, 0)), phase)
    )
    _feel(pose, 2 * phase, 15)
    return _standing(pose)


def eating(phase: float) -> Pose:
    pose = Pose(BONES, Vector((0, -0.012 + 0.004 * wave(2 * phase, 0), 0.003)))
    pose.turns["thorax"] = turn(6)
    pose.turns["head"] = turn(-8 + 9 * wave(8 * phase, 0), yaw=8 * wave(phase, 0))
    _feel(pose, phase, 9, spread=16, raised=12)
    return _standing(pose)


def mating(phase: float) -> Pose:
    """Wings raised and fluttering, as in courtship."""
    pose = Pose(BONES, Vector((0, 0, 0.008)))
    pose.turns["thorax"] = turn(2, 3 * wave(2 * phase, 0))
    pose.turns["abdomen"] = turn(-4, yaw=9 * wave(2 * phase, 0.2))
    for side, sign in SIDES.items():
        pose.turns[f"wing.{side}"] = turn(38 + 7 * wave(6 * phase, 0), yaw=-sign * 20)
    _feel(pose, 3 * phase, 10, raised=15)
    return _standing(pose)


def dying(share: float) -> Pose:
    """It rolls on to its back, kicks, and folds its legs."""
    over = eased(((0, 0), (0.3, 1), (1, 1)), share)
    pose = Pose(BONES, Vector((0, 0, 0.075 * math.sin(math.pi * over) - 0.022 * over)))
    # Short of a half turn, which would leave the way round open.
    pose.turns["thorax"] = body = turn(roll=172 * over)
    _feel(pose, 3 * share, 10 * (1 - share), spread=20 * over, raised=-24 * over)
    folded = eased(((0, 0), (0.3, 0.55), (0.9, 1), (1, 1)), share)
    for index, leg in enumerate(LEGS):
        kick = 0.3 * over * (1 - share) * wave(6 * share, 0.37 * index)
        reach = leg.ankle - leg.hip
        tucked = Vector((0.12 * reach.x, 0.4 * reach.y, -0.09))
        ankle = pose.joint(leg.bones[0]) + body @ reach.lerp(tucked, folded - abs(kick))
        ankle.z = max(ankle.z, leg.ankle.z)
        leg.place(pose, ankle, body @ turn(roll=SIDES[leg.side] * 110 * folded))
    return pose


def _standing(pose: Pose) -> Pose:
    for leg in LEGS:
        leg.place(pose, leg.ankle, Quaternion())
    return pose


def _feel(pose: Pose, phase: float, degrees: float, spread: float = 0.0, raised: float = 0.0) -> None:
    """Each antenna circles by itself, and its tip lags."""
    for side, sign in SIDES.items():
        for index, bone in enumerate(antenna(side)):
            own, is_base = phase + 0.17 * sign - 0.12 * index, index == 0
            swing = degrees * (1 if is_base else 0.6)
            pose.turns[bone.name] = turn(
                0.6 * swing * wave(own, 0.25) - raised * is_base,
                yaw=sign * (swing * wave(own, 0) + spread * is_base),
            )
