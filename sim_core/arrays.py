"""Array types, named for what they hold."""

import itertools
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.floating[Any]]
Ints: TypeAlias = NDArray[np.integer[Any]]
Bools: TypeAlias = NDArray[np.bool_]
Keys: TypeAlias = NDArray[np.uint64]
Array: TypeAlias = NDArray[Any]

_every_row: Ints = np.arange(0)


def runs(values: Array) -> list[tuple[int, int]]:
    """(start, stop) of each stretch of equal values."""
    edges = [0, *(np.flatnonzero(values[1:] != values[:-1]) + 1).tolist(), len(values)]
    return list(itertools.pairwise(edges)) if len(values) else []


def turned(points: Floats, angle: float) -> Floats:
    """Points (n x 2 or n x 3) turned anticlockwise about Z by `angle` radians."""
    cosine, sine = np.cos(angle), np.sin(angle)
    result = points.copy()
    result[:, 0] = points[:, 0] * cosine - points[:, 1] * sine
    result[:, 1] = points[:, 0] * sine + points[:, 1] * cosine
    return result


def lengths(ways: Floats) -> Floats:
    """The length of each row, seen from above. np.hypot and np.linalg.norm are several times slower."""
    return np.sqrt(ways[:, 0] ** 2 + ways[:, 1] ** 2)


def dots(ones: Floats, others: Floats) -> Floats:
    """Row by row, of n x 2 or n x 3."""
    products = ones * others
    total = products[:, 0] + products[:, 1]
    return total if products.shape[1] == 2 else np.add(total, products[:, 2], out=total)


def every_row(count: int) -> Ints:
    """`take_rows` and `put_rows` know this very array, and copy where they would have to index."""
    global _every_row
    if len(_every_row) != count:
        _every_row = np.arange(count)
    return _every_row


def take_rows(array: Array, rows: Ints) -> Array:
    return array.copy() if rows is _every_row and len(rows) == len(array) else array.take(rows, axis=0)


def rows_where(is_chosen: Bools) -> Ints:
    return every_row(len(is_chosen)) if is_chosen.all() else np.flatnonzero(is_chosen)


def put_rows(array: Array, rows: Ints | slice, values: Array) -> None:
    if rows is _every_row and len(_every_row) == len(array):
        array[:] = values
    elif array.ndim == 2 and not isinstance(rows, slice):
        # NumPy scatters single numbers several times faster than short rows.
        for axis in range(array.shape[1]):
            array[:, axis][rows] = values[:, axis]
    else:
        array[rows] = values


def repeated(counts: Ints) -> tuple[Ints, Ints]:
    """Each index as often as its count says, and which of its repeats each one is."""
    owner = np.repeat(np.arange(len(counts)), counts)
    return owner, np.arange(len(owner)) - (np.cumsum(counts) - counts)[owner]


def equal_rows(rows: Array) -> tuple[Ints, Ints]:
    """The first row of each group of equal ones, and each row's group. np.unique(axis=0) is far slower."""
    order = np.lexsort(rows.T)
    is_new = np.ones(len(rows), bool)
    is_new[1:] = (rows[order[1:]] != rows[order[:-1]]).any(axis=1)
    group = np.empty(len(rows), np.int64)
    group[order] = np.cumsum(is_new) - 1
    return order[is_new], group
