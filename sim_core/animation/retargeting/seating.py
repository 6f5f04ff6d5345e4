"""Tells when a body sits on something, and puts another body on the same seat."""

import numpy as np

from ...base import quaternions
from ...base.arrays import Floats
from ...base.easing import smoothstep
from .body import Body
from .posture import Posture
from .rotations import LEFT

_STANDING_THIGH, _SEATED_THIGH, _SLACK = np.radians([20, 50, 8])  # from hanging straight down
# Shares of the leg's length. Nobody can stay so far behind their feet without a seat.
_BEHIND_THE_FEET, _STILL = 0.3, 0.25
_DEEPEST = 0.7  # that flesh reaches below the hip joints
_BUTTOCKS = 0.04  # of its height: how far they reach ahead of the hip joints
_THIGH_FADE = 1.0
_SHARED_FURNITURE = (0.4, 1.5)  # the heights, against the source's, of those who use the very same seats


def seated_shares(posture: Posture, lying: Floats, seconds: float) -> Floats:
    """Returns how far a body has sat down, from 0 to 1. It depends on the pose alone, so that clips join."""
    body, center = posture.body, posture.center()
    if body.is_quadruped:
        return 0 * lying
    hips, knees, ankles = (
        posture.positions[:, nodes] for nodes in map(list, list(zip(*body.legs, strict=True))[2:5])
    )
    thighs = np.arccos(-quaternions.normalized(knees - hips)[..., 2].clip(-1, 1)).min(axis=1)
    shoulders = posture.positions[:, [arm.upper for arm in body.arms]].mean(axis=1)
    speeds = quaternions.norm(np.gradient(center, axis=0)) * (len(center) - 1) / seconds
    is_seated = (
        (thighs > _SEATED_THIGH)
        & (
            quaternions.dot(ankles.mean(axis=1) - center, _ahead_of(posture))
            > _BEHIND_THE_FEET * body.leg_length
        )
        & (quaternions.normalized(shoulders - center)[:, 2] > 0.5)
        & (speeds < _STILL * body.leg_length)
        & (lying < 0.5)
    )
    if not (is_seated[0] or is_seated[-1] or is_seated.mean() > 0.3):
        return 0 * lying
    return smoothstep(thighs, _STANDING_THIGH, float(np.median(thighs[is_seated])) - _SLACK) * (1 - lying)


def seat_depths(posture: Posture) -> Floats:
    """Returns how far the hip joints are above the flesh that they would sit on."""
    body = posture.body
    offsets = posture.skin_of([0, *(leg.upper for leg in body.legs)]) - posture.center()[..., None]
    ahead = quaternions.dot(offsets.transpose(0, 2, 1), _ahead_of(posture)[:, None])
    # A thigh counts for less and less, since a vertex that crossed a sharp limit would jolt the body.
    heights = offsets[:, 2] + _THIGH_FADE * (ahead - _BUTTOCKS * body.height).clip(0)
    # A long skirt gives way.
    return np.asarray(-heights.min(axis=1).clip(-_DEEPEST * body.leg_length, 0))


def center_on_seat(source: Body, seats: Floats, target: Posture) -> Floats:
    """Returns where the target's hips are if it sits where the source does. `seats` lie under those hips."""
    ratio = target.body.height / source.height
    scale = 1.0 if _SHARED_FURNITURE[0] < ratio < _SHARED_FURNITURE[1] else ratio
    # With short thighs it sits farther forward, so that its shins hang in front of the seat.
    forward = max(scale * _thigh_length(source) - _thigh_length(target.body), 0) / 2
    return scale * seats + forward * _ahead_of(target) + quaternions.UP * seat_depths(target)[:, None]


def _ahead_of(posture: Posture) -> Floats:
    return quaternions.normalized(np.cross(quaternions.rotate(posture.rotations[:, 0], LEFT), quaternions.UP))


def _thigh_length(body: Body) -> float:
    return float(np.linalg.norm(body.positions[body.legs[0].lower] - body.positions[body.legs[0].upper]))
