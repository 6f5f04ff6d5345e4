"""Sums on columns of vectors (n x 3) that every tick needs, each in one pass: NumPy is slow on short rows."""

import math

import numpy as np

from . import jit
from .arrays import Floats, Ints, plain

_TIMES, _EXACTLY, _AT_MOST = range(3)


def scaled(ways: Floats, factors: Floats) -> Floats:
    return _rescaled(_parts(ways), plain(factors), _TIMES)


def of_length(ways: Floats, lengths: Floats) -> Floats:
    """Zero stays zero."""
    return _rescaled(_parts(ways), plain(lengths), _EXACTLY)


def shortened(ways: Floats, lengths: Floats) -> Floats:
    return _rescaled(_parts(ways), plain(lengths), _AT_MOST)


def norms(ways: Floats) -> Floats:
    return _norms(_parts(ways))


def in_space(level: Floats, upwards: Floats, rows: Ints) -> Floats:
    """Those rows of an n x 2 column, with a third part."""
    return _in_space(plain(level), plain(upwards), plain(rows, np.int64))


def _parts(ways: Floats) -> Floats:
    """In one row, which compiles to SIMD instructions. It fails on n x 2."""
    return plain(ways).reshape(3 * len(ways))


@jit.kernel()
def _rescaled(parts: Floats, amounts: Floats, rule: int) -> Floats:
    results = np.empty((len(parts) // 3, 3))
    resulting = results.reshape(len(parts))
    for row in range(len(results)):
        x, y, z, factor = parts[3 * row], parts[3 * row + 1], parts[3 * row + 2], amounts[row]
        if rule != _TIMES:
            factor /= max(math.sqrt(x * x + y * y + z * z), 1e-12)
            factor = min(factor, 1.0 if rule == _AT_MOST else math.inf)
        resulting[3 * row], resulting[3 * row + 1], resulting[3 * row + 2] = (
            x * factor,
            y * factor,
            z * factor,
        )
    return results


@jit.kernel()
def _norms(parts: Floats) -> Floats:
    results = np.empty(len(parts) // 3)
    for row in range(len(results)):
        x, y, z = parts[3 * row], parts[3 * row + 1], parts[3 * row + 2]
        results[row] = math.sqrt(x * x + y * y + z * z)
    return results


@jit.kernel()
def _in_space(level: Floats, upwards: Floats, rows: Ints) -> Floats:
    results = np.empty((len(rows), 3))
    for place in range(len(rows)):
        row = np.uint32(rows[place])
        results[place, 0], results[place, 1], results[place, 2] = level[row, 0], level[row, 1], upwards[row]
    return results
