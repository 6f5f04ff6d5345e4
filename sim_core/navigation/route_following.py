"""Where each agent heads next on a field, and how long the rest of its route will take."""

import math

import numpy as np

from ..base import jit
from ..base.arrays import Bools, Floats, Ints
from ..base.plane_geometry import norm
from ..environment.geometry.walls import Walls, gap_along, gap_to, list_near
from ..spatial.grid import FOUND_SIZE, VELOCITY_X, VELOCITY_Y, Grid, gather
from .nav_graph import LOOK_AHEAD, Graph
from .quadtree import Quadtree, leaf_at
from .route_field import BARRED, HALT, IN_SIGHT, LEAST_COMFORT, ON_THE_WAY, SHORT_OF_AIM, Field

NOWHERE = -1
_HALVINGS = 4  # in the search for the farthest point of a route that is in a clear line
_STRIDING = 1.0  # m/s: any slower, a walker cares less and less about the distance from walls
_GRAZING = 1.25  # radii from a wall
_NEAR_A_WALL = 8.0  # finest sides

_THRONG, _THRONG_REACH = 5, 0.8  # so many people within so many metres move as one
_CRAWL = 0.08  # m/s
_JAM_SIGHT = 60  # metres


@jit.kernel(parallel=True)
def find_nodes(graph: Graph, field: Field, walls: Walls, places: Floats, storey: float) -> Ints:
    """The node from which each place (n x 3) takes its route, or NOWHERE."""
    nodes = np.empty(len(places), np.int64)
    for block in jit.prange((len(places) + jit.BLOCK - 1) // jit.BLOCK):
        near = np.empty(walls.most_listed, np.int64)
        for row in range(block * jit.BLOCK, min((block + 1) * jit.BLOCK, len(places))):
            nodes[row] = _node_at(graph, field, walls, places[row], storey, near)
    return nodes


@jit.routine
def _node_at(graph: Graph, field: Field, walls: Walls, place: Floats, storey: float, near: Ints) -> int:
    x, y, z = place[0], place[1], place[2]
    tree, found, least = Quadtree(graph.children, graph.squares), NOWHERE, math.inf
    # Against a wall, its own square may be too cramped to have a node, or have it on the other side.
    for probe in range(25):
        around = (probe + 12) % 25
        cell = leaf_at(tree, x + (around % 5 - 2) * graph.finest, y + (around // 5 - 2) * graph.finest)
        node, gap = NOWHERE, storey + graph.squares[cell, 2]
        for floor in range(graph.first_node[cell], graph.first_node[cell + 1]):
            if abs(graph.places[floor, 2] - z) < gap:
                node, gap = floor, abs(graph.places[floor, 2] - z)
        if node == NOWHERE or field.room[node] < field.radius:
            continue
        way_x, way_y = graph.places[node, 0] - x, graph.places[node, 1] - y
        if norm(way_x, way_y) >= least:
            continue
        is_open = field.room[node] - norm(way_x, way_y) >= field.radius
        if is_open or is_clear(
            walls, near[: list_near(walls, x, y, z, near)], x, y, way_x, way_y, field.radius
        ):
            found, least = node, norm(way_x, way_y)
            if not probe:
                break
    return found


@jit.routine
def is_clear(walls: Walls, near: Ints, x: float, y: float, way_x: float, way_y: float, room: float) -> bool:
    """Whether a straight way keeps `room` metres from the walls, or comes no nearer than its own ends are."""
    for wall in near:
        gap = gap_to(walls.segments, wall, x, y)
        if gap < norm(way_x, way_y) + room:
            least = min(room, min(gap, gap_to(walls.segments, wall, x + way_x, y + way_y)))
            if gap_along(walls.segments, wall, x, y, way_x, way_y) < max(least - 0.02 * room, 1e-9):
                return False
    return True


@jit.kernel(parallel=True)
def lead(
    graph: Graph, field: Field, walls: Walls, nodes: Ints, places: Floats, speeds: Floats, ways: Floats
) -> None:
    """Turns each straight way to the target into one along the route, and as long as that."""
    for block in jit.prange((len(nodes) + jit.BLOCK - 1) // jit.BLOCK):
        listed = np.empty(walls.most_listed, np.int64)
        for row in range(block * jit.BLOCK, min((block + 1) * jit.BLOCK, len(nodes))):
            _lead_one(graph, field, walls, nodes[row], places[row], speeds[row], ways[row], listed)


@jit.routine
def _lead_one(
    graph: Graph,
    field: Field,
    walls: Walls,
    node: int,
    place: Floats,
    speed: float,
    way: Floats,
    listed: Ints,
) -> None:
    x, y = place[0], place[1]
    anchor = node if field.kind[node] == HALT else field.anchor[node]
    is_in_sight = field.kind[anchor] == IN_SIGHT
    way_x = way[0] if is_in_sight else field.aim[anchor, 0] - x
    way_y = way[1] if is_in_sight else field.aim[anchor, 1] - y
    distance = norm(way_x, way_y)
    length = distance + (field.length[anchor] if field.kind[anchor] == ON_THE_WAY else 0.0)
    # Looking past the corner rounds it off, but must not cut far into a costly area.
    sight = max(LOOK_AHEAD * graph.finest, 2 * graph.sides[anchor])
    sight = min(sight, 3 * graph.uniform[anchor] + graph.finest)
    looks_past = distance < sight and not is_in_sight
    if looks_past or field.room[node] < _NEAR_A_WALL * graph.finest:
        near, beyond = listed[: list_near(walls, x, y, place[2], listed)], 0.0
        if looks_past:
            room = field.radius * (1 + (LEAST_COMFORT - 1) * min(speed / _STRIDING, 1.0))
            beyond = _seen_beyond(field, walls, near, anchor, x, y, sight - distance, room)
            beyond = max(beyond, graph.finest / 2 - distance)
        if beyond > 0:
            way_x, way_y = _along(field, anchor, beyond)
            way_x, way_y = way_x - x, way_y - y
        else:
            way_x, way_y = _past_walls(graph, field, walls, near, node, anchor, x, y, way_x, way_y)
    scale = length / max(norm(way_x, way_y), 1e-9)
    way[0], way[1] = way_x * scale, way_y * scale


@jit.routine
def _seen_beyond(
    field: Field, walls: Walls, near: Ints, anchor: int, x: float, y: float, most: float, room: float
) -> float:
    """How many metres of the route beyond an anchor are in a clear line."""
    seen, tried = 0.0, most
    for halving in range(1, _HALVINGS + 2):
        tried_x, tried_y = _along(field, anchor, tried)
        if is_clear(walls, near, x, y, tried_x - x, tried_y - y, room):
            seen = tried
            if halving == 1:
                break
        tried = seen + most / (1 << halving)
    return seen


@jit.routine
def _past_walls(
    graph: Graph,
    field: Field,
    walls: Walls,
    near: Ints,
    node: int,
    anchor: int,
    x: float,
    y: float,
    way_x: float,
    way_y: float,
) -> tuple[float, float]:
    """What a node sees may be hidden from the edge of its square. There, the way joins the node's line."""
    sight, room = LOOK_AHEAD * graph.finest, _GRAZING * field.radius
    share = min(sight / max(norm(way_x, way_y), 1e-9), 1.0)
    if is_clear(walls, near, x, y, way_x * share, way_y * share, room):
        return way_x, way_y
    to_x, to_y = graph.places[node, 0] - x, graph.places[node, 1] - y
    line_x, line_y = field.aim[anchor, 0] - x - to_x, field.aim[anchor, 1] - y - to_y
    line = max(norm(line_x, line_y), 1e-9)
    line_x, line_y = line_x / line, line_y / line
    seen = min(max(graph.finest / 2 - to_x * line_x - to_y * line_y, 0.0), line)
    most = min(line - seen, sight)
    for halving in range(1, _HALVINGS + 1):
        tried = seen + most / (1 << halving)
        if is_clear(walls, near, x, y, to_x + tried * line_x, to_y + tried * line_y, room):
            seen = tried
    return to_x + seen * line_x, to_y + seen * line_y


@jit.helper
def _along(field: Field, node: int, metres: float) -> tuple[float, float]:
    """The point so far along the route from a node's aim, or where that route stops."""
    while field.kind[node] == ON_THE_WAY:
        following = field.anchor[node]
        leg = field.length[node] - field.length[following]
        if leg > metres:
            x, y, share = field.aim[node, 0], field.aim[node, 1], metres / leg
            return x + (field.aim[following, 0] - x) * share, y + (field.aim[following, 1] - y) * share
        node, metres = following, metres - leg
    return field.aim[node, 0], field.aim[node, 1]


@jit.kernel()
def seconds_left(
    graph: Graph, field: Field, grid: Grid, nodes: Ints, places: Floats, speeds: Floats
) -> Floats:
    """At each one's own speed, and through every throng on the route at that throng's."""
    seconds, near = np.empty(len(nodes)), np.empty(FOUND_SIZE, np.uint32)
    for row in range(len(nodes)):
        node, x, y, z = field.anchor[nodes[row]], places[row, 0], places[row, 1], places[row, 2]
        cost = 0.0 if field.kind[node] == IN_SIGHT else field.cost[node] % SHORT_OF_AIM
        cost += norm(field.aim[node, 0] - x, field.aim[node, 1] - y) * graph.costs[nodes[row]]
        seconds[row] = cost / speeds[row] + (BARRED if field.cost[nodes[row]] >= BARRED else 0.0)
        stride = 1.0
        for _ in range(4 * _JAM_SIGHT):
            way_x, way_y, rise = field.aim[node, 0] - x, field.aim[node, 1] - y, graph.places[node, 2] - z
            leg = norm(way_x, way_y)
            share = min(stride / max(leg, 1e-9), 1.0)
            x, y, z = x + way_x * share, y + way_y * share, z + rise * share
            if leg >= stride:
                seconds[row] += max(1 / _pace_at(grid, x, y, z, near) - 1 / speeds[row], 0.0)
                stride = 1.0
                if norm(x - places[row, 0], y - places[row, 1]) > _JAM_SIGHT:
                    break
            elif field.anchor[node] == node:
                break
            else:
                node, stride = field.anchor[node], stride - leg
    return seconds


@jit.helper
def _pace_at(grid: Grid, x: float, y: float, z: float, near: Ints) -> float:
    count, sum_x, sum_y = gather(grid, x, y, z, _THRONG_REACH, near), 0.0, 0.0
    for slot in near[:count]:
        sum_x, sum_y = sum_x + grid.bodies[slot, VELOCITY_X], sum_y + grid.bodies[slot, VELOCITY_Y]
    return max(norm(sum_x, sum_y) / count, _CRAWL) if count >= _THRONG else math.inf


@jit.kernel()
def are_in_sight(walls: Walls, places: Floats, ways: Floats, room: float) -> Bools:
    seen, near = np.zeros(len(places), np.bool_), np.empty(walls.most_listed, np.int64)
    for row in range(len(places)):
        x, y = places[row, 0], places[row, 1]
        count = list_near(walls, x, y, places[row, 2], near)
        seen[row] = is_clear(walls, near[:count], x, y, ways[row, 0], ways[row, 1], room)
    return seen
