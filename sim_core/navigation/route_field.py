"""The way to one target from every node, for bodies of one width.

Dijkstra's search spreads from the target. Each node keeps an *anchor*: the farthest corner of its route
that it can walk to in a straight line. To know that without casting a ray, a node also keeps the window of
bearings from its anchor that are clear this far: its neighbours' windows, narrowed by its own room.
"""

import heapq
import math
from typing import Any, NamedTuple

import numpy as np

from ..base import jit
from ..base.arrays import Bools, Floats, Ints
from ..base.plane_geometry import norm, wrapped
from .nav_graph import Graph, Room

# What a node is. From one IN_SIGHT the target's aim is in a straight line. Where that is out of reach, a
# route ends at a LAST node within the target. From a HALT, a closed door or a resting obstacle bars the way.
ON_THE_WAY, IN_SIGHT, LAST, HALT = range(4)
# Costs in metres, so that each is chosen only where nothing else will do.
SHORT_OF_AIM, BARRED = 1e6, 1e9
# Times the body's radius: routes keep this far from a wall where they can.
COMFORT, LEAST_COMFORT = 2.0, 1.5
_CRAMPING = 2.0  # metres added for each metre that touches a wall


class Field(NamedTuple):
    radius: float
    room: Floats  # of each node, with whatever rests in the way
    kind: Ints
    aim: Floats  # nodes x 2: the node's place, or for one IN_SIGHT the point of the target that it sees
    anchor: Ints
    cost: Floats  # infinite where there is no way
    length: Floats  # metres from `aim` to the end


@jit.kernel()
def spread(graph: Graph, still: Room, step_room: Floats, field: Field) -> None:
    """Completes a field in which only the ends of routes have a cost. `step_room` counts closed doors too."""
    count = len(graph.places)
    is_done, windows = np.zeros(count, np.bool_), np.zeros((count, 3))  # rows of (bearing, from, to)
    base = field.cost.copy()  # at each node's aim
    for node in range(count):
        base[node] *= field.kind[node] != IN_SIGHT
    waiting = [(base[node], node) for node in range(count) if field.cost[node] < math.inf]
    heapq.heapify(waiting)
    while waiting:
        _, node = heapq.heappop(waiting)
        if is_done[node]:
            continue
        is_done[node] = True
        base[node] = 0.0 if field.kind[node] == IN_SIGHT else field.cost[node]
        anchor, here = field.anchor[node], graph.places[node]
        _open_window(graph, field, node, is_done, windows)
        if anchor != node:
            to_anchor = norm(field.aim[anchor, 0] - here[0], field.aim[anchor, 1] - here[1])
            field.length[node] = field.length[anchor] + to_anchor
        for step in range(graph.first_step[node], graph.first_step[node + 1]):
            other: Any = np.int64(graph.steps[step])
            if is_done[other] or still.steps[step] < field.radius or field.kind[other] == IN_SIGHT:
                continue
            x, y = graph.places[other, 0], graph.places[other, 1]
            stride, is_barred = norm(x - here[0], y - here[1]), step_room[step] < field.radius
            cost = field.cost[node] + stride * (graph.costs[node] + graph.costs[other]) / 2
            chosen = node
            way_x, way_y = x - field.aim[anchor, 0], y - field.aim[anchor, 1]
            if is_barred:
                cost += BARRED
            elif graph.costs[other] == graph.costs[node]:
                turn = wrapped(math.atan2(way_y, way_x) - windows[node, 0])
                if windows[node, 1] < turn < windows[node, 2]:
                    chosen, cost = anchor, base[anchor] + norm(way_x, way_y) * graph.costs[other]
            cramping = max(COMFORT - field.room[other] / field.radius, 0.0) / (COMFORT - 1)
            cost += _CRAMPING * cramping * min(stride, graph.sides[other])
            if cost < field.cost[other]:
                field.cost[other], field.anchor[other] = cost, chosen
                field.kind[other] = HALT if is_barred else ON_THE_WAY
                heapq.heappush(waiting, (cost, other))


@jit.helper
def _open_window(graph: Graph, field: Field, node: int, is_done: Bools, windows: Floats) -> None:
    anchor = field.anchor[node]
    way_x, way_y = graph.places[node, 0] - field.aim[anchor, 0], graph.places[node, 1] - field.aim[anchor, 1]
    bearing, distance = math.atan2(way_y, way_x), norm(way_x, way_y)
    spare = min(field.room[node] - LEAST_COMFORT * field.radius, graph.uniform[node])
    own = math.asin(max(spare, 0.0) / distance) if distance > max(spare, 0.0) else math.pi
    first, last = 0.0, 0.0
    for step in range(graph.first_step[node], graph.first_step[node + 1]):
        other = graph.steps[step]
        if other == anchor or anchor == node:
            first, last = -own, own
        elif is_done[other] and field.anchor[other] == anchor and windows[other, 1] < windows[other, 2]:
            turn = wrapped(windows[other, 0] - bearing)
            first, last = min(first, turn + windows[other, 1]), max(last, turn + windows[other, 2])
    if field.kind[node] == HALT or field.kind[node] == LAST:
        own = 0.0
    windows[node, 0], windows[node, 1], windows[node, 2] = bearing, max(first, -own), min(last, own)
