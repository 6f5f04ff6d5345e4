"""Builds a scene's network of roads, once for as long as its lanes, vehicles and ground stay the same."""

import numpy as np

from ...base.arrays import Bools, Floats, Ints, connected_groups
from ...base.cache import digest_of_data, get_or_build
from ...base.columns import NONE
from ...base.errors import Finding, PlacementError, position_tuple
from ...base.vectors import from_complex, xy_lengths
from ...environment.ground.terrain import Terrain, build_terrain
from ...scene.model import Scene
from .conflicts import PassageTable, find_conflicts, passages_that_give_way
from .courses import Course, courses_of
from .fleets import LARGE, LENGTH, ORDINARY, Fleet, fleets_of, measures_of, size_classes
from .graph import Graph
from .junctions import Layout, lay_out
from .network import Cells, Links, Network, room_for
from .signals import place_signals
from .sweeps import Boxes, Sweeps, lead_length
from .turnings import STRAIGHT, find_turnings

# The share of a circuit's queueing room that may be taken. Below a half, somebody in it can always move on.
_CIRCUIT_SHARE = 0.5


def network_of(scene: Scene) -> Network:
    """Returns the network of a scene that has lanes, from the cache if it is unchanged."""
    terrain, fleets = build_terrain(scene), fleets_of(scene)
    lights = [(light.name, light.position, light.lane) for light in scene.lights]
    sources = scene.lanes, lights, scene.crossings, scene.drive_on, fleets, terrain and terrain.digest
    return get_or_build("network", digest_of_data(sources), lambda: _build(scene, terrain, fleets))


def _build(scene: Scene, terrain: Terrain | None, fleets: list[Fleet]) -> Network:
    courses = courses_of(scene.lanes, scene.drive_on, terrain)
    turnings = find_turnings(courses, scene.lanes, scene.drive_on)
    graph = Graph(courses, turnings, terrain)
    vehicles = _vehicles_by_node(graph, fleets)
    longest = max(measures[LENGTH] for measures, _ in vehicles)
    layout = lay_out(scene, graph, vehicles, room_for(longest) + 2)
    roads, passages = layout.roads, layout.passages
    if not roads:
        name, spot = scene.lanes[0].name, position_tuple(scene.lanes[0].points[0])
        message = f'Lane "{name}" is all junction, and has no room for a vehicle to wait. Draw it larger.'
        raise PlacementError(Finding("lane", name, message, spot, is_error=True))
    runs = [*roads, *(passage.nodes for passage in passages)]
    length, nodes = np.array([len(run) for run in runs]), np.concatenate(runs)
    entry, onward, junction = np.full((3, len(runs)), NONE)
    angles = np.array([0.0] * len(roads) + [passage.angle for passage in passages])
    for link, passage in enumerate(passages, start=len(roads)):
        entry[link], onward[link], junction[link] = (
            passage.entry,
            passage.exit,
            layout.junction[passage.nodes[0]],
        )
    table = PassageTable(np.cumsum(length) - length, length, entry, junction)
    cells = _cells(scene, graph, layout, nodes, table)
    boxes = _swept_boxes(graph, layout, nodes, table, vehicles)
    conflicts = find_conflicts(table, [boxes[ORDINARY], boxes[LARGE]])
    ends = [road[-1] for road in roads]
    signals = place_signals(scene, layout, graph.points[ends], graph.directions[ends], graph.lane[ends])
    side = 1 if scene.drive_on == "right" else -1
    directions = graph.directions[ends].real + 1j * side * graph.directions[ends].imag
    ranks = _ranks(scene, courses, graph, layout)
    gives_way = passages_that_give_way(table, conflicts, ranks, directions, side * angles, signals.phase)
    leads_on = np.isin(np.arange(len(runs)), entry)
    capacity = np.where(leads_on, length - 1.0, length + 3 * room_for(longest) + 100)
    circuit = _circuits(layout, len(runs))
    circuit_capacity = _CIRCUIT_SHARE * np.bincount(circuit[circuit != NONE], capacity[circuit != NONE], 1)
    return Network(
        road_count=len(roads),
        cells=cells,
        links=Links(
            table.first,
            length,
            entry,
            onward,
            junction,
            np.minimum.reduceat(cells.speed_limit, table.first),
            np.minimum.reduceat(cells.root_radius, table.first),
            gives_way,
            leads_on,
            capacity,
            circuit,
            circuit_capacity,
        ),
        conflicts=conflicts,
        angles=angles,
        boxes=boxes,
        fleets=tuple(fleets),
        entries=np.flatnonzero([not graph.predecessors[road[0]] for road in roads]),
        barred_lanes=frozenset(courses[course].lane for course in turnings.barred_ends),
        lane_starts=_lane_starts(scene, courses, graph, nodes[: length[: len(roads)].sum()]),
        signals=signals,
    )


def _vehicles_by_node(graph: Graph, fleets: list[Fleet]) -> list[tuple[Floats, Bools]]:
    """Returns the measures of each kind of vehicle, with a mask of the nodes that it can reach."""
    reached: dict[tuple[float, ...], Bools] = {}
    for fleet in fleets:
        mask = graph.allowed(fleet.allowed_lanes)
        if fleet.start_lanes:
            mask = graph.reachable(np.flatnonzero(np.isin(graph.lane, fleet.start_lanes)).tolist(), mask)
        for measures in map(tuple, fleet.measures):
            reached[measures] = mask | reached.get(measures, False)
    return [(np.array(each), mask) for each, mask in reached.items()] or [(measures_of(None), graph.is_used)]


def _cells(scene: Scene, graph: Graph, layout: Layout, nodes: Ints, table: PassageTable) -> Cells:
    following, lasts = np.roll(nodes, -1), table.first + table.length - 1
    after_roads = [(graph.successors[road[-1]] or road[-1:])[0] for road in layout.roads]
    following[lasts] = after_roads + [layout.roads[passage.exit][0] for passage in layout.passages]
    start, end = graph.points[nodes], graph.points[following]
    leaving, arriving = graph.directions[nodes], graph.directions[following]
    end[:, :2] += from_complex(leaving * (following == nodes))
    step, link = xy_lengths(end - start).clip(0.05), np.repeat(np.arange(len(lasts)), table.length)
    # Curvature is averaged over three cells, since that of one is noisy.
    turns, near = (
        np.angle(arriving * leaving.conj()) / step,
        np.arange(len(nodes)) + np.array([[-1], [0], [1]]),
    )
    curvature = np.abs(turns[near.clip(table.first[link], lasts[link])].mean(axis=0))
    return Cells(
        start=start,
        end=end,
        tangents=np.hstack([from_complex(leaving), from_complex(arriving)]),
        step=step,
        speed_limit=np.array([float(lane.speed) for lane in scene.lanes])[graph.lane[nodes]],
        root_radius=curvature.clip(1e-6) ** -0.5,
        link=link,
        lane=graph.lane[nodes],
    )


def _swept_boxes(
    graph: Graph, layout: Layout, nodes: Ints, table: PassageTable, vehicles: list[tuple[Floats, Bools]]
) -> tuple[Boxes, ...]:
    """Returns the cells' boxes for each class of size, with all smaller classes included."""
    measures = np.array([each for each, _ in vehicles])
    lead, classes = lead_length(measures), size_classes(measures)
    runs = [
        list(range(first, first + length)) for first, length in zip(table.first, table.length, strict=True)
    ]
    strands = runs[: len(layout.roads)] + [
        runs[passage.entry][-lead:] + run + runs[passage.exit][:lead]
        for passage, run in zip(layout.passages, runs[len(layout.roads) :], strict=True)
    ]
    sweeps, boxes = Sweeps(graph.points[nodes], graph.directions[nodes], strands), list[Boxes]()
    for size in range(LARGE + 1):
        added = [
            (each, mask[nodes]) for (each, mask), own in zip(vehicles, classes, strict=True) if own == size
        ]
        boxes.append(sweeps.add(added) if added or not boxes else boxes[-1])
    return tuple(boxes)


def _ranks(scene: Scene, courses: list[Course], graph: Graph, layout: Layout) -> Floats:
    """Returns each road's precedence: by priority, then a ring, then a through road, then the faster."""
    ranks = np.zeros(len(layout.roads))
    for passage in layout.passages:
        last, first = layout.roads[passage.entry][-1], layout.roads[passage.exit][0]
        lane, is_through = scene.lanes[graph.lane[last]], graph.course[last] == graph.course[first]
        is_ring = is_through and courses[graph.course[last]].is_closed and lane.direction != "both"
        standing = is_ring + int(is_through) + (abs(passage.angle) < STRAIGHT)
        ranks[passage.entry] = max(
            ranks[passage.entry], 1000 * (lane.priority + 20) + 100 * standing + round(lane.speed)
        )
    return ranks


def _circuits(layout: Layout, link_count: int) -> Ints:
    """Returns each link's circuit or NONE. A circuit is a set of roads that nobody can ever leave."""
    pairs = np.array([(each.entry, each.exit) for each in layout.passages], np.int64).reshape(-1, 2)
    is_trapped = np.isin(np.arange(link_count), pairs[:, 0])
    while (is_leak := is_trapped[pairs[:, 0]] & ~is_trapped[pairs[:, 1]]).any():
        is_trapped[pairs[is_leak, 0]] = False
    # The roads that only lead into a circuit can queue like any others.
    while (
        is_feeder := is_trapped & ~np.isin(np.arange(link_count), pairs[is_trapped[pairs[:, 0]], 1])
    ).any():
        is_trapped &= ~is_feeder
    inner = pairs[is_trapped[pairs].all(axis=1)]
    # One road that leads into itself cannot lock.
    is_trapped &= np.isin(np.arange(link_count), inner[inner[:, 0] != inner[:, 1]])
    circuit = np.full(link_count, NONE)
    circuit[is_trapped] = np.unique(connected_groups(inner, link_count)[is_trapped], return_inverse=True)[1]
    return circuit


def _lane_starts(
    scene: Scene, courses: list[Course], graph: Graph, road_nodes: Ints
) -> tuple[tuple[int, ...], ...]:
    cell_of = np.full(len(graph.points), NONE)
    cell_of[road_nodes] = np.arange(len(road_nodes))
    starts: list[list[int]] = [[] for _ in scene.lanes]
    for course, first in zip(courses, graph.firsts, strict=False):
        cells = cell_of[first : first + course.last + 1]
        starts[course.lane] += cells[cells != NONE][:1].tolist()
    return tuple(map(tuple, starts))
