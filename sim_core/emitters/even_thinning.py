"""Orders in which to thin a crowd so that it stays even, yet shows no pattern."""

import numpy as np

from ..base import random_numbers
from ..base.arrays import Floats, Ints

_BITS = 24  # enough for every birth number
_GRID_BITS = 16


def even_draws(key: int, numbers: Ints) -> Floats:
    """Returns a draw in [0, 1) for each number. Of each two, one is below 1/2; of each four, one below 1/4.

    This is the van der Corput sequence, with Owen's scrambling.
    """
    draws = np.zeros(len(numbers))
    for bit in range(_BITS):
        block = random_numbers.numbered_keys(key, numbers >> (bit + 1))
        is_flipped = random_numbers.uniform(block, "thinning", bit) < 0.5
        draws += (((numbers >> bit) & 1) ^ is_flipped) * 0.5 ** (bit + 1)
    return draws


def even_order(key: int, positions: Floats) -> Ints:
    """Returns the positions' indices in an order of which every beginning is spread evenly over them."""
    flat = positions[:, :2] - positions[:, :2].min(axis=0, initial=np.inf)
    x, y = (flat / max(flat.max(initial=0), 1e-9) * (2**_GRID_BITS - 1)).astype(np.int64).T
    # Neighbours on this Z-order curve are neighbours on the ground.
    codes = np.zeros(len(positions), np.int64)
    for bit in range(_GRID_BITS):
        codes |= ((x >> bit) & 1) << (2 * bit) | ((y >> bit) & 1) << (2 * bit + 1)
    along = np.argsort(codes, kind="stable")
    return along[np.argsort(even_draws(key, np.arange(len(along))))]
