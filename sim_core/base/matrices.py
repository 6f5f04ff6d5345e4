"""Stacks of 4 x 4 transforms, and their locations, rotations and scales."""

from typing import NamedTuple

import numpy as np

from . import quaternions
from .arrays import Floats


class TransformParts(NamedTuple):
    location: Floats
    rotation: Floats
    scale: Floats


def compose(parts: TransformParts) -> Floats:
    """Returns the 4 x 4 matrices of these locations, rotations and scales."""
    matrices = np.zeros((*parts.location.shape[:-1], 4, 4))
    axes = quaternions.rotate(quaternions.normalized(parts.rotation)[..., None, :], np.eye(3))
    matrices[..., :3, :3] = np.swapaxes(axes * parts.scale[..., None], -1, -2)
    matrices[..., :3, 3], matrices[..., 3, 3] = parts.location, 1
    return matrices


def decompose(matrices: Floats) -> TransformParts:
    """Returns each matrix's location, rotation and scale. A mirror has all three scales negative."""
    linear = matrices[..., :3, :3]
    x, y, z = columns = np.ascontiguousarray(np.moveaxis(linear, -1, 0))
    is_mirror = quaternions.dot(quaternions.cross(x, y), z) < 0
    scale = np.moveaxis(quaternions.norm(columns) * np.where(is_mirror, -1, 1), 0, -1).copy()
    is_flattened = scale[..., None, :] == 0
    axes = np.where(is_flattened, np.eye(3), linear / np.where(is_flattened, 1, scale[..., None, :]))
    return TransformParts(matrices[..., :3, 3].copy(), _quaternions_of(axes), scale)


def _quaternions_of(axes: Floats) -> Floats:
    (xx, xy, xz), (yx, yy, yz), (zx, zy, zz) = np.moveaxis(axes, (-2, -1), (0, 1)).copy()
    # Each row is the quaternion times one of its parts: the longest is the most exact.
    rows = [
        [1 + xx + yy + zz, zy - yz, xz - zx, yx - xy],
        [zy - yz, 1 + xx - yy - zz, xy + yx, xz + zx],
        [xz - zx, xy + yx, 1 - xx + yy - zz, yz + zy],
        [yx - xy, xz + zx, yz + zy, 1 - xx - yy + zz],
    ]
    best = np.argmax([rows[part][part] for part in range(4)], axis=0)
    return quaternions.normalized(np.stack([np.choose(best, row) for row in rows], axis=-1))


def planar_transforms(positions: Floats, angles: Floats) -> Floats:
    """Returns matrices that rotate about Z by these angles, and then move to these positions (x + yi)."""
    location = np.column_stack([positions.real, positions.imag, np.zeros(len(positions))])
    return compose(TransformParts(location, quaternions.from_axis_angle(quaternions.UP, angles), np.ones(3)))


def with_continuous_signs(rotations: Floats) -> Floats:
    """Returns samples of quaternions with the signs that keep each near the one before."""
    flips = np.where(quaternions.dot(rotations[1:], rotations[:-1]) < 0, -1, 1).cumprod(axis=0)
    return np.concatenate([rotations[:1], rotations[1:] * flips[..., None]])


def with_matching_signs(clips: list[Floats]) -> list[Floats]:
    """Returns each clip's quaternions (samples x joints x 4), signed so that any two blend the short way.

    No signs suit all of 0, 170 and -170 degrees. The nearest clips, which have the most to lose, agree first.
    """
    clips = list(map(with_continuous_signs, clips))
    means = np.array([clip.mean(axis=0) for clip in clips])
    joints, signs = np.arange(means.shape[1]), np.zeros(means.shape[:2])
    # For each joint, a tree grows from the first clip. A clip's pull is to the nearest that is in it.
    pulls = np.zeros_like(signs)
    pulls[0] = np.where(means[0, :, 0] < 0, -1, 1)
    for _ in clips:
        nearest = np.where(signs == 0, np.abs(pulls), -1).argmax(axis=0)
        signs[nearest, joints] = np.where(pulls[nearest, joints] < 0, -1, 1)
        dots = quaternions.dot(means, means[nearest, joints]) * signs[nearest, joints]
        pulls = np.where(np.abs(dots) > np.abs(pulls), dots, pulls)
    return [clip * sign[:, None] for clip, sign in zip(clips, signs, strict=True)]


def best_fit_rotation(points: Floats, onto: Floats) -> tuple[Floats, float]:
    """Returns the 3 x 3 rotation that best lays points on others, and the error relative to their spread."""
    first, second = (cloud - cloud.mean(axis=0) for cloud in (points, onto))
    first, second = (cloud / max(float(np.linalg.norm(cloud)), 1e-30) for cloud in (first, second))
    left, _, right = np.linalg.svd(second.T @ first)
    rotation = left @ np.diag([1, 1, np.sign(np.linalg.det(left @ right))]) @ right
    return rotation, float(np.linalg.norm(first @ rotation.T - second))


def shear_of(matrices: Floats) -> Floats:
    """Returns the largest cosine between two of each matrix's axes."""
    axes = quaternions.normalized(np.swapaxes(matrices[..., :3, :3], -1, -2))
    return np.asarray(np.abs(quaternions.dot(axes, np.roll(axes, 1, axis=-2))).max(axis=-1))


def without_shear(matrices: Floats) -> Floats:
    """Returns matrices whose axes are at right angles. Y, along which a bone runs, stays exactly as it is."""
    x, y, z = np.moveaxis(matrices[..., :3, :3], -1, 0)
    along = quaternions.normalized(y)
    x, z = (axis - along * quaternions.dot(axis, along)[..., None] for axis in (x, z))
    # X and Z each give way by half.
    unit_x, unit_z = quaternions.normalized(x), quaternions.normalized(z)
    between, across = quaternions.normalized(unit_x + unit_z), quaternions.normalized(unit_x - unit_z)
    squared = matrices.copy()
    squared[..., :3, 0] = (between + across) * quaternions.norm(x)[..., None] / np.sqrt(2)
    squared[..., :3, 2] = (between - across) * quaternions.norm(z)[..., None] / np.sqrt(2)
    return squared
