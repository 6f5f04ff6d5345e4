"""Turns a head to what its agent looks at, smoothly and within its neck's limits."""

import numpy as np

from ...base import jit
from ...base.arrays import Floats
from ...base.quaternions import UP, from_axis_angle, in_local_frame, multiply, normalized, rotate
from ...base.vectors import wrap_angles, xy_lengths
from ..posing.skeleton import NeckChain

_TURNING_TIME = 0.11  # seconds, twice over
_GIVES_UP = np.radians(50)  # beyond its limit
_NECK_SHARE = 0.4


def turn_head(
    frames: dict[int, Floats],
    neck: NeckChain,
    to_targets: Floats,
    heading: Floats,
    spans: list[slice],
    fps: float,
) -> dict[int, Floats]:
    """Returns each neck joint's rotation in its own frame, given those `frames` in the world.

    `to_targets` lead from the head to what it looks at, or are NaN. Each span is a stretch of one agent's.
    """
    head = int(neck.heads[0])
    wanted = _yaw_and_pitch(to_targets, heading)
    is_looking = np.abs(wanted[:, 0]) < neck.limits[0] + _GIVES_UP
    wanted = np.where(is_looking[:, None], wanted.clip(np.negative(neck.limits), neck.limits), 0)
    # Weighted angles: letting go then returns the head to whatever its clip is doing.
    followed = np.column_stack([wanted, is_looking])
    for span in spans:
        lag_twice(followed[span], 1 - np.exp(-1 / (fps * _TURNING_TIME)))
    animated = _yaw_and_pitch(rotate(frames[head], neck.ahead), heading)
    yaw, pitch = (followed[:, :2] - followed[:, 2:] * animated).T
    facing = heading + animated[:, 0]
    right = np.column_stack([np.sin(facing), -np.cos(facing), 0 * facing])
    turn = multiply(from_axis_angle(UP, yaw), from_axis_angle(right, pitch))
    if neck.neck is None:
        return {joint: in_local_frame(frames[joint], turn) for joint in neck.heads.tolist()}
    axis, angle = normalized(turn[:, 1:]), 2 * np.arccos(turn[:, 0].clip(-1, 1))
    shares = {neck.neck: _NECK_SHARE, head: 1 - _NECK_SHARE}
    return {
        joint: in_local_frame(frames[joint], from_axis_angle(axis, angle * share))
        for joint, share in shares.items()
    }


def _yaw_and_pitch(directions: Floats, heading: Floats) -> Floats:
    """Returns each direction's angle to the left of the heading, and its angle upwards."""
    yaw = wrap_angles(np.arctan2(directions[:, 1], directions[:, 0]) - heading)
    return np.column_stack([yaw, np.arctan2(directions[:, 2], xy_lengths(directions))])


@jit.kernel()
def lag_twice(values: Floats, rate: float) -> Floats:
    """Smooths values in place with two lags in a row, so that a turn both starts and ends softly."""
    for _ in range(2):
        for frame in range(1, len(values)):
            for part in range(values.shape[1]):
                values[frame, part] += (values[frame - 1, part] - values[frame, part]) * (1 - rate)
    return values
