"""Membership functions, cut into the straight parts that brains/fuzzy/inference.py works with."""

import itertools
from collections.abc import Sequence

import numpy as np

from ...base.values import Range
from ...scene.decision_models import Membership

_UPRIGHT = 1e200  # the slope of a vertical edge


def ramps_of(corners: Membership) -> list[tuple[float, float, float, float]]:
    """(x, slope, bias, rise). The degree is the first corner's, plus each rise * clip((value - x) * slope +
    bias, 0, 1). On a vertical edge the higher end counts."""
    return [
        (left, 1 / (right - left), 0.0, other - one)
        if right - left > 1 / _UPRIGHT
        else (left, _UPRIGHT, float(other > one), other - one)
        for (left, one), (right, other) in itertools.pairwise(corners)
        if other != one
    ]


def degree_of(corners: Membership, value: float) -> float:
    shares = (rise * min(max((value - x) * slope + bias, 0), 1) for x, slope, bias, rise in ramps_of(corners))
    return corners[0][1] + sum(shares)


def centroid_of(corners: Membership, ends: Range) -> float:
    _, left, right, one, other = np.array(strips_of([corners], ends))[:, 0].T
    moments = (right - left) * (one * (2 * left + right) + other * (left + 2 * right)) / 6
    return float(moments.sum() / ((right - left) * (one + other) / 2).sum())


def strips_of(terms: Sequence[Membership], ends: Range) -> list[list[tuple[int, float, float, float, float]]]:
    """Strips of the range in which no term bends or crosses another. For each: those that are not 0 there,
    the highest first, as (term, left, right, degree at the left, degree at the right)."""
    bends = {place for corners in terms for place, _ in corners if ends.min < place < ends.max}
    cuts = set(ends) | bends
    for left, right in itertools.pairwise(sorted(cuts)):
        for one, other in itertools.combinations([_line(each, left, right) for each in terms], 2):
            before, after = one[0] - other[0], one[1] - other[1]
            if before * after < 0:
                cuts.add(left + (right - left) * before / (before - after))
    strips = []
    for left, right in itertools.pairwise(sorted(cuts)):
        lines = [(term, left, right, *_line(corners, left, right)) for term, corners in enumerate(terms)]
        strips.append(sorted((each for each in lines if any(each[3:])), key=lambda each: -each[3] - each[4]))
    return list(filter(None, strips))


def _line(corners: Membership, left: float, right: float) -> tuple[float, float]:
    """Its degrees at the ends of a stretch that has no corner inside."""
    after = int(np.searchsorted([place for place, _ in corners], (left + right) / 2))
    if after in (0, len(corners)):
        return (corners[min(after, len(corners) - 1)][1],) * 2
    (start, one), (end, other) = corners[after - 1 : after + 1]
    return one + (other - one) * (left - start) / (end - start), one + (other - one) * (right - start) / (
        end - start
    )
