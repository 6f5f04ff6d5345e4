"""Finds a path between any two points with A*.

A route field serves all who are bound for one target. A path serves one agent, so nothing need be
prepared or kept, however many points there are to go to. It is stored as its next few corners.
"""

import heapq
from typing import NamedTuple

import numpy as np

from ..base import jit
from ..base.arrays import Bools, Floats, Ints
from ..base.plane_geometry import norm
from ..environment.geometry.walls import Walls
from .nav_graph import NavGraph
from .quadtree import Quadtree, leaf_at
from .route_field import MIN_CLEARANCE, PREFERRED_CLEARANCE
from .wall_probes import clearance_at, is_line_clear

_GREED = 1.25  # the weight of the estimate: a path may be longer by this factor, and is found far sooner
_WALL_PENALTY = 4.0  # metres added for each metre that touches a wall
MAX_RISE, _MAX_BULGE = 1.0, 0.25  # metres: of a straight leg, and of the ground above or below it
_COST_STRIDE = 0.5  # metres between the points at which a leg's cost is looked up


class PathMap(NamedTuple):
    """What a search needs besides the graph, for bodies of one width."""

    radius: float
    least_cost: float
    has_costs: bool
    clearance: Floats  # of each node
    fits: Bools  # of each edge
    is_open: Bools  # of each edge: it fits, and no shut door or resting obstacle is on it
    # By node, for the search under way. The rest of a node counts only if it has that search's stamp.
    stamp: Ints
    cost: Floats
    parent: Ints


class Paths(NamedTuple):
    corners: Floats  # n x some x 3
    corner_count: Ints  # 0 where there is no path
    beyond: Floats  # metres that are left after the last of the corners
    is_blocked: Bools  # the corners end at a shut door


def walked_lengths(paths: Paths, starts: Floats) -> Floats:
    """Returns the metres of each path from its start; infinite where there is none."""
    legs = np.diff(paths.corners, axis=1, prepend=starts[:, None])
    is_used = np.arange(legs.shape[1]) < paths.corner_count[:, None]
    walked = (np.hypot(legs[..., 0], legs[..., 1]) * is_used).sum(axis=1)
    return np.where(paths.corner_count > 0, walked + paths.beyond, np.inf)


@jit.kernel()
def label_regions(first_edge: Ints, edge_ends: Ints, fits: Bools) -> Ints:
    """Returns for each node the lowest node that it is joined to by the edges that `fits` allows."""
    region, waiting = np.full(len(first_edge) - 1, -1, np.int64), np.empty(len(first_edge), np.int64)
    for start in range(len(region)):
        waiting[0], count = start, int(region[start] < 0)
        while count:
            count -= 1
            node = waiting[count]
            region[node] = start
            for edge in range(first_edge[node], first_edge[node + 1]):
                if fits[edge] and region[edge_ends[edge]] < 0:
                    region[edge_ends[edge]], waiting[count] = start, edge_ends[edge]
                    count += 1
    return region


@jit.kernel()
def search_paths(
    graph: NavGraph, area: PathMap, walls: Walls, ends: Floats, nodes: Ints, are_open: Bools, paths: Paths
) -> None:
    """Fills `paths`. `ends` (n x 2 x 3) and `nodes` (n x 2) are where each starts and ends, in one region.

    `are_open` tells which have a way that passes no shut door.
    """
    near = np.empty(walls.max_gathered, np.int64)
    points = np.empty((len(graph.positions) + 2, 5))  # rows of (x, y, z, clearance, cost)
    for row in range(len(ends)):
        first, last, count, stop = nodes[row, 0], nodes[row, 1], 2, 1
        for side in range(2):
            _load_end(graph, area, walls, near, ends[row, side], nodes[row, side], points[side])
        is_level = abs(points[0, 2] - points[1, 2]) < _MAX_BULGE
        if not (is_level and are_open[row] and _is_straight(graph, area, walls, near, points, 0, 1)):
            # The search runs backwards, so that each node's parent is the next on the path.
            area.stamp[-1] += 2
            seen = area.stamp[-1]  # one more marks a node that is done
            area.stamp[last], area.cost[last], area.parent[last] = seen, 0.0, last
            usable, heap = area.is_open if are_open[row] else area.fits, [(0.0, last)]
            while area.stamp[first] <= seen:
                node = heapq.heappop(heap)[1]
                stop_edge = graph.first_edge[node + 1] if area.stamp[node] == seen else 0
                area.stamp[node] = seen + 1
                for edge in range(graph.first_edge[node], stop_edge):
                    other = int(np.int64(graph.edge_ends[edge]))  # the heap takes only 64-bit nodes
                    if usable[edge] and area.stamp[other] <= seen and _relax(graph, area, node, other):
                        heapq.heappush(heap, (area.cost[other] + _estimate(graph, area, other, first), other))
            count, stop = _load_nodes(graph, area, first, points)
            _load_end(graph, area, walls, near, ends[row, 1], last, points[count - 1])
        index = 0
        while index < stop and paths.corner_count[row] < paths.corners.shape[1]:
            index = _next_corner(graph, area, walls, near, points, index, stop)
            for axis in range(3):
                paths.corners[row, paths.corner_count[row], axis] = points[index, axis]
            paths.corner_count[row] += 1
        paths.is_blocked[row] = index == stop < count - 1
        for later in range(index + 1, count):
            dx, dy = points[later, 0] - points[later - 1, 0], points[later, 1] - points[later - 1, 1]
            paths.beyond[row] += norm(dx, dy)


@jit.helper
def _relax(graph: NavGraph, area: PathMap, node: int, other: int) -> bool:
    """Makes a node the parent of another if that is its cheapest way so far, and returns whether it is."""
    dx = graph.positions[other, 0] - graph.positions[node, 0]
    stride = norm(dx, graph.positions[other, 1] - graph.positions[node, 1])
    shortfall = min(max(PREFERRED_CLEARANCE - area.clearance[other] / area.radius, 0.0), 1.0)
    cost = area.cost[node] + stride * (graph.costs[node] + graph.costs[other]) / 2
    cost += _WALL_PENALTY * shortfall * shortfall * min(stride, graph.sides[other])
    if area.stamp[other] == area.stamp[-1] and cost >= area.cost[other]:
        return False
    area.stamp[other], area.cost[other], area.parent[other] = area.stamp[-1], cost, node
    return True


@jit.helper
def _estimate(graph: NavGraph, area: PathMap, node: int, end: int) -> float:
    at = graph.positions
    metres = norm(at[node, 0] - at[end, 0], at[node, 1] - at[end, 1]) + abs(at[node, 2] - at[end, 2])
    return _GREED * area.least_cost * metres


@jit.large_helper
def _load_end(
    graph: NavGraph, area: PathMap, walls: Walls, near: Ints, end: Floats, node: int, point: Floats
) -> None:
    point[0], point[1], point[2], point[4] = end[0], end[1], end[2], graph.costs[node]
    point[3] = clearance_at(walls, near, (end[0], end[1], end[2]), MIN_CLEARANCE * area.radius)


@jit.large_helper
def _load_nodes(graph: NavGraph, area: PathMap, node: int, points: Floats) -> tuple[int, int]:
    """Lists a node and its ancestors from the second of the points on, and leaves one more for the end.

    Returns the count of points, and the index of the last one before any shut door.
    """
    index, stop = 0, len(points)
    while True:
        index += 1
        for axis in range(3):
            points[index, axis] = graph.positions[node, axis]
        points[index, 3], points[index, 4] = area.clearance[node], graph.costs[node]
        if area.parent[node] == node:
            return index + 2, min(stop, index + 1)
        for edge in range(graph.first_edge[node], graph.first_edge[node + 1]):
            if graph.edge_ends[edge] == area.parent[node] and not area.is_open[edge]:
                stop = min(stop, index)
        node = area.parent[node]


@jit.large_helper
def _next_corner(
    graph: NavGraph, area: PathMap, walls: Walls, near: Ints, points: Floats, start: int, stop: int
) -> int:
    """Returns a far point, up to `stop`, to which a straight leg leads from the one at `start`."""
    reached, missed, stride = start + 1, stop + 1, 4
    while reached + 1 < missed:
        tried = min(reached + stride, stop) if missed > stop else (reached + missed) // 2
        if _is_straight(graph, area, walls, near, points, start, tried):
            reached, stride = tried, 4 * stride
        else:
            missed = tried
    return reached


@jit.large_helper
def _is_straight(
    graph: NavGraph, area: PathMap, walls: Walls, near: Ints, points: Floats, start: int, end: int
) -> bool:
    """Returns whether a leg between two points keeps to their floor and their cost, and clear of walls."""
    x, y, z = points[start, 0], points[start, 1], points[start, 2]
    dx, dy, rise = points[end, 0] - x, points[end, 1] - y, points[end, 2] - z
    if abs(rise) > MAX_RISE:
        return False
    length, dearest = max(norm(dx, dy), 1e-9), max(points[start, 4], points[end, 4])
    for index in range(start + 1, end):
        share = ((points[index, 0] - x) * dx + (points[index, 1] - y) * dy) / (length * length)
        if abs(z + share * rise - points[index, 2]) > _MAX_BULGE:
            return False
        dearest = min(dearest, points[index, 4])
    dearest = area.least_cost if end == start + 1 else dearest
    tree, strides = Quadtree(graph.children, graph.squares), int(length / _COST_STRIDE) * area.has_costs
    for stride in range(1, strides):
        cell = leaf_at(tree, x + dx * stride / strides, y + dy * stride / strides)
        for node in range(graph.first_node[cell], graph.first_node[cell + 1]):
            if graph.costs[node] > dearest:
                return False
    clearance = min(MIN_CLEARANCE * area.radius, min(points[start, 3], points[end, 3]))
    return is_line_clear(walls, near, (x, y, z), (dx, dy, rise), 0.98 * clearance)
