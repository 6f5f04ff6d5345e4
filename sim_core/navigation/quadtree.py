"""A quadtree whose squares cover the plane, each about as wide as its distance from the nearest wall.

They are fixed to the world's origin, so a set is cut up in the same way whatever else is in the shot.
"""

import math
from typing import NamedTuple

import numpy as np

from ..base import jit, limits
from ..base.arrays import Floats, Ints
from ..environment.geometry.walls import gap_to_wall

LEAF = -1
_INITIAL_CELLS, _MAX_CELLS = 2**16, 2**22
_MAX_DEPTH = 40


class Quadtree(NamedTuple):
    children: Ints  # each cell's first of four, or LEAF
    squares: Floats  # rows of (x, y, side)


def build_quadtree(segments: Floats, min_sides: Floats) -> Quadtree:
    """Splits the squares near each segment down to its least side, or coarser if there are too many."""
    capacity = _INITIAL_CELLS
    while True:
        children, squares = np.full(capacity, LEAF, np.int32), np.empty((capacity, 3))
        squares[0] = 0, 0, 0.2 * 2 ** math.ceil(math.log2(20 * limits.METRES))
        if count := _subdivide(segments, min_sides, children, squares):
            return Quadtree(children[:count].copy(), squares[:count].copy())
        if capacity < _MAX_CELLS:
            capacity *= 4
        else:
            min_sides = 2 * min_sides


@jit.kernel()
def _subdivide(segments: Floats, min_sides: Floats, children: Ints, squares: Floats) -> int:
    """Fills `children` and `squares`, and returns the count of cells, or 0 if they do not fit."""
    count, stack = 1, np.empty(4 * _MAX_DEPTH, np.int64)
    for segment in range(len(segments)):
        stack[0], depth = 0, 1
        while depth:
            depth -= 1
            cell = stack[depth]
            x, y, side = squares[cell, 0], squares[cell, 1], squares[cell, 2]
            if side < 1.01 * min_sides[segment] or abs(gap_to_wall(segments, segment, x, y)) >= side:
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
                stack[depth] = children[cell] + child
                depth += 1
    return count


@jit.helper
def leaf_at(tree: Quadtree, x: float, y: float) -> int:
    cell = 0
    while tree.children[cell] != LEAF:
        cell = tree.children[cell] + int(x >= tree.squares[cell, 0]) + 2 * int(y >= tree.squares[cell, 1])
    return cell


@jit.kernel()
def neighbouring_leaves(tree: Quadtree, leaves: Ints) -> Ints:
    """Returns the eight leaves beyond each leaf's sides and corners. Of several smaller ones, only one."""
    found = np.empty((len(leaves), 8), np.int32)
    for row in range(len(leaves)):
        x, y, side = tree.squares[leaves[row], 0], tree.squares[leaves[row], 1], tree.squares[leaves[row], 2]
        for neighbour in range(8):
            around = neighbour + int(neighbour > 3)
            dx, dy = (around % 3 - 1) * side * 0.51, (around // 3 - 1) * side * 0.51
            found[row, neighbour] = leaf_at(tree, x + dx, y + dy)
    return found
