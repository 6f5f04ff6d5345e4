"""Finds the k nearest members of a group, and the sums over them that flocking needs.

The cost does not grow as the members bunch together.
"""

import math
from typing import NamedTuple

import numpy as np

from ..base import jit
from ..base.arrays import Floats, Ints
from ..base.columns import NONE
from . import shortlist
from .bvh import add_scaled, vector_at
from .kd_tree import LEAF_SIZE, MAX_DEPTH, KdTree, subtree_bounds
from .radius_search import RadiusSearch

MAX_K = 32
_MIN_SEPARATION = 0.01  # metres: a neighbour who is any nearer pushes no harder
_MAX_BATCH, _MIN_BATCH = 32, 4  # queries that share a shortlist
_BATCHES_PER_BLOCK = 16
_RANGE_MARGIN = 1.25  # times the distance within which the batch before found its neighbours


class ViewCones(NamedTuple):
    forward: Floats  # unit vectors
    cosines: Floats  # of each cone's half angle


class NearestNeighbours(NamedTuple):
    slots: Ints  # queries x the largest k, the nearest first; NONE where there are fewer
    coincident: Ints  # how many neighbours are at the very same position, and so give no direction
    separation: Floats  # the sum of the vectors from the neighbours, each over its squared length
    cohesion: Floats  # the vector to their centre
    alignment: Floats  # their mean velocity, minus the querying agent's


class _Queries(NamedTuple):
    slots: Ints
    positions: Floats
    k: Floats
    radii: Floats
    cones: Floats  # n x 4; empty for none


def k_nearest(
    group: RadiusSearch,
    query_slots: Ints,
    positions: Floats,
    k: Floats | int,
    radii: Floats | float,
    velocities: Floats,
    cones: ViewCones | None = None,
) -> NearestNeighbours:
    """Finds the `k` nearest other members within each radius and cone. `velocities` are by slot."""
    count, tree = len(query_slots), group.tree
    queries = _Queries(
        np.array(query_slots, np.int64),
        np.ascontiguousarray(positions),
        np.full(count, k, np.float64).round().clip(0, MAX_K),
        np.full(count, radii, np.float64),
        np.column_stack(cones) if cones else np.zeros((0, 4)),
    )
    found = NearestNeighbours(
        np.empty((count, int(queries.k.max(initial=1))), np.int32),
        np.empty(count, np.int32),
        *(np.empty((count, 3)) for _ in range(3)),
    )
    _run_queries(tree, velocities, *_batch_queries(tree, query_slots, len(velocities)), queries, found)
    return found


def _batch_queries(tree: KdTree, query_slots: Ints, slot_count: int) -> tuple[Ints, Ints]:
    """Returns an order of the queries, and where its batches start. Each small subtree is a batch."""
    query_of = np.full(slot_count, NONE)
    query_of[query_slots] = np.arange(len(query_slots))
    order, starts = query_of.take(tree.members), subtree_bounds(len(tree.members), _MAX_BATCH)
    if len(order) == len(query_slots) and order.min(initial=0) != NONE:
        return order, starts
    points, is_left = np.flatnonzero(order != NONE), np.ones(len(query_slots), bool)
    is_left[order[points]] = False
    alone = np.arange(len(points), len(query_slots)) + 1
    order = np.concatenate([order[points], np.flatnonzero(is_left)])
    return order, np.concatenate([np.searchsorted(points, starts), alone])


@jit.kernel(parallel=True)
def _run_queries(
    tree: KdTree, velocities: Floats, order: Ints, starts: Ints, queries: _Queries, results: NearestNeighbours
) -> None:
    batches = len(starts) - 1
    for block in jit.prange((batches + _BATCHES_PER_BLOCK - 1) // _BATCHES_PER_BLOCK):
        scratch = _Scratch(
            np.empty((MAX_DEPTH, 2), np.int64),
            np.empty(MAX_DEPTH),
            np.empty(MAX_K + 1, np.uint32),
            np.empty(MAX_K + 1),
            np.empty(shortlist.OFFSETS_SIZE, np.float32),
            np.empty(shortlist.IDS_SIZE, np.int32),
            np.empty(shortlist.BOX_SIZE),
        )
        search_range = 0.0
        for number in range(block * _BATCHES_PER_BLOCK, min((block + 1) * _BATCHES_PER_BLOCK, batches)):
            batch = order[starts[number] : starts[number + 1]]
            search_range = _run_batch(tree, velocities, batch, search_range, queries, results, scratch)


class _Scratch(NamedTuple):
    ranges: Ints  # the stack of the tree's ranges that are still to visit
    range_squares: Floats  # the least squared distance to each of those
    found: Ints  # points, the nearest first
    squares: Floats  # their squared distances
    offsets: Floats  # these three hold the shortlist
    ids: Ints
    box: Floats


@jit.large_helper
def _run_batch(
    tree: KdTree,
    velocities: Floats,
    batch: Ints,
    search_range: float,
    queries: _Queries,
    results: NearestNeighbours,
    scratch: _Scratch,
) -> float:
    """Answers a batch, given a guess at how far its neighbours are. Returns the guess for the next batch."""
    listed, wants_list, total = 0, len(batch) >= _MIN_BATCH and not len(queries.cones), 0.0
    for index in range(len(batch)):
        query = np.uint32(batch[index])
        slot, origin, k = queries.slots[query], queries.positions[query], int(queries.k[query])
        if wants_list and search_range > 0:
            shortlist.fit_box(queries.positions, batch, search_range, scratch.box)
            listed = shortlist.collect(tree, scratch.box, scratch.ranges, scratch.offsets, scratch.ids)
            wants_list = False
        radius, count = queries.radii[query], k
        if not listed or not shortlist.try_pick(
            scratch.offsets, scratch.ids, listed, scratch.box, slot, origin, radius, scratch.found[:k]
        ):
            count = _search_tree(tree, queries, query, scratch)
        farthest = _write_result(tree, velocities, slot, origin, scratch.found[:count], results, query)
        search_range, total = search_range if search_range > 0 else _RANGE_MARGIN * farthest, total + farthest
    return _RANGE_MARGIN * total / len(batch) if len(batch) else search_range


@jit.large_helper
def _search_tree(tree: KdTree, queries: _Queries, query: np.uint32, scratch: _Scratch) -> int:
    """Fills `scratch.found` with one query's nearest points, and returns their count."""
    points, origin, k = tree.points, queries.positions[query], int(queries.k[query])
    ranges, range_squares = scratch.ranges, scratch.range_squares
    found, squares = scratch.found, scratch.squares
    limit = queries.radii[query] ** 2 * (1 + 1e-15) + 1e-300
    count, pending = 0, 1 if k and queries.radii[query] >= 0 else 0
    ranges[0, 0], ranges[0, 1], range_squares[0] = 0, len(points), 0.0
    while pending:
        pending -= 1
        first, stop, range_square = ranges[pending, 0], ranges[pending, 1], range_squares[pending]
        if range_square >= limit:
            continue
        while stop - first > LEAF_SIZE:
            middle = (first + stop) >> 1
            beyond = origin[tree.axes[middle]] - tree.splits[middle]
            range_squares[pending] = max(range_square, beyond * beyond)
            ranges[pending, 0], first = (middle, first) if beyond < 0 else (first, middle)
            ranges[pending, 1], stop = (stop, middle) if beyond < 0 else (middle, stop)
            pending += 1
        for point in range(first, stop):
            at = np.uint32(point)
            x, y, z = points[at, 0] - origin[0], points[at, 1] - origin[1], points[at, 2] - origin[2]
            square = x * x + y * y + z * z
            if square >= limit or tree.members[at] == queries.slots[query]:
                continue
            if len(queries.cones):
                cone = queries.cones[query]
                if cone[3] > -1 and x * cone[0] + y * cone[1] + z * cone[2] < cone[3] * math.sqrt(square):
                    continue
            rank = count
            while rank > 0 and squares[rank - 1] > square:
                found[rank], squares[rank] = found[rank - 1], squares[rank - 1]
                rank -= 1
            found[rank], squares[rank], count = at, square, min(count + 1, k)
            limit = squares[count - 1] if count == k else limit
    return count


@jit.helper
def _write_result(
    tree: KdTree,
    velocities: Floats,
    slot: int,
    origin: Floats,
    found: Ints,
    results: NearestNeighbours,
    query: np.uint32,
) -> float:
    """Writes one query's neighbours and flocking sums to `results`. Returns the distance to the farthest."""
    away = towards = velocity = (0.0, 0.0, 0.0)
    coincident, square = 0, 0.0
    for rank in range(len(found)):
        point, member = tree.points[found[rank]], np.uint32(tree.members[found[rank]])
        vector = point[0] - origin[0], point[1] - origin[1], point[2] - origin[2]
        square = vector[0] ** 2 + vector[1] ** 2 + vector[2] ** 2
        push = square
        if square < _MIN_SEPARATION**2:
            coincident, push = coincident + int(square == 0), max(_MIN_SEPARATION * math.sqrt(square), 1e-100)
        away, towards = add_scaled(away, vector, -1 / push), add_scaled(towards, vector, 1.0)
        velocity = add_scaled(velocity, vector_at(velocities[member], 0), 1.0)
        results.slots[query, rank] = member
    for rank in range(len(found), results.slots.shape[1]):
        results.slots[query, rank] = NONE
    results.coincident[query], weight = coincident, 1 / max(len(found), 1)
    for axis in range(3):
        results.separation[query, axis], results.cohesion[query, axis] = away[axis], towards[axis] * weight
        own_velocity = velocities[slot, axis] * min(len(found), 1)
        results.alignment[query, axis] = velocity[axis] * weight - own_velocity
    return math.sqrt(square)
