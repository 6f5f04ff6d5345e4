"""Converts a control's matrices to the parts of a pose, and a pose to an object's transform and keys."""

import math

import numpy as np
from bpy.types import Object
from mathutils import Euler, Matrix

from ....sim_core.base.arrays import Floats
from ....sim_core.environment.controls.transforms import transform_at
from ....sim_core.scene.controls import TransformSamples
from ....sim_core.scene_file.common.text import Document
from ...blender.keyframes import replace_keys_from
from ..common.new_objects import new_helper
from .shapes import rounded
from .tracks import changing_rows

_FLAT = 1e-9


def pose_document(frames: Floats, matrices: Floats) -> Document:
    """Returns the position, rotation, scale and shear of matrices that take a 1 m shape into the set."""
    # A NaN is left for the scene's reader to report.
    rotations, stretches = np.linalg.qr(np.nan_to_num(matrices[:, :3, :3]))
    signs = np.where(np.einsum("nii->ni", stretches) < 0, -1.0, 1.0)
    is_mirrored = np.linalg.det(rotations) * signs.prod(axis=1) < 0
    signs[is_mirrored, np.where(np.abs(stretches[is_mirrored, 2, 2]) < _FLAT, 2, 0)] *= -1
    rotations, stretches = rotations * signs[:, None], stretches * signs[:, :, None]
    scale = np.einsum("nii->ni", stretches)
    leaning = stretches / np.where(np.abs(scale) < _FLAT, np.inf, scale)[:, :, None]
    # With no size it has no direction either: it takes that of the next frame that has one.
    sized = np.flatnonzero(np.abs(scale[:, :2]).min(axis=1) > _FLAT)
    if len(sized):
        nearest = np.searchsorted(sized, np.arange(len(rotations))).clip(0, len(sized) - 1)
        rotations = rotations[sized[nearest]]
    parts = {
        "position": rounded(matrices[:, :3, 3]),
        "rotation": np.degrees(euler_angles(rotations)).round(3) + 0.0,
        "scale": rounded(scale + 0 * matrices[:, :3, :3].sum(axis=1)),
        "shear": leaning[:, [0, 0, 1], [1, 2, 2]].round(5) + 0.0,
    }
    moving = {key: values for key, values in parts.items() if (values != values[0]).any()}
    still = {key: values[0] for key, values in parts.items() if key not in moving}
    if not moving:
        return still
    kept = changing_rows(np.hstack(list(moving.values())))
    return still | {"track": {"frames": frames[kept], **{key: part[kept] for key, part in moving.items()}}}


def set_pose(obj: Object, pose: TransformSamples, sides: Floats, units_per_metre: float) -> None:
    """Gives an object a pose, with keys if it moves. `sides` are the object's size, which stands for 1 m."""
    if not pose.shear.any():
        sizes = pose.scale / sides * units_per_metre
        key_transform(obj, pose.frames, pose.position * units_per_metre, pose.rotation, sizes)
        return
    # One object cannot shear. A stretched parent does it to a turned child.
    frames = np.arange(math.floor(pose.frames[0]), math.ceil(pose.frames[-1]) + 1.0)
    bases = [transform_at(pose, frame) for frame in frames]
    axes = np.array([basis.axes for basis in bases]) / sides * units_per_metre
    outer, scale, inner = split_shear(axes)
    obj.parent = parent = new_helper(obj, "stretch")
    position = np.array([basis.origin for basis in bases]) * units_per_metre
    key_transform(parent, frames, position, outer, scale)
    key_transform(obj, frames, 0 * position, inner, np.ones_like(scale))


def split_shear(axes: Floats) -> tuple[Floats, Floats, Floats]:
    """Returns the angles and the scale of a parent, and the angles of its child, that give these axes."""
    outer, scale, inner = np.linalg.svd(axes)
    for rotations in (outer.transpose(0, 2, 1), inner):
        signs = np.sign(np.linalg.det(rotations))
        rotations[:, 2] *= signs[:, None]
        scale[:, 2] *= signs
    return euler_angles(outer), scale, euler_angles(inner)


def key_transform(obj: Object, frames: Floats, *parts: Floats) -> None:
    """Sets an object's location, rotation and scale from `parts`, and keys the channels that change."""
    for path, values in zip(("location", "rotation_euler", "scale"), parts, strict=True):
        setattr(obj, path, values[0].tolist())
        for axis in np.flatnonzero(np.ptp(values, axis=0)).tolist():
            replace_keys_from(obj, path, frames, values[:, axis], axis)


def euler_angles(rotations: Floats) -> Floats:
    """Returns the Euler angles of rotation matrices, each nearest to the one before."""
    found: list[Euler] = []
    for rotation in rotations:
        found.append(Matrix(rotation.tolist()).to_euler("XYZ", *found[-1:]))
    return np.array(found, np.float64)
