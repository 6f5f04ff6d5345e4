"""Membership functions, cut into the straight parts that brains/fuzzy/inference.py works with."""

import itertools
from collections.abc import Sequence

import numpy as np

from ...base.values import Range
from ...scene.decision_models import Membership

_VERTICAL = 1e200  # the slope of a vertical edge


def ramps_of(corners: Membership) -> list[tuple[float, float, float, float]]:
    """Returns a membership function as ramps: (x, slope, bias, rise).

    The degree is the first corner's, plus each rise * clip((value - x) * slope + bias, 0, 1). On a vertical
    edge the higher end counts.
    """
    return [
        (left, 1 / (right - left), 0.0, other - one)
        if right - left > 1 / _VERTICAL
        else (left, _VERTICAL, float(other > one), other - one)
        for (left, one), (right, other) in itertools.pairwise(corners)
        if other != one
    ]


def degree_of(corners: Membership, value: float) -> float:
    """Returns the degree, from 0 to 1, to which a value belongs to a term."""
    shares = (rise * min(max((value - x) * slope + bias, 0), 1) for x, slope, bias, rise in ramps_of(corners))
    return corners[0][1] + sum(shares)


def centroid_of(corners: Membership, ends: Range) -> float:
    _, left, right, one, other = np.array(strips_of([corners], ends))[:, 0].T
    moments = (right - left) * (one * (2 * left + right) + other * (left + 2 * right)) / 6
    return float(moments.sum() / ((right - left) * (one + other) / 2).sum())


def strips_of(terms: Sequence[Membership], ends: Range) -> list[list[tuple[int, float, float, float, float]]]:
    """Cuts a range into strips in which no term bends or crosses another.

    Each lists the terms that are not 0 there, the highest first, as (term, left, right, left degree, right
    degree).
    """
    bends = {x for corners in terms for x, _ in corners if ends.min < x < ends.max}
    cuts = set(ends) | bends
    for left, right in itertools.pairwise(sorted(cuts)):
        for one, other in itertools.combinations([_end_degrees(term, left, right) for term in terms], 2):
            before, after = one[0] - other[0], one[1] - other[1]
            if before * after < 0:
                cuts.add(left + (right - left) * before / (before - after))
    strips = []
    for left, right in itertools.pairwise(sorted(cuts)):
        lines = [(n, left, right, *_end_degrees(corners, left, right)) for n, corners in enumerate(terms)]
        strips.append(sorted((line for line in lines if any(line[3:])), key=lambda line: -line[3] - line[4]))
    return list(filter(None, strips))


def _end_degrees(corners: Membership, left: float, right: float) -> tuple[float, float]:
    """Returns a term's degrees at both ends of an interval that has no corner inside."""
    after = int(np.searchsorted([x for x, _ in corners], (left + right) / 2))
    if after in (0, len(corners)):
        return (corners[min(after, len(corners) - 1)][1],) * 2
    (start, one), (end, other) = corners[after - 1 : after + 1]
    at_left, at_right = (one + (other - one) * (x - start) / (end - start) for x in (left, right))
    return at_left, at_right
