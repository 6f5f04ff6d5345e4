"""Parts the graph into roads, on which nobody can meet another, and the junctions between them.

A junction is all the ground where swept paths overlap. Its stop lines therefore lie just clear of the
largest vehicle that turns there, however its lanes were drawn.
"""

import heapq
import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ...base.arrays import Bools, Floats, Ints, connected_groups
from ...base.columns import NONE
from ...base.vectors import as_complex
from ...scene.model import Scene
from ...scene.traffic import Light
from .graph import Graph
from .meetings import CLEARANCE
from .sweeps import Sweeps, lead_length
from .turnings import STRAIGHT

_OWN_STRETCH = 12  # metres within which the boxes of one way may overlap
_TURNING_COST = 30  # metres that a passage would rather drive than take one more turning
_MOST_PASSAGES = 8  # from one road, where a junction is a whole tangle of streets
_AT_JUNCTION = 22  # metres from a junction within which a light belongs to it
_CROSSING_TO_JUNCTION = 13  # likewise, for a pedestrian crossing
_LONE_LIGHT = 2  # metres from a light that is at no junction to its stop line
_BEHIND, _WIDEST_ROAD = 1.5, 14  # metres from a crossing to its stop line, and to its farthest lane


class Passage(NamedTuple):
    """A way through a junction."""

    entry: int  # a road
    exit: int
    nodes: list[int]
    angle: float  # of the first turning that it takes, or 0


class Layout(NamedTuple):
    roads: list[list[int]]  # their nodes
    passages: list[Passage]
    junction: Ints  # by node: the number of its junction, or NONE
    lone_lights: dict[str, int]  # a node of each light's own stop line, if it is at no junction


def lay_out(scene: Scene, graph: Graph, vehicles: list[tuple[Floats, Bools]], shortest_road: float) -> Layout:
    """`vehicles` holds the measures of each kind, and a mask of the nodes that it can reach."""
    one, other = _conflicts(graph, vehicles)
    is_shared = np.zeros(len(graph.points), bool)
    is_shared[one] = True
    is_shared |= [
        max(len(ahead), len(back)) > 1
        for ahead, back in zip(graph.successors, graph.predecessors, strict=True)
    ]
    ties, lone_lights = [np.column_stack([one, other])], {}
    was_shared = is_shared.copy()
    for light in scene.lights:
        if nodes := _lone_stop_line(scene, graph, light, was_shared):
            is_shared[nodes], lone_lights[light.name] = True, nodes[0]
            ties.append(np.column_stack([nodes, np.roll(nodes, 1)]))
        else:
            is_shared[_nodes_up_to_junction(graph, light.position, 0, _AT_JUNCTION + 2, was_shared)] = True
    for crossing in scene.crossings:
        before = _nodes_up_to_junction(
            graph, crossing.position, crossing.width, _CROSSING_TO_JUNCTION, is_shared
        )
        is_shared[before] = True
    for neighbours in (graph.successors, graph.predecessors):
        is_shared &= np.array([bool(each) for each in neighbours])
    for chain in graph.chains(~is_shared):
        before, after = graph.predecessors[chain[0]], graph.successors[chain[-1]]
        if before == chain[-1:]:
            is_shared[chain[:2]] = True  # A ring needs a seam.
        elif before and after and len(chain) < shortest_road:
            is_shared[chain] = True
    inside = np.flatnonzero(is_shared).tolist()
    steps = [(node, onward) for node in inside for onward in graph.successors[node]]
    pairs = np.concatenate([*ties, np.array(steps, np.int64).reshape(-1, 2)])
    groups = connected_groups(pairs[is_shared[pairs].all(axis=1)], len(is_shared))
    junction = np.full(len(is_shared), NONE)
    junction[inside] = np.unique(groups[inside], return_inverse=True)[1]
    # A lane's last node is only the end of the cell before it.
    roads = [road if graph.successors[road[-1]] else road[:-1] or road for road in graph.chains(~is_shared)]
    return Layout(roads, _passages(scene, graph, roads), junction, lone_lights)


def _conflicts(graph: Graph, vehicles: list[tuple[Floats, Bools]]) -> tuple[Ints, Ints]:
    """Returns the pairs of nodes whose swept boxes overlap, other than neighbours along one way."""
    chains, lead = graph.chains(graph.is_used), lead_length(np.array([measures for measures, _ in vehicles]))
    strands = [
        graph.walk(chain[0], lead, is_forward=False)[::-1]
        + chain
        + graph.walk(chain[-1], lead, is_forward=True)
        for chain in chains
    ]
    boxes = Sweeps(graph.points, graph.directions, strands).add(vehicles)
    nodes, counts = np.concatenate(chains), np.array([len(chain) for chain in chains])
    one, other = boxes.take(nodes).overlapping_pairs()
    chain = np.repeat(np.arange(len(chains)), counts)
    is_ring = np.array([each[0] in graph.successors[each[-1]] for each in chains])[chain[one]]
    along = np.abs(one - other)
    along = np.where(is_ring, np.minimum(along, counts[chain[one]] - along), along)
    are_apart = (chain[one] != chain[other]) | (along > max(_OWN_STRETCH, lead))
    return nodes[one[are_apart]], nodes[other[are_apart]]


def distances_to(point: tuple[float, ...], points: Floats) -> Floats:
    """Returns the distances from a thing by the road to points. It may hang above them, but not far below."""
    offsets = points - point
    height = np.maximum(offsets[:, 2] - 1, 0) * 4 + np.maximum(-offsets[:, 2] - 2 * CLEARANCE, 0)
    return np.abs(as_complex(offsets)) + height


def _lone_stop_line(scene: Scene, graph: Graph, light: Light, is_shared: Bools) -> list[int]:
    """Returns the nodes of a light's own little junction across its lane, or none if it stands at one."""
    is_own = np.array([light.lane in (None, lane.name) for lane in scene.lanes])[graph.lane] & graph.is_used
    distances = np.where(is_own, distances_to(light.position, graph.points), np.inf)
    nearest = int(distances.argmin())
    around = [
        nearest,
        *(node for way in (False, True) for node in graph.walk(nearest, _AT_JUNCTION, is_forward=way)),
    ]
    if is_shared[around].any():
        return []
    nodes = []
    for course in np.unique(graph.course[graph.lane == graph.lane[nearest]]):
        node = int(np.where(graph.course == course, distances, np.inf).argmin())
        nodes += [
            node,
            *graph.walk(node, _LONE_LIGHT, is_forward=False),
            *graph.walk(node, 1, is_forward=True),
        ]
    return nodes


def _nodes_up_to_junction(
    graph: Graph, position: tuple[float, ...], width: float, reach: int, is_shared: Bools
) -> list[int]:
    """Returns the nodes that move stop lines back behind a crossing or a light within `reach` before them."""
    nearest = distances_to(position, graph.points).argmin()
    direction = graph.directions[nearest].conj()
    local = as_complex(graph.points - position) * direction
    is_on = (np.abs(local.real) < width / 2 + _BEHIND) & (np.abs(local.imag) < _WIDEST_ROAD)
    is_on &= np.abs((graph.directions * direction).real) > math.cos(STRAIGHT)
    is_on &= np.abs(graph.points[:, 2] - graph.points[nearest, 2]) < CLEARANCE
    found = []
    for node in np.flatnonzero(is_on & ~is_shared).tolist():
        ahead = graph.walk(node, math.ceil(width) + reach, is_forward=True)
        if is_shared[ahead].any():
            found += [node, *ahead[: is_shared[ahead].argmax()]]
    return found


def _passages(scene: Scene, graph: Graph, roads: list[list[int]]) -> list[Passage]:
    road_from, passages, spare = {road[0]: index for index, road in enumerate(roads)}, [], []
    for entry, road in enumerate(roads):
        found = list(_passages_from(graph, entry, road[-1], road_from))
        if not scene.lanes[graph.lane[road[-1]]].straight_on:
            found = [each for each in found if abs(each.angle) > STRAIGHT] or found
        passages += found[:_MOST_PASSAGES]
        spare += found[_MOST_PASSAGES:]
    reached = {each.exit for each in passages}
    shortest = {each.exit: each for each in sorted(spare, key=lambda passage: -len(passage.nodes))}
    return sorted([*passages, *(each for each in shortest.values() if each.exit not in reached)])


def _passages_from(graph: Graph, entry: int, last: int, road_from: dict[int, int]) -> Iterator[Passage]:
    """Yields the best way from a road's last node to each road beyond the junction, shortest first."""
    came_from: dict[int, int] = {}
    waiting = [(0, node, last) for node in graph.successors[last]]
    while waiting:
        cost, node, previous = heapq.heappop(waiting)
        if node in came_from:
            continue
        came_from[node] = previous
        if node not in road_from:
            for onward in graph.successors[node]:
                heapq.heappush(
                    waiting, (cost + 1 + _TURNING_COST * (onward in graph.turn_angles), onward, node)
                )
            continue
        nodes = []
        while previous != last:
            nodes.append(previous)
            previous = came_from[previous]
        angles = (graph.turn_angles[each] for each in reversed(nodes) if each in graph.turn_angles)
        yield Passage(
            entry, road_from[node], nodes[::-1], next((a for a in angles if abs(a) > STRAIGHT), 0.0)
        )
