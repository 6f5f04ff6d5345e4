"""The nearest few of a group, and what flocking needs of them. Its cost does not grow as they bunch."""

import math
from typing import NamedTuple

import numpy as np

from .. import jit
from ..arrays import Floats, Ints
from .columns import NONE
from .nearby import DEEPEST, LEAF, Nearby

MOST = 32
ALL_ROUND = -2.0  # as a cosine
_CLOSEST = 0.01  # metres: any nearer, one pushes no harder

# The columns of a question, and of the sums.
_LIMIT, _AHEAD, _COSINE, _WANTED, _QUESTION = 3, 4, 7, 8, 9
_AWAY, _TOWARDS, _VELOCITY, _COUNT, _ON_ITS_SPOT, _SUMS = 0, 3, 6, 9, 10, 11


class Cones(NamedTuple):
    ahead: Floats  # of length 1
    cosines: Floats  # of the angle from there to the rim


class Closest(NamedTuple):
    slots: Ints  # askers x the most wanted, the nearest first; NONE where there are fewer
    sums: Floats

    @property
    def count(self) -> Floats:  # type: ignore[override]
        return self.sums[:, _COUNT]

    @property
    def on_its_spot(self) -> Floats:
        """How many there are, from whom no way leads away."""
        return self.sums[:, _ON_ITS_SPOT]

    @property
    def away(self) -> Floats:
        """The sum of the ways from each, over the squares of their lengths."""
        return self.sums[:, _AWAY : _AWAY + 3]

    @property
    def to_middle(self) -> Floats:
        return self.sums[:, _TOWARDS : _TOWARDS + 3]

    @property
    def velocity(self) -> Floats:
        """Their mean."""
        return self.sums[:, _VELOCITY : _VELOCITY + 3]


def closest(
    group: Nearby,
    askers: Ints,
    places: Floats,
    wanted: Floats | int,
    radii: Floats | float,
    velocities: Floats,
    cones: Cones | None = None,
) -> Closest:
    """`velocities` are by slot."""
    points, members, axes = group.tree
    questions = np.empty((len(askers), _QUESTION))
    questions[:, :_LIMIT], questions[:, _WANTED] = places, np.clip(np.round(wanted), 0, MOST)
    questions[:, _LIMIT] = np.where(np.less(radii, 0), -1, np.nextafter(np.square(radii), np.inf))
    questions[:, _AHEAD:_COSINE], questions[:, _COSINE] = cones or (0, ALL_ROUND)
    # Neighbours ask one after the other, while what they need is in the cache.
    entry_of = np.full(len(velocities), NONE)
    entry_of[askers] = np.arange(len(askers))
    order = entry_of[members]
    order, is_left = order[order != NONE], np.ones(len(askers), bool)
    is_left[order] = False
    order = np.concatenate([order, np.flatnonzero(is_left)])
    found = Closest(
        np.empty((len(askers), max(int(questions[:, _WANTED].max(initial=0)), 1)), np.int32),
        np.empty((len(askers), _SUMS)),
    )
    tree = _Tree(points, members, axes, velocities.take(members, axis=0))
    _find(tree, order, np.array(askers, np.int64), questions, found.slots, found.sums)
    return found


class _Tree(NamedTuple):
    points: Floats
    members: Ints
    axes: Ints
    velocities: Floats


@jit.kernel(parallel=True)
def _find(tree: _Tree, order: Ints, askers: Ints, questions: Floats, slots: Ints, sums: Floats) -> None:
    for block in jit.prange((len(order) + jit.BLOCK - 1) // jit.BLOCK):
        ranges, gaps = np.empty((DEEPEST, 3), np.int64), np.empty(DEEPEST)
        found, squares = np.empty(MOST + 1, np.uint32), np.empty(MOST + 1)
        for place in range(block * jit.BLOCK, min((block + 1) * jit.BLOCK, len(order))):
            entry = order[place]
            count = _search(tree, askers[entry], questions[entry], ranges, gaps, found, squares)
            _sum_up(tree, questions[entry], found[:count], slots[entry], sums[entry])


@jit.helper
def _search(
    tree: _Tree, asker: int, question: Floats, ranges: Ints, gaps: Floats, found: Ints, squares: Floats
) -> int:
    """Fills `found`, the nearest first. `ranges` are still to visit, each at least its squared gap away."""
    points, wanted = tree.points, int(question[_WANTED])
    count, waiting, limit = 0, 1 if wanted else 0, question[_LIMIT]
    ranges[0, 0], ranges[0, 1], gaps[0] = 0, len(points), 0.0
    while waiting:
        waiting -= 1
        first, stop, gap = ranges[waiting, 0], ranges[waiting, 1], gaps[waiting]
        if gap >= limit:
            continue
        if stop - first < len(points):
            # The point that split this range from its other half.
            count, limit = _tried(tree, asker, question, ranges[waiting, 2], found, squares, count, limit)
        while stop - first > LEAF:
            middle = np.uint32((first + stop) >> 1)
            axis = np.uint32(tree.axes[middle])
            beyond = question[axis] - points[middle, axis]
            gaps[waiting], ranges[waiting, 2] = max(gap, beyond * beyond), middle
            ranges[waiting, 0], first = (middle + 1, first) if beyond < 0 else (first, middle + 1)
            ranges[waiting, 1], stop = (stop, middle + 0) if beyond < 0 else (middle + 0, stop)
            waiting += 1
        for point in range(first, stop):
            count, limit = _tried(tree, asker, question, point, found, squares, count, limit)
    return count


@jit.helper
def _tried(
    tree: _Tree,
    asker: int,
    question: Floats,
    point: int,
    found: Ints,
    squares: Floats,
    count: int,
    limit: float,
) -> tuple[int, float]:
    """Gives how many are found now, and the squared distance within which the next must be."""
    at = np.uint32(point)
    x, y, z = (
        tree.points[at, 0] - question[0],
        tree.points[at, 1] - question[1],
        tree.points[at, 2] - question[2],
    )
    square, cosine = x * x + y * y + z * z, question[_COSINE]
    if square >= limit or tree.members[at] == asker:
        return count, limit
    if cosine > -1 and x * question[_AHEAD] + y * question[_AHEAD + 1] + z * question[
        _AHEAD + 2
    ] < cosine * math.sqrt(square):
        return count, limit
    place, wanted = count, int(question[_WANTED])
    while place > 0 and squares[place - 1] > square:
        found[place], squares[place] = found[place - 1], squares[place - 1]
        place -= 1
    found[place], squares[place] = at, square
    return (wanted, squares[wanted - 1]) if count + 1 >= wanted else (count + 1, limit)


@jit.helper
def _sum_up(tree: _Tree, question: Floats, found: Ints, slots: Ints, sums: Floats) -> None:
    for column in range(_SUMS):
        sums[column] = 0
    for place in range(len(slots)):
        slots[place] = tree.members[found[place]] if place < len(found) else NONE
    sums[_COUNT], share = len(found), 1 / max(len(found), 1)
    for place in range(len(found)):
        point = tree.points[found[place]]
        way = point[0] - question[0], point[1] - question[1], point[2] - question[2]
        square = way[0] ** 2 + way[1] ** 2 + way[2] ** 2
        sums[_ON_ITS_SPOT] += square == 0
        push = 1 / max(square, _CLOSEST * math.sqrt(square), 1e-100)
        for axis in range(3):
            sums[_AWAY + axis] -= way[axis] * push
            sums[_TOWARDS + axis] += way[axis] * share
            sums[_VELOCITY + axis] += tree.velocities[found[place], axis] * share
