"""Tells when a body sits on something, and puts another body on the same seat."""

import numpy as np

from ...base import quaternions
from ...base.arrays import Floats
from .body import Body
from .body_shape import BodyShape
from .posture import Posture
from .rotations import AHEAD, smoothstep

_STANDING_THIGH, _SEATED_THIGH, _SLACK = np.radians([20, 50, 8])  # from hanging straight down
# Shares of the leg's length. Nobody can stay so far behind their feet without a seat.
_BEHIND_THE_FEET, _STILL = 0.3, 0.25
_SHARED_FURNITURE = (0.55, 1.5)  # the heights, against the source's, of those who use the very same seats


def seated_shares(posture: Posture, lying: Floats, seconds: float) -> Floats:
    """Returns how far a body has sat down, from 0 to 1. It depends on the pose alone, so that clips join."""
    body, center = posture.body, posture.center()
    if body.is_quadruped:
        return 0 * lying
    hips, knees, ankles = (
        posture.positions[:, nodes] for nodes in map(list, list(zip(*body.legs, strict=True))[2:5])
    )
    thighs = np.arccos(-quaternions.normalized(knees - hips)[..., 2].clip(-1, 1)).min(axis=1)
    ahead = quaternions.normalized(quaternions.rotate(posture.rotations[:, 0], AHEAD) * [1, 1, 0])
    shoulders = posture.positions[:, [arm.upper for arm in body.arms]].mean(axis=1)
    speeds = quaternions.norm(np.gradient(center, axis=0)) * (len(center) - 1) / seconds
    is_seated = (
        (thighs > _SEATED_THIGH)
        & (quaternions.dot(ankles.mean(axis=1) - center, ahead) > _BEHIND_THE_FEET * body.leg_length)
        & (quaternions.normalized(shoulders - center)[:, 2] > 0.5)
        & (speeds < _STILL * body.leg_length)
        & (lying < 0.5)
    )
    if not (is_seated[0] or is_seated[-1] or is_seated.mean() > 0.3):
        return 0 * lying
    return smoothstep(thighs, _STANDING_THIGH, float(np.median(thighs[is_seated])) - _SLACK) * (1 - lying)


def center_on_seat(source: BodyShape, centers: Floats, target: Posture) -> Floats:
    """Returns where the target's hips are if it sits on the seat that the source has under these."""
    ratio = target.body.height / source.body.height
    scale = 1.0 if _SHARED_FURNITURE[0] < ratio < _SHARED_FURNITURE[1] else ratio
    # With short thighs it sits farther forward, so that its shins hang in front of the seat.
    forward = max(scale * _thigh_length(source.body) - _thigh_length(target.body), 0) / 2
    ahead = quaternions.normalized(quaternions.rotate(target.rotations[:, 0], AHEAD) * [1, 1, 0])
    return (
        scale * centers
        + forward * ahead
        + quaternions.UP * (target.shape.seat_depth - scale * source.seat_depth)
    )


def _thigh_length(body: Body) -> float:
    return float(np.linalg.norm(body.positions[body.legs[0].lower] - body.positions[body.legs[0].upper]))
