"""The nearest few of a group, and what flocking needs of them. Its cost does not grow as they bunch."""

import math
from typing import NamedTuple

import numpy as np

from ..base import jit
from ..base.arrays import Floats, Ints
from ..base.columns import NONE
from . import shortlist
from .kd_tree import DEEPEST, LEAF, PointTree, twigs_of
from .radius_search import Nearby

MOST = 32
_CLOSEST = 0.01  # metres: any nearer, one pushes no harder
_BATCH, _FEWEST = 32, 4  # askers who share a shortlist
_BATCHES_A_BLOCK = 16
_SPARE = 1.25  # times the distance within which the batch before found its neighbours


class Cones(NamedTuple):
    ahead: Floats  # of length 1
    cosines: Floats  # of the angle from there to the rim


class Closest(NamedTuple):
    slots: Ints  # askers x the most wanted, the nearest first; NONE where there are fewer
    on_its_spot: Ints  # how many there are, from whom no way leads away
    away: Floats  # the sum of the ways from each, over the squares of their lengths
    to_middle: Floats
    to_velocity: Floats  # from the asker's to their mean


class _Questions(NamedTuple):
    askers: Ints
    places: Floats
    wanted: Floats
    radii: Floats
    cones: Floats  # n x 4; empty for none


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
    count, tree = len(askers), group.tree
    questions = _Questions(
        np.array(askers, np.int64),
        np.ascontiguousarray(places),
        np.full(count, wanted, np.float64).round().clip(0, MOST),
        np.full(count, radii, np.float64),
        np.column_stack(cones) if cones else np.zeros((0, 4)),
    )
    found = Closest(
        np.empty((count, int(questions.wanted.max(initial=1))), np.int32),
        np.empty(count, np.int32),
        *(np.empty((count, 3)) for _ in range(3)),
    )
    _find(tree, velocities, *_batches(tree, askers, len(velocities)), questions, found)
    return found


def _batches(tree: PointTree, askers: Ints, slots: int) -> tuple[Ints, Ints]:
    """An order of the askers, and where its batches start. Those of one twig of the tree are a batch."""
    entry_of = np.full(slots, NONE)
    entry_of[askers] = np.arange(len(askers))
    order, starts = entry_of.take(tree.members), twigs_of(len(tree.members), _BATCH)
    if len(order) == len(askers) and order.min(initial=0) != NONE:
        return order, starts
    points, is_left = np.flatnonzero(order != NONE), np.ones(len(askers), bool)
    is_left[order[points]] = False
    alone = np.arange(len(points), len(askers)) + 1
    return np.concatenate([order[points], np.flatnonzero(is_left)]), np.concatenate(
        [np.searchsorted(points, starts), alone]
    )


@jit.kernel(parallel=True)
def _find(
    tree: PointTree, velocities: Floats, order: Ints, starts: Ints, questions: _Questions, answers: Closest
) -> None:
    batches = len(starts) - 1
    for block in jit.prange((batches + _BATCHES_A_BLOCK - 1) // _BATCHES_A_BLOCK):
        scratch = _Scratch(
            np.empty((DEEPEST, 2), np.int64),
            np.empty(DEEPEST),
            np.empty(MOST + 1, np.uint32),
            np.empty(MOST + 1),
            np.empty(shortlist.PLACES_SIZE, np.float32),
            np.empty(shortlist.NUMBERS_SIZE, np.int32),
            np.empty(shortlist.BOX_SIZE),
        )
        reach = 0.0
        for batch in range(block * _BATCHES_A_BLOCK, min((block + 1) * _BATCHES_A_BLOCK, batches)):
            entries = order[starts[batch] : starts[batch + 1]]
            reach = _answer(tree, velocities, entries, reach, questions, answers, scratch)


class _Scratch(NamedTuple):
    ranges: Ints  # still to visit,
    gaps: Floats  # each at least this squared distance away
    found: Ints  # points, the nearest first
    squares: Floats
    places: Floats  # these three are the shortlist's
    numbers: Ints
    box: Floats


@jit.routine
def _answer(
    tree: PointTree,
    velocities: Floats,
    entries: Ints,
    reach: float,
    questions: _Questions,
    answers: Closest,
    scratch: _Scratch,
) -> float:
    """`reach` is a guess at how far their neighbours are. Gives the guess for the next batch."""
    listed, is_due, total = 0, len(entries) >= _FEWEST and not len(questions.cones), 0.0
    for place in range(len(entries)):
        entry = np.uint32(entries[place])
        asker, own, wanted = questions.askers[entry], questions.places[entry], int(questions.wanted[entry])
        if is_due and reach > 0:
            shortlist.fit_box(questions.places, entries, reach, scratch.box)
            listed = shortlist.gather(tree, scratch.box, scratch.ranges, scratch.places, scratch.numbers)
            is_due = False
        radius, count = questions.radii[entry], wanted
        if not listed or not shortlist.pick(
            scratch.places, scratch.numbers, listed, scratch.box, asker, own, radius, scratch.found[:wanted]
        ):
            count = _search(tree, questions, entry, scratch)
        farthest = _sum_up(tree, velocities, asker, own, scratch.found[:count], answers, entry)
        reach, total = reach if reach > 0 else _SPARE * farthest, total + farthest
    return _SPARE * total / len(entries) if len(entries) else reach


@jit.routine
def _search(tree: PointTree, questions: _Questions, entry: np.uint32, scratch: _Scratch) -> int:
    """Fills `scratch.found`."""
    points, own, wanted = tree.points, questions.places[entry], int(questions.wanted[entry])
    ranges, gaps, found, squares = scratch.ranges, scratch.gaps, scratch.found, scratch.squares
    limit = questions.radii[entry] ** 2 * (1 + 1e-15) + 1e-300
    count, waiting = 0, 1 if wanted and questions.radii[entry] >= 0 else 0
    ranges[0, 0], ranges[0, 1], gaps[0] = 0, len(points), 0.0
    while waiting:
        waiting -= 1
        first, stop, gap = ranges[waiting, 0], ranges[waiting, 1], gaps[waiting]
        if gap >= limit:
            continue
        while stop - first > LEAF:
            middle = (first + stop) >> 1
            beyond = own[tree.axes[middle]] - tree.splits[middle]
            gaps[waiting] = max(gap, beyond * beyond)
            ranges[waiting, 0], first = (middle, first) if beyond < 0 else (first, middle)
            ranges[waiting, 1], stop = (stop, middle) if beyond < 0 else (middle, stop)
            waiting += 1
        for point in range(first, stop):
            at = np.uint32(point)
            x, y, z = points[at, 0] - own[0], points[at, 1] - own[1], points[at, 2] - own[2]
            square = x * x + y * y + z * z
            if square >= limit or tree.members[at] == questions.askers[entry]:
                continue
            if len(questions.cones):
                cone = questions.cones[entry]
                if cone[3] > -1 and x * cone[0] + y * cone[1] + z * cone[2] < cone[3] * math.sqrt(square):
                    continue
            place = count
            while place > 0 and squares[place - 1] > square:
                found[place], squares[place] = found[place - 1], squares[place - 1]
                place -= 1
            found[place], squares[place], count = at, square, min(count + 1, wanted)
            limit = squares[count - 1] if count == wanted else limit
    return count


@jit.helper
def _sum_up(
    tree: PointTree,
    velocities: Floats,
    asker: int,
    own: Floats,
    found: Ints,
    answers: Closest,
    entry: np.uint32,
) -> float:
    """Gives the distance to the last."""
    away = towards = velocity = (0.0, 0.0, 0.0)
    on_its_spot, square = 0, 0.0
    for place in range(len(found)):
        point, member = tree.points[found[place]], np.uint32(tree.members[found[place]])
        way = point[0] - own[0], point[1] - own[1], point[2] - own[2]
        square = way[0] ** 2 + way[1] ** 2 + way[2] ** 2
        push = square
        if square < _CLOSEST**2:
            on_its_spot, push = on_its_spot + int(square == 0), max(_CLOSEST * math.sqrt(square), 1e-100)
        away, towards = _added(away, way, -1 / push), _added(towards, way, 1.0)
        velocity = _added(
            velocity, (velocities[member, 0], velocities[member, 1], velocities[member, 2]), 1.0
        )
        answers.slots[entry, place] = member
    for place in range(len(found), answers.slots.shape[1]):
        answers.slots[entry, place] = NONE
    answers.on_its_spot[entry], share = on_its_spot, 1 / max(len(found), 1)
    for axis in range(3):
        answers.away[entry, axis], answers.to_middle[entry, axis] = away[axis], towards[axis] * share
        answers.to_velocity[entry, axis] = velocity[axis] * share - velocities[asker, axis] * min(
            len(found), 1
        )
    return math.sqrt(square)


@jit.helper
def _added(
    total: tuple[float, float, float], more: tuple[float, float, float], weight: float
) -> tuple[float, float, float]:
    return total[0] + more[0] * weight, total[1] + more[1] * weight, total[2] + more[2] * weight
