"""Array types, named for what they hold, and functions that pick, group and smooth rows."""

import itertools
from typing import Any, TypeAlias

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.floating[Any]]
Ints: TypeAlias = NDArray[np.integer[Any]]
Bools: TypeAlias = NDArray[np.bool_]
RandomKeys: TypeAlias = NDArray[np.uint64]
Array: TypeAlias = NDArray[Any]  # of any element type

_every_row: Ints = np.arange(0)


def equal_runs(values: Array) -> list[tuple[int, int]]:
    """Returns the (start, stop) of each run of equal values."""
    edges = [0, *(np.flatnonzero(values[1:] != values[:-1]) + 1).tolist(), len(values)]
    return list(itertools.pairwise(edges)) if len(values) else []


def every_row(count: int) -> Ints:
    """Returns the rows 0 to count - 1, as a shared array for which `take_rows` and `put_rows` just copy."""
    global _every_row
    if len(_every_row) != count:
        _every_row = np.arange(count)
    return _every_row


def take_rows(array: Array, rows: Ints) -> Array:
    return array.copy() if rows is _every_row and len(rows) == len(array) else array.take(rows, axis=0)


def rows_where(is_chosen: Bools) -> Ints:
    """Returns the indices at which the mask is true."""
    return every_row(len(is_chosen)) if is_chosen.all() else np.flatnonzero(is_chosen)


def put_rows(array: Array, rows: Ints | slice, values: Array) -> None:
    """Does `array[rows] = values`, but faster."""
    if rows is _every_row and len(_every_row) == len(array):
        array[:] = values
    elif array.ndim == 2 and not isinstance(rows, slice):
        # NumPy scatters single numbers several times faster than short rows.
        for axis in range(array.shape[1]):
            array[:, axis][rows] = values[:, axis]
    else:
        array[rows] = values


def repeat_indices(counts: Ints) -> tuple[Ints, Ints]:
    """Returns each index as often as its count says, and which of its repeats each one is."""
    owner = np.repeat(np.arange(len(counts)), counts)
    return owner, np.arange(len(owner)) - (np.cumsum(counts) - counts)[owner]


def group_equal_rows(rows: Array) -> tuple[Ints, Ints]:
    """Returns the first row of each group of equal ones, and each row's group. np.unique is far slower."""
    order = np.lexsort(rows.T)
    is_new = np.ones(len(rows), bool)
    is_new[1:] = (rows[order[1:]] != rows[order[:-1]]).any(axis=1)
    group = np.empty(len(rows), np.int64)
    group[order] = np.cumsum(is_new) - 1
    return order[is_new], group


def connected_groups(pairs: Ints, count: int) -> Ints:
    """Returns for each of so many items the lowest one to which a chain of these pairs leads."""
    roots = np.arange(count)
    while len(pairs := pairs[pairs[:, 0] != pairs[:, 1]]):
        np.minimum.at(roots, pairs.max(axis=1), pairs.min(axis=1))
        while (roots[roots] != roots).any():
            roots = roots[roots]
        pairs = roots[pairs]
    return roots


def as_kernel_array(values: Array, dtype: type = np.float64) -> Array:
    """Returns the values as a writable C-ordered array, the one layout that kernels are compiled for."""
    return values.astype(dtype, order="C", copy=not values.flags.writeable)


def interpolate_samples(frame: float, frames: Floats, samples: Floats) -> Floats:
    """Returns the samples' row at a frame, interpolated linearly. Beyond the ends, the end values hold."""
    return np.array([np.interp(frame, frames, column) for column in samples.T])


def hann_filter(padded: Array, radius: int) -> Array:
    """Returns the values averaged under a Hann window, which loses `radius` of them at each end."""
    window = np.hanning(2 * radius + 3)[1:-1]
    return np.convolve(padded, window / window.sum(), "valid")


def smooth_upper_envelope(values: Floats, radius: int) -> Floats:
    """Returns a smooth curve that is nowhere below the values."""
    if not values.any():
        return values
    windows = sliding_window_view(np.pad(values, 2 * radius, "edge"), 2 * radius + 1)
    return hann_filter(windows.max(axis=1), radius)


def smoothed(values: Array, radius: int) -> Array:
    """Returns the values smoothed over `radius` to either side. Both ends and an even slope are preserved."""
    return hann_filter(np.pad(values, radius, "reflect", reflect_type="odd"), radius)
