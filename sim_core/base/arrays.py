"""Array types, named for what they hold, and ways to pick, group and lay out rows."""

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


def plain(values: Array, kind: type = np.float64) -> Array:
    """In the one layout that kernels are compiled for: an argument may be a view or a constant."""
    return values.astype(kind, order="C", copy=not values.flags.writeable)


def row_at(frame: float, frames: Floats, samples: Floats) -> Floats:
    """Between the two nearest samples. Beyond the ends, they hold."""
    return np.array([np.interp(frame, frames, column) for column in samples.T])


def blurred(padded: Array, radius: int) -> Array:
    """Under a bell that reaches so many rows to either side. That many are lost at each end."""
    window = np.hanning(2 * radius + 3)[1:-1]
    return np.convolve(padded, window / window.sum(), "valid")


def smoothed(values: Array, radius: int) -> Array:
    """Both ends stay, and so does an even slope."""
    return blurred(np.pad(values, radius, "reflect", reflect_type="odd"), radius)
