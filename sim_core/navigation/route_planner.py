"""Answers agents' queries about routes. Graphs and fields are built when first needed, and shared."""

import dataclasses
import itertools
import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..base.arrays import Bools, Floats, Ints, repeat_indices
from ..base.cache import digest_of, get_or_build
from ..base.columns import NONE
from ..base.vectors import xy_lengths
from ..environment.geometry.wall_cutting import LEVEL_STEP, level_of
from ..environment.geometry.walls import HIGH, LOW, NO_SEGMENTS, Walls, index_walls
from ..environment.targets import Targets
from ..environment.wall_set import WallSet
from ..scene.model import Scene
from ..spatial.grid import Grid
from .cost_areas import cost_areas_of
from .links import GraphLinks, Links
from .nav_graph import LOOK_AHEAD, Clearance, NavGraph, build_nav_graph, clearance_among
from .path_finder import NO_REGION, PathFinder, blank_paths
from .path_search import Paths
from .queue_lanes import lane_cost_areas
from .route_field import BLOCKED_COST, IN_SIGHT, ROUTE_END, ROUTE_END_COST, RouteField, run_dijkstra
from .route_following import CORNER_SIZE, NO_NODE, are_in_sight, find_nodes, follow_routes, travel_times

# Bodies are planned for in widths: four to each doubling of the radius, which share a graph.
_PERSON_RADIUS, _WIDTHS_PER_DOUBLING, _NARROWEST = 0.2, 4, -14
_REPLAN_INTERVAL = 0.5  # seconds between the fields of a moving target
_MAX_IDLE_NODES = 10_000_000  # in fields that are not in use
_MAX_PATH_PARTS = 100
_AIM_WEIGHT = 50.0  # metres of detour for each metre nearer to an aim that is out of reach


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


class _RouteMap(NamedTuple):
    """A route field, with the graph and walls that are needed to follow it."""

    graph: NavGraph
    field: RouteField
    walls: Walls
    links: Ints | None = None  # the first on the route from each node, if any route has one


@dataclasses.dataclass
class _CachedGraph:
    """A navigation graph, with its static walls and the route fields over it."""

    graph: NavGraph
    walls: Walls
    still: Clearance
    # By target, width and shunned link, each with a stamp.
    maps: dict[tuple[bytes, int, int], tuple[tuple[bytes, bytes], _RouteMap]]
    resting: bytes = b""  # the digest of the resting obstacles
    now: tuple[Walls, Clearance] | None = None  # with those obstacles
    finders: dict[int, PathFinder] = dataclasses.field(default_factory=dict)  # by width
    links: dict[int, tuple[bytes, GraphLinks]] = dataclasses.field(default_factory=dict)  # likewise, stamped


_GraphCache = dict[tuple[float, float], _CachedGraph]  # by cell size and floor height


class RoutePlanner:
    """Finds routes for one nav layer. No answer depends on its caches, so a snapshot need not hold it."""

    def __init__(self, scene: Scene, wall_set: WallSet, targets: Targets) -> None:
        self._wall_set, self._targets, self.cost_areas = wall_set, targets, cost_areas_of(scene)
        self.cost_areas += lane_cost_areas(scene, wall_set)
        self._movers, self.links = wall_set.resting_segments(), Links(scene)
        self.needs_routes = bool(len(wall_set.still) or len(self._movers) or self.cost_areas)
        has_tops = any(np.isfinite(walls[:, HIGH]).any() for walls in (wall_set.still, self._movers))
        self._has_storeys = has_tops and not wall_set.terrain
        digest = digest_of(wall_set.digest, self._movers, *itertools.chain(*self.cost_areas))
        digest += digest_of(self.links.ends, self.links.costs, self.links.widths)
        self._graphs: _GraphCache = get_or_build(f"routes {wall_set.nav_layer}", digest, dict)
        self._max_rise = scene.walking.headroom / 2 if wall_set.terrain else math.inf
        self._time, self._resting, self._resting_digest = 0.0, NO_SEGMENTS, digest_of(NO_SEGMENTS)
        self._in_use: list[set[int]] = [set(), set()]

    def update(self, time: float, walls: Walls) -> None:
        """Sets the time, and notes which moving obstacles are at rest and so must be routed round."""
        self._time, self._in_use = time, [self._in_use[-1], set()]
        resting = walls.segments[walls.first_movable : walls.first_in_motion]
        if swaying := self._wall_set.swaying_at(time):
            resting = np.concatenate([resting, *swaying])
        if not np.array_equal(resting, self._resting):
            self._resting, self._resting_digest = resting, digest_of(resting)

    def route_vectors(
        self, targets: Ints, points: Floats, radius: Floats, speeds: Floats, shunned: Ints | None = None
    ) -> RouteVectors:
        """Returns each route's vector, or the straight one without a route. Non-targets count as NONE.

        `shunned` is a link that each agent would rather not take, or NONE.
        """
        points = self.links.after_rides(points)
        vectors = self._targets.offsets_to_aims(targets, points, np.arange(len(points)), self._time)
        found = RouteVectors.straight(vectors)
        for route_map, rows, nodes in self._by_map(targets, points, radius, shunned):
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
            for route_map, rows, nodes in self._by_map(targets, points, radius, shunned):
                cost[rows] = route_map.field.cost[nodes]
        return np.where(costs[1] > costs[0], costs[1] - costs[0], np.inf)

    def travel_times(
        self, targets: Ints, points: Floats, radius: Floats, speeds: Floats, grid: Grid
    ) -> Floats:
        """Returns the seconds to each target at these speeds, allowing for jams; infinite without a route."""
        if not self.needs_routes:
            return self._targets.distances(targets, points, np.arange(len(points)), self._time) / speeds
        seconds, points = np.full(len(points), np.inf), self.links.after_rides(points)
        for (graph, field, *_), rows, nodes in self._by_map(targets, points, radius):
            seconds[rows] = travel_times(graph, field, grid, nodes, points[rows], speeds[rows])
        return seconds

    def route_costs(self, targets: Ints, points: Floats, radius: Floats) -> Floats:
        """Returns what each route costs in metres, with all doors open and no jams; infinite without one."""
        costs, points = np.full(len(points), np.inf), self.links.after_rides(points)
        for (_, field, *_), rows, nodes in self._by_map(targets, points, radius):
            anchors = field.anchor[nodes]
            onward = np.where(field.kind[anchors] == IN_SIGHT, 0, field.cost[anchors] % ROUTE_END_COST)
            costs[rows] = onward + xy_lengths(field.aim[anchors] - points[rows, :2])
        return costs

    def route_corners(self, targets: Ints, points: Floats, radius: Floats) -> list[Floats | None]:
        """Returns the corners (n x 3) of each route, or None where there is no route."""
        if not self.needs_routes:
            vectors = self._targets.offsets_to_aims(targets, points, np.arange(len(points)), self._time)
            return list(np.stack([points, points + np.pad(vectors, ((0, 0), (0, 1)))], axis=1))
        routes: list[Floats | None] = [None] * len(points)
        for (graph, field, _, links), rows, nodes in self._by_map(targets, points, radius):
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
        vectors = self._targets.offsets_to_aims(targets, points, np.arange(len(points)), self._time)
        corners = [points, points + np.pad(vectors, ((0, 0), (0, 1)))]
        for (graph, field, *_), rows, nodes in self._by_map(targets, self.links.after_rides(points), radius):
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
        for _, width, level, rows in self._by_field(targets, points, radii):
            cached = self._graph_for(width, level)
            blank = _blank_field(cached.graph, cached.still.nodes, width)
            nodes = find_nodes(cached.graph, blank, cached.walls, points[rows], self._max_rise)
            yield cached.graph, cached.still.edges >= blank.radius, nodes[nodes != NO_NODE]

    @property
    def resting_stamp(self) -> int:
        """A large number that changes with the doors that are shut and the obstacles that are at rest."""
        return int.from_bytes(self._resting_digest[:4], "little") << 24

    def paths(self, starts: Floats, ends: Floats, radii: Floats) -> Paths:
        """Returns a path from each point to another. No field is made, so the ends may be any and many.

        One that takes an escalator ends at its entry, and has the rest `beyond`.
        """
        paths, starts = blank_paths(len(starts)), self.links.after_rides(starts)
        for _, width, level, rows in self._by_field(np.zeros(len(starts), int), starts, radii):
            finder, cached = self._finder_for(width, level), self._graph_for(width, level)
            finder.update(*self._with_resting_obstacles(cached))
            found = finder.paths(starts[rows], ends[rows])
            if self.links:
                self._links_on(cached, width).shorten(found, finder, starts[rows], ends[rows])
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
        for _, width, level, rows in self._by_field(regions.copy(), points, radii):
            finder = self._finder_for(width, level)
            found = finder.regions(self.links.after_rides(points[rows]))
            if self.links:
                found = self._links_on(self._graph_for(width, level), width).joined_regions(found, finder)
            # Each storey of a set with no ground has a graph of its own.
            regions[rows] = np.where(found == NO_REGION, found, found + (round(level * 1000) << 32))
        return regions

    def _finder_for(self, width: int, level: float) -> PathFinder:
        cached = self._graph_for(width, level)
        if width not in cached.finders:
            blank = _blank_field(cached.graph, cached.still.nodes, width)
            cached.finders[width] = PathFinder(
                cached.graph, cached.walls, cached.still, blank, self._max_rise
            )
        return cached.finders[width]

    def _by_map(
        self, targets: Ints, points: Floats, radii: Floats, shunned: Ints | None = None
    ) -> Iterator[tuple[_RouteMap, Ints, Ints]]:
        """Yields each route map with the rows that have a route on it, and their nodes."""
        for target, width, level, alike in self._by_field(self._targets.only_targets(targets), points, radii):
            for link in [NONE] if shunned is None else np.unique(shunned[alike]).tolist():
                rows = alike if shunned is None else alike[shunned[alike] == link]
                route_map = self._map_for(self._graph_for(width, level), target, width, link)
                nodes = find_nodes(*route_map[:3], points[rows], self._max_rise)
                has_route = nodes != NO_NODE
                has_route[has_route] = np.isfinite(route_map.field.cost[nodes[has_route]])
                yield route_map, rows[has_route], nodes[has_route]

    def _by_field(
        self, targets: Ints, points: Floats, radii: Floats
    ) -> Iterator[tuple[int, int, float, Ints]]:
        """Yields (target, width, floor height, rows) for the queries that can share a route field."""
        if not self.needs_routes or not len(targets):
            return
        widths = np.ceil(_WIDTHS_PER_DOUBLING * np.log2(radii / _PERSON_RADIUS) - 1e-4).clip(_NARROWEST)
        levels = level_of(points[:, 2]) if self._has_storeys else np.zeros(len(points))
        keys = np.column_stack([targets, widths, levels])
        all_alike = (keys == keys[0]).all()
        order = np.arange(len(keys)) if all_alike else np.lexsort(keys.T)
        ends = [] if all_alike else (np.flatnonzero(np.diff(keys[order], axis=0).any(axis=1)) + 1).tolist()
        for first, stop in itertools.pairwise([0, *ends, len(keys)]):
            target, width, level = keys[order[first]].tolist()
            if target != NONE:
                yield int(target), int(width), level, order[first:stop]

    def _graph_for(self, width: int, level: float) -> _CachedGraph:
        """Returns the cached navigation graph for a class of body width and a floor level, or builds it."""
        cell_size = _PERSON_RADIUS * 2.0 ** ((width + _WIDTHS_PER_DOUBLING // 2) // _WIDTHS_PER_DOUBLING)
        if (cell_size, level) not in self._graphs:
            still = self._wall_set.still
            if self._has_storeys:
                # A stand has many levels, and the seats of the others would make each graph as large as all.
                is_seat = np.arange(len(still)) >= len(self._wall_set.without_seats)
                still = still[~is_seat | ((still[:, LOW] <= level + LEVEL_STEP) & (still[:, HIGH] > level))]
            walls = index_walls(still, (LOOK_AHEAD + 2) * cell_size)
            floor = self._wall_set.terrain or level
            graph, clearance = build_nav_graph(walls, self._movers, self.cost_areas, floor, cell_size)
            self._graphs[cell_size, level] = _CachedGraph(graph, walls, clearance, {})
        return self._graphs[cell_size, level]

    def _map_for(self, cached: _CachedGraph, target: int, width: int, shunned: int) -> _RouteMap:
        """Returns the route map to a target, made anew if the target or the resting obstacles have moved."""
        time = math.floor(self._time / _REPLAN_INTERVAL + 1e-6) * _REPLAN_INTERVAL
        key = (self._targets.digest(target), width, shunned)
        stamp = (self._targets.pose_digest(target, time), self._resting_digest)
        if key not in cached.maps or cached.maps[key][0] != stamp:
            self._evict_idle_maps()
            walls, clearance = self._with_resting_obstacles(cached)
            field = _blank_field(cached.graph, clearance.nodes, width)
            self._mark_route_ends(cached, field, target, time)
            links = None
            if self.links:
                field, links = self._links_on(cached, width).complete(field, shunned)
            else:
                run_dijkstra(cached.graph, cached.still, clearance.edges, field)
            cached.maps[key] = stamp, _RouteMap(cached.graph, field, walls, links)
        self._in_use[-1].add(id(cached.maps[key][1]))
        return cached.maps[key][1]

    def _links_on(self, cached: _CachedGraph, width: int) -> GraphLinks:
        """Returns the links for bodies of a width, made anew if the resting obstacles have moved."""
        if width not in cached.links or cached.links[width][0] != self._resting_digest:
            graph, now = cached.graph, self._with_resting_obstacles(cached)[1]
            blank, ends = _blank_field(graph, cached.still.nodes, width), self.links.ends.reshape(-1, 3)
            nodes = find_nodes(graph, blank, cached.walls, ends, self._max_rise).reshape(-1, 2)
            links = GraphLinks(
                self.links, nodes, graph, cached.still, now.edges, blank._replace(clearance=now.nodes)
            )
            cached.links[width] = self._resting_digest, links
        return cached.links[width][1]

    def _evict_idle_maps(self) -> None:
        in_use = set.union(*self._in_use)
        idle = [
            (cached, key)
            for cached in self._graphs.values()
            for key, (_, route_map) in cached.maps.items()
            if id(route_map) not in in_use
        ]
        if sum(len(cached.graph.positions) + 1000 for cached, _ in idle) > _MAX_IDLE_NODES:
            for cached, key in idle:
                del cached.maps[key]

    def _with_resting_obstacles(self, cached: _CachedGraph) -> tuple[Walls, Clearance]:
        if not len(self._resting):
            return cached.walls, cached.still
        if not cached.now or cached.resting != self._resting_digest:
            among = clearance_among(cached.graph, index_walls(self._resting, cached.walls.reach))
            clearance = Clearance(*map(np.minimum, cached.still, among))
            walls = cached.walls.with_movers(self._resting, NO_SEGMENTS, np.zeros((0, 4)))
            cached.resting, cached.now = self._resting_digest, (walls, clearance)
        return cached.now

    def _mark_route_ends(self, cached: _CachedGraph, field: RouteField, target: int, time: float) -> None:
        """Marks the nodes of a blank field at which routes to the target end."""
        graph, targets = cached.graph, self._targets
        nodes = np.flatnonzero(cached.still.nodes >= field.radius)
        rise = targets.vertical_gaps(np.full(len(nodes), target), graph.positions[nodes, 2], time)
        nodes, rise = nodes[rise <= graph.sides[nodes]], rise[rise <= graph.sides[nodes]]
        if (terrain := self._wall_set.terrain) and len(rows := np.flatnonzero(rise)):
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
        sees[close] |= are_in_sight(cached.walls, graph.positions[nodes[close]], vectors[close], field.radius)
        sees |= distance <= np.minimum(0.71 * graph.sides[nodes], field.clearance[nodes])
        sees[sees] = _is_aim_visible_to_neighbours(cached, nodes[sees], vectors[sees], field.radius)
        nodes = nodes[sees]
        field.kind[nodes], field.cost[nodes] = IN_SIGHT, distance[sees] * graph.costs[nodes]
        field.aim[nodes] += vectors[sees]


def _is_aim_visible_to_neighbours(cached: _CachedGraph, ends: Ints, vectors: Floats, radius: float) -> Bools:
    """Returns which ends' neighbours can see the aim too, as they head straight for it; at least one."""
    graph = cached.graph
    owner, nth = repeat_indices(graph.first_edge[ends + 1] - graph.first_edge[ends])
    edges = graph.first_edge[ends[owner]] + nth
    leads_out = (cached.still.edges[edges] >= radius) & ~np.isin(graph.edge_ends[edges], ends)
    owner, points = owner[leads_out], graph.positions[graph.edge_ends[edges[leads_out]]]
    onward = graph.positions[ends[owner], :2] + vectors[owner] - points[:, :2]
    is_open = np.ones(len(ends), bool)
    is_open[owner[~are_in_sight(cached.walls, points, onward, radius)]] = False
    return is_open if is_open.any() else xy_lengths(vectors) <= xy_lengths(vectors).min(initial=np.inf)


def _blank_field(graph: NavGraph, clearance: Floats, width: int) -> RouteField:
    """Returns a field for bodies of this width in which no node has a route yet."""
    count = len(clearance)
    return RouteField(
        radius=_PERSON_RADIUS * 2 ** (width / _WIDTHS_PER_DOUBLING),
        clearance=clearance,
        kind=np.zeros(count, np.int8),
        aim=graph.positions[:, :2].copy(),
        anchor=np.arange(count, dtype=np.int32),
        cost=np.full(count, np.inf),
        length=np.zeros(count),
    )
