"""Rotations as arrays of (w, x, y, z), in Blender's order."""

import numpy as np

from . import jit
from .arrays import Floats

UP = np.array([0.0, 0.0, 1.0])
_CONJUGATE = np.array([1.0, -1.0, -1.0, -1.0])


def multiply(first: Floats, second: Floats) -> Floats:
    """Returns the rotations that apply `second`, and then `first`."""
    shape = np.broadcast_shapes(first.shape, second.shape)
    return _multiply(_broadcast_rows(first, shape), _broadcast_rows(second, shape)).reshape(shape)


def rotate(rotations: Floats, vectors: Floats) -> Floats:
    shape = np.broadcast_shapes(rotations.shape[:-1], vectors.shape[:-1])
    rotated = _rotate(_broadcast_rows(rotations, (*shape, 4)), _broadcast_rows(vectors, (*shape, 3)))
    return rotated.reshape(*shape, 3)


def inverse(rotations: Floats) -> Floats:
    return rotations * _CONJUGATE


def in_local_frame(frames: Floats, rotations: Floats) -> Floats:
    """Returns the same rotations, expressed about the frames' own axes."""
    return np.concatenate([rotations[..., :1], rotate(inverse(frames), rotations[..., 1:])], axis=-1)


def from_axis_angle(axes: Floats, angles: Floats) -> Floats:
    halves = angles[..., None] / 2
    return np.concatenate([np.cos(halves), axes * np.sin(halves)], axis=-1)


def rotation_between(starts: Floats, ends: Floats) -> Floats:
    """Returns the smallest rotations that take one set of directions to another."""
    halfway = np.sqrt(dot(starts, starts) * dot(ends, ends)) + dot(starts, ends)
    return normalized(np.concatenate([halfway[..., None] + 1e-12, cross(starts, ends)], axis=-1))


def slerp(starts: Floats, ends: Floats, shares: Floats) -> Floats:
    """Returns the rotations that lie these shares of the shorter way from some to others."""
    cosines = dot(starts, ends)
    angles = np.arccos(np.minimum(np.abs(cosines), 1)) + 1e-9
    before, after = np.sin((1 - shares) * angles), np.sin(shares * angles) * np.where(cosines < 0, -1, 1)
    return normalized(starts * before[..., None] + ends * after[..., None])


def dot(first: Floats, second: Floats) -> Floats:
    return np.einsum("...i,...i->...", first, second)


def norm(vectors: Floats) -> Floats:
    return np.sqrt(dot(vectors, vectors))


def cross(first: Floats, second: Floats) -> Floats:
    """Returns the cross products. np.cross is several times slower on so few rows."""
    return first[..., [1, 2, 0]] * second[..., [2, 0, 1]] - first[..., [2, 0, 1]] * second[..., [1, 2, 0]]


def normalized(vectors: Floats) -> Floats:
    return vectors / np.maximum(norm(vectors), 1e-30)[..., None]


def _broadcast_rows(values: Floats, shape: tuple[int, ...]) -> Floats:
    """Returns a fresh two-dimensional copy, so that the kernels only ever see one type."""
    rows = np.empty(shape)
    rows[...] = values
    return rows.reshape(-1, shape[-1])


@jit.kernel()
def _multiply(first: Floats, second: Floats) -> Floats:
    for row in range(len(first)):
        a, b, c, d = first[row, 0], first[row, 1], first[row, 2], first[row, 3]
        w, x, y, z = second[row, 0], second[row, 1], second[row, 2], second[row, 3]
        first[row, 0], first[row, 1] = a * w - b * x - c * y - d * z, a * x + b * w + c * z - d * y
        first[row, 2], first[row, 3] = a * y - b * z + c * w + d * x, a * z + b * y - c * x + d * w
    return first


@jit.kernel()
def _rotate(rotations: Floats, vectors: Floats) -> Floats:
    for row in range(len(vectors)):
        w, a, b, c = rotations[row, 0], rotations[row, 1], rotations[row, 2], rotations[row, 3]
        x, y, z = vectors[row, 0], vectors[row, 1], vectors[row, 2]
        i, j, k = 2 * (b * z - c * y), 2 * (c * x - a * z), 2 * (a * y - b * x)
        vectors[row, 0], vectors[row, 1] = x + w * i + b * k - c * j, y + w * j + c * i - a * k
        vectors[row, 2] = z + w * k + a * j - b * i
    return vectors
