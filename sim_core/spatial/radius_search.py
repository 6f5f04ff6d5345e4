"""Finds a group's members near places, at any radius and however they bunch, in a k-d tree."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from ..base import jit
from ..base.arrays import Floats, Ints
from ..base.columns import NONE
from ..base.errors import Refusal
from .kd_tree import DEEPEST, LEAF, PointTree, tree_of

_PAIRS_AT_ONCE = 1_000_000
MOST_PAIRS = 100_000_000  # in one call, on one tick
_COUNT, _NEAREST, _LIST = range(3)


class Nearby:
    """Members and askers are slots. Nobody finds itself."""

    def __init__(self, members: Ints, positions: Floats) -> None:
        self.members, self._positions = members, positions

    def is_of(self, members: Ints, positions: Floats) -> bool:
        return np.array_equal(members, self.members) and np.array_equal(positions, self._positions)

    def count(self, askers: Ints, places: Floats, radii: Floats) -> Ints:
        if np.isinf(radii).all():
            return len(self.members) - np.isin(askers, self.members)
        return self._search(_COUNT, askers, places, radii)

    def nearest(self, askers: Ints, places: Floats, radii: Floats) -> Ints:
        """NONE where there is none. Of two as near, the earlier."""
        return self._search(_NEAREST, askers, places, radii)

    def pairs(self, askers: Ints, places: Floats, radii: Floats) -> Iterator[tuple[Ints, Ints]]:
        """(index into `askers`, member), both rising, in batches that keep an asker's pairs together."""
        counts = self.count(askers, places, radii)
        ends = np.cumsum(counts)
        if len(ends) and ends[-1] > MOST_PAIRS:
            raise Refusal(f"this looks at over {MOST_PAIRS:,} neighbours in one tick. Use a smaller radius.")
        first = 0
        while first < len(askers) and (done := ends[first] - counts[first]) < ends[-1]:
            # At least one pair: no batch is empty.
            least = int(np.searchsorted(ends, done, side="right")) + 1
            part = slice(first, max(int(np.searchsorted(ends, done + _PAIRS_AT_ONCE)), least))
            starts = np.concatenate([[0], ends[part] - done])
            found = self._search(_LIST, askers[part], places[part], radii[part], starts)
            yield np.repeat(np.arange(part.start, part.stop), counts[part]), found
            first = part.stop

    def _search(
        self, task: int, askers: Ints, places: Floats, radii: Floats, starts: Ints | None = None
    ) -> Ints:
        starts = np.arange(len(askers) + 1) if starts is None else starts
        questions = np.column_stack([places, _widest_squares(radii)])
        return _search(self.tree, task, np.array(askers, np.int64), questions, starts.astype(np.int64))

    @cached_property
    def tree(self) -> PointTree:
        return tree_of(self.members, self._positions)


def _widest_squares(radii: Floats) -> Floats:
    """The largest squared distance whose root is within each radius: sqrt(3) ** 2 is a little below 3."""
    if len(radii) > 1 and (radii == radii[0]).all():
        return np.broadcast_to(_widest_squares(radii[:1]), len(radii))
    squares = radii * radii
    above = np.nextafter(squares, np.inf)
    return np.where(radii < 0, -1.0, np.where(np.sqrt(above) <= radii, above, squares))


@jit.kernel(parallel=True)
def _search(tree: PointTree, task: int, askers: Ints, questions: Floats, starts: Ints) -> Ints:
    """A question is (x, y, z, radius squared). Each asker's answer goes to its stretch between `starts`."""
    answers = np.empty(starts[-1], np.int64)
    for block in jit.prange((len(askers) + jit.BLOCK - 1) // jit.BLOCK):
        ranges, gaps = np.empty((DEEPEST, 2), np.int64), np.empty(DEEPEST)
        for entry in range(block * jit.BLOCK, min((block + 1) * jit.BLOCK, len(askers))):
            answer = answers[starts[entry] : starts[entry + 1]]
            _visit(tree, task, askers[entry], questions[entry], ranges, gaps, answer)
            if task == _LIST:
                # A sum must not depend on the tree's shape, which far-away members change.
                _sort(answer)
    return answers


@jit.helper
def _visit(
    tree: PointTree,
    task: int,
    asker: int,
    question: Floats,
    ranges: Ints,
    gaps: Floats,
    answer: Ints,
) -> None:
    """`ranges` are those still to visit, and `gaps` the least squared distance to each."""
    x, y, z, limit = question[0], question[1], question[2], question[3]
    points, members = tree.points, tree.members
    count, nearest, waiting = 0, NONE, 1
    ranges[0, 0], ranges[0, 1], gaps[0] = 0, len(points), 0.0
    while waiting:
        waiting -= 1
        first, stop = ranges[waiting, 0], ranges[waiting, 1]
        if gaps[waiting] > limit:
            continue
        if stop - first > LEAF:
            middle = (first + stop) // 2
            beyond = question[tree.axes[middle]] - tree.splits[middle]
            near, far = (waiting + 1, waiting) if beyond < 0 else (waiting, waiting + 1)
            # The near side comes off the stack first.
            ranges[near, 0], ranges[near, 1], ranges[far, 0], ranges[far, 1] = first, middle, middle, stop
            gaps[waiting + 1], gaps[waiting] = gaps[waiting], max(gaps[waiting], beyond * beyond)
            waiting += 2
            continue
        for point in range(first, stop):
            square = (points[point, 0] - x) ** 2 + (points[point, 1] - y) ** 2 + (points[point, 2] - z) ** 2
            if square <= limit and members[point] != asker:
                if task == _LIST:
                    answer[count] = members[point]
                elif task == _NEAREST and (square < limit or nearest == NONE or members[point] < nearest):
                    nearest, limit = members[point], square
                count += 1
    if task != _LIST:
        answer[0] = nearest if task == _NEAREST else count


@jit.helper
def _sort(values: Ints) -> None:
    """Shell's sort, which needs no memory."""
    gap = 1
    while gap < len(values) // 6:
        gap = 3 * gap + 1
    while gap:
        for entry in range(gap, len(values)):
            value, place = values[entry], entry
            while place >= gap and values[place - gap] > value:
                values[place], place = values[place - gap], place - gap
            values[place] = value
        gap //= 3
