"""Follows a route field: where each agent heads next, and how long the rest of its route will take."""

import math
from typing import TypeAlias

import numpy as np

from ..base import jit
from ..base.arrays import Bools, Floats, Ints
from ..base.plane_geometry import norm
from ..environment.geometry.walls import Walls, gap_to_wall, gather_walls, least_gap_along
from ..spatial.grid import QUERY_BUFFER_SIZE, VELOCITY_X, VELOCITY_Y, Grid, query_grid
from .nav_graph import LOOK_AHEAD, NavGraph
from .quadtree import Quadtree, leaf_at
from .route_field import (
    BLOCKED,
    BLOCKED_COST,
    EN_ROUTE,
    IN_SIGHT,
    LINK,
    MIN_CLEARANCE,
    ROUTE_END_COST,
    RouteField,
)

_Move: TypeAlias = tuple[float, float, float, float]  # from (x, y), by (dx, dy)

NO_NODE = -1
# The columns of a route's next corner: where it is, and a point beyond it.
CORNER_X, CORNER_Y, CORNER_Z, ONWARD_X, ONWARD_Y, CORNER_SIZE = range(6)
_ONWARD = 10.0  # cell sizes
_BESIDE_A_WALL = 3.5  # radii
_STRAIGHT = math.cos(math.radians(5))
_MAX_KINKS = 6  # a route also has slight bends where the graph's squares change in size
_BISECTIONS = 4  # in the search for the farthest point of a route that is in a clear line
_FULL_CLEARANCE_SPEED = 1.0  # m/s: any slower, a walker cares less and less about the distance from walls
_GRAZING = 1.25  # radii from a wall
_NEAR_A_WALL = 8.0  # cell sizes

_JAM_COUNT, _JAM_RADIUS = 5, 0.8  # so many people within so many metres move as one
_MIN_JAM_SPEED = 0.08  # m/s
_JAM_SIGHT = 60  # metres


@jit.kernel(parallel=True)
def find_nodes(graph: NavGraph, field: RouteField, walls: Walls, positions: Floats, max_rise: float) -> Ints:
    """Returns the node from which each position (n x 3) takes its route, or NO_NODE."""
    nodes = np.empty(len(positions), np.int64)
    for block in jit.prange((len(positions) + jit.BLOCK - 1) // jit.BLOCK):
        near = np.empty(walls.max_gathered, np.int64)
        for row in range(block * jit.BLOCK, min((block + 1) * jit.BLOCK, len(positions))):
            nodes[row] = _node_at(graph, field, walls, positions[row], max_rise, near)
    return nodes


@jit.large_helper
def _node_at(
    graph: NavGraph, field: RouteField, walls: Walls, position: Floats, max_rise: float, near: Ints
) -> int:
    """Returns the nearest node that the body fits at and can walk straight to, or NO_NODE."""
    x, y, z = position[0], position[1], position[2]
    tree, found, least = Quadtree(graph.children, graph.squares), NO_NODE, math.inf
    # Against a wall, its own square may be too cramped to have a node, or have it on the other side.
    for probe in range(25):
        around = (probe + 12) % 25
        cell = leaf_at(tree, x + (around % 5 - 2) * graph.cell_size, y + (around // 5 - 2) * graph.cell_size)
        node, gap = NO_NODE, max_rise + graph.squares[cell, 2]
        for floor in range(graph.first_node[cell], graph.first_node[cell + 1]):
            if abs(graph.positions[floor, 2] - z) < gap:
                node, gap = floor, abs(graph.positions[floor, 2] - z)
        if node == NO_NODE or field.clearance[node] < field.radius:
            continue
        dx, dy = graph.positions[node, 0] - x, graph.positions[node, 1] - y
        if norm(dx, dy) >= least:
            continue
        radius = field.radius
        is_open = field.clearance[node] - norm(dx, dy) >= radius
        if is_open or is_clear(walls, near[: gather_walls(walls, x, y, z, near)], x, y, dx, dy, radius):
            found, least = node, norm(dx, dy)
            if not probe:
                break
    return found


@jit.large_helper
def is_clear(walls: Walls, near: Ints, x: float, y: float, dx: float, dy: float, clearance: float) -> bool:
    """Returns whether a straight move keeps `clearance` from walls, or gets no nearer than its ends are."""
    for wall in near:
        gap = gap_to_wall(walls.segments, wall, x, y)
        if gap < norm(dx, dy) + clearance:
            least = min(clearance, min(gap, gap_to_wall(walls.segments, wall, x + dx, y + dy)))
            if least_gap_along(walls.segments, wall, x, y, dx, dy) < max(least - 0.02 * clearance, 1e-9):
                return False
    return True


@jit.kernel(parallel=True)
def follow_routes(
    graph: NavGraph,
    field: RouteField,
    walls: Walls,
    nodes: Ints,
    positions: Floats,
    speeds: Floats,
    vectors: Floats,
    corners: Floats,
) -> None:
    """Replaces each straight vector to the target with one that points along the route, and is as long.

    It also fills in the next corner of each route that has one.
    """
    for block in jit.prange((len(nodes) + jit.BLOCK - 1) // jit.BLOCK):
        listed = np.empty(walls.max_gathered, np.int64)
        for row in range(block * jit.BLOCK, min((block + 1) * jit.BLOCK, len(nodes))):
            _follow_route(graph, field, walls, nodes[row], positions[row], speeds[row], vectors[row], listed)
            _describe_corner(graph, field, nodes[row], corners[row])


@jit.helper
def _describe_corner(graph: NavGraph, field: RouteField, node: int, corner: Floats) -> None:
    """Fills `corner` with the first place where the route from a node bends round a wall or a kerb."""
    x, y, anchor = graph.positions[node, 0], graph.positions[node, 1], node
    for _ in range(_MAX_KINKS):
        if field.kind[anchor] != EN_ROUTE or field.kind[field.anchor[anchor]] != EN_ROUTE:
            return
        anchor = field.anchor[anchor]
        room = field.clearance[anchor]
        # A route also bends where it crosses a kerb, but not round anything.
        if graph.costs[node] == graph.costs[anchor] == graph.costs[field.anchor[anchor]]:
            room = min(room, graph.uniform_radius[anchor])
        if room < _BESIDE_A_WALL * field.radius:
            at_x, at_y = field.aim[anchor, 0], field.aim[anchor, 1]
            to_x, to_y = _point_on_route(field, anchor, _ONWARD * graph.cell_size)
            onward = (at_x - x) * (to_x - at_x) + (at_y - y) * (to_y - at_y)
            if onward < _STRAIGHT * norm(at_x - x, at_y - y) * norm(to_x - at_x, to_y - at_y):
                corner[CORNER_X], corner[CORNER_Y], corner[CORNER_Z] = at_x, at_y, graph.positions[anchor, 2]
                corner[ONWARD_X], corner[ONWARD_Y] = to_x, to_y
                return


@jit.large_helper
def _follow_route(
    graph: NavGraph,
    field: RouteField,
    walls: Walls,
    node: int,
    point: Floats,
    speed: float,
    vector: Floats,
    listed: Ints,
) -> None:
    """Does the work of `follow_routes` for one agent, aiming as far along its route as it can see."""
    x, y = point[0], point[1]
    anchor = node if field.kind[node] == BLOCKED else field.anchor[node]
    is_in_sight = field.kind[anchor] == IN_SIGHT
    dx = vector[0] if is_in_sight else field.aim[anchor, 0] - x
    dy = vector[1] if is_in_sight else field.aim[anchor, 1] - y
    distance = norm(dx, dy)
    length = distance + (field.length[anchor] if field.kind[anchor] in (EN_ROUTE, LINK) else 0.0)
    # Looking past the corner rounds it off, but must not cut far into a costly area.
    sight = max(LOOK_AHEAD * graph.cell_size, 2 * graph.sides[anchor])
    sight = min(sight, 3 * graph.uniform_radius[anchor] + graph.cell_size)
    looks_past = distance < sight and not is_in_sight
    if looks_past or field.clearance[node] < _NEAR_A_WALL * graph.cell_size:
        near, beyond = listed[: gather_walls(walls, x, y, point[2], listed)], 0.0
        if looks_past:
            clearance = field.radius * (1 + (MIN_CLEARANCE - 1) * min(speed / _FULL_CLEARANCE_SPEED, 1.0))
            beyond = _visible_route_length(field, walls, near, anchor, x, y, sight - distance, clearance)
            beyond = max(beyond, graph.cell_size / 2 - distance)
        if beyond > 0:
            dx, dy = _point_on_route(field, anchor, beyond)
            dx, dy = dx - x, dy - y
        else:
            dx, dy = _vector_past_walls(graph, field, walls, near, node, anchor, (x, y, dx, dy))
    scale = length / max(norm(dx, dy), 1e-9)
    vector[0], vector[1] = dx * scale, dy * scale


@jit.large_helper
def _visible_route_length(
    field: RouteField, walls: Walls, near: Ints, node: int, x: float, y: float, limit: float, clearance: float
) -> float:
    """Returns how many metres of the route beyond a node's aim can be reached in a clear straight line."""
    seen, tried = 0.0, limit
    for step in range(1, _BISECTIONS + 2):
        tried_x, tried_y = _point_on_route(field, node, tried)
        if is_clear(walls, near, x, y, tried_x - x, tried_y - y, clearance):
            seen = tried
            if step == 1:
                break
        tried = seen + limit / (1 << step)
    return seen


@jit.large_helper
def _vector_past_walls(
    graph: NavGraph, field: RouteField, walls: Walls, near: Ints, node: int, anchor: int, move: _Move
) -> tuple[float, float]:
    """Returns the move's vector or, where walls hide that from the agent, one that joins its node's line."""
    x, y, dx, dy = move
    sight, clearance = LOOK_AHEAD * graph.cell_size, _GRAZING * field.radius
    fraction = min(sight / max(norm(dx, dy), 1e-9), 1.0)
    if is_clear(walls, near, x, y, dx * fraction, dy * fraction, clearance):
        return dx, dy
    to_x, to_y = graph.positions[node, 0] - x, graph.positions[node, 1] - y
    line_x, line_y = field.aim[anchor, 0] - x - to_x, field.aim[anchor, 1] - y - to_y
    line = max(norm(line_x, line_y), 1e-9)
    line_x, line_y = line_x / line, line_y / line
    seen = min(max(graph.cell_size / 2 - to_x * line_x - to_y * line_y, 0.0), line)
    limit = min(line - seen, sight)
    for step in range(1, _BISECTIONS + 1):
        tried = seen + limit / (1 << step)
        if is_clear(walls, near, x, y, to_x + tried * line_x, to_y + tried * line_y, clearance):
            seen = tried
    return to_x + seen * line_x, to_y + seen * line_y


@jit.helper
def _point_on_route(field: RouteField, node: int, metres: float) -> tuple[float, float]:
    """Returns the point `metres` along the route from a node's aim, or where that route stops."""
    while field.kind[node] == EN_ROUTE:
        following = field.anchor[node]
        leg = field.length[node] - field.length[following]
        if leg > metres:
            x, y, fraction = field.aim[node, 0], field.aim[node, 1], metres / leg
            return x + (field.aim[following, 0] - x) * fraction, y + (field.aim[following, 1] - y) * fraction
        node, metres = following, metres - leg
    return field.aim[node, 0], field.aim[node, 1]


@jit.kernel()
def travel_times(
    graph: NavGraph, field: RouteField, grid: Grid, nodes: Ints, positions: Floats, speeds: Floats
) -> Floats:
    """Returns the seconds that each route takes at the agent's speed, and through each jam at the jam's."""
    seconds, near = np.empty(len(nodes)), np.empty(QUERY_BUFFER_SIZE, np.uint32)
    for row in range(len(nodes)):
        node, x, y, z = field.anchor[nodes[row]], positions[row, 0], positions[row, 1], positions[row, 2]
        cost = 0.0 if field.kind[node] == IN_SIGHT else field.cost[node] % ROUTE_END_COST
        cost += norm(field.aim[node, 0] - x, field.aim[node, 1] - y) * graph.costs[nodes[row]]
        seconds[row] = cost / speeds[row] + (BLOCKED_COST if field.cost[nodes[row]] >= BLOCKED_COST else 0.0)
        stride = 1.0
        for _ in range(4 * _JAM_SIGHT):
            dx, dy, rise = field.aim[node, 0] - x, field.aim[node, 1] - y, graph.positions[node, 2] - z
            leg = norm(dx, dy)
            fraction = min(stride / max(leg, 1e-9), 1.0)
            x, y, z = x + dx * fraction, y + dy * fraction, z + rise * fraction
            if leg >= stride:
                seconds[row] += max(1 / _jam_speed_at(grid, x, y, z, near) - 1 / speeds[row], 0.0)
                stride = 1.0
                if norm(x - positions[row, 0], y - positions[row, 1]) > _JAM_SIGHT:
                    break
            elif field.anchor[node] == node:
                break
            else:
                node, stride = field.anchor[node], stride - leg
    return seconds


@jit.helper
def _jam_speed_at(grid: Grid, x: float, y: float, z: float, near: Ints) -> float:
    """Returns the speed of the jam at a point, or infinity if there is none."""
    count, sum_x, sum_y = query_grid(grid, x, y, z, _JAM_RADIUS, near), 0.0, 0.0
    for slot in near[:count]:
        sum_x, sum_y = sum_x + grid.bodies[slot, VELOCITY_X], sum_y + grid.bodies[slot, VELOCITY_Y]
    return max(norm(sum_x, sum_y) / count, _MIN_JAM_SPEED) if count >= _JAM_COUNT else math.inf


@jit.kernel()
def are_in_sight(walls: Walls, positions: Floats, vectors: Floats, clearance: float) -> Bools:
    """Returns whether the straight move from each position along its vector is clear of the walls."""
    seen, near = np.zeros(len(positions), np.bool_), np.empty(walls.max_gathered, np.int64)
    for row in range(len(positions)):
        x, y = positions[row, 0], positions[row, 1]
        count = gather_walls(walls, x, y, positions[row, 2], near)
        seen[row] = is_clear(walls, near[:count], x, y, vectors[row, 0], vectors[row, 1], clearance)
    return seen
