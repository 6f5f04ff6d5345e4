"""Answers agents' queries about routes, from the graphs and fields of `route_maps.py`."""

import itertools
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..base.arrays import Bools, Floats, Ints
from ..base.columns import NONE
from ..base.vectors import xy_lengths
from ..environment.geometry.walls import Walls
from ..environment.targets import Targets
from ..environment.wall_set import WallSet
from ..scene.model import Scene
from ..spatial.grid import Grid
from .nav_graph import NavGraph
from .path_finder import NO_REGION, blank_paths
from .path_search import Paths
from .route_field import BLOCKED_COST, IN_SIGHT, ROUTE_END_COST
from .route_following import CORNER_SIZE, NO_NODE, find_nodes, follow_routes, travel_times
from .route_maps import RouteMaps, blank_field

_MAX_PATH_PARTS = 100


class RouteVectors(NamedTuple):
    vectors: Floats  # n x 2: each points along its route, and is as long as the route
    is_routed: Bools
    is_blocked: Bools  # the route leads only to a closed door, or to an obstacle that has yet to move
    corners: Floats  # n x CORNER_SIZE: the next corner of each route, or NaN
    links: Ints  # the first escalator on each route, or NONE

    @classmethod
    def straight(cls, vectors: Floats) -> "RouteVectors":
        """Returns these vectors as those of agents who have no route."""
        count = len(vectors)
        corners = np.full((count, CORNER_SIZE), np.nan)
        return cls(vectors, np.zeros(count, bool), np.zeros(count, bool), corners, np.full(count, NONE))


class RoutePlanner:
    """Finds routes for one nav layer. No answer depends on its caches, so a snapshot need not hold it."""

    def __init__(self, scene: Scene, wall_set: WallSet, targets: Targets) -> None:
        self._targets, self._maps = targets, RouteMaps(scene, wall_set, targets)
        self.cost_areas, self.links, self.needs_routes = (
            self._maps.cost_areas,
            self._maps.links,
            self._maps.needs_routes,
        )

    def update(self, time: float, walls: Walls) -> None:
        """Sets the time, and the walls as they are then."""
        self._maps.update(time, walls)

    @property
    def resting_stamp(self) -> int:
        """A large number that changes with the doors that are shut and the obstacles that are at rest."""
        return int.from_bytes(self._maps.resting_digest[:4], "little") << 24

    def route_vectors(
        self, targets: Ints, points: Floats, radius: Floats, speeds: Floats, shunned: Ints | None = None
    ) -> RouteVectors:
        """Returns each route's vector, or the straight one without a route. Non-targets count as NONE.

        `shunned` is a link that each agent would rather not take, or NONE.
        """
        points = self.links.after_rides(points)
        vectors = self._targets.offsets_to_aims(targets, points, np.arange(len(points)), self._maps.time)
        found = RouteVectors.straight(vectors)
        for route_map, rows, nodes in self._maps.by_map(targets, points, radius, shunned):
            routed, corners = vectors[rows], found.corners[rows]
            follow_routes(*route_map[:3], nodes, points[rows], speeds[rows], routed, corners)
            vectors[rows], found.is_routed[rows], found.corners[rows] = routed, True, corners
            found.is_blocked[rows] = route_map.field.cost[nodes] >= BLOCKED_COST
            if route_map.links is not None:
                found.links[rows] = route_map.links[nodes]
        return found

    def detours(self, targets: Ints, points: Floats, radius: Floats, link: int) -> Floats:
        """Returns how many metres each route would gain by shunning a link; infinite if it takes none."""
        costs = np.zeros((2, len(points)))
        for cost, shunned in zip(costs, (None, np.full(len(points), link)), strict=True):
            for route_map, rows, nodes in self._maps.by_map(targets, points, radius, shunned):
                cost[rows] = route_map.field.cost[nodes]
        return np.where(costs[1] > costs[0], costs[1] - costs[0], np.inf)

    def travel_times(
        self, targets: Ints, points: Floats, radius: Floats, speeds: Floats, grid: Grid
    ) -> Floats:
        """Returns the seconds to each target at these speeds, allowing for jams; infinite without a route."""
        if not self.needs_routes:
            return self._targets.distances(targets, points, np.arange(len(points)), self._maps.time) / speeds
        seconds, points = np.full(len(points), np.inf), self.links.after_rides(points)
        for (graph, field, *_), rows, nodes in self._maps.by_map(targets, points, radius):
            seconds[rows] = travel_times(graph, field, grid, nodes, points[rows], speeds[rows])
        return seconds

    def route_costs(self, targets: Ints, points: Floats, radius: Floats) -> Floats:
        """Returns what each route costs in metres, with all doors open and no jams; infinite without one."""
        costs, points = np.full(len(points), np.inf), self.links.after_rides(points)
        for (_, field, *_), rows, nodes in self._maps.by_map(targets, points, radius):
            anchors = field.anchor[nodes]
            onward = np.where(field.kind[anchors] == IN_SIGHT, 0, field.cost[anchors] % ROUTE_END_COST)
            costs[rows] = onward + xy_lengths(field.aim[anchors] - points[rows, :2])
        return costs

    def route_corners(self, targets: Ints, points: Floats, radius: Floats) -> list[Floats | None]:
        """Returns the corners (n x 3) of each route, or None where there is no route."""
        if not self.needs_routes:
            vectors = self._targets.offsets_to_aims(targets, points, np.arange(len(points)), self._maps.time)
            return list(np.stack([points, points + np.pad(vectors, ((0, 0), (0, 1)))], axis=1))
        routes: list[Floats | None] = [None] * len(points)
        for (graph, field, _, links), rows, nodes in self._maps.by_map(targets, points, radius):
            for row, node in zip(rows.tolist(), nodes.tolist(), strict=True):
                corners = [field.anchor[node]]
                while field.anchor[corners[-1]] != corners[-1]:
                    corners.append(field.anchor[corners[-1]])
                path = np.column_stack([field.aim[corners], graph.positions[corners, 2]])
                if links is not None and links[node] != NONE:
                    entry, beyond = self.links.ends[links[node], :, None]
                    [onward] = self.route_corners(targets[[row]], beyond, radius[[row]])
                    path = np.vstack([path, entry, beyond if onward is None else onward])
                routes[row] = np.vstack([points[row], path])
        return routes

    def padded_routes(self, targets: Ints, points: Floats, radius: Floats) -> Floats:
        """Returns routes as n x corners x 3. A short one repeats its end, and a missing one is straight."""
        vectors = self._targets.offsets_to_aims(targets, points, np.arange(len(points)), self._maps.time)
        corners = [points, points + np.pad(vectors, ((0, 0), (0, 1)))]
        for (graph, field, *_), rows, nodes in self._maps.by_map(
            targets, self.links.after_rides(points), radius
        ):
            for number in itertools.count(1):
                nodes = field.anchor[nodes]
                corners += [corners[-1].copy()] * (number == len(corners))
                corners[number][rows] = np.column_stack([field.aim[nodes], graph.positions[nodes, 2]])
                if number == len(corners) - 1 and (field.anchor[nodes] == nodes).all():
                    break
        return np.stack(corners, axis=1)

    def locate_nodes(self, points: Floats, radius: float) -> Iterator[tuple[NavGraph, Bools, Ints]]:
        """Yields each graph that the points are on, which of its edges fit the body, and their nodes."""
        targets, radii = np.zeros(len(points), int), np.full(len(points), radius)
        for _, width, level, rows in self._maps.by_field(targets, points, radii):
            cached = self._maps.graph_for(width, level)
            blank = blank_field(cached.graph, cached.still.nodes, width)
            nodes = find_nodes(cached.graph, blank, cached.walls, points[rows], self._maps.max_rise)
            yield cached.graph, cached.still.edges >= blank.radius, nodes[nodes != NO_NODE]

    def paths(self, starts: Floats, ends: Floats, radii: Floats) -> Paths:
        """Returns a path from each point to another. No field is made, so the ends may be any and many.

        One that takes an escalator ends at its entry, and has the rest `beyond`.
        """
        paths, starts = blank_paths(len(starts)), self.links.after_rides(starts)
        for _, width, level, rows in self._maps.by_field(np.zeros(len(starts), int), starts, radii):
            finder, cached = self._maps.finder_for(width, level), self._maps.graph_for(width, level)
            finder.update(*self._maps.with_resting_obstacles(cached))
            found = finder.paths(starts[rows], ends[rows])
            if self.links:
                self._maps.links_on(cached, width).shorten(found, finder, starts[rows], ends[rows])
            for column, values in zip(paths, found, strict=True):
                column[rows] = values
        return paths

    def path_corners(self, start: Floats, end: Floats, radius: float) -> Floats | None:
        """Returns the corners (n x 3) of a path as far as any shut door, or None if there is no path."""
        corners = start[None]
        for _ in range(_MAX_PATH_PARTS if self.needs_routes else 0):
            part = self.paths(corners[-1:], end[None], np.array([radius]))
            corners = np.vstack([corners, part.corners[0, : part.corner_count[0]]])
            if part.is_blocked[0] or not part.beyond[0]:
                return corners if len(corners) > 1 else None
            if (link := self.links.entered_at(corners[-1:])[0]) != NONE:
                corners = np.vstack([corners, self.links.ends[link, 1]])
        return np.vstack([corners, end])

    def regions(self, points: Floats, radius: float) -> Ints:
        """Returns a number for each point, which is the same for points that a body can walk between.

        Doors count as open, and escalators as running both ways. It is NO_REGION where the body has no room.
        """
        regions, radii = np.zeros(len(points), np.int64), np.full(len(points), radius)
        for _, width, level, rows in self._maps.by_field(regions.copy(), points, radii):
            finder = self._maps.finder_for(width, level)
            found = finder.regions(self.links.after_rides(points[rows]))
            if self.links:
                found = self._maps.links_on(self._maps.graph_for(width, level), width).joined_regions(
                    found, finder
                )
            # Each storey of a set with no ground has a graph of its own.
            regions[rows] = np.where(found == NO_REGION, found, found + (round(level * 1000) << 32))
        return regions
