"""Answers agents' questions about routes. Graphs and fields are made when first needed, and shared."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from ..base.arrays import Bools, Floats, Ints, repeated
from ..base.cache import digest_of, kept
from ..base.columns import NONE
from ..base.vectors import lengths
from ..environment.geometry.wall_cutting import level_of
from ..environment.geometry.walls import HIGH, NO_SEGMENTS, Walls, index_walls
from ..environment.obstacles import WallSet
from ..environment.targets import Targets
from ..scene.model import Scene
from ..spatial.grid import Grid
from .cost_areas import patches_of
from .nav_graph import LOOK_AHEAD, Graph, Room, build_graph, room_among
from .route_field import BARRED, IN_SIGHT, LAST, SHORT_OF_AIM, Field, spread
from .route_following import NOWHERE, are_in_sight, find_nodes, lead, seconds_left

# Bodies are planned for in widths: four to each doubling of the radius, which share a graph.
_PERSON, _WIDTHS, _NARROWEST = 0.2, 4, -14
_REPLANNING = 0.5  # seconds between the fields of a moving target
_MOST_NODES = 10_000_000  # in fields that are not in use
_TOWARDS_AIM = 50.0  # metres of detour for each metre nearer to an aim that is out of reach


class Leads(NamedTuple):
    ways: Floats  # n x 2: each points along its route, and is as long as that
    is_routed: Bools
    is_barred: Bools  # it leads only to a closed door, or to an obstacle that has yet to move


class Chart(NamedTuple):
    """A field, with what is needed to follow it."""

    graph: Graph
    field: Field
    walls: Walls


@dataclass
class _Sheet:
    """A graph, and what depends on it."""

    graph: Graph
    walls: Walls
    still: Room
    resting: bytes = b""
    now: tuple[Walls, Room] | None = None  # with what is resting
    charts: dict[tuple[bytes, int], tuple[tuple[bytes, bytes], Chart]] = field(default_factory=dict)


class Planner:
    """Its answers depend on nothing that it keeps, so a snapshot need not hold it."""

    def __init__(self, scene: Scene, wall_set: WallSet, targets: Targets) -> None:
        self._wall_set, self._targets, self._patches = wall_set, targets, patches_of(scene)
        self._movers = wall_set.resting_places()
        self.has_set = bool(len(wall_set.still) or len(self._movers) or self._patches)
        self._has_storeys = not wall_set.terrain and any(
            np.isfinite(walls[:, HIGH]).any() for walls in (wall_set.still, self._movers)
        )
        digest = digest_of(wall_set.digest, self._movers, *(part for each in self._patches for part in each))
        self._sheets: dict[tuple[float, float], _Sheet] = kept(f"routes {wall_set.outlook}", digest, dict)
        self._storey = scene.walking.headroom / 2 if wall_set.terrain else math.inf
        self._time, self._resting, self._resting_digest = 0.0, NO_SEGMENTS, digest_of(NO_SEGMENTS)
        self._in_use: list[set[int]] = [set(), set()]

    def move_on(self, time: float, walls: Walls) -> None:
        self._time, self._in_use = time, [self._in_use[-1], set()]
        resting = walls.segments[walls.first_moving : walls.first_under_way]
        if swaying := self._wall_set.swaying_at(time):
            resting = np.concatenate([resting, *swaying])
        if not np.array_equal(resting, self._resting):
            self._resting, self._resting_digest = resting, digest_of(resting)

    def leads(self, targets: Ints, places: Floats, radius: Floats, speeds: Floats) -> Leads:
        """Whoever has no route gets the straight way. Any entity but a target counts as NONE."""
        ways = self._targets.ways_to(targets, places, np.arange(len(places)), self._time)
        found = Leads(ways, np.zeros(len(ways), bool), np.zeros(len(ways), bool))
        for chart, rows, nodes in self._routed(targets, places, radius):
            own = ways[rows]
            lead(*chart, nodes, places[rows], speeds[rows], own)
            ways[rows], found.is_routed[rows], found.is_barred[rows] = (
                own,
                True,
                chart.field.cost[nodes] >= BARRED,
            )
        return found

    def seconds(self, targets: Ints, places: Floats, radius: Floats, speeds: Floats, grid: Grid) -> Floats:
        """To walk there at these speeds, allowing for jams. Infinite where there is no way."""
        if not self.has_set:
            return self._targets.distances(targets, places, np.arange(len(places)), self._time) / speeds
        seconds = np.full(len(places), np.inf)
        for chart, rows, nodes in self._routed(targets, places, radius):
            seconds[rows] = seconds_left(chart.graph, chart.field, grid, nodes, places[rows], speeds[rows])
        return seconds

    def routes(self, targets: Ints, places: Floats, radius: Floats) -> list[Floats | None]:
        """The corners (n x 3) of each one's route."""
        if not self.has_set:
            ways = np.pad(
                self._targets.ways_to(targets, places, np.arange(len(places)), self._time), ((0, 0), (0, 1))
            )
            return list(np.stack([places, places + ways], axis=1))
        routes: list[Floats | None] = [None] * len(places)
        for (graph, own, _), rows, nodes in self._routed(targets, places, radius):
            for row, node in zip(rows.tolist(), nodes.tolist(), strict=True):
                corners = [own.anchor[node]]
                while own.anchor[corners[-1]] != corners[-1]:
                    corners.append(own.anchor[corners[-1]])
                routes[row] = np.vstack(
                    [places[row], np.column_stack([own.aim[corners], graph.places[corners, 2]])]
                )
        return routes

    def nodes_of(self, places: Floats, radius: float) -> Iterator[tuple[Graph, Bools, Ints]]:
        """Each graph that these places are on, which of its steps fit the body, and their nodes."""
        for _, width, level, rows in self._groups(
            np.zeros(len(places), int), places, np.full(len(places), radius)
        ):
            sheet = self._sheet(width, level)
            blank = _blank_field(sheet.graph, sheet.still.nodes, width)
            nodes = find_nodes(sheet.graph, blank, sheet.walls, places[rows], self._storey)
            yield sheet.graph, sheet.still.steps >= blank.radius, nodes[nodes != NOWHERE]

    def _routed(self, targets: Ints, places: Floats, radius: Floats) -> Iterator[tuple[Chart, Ints, Ints]]:
        """Each chart with the rows that have a way on it, and their nodes."""
        for target, width, level, rows in self._groups(self._targets.only(targets), places, radius):
            chart = self._chart(self._sheet(width, level), target, width)
            nodes = find_nodes(*chart, places[rows], self._storey)
            has_way = nodes != NOWHERE
            has_way[has_way] = np.isfinite(chart.field.cost[nodes[has_way]])
            yield chart, rows[has_way], nodes[has_way]

    def _groups(
        self, targets: Ints, places: Floats, radius: Floats
    ) -> Iterator[tuple[int, int, float, Ints]]:
        if not self.has_set or not len(targets):
            return
        widths = np.ceil(_WIDTHS * np.log2(radius / _PERSON) - 1e-4).clip(_NARROWEST)
        levels = level_of(places[:, 2]) if self._has_storeys else np.zeros(len(places))
        keys = np.column_stack([targets, widths, levels])
        is_one = (keys == keys[0]).all()
        order = np.arange(len(keys)) if is_one else np.lexsort(keys.T)
        ends = [] if is_one else (np.flatnonzero(np.diff(keys[order], axis=0).any(axis=1)) + 1).tolist()
        for first, stop in itertools.pairwise([0, *ends, len(keys)]):
            target, width, level = keys[order[first]].tolist()
            if target != NONE:
                yield int(target), int(width), level, order[first:stop]

    def _sheet(self, width: int, level: float) -> _Sheet:
        finest = _PERSON * 2.0 ** ((width + _WIDTHS // 2) // _WIDTHS)
        if (finest, level) not in self._sheets:
            walls = index_walls(self._wall_set.still, (LOOK_AHEAD + 2) * finest)
            graph, room = build_graph(
                walls, self._movers, self._patches, self._wall_set.terrain or level, finest
            )
            self._sheets[finest, level] = _Sheet(graph, walls, room)
        return self._sheets[finest, level]

    def _chart(self, sheet: _Sheet, target: int, width: int) -> Chart:
        time = math.floor(self._time / _REPLANNING + 1e-6) * _REPLANNING
        key, stamp = (
            (self._targets.digest(target), width),
            (self._targets.pose(target, time), self._resting_digest),
        )
        if key not in sheet.charts or sheet.charts[key][0] != stamp:
            self._make_room()
            walls, room = self._with_resting(sheet)
            own = self._ends(sheet, _blank_field(sheet.graph, room.nodes, width), target, time)
            spread(sheet.graph, sheet.still, room.steps, own)
            sheet.charts[key] = stamp, Chart(sheet.graph, own, walls)
        self._in_use[-1].add(id(sheet.charts[key][1]))
        return sheet.charts[key][1]

    def _make_room(self) -> None:
        in_use = set.union(*self._in_use)
        idle = [
            (sheet, key)
            for sheet in self._sheets.values()
            for key, (_, chart) in sheet.charts.items()
            if id(chart) not in in_use
        ]
        if sum(len(sheet.graph.places) + 1000 for sheet, _ in idle) > _MOST_NODES:
            for sheet, key in idle:
                del sheet.charts[key]

    def _with_resting(self, sheet: _Sheet) -> tuple[Walls, Room]:
        if not len(self._resting):
            return sheet.walls, sheet.still
        if not sheet.now or sheet.resting != self._resting_digest:
            among = room_among(sheet.graph, index_walls(self._resting, sheet.walls.reach))
            room = Room(*map(np.minimum, sheet.still, among))
            walls = sheet.walls.with_movers(self._resting, NO_SEGMENTS, np.zeros((0, 4)))
            sheet.resting, sheet.now = self._resting_digest, (walls, room)
        return sheet.now

    def _ends(self, sheet: _Sheet, own: Field, target: int, time: float) -> Field:
        """Marks the nodes at which routes end."""
        graph, targets = sheet.graph, self._targets
        nodes = np.flatnonzero(sheet.still.nodes >= own.radius)
        nodes = nodes[
            targets.heights_off(np.full(len(nodes), target), graph.places[nodes, 2], time)
            <= graph.sides[nodes]
        ]
        goals = np.full(len(nodes), target)
        ways = targets.ways_to(goals, graph.places, nodes, time)
        distance = lengths(ways)
        last = targets.distances(goals, graph.places, nodes, time) == 0
        own.kind[nodes[last]], own.cost[nodes[last]] = LAST, SHORT_OF_AIM + _TOWARDS_AIM * distance[last]
        sees = distance <= np.minimum(1.5 * graph.sides[nodes], own.room[nodes] - own.radius)
        close = np.flatnonzero(distance <= 3 * graph.finest)
        sees[close] |= are_in_sight(sheet.walls, graph.places[nodes[close]], ways[close], own.radius)
        sees |= distance <= np.minimum(0.71 * graph.sides[nodes], own.room[nodes])
        sees[sees] = _are_open_all_round(sheet, nodes[sees], ways[sees], own.radius)
        nodes = nodes[sees]
        own.kind[nodes], own.cost[nodes] = IN_SIGHT, distance[sees] * graph.costs[nodes]
        own.aim[nodes] += ways[sees]
        return own


def _are_open_all_round(sheet: _Sheet, ends: Ints, ways: Floats, radius: float) -> Bools:
    """The neighbours of an end head straight for its aim, so they must see it too. Some end always stays."""
    graph = sheet.graph
    owner, place = repeated(graph.first_step[ends + 1] - graph.first_step[ends])
    steps = graph.first_step[ends[owner]] + place
    leads_out = (sheet.still.steps[steps] >= radius) & ~np.isin(graph.steps[steps], ends)
    owner, places = owner[leads_out], graph.places[graph.steps[steps[leads_out]]]
    onward = graph.places[ends[owner], :2] + ways[owner] - places[:, :2]
    is_open = np.ones(len(ends), bool)
    is_open[owner[~are_in_sight(sheet.walls, places, onward, radius)]] = False
    return is_open if is_open.any() else lengths(ways) <= lengths(ways).min(initial=np.inf)


def _blank_field(graph: Graph, room: Floats, width: int) -> Field:
    count = len(room)
    return Field(
        radius=_PERSON * 2 ** (width / _WIDTHS),
        room=room,
        kind=np.zeros(count, np.int8),
        aim=graph.places[:, :2].copy(),
        anchor=np.arange(count, dtype=np.int32),
        cost=np.full(count, np.inf),
        length=np.zeros(count),
    )
