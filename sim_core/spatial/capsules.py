"""Distances between the spines of bodies, and from them to walls. A line is (start x, y, end x, y)."""

from typing import TypeAlias

import numpy as np

from ..base import jit
from ..base.arrays import Floats
from ..base.plane_geometry import norm

Line: TypeAlias = tuple[float, float, float, float]

ENDS = 4  # two lines have so many


@jit.helper
def line_in(rows: Floats, row: int) -> Line:
    return rows[row, 0], rows[row, 1], rows[row, 2], rows[row, 3]


@jit.helper
def shifted(line: Line, x: float, y: float) -> Line:
    return line[0] + x, line[1] + y, line[2] + x, line[3] + y


@jit.helper
def _to_line(line: Line, x: float, y: float) -> tuple[float, float]:
    start_x, start_y, along_x, along_y = line[0] - x, line[1] - y, line[2] - line[0], line[3] - line[1]
    share = -(start_x * along_x + start_y * along_y) / max(along_x * along_x + along_y * along_y, 1e-18)
    share = min(max(share, 0.0), 1.0)
    return start_x + share * along_x, start_y + share * along_y


@jit.routine
def bridge(one: Line, other: Line, end: int) -> Line:
    """Returns the shortest link between one of two lines' four ends and the line that it is not on.

    The link is given as its point on `one`, and the way from there to `other`.
    """
    if end < 2:
        x, y = (one[0], one[1]) if end == 0 else (one[2], one[3])
        way_x, way_y = _to_line(other, x, y)
        return x, y, way_x, way_y
    x, y = (other[0], other[1]) if end == 2 else (other[2], other[3])
    way_x, way_y = _to_line(one, x, y)
    return x + way_x, y + way_y, -way_x, -way_y


@jit.helper
def _is_astride(one: Line, other: Line) -> bool:
    x, y = one[2] - one[0], one[3] - one[1]
    start, end = (
        x * (other[1] - one[1]) - y * (other[0] - one[0]),
        x * (other[3] - one[1]) - y * (other[2] - one[0]),
    )
    return start * end < -1e-18


@jit.routine
def way_between(one: Line, other: Line) -> tuple[float, float]:
    """Returns the shortest way from one line to another, which is zero where they cross."""
    if _is_astride(one, other) and _is_astride(other, one):
        return 0.0, 0.0
    best_x, best_y, least = 0.0, 0.0, np.inf
    for end in range(ENDS):
        _, _, x, y = bridge(one, other, end)
        if x * x + y * y < least:
            best_x, best_y, least = x, y, x * x + y * y
    return best_x, best_y


@jit.helper
def distance_between(one: Line, other: Line) -> float:
    x, y = way_between(one, other)
    return norm(x, y)


@jit.kernel()
def ways_between(ones: Floats, others: Floats) -> Floats:
    """Returns `way_between` for each row of two arrays of lines."""
    ways = np.empty((len(ones), 2))
    for row in range(len(ones)):
        ways[row, 0], ways[row, 1] = way_between(line_in(ones, row), line_in(others, row))
    return ways
