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
    """Row by row."""
    return np.einsum("ij,ij->i", ones, others)


def norms(ways: Floats) -> Floats:
    """The length of each row, in space."""
    return np.sqrt(dots(ways, ways))


def shortened(ways: Floats, longest: Floats | float) -> Floats:
    return ways * np.minimum(longest / np.maximum(norms(ways), 1e-12), 1)[:, None]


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
