"""Finds the parts that lie inside each other, and would be thrown apart if they collided."""

from collections.abc import Sequence

import numpy as np

from ....base import quaternions
from ....base.arrays import Floats, Ints
from ....scene.ragdoll import RagdollPart
from .hulls import DIRECTIONS

# Shares of the height. Parts that are near each other in the tree cannot move apart, so less counts there.
_DEEP, _DEEP_BETWEEN_NEIGHBOURS = 0.025, 0.004
_MOST_POSES = 12
_NUDGES = np.vstack([np.zeros(3), np.eye(3), -np.eye(3)])
_NUDGE_SIZES = (0.15, 0.15, 0.07, 0.07, 0.03, 0.03)


def find_overlaps(parts: Sequence[RagdollPart], origins: Floats, rotations: Floats, height: float) -> Ints:
    """Returns each part with its parent, and the pairs that overlap in any of these poses of the parts."""
    some = slice(None, None, len(origins) // _MOST_POSES + 1)
    owners = [index for index, part in enumerate(parts) for _ in part.hulls]
    hulls = [
        quaternions.rotate(rotations[some, index, None], hull) + origins[some, index, None]
        for index, part in enumerate(parts)
        for hull in part.hulls
    ]
    reaches = [hull @ DIRECTIONS.T for hull in hulls]
    highs, lows = [each.max(axis=1) for each in reaches], [each.min(axis=1) for each in reaches]
    pairs = {(part.parent, index) for index, part in enumerate(parts) if index}
    for first, second in np.argwhere(np.less.outer(owners, owners)).tolist():
        pair, depths = (owners[first], owners[second]), highs[first] - lows[second]
        least = height * (_DEEP_BETWEEN_NEIGHBOURS if _are_neighbours(parts, *pair) else _DEEP)
        is_near = pair not in pairs and depths.min(axis=1).max() > least
        if is_near and _depths(hulls[first], hulls[second], DIRECTIONS[depths.argmin(axis=1)]).max() > least:
            pairs.add(pair)
    return np.array(sorted(pairs))


def _are_neighbours(parts: Sequence[RagdollPart], first: int, second: int) -> bool:
    """Tells whether two parts hang from the same one, or one from a child of the other's by no hinge."""
    between = parts[second].parent
    return parts[first].parent == between or (parts[between].parent == first and not parts[second].is_hinge)


def _depths(first: Floats, second: Floats, directions: Floats) -> Floats:
    """Returns how far two hulls must move apart in each pose. `directions` are guesses at the best way."""
    for size in _NUDGE_SIZES:
        tried = quaternions.normalized(directions[:, None] + size * _NUDGES).transpose(0, 2, 1)
        depths = (first @ tried).max(axis=1) - (second @ tried).min(axis=1)
        directions = tried[np.arange(len(tried)), :, depths.argmin(axis=1)]
    return np.asarray(depths.min(axis=1))
