"""Compiled arithmetic on columns of vectors (n x 3) that every tick needs: NumPy is slow on short rows."""

import math

import numpy as np

from . import jit
from .arrays import Floats, Ints, as_kernel_array

_TIMES, _EXACTLY, _AT_MOST = range(3)


def scaled(vectors: Floats, factors: Floats) -> Floats:
    return _rescaled(_flattened(vectors), as_kernel_array(factors), _TIMES)


def with_lengths(vectors: Floats, lengths: Floats) -> Floats:
    """Returns the vectors scaled to these lengths. A zero vector stays zero."""
    return _rescaled(_flattened(vectors), as_kernel_array(lengths), _EXACTLY)


def clamp_lengths(vectors: Floats, lengths: Floats) -> Floats:
    return _rescaled(_flattened(vectors), as_kernel_array(lengths), _AT_MOST)


def norms(vectors: Floats) -> Floats:
    return _norms(_flattened(vectors))


def rows_with_z(xy: Floats, z: Floats, rows: Ints) -> Floats:
    """Returns the given rows of an n x 2 column and a column of z, as vectors of three components."""
    return _rows_with_z(as_kernel_array(xy), as_kernel_array(z), as_kernel_array(rows, np.int64))


def _flattened(vectors: Floats) -> Floats:
    """Returns the components in one row, over which loops compile to SIMD instructions. It fails on n x 2."""
    return as_kernel_array(vectors).reshape(3 * len(vectors))


@jit.kernel()
def _rescaled(components: Floats, amounts: Floats, rule: int) -> Floats:
    """Returns 3D vectors times the amounts, or with them as their length or longest length, by `rule`."""
    results = np.empty((len(components) // 3, 3))
    flat = results.reshape(len(components))
    for row in range(len(results)):
        x, y, z, factor = components[3 * row], components[3 * row + 1], components[3 * row + 2], amounts[row]
        if rule != _TIMES:
            factor /= max(math.sqrt(x * x + y * y + z * z), 1e-12)
            factor = min(factor, 1.0 if rule == _AT_MOST else math.inf)
        flat[3 * row], flat[3 * row + 1], flat[3 * row + 2] = x * factor, y * factor, z * factor
    return results


@jit.kernel()
def _norms(components: Floats) -> Floats:
    results = np.empty(len(components) // 3)
    for row in range(len(results)):
        x, y, z = components[3 * row], components[3 * row + 1], components[3 * row + 2]
        results[row] = math.sqrt(x * x + y * y + z * z)
    return results


@jit.kernel()
def _rows_with_z(xy: Floats, z: Floats, rows: Ints) -> Floats:
    results = np.empty((len(rows), 3))
    for entry in range(len(rows)):
        row = np.uint32(rows[entry])
        results[entry, 0], results[entry, 1], results[entry, 2] = xy[row, 0], xy[row, 1], z[row]
    return results
