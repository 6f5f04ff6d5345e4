"""Finds the nodes of a graph at which the routes to a target end."""

import numpy as np

from ..base.arrays import Bools, Floats, Ints, repeat_indices
from ..base.vectors import xy_lengths
from ..environment.geometry.walls import Walls
from ..environment.ground.terrain import Terrain
from ..environment.targets import Targets
from .nav_graph import Clearance, NavGraph
from .route_field import IN_SIGHT, ROUTE_END, ROUTE_END_COST, RouteField
from .route_following import are_in_sight

_AIM_WEIGHT = 50.0  # metres of detour for each metre nearer to an aim that is out of reach


def mark_route_ends(
    graph: NavGraph,
    walls: Walls,
    still: Clearance,
    terrain: Terrain | None,
    field: RouteField,
    targets: Targets,
    target: int,
    time: float,
) -> None:
    """Marks the nodes of a blank field at which routes to the target end."""
    nodes = np.flatnonzero(still.nodes >= field.radius)
    rise = targets.vertical_gaps(np.full(len(nodes), target), graph.positions[nodes, 2], time)
    nodes, rise = nodes[rise <= graph.sides[nodes]], rise[rise <= graph.sides[nodes]]
    if terrain and len(rows := np.flatnonzero(rise)):
        # A large square may slope up to the target, but it may as well lie a storey below.
        goals, starts = np.full(len(rows), target), graph.positions[nodes[rows]]
        offsets = targets.offsets_to_aims(goals, starts, np.arange(len(rows)), time)
        is_near = xy_lengths(offsets) <= 3 * graph.sides[nodes[rows]]
        heights = terrain.heights_after(starts, offsets * is_near[:, None])
        nodes = np.delete(nodes, rows[targets.vertical_gaps(goals, heights, time) > 0])
    goals = np.full(len(nodes), target)
    vectors = targets.offsets_to_aims(goals, graph.positions, nodes, time)
    distance = xy_lengths(vectors)
    last = targets.distances(goals, graph.positions, nodes, time) == 0
    field.kind[nodes[last]] = ROUTE_END
    field.cost[nodes[last]] = ROUTE_END_COST + _AIM_WEIGHT * distance[last]
    sees = distance <= np.minimum(1.5 * graph.sides[nodes], field.clearance[nodes] - field.radius)
    close = np.flatnonzero(distance <= 3 * graph.cell_size)
    sees[close] |= are_in_sight(walls, graph.positions[nodes[close]], vectors[close], field.radius)
    sees |= distance <= np.minimum(0.71 * graph.sides[nodes], field.clearance[nodes])
    sees[sees] = _is_aim_visible_to_neighbours(graph, walls, still, nodes[sees], vectors[sees], field.radius)
    nodes = nodes[sees]
    field.kind[nodes], field.cost[nodes] = IN_SIGHT, distance[sees] * graph.costs[nodes]
    field.aim[nodes] += vectors[sees]


def _is_aim_visible_to_neighbours(
    graph: NavGraph, walls: Walls, still: Clearance, ends: Ints, vectors: Floats, radius: float
) -> Bools:
    """Returns which ends' neighbours can see the aim too, as they head straight for it; at least one."""
    owner, nth = repeat_indices(graph.first_edge[ends + 1] - graph.first_edge[ends])
    edges = graph.first_edge[ends[owner]] + nth
    leads_out = (still.edges[edges] >= radius) & ~np.isin(graph.edge_ends[edges], ends)
    owner, points = owner[leads_out], graph.positions[graph.edge_ends[edges[leads_out]]]
    onward = graph.positions[ends[owner], :2] + vectors[owner] - points[:, :2]
    is_open = np.ones(len(ends), bool)
    is_open[owner[~are_in_sight(walls, points, onward, radius)]] = False
    return is_open if is_open.any() else xy_lengths(vectors) <= xy_lengths(vectors).min(initial=np.inf)
