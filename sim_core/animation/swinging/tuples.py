"""Arithmetic on one vector or one rotation at a time, for the kernel that swings chains."""

import math
from typing import TypeAlias

from ...base import jit
from ...base.arrays import Floats

Vector: TypeAlias = tuple[float, float, float]
Turn: TypeAlias = tuple[float, Vector]  # a quaternion's W, and its other parts


@jit.helper
def read(table: Floats, row: int, column: int) -> Vector:
    return table[row, column], table[row, column + 1], table[row, column + 2]


@jit.helper
def write(table: Floats, row: int, column: int, vector: Vector) -> None:
    table[row, column], table[row, column + 1], table[row, column + 2] = vector


@jit.helper
def plus(one: Vector, other: Vector, factor: float) -> Vector:
    """Returns one vector, plus another times a factor."""
    return one[0] + other[0] * factor, one[1] + other[1] * factor, one[2] + other[2] * factor


@jit.helper
def minus(one: Vector, other: Vector) -> Vector:
    return one[0] - other[0], one[1] - other[1], one[2] - other[2]


@jit.helper
def times(vector: Vector, factor: float) -> Vector:
    return vector[0] * factor, vector[1] * factor, vector[2] * factor


@jit.helper
def dot(one: Vector, other: Vector) -> float:
    return one[0] * other[0] + one[1] * other[1] + one[2] * other[2]


@jit.helper
def cross(one: Vector, other: Vector) -> Vector:
    (a, b, c), (x, y, z) = one, other
    return b * z - c * y, c * x - a * z, a * y - b * x


@jit.helper
def length_of(vector: Vector) -> float:
    return math.sqrt(dot(vector, vector))


@jit.helper
def unit(vector: Vector) -> Vector:
    return times(vector, 1 / max(length_of(vector), 1e-12))


@jit.helper
def turned(turn: Turn, vector: Vector) -> Vector:
    twice = times(cross(turn[1], vector), 2.0)
    return plus(plus(vector, twice, turn[0]), cross(turn[1], twice), 1.0)


@jit.helper
def at_angle(direction: Vector, axis: Vector, cosine: float) -> Vector:
    """Returns the direction that makes an angle of this cosine with an axis, on the side of the given one."""
    aside = unit(plus(direction, axis, -dot(direction, axis)))
    return unit(plus(times(axis, cosine), aside, math.sqrt(max(1 - cosine * cosine, 0.0))))


@jit.large_helper
def turn_between(start: Vector, end: Vector, hinge: Vector) -> Turn:
    """Returns the rotation from one direction to another: first about a hinge, unless that is zero."""
    cosine, sine = 1.0, 0.0
    if dot(hinge, hinge) > 0:
        level = dot(start, end) - dot(start, hinge) * dot(end, hinge)
        half = math.atan2(dot(cross(start, end), hinge), level) / 2
        cosine, sine = math.cos(half), math.sin(half)
    about = times(hinge, sine)
    start = turned((cosine, about), start)
    w, axis = 1 + dot(start, end) + 1e-12, cross(start, end)
    scale = 1 / math.sqrt(w * w + dot(axis, axis))
    parts = plus(plus(cross(axis, about), axis, cosine), about, w)
    return (w * cosine - dot(axis, about)) * scale, times(parts, scale)
