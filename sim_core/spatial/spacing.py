"""Picks positions that keep a minimum distance from each other (Poisson disc sampling by dart throwing)."""

import math
from collections.abc import Callable

import numpy as np

from ..base import jit
from ..base.arrays import Floats, Ints
from ..base.plane_geometry import norm
from .grid import STOREY_HEIGHT

# A surface is full once this many random positions on it have been tried for each one that had room.
_TRIES_WHEN_FULL = 100
_MAX_TRIES = 20_000_000


def sample_with_spacing(
    candidates: Callable[[int], Floats], wanted: int, spacing: float, taken: Floats | None = None
) -> Floats:
    """Returns up to `wanted` spaced positions, asking `candidates` for ever more until no more fit.

    Columns after the third are carried along.
    """
    tries = 4 * wanted + 1000
    while True:
        tried = candidates(tries)
        found = tried[select_spaced(tried[:, :3], taken, spacing, wanted)]
        is_hopeless = tries >= (_MAX_TRIES if len(tried) else _MAX_TRIES / 100)
        if len(found) == wanted or len(tried) > _TRIES_WHEN_FULL * len(found) or is_hopeless:
            return found
        tries = min(4 * tries, _MAX_TRIES)


def select_spaced(candidates: Floats, taken: Floats | None, spacing: float, wanted: int) -> Ints:
    """Returns the indices of the first `wanted` candidates that are clear of `taken` and of each other."""
    if spacing < 1e-6:
        return np.arange(min(len(candidates), wanted))
    near = np.zeros((0, 3))
    if taken is not None:
        low, high = candidates.min(axis=0, initial=np.inf), candidates.max(axis=0, initial=-np.inf)
        margin = np.array([spacing, spacing, STOREY_HEIGHT])
        near = taken[((taken > low - margin) & (taken < high + margin)).all(axis=1)]
    positions = np.ascontiguousarray(np.concatenate([near, candidates]))
    return _select_greedily(positions, len(near), float(spacing), len(near) + wanted)[len(near) :] - len(near)


@jit.kernel()
def _select_greedily(points: Floats, fixed: int, spacing: float, wanted: int) -> Ints:
    """Returns the first `fixed` indices, then those of points `spacing` metres from all earlier choices."""
    side = int(math.sqrt(4 * wanted)) + 4
    latest_in_cell = np.full((side, side), -1, np.int64)
    earlier_in_cell = np.empty(wanted, np.int64)
    chosen = np.empty(wanted, np.int64)
    count = 0
    for index in range(len(points)):
        column, row = math.floor(points[index, 0] / spacing), math.floor(points[index, 1] / spacing)
        has_room = True
        for around in range(9):
            other = latest_in_cell[(row + around // 3 - 1) % side, (column + around % 3 - 1) % side]
            while other >= 0:
                taken = chosen[other]
                distance = norm(points[taken, 0] - points[index, 0], points[taken, 1] - points[index, 1])
                if distance < spacing and abs(points[taken, 2] - points[index, 2]) < STOREY_HEIGHT:
                    has_room = False
                other = earlier_in_cell[other]
        if has_room or index < fixed:
            chosen[count], earlier_in_cell[count] = index, latest_in_cell[row % side, column % side]
            latest_in_cell[row % side, column % side] = count
            count += 1
            if count == wanted:
                break
    return chosen[:count]
