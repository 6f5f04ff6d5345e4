"""Reduces corrections to the curves of an agent's Posture, Foot Lock and Look tracks, and plays those."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from ...base import quaternions
from ...base.arrays import Floats, Ints
from ...base.matrices import TransformParts
from ..corrections.joint_poses import Correction
from ..playback.key_reduction import Keyframes, evaluate_keys, linear_keys
from ..posing.skeleton import LOCATION, ROTATION, Skeleton

_ROTATION_TOLERANCE = 0.0006  # in a quaternion's components, which is 0.07 degrees
_LOCATION_TOLERANCE = 0.0004  # metres


class CorrectionCurve(NamedTuple):
    """Keys that are combined with one component of a joint's location or rotation.

    Blender normalises a quaternion, so its W can stay 1 and have no curve.
    """

    joint: int
    is_rotation: bool
    axis: int  # 0 to 2, for X to Z; -1 for W
    keys: Keyframes


def correction_curves(
    skeleton: Skeleton,
    correction: Correction,
    rows: slice,
    frames: Ints,
    frame_count: int,
    slack: float = 1.0,
) -> Iterator[CorrectionCurve]:
    """Yields the curves for the rows of a correction that belong to one agent, on these of its frames.

    `slack` is a factor on how far the keys may stray.
    """
    channels = []
    for joint, rotations in correction.rotations.items():
        w = np.copysign(np.maximum(np.abs(rotations[rows, :1]), 1e-3), rotations[rows, :1])
        channels.append((joint, True, rotations[rows, 1:] / w, _ROTATION_TOLERANCE))
    for joint, offsets in correction.translations.items():
        axes = skeleton.location_axes[joint]
        channels.append((joint, False, offsets[rows] @ axes.T, _LOCATION_TOLERANCE * np.abs(axes).max()))
    values = np.zeros(frame_count)
    for joint, is_rotation, corrected, tolerance in channels:
        for axis in np.flatnonzero(
            np.abs(corrected).max(axis=0, initial=0) > tolerance * max(slack, 1)
        ).tolist():
            values[frames] = corrected[:, axis]
            yield CorrectionCurve(joint, is_rotation, axis, linear_keys(values, float(tolerance * slack)))


def apply_curves(
    skeleton: Skeleton, curves: Iterable[CorrectionCurve], local: Floats, root: TransformParts
) -> None:
    """Combines one track's curves with an agent's local poses, which have a row for every frame."""
    turns, moves = np.zeros((*local.shape[:2], 4)), np.zeros((*local.shape[:2], 3))
    turns[..., 0] = 1
    for curve in curves:
        values = evaluate_keys(curve.keys, len(local))
        (turns if curve.is_rotation else moves)[:, curve.joint, curve.axis + curve.is_rotation] = values
    if moves.any():
        scales = skeleton.world_poses(local, root._replace(scale=np.ones((len(local), 1)))).scale
        for joint in np.flatnonzero(moves.any(axis=(0, 2))).tolist():
            metres, parent = (
                moves[:, joint] @ np.linalg.pinv(skeleton.location_axes[joint]).T,
                skeleton.parents[joint],
            )
            local[:, joint, LOCATION] += metres if parent < 0 else metres / scales[:, parent]
    local[..., ROTATION] = quaternions.multiply(local[..., ROTATION], turns)
