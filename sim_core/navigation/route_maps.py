"""Builds a nav layer's graphs and route fields when they are first needed, and shares them."""

import dataclasses
import itertools
import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..base.arrays import Floats, Ints
from ..base.cache import digest_of, get_or_build
from ..base.columns import NONE
from ..environment.geometry.wall_cutting import LEVEL_STEP, level_of
from ..environment.geometry.walls import HIGH, LOW, NO_SEGMENTS, Walls, index_walls
from ..environment.targets import Targets
from ..environment.wall_set import WallSet
from ..scene.model import Scene
from .cost_areas import cost_areas_of
from .links import GraphLinks, Links
from .nav_graph import LOOK_AHEAD, Clearance, NavGraph, build_nav_graph, clearance_among
from .path_finder import PathFinder
from .queue_lanes import lane_cost_areas
from .route_ends import mark_route_ends
from .route_field import RouteField, run_dijkstra
from .route_following import NO_NODE, find_nodes

# Bodies are planned for in widths: four to each doubling of the radius, which share a graph.
_PERSON_RADIUS, _WIDTHS_PER_DOUBLING, _NARROWEST = 0.2, 4, -14
_REPLAN_INTERVAL = 0.5  # seconds between the fields of a moving target
_MAX_IDLE_NODES = 10_000_000  # in fields that are not in use


class RouteMap(NamedTuple):
    """A route field, with the graph and walls that are needed to follow it."""

    graph: NavGraph
    field: RouteField
    walls: Walls
    links: Ints | None = None  # the first on the route from each node, if any route has one


@dataclasses.dataclass
class CachedGraph:
    """A navigation graph, with its static walls and the route fields over it."""

    graph: NavGraph
    walls: Walls
    still: Clearance
    # By target, width and shunned link, each with a stamp.
    maps: dict[tuple[bytes, int, int], tuple[tuple[bytes, bytes], RouteMap]]
    resting: bytes = b""  # the digest of the resting obstacles
    now: tuple[Walls, Clearance] | None = None  # with those obstacles
    finders: dict[int, PathFinder] = dataclasses.field(default_factory=dict)  # by width
    links: dict[int, tuple[bytes, GraphLinks]] = dataclasses.field(default_factory=dict)  # likewise, stamped


_GraphCache = dict[tuple[float, float], CachedGraph]  # by cell size and floor height


class RouteMaps:
    """The graphs and fields of one nav layer, for each width of body, floor and target."""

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
        self.max_rise = scene.walking.headroom / 2 if wall_set.terrain else math.inf
        self.time, self._resting, self.resting_digest = 0.0, NO_SEGMENTS, digest_of(NO_SEGMENTS)
        self._in_use: list[set[int]] = [set(), set()]

    def update(self, time: float, walls: Walls) -> None:
        """Sets the time, and notes which moving obstacles are at rest and so must be routed round."""
        self.time, self._in_use = time, [self._in_use[-1], set()]
        resting = walls.segments[walls.first_movable : walls.first_in_motion]
        if swaying := self._wall_set.swaying_at(time):
            resting = np.concatenate([resting, *swaying])
        if not np.array_equal(resting, self._resting):
            self._resting, self.resting_digest = resting, digest_of(resting)

    def by_map(
        self, targets: Ints, points: Floats, radii: Floats, shunned: Ints | None = None
    ) -> Iterator[tuple[RouteMap, Ints, Ints]]:
        """Yields each route map with the rows that have a route on it, and their nodes."""
        for target, width, level, alike in self.by_field(self._targets.only_targets(targets), points, radii):
            for link in [NONE] if shunned is None else np.unique(shunned[alike]).tolist():
                rows = alike if shunned is None else alike[shunned[alike] == link]
                route_map = self._map_for(self.graph_for(width, level), target, width, link)
                nodes = find_nodes(*route_map[:3], points[rows], self.max_rise)
                has_route = nodes != NO_NODE
                has_route[has_route] = np.isfinite(route_map.field.cost[nodes[has_route]])
                yield route_map, rows[has_route], nodes[has_route]

    def by_field(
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

    def graph_for(self, width: int, level: float) -> CachedGraph:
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
            self._graphs[cell_size, level] = CachedGraph(graph, walls, clearance, {})
        return self._graphs[cell_size, level]

    def finder_for(self, width: int, level: float) -> PathFinder:
        cached = self.graph_for(width, level)
        if width not in cached.finders:
            blank = blank_field(cached.graph, cached.still.nodes, width)
            cached.finders[width] = PathFinder(cached.graph, cached.walls, cached.still, blank, self.max_rise)
        return cached.finders[width]

    def _map_for(self, cached: CachedGraph, target: int, width: int, shunned: int) -> RouteMap:
        """Returns the route map to a target, made anew if the target or the resting obstacles have moved."""
        time = math.floor(self.time / _REPLAN_INTERVAL + 1e-6) * _REPLAN_INTERVAL
        key = (self._targets.digest(target), width, shunned)
        stamp = (self._targets.pose_digest(target, time), self.resting_digest)
        if key not in cached.maps or cached.maps[key][0] != stamp:
            self._evict_idle_maps()
            walls, clearance = self.with_resting_obstacles(cached)
            field = blank_field(cached.graph, clearance.nodes, width)
            mark_route_ends(
                cached.graph,
                cached.walls,
                cached.still,
                self._wall_set.terrain,
                field,
                self._targets,
                target,
                time,
            )
            links = None
            if self.links:
                field, links = self.links_on(cached, width).complete(field, shunned)
            else:
                run_dijkstra(cached.graph, cached.still, clearance.edges, field)
            cached.maps[key] = stamp, RouteMap(cached.graph, field, walls, links)
        self._in_use[-1].add(id(cached.maps[key][1]))
        return cached.maps[key][1]

    def links_on(self, cached: CachedGraph, width: int) -> GraphLinks:
        """Returns the links for bodies of a width, made anew if the resting obstacles have moved."""
        if width not in cached.links or cached.links[width][0] != self.resting_digest:
            graph, now = cached.graph, self.with_resting_obstacles(cached)[1]
            blank, ends = blank_field(graph, cached.still.nodes, width), self.links.ends.reshape(-1, 3)
            nodes = find_nodes(graph, blank, cached.walls, ends, self.max_rise).reshape(-1, 2)
            links = GraphLinks(
                self.links, nodes, graph, cached.still, now.edges, blank._replace(clearance=now.nodes)
            )
            cached.links[width] = self.resting_digest, links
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

    def with_resting_obstacles(self, cached: CachedGraph) -> tuple[Walls, Clearance]:
        if not len(self._resting):
            return cached.walls, cached.still
        if not cached.now or cached.resting != self.resting_digest:
            among = clearance_among(cached.graph, index_walls(self._resting, cached.walls.reach))
            clearance = Clearance(*map(np.minimum, cached.still, among))
            walls = cached.walls.with_movers(self._resting, NO_SEGMENTS, np.zeros((0, 4)))
            cached.resting, cached.now = self.resting_digest, (walls, clearance)
        return cached.now


def blank_field(graph: NavGraph, clearance: Floats, width: int) -> RouteField:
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
