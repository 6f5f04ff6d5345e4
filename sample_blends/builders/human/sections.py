"""Turns the cuts of a figure into points."""

import math
from collections.abc import Sequence

import numpy as np
from mathutils import Vector

from ..rigging import on_side
from .figures import Girth, Slice
from .skeleton import ARM_DIRECTION, HIP, SHOULDER

BACKWARD = Vector((0, 1, 0))


def slice_point(cut: Slice, bearing: float, squareness: float) -> Vector:
    """Return the point `bearing` degrees to the left of the front. A `squareness` of 2 is an ellipse."""
    across, ahead = (
        math.copysign(abs(value) ** (2 / squareness), value)
        for value in (math.sin(math.radians(bearing)), math.cos(math.radians(bearing)))
    )
    middle, half_depth = (cut.back + cut.front) / 2, (cut.back - cut.front) / 2
    return Vector((cut.half_width * across, middle - half_depth * ahead, cut.z))


def slice_at(cuts: Sequence[Slice], z: float) -> Slice:
    columns = np.array(cuts).T
    return Slice(z, *(float(np.interp(z, columns[0], column)) for column in columns[1:]))


def arm_ring(girth: Girth, side: str, corners: int = 8) -> list[Vector]:
    return [on_side(point, side) for point in _limb_ring(SHOULDER, ARM_DIRECTION, girth, corners)]


def leg_ring(girth: Girth, side: str) -> list[Vector]:
    return [on_side(point, side) for point in _limb_ring(HIP, Vector((0, 0, -1)), girth, 8)]


def _limb_ring(root: Vector, direction: Vector, girth: Girth, corners: int) -> list[Vector]:
    outward = Vector((-direction.z, 0, direction.x))
    angles = (math.tau * corner / corners for corner in range(corners))
    return [
        root
        + direction * girth.along
        + outward * (girth.outward + girth.half_width * math.sin(angle))
        + BACKWARD * (girth.backward - girth.half_depth * math.cos(angle))
        for angle in angles
    ]
