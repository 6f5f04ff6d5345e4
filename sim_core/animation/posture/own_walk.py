"""What sets one agent's walk apart from the others': its bearing, its arms and the swing of its shoulders."""

from typing import NamedTuple

import numpy as np

from ...base.arrays import Floats, RandomKeys
from ...base.random_numbers import uniform


class OwnWalk(NamedTuple):
    """What is added to an agent's gaits. Angles are in radians."""

    stoop: Floats  # of the chest, forwards
    nod: Floats  # of the head, downwards
    arm_swing: Floats  # a share of the clip's own
    lopsidedness: Floats  # the share by which the left arm swings more, and the right less
    elbows_out: Floats
    arms_ahead: Floats
    twist: Floats  # of the shoulders, against a foot that is a whole leg's length ahead of the other
    swagger: Floats  # of the shoulders, towards the foot that is down


# The least and the most, at an individuality of 1.
_RANGES = {
    "stoop": np.radians([-10, 16]),
    "nod": np.radians([-12, 16]),
    "arm_swing": (-1.1, 1.1),
    "lopsidedness": (-0.3, 0.3),
    "elbows_out": np.radians([-2, 12]),
    "arms_ahead": np.radians([-9, 9]),
    "twist": np.radians([-5, 11]),
    "swagger": np.radians([-2, 5]),
}


def draw_own_walks(keys: RandomKeys, individuality: float) -> OwnWalk:
    """Returns each agent's walk, which follows from its key alone. Extremes are rare."""
    shares = {name: sum(uniform(keys, "own walk", name, draw) for draw in (0, 1)) / 2 for name in _RANGES}
    return OwnWalk(
        **{name: (low + (high - low) * shares[name]) * individuality for name, (low, high) in _RANGES.items()}
    )
