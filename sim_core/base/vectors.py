"""Ways, points and angles, a row for each, in plain NumPy. `base/vector_kernels.py` has compiled sums on n x 3."""

from typing import Any

import numpy as np

from .arrays import Array, Floats


def lengths(ways: Floats) -> Floats:
    """The length of each row, seen from above. np.hypot and np.linalg.norm are several times slower."""
    return np.sqrt(ways[:, 0] ** 2 + ways[:, 1] ** 2)


def dots(ones: Floats, others: Floats) -> Floats:
    """Row by row, of n x 2 or n x 3."""
    products = ones * others
    total = products[:, 0] + products[:, 1]
    return total if products.shape[1] == 2 else np.add(total, products[:, 2], out=total)


def unit(ways: Floats) -> Floats:
    """Zero stays zero."""
    return ways / np.maximum(np.sqrt(dots(ways, ways)), 1e-12)[:, None]


def left_of(ways: Floats) -> Floats:
    """Level, and of length 1."""
    left = np.zeros_like(ways)
    left[:, 0], left[:, 1] = -ways[:, 1], ways[:, 0]
    return unit(left)


def forward_of(headings: Floats, axes: int = 3) -> Floats:
    """Level, and of length 1."""
    ways = np.zeros((len(headings), axes))
    ways[:, 0], ways[:, 1] = np.cos(headings), np.sin(headings)
    return ways


def shortest_turn(angles: Any) -> Any:
    """The same directions, from -pi to pi."""
    return (angles + np.pi) % (2 * np.pi) - np.pi


def turned(points: Floats, angle: float) -> Floats:
    """Points (n x 2 or n x 3) turned anticlockwise about Z by `angle` radians."""
    cosine, sine = np.cos(angle), np.sin(angle)
    result = points.copy()
    result[:, 0] = points[:, 0] * cosine - points[:, 1] * sine
    result[:, 1] = points[:, 0] * sine + points[:, 1] * cosine
    return result


def rotated(axes: Floats, angles: Floats) -> Floats:
    """Three axes, as columns, turned about X, then Y, then Z."""
    axes = axes.copy()
    for angle, plane in zip(angles, ([1, 2], [2, 0], [0, 1]), strict=True):
        cosine, sine = np.cos(angle), np.sin(angle)
        axes[plane] = np.array([[cosine, -sine], [sine, cosine]]) @ axes[plane]
    return axes


def as_complex(ways: Floats) -> Array:
    """Seen from above, as x + yi: a product is then a turn."""
    return ways[..., 0] + 1j * ways[..., 1]


def as_ways(numbers: Array) -> Floats:
    """Undoes `as_complex`."""
    return np.column_stack([numbers.real, numbers.imag])
