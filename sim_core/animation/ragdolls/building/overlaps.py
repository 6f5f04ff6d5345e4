"""Finds the parts that lie inside each other, and would be thrown apart if they collided."""

from collections.abc import Sequence

import numpy as np

from ....base import quaternions
from ....base.arrays import Floats, Ints
from ....scene.ragdoll import RagdollPart
from .hulls import DIRECTIONS

_DEEP = 0.015  # of the height: anything shallower is only touching
_MOST_POSES = 12


def find_overlaps(parts: Sequence[RagdollPart], origins: Floats, rotations: Floats, height: float) -> Ints:
    """Returns each part with its parent, and the pairs that overlap in any of these poses of the parts."""
    some = slice(None, None, len(origins) // _MOST_POSES + 1)
    owners, highs, lows = [], [], []
    for index, part in enumerate(parts):
        for hull in part.hulls:
            points = quaternions.rotate(rotations[some, index, None], hull) + origins[some, index, None]
            reaches = points @ DIRECTIONS.T
            owners.append(index)
            highs.append(reaches.max(axis=1))
            lows.append(reaches.min(axis=1))
    is_pair, all_lows = np.zeros((len(parts), len(parts)), bool), np.array(lows)
    for owner, high in zip(owners, highs, strict=True):
        depths = (high - all_lows).min(axis=2).max(axis=1)
        is_pair[owner, np.array(owners)[depths > _DEEP * height]] = True
    for index, part in enumerate(parts[1:], start=1):
        is_pair[part.parent, index] = True
    return np.argwhere(np.triu(is_pair | is_pair.T, 1))
