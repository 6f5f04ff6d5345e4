"""Plane geometry that kernels share. Lengths are metres, angles radians."""

import math

import numpy as np

from . import jit
from .arrays import Floats


@jit.helper
def norm(x: float, y: float) -> float:
    return math.sqrt(x * x + y * y)


@jit.helper
def wrap_angle(angle: float) -> float:
    """Returns the same direction as an angle between -pi and pi."""
    return angle - math.tau * math.floor(angle / math.tau + 0.5)


@jit.helper
def simd_cos_sin(angle: float) -> tuple[float, float]:
    """Returns the cosine and the sine, to 1e-15, by series that compile to SIMD instructions."""
    half = wrap_angle(angle) / 2
    squared, cosine, sine = half * half, 1.0, 1.0
    for term in range(10):
        power = 20 - 2 * term
        cosine = 1 - cosine * (squared * (1 / (power * (power - 1))))
        sine = 1 - sine * (squared * (1 / (power * (power + 1))))
    sine *= half
    return 1 - 2 * sine * sine, 2 * sine * cosine


@jit.helper
def simd_atan2(x: float, y: float) -> float:
    """Returns atan2(y, x), by a series that compiles to SIMD instructions, as the library's does not."""
    # Halving the angle twice makes the series short.
    run = abs(x) + norm(x, y)
    tangent = y / max(run + norm(run, y), 1e-300)
    squared, series = tangent * tangent, 0.0
    for term in range(17):
        series = 1 / (33 - 2 * term) - squared * series
    angle = 4 * tangent * series
    return math.copysign(math.pi, y) - angle if x < 0 else angle


@jit.helper
def clamp_length(x: float, y: float, longest: float) -> tuple[float, float]:
    length = norm(x, y)
    share = 1.0 if length <= longest else longest / length
    return x * share, y * share


@jit.helper
def offset_to_segment(segments: Floats, index: int, x: float, y: float) -> tuple[float, float]:
    """Returns the vector from (x, y) to the nearest point of a segment, whose row starts with both ends."""
    start_x, start_y = segments[index, 0] - x, segments[index, 1] - y
    along_x, along_y = segments[index, 2] - segments[index, 0], segments[index, 3] - segments[index, 1]
    share = -(start_x * along_x + start_y * along_y) / max(along_x * along_x + along_y * along_y, 1e-18)
    share = min(max(share, 0.0), 1.0)
    return start_x + share * along_x, start_y + share * along_y


@jit.helper
def segment_in_local_frame(
    segments: Floats, index: int, x: float, y: float, ahead_x: float, ahead_y: float
) -> tuple[float, float, float, float]:
    """Returns both ends of a segment as metres ahead and to the left of (x, y), given a forward vector."""
    start_x, start_y = segments[index, 0] - x, segments[index, 1] - y
    end_x, end_y = segments[index, 2] - x, segments[index, 3] - y
    start_ahead, start_left = start_x * ahead_x + start_y * ahead_y, start_y * ahead_x - start_x * ahead_y
    end_ahead, end_left = end_x * ahead_x + end_y * ahead_y, end_y * ahead_x - end_x * ahead_y
    return start_ahead, start_left, end_ahead, end_left


@jit.kernel()
def winding_numbers(segments: Floats, points: Floats) -> Floats:
    """Returns how often the segments wind round each point: 1 inside an outline, even one with small gaps."""
    turns = np.zeros(len(points))
    for point in range(len(points)):
        for side in range(len(segments)):
            start_x, start_y = segments[side, 0] - points[point, 0], segments[side, 1] - points[point, 1]
            end_x, end_y = segments[side, 2] - points[point, 0], segments[side, 3] - points[point, 1]
            angle = math.atan2(start_x * end_y - start_y * end_x, start_x * end_x + start_y * end_y)
            turns[point] += angle / math.tau
    return np.abs(turns)


def polygon_segments(corners: Floats) -> Floats:
    """Returns a polygon's sides, as rows of (start x, start y, end x, end y)."""
    return np.hstack([corners, np.roll(corners, -1, axis=0)])


def xy_of(points: Floats) -> Floats:
    """Returns the x and y of points, laid out as kernels expect."""
    return points[:, :2].copy()
