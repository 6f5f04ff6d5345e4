"""Two-bone IK: bends legs to reach given ankle positions, and lowers the body where they could not."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...base import quaternions
from ...base.arrays import Floats, smooth_upper_envelope
from ...base.quaternions import UP, cross, dot, from_axis_angle, inverse, multiply, norm, normalized, rotate
from .climbing import Climbing, ReachingLegs, spare_knees

# Shares of the leg's length. Near the straight, a knee would snap.
_STRAIGHTEST, _MOST_BENT, _MAX_DROP = 0.99, 0.15, 0.12
_MAX_DROP_ON_SLOPES, _MAX_RISE = 0.35, 0.12
_DROP_TIME = 0.12  # seconds
_KNEE_FOLLOWS_FOOT = 0.6  # of its twist
_HINGE_COUNTS_BELOW = 0.15  # the sine of a bend so slight that its own plane means nothing


class LegPose(NamedTuple):
    """The hips, the knees and the ankles in the world, each as frames x legs."""

    positions: list[Floats]
    rotations: list[Floats]
    hinge: Floats  # as in `LegChains`


class LegTargets(NamedTuple):
    """What is to become of each foot, as frames x legs."""

    moves: Floats  # of the ankle, in the world
    yaw: Floats
    tilt: Floats | None  # None on level ground
    up: Floats  # the body's axis, by frame
    bearing: Floats  # 1 where the body must come down for the leg to reach, and 0 in the air
    climbing: Climbing | None = None


class LegRotations(NamedTuple):
    """Rotations (frames x legs), each in its joint's own frame, on top of what the clips do."""

    hip: Floats
    knee: Floats
    ankle: Floats  # of a foot that hangs from the knee
    loose_ankle: Floats  # of one that does not
    drop: Floats  # by frame, in metres
    stray: Floats  # of each ankle from its target, on a climb


def solve_legs(pose: LegPose, targets: LegTargets, spans: Sequence[slice], fps: float) -> LegRotations:
    """Returns the rotations that bring the feet to their targets. A span is a run of one agent's frames."""
    (hip, knee, ankle), (moves, yaw, tilt, up, bearing, climbing) = pose.positions, targets
    thigh, shin, to_target = knee - hip, ankle - knee, ankle + moves - hip
    length = norm(thigh) + norm(shin)
    reach = np.maximum(norm(ankle - hip), _STRAIGHTEST * length)
    below = -dot(to_target, up[:, None])
    lacking = below - np.sqrt(np.maximum(reach**2 - dot(to_target, to_target) + below**2, 0))
    max_drop = (_MAX_DROP if tilt is None else _MAX_DROP_ON_SLOPES) * length
    drop = (lacking.clip(0, max_drop) * bearing).max(axis=1)
    for span in spans:
        drop[span] = smooth_upper_envelope(drop[span], round(_DROP_TIME * fps))
    stray, max_rise = np.zeros_like(moves), _MAX_RISE * length
    if climbing and climbing.upright.any():
        legs = ReachingLegs(hip, norm(thigh), norm(shin), dot(thigh, shin), to_target, lacking, bearing > 0)
        drop, stray = spare_knees(legs, climbing, drop, spans, fps)
        max_rise += climbing.upright * length
    # Where that is not enough, the heel rises rather than slides.
    rise = (lacking - drop[:, None]).clip(0, max_rise)[..., None] * up[:, None]
    to_target += drop[:, None, None] * up[:, None] + stray + rise

    hip_frame, knee_frame, ankle_frame = pose.rotations
    usual_axis = rotate(hip_frame, pose.hinge) * (_HINGE_COUNTS_BELOW * norm(thigh) * norm(shin))[..., None]
    axis = normalized(cross(thigh, shin) + usual_axis)
    distance = norm(to_target).clip(_MOST_BENT * length, reach)
    bend = from_axis_angle(axis, _knee_bend(thigh, shin, axis, distance))
    swing = quaternions.rotation_between(thigh + rotate(bend, shin), to_target)
    aim = multiply(from_axis_angle(normalized(-to_target), _KNEE_FOLLOWS_FOOT * yaw), swing)
    twist = from_axis_angle(UP, yaw) if tilt is None else multiply(tilt, from_axis_angle(UP, yaw))
    return LegRotations(
        hip=quaternions.in_local_frame(hip_frame, aim),
        knee=quaternions.in_local_frame(knee_frame, bend),
        ankle=quaternions.in_local_frame(ankle_frame, multiply(inverse(multiply(aim, bend)), twist)),
        loose_ankle=quaternions.in_local_frame(ankle_frame, twist),
        drop=drop,
        stray=stray + rise * bool(climbing),
    )


def _knee_bend(thigh: Floats, shin: Floats, axis: Floats, distance: Floats) -> Floats:
    """Returns how much further the shin must turn about the axis to put the ankle this far from the hip."""
    fixed = dot(thigh, axis) * dot(shin, axis)
    along, across = dot(thigh, shin) - fixed, dot(cross(thigh, shin), axis)
    needed = (distance**2 - dot(thigh, thigh) - dot(shin, shin)) / 2 - fixed
    cosine = needed / np.maximum(np.hypot(along, across), 1e-12)
    return np.arccos(cosine.clip(-1, 1)) - np.arctan2(across, along)
