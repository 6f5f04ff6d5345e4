"""Vectors, points and angles, a row for each, in plain NumPy. `vector_kernels.py` has compiled forms."""

from typing import TypeVar

import numpy as np

from .arrays import Array, Floats

Angles = TypeVar("Angles", float, Floats)


def xy_lengths(vectors: Floats) -> Floats:
    """Returns each row's length, seen from above. np.hypot and np.linalg.norm are several times slower."""
    return np.sqrt(vectors[:, 0] ** 2 + vectors[:, 1] ** 2)


def dots(first: Floats, second: Floats) -> Floats:
    """Returns the dot product of each pair of rows, for n x 2 or n x 3."""
    products = first * second
    total = products[:, 0] + products[:, 1]
    return total if products.shape[1] == 2 else np.add(total, products[:, 2], out=total)


def unit(vectors: Floats) -> Floats:
    """Returns the vectors scaled to length 1. A zero vector stays zero."""
    return vectors / np.maximum(np.sqrt(dots(vectors, vectors)), 1e-12)[:, None]


def left_of(vectors: Floats) -> Floats:
    """Returns the level unit vector that points to the left of each vector."""
    left = np.zeros_like(vectors)
    left[:, 0], left[:, 1] = -vectors[:, 1], vectors[:, 0]
    return unit(left)


def forward_of(headings: Floats, axes: int = 3) -> Floats:
    """Returns the level unit vector that points along each heading."""
    vectors = np.zeros((len(headings), axes))
    vectors[:, 0], vectors[:, 1] = np.cos(headings), np.sin(headings)
    return vectors


def wrap_angles(angles: Angles) -> Angles:
    """Returns the same directions as angles from -pi to pi."""
    return (angles + np.pi) % (2 * np.pi) - np.pi


def rotate_z(points: Floats, angle: Floats | float) -> Floats:
    """Returns points (n x 2 or n x 3) rotated anticlockwise about Z by `angle` radians: one, or one each."""
    cosine, sine = np.cos(angle), np.sin(angle)
    result = points.copy()
    result[:, 0] = points[:, 0] * cosine - points[:, 1] * sine
    result[:, 1] = points[:, 0] * sine + points[:, 1] * cosine
    return result


def rotate_axes_xyz(axes: Floats, angles: Floats) -> Floats:
    """Returns three axes, as columns, rotated about X, then Y, then Z."""
    axes = axes.copy()
    for angle, plane in zip(angles, ([1, 2], [2, 0], [0, 1]), strict=True):
        cosine, sine = np.cos(angle), np.sin(angle)
        axes[plane] = np.array([[cosine, -sine], [sine, cosine]]) @ axes[plane]
    return axes


def as_complex(vectors: Floats) -> Array:
    """Returns the x and y of each vector as x + yi, so that a product is a rotation."""
    return vectors[..., 0] + 1j * vectors[..., 1]


def from_complex(numbers: Array) -> Floats:
    """Returns complex numbers as rows of x and y."""
    return np.column_stack([numbers.real, numbers.imag])
