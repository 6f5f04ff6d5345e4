"""A route field: the route to one target from every node of the graph, for bodies of one width.

Dijkstra's search spreads from the target. Each node keeps an *anchor*: the farthest corner of its route
that it can walk to in a straight line. To know that without casting a ray, a node also keeps the window of
bearings from its anchor that are clear this far: its neighbours' windows, narrowed by its own clearance.
"""

import heapq
import math
from typing import NamedTuple

import numpy as np

from ..base import jit
from ..base.arrays import Bools, Floats, Ints
from ..base.plane_geometry import norm, wrap_angle
from .nav_graph import Clearance, NavGraph

# The kinds of node. From one IN_SIGHT, the target's aim is in a straight line. Where that is out of reach, a
# route stops at a ROUTE_END within the target. A closed door or a resting obstacle stops one that is BLOCKED.
# At a LINK, the route goes on by an escalator.
EN_ROUTE, IN_SIGHT, ROUTE_END, BLOCKED, LINK = range(5)
# Costs in metres, so that each is chosen only where nothing else will do.
ROUTE_END_COST, BLOCKED_COST = 1e6, 1e9
# Times the body's radius: routes keep this far from a wall where they can.
PREFERRED_CLEARANCE, MIN_CLEARANCE = 2.0, 1.5
_WALL_PENALTY = 2.0  # metres added for each metre that touches a wall


class RouteField(NamedTuple):
    radius: float
    clearance: Floats  # of each node, with whatever rests in the way
    kind: Ints
    aim: Floats  # nodes x 2: the node's position, or for one IN_SIGHT the point of the target that it sees
    anchor: Ints
    cost: Floats  # infinite where there is no route
    length: Floats  # metres from `aim` to the end


@jit.kernel()
def run_dijkstra(graph: NavGraph, static: Clearance, edge_clearance: Floats, field: RouteField) -> None:
    """Completes a field in which only route ends have a cost. `edge_clearance` counts closed doors."""
    count = len(graph.positions)
    is_done, windows = np.zeros(count, np.bool_), np.zeros((count, 3))  # rows of (bearing, from, to)
    base = field.cost.copy()  # at each node's aim
    for node in range(count):
        base[node] *= field.kind[node] != IN_SIGHT
    heap = [(base[node], node) for node in range(count) if field.cost[node] < math.inf]
    heapq.heapify(heap)
    while heap:
        _, node = heapq.heappop(heap)
        if is_done[node]:
            continue
        is_done[node] = True
        base[node] = 0.0 if field.kind[node] == IN_SIGHT else field.cost[node]
        anchor, here = field.anchor[node], graph.positions[node]
        _update_window(graph, field, node, is_done, windows)
        if anchor != node:
            to_anchor = norm(field.aim[anchor, 0] - here[0], field.aim[anchor, 1] - here[1])
            field.length[node] = field.length[anchor] + to_anchor
        for edge in range(graph.first_edge[node], graph.first_edge[node + 1]):
            other = int(np.int64(graph.edge_ends[edge]))  # the heap takes only 64-bit nodes
            if is_done[other] or static.edges[edge] < field.radius or field.kind[other] == IN_SIGHT:
                continue
            x, y = graph.positions[other, 0], graph.positions[other, 1]
            stride, is_blocked = norm(x - here[0], y - here[1]), edge_clearance[edge] < field.radius
            cost = field.cost[node] + stride * (graph.costs[node] + graph.costs[other]) / 2
            chosen = node
            dx, dy = x - field.aim[anchor, 0], y - field.aim[anchor, 1]
            if is_blocked:
                cost += BLOCKED_COST
            elif graph.costs[other] == graph.costs[node]:
                turn = wrap_angle(math.atan2(dy, dx) - windows[node, 0])
                if windows[node, 1] < turn < windows[node, 2]:
                    chosen, cost = anchor, base[anchor] + norm(dx, dy) * graph.costs[other]
            shortfall = max(PREFERRED_CLEARANCE - field.clearance[other] / field.radius, 0.0)
            cost += _WALL_PENALTY * (shortfall / (PREFERRED_CLEARANCE - 1)) * min(stride, graph.sides[other])
            if cost < field.cost[other]:
                field.cost[other], field.anchor[other] = cost, chosen
                field.kind[other] = BLOCKED if is_blocked else EN_ROUTE
                heapq.heappush(heap, (cost, other))


@jit.helper
def _update_window(graph: NavGraph, field: RouteField, node: int, is_done: Bools, windows: Floats) -> None:
    """Stores the range of bearings from a node's anchor that are clear as far as the node."""
    anchor = field.anchor[node]
    dx, dy = graph.positions[node, 0] - field.aim[anchor, 0], graph.positions[node, 1] - field.aim[anchor, 1]
    bearing, distance = math.atan2(dy, dx), norm(dx, dy)
    spare = min(field.clearance[node] - MIN_CLEARANCE * field.radius, graph.uniform_radius[node])
    half_angle = math.asin(max(spare, 0.0) / distance) if distance > max(spare, 0.0) else math.pi
    first, last = 0.0, 0.0
    for edge in range(graph.first_edge[node], graph.first_edge[node + 1]):
        other = graph.edge_ends[edge]
        if other == anchor or anchor == node:
            first, last = -half_angle, half_angle
        elif is_done[other] and field.anchor[other] == anchor and windows[other, 1] < windows[other, 2]:
            turn = wrap_angle(windows[other, 0] - bearing)
            first, last = min(first, turn + windows[other, 1]), max(last, turn + windows[other, 2])
    if field.kind[node] == BLOCKED or field.kind[node] == ROUTE_END:
        half_angle = 0.0
    windows[node, 0], windows[node, 1] = bearing, max(first, -half_angle)
    windows[node, 2] = min(last, half_angle)
