"""The navigation graph: nodes where a body can stand, and straight edges between them.

Each floor of each leaf of the quadtree is a node. A node near a wall moves to the spot of most clearance in
its square. Clearances are measured against the walls themselves, so a door is found however it lies to the
squares.
"""

import math
from typing import NamedTuple

import numpy as np

from ..base import jit
from ..base.arrays import Floats, Ints, repeat_indices
from ..base.vectors import xy_lengths
from ..environment.geometry.walls import Walls, gap_to_wall, gather_walls, index_walls, least_gap_along
from ..environment.ground.surfaces import ASIDE_X, ASIDE_Y, MAX_FLOORS, Surfaces, floors_at
from ..environment.ground.terrain import Terrain
from .cost_areas import CostArea, costs_at
from .quadtree import LEAF, Quadtree, build_quadtree, neighbouring_leaves

# These are in cell sizes.
_MIN_CLEARANCE, _MAX_BODY_RADIUS, _CRAMPED, _KERB = 0.7, 1.2, 2.4, 1.5
LOOK_AHEAD = 10.0
_CLIMB_STEPS = 4


class NavGraph(NamedTuple):
    # The quadtree's two fields, since a parallel kernel takes no tuple inside a tuple.
    children: Ints
    squares: Floats
    cell_size: float  # the side of the smallest squares, in metres
    first_node: Ints  # of each cell, and then the count of nodes
    positions: Floats  # nodes x 3
    sides: Floats  # of each node's square
    costs: Floats
    uniform_radius: Floats  # metres round each node within which the cost is the same
    first_edge: Ints  # of each node, and then the count of edges
    edge_ends: Ints  # the node that each edge leads to


class Clearance(NamedTuple):
    """Metres from each node and each edge to the nearest wall, up to the most that any body needs."""

    nodes: Floats
    edges: Floats


def build_nav_graph(
    walls: Walls, movers: Floats, areas: list[CostArea], floor: Terrain | float, cell_size: float
) -> tuple[NavGraph, Clearance]:
    """Builds the graph. `movers` are walls that come and go. A float `floor` is an endless plane's height."""
    borders = np.concatenate([np.zeros((0, 4)), *(area.outline for area in areas)])
    borders = np.hstack([borders, np.tile([0, -np.inf, np.inf], (len(borders), 1))])
    sides = np.repeat([cell_size, 2 * cell_size], [len(walls.segments) + len(movers), len(borders)])
    tree = build_quadtree(np.concatenate([walls.segments, movers, borders]), sides)
    cells, points, clearance = _place_nodes(tree, walls, floor, cell_size)
    first_node = np.searchsorted(cells, np.arange(len(tree.children) + 1))
    sides = tree.squares[cells, 2]

    starts, ends = _adjacent_nodes(tree, cells, first_node)
    if isinstance(floor, Terrain):
        reached = floor.heights_after(points[starts], points[ends, :2] - points[starts, :2])
        is_level = np.abs(reached - points[ends, 2]) <= floor.surfaces.step
        starts, ends = starts[is_level], ends[is_level]
    gaps = _edge_clearances(walls, points, clearance, starts, ends, _MAX_BODY_RADIUS * cell_size)
    fits = gaps >= _MIN_CLEARANCE * cell_size
    starts, ends = np.concatenate([starts[fits], ends[fits]]), np.concatenate([ends[fits], starts[fits]])
    order = np.argsort(starts, kind="stable")
    first_edge = np.searchsorted(starts[order], np.arange(len(points) + 1))

    costs, uniform = np.ones(len(points)), np.full(len(points), np.inf)
    if areas:
        # A body's width from a costly area is still costly, or people would walk along its very edge.
        kerb = _KERB * cell_size * np.array([[1, 0, 0], [0, 1, 0], [-1, 0, 0], [0, -1, 0]])
        costs = np.max([costs_at(areas, points + shift) for shift in kerb], axis=0)
        to_border = _node_clearances(index_walls(borders, walls.reach), points, sides)
        uniform = np.maximum(to_border - _KERB * cell_size, 0.6 * sides)
    ends = ends[order].astype(np.int32)
    graph = NavGraph(*tree, cell_size, first_node, points, sides, costs, uniform, first_edge, ends)
    return graph, Clearance(clearance, np.tile(gaps[fits], 2)[order])


def clearance_among(graph: NavGraph, walls: Walls) -> Clearance:
    """Returns the graph's clearance from walls that it was not built round, such as closed doors."""
    nodes = _node_clearances(walls, graph.positions, graph.sides)
    starts, ends = repeat_indices(np.diff(graph.first_edge))[0], graph.edge_ends.astype(np.int64)
    enough = _MAX_BODY_RADIUS * graph.cell_size
    return Clearance(nodes, _edge_clearances(walls, graph.positions, nodes, starts, ends, enough))


def _place_nodes(
    tree: Quadtree, walls: Walls, floor: Terrain | float, cell_size: float
) -> tuple[Ints, Floats, Floats]:
    """Returns the quadtree cell, the position and the clearance of every node."""
    cells = np.flatnonzero(tree.children == LEAF)
    if isinstance(floor, Terrain):
        counts = _find_floors(floor.surfaces, tree.squares[cells], np.zeros(0))
        heights = np.empty(counts.sum())
        _find_floors(floor.surfaces, tree.squares[cells], heights)
        cells = np.repeat(cells, counts)
    else:
        heights = np.full(len(cells), floor)
    centers = np.column_stack([tree.squares[cells, :2], heights])
    points, sides = centers.copy(), tree.squares[cells, 2]
    clearance = _move_off_walls(walls, points, sides, _CRAMPED * cell_size)
    kept = clearance >= _MIN_CLEARANCE * cell_size
    if isinstance(floor, Terrain):
        points[kept, 2] = floor.heights_after(centers[kept], (points - centers)[kept, :2])
    return cells[kept], points[kept], clearance[kept]


def _adjacent_nodes(tree: Quadtree, cells: Ints, first_node: Ints) -> tuple[Ints, Ints]:
    """Returns each pair of nodes whose squares touch, once."""
    around = np.sort(neighbouring_leaves(tree, cells), axis=1)
    side, other_side = tree.squares[cells, 2, None], tree.squares[around, 2]
    is_new = (other_side > side) | ((other_side == side) & (around > cells[:, None]))
    is_new[:, 1:] &= around[:, 1:] != around[:, :-1]
    starts, others = np.nonzero(is_new)[0], around[is_new]
    pair, floor = repeat_indices(first_node[others + 1] - first_node[others])
    return starts[pair], first_node[others[pair]] + floor


def _node_clearances(walls: Walls, points: Floats, sides: Floats) -> Floats:
    return _move_off_walls(walls, points, sides, -math.inf)


@jit.kernel()
def _find_floors(surfaces: Surfaces, squares: Floats, heights: Floats) -> Ints:
    """Returns how many floors each square has, and fills `heights` with them unless it is empty."""
    counts, floors, found = np.zeros(len(squares), np.int64), np.empty(MAX_FLOORS), np.empty(3 * MAX_FLOORS)
    total, apart = 0, surfaces.step + 4 * surfaces.detail * surfaces.steepest
    for row in range(len(squares)):
        for shift in (0.0, 1.0, -1.0):
            x = squares[row, 0] + shift * ASIDE_X * surfaces.detail
            y = squares[row, 1] + shift * ASIDE_Y * surfaces.detail
            for floor in range(floors_at(surfaces, x, y, floors)):
                is_new = True
                for known in range(counts[row]):
                    is_new = is_new and abs(found[known] - floors[floor]) > apart
                if is_new:
                    found[counts[row]] = floors[floor]
                    counts[row] += 1
                    if len(heights):
                        heights[total] = floors[floor]
                    total += 1
    return counts


@jit.kernel()
def _move_off_walls(walls: Walls, points: Floats, sides: Floats, cramped: float) -> Floats:
    """Returns each point's clearance. One with less than `cramped` is first moved within its square."""
    clearance, near = np.empty(len(points)), np.empty(walls.max_gathered, np.int64)
    for node in range(len(points)):
        center_x, center_y, side = points[node, 0], points[node, 1], sides[node]
        count = gather_walls(walls, center_x, center_y, points[node, 2], near)
        # Beyond the walls' reach, a square's own size says that nothing is near.
        best = _nearest_wall_gap(walls.segments, near[:count], center_x, center_y, max(walls.reach, side))
        if 0 < best < cramped:
            close = 0
            for entry in range(count):
                near[close] = near[entry]
                close += int(gap_to_wall(walls.segments, near[entry], center_x, center_y) < best + 1.5 * side)
            for halving in range(_CLIMB_STEPS):
                from_x, from_y, stride = points[node, 0], points[node, 1], side / 2 ** (halving + 2)
                for probe in range(9):
                    x, y = from_x + (probe % 3 - 1) * stride, from_y + (probe // 3 - 1) * stride
                    gap = _nearest_wall_gap(walls.segments, near[:close], x, y, walls.reach)
                    if gap > best + 1e-9:
                        points[node, 0], points[node, 1], best = x, y, gap
        clearance[node] = best
    return clearance


@jit.helper
def _nearest_wall_gap(segments: Floats, near: Ints, x: float, y: float, limit: float) -> float:
    for wall in near:
        limit = min(limit, gap_to_wall(segments, wall, x, y))
    return limit


def _edge_clearances(
    walls: Walls, points: Floats, clearance: Floats, starts: Ints, ends: Ints, enough: float
) -> Floats:
    """Returns each edge's clearance. An edge that clearly has `enough` gets that, and is not measured."""
    length = xy_lengths(points[ends] - points[starts])
    gaps = np.full(len(starts), enough)
    may_be_narrow = clearance[starts] + clearance[ends] - length < 2 * enough
    doubtful = np.flatnonzero(may_be_narrow & (length < walls.reach))
    gaps[doubtful] = _measure_edges(walls, points, starts[doubtful], ends[doubtful])
    return gaps


@jit.kernel()
def _measure_edges(walls: Walls, points: Floats, starts: Ints, ends: Ints) -> Floats:
    """Returns the least gap between each edge and the walls, up to the walls' `reach`."""
    gaps, near = np.full(len(starts), walls.reach), np.empty(walls.max_gathered, np.int64)
    for edge in range(len(starts)):
        start, end = points[starts[edge]], points[ends[edge]]
        x, y = start[0], start[1]
        for wall in near[: gather_walls(walls, x, y, (start[2] + end[2]) / 2, near)]:
            gaps[edge] = min(gaps[edge], least_gap_along(walls.segments, wall, x, y, end[0] - x, end[1] - y))
    return gaps
