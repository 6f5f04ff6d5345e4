"""Bends legs to reach given feet, and lowers the body where they could not."""

from typing import NamedTuple

import numpy as np

from ...base.arrays import Bools, Floats, blurred
from ...base.quaternions import (
    UP,
    about,
    between,
    cross,
    dot,
    in_frame,
    inverse,
    multiply,
    norm,
    normalized,
    rotate,
)
from .skeleton import Legs, Pose

# Shares of the leg's length. Near the straight, a knee would snap.
_STRAIGHTEST, _MOST_BENT, _MOST_DROP = 0.99, 0.15, 0.12
_MOST_DROP_ON_SLOPES = 0.35
_DROP_TIME = 0.12  # seconds
_KNEE_FOLLOWS_FOOT = 0.6  # of its twist
_HINGE_COUNTS_BELOW = 0.15  # the sine of a bend so slight that its own plane means nothing


class Solved(NamedTuple):
    """frames x legs. Each turn is in its joint's own frame, on top of what the clips do."""

    hip: Floats
    knee: Floats
    ankle: Floats  # of a foot that hangs from the knee
    loose_ankle: Floats  # of one that does not
    drop: Floats  # by frame, in metres


def solve_legs(
    pose: Pose,
    legs: Legs,
    wanted: Floats,
    yaw: Floats,
    tilt: Floats | None,
    up: Floats,
    is_down: Bools,
    fps: float,
) -> Solved:
    """`wanted` holds the ankles' places, `yaw` the feet's turns, and `tilt` theirs on uneven ground."""
    hip, knee, ankle = (pose.place[:, joints] for joints in (legs.hip, legs.knee, legs.ankle))
    thigh, shin, way = knee - hip, ankle - knee, wanted - hip
    length = norm(thigh) + norm(shin)
    reach = np.maximum(norm(ankle - hip), _STRAIGHTEST * length)
    below = -dot(way, up[:, None])
    lacking = below - np.sqrt(np.maximum(reach**2 - dot(way, way) + below**2, 0))
    drop = smooth_above(
        (lacking.clip(0, (_MOST_DROP if tilt is None else _MOST_DROP_ON_SLOPES) * length) * is_down).max(
            axis=1
        ),
        round(_DROP_TIME * fps),
    )
    way += (drop[:, None] * up)[:, None]

    hip_frame, knee_frame, ankle_frame = (
        pose.rotation[:, joints] for joints in (legs.hip, legs.knee, legs.ankle)
    )
    usual_axis = rotate(hip_frame, legs.hinge) * (_HINGE_COUNTS_BELOW * norm(thigh) * norm(shin))[..., None]
    axis = normalized(cross(thigh, shin) + usual_axis)
    bend = about(axis, _bend_for(thigh, shin, axis, norm(way).clip(_MOST_BENT * length, reach)))
    aim = multiply(
        about(normalized(-way), _KNEE_FOLLOWS_FOOT * yaw), between(thigh + rotate(bend, shin), way)
    )
    twist = about(UP, yaw) if tilt is None else multiply(tilt, about(UP, yaw))
    return Solved(
        hip=in_frame(hip_frame, aim),
        knee=in_frame(knee_frame, bend),
        ankle=in_frame(ankle_frame, multiply(inverse(multiply(aim, bend)), twist)),
        loose_ankle=in_frame(ankle_frame, twist),
        drop=drop,
    )


def _bend_for(thigh: Floats, shin: Floats, axis: Floats, distance: Floats) -> Floats:
    """How much further the shin must turn about the axis, to bring the ankle this far from the hip."""
    fixed = dot(thigh, axis) * dot(shin, axis)
    along, across = dot(thigh, shin) - fixed, dot(cross(thigh, shin), axis)
    needed = (distance**2 - dot(thigh, thigh) - dot(shin, shin)) / 2 - fixed
    return np.arccos((needed / np.maximum(np.hypot(along, across), 1e-12)).clip(-1, 1)) - np.arctan2(
        across, along
    )


def smooth_above(values: Floats, radius: int) -> Floats:
    """A smooth curve that is nowhere below them."""
    if not values.any():
        return values
    padded = np.concatenate([[values[0]] * 2 * radius, values, [values[-1]] * 2 * radius])
    count = len(values) + 2 * radius
    highest = np.maximum.reduce([padded[shift : shift + count] for shift in range(2 * radius + 1)])
    return blurred(highest, radius)
