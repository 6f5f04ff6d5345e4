"""Poses of a gait, in place: the floor slides under the person at the gait's speed."""

import math

from mathutils import Vector

from ..curves import eased, flowing, wave
from ..rigging import SIDES, on_side, turn
from .gaits import Gait
from .pose import Foot, Pose, knee_bend, leg_reach
from .skeleton import ANKLE, BALL, HEEL, TOE_PAD

# The step in phase over which the slopes at heel strike and toe-off are measured.
NUDGE = 0.004
TOE_RELAXES_OVER = 0.14  # of a cycle


def gait_pose(gait: Gait, phase: float) -> Pose:
    pose = _trunk_pose(gait, phase)
    for side, leg_phase in (("L", phase % 1), ("R", (phase + 0.5) % 1)):
        _swing_arm(pose, gait, side, leg_phase)
        foot = _stance_foot(gait, leg_phase) if leg_phase <= gait.toe_off else _swing_foot(gait, leg_phase)
        pose.set_leg(side, foot._replace(ankle=on_side(foot.ankle, side), yaw=foot.yaw * SIDES[side]))
    return pose


def _trunk_pose(gait: Gait, phase: float) -> Pose:
    rise = wave(2 * phase, 2 * gait.highest_at)
    over_left_foot = wave(phase, gait.toe_off / 2)
    left_arm_forward = wave(phase, gait.arm_forward_at - 0.02)
    left_hip_up = wave(phase, 0.14)
    nod = wave(2 * phase, 2 * gait.highest_at - 0.4)

    pose = Pose(Vector((gait.sway * over_left_foot, 0, gait.bob * rise - gait.hips_drop)))
    pose.set_trunk(
        hips=turn(gait.lean * 0.7, -gait.pelvis_list * left_hip_up, -gait.pelvis_turn * wave(phase, -0.02)),
        chest=turn(gait.lean + 35 * gait.bob * nod, 1.2 * left_hip_up, -gait.chest_turn * left_arm_forward),
        head=turn(gait.lean * 0.25 + 20 * gait.bob * nod, 0, -0.12 * gait.chest_turn * left_arm_forward),
    )
    return pose


def _swing_arm(pose: Pose, gait: Gait, side: str, phase: float) -> None:
    # The elbow and then the wrist arrive late, which is what makes an arm look relaxed.
    forward = wave(phase, gait.arm_forward_at)
    pose.set_arm(
        side,
        swing=gait.arm_mean + gait.arm_swing * forward,
        spread=gait.arm_spread - forward,
        twist=gait.arm_twist * (1 + 0.35 * forward),
        elbow=gait.elbow_mean + gait.elbow_swing * wave(phase, gait.arm_forward_at + 0.06),
        wrist=6 * wave(phase, gait.arm_forward_at + 0.15),
        shrug=-2 + 40 * gait.bob * wave(2 * phase, 2 * gait.highest_at + 0.15),
    )


def _stance_foot(gait: Gait, phase: float) -> Foot:
    """Roll the left foot over its heel, its ball and last its toe, each fixed to the sliding floor."""
    keys = gait.stance_pitch
    landing_rate = -keys[0][1] / keys[1][0]
    push_off_rate = (keys[-1][1] - keys[-2][1]) / (keys[-1][0] - keys[-2][0])
    pitch = flowing(keys, phase, landing_rate, 1.15 * push_off_rate)

    footprint = Vector((gait.half_track, gait.stride * phase - gait.heel_ahead, 0))
    if pitch < 0:
        toe_pitch = pitch
        from_heel = turn(pitch) @ (ANKLE - HEEL)
    else:
        toe_pitch = gait.toe_roll * max((phase - keys[-2][0]) / (gait.toe_off - keys[-2][0]), 0) ** 2
        from_heel = TOE_PAD - HEEL + turn(toe_pitch) @ (BALL - TOE_PAD) + turn(pitch) @ (ANKLE - BALL)
    return Foot(footprint + turn(yaw=gait.toe_out) @ from_heel, pitch, pitch - toe_pitch, gait.toe_out)


def _swing_foot(gait: Gait, phase: float) -> Foot:
    """Carry the left foot from toe-off to heel strike, joining both without a change of velocity.

    The path is laid out in leg and knee angles: near full stretch, a path that is smooth in space
    still makes the knee snap.
    """
    leaving, left = _stance_angles(gait, gait.toe_off - NUDGE), _stance_angles(gait, gait.toe_off)
    landing, landed = _stance_angles(gait, 0), _stance_angles(gait, NUDGE)
    leg, knee, pitch, x = (
        flowing(
            [(gait.toe_off, left[i]), *keys, (1, landing[i])],
            phase,
            (left[i] - leaving[i]) / NUDGE,
            (landed[i] - landing[i]) / NUDGE,
        )
        for i, keys in enumerate((gait.swing_leg, gait.swing_knee, gait.swing_pitch, ()))
    )
    hip = _trunk_pose(gait, phase).hip_joint("L")
    across = x - hip.x
    downward = Vector((0, 0, -math.sqrt(leg_reach(knee) ** 2 - across**2)))
    ankle = hip + Vector((across, 0, 0)) + turn(-leg) @ downward

    relaxing = [(gait.toe_off, left[2] - gait.toe_roll), (gait.toe_off + TOE_RELAXES_OVER, 0), (1, 0)]
    return Foot(ankle, pitch, toe_bend=eased(relaxing, phase), yaw=gait.toe_out)


def _stance_angles(gait: Gait, phase: float) -> tuple[float, float, float, float]:
    """Return the left leg's angle, knee bend and foot pitch, and the x of its ankle."""
    foot = _stance_foot(gait, phase)
    leg = foot.ankle - _trunk_pose(gait, phase).hip_joint("L")
    return math.degrees(math.atan2(-leg.y, -leg.z)), knee_bend(leg.length), foot.pitch, foot.ankle.x
