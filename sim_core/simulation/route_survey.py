"""Surveys the set without simulating: where the crowd can walk, its routes, and faults of placement."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..base.arrays import Floats
from ..base.columns import NONE
from ..base.errors import Finding, PlacementError
from ..emitters.agent_source import AgentSource
from ..environment.geometry.deck_frames import in_world
from ..environment.geometry.walls import HIGH, LOW, THICKNESS
from ..navigation.gates import NEVER
from ..navigation.path_search import label_regions
from ..scene.model import Scene
from ..streets.layout import world_with_kerbs
from ..transit.journeys import journeys_of
from ..transit.planning import MAX_CROSSINGS, Travellers
from ..world.world import World
from .compiled_scene import compile_scene
from .placement_checks import placement_findings

_ROUTES_PER_EMITTER = 6
_STRIDE, _MAX_STRIDES = 0.3, 500  # of a drawn route's leg
_USUAL_SPEED = 1.34  # m/s
_MARGIN = 3.0  # metres of an endless floor that are shown round the set
_RING = np.exp(1j * np.linspace(0, 2 * np.pi, 17))


class Survey(NamedTuple):
    findings: list[Finding]
    edges: Floats  # n x 2 x 3: the walls, and the edges of the ground
    walkable: Floats  # rows of (x, y, z, side): squares that the crowd can reach
    routes: list[Floats]  # each n x 3


def check_placement(scene: Scene) -> list[Finding]:
    """Returns a scene's faults of placement, without the rest of a survey."""
    try:
        return placement_findings(world_with_kerbs(compile_scene(scene).entity_index))
    except PlacementError as error:
        return [error.finding]


def survey(scene: Scene) -> Survey:
    """Returns what a route check draws. After a fault that would stop a bake, it holds only that."""
    try:
        world = world_with_kerbs(compile_scene(scene).entity_index)
    except PlacementError as error:
        return Survey([error.finding], np.zeros((0, 2, 3)), np.zeros((0, 4)), [])
    on_foot = [source for source in world.agent_sources if not source.is_aloft]
    routes = [route for source in on_foot for route in _sample_routes(world, source)]
    # What is on moving ground is shown where that is on the first frame.
    routes = [in_world(world.scene, route, 0.0) for route in routes]
    edges, squares = (
        in_world(world.scene, _wall_lines(world).reshape(-1, 3), 0.0),
        _walkable_squares(world, on_foot),
    )
    squares[:, :3] = in_world(world.scene, squares[:, :3], 0.0)
    return Survey(placement_findings(world), edges.reshape(-1, 2, 3), squares, routes)


def _sample_routes(world: World, source: AgentSource) -> Iterator[Floats]:
    """Yields a few routes from an emitter to each of its goals, and on along chains of targets."""
    positions = source.first_positions()
    spread = positions[:: max(len(positions) // _ROUTES_PER_EMITTER, 1)][:_ROUTES_PER_EMITTER]
    waiting, seen = [(source.goal_choice, spread)], set()
    for choice, starts in waiting:
        for target in world.goal_choices.targets[choice].tolist() if choice != NONE and len(starts) else ():
            walks, starts_on_foot = _walks_to_gates(world, source, target, starts)
            goals, radii = np.full(len(starts), target), np.full(len(starts), source.full_radius)
            planner = world.nav_layer_of(source.index).planner
            if target < len(world.scene.targets):
                routes = planner.route_corners(goals, starts_on_foot, radii)
            else:
                ends = world.places.mark[
                    world.places.nearest_marks(world.places.index_of(goals), starts_on_foot)
                ]
                routes = [
                    planner.path_corners(*each, source.full_radius)
                    for each in zip(starts_on_foot, ends, strict=True)
                ]
            draped = [_draped(world, route) for route in routes if route is not None]
            yield from (*draped, *(_draped(world, walk) for walk in walks))
            if draped and target not in seen:
                seen.add(target)
                waiting.append((world.goal_choices.following(target), draped[0][-1:]))


def _walks_to_gates(
    world: World, source: AgentSource, goal: int, starts: Floats
) -> tuple[list[Floats], Floats]:
    """Returns the corners of each walk to a gate on the way to a goal, and where the last walks start."""
    if not ((journeys := journeys_of(world)) and (gates := world.gates)):
        return [], starts
    layer, walks, starts = world.nav_layer_of(source.index), [], starts.copy()
    speeds, seconds = np.full(len(starts), _USUAL_SPEED), np.zeros((len(starts), len(gates.ends) + 1))
    for _ in range(MAX_CROSSINGS):
        ways = journeys.planner.ways(Travellers(layer, source.full_radius, goal, starts, speeds), seconds)
        for row in np.flatnonzero((ways.first_end != NONE) & (ways.seconds < NEVER / 2)).tolist():
            end = ways.first_end[row]
            if (
                corners := layer.planner.path_corners(starts[row], gates.ends[end], source.full_radius)
            ) is not None:
                walks.append(corners)
            arrival = world.time + seconds[row] + ways.metres[row] / _USUAL_SPEED
            starts[row], seconds[row] = (
                gates.ends[end ^ 1],
                gates.all[end // 2].departures(arrival) - world.time,
            )
    return walks, starts


def _draped(world: World, corners: Floats) -> Floats:
    """Returns a route as points that lie on the ground."""
    if not world.terrain:
        return np.column_stack([corners[:, :2], np.full(len(corners), corners[0, 2])])
    points = [corners[:1]]
    for start, leg in zip(corners, np.diff(corners, axis=0), strict=False):
        strides = min(int(np.hypot(*leg[:2]) / _STRIDE) + 1, _MAX_STRIDES)
        offsets = np.linspace(0, 1, strides + 1)[1:, None] * leg[:2]
        heights = world.terrain.heights_after(np.tile(start, (strides, 1)), offsets)
        points.append(np.column_stack([start[:2] + offsets, heights]))
    return np.concatenate(points)


def _wall_lines(world: World) -> Floats:
    """Returns all walls as lines on the ground, with a ring for each round post."""
    segments = np.concatenate([layer.walls.segments for layer in world.nav_layers])
    posts, lines = (segments[(segments[:, THICKNESS] > 0) == is_post] for is_post in (True, False))
    rings = (posts[:, :1] + 1j * posts[:, 1:2]) + posts[:, THICKNESS, None] * _RING
    sides = np.stack([rings.real[:, :-1], rings.imag[:, :-1], rings.real[:, 1:], rings.imag[:, 1:]], axis=2)
    ends = np.concatenate([lines[:, :4], sides.reshape(-1, 4)]).reshape(-1, 2)
    bands = np.concatenate([lines, np.repeat(posts, len(_RING) - 1, axis=0)])[:, [LOW, HIGH]]
    heights = np.repeat(np.nan_to_num(bands, posinf=0, neginf=0).mean(axis=1), 2)
    points = np.column_stack([ends, heights])
    if world.terrain:
        # A mesh is cut at many levels, and each cut would be a stripe in the air.
        floors = world.terrain.snap_to_floor(points)[0][:, 2]
        points[:, 2] = np.where(np.isnan(floors), heights, floors)
    return np.unique(points.reshape(-1, 6).round(4), axis=0).reshape(-1, 2, 3)


def _walkable_squares(world: World, on_foot: list[AgentSource]) -> Floats:
    """Returns the nav graph's squares that can be reached from these emitters."""
    squares = [np.zeros((0, 4))]
    if not on_foot:
        return squares[0]
    positions = np.concatenate([source.first_positions() for source in on_foot])
    # The narrowest agents go wherever the others can.
    common, radius = world.nav_layers[0], min(source.full_radius for source in on_foot)
    if gates := world.gates:
        joined = gates.joined_regions(common.planner, common.planner.regions(positions, radius), radius)
        positions = np.vstack(
            [positions, gates.ends[np.isin(common.planner.regions(gates.ends, radius), joined)]]
        )
    for graph, fits, nodes in common.planner.locate_nodes(positions, radius):
        regions = label_regions(graph.first_edge, graph.edge_ends, fits)
        reached = np.isin(regions, regions[nodes])
        cells = np.repeat(np.arange(len(graph.children)), np.diff(graph.first_node))[reached]
        squares.append(np.insert(graph.squares[cells], 2, graph.positions[reached, 2], axis=1))
    found = np.concatenate(squares)
    if world.terrain or not len(found):
        return found
    used = np.concatenate([positions[:, :2], common.walls.segments[:, :4].reshape(-1, 2)])
    low, high = used.min(axis=0) - _MARGIN, used.max(axis=0) + _MARGIN
    return found[((found[:, :2] > low) & (found[:, :2] < high)).all(axis=1)]
