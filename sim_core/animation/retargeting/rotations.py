"""Small sums on rotations and weights that retargeting needs throughout."""

import numpy as np

from ...base import quaternions
from ...base.arrays import Floats

AHEAD, LEFT = np.eye(3)[:2]
IDENTITY = np.array([1.0, 0.0, 0.0, 0.0])


def swung_to(rotations: Floats, axis: Floats, directions: Floats) -> Floats:
    """Returns the rotations with the least change that makes them take `axis` to these directions."""
    swings = quaternions.rotation_between(quaternions.rotate(rotations, axis), directions)
    return quaternions.multiply(swings, rotations)


def from_rotation_vectors(vectors: Floats) -> Floats:
    return quaternions.from_axis_angle(quaternions.normalized(vectors), quaternions.norm(vectors))


def resampled_chain(rotations: Floats, places: Floats, wanted: Floats) -> Floats:
    """Returns a chain's rotations (samples x links x 4) at other places along it. `places` must rise."""
    links = np.interp(wanted, places, np.arange(len(places)))
    before = links.astype(int)
    first, second = rotations[:, before], rotations[:, np.minimum(before + 1, len(places) - 1)]
    second = np.where(quaternions.dot(first, second)[..., None] < 0, -second, second)
    return quaternions.normalized(first + (second - first) * (links - before)[:, None])


def headings_of(lefts: Floats) -> Floats:
    """Returns the turns about Z that take the standard body's left to these directions, seen from above."""
    return quaternions.from_axis_angle(quaternions.UP, np.arctan2(-lefts[..., 0], lefts[..., 1]))
