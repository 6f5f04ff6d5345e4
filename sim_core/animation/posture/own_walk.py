"""What sets one agent's walk apart from the others': its bearing, its arms and the swing of its shoulders."""

import math
from typing import NamedTuple

from ...base.arrays import Floats, RandomKeys
from ...base.random_numbers import uniform

_DEGREE = math.radians(1)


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
    "stoop": (-10 * _DEGREE, 16 * _DEGREE),
    "nod": (-12 * _DEGREE, 16 * _DEGREE),
    "arm_swing": (-1.1, 1.1),
    "lopsidedness": (-0.3, 0.3),
    "elbows_out": (-2 * _DEGREE, 12 * _DEGREE),
    "arms_ahead": (-9 * _DEGREE, 9 * _DEGREE),
    "twist": (-5 * _DEGREE, 11 * _DEGREE),
    "swagger": (-2 * _DEGREE, 5 * _DEGREE),
}


def draw_own_walks(keys: RandomKeys, individuality: float) -> OwnWalk:
    """Returns each agent's walk, which follows from its key alone. Extremes are rare."""
    shares = {
        name: (uniform(keys, "own walk", name, 0) + uniform(keys, "own walk", name, 1)) / 2
        for name in _RANGES
    }
    return OwnWalk(
        **{name: (low + (high - low) * shares[name]) * individuality for name, (low, high) in _RANGES.items()}
    )
