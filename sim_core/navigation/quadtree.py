"""Squares that cover the whole plane, each about as wide as its distance from the nearest wall.

They are fixed to the world's origin, so a set is cut up in the same way whatever else is in the shot.
"""

import math
from typing import NamedTuple

import numpy as np

from ..base import jit, limits
from ..base.arrays import Floats, Ints
from ..environment.geometry.walls import gap_to

LEAF = -1
_FIRST_ROOM, _MOST_CELLS = 2**16, 2**22
_DEEPEST = 40


class Quadtree(NamedTuple):
    children: Ints  # each cell's first of four, or LEAF
    squares: Floats  # rows of (x, y, side)


def build_quadtree(features: Floats, finest: Floats) -> Quadtree:
    """Splits squares near each segment down to its `finest` side; too many segments get coarser ones."""
    room = _FIRST_ROOM
    while True:
        children, squares = np.full(room, LEAF, np.int32), np.empty((room, 3))
        squares[0] = 0, 0, 0.2 * 2 ** math.ceil(math.log2(20 * limits.METRES))
        if count := _split(features, finest, children, squares):
            return Quadtree(children[:count].copy(), squares[:count].copy())
        room, finest = (4 * room, finest) if room < _MOST_CELLS else (room, 2 * finest)


@jit.kernel()
def _split(features: Floats, finest: Floats, children: Ints, squares: Floats) -> int:
    """How many cells there are; 0 if they do not fit."""
    count, waiting = 1, np.empty(4 * _DEEPEST, np.int64)
    for feature in range(len(features)):
        waiting[0], depth = 0, 1
        while depth:
            depth -= 1
            cell = waiting[depth]
            x, y, side = squares[cell, 0], squares[cell, 1], squares[cell, 2]
            if side < 1.01 * finest[feature] or abs(gap_to(features, feature, x, y)) >= side:
                continue
            if children[cell] == LEAF:
                if count + 4 > len(children):
                    return 0
                children[cell] = count
                for child in range(4):
                    squares[count, 0] = x + (child % 2 - 0.5) * side / 2
                    squares[count, 1], squares[count, 2] = y + (child // 2 - 0.5) * side / 2, side / 2
                    count += 1
            for child in range(4):
                waiting[depth] = children[cell] + child
                depth += 1
    return count


@jit.helper
def leaf_at(tree: Quadtree, x: float, y: float) -> int:
    cell = 0
    while tree.children[cell] != LEAF:
        cell = tree.children[cell] + int(x >= tree.squares[cell, 0]) + 2 * int(y >= tree.squares[cell, 1])
    return cell


@jit.kernel()
def leaves_round(tree: Quadtree, leaves: Ints) -> Ints:
    """For each, the eight beyond its sides and corners. Of several smaller ones, it is only one."""
    found = np.empty((len(leaves), 8), np.int32)
    for row in range(len(leaves)):
        x, y, side = tree.squares[leaves[row], 0], tree.squares[leaves[row], 1], tree.squares[leaves[row], 2]
        for way in range(8):
            around = way + int(way > 3)
            found[row, way] = leaf_at(
                tree, x + (around % 3 - 1) * side * 0.51, y + (around // 3 - 1) * side * 0.51
            )
    return found
