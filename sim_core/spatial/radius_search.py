"""Finds a group's members within a radius of positions. A k-d tree keeps it fast however they bunch."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from ..base import jit
from ..base.arrays import Floats, Ints
from ..base.columns import NONE
from ..base.errors import RefusedActionError
from .kd_tree import LEAF_SIZE, MAX_DEPTH, KdTree, build_kd_tree

_PAIRS_PER_BATCH = 1_000_000
MAX_PAIRS = 100_000_000  # in one call, on one tick
_COUNT, _NEAREST, _LIST = range(3)


class RadiusSearch:
    """Radius queries on a group. Members and those who query are entity slots, and nobody finds itself."""

    def __init__(self, members: Ints, positions: Floats) -> None:
        self.members, self._positions = members, positions

    def matches(self, members: Ints, positions: Floats) -> bool:
        """Returns whether this was built from these members at these positions, and so can be used again."""
        return np.array_equal(members, self.members) and np.array_equal(positions, self._positions)

    def count(self, slots: Ints, positions: Floats, radii: Floats) -> Ints:
        """Returns how many other members are within each radius."""
        if np.isinf(radii).all():
            return len(self.members) - np.isin(slots, self.members)
        return self._search(_COUNT, slots, positions, radii)

    def nearest(self, slots: Ints, positions: Floats, radii: Floats) -> Ints:
        """Returns the nearest member within each radius, or NONE. The lower slot wins a tie."""
        return self._search(_NEAREST, slots, positions, radii)

    def pairs(self, slots: Ints, positions: Floats, radii: Floats) -> Iterator[tuple[Ints, Ints]]:
        """Yields (indices into `slots`, members), both ascending, in batches that split no query."""
        counts = self.count(slots, positions, radii)
        ends = np.cumsum(counts)
        if len(ends) and ends[-1] > MAX_PAIRS:
            raise RefusedActionError(
                f"this looks at over {MAX_PAIRS:,} neighbours in one tick. Use a smaller radius."
            )
        first = 0
        while first < len(slots) and (done := ends[first] - counts[first]) < ends[-1]:
            # At least one pair: no batch is empty.
            least = int(np.searchsorted(ends, done, side="right")) + 1
            part = slice(first, max(int(np.searchsorted(ends, done + _PAIRS_PER_BATCH)), least))
            starts = np.concatenate([[0], ends[part] - done])
            found = self._search(_LIST, slots[part], positions[part], radii[part], starts)
            yield np.repeat(np.arange(part.start, part.stop), counts[part]), found
            first = part.stop

    def _search(
        self, mode: int, slots: Ints, positions: Floats, radii: Floats, starts: Ints | None = None
    ) -> Ints:
        """Runs one query for each position and radius. `mode` selects what the kernel returns."""
        starts = np.arange(len(slots) + 1) if starts is None else starts
        queries = np.column_stack([positions, _squared_limits(radii)])
        return _run_queries(self.tree, mode, np.array(slots, np.int64), queries, starts.astype(np.int64))

    @cached_property
    def tree(self) -> KdTree:
        return build_kd_tree(self.members, self._positions)


def _squared_limits(radii: Floats) -> Floats:
    """Returns the largest square whose root is within each radius, since sqrt(3) ** 2 is a little below 3."""
    if len(radii) > 1 and (radii == radii[0]).all():
        return np.broadcast_to(_squared_limits(radii[:1]), len(radii))
    squares = radii * radii
    above = np.nextafter(squares, np.inf)
    return np.where(radii < 0, -1.0, np.where(np.sqrt(above) <= radii, above, squares))


@jit.kernel(parallel=True)
def _run_queries(tree: KdTree, mode: int, slots: Ints, queries: Floats, starts: Ints) -> Ints:
    """Runs queries of (x, y, z, radius squared). Query i writes to the result's `starts[i]:starts[i + 1]`."""
    results = np.empty(starts[-1], np.int64)
    for block in jit.prange((len(slots) + jit.BLOCK - 1) // jit.BLOCK):
        ranges, squares = np.empty((MAX_DEPTH, 2), np.int64), np.empty(MAX_DEPTH)
        for entry in range(block * jit.BLOCK, min((block + 1) * jit.BLOCK, len(slots))):
            result = results[starts[entry] : starts[entry + 1]]
            _run_query(tree, mode, slots[entry], queries[entry], ranges, squares, result)
            if mode == _LIST:
                # A sum must not depend on the tree's shape, which far-away members change.
                _shell_sort(result)
    return results


@jit.helper
def _run_query(
    tree: KdTree, mode: int, slot: int, query: Floats, ranges: Ints, squares: Floats, result: Ints
) -> None:
    """Writes one query's result. `ranges` is the stack, and `squares` the least squared distance to each."""
    x, y, z, limit = query[0], query[1], query[2], query[3]
    points, members = tree.points, tree.members
    count, nearest, pending = 0, NONE, 1
    ranges[0, 0], ranges[0, 1], squares[0] = 0, len(points), 0.0
    while pending:
        pending -= 1
        first, stop = ranges[pending, 0], ranges[pending, 1]
        if squares[pending] > limit:
            continue
        if stop - first > LEAF_SIZE:
            middle = (first + stop) // 2
            beyond = query[tree.axes[middle]] - tree.splits[middle]
            near, far = (pending + 1, pending) if beyond < 0 else (pending, pending + 1)
            # The near side comes off the stack first.
            ranges[near, 0], ranges[near, 1], ranges[far, 0], ranges[far, 1] = first, middle, middle, stop
            squares[pending + 1], squares[pending] = squares[pending], max(squares[pending], beyond * beyond)
            pending += 2
            continue
        for point in range(first, stop):
            square = (points[point, 0] - x) ** 2 + (points[point, 1] - y) ** 2 + (points[point, 2] - z) ** 2
            if square <= limit and members[point] != slot:
                if mode == _LIST:
                    result[count] = members[point]
                elif mode == _NEAREST and (square < limit or nearest == NONE or members[point] < nearest):
                    nearest, limit = members[point], square
                count += 1
    if mode != _LIST:
        result[0] = nearest if mode == _NEAREST else count


@jit.helper
def _shell_sort(values: Ints) -> None:
    """Sorts in place without allocating, which a kernel's helper may not do."""
    gap = 1
    while gap < len(values) // 6:
        gap = 3 * gap + 1
    while gap:
        for entry in range(gap, len(values)):
            value, index = values[entry], entry
            while index >= gap and values[index - gap] > value:
                values[index], index = values[index - gap], index - gap
            values[index] = value
        gap //= 3
