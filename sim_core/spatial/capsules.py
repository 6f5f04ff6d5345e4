"""Distances between line segments in the plane: the spines of capsule-shaped bodies, and walls."""

from typing import TypeAlias

import numpy as np

from ..base import jit
from ..base.arrays import Floats
from ..base.plane_geometry import norm

Segment: TypeAlias = tuple[float, float, float, float]  # start x, start y, end x, end y

END_COUNT = 4  # the ends of two segments


@jit.helper
def segment_at(rows: Floats, row: int) -> Segment:
    return rows[row, 0], rows[row, 1], rows[row, 2], rows[row, 3]


@jit.helper
def shifted(segment: Segment, x: float, y: float) -> Segment:
    """Returns the segment moved by (x, y)."""
    return segment[0] + x, segment[1] + y, segment[2] + x, segment[3] + y


@jit.helper
def _vector_to_segment(segment: Segment, x: float, y: float) -> tuple[float, float]:
    start_x, start_y = segment[0] - x, segment[1] - y
    along_x, along_y = segment[2] - segment[0], segment[3] - segment[1]
    fraction = -(start_x * along_x + start_y * along_y) / max(along_x * along_x + along_y * along_y, 1e-18)
    fraction = min(max(fraction, 0.0), 1.0)
    return start_x + fraction * along_x, start_y + fraction * along_y


@jit.large_helper
def shortest_link_from_end(one: Segment, other: Segment, end: int) -> Segment:
    """Returns the shortest link from end number `end` of two segments to the segment that it is not on.

    The link is given as its point on `one`, and the vector from there to `other`.
    """
    if end < 2:
        x, y = (one[0], one[1]) if end == 0 else (one[2], one[3])
        dx, dy = _vector_to_segment(other, x, y)
        return x, y, dx, dy
    x, y = (other[0], other[1]) if end == 2 else (other[2], other[3])
    dx, dy = _vector_to_segment(one, x, y)
    return x + dx, y + dy, -dx, -dy


@jit.helper
def _straddles(one: Segment, other: Segment) -> bool:
    """Returns whether the ends of `other` lie on opposite sides of the line through `one`."""
    x, y = one[2] - one[0], one[3] - one[1]
    start = x * (other[1] - one[1]) - y * (other[0] - one[0])
    end = x * (other[3] - one[1]) - y * (other[2] - one[0])
    return start * end < -1e-18


@jit.large_helper
def vector_between(one: Segment, other: Segment) -> tuple[float, float]:
    """Returns the shortest vector from one segment to another, which is zero where they cross."""
    if _straddles(one, other) and _straddles(other, one):
        return 0.0, 0.0
    best_x, best_y, least = 0.0, 0.0, np.inf
    for end in range(END_COUNT):
        _, _, x, y = shortest_link_from_end(one, other, end)
        if x * x + y * y < least:
            best_x, best_y, least = x, y, x * x + y * y
    return best_x, best_y


@jit.helper
def distance_between(one: Segment, other: Segment) -> float:
    x, y = vector_between(one, other)
    return norm(x, y)


@jit.kernel()
def vectors_between(ones: Floats, others: Floats) -> Floats:
    """Returns `vector_between` for each row of two arrays of segments."""
    vectors = np.empty((len(ones), 2))
    for row in range(len(ones)):
        vectors[row, 0], vectors[row, 1] = vector_between(segment_at(ones, row), segment_at(others, row))
    return vectors
