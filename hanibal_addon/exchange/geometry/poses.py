"""A control's matrices as the parts of a pose, and a pose as an object's transform and keys."""

import math
from typing import Any

import bpy
import numpy as np
from mathutils import Euler, Matrix

from ....sim_core.base.arrays import Floats
from ....sim_core.environment.controls.poses import basis_at
from ....sim_core.scene.controls import Pose
from ....sim_core.scene_file.common.text import Document
from ...blender.keyframes import key_onward
from .shapes import tidy
from .tracks import changing

_FLAT = 1e-9


def pose_document(frames: Floats, matrices: Floats) -> Document:
    """The matrices take a shape of 1 m to metres in the set."""
    # A NaN is left for the scene's reader to report.
    turns, stretches = np.linalg.qr(np.nan_to_num(matrices[:, :3, :3]))
    signs = np.where(np.einsum("nii->ni", stretches) < 0, -1.0, 1.0)
    is_mirrored = np.linalg.det(turns) * signs.prod(axis=1) < 0
    signs[is_mirrored, np.where(np.abs(stretches[is_mirrored, 2, 2]) < _FLAT, 2, 0)] *= -1
    turns, stretches = turns * signs[:, None], stretches * signs[:, :, None]
    scale = np.einsum("nii->ni", stretches)
    leaning = stretches / np.where(np.abs(scale) < _FLAT, np.inf, scale)[:, :, None]
    # With no size it has no direction either: it takes that of the next frame that has one.
    sized = np.flatnonzero(np.abs(scale[:, :2]).min(axis=1) > _FLAT)
    if len(sized):
        turns = turns[sized[np.searchsorted(sized, np.arange(len(turns))).clip(0, len(sized) - 1)]]
    parts = {
        "position": tidy(matrices[:, :3, 3]),
        "rotation": np.degrees(angles_of(turns)).round(3) + 0.0,
        "scale": tidy(scale + 0 * matrices[:, :3, :3].sum(axis=1)),
        "shear": leaning[:, [0, 0, 1], [1, 2, 2]].round(5) + 0.0,
    }
    moving = {key: values for key, values in parts.items() if (values != values[0]).any()}
    still = {key: values[0] for key, values in parts.items() if key not in moving}
    if not moving:
        return still
    kept = changing(np.hstack(list(moving.values())))
    return still | {
        "track": {"frames": frames[kept], **{key: values[kept] for key, values in moving.items()}}
    }


def give_pose(obj: Any, pose: Pose, sides: Floats, units_per_metre: float) -> None:
    """`sides` are the object's own size, which stands for 1 m."""
    if not pose.shear.any():
        place_by_keys(
            obj,
            pose.frames,
            pose.position * units_per_metre,
            pose.rotation,
            pose.scale / sides * units_per_metre,
        )
        return
    # One object cannot shear. A stretched parent does it to a turned child.
    frames = np.arange(math.floor(pose.frames[0]), math.ceil(pose.frames[-1]) + 1.0)
    bases = [basis_at(pose, frame) for frame in frames]
    outer, scale, inner = turns_and_stretches(
        np.array([basis.axes for basis in bases]) / sides * units_per_metre
    )
    obj.parent = carrier = bpy.data.objects.new(f"{obj.name} stretch", None)
    obj.users_collection[0].objects.link(carrier)
    position = np.array([basis.origin for basis in bases]) * units_per_metre
    place_by_keys(carrier, frames, position, outer, scale)
    place_by_keys(obj, frames, 0 * position, inner, np.ones_like(scale))


def turns_and_stretches(axes: Floats) -> tuple[Floats, Floats, Floats]:
    """Returns the angles and the scale of a parent, and the angles of its child, that give these axes."""
    outer, scale, inner = np.linalg.svd(axes)
    for turns in (outer.transpose(0, 2, 1), inner):
        signs = np.sign(np.linalg.det(turns))
        turns[:, 2] *= signs[:, None]
        scale[:, 2] *= signs
    return angles_of(outer), scale, angles_of(inner)


def place_by_keys(obj: Any, frames: Floats, *parts: Floats) -> None:
    for path, values in zip(("location", "rotation_euler", "scale"), parts, strict=True):
        setattr(obj, path, values[0].tolist())
        for axis in np.flatnonzero(np.ptp(values, axis=0)).tolist():
            key_onward(obj, path, frames, values[:, axis], axis)


def angles_of(turns: Floats) -> Floats:
    """Each nearest to the one before."""
    found: list[Euler] = []
    for turn in turns:
        found.append(Matrix(turn.tolist()).to_euler("XYZ", *found[-1:]))
    return np.array(found, np.float64)
