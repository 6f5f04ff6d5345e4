"""Sorts passes into the table that `trodden_map.py` describes."""

from typing import NamedTuple

import numpy as np

from ..base.arrays import Array, Floats, Ints
from .passes import SIDE_BITS, Passes, latest_so_far
from .trodden_map import BLOCK, BLOCK_SIDE, place_in_block

_FOR_EVER = 1e9  # seconds
_MEMORY = (0.5, 0.25, 0.125)  # what the passes before one add to its direction, the latest first


class Table(NamedTuple):
    rows: Floats
    depth: int
    storeys: int
    most_passes: int


EMPTY_TABLE = Table(np.zeros((2 * BLOCK, 4), np.float32), 1, 1, 0)


def table_of(passes: Passes, storey_height: float, duration: float) -> Table:
    """Returns the table. Passes over one cell whose heights have such a gap are on different storeys."""
    x, y = passes.cell % 2**SIDE_BITS, passes.cell >> SIDE_BITS
    depth = next(depth for depth in range(1, SIDE_BITS) if max(x.max(), y.max()) < BLOCK_SIDE**depth)
    codes = np.zeros_like(x)
    for level in reversed(range(depth)):
        codes = codes * BLOCK + place_in_block(x, y, level)
    order, storey = _sorted_by_storey(codes, passes, storey_height)
    firsts = np.flatnonzero(np.diff(storey, prepend=-1))
    counts, codes = np.diff(firsts, append=len(order)), codes[order[firsts]]
    is_lowest = np.diff(codes, prepend=-1) != 0
    tree, lowest_rows = _tree_of(codes[is_lowest], depth)
    storey_rows = len(tree) + np.cumsum(~is_lowest) - 1
    storey_rows[is_lowest] = lowest_rows
    first_pass = len(tree) + np.count_nonzero(~is_lowest)
    rows = np.zeros((first_pass + len(order), 4), np.float32)
    rows[: len(tree), 0] = tree
    heights, above = np.add.reduceat(passes.z[order], firsts) / counts, np.roll(storey_rows * ~is_lowest, -1)
    rows[storey_rows] = np.column_stack([first_pass + firsts, counts, heights, above])
    # Those who are there as the shot begins have been there before, and those at its end stay.
    start, until = passes.start[order], latest_so_far(passes.end[order], storey)
    rows[first_pass:, 0] = np.where(start > 0, start, -_FOR_EVER)
    rows[first_pass:, 1] = np.where(until < duration - 1e-4, until, _FOR_EVER)
    direction = _blended(passes.direction[order], storey)
    rows[first_pass:, 2], rows[first_pass:, 3] = direction.real, direction.imag
    storeys = np.diff(np.flatnonzero(is_lowest), append=len(codes))
    return Table(rows, depth, int(storeys.max()), int(counts.max()))


def _sorted_by_storey(codes: Ints, passes: Passes, storey_height: float) -> tuple[Ints, Ints]:
    """Returns the order of the passes by cell, storey and start, and their storeys' rising numbers."""
    is_level = np.ptp(passes.z) <= storey_height
    order = np.lexsort((passes.start if is_level else passes.z, codes))
    is_new = np.diff(codes[order], prepend=-1) != 0
    is_new[1:] |= np.diff(passes.z[order]) > storey_height
    storey = np.cumsum(is_new)
    return order if is_level else order[np.lexsort((passes.start[order], storey))], storey


def _tree_of(codes: Ints, depth: int) -> tuple[Ints, Ints]:
    """Returns the first column of the tree that leads to these rising cells, and the row of each."""
    tree, blocks = np.zeros(2 * BLOCK, np.int64), np.full(len(codes), BLOCK)
    for level in range(depth - 1, 0, -1):
        branches = codes // BLOCK**level
        children = len(tree) + BLOCK * (np.cumsum(np.diff(branches, prepend=-1) != 0) - 1)
        tree[blocks + branches % BLOCK] = children
        tree, blocks = np.pad(tree, (0, children[-1] + BLOCK - len(tree))), children
    return tree, blocks + codes % BLOCK


def _blended(direction: Array, storey: Ints) -> Array:
    """Returns each pass's direction, turned a little towards those of the passes before it."""
    blended = direction.copy()
    for back, weight in enumerate(_MEMORY, 1):
        blended[back:] += weight * direction[:-back] * (storey[back:] == storey[:-back])
    return blended / np.abs(blended)
