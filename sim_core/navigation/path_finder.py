"""Answers queries about paths between points on one navigation graph, for bodies of one width."""

import numpy as np

from ..base.arrays import Floats, Ints, as_kernel_array
from ..environment.geometry.walls import Walls
from .nav_graph import Clearance, NavGraph
from .path_search import PathMap, Paths, label_regions, search_paths
from .route_field import RouteField
from .route_following import NO_NODE, find_nodes

NO_REGION = -1
PATH_CORNERS = 6  # that are found at a time


def blank_paths(count: int) -> Paths:
    corners = np.zeros((count, PATH_CORNERS, 3))
    return Paths(corners, np.zeros(count, np.int64), np.zeros(count), np.zeros(count, bool))


class PathFinder:
    """A *region* is a part of the set within which a body can walk anywhere, once all doors are open."""

    def __init__(
        self, graph: NavGraph, walls: Walls, still: Clearance, blank: RouteField, max_rise: float
    ) -> None:
        self._graph, self._walls, self._blank, self._max_rise = graph, walls, blank, max_rise
        fits, count, costs = still.edges >= blank.radius, len(graph.positions), graph.costs
        # A last entry serves NO_NODE.
        self._regions = np.append(label_regions(graph.first_edge, graph.edge_ends, fits), NO_REGION)
        scratch = np.zeros(count + 1, np.int64), np.zeros(count), np.zeros(count, np.int64)
        least = float(costs.min()) if count else 1.0
        self._map = PathMap(
            blank.radius, least, bool((costs > least).any()), still.nodes, fits, fits, *scratch
        )
        self._now, self._walls_now, self._regions_now = still, walls, self._regions

    def update(self, walls: Walls, clearance: Clearance) -> None:
        """Takes note of the shut doors and the resting obstacles, which these include."""
        if clearance is not self._now:
            graph, is_open = self._graph, clearance.edges >= self._map.radius
            self._map = self._map._replace(clearance=clearance.nodes, is_open=is_open)
            self._now, self._walls_now = clearance, walls
            self._regions_now = np.append(
                label_regions(graph.first_edge, graph.edge_ends, is_open), NO_REGION
            )

    def regions(self, points: Floats) -> Ints:
        """Returns the region of each point, or NO_REGION where a body has no room at it or just beside it."""
        return self._regions[self.nodes_at(points)]

    def paths(self, starts: Floats, ends: Floats) -> Paths:
        """Returns a path from each start to its end. It has no corners if there is none."""
        nodes = np.column_stack([self.nodes_at(starts), self.nodes_at(ends)])
        rows = np.flatnonzero((nodes[:, 0] != NO_NODE) & np.equal(*self._regions[nodes.T]))
        paths, found = blank_paths(len(starts)), blank_paths(len(rows))
        both = as_kernel_array(np.stack([starts[rows], ends[rows]], axis=1))
        are_open = np.equal(*self._regions_now[nodes[rows].T])
        search_paths(self._graph, self._map, self._walls_now, both, nodes[rows], are_open, found)
        for column, values in zip(paths, found, strict=True):
            column[rows] = values
        return paths

    def nodes_at(self, points: Floats) -> Ints:
        """Returns the node from which each point is reached, or NO_NODE."""
        return find_nodes(self._graph, self._blank, self._walls, as_kernel_array(points), self._max_rise)
