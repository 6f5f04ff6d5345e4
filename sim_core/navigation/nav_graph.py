"""The places where a body can stand, and the straight steps between them.

Each floor of each leaf of the quadtree is a node. One near a wall moves to the roomiest spot in its square,
and clearances are measured against the walls themselves: a door is found however it lies to the squares.
"""

import math
from typing import NamedTuple

import numpy as np

from ..base import jit
from ..base.arrays import Floats, Ints, repeated
from ..base.vectors import lengths
from ..environment.geometry.walls import NO_SEGMENTS, Walls, gap_along, gap_to, index_walls, list_near
from ..environment.ground.surfaces import ASIDE_X, ASIDE_Y, MOST_FLOORS, Surfaces, floors_at
from ..environment.ground.terrain import Terrain
from .cost_areas import Patch, costs_at
from .quadtree import LEAF, Quadtree, build_quadtree, leaves_round

# Times the finest side.
_LEAST_ROOM, _WIDEST_BODY, _CRAMPED, _KERB = 0.7, 1.2, 2.4, 1.5
LOOK_AHEAD = 10.0
_HALVINGS = 4


class Graph(NamedTuple):
    # The quadtree's own two: a parallel kernel takes no tuple inside a tuple.
    children: Ints
    squares: Floats
    finest: float
    first_node: Ints  # of each cell, and one more
    places: Floats  # nodes x 3
    sides: Floats  # of each node's square
    costs: Floats
    uniform: Floats  # metres round each node within which the cost is the same
    first_step: Ints  # of each node, and one more
    steps: Ints  # the node that each leads to


class Room(NamedTuple):
    """Metres to the nearest wall, as far as it matters."""

    nodes: Floats
    steps: Floats


def build_graph(
    walls: Walls, movers: Floats, patches: list[Patch], floor: Terrain | float, finest: float
) -> tuple[Graph, Room]:
    """`movers` holds segments that are only there at times. `floor` may be the height of an endless one."""
    borders = np.concatenate([NO_SEGMENTS[:, :4], *(patch.outline for patch in patches)])
    borders = np.hstack([borders, np.tile([0, -np.inf, np.inf], (len(borders), 1))])
    sides = np.repeat([finest, 2 * finest], [len(walls.segments) + len(movers), len(borders)])
    tree = build_quadtree(np.concatenate([walls.segments, movers, borders]), sides)
    cells, places, room = _nodes(tree, walls, floor, finest)
    first_node = np.searchsorted(cells, np.arange(len(tree.children) + 1))
    sides = tree.squares[cells, 2]

    starts, ends = _neighbours(tree, cells, first_node)
    if isinstance(floor, Terrain):
        reached = floor.heights_after(places[starts], places[ends, :2] - places[starts, :2])
        is_level = np.abs(reached - places[ends, 2]) <= floor.surfaces.step
        starts, ends = starts[is_level], ends[is_level]
    gaps = _gaps_along(walls, places, room, starts, ends, _WIDEST_BODY * finest)
    fits = gaps >= _LEAST_ROOM * finest
    starts, ends = np.concatenate([starts[fits], ends[fits]]), np.concatenate([ends[fits], starts[fits]])
    order = np.argsort(starts, kind="stable")
    first_step = np.searchsorted(starts[order], np.arange(len(places) + 1))

    costs, uniform = np.ones(len(places)), np.full(len(places), np.inf)
    if patches:
        # A body's width from a costly area is still costly, or people would walk along its very edge.
        kerb = _KERB * finest * np.array([[1, 0, 0], [0, 1, 0], [-1, 0, 0], [0, -1, 0]])
        costs = np.max([costs_at(patches, places + shift) for shift in kerb], axis=0)
        uniform = np.maximum(
            _gaps_at(index_walls(borders, walls.reach), places, sides) - _KERB * finest, 0.6 * sides
        )
    graph = Graph(
        *tree, finest, first_node, places, sides, costs, uniform, first_step, ends[order].astype(np.int32)
    )
    return graph, Room(room, np.tile(gaps[fits], 2)[order])


def room_among(graph: Graph, walls: Walls) -> Room:
    """What other walls leave, such as closed doors."""
    starts, nodes = repeated(np.diff(graph.first_step))[0], _gaps_at(walls, graph.places, graph.sides)
    ends = graph.steps.astype(np.int64)
    return Room(nodes, _gaps_along(walls, graph.places, nodes, starts, ends, _WIDEST_BODY * graph.finest))


def _nodes(
    tree: Quadtree, walls: Walls, floor: Terrain | float, finest: float
) -> tuple[Ints, Floats, Floats]:
    """Each one's cell, place and room."""
    cells = np.flatnonzero(tree.children == LEAF)
    if isinstance(floor, Terrain):
        counts = _floors_of(floor.surfaces, tree.squares[cells], np.zeros(0))
        heights = np.empty(counts.sum())
        _floors_of(floor.surfaces, tree.squares[cells], heights)
        cells = np.repeat(cells, counts)
    else:
        heights = np.full(len(cells), floor)
    middles = np.column_stack([tree.squares[cells, :2], heights])
    places, sides = middles.copy(), tree.squares[cells, 2]
    room = _settle(walls, places, sides, _CRAMPED * finest)
    kept = room >= _LEAST_ROOM * finest
    if isinstance(floor, Terrain):
        places[kept, 2] = floor.heights_after(middles[kept], (places - middles)[kept, :2])
    return cells[kept], places[kept], room[kept]


def _neighbours(tree: Quadtree, cells: Ints, first_node: Ints) -> tuple[Ints, Ints]:
    """Each pair of nodes whose squares touch, once."""
    around = np.sort(leaves_round(tree, cells), axis=1)
    own, other = tree.squares[cells, 2, None], tree.squares[around, 2]
    is_new = (other > own) | ((other == own) & (around > cells[:, None]))
    is_new[:, 1:] &= around[:, 1:] != around[:, :-1]
    starts, others = np.nonzero(is_new)[0], around[is_new]
    pair, floor = repeated(first_node[others + 1] - first_node[others])
    return starts[pair], first_node[others[pair]] + floor


def _gaps_at(walls: Walls, places: Floats, sides: Floats) -> Floats:
    return _settle(walls, places, sides, -math.inf)


@jit.kernel()
def _floors_of(surfaces: Surfaces, squares: Floats, heights: Floats) -> Ints:
    """How many floors each square has. Fills `heights` with them, unless it is empty."""
    counts, floors, found = np.zeros(len(squares), np.int64), np.empty(MOST_FLOORS), np.empty(3 * MOST_FLOORS)
    total, apart = 0, surfaces.step + 4 * surfaces.detail * surfaces.steepest
    for row in range(len(squares)):
        for share in (0.0, 1.0, -1.0):
            x = squares[row, 0] + share * ASIDE_X * surfaces.detail
            y = squares[row, 1] + share * ASIDE_Y * surfaces.detail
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
def _settle(walls: Walls, places: Floats, sides: Floats, cramped: float) -> Floats:
    """The room at each place. One that has less than `cramped` metres is moved uphill, within its square."""
    room, near = np.empty(len(places)), np.empty(walls.most_listed, np.int64)
    for node in range(len(places)):
        middle_x, middle_y, side = places[node, 0], places[node, 1], sides[node]
        count = list_near(walls, middle_x, middle_y, places[node, 2], near)
        # Beyond the walls' reach, a square's own size says that nothing is near.
        best = _least_gap(walls.segments, near[:count], middle_x, middle_y, max(walls.reach, side))
        if 0 < best < cramped:
            close = 0
            for entry in range(count):
                near[close] = near[entry]
                close += int(gap_to(walls.segments, near[entry], middle_x, middle_y) < best + 1.5 * side)
            for halving in range(_HALVINGS):
                from_x, from_y, stride = places[node, 0], places[node, 1], side / 2 ** (halving + 2)
                for way in range(9):
                    x, y = from_x + (way % 3 - 1) * stride, from_y + (way // 3 - 1) * stride
                    gap = _least_gap(walls.segments, near[:close], x, y, walls.reach)
                    if gap > best + 1e-9:
                        places[node, 0], places[node, 1], best = x, y, gap
        room[node] = best
    return room


@jit.helper
def _least_gap(segments: Floats, near: Ints, x: float, y: float, most: float) -> float:
    for wall in near:
        most = min(most, gap_to(segments, wall, x, y))
    return most


def _gaps_along(
    walls: Walls, places: Floats, room: Floats, starts: Ints, ends: Ints, enough: float
) -> Floats:
    length = lengths(places[ends] - places[starts])
    gaps = np.full(len(starts), enough)
    doubtful = np.flatnonzero((room[starts] + room[ends] - length < 2 * enough) & (length < walls.reach))
    gaps[doubtful] = _measure_steps(walls, places, starts[doubtful], ends[doubtful])
    return gaps


@jit.kernel()
def _measure_steps(walls: Walls, places: Floats, starts: Ints, ends: Ints) -> Floats:
    gaps, near = np.full(len(starts), walls.reach), np.empty(walls.most_listed, np.int64)
    for step in range(len(starts)):
        start, end = places[starts[step]], places[ends[step]]
        for wall in near[: list_near(walls, start[0], start[1], (start[2] + end[2]) / 2, near)]:
            gap = gap_along(walls.segments, wall, start[0], start[1], end[0] - start[0], end[1] - start[1])
            gaps[step] = min(gaps[step], gap)
    return gaps
