"""Walks and runs, on the human's gait cycle. Walk and Run are held to the figures of captured people."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from mathutils import Quaternion

from ...curves import wave
from ...human import gaits as human
from ...human.gaits import FPS, Gait
from ...human.locomotion import gait_pose
from ...human.pose import Pose
from ...rigging import SIDES, turn
from ..arms import set_arm
from ..clip import Clip
from ..controls import RELAXED, Arm, Grip
from .poses import ON_BOX, PHONE_AT_EAR, PHONE_IN_HAND

WALK = replace(
    human.WALK,
    speed=1.31,
    heel_ahead=0.265,
    stance_pitch=((0, -19), (0.11, 0), (0.29, 0), (0.415, 5), (0.512, 20.5), (0.593, 54.5)),
    swing_pitch=((0.69, 67.7), (0.798, 24.4), (0.918, -12.2)),
    swing_leg=((0.749, -13.2), (0.861, 11.1), (0.966, 22.2)),
    swing_knee=((0.729, 70.5), (0.858, 43.1), (0.969, 16.1)),
    hips_drop=0.0338,
    bob=0.0189,
    highest_at=0.287,
    sway=0.02,
    pelvis_list=4,
    chest_turn=4,
    arm_mean=-5,
    arm_swing=14,
    elbow_mean=29,
    elbow_swing=13,
    toe_roll=30.8,
)
STROLL = replace(
    WALK,
    speed=0.92,
    frames=31,
    heel_ahead=0.221,
    half_track=0.066,
    toe_out=9,
    stance_pitch=((0, -15), (0.11, 0), (0.33, 0), (0.461, 5.9), (0.554, 20.6), (0.628, 50.9)),
    toe_roll=18.7,
    swing_pitch=((0.707, 53), (0.809, 18.7), (0.939, -14.4)),
    swing_leg=((0.768, -13.7), (0.872, 12.1), (0.956, 20.2)),
    swing_knee=((0.732, 63.2), (0.864, 38.9), (0.967, 11.2)),
    hips_drop=0.022,
    bob=0.0119,
    highest_at=0.281,
    sway=0.027,
    pelvis_turn=4,
    lean=0.5,
    arm_mean=-4,
    arm_swing=9,
    elbow_mean=20,
    elbow_swing=7,
)
BRISK = replace(
    WALK,
    speed=1.72,
    frames=22,
    heel_ahead=0.296,
    half_track=0.05,
    stance_pitch=((0, -22), (0.1, 0), (0.25, 0), (0.392, 6.2), (0.499, 26.7), (0.58, 59.6)),
    swing_pitch=((0.669, 68.8), (0.78, 23.9), (0.922, -17.3)),
    swing_leg=((0.732, -17.1), (0.855, 13.7), (0.966, 25.6)),
    swing_knee=((0.711, 69.9), (0.85, 41.8), (0.971, 13.4)),
    hips_drop=0.0369,
    bob=0.0221,
    highest_at=0.284,
    sway=0.015,
    pelvis_turn=7,
    lean=5,
    chest_turn=6,
    arm_mean=-8,
    arm_swing=20,
    elbow_mean=38,
    elbow_swing=16,
    toe_roll=29.6,
)
TIRED = replace(
    STROLL,
    speed=0.74,
    frames=34,
    heel_ahead=0.189,
    half_track=0.08,
    stance_pitch=((0, -9), (0.09, 0), (0.36, 0), (0.473, 4.7), (0.565, 18.3), (0.644, 42.1)),
    toe_roll=17.5,
    swing_pitch=((0.733, 41.4), (0.827, 16.9), (0.938, -4.8)),
    swing_leg=((0.779, -10.9), (0.88, 8.9), (0.974, 16.9)),
    swing_knee=((0.763, 62.2), (0.88, 40.5), (0.971, 16.2)),
    hips_drop=0.031,
    bob=0.0117,
    highest_at=0.327,
    sway=0.038,
    pelvis_list=5,
    lean=5,
    chest_turn=3,
    arm_mean=10,
    arm_swing=6,
    arm_spread=7,
    arm_forward_at=0.56,
    elbow_mean=13,
    elbow_swing=4,
)
JOG = replace(
    human.RUN,
    frames=18,
    swing_leg=((0.428, -38.5), (0.601, -30.9), (0.807, 9.6), (0.941, 21)),
    swing_knee=((0.439, 45.5), (0.649, 101.8), (0.819, 68.3), (0.967, 12.2)),
    hips_drop=0.0498,
    bob=0.0352,
    pelvis_turn=5,
    pelvis_list=5,
    lean=8,
    chest_turn=13,
    arm_mean=-13,
    arm_spread=19,
    arm_swing=28,
    arm_twist=7,
    elbow_mean=95,
    elbow_swing=16,
    heel_ahead=0.189,
    highest_at=0.409,
    toe_roll=23.6,
    stance_pitch=((0, -12), (0.06, 0), (0.145, 0), (0.255, 16.8), (0.337, 51.9)),
    swing_pitch=((0.433, 88.3), (0.584, 92.5), (0.758, 33.1), (0.912, -9.5)),
)
RUN = replace(
    JOG,
    speed=4.6,
    frames=16,
    heel_ahead=0.247,
    half_track=0.035,
    stance_pitch=((0, -10), (0.05, 0), (0.125, 0), (0.215, 19.5), (0.285, 56.8)),
    swing_pitch=((0.401, 102.3), (0.567, 114.3), (0.77, 45.3), (0.913, -1.8)),
    swing_leg=((0.39, -47.9), (0.557, -42.8), (0.787, 7.2), (0.931, 25.1)),
    swing_knee=((0.405, 55.6), (0.647, 127.5), (0.799, 90.9), (0.966, 12)),
    hips_drop=0.0602,
    bob=0.0447,
    highest_at=0.375,
    pelvis_turn=10,
    pelvis_list=7.5,
    lean=11,
    chest_turn=19,
    arm_mean=-13,
    arm_swing=41,
    elbow_mean=84,
    elbow_swing=31,
    toe_roll=22.2,
)
LOOSE_FIST = Grip(0.72, 0.62, 0.7)

# Changes the upper body of one pose of a gait, given its phase.
Manner = Callable[[Pose, Gait, float], None]


def clips() -> Iterator[Clip]:
    yield _gait("Walk", WALK, _plain, role="WALK")
    yield _gait("Stroll", STROLL, _plain)
    yield _gait("Brisk Walk", BRISK, _plain)
    yield _gait("Tired Walk", TIRED, _slumped)
    yield _gait("Phone Walk", STROLL, _reading)
    yield _gait("Phone Call Walk", WALK, _calling)
    yield _gait("Carry Walk", replace(STROLL, lean=-2, chest_turn=-2), _carrying)
    # Crowds seldom run faster than this, and a gait that is played too slowly floats.
    yield _gait("Jog", JOG, _running, role="RUN")
    yield _gait("Run", RUN, _running, aliases=("sprint",))


def _gait(name: str, gait: Gait, manner: Manner, role: str = "NONE", aliases: tuple[str, ...] = ()) -> Clip:
    steps = gait.frames * (2 if gait.toe_off > 0.5 else 4)

    def pose_at(sample: int) -> Pose:
        phase = sample % steps / steps
        pose = gait_pose(gait, phase)
        manner(pose, gait, phase)
        return pose

    return Clip(name, gait.frames / FPS, steps + 1, pose_at, True, aliases, role, gait.speed)


def _swing(pose: Pose, gait: Gait, side: str, phase: float, grip: Grip = RELAXED, shrug: float = 0.0) -> None:
    """Swings an arm against its leg. The left swings further, as most people's does."""
    phase, size = (phase, 1.1) if side == "L" else (phase + 0.5, 0.9)
    # A walker's elbow trails, and a runner's leads. It bends more sharply than it straightens.
    lags = (0, 0.05, 0.16) if gait.toe_off > 0.5 else (0, -0.06, 0.1)
    forward, late, later = (wave(phase, gait.arm_forward_at + lag) for lag in lags)
    arm = Arm(
        swing=gait.arm_mean + size * gait.arm_swing * forward,
        spread=gait.arm_spread - 1.5 * forward,
        twist=gait.arm_twist * (1 + 0.35 * forward) + 5 * forward + 6,
        elbow=gait.elbow_mean + size * gait.elbow_swing * (late + 0.35 * (late**2 - 0.5)),
        palm=14 + 6 * late,
        flex=5 + 3 * later,
        deviate=6 * later - 3,
        shrug=shrug + 40 * gait.bob * wave(2 * phase, 2 * gait.highest_at + 0.15),
        grip=grip,
    )
    set_arm(pose, side, arm)


def _bend(pose: Pose, chest: Quaternion, head: Quaternion) -> None:
    turned = pose.rotations
    pose.set_trunk(turned["hips"], chest @ turned["chest"], head @ turned["head"])


def _steadied(arm: Arm, gait: Gait, phase: float) -> Arm:
    """Returns an arm that carries something, whose elbow gives a little at each step."""
    return arm._replace(elbow=arm.elbow + 110 * gait.bob * wave(2 * phase, 2 * gait.highest_at + 0.35))


def _plain(pose: Pose, gait: Gait, phase: float) -> None:
    for side in SIDES:
        _swing(pose, gait, side, phase)


def _running(pose: Pose, gait: Gait, phase: float) -> None:
    for side in SIDES:
        _swing(pose, gait, side, phase, LOOSE_FIST, shrug=2)


def _slumped(pose: Pose, gait: Gait, phase: float) -> None:
    lurch = wave(phase, 0.36)
    _bend(pose, turn(11, 2.5 * lurch), turn(24 + 2 * wave(2 * phase, 0.35), 3 * wave(phase, 0.46)))
    for side in SIDES:
        _swing(pose, gait, side, phase, shrug=-4)


def _reading(pose: Pose, gait: Gait, phase: float) -> None:
    _bend(pose, turn(4), turn(29, 0, -5))
    _swing(pose, gait, "L", phase)
    set_arm(pose, "R", _steadied(PHONE_IN_HAND, gait, phase))


def _calling(pose: Pose, gait: Gait, phase: float) -> None:
    # The head keeps to the phone, and so to the chest.
    pose.set_trunk(pose.rotations["hips"], pose.rotations["chest"], pose.rotations["chest"] @ turn(3, -5))
    _swing(pose, gait, "L", phase)
    set_arm(pose, "R", PHONE_AT_EAR)


def _carrying(pose: Pose, gait: Gait, phase: float) -> None:
    _bend(pose, turn(-2), turn(5))
    for side in SIDES:
        set_arm(pose, side, _steadied(ON_BOX, gait, phase))
