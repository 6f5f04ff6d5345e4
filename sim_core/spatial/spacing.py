"""Chooses places that keep their distance."""

import math
from collections.abc import Callable

import numpy as np

from ..base import jit
from ..base.arrays import Floats, Ints
from ..base.plane_geometry import norm
from .grid import STOREY

# A surface is full once this many random places on it have been tried for each one that had room.
_FULL = 100
_MOST_TRIES = 20_000_000


def first_with_room(
    candidates: Callable[[int], Floats], wanted: int, spacing: float, taken: Floats | None = None
) -> Floats:
    """Of ever more tries, until enough are found or no more fit. Columns after the third go along."""
    tries = 4 * wanted + 1000
    while True:
        tried = candidates(tries)
        found = tried[clear_of_others(tried[:, :3], taken, spacing, wanted)]
        is_hopeless = tries >= (_MOST_TRIES if len(tried) else _MOST_TRIES / 100)
        if len(found) == wanted or len(tried) > _FULL * len(found) or is_hopeless:
            return found
        tries = min(4 * tries, _MOST_TRIES)


def clear_of_others(tried: Floats, taken: Floats | None, spacing: float, wanted: int) -> Ints:
    """The first that keep clear of those taken, and of each other."""
    if spacing < 1e-6:
        return np.arange(min(len(tried), wanted))
    near = np.zeros((0, 3))
    if taken is not None:
        low, high = tried.min(axis=0, initial=np.inf), tried.max(axis=0, initial=-np.inf)
        margin = np.array([spacing, spacing, STOREY])
        near = taken[((taken > low - margin) & (taken < high + margin)).all(axis=1)]
    places = np.ascontiguousarray(np.concatenate([near, tried]))
    return _spaced_out(places, len(near), float(spacing), len(near) + wanted)[len(near) :] - len(near)


@jit.kernel()
def _spaced_out(places: Floats, fixed: int, spacing: float, wanted: int) -> Ints:
    """The first `fixed` places, then the first that are `spacing` metres from all chosen before them."""
    side = int(math.sqrt(4 * wanted)) + 4
    latest_in_cell = np.full((side, side), -1, np.int64)
    earlier_in_cell = np.empty(wanted, np.int64)
    chosen = np.empty(wanted, np.int64)
    count = 0
    for place in range(len(places)):
        column, row = math.floor(places[place, 0] / spacing), math.floor(places[place, 1] / spacing)
        has_room = True
        for around in range(9):
            other = latest_in_cell[(row + around // 3 - 1) % side, (column + around % 3 - 1) % side]
            while other >= 0:
                taken = chosen[other]
                distance = norm(places[taken, 0] - places[place, 0], places[taken, 1] - places[place, 1])
                if distance < spacing and abs(places[taken, 2] - places[place, 2]) < STOREY:
                    has_room = False
                other = earlier_in_cell[other]
        if has_room or place < fixed:
            chosen[count], earlier_in_cell[count] = place, latest_in_cell[row % side, column % side]
            latest_in_cell[row % side, column % side] = count
            count += 1
            if count == wanted:
                break
    return chosen[:count]
