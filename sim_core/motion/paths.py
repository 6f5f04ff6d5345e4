"""Walks agents to any points, round walls, each along a path of its own."""

import numpy as np

from ..base.arrays import Floats, Ints, as_kernel_array, put_rows
from ..base.clock import TICK_RATE
from ..base.columns import NONE
from ..base.vectors import unit, xy_lengths
from ..navigation.nav_layers import NavLayer
from ..navigation.path_following import follow_paths
from ..navigation.path_search import Paths, walked_lengths
from ..navigation.route_following import CORNER_SIZE
from ..navigation.route_planner import RouteVectors
from ..world.world import World
from .walking.arrival import stopping_speeds
from .walking.cornering import sweep_round_corners

_DOOR_DISTANCE = 0.4  # metres
_MOVED = 1.0  # metres by which an end may move before its path is found anew
_LOOK_EVERY, _CHECK_EVERY = 4, TICK_RATE  # ticks


def walk_to(
    world: World, rows: Ints, points: Floats, speeds: Floats, *, overrun: float | Floats = 0.0
) -> Floats:
    """Sets desired velocities towards points (n x 3), and returns how many metres each has left to walk.

    Call it on every tick; the points may move. Agents brake so as to stop `overrun` metres past their points.
    One who has no path heads straight there.
    """
    agents = world.agents
    offsets = points[:, :2] - agents.position.take(rows, axis=0)[:, :2]
    directions, left, is_routed = unit(offsets), xy_lengths(offsets), np.zeros(len(rows), bool)
    to_stop = (left + overrun).clip(0)
    if world.has_geometry and agents.has_paths and len(rows):
        legs = np.empty((len(rows), 3))
        for layer, part in world.rows_by_nav_layer(rows):
            legs[part] = _next_legs(world, layer, rows[part], points[part])
        is_routed = agents.path_count[rows] > 0
        directions = np.where(is_routed[:, None], legs[:, :2], directions)
        left = np.where(is_routed, legs[:, 2] + agents.path_beyond[rows], left)
        to_stop = np.where(agents.path_is_blocked[rows], legs[:, 2] - _DOOR_DISTANCE, left + overrun).clip(0)
        lengths = np.maximum(left, 1e-9)[:, None]
        route = RouteVectors(
            directions * lengths,
            is_routed,
            agents.path_is_blocked[rows],
            _corners(world, rows),
            _links(world, rows),
        )
        speeds = sweep_round_corners(world, rows, route, speeds)
        directions = route.vectors / lengths
    velocity = agents.velocity.take(rows, axis=0)
    closing = velocity[:, 0] * directions[:, 0] + velocity[:, 1] * directions[:, 1]
    speeds = np.minimum(speeds.clip(0), agents.properties["max_speed"][rows])
    speeds = np.minimum(speeds, stopping_speeds(to_stop, closing))
    put_rows(agents.desired_velocity, rows, directions * speeds[:, None])
    agents.distance_left[rows] = np.where(is_routed, -left, left)
    return left


def path_lengths(world: World, rows: Ints, points: Floats) -> Floats:
    """Returns the metres that each agent would have to walk to its point; infinite where it cannot."""
    starts = world.agents.position[rows]
    lengths = xy_lengths(points - starts)
    for layer, part in world.rows_by_nav_layer(rows) if world.has_geometry else ():
        paths = layer.planner.paths(starts[part], points[part], _radii(world, rows[part]))
        lengths[part] = walked_lengths(paths, starts[part])
    return lengths


def _next_legs(world: World, layer: NavLayer, rows: Ints, points: Floats) -> Floats:
    """Brings these agents' paths up to date, and returns the direction and the length of what is known."""
    agents, legs = world.agents, np.empty((len(rows), 3))
    paths = Paths(agents.path_corners, agents.path_count, agents.path_beyond, agents.path_is_blocked)
    # Each agent looks about on ticks of its own, which spreads the work.
    beat = (agents.key[rows] % np.uint64(_CHECK_EVERY)).astype(np.int64) + world.tick
    looks = (beat % _LOOK_EVERY == 0).astype(np.int64) + (beat % _CHECK_EVERY == 0)
    # A path holds while it is followed on every tick, and no door opens or shuts.
    stamp, moves = world.tick + layer.planner.resting_stamp, points - agents.path_end.take(rows, axis=0)
    is_stale = np.abs(agents.path_stamp[rows] - stamp) > 1
    is_stale |= (xy_lengths(moves) > _MOVED) | (np.abs(moves[:, 2]) > _MOVED)
    is_stale |= (paths.corner_count[rows] == 0) & (looks > 1)
    agents.path_stamp[rows] = stamp

    def plan(chosen: Ints) -> None:
        if len(chosen):
            subset, looks[chosen] = rows[chosen], 0
            found = layer.planner.paths(agents.position[subset], points[chosen], _radii(world, subset))
            for column, values in zip(paths, found, strict=True):
                column[subset] = values
            agents.path_end[subset] = points[chosen]

    def follow(chosen: Ints | slice) -> None:
        found, subset = np.empty_like(legs[chosen]), as_kernel_array(rows[chosen], np.int64)
        walls, radius = layer.walls_within(1.0), agents.properties["radius"]
        follow_paths(walls, subset, agents.position, radius, looks[chosen], agents.arc, paths, found)
        legs[chosen] = found

    plan(np.flatnonzero(is_stale))
    has_path = paths.corner_count[rows] > 0
    ending = np.flatnonzero(has_path & (paths.beyond[rows] == 0) & ~paths.is_blocked[rows])
    paths.corners[rows[ending], paths.corner_count[rows[ending]] - 1] = points[ending]
    follow(slice(None))
    if len(lost := np.flatnonzero(has_path & (paths.corner_count[rows] == 0))):
        plan(lost)
        follow(lost)
    return legs


def _corners(world: World, rows: Ints) -> Floats:
    """Returns the next corner of each agent's path, in the columns of a route's."""
    agents, found = world.agents, np.full((len(rows), CORNER_SIZE), np.nan)
    bending = np.flatnonzero(agents.path_count[rows] > 1)
    corners = agents.path_corners[rows[bending], :2]
    found[bending] = np.column_stack([corners[:, 0], corners[:, 1, :2]])
    return found


def _links(world: World, rows: Ints) -> Ints:
    """Returns the escalator at whose entry each agent's path ends, or NONE. It may have just got there."""
    agents = world.agents
    if not agents.has_escalators:
        return np.full(len(rows), NONE)
    ends = agents.path_corners[rows, np.maximum(agents.path_count[rows] - 1, 0)]
    return world.nav_layers[0].planner.links.entered_at(ends)


def _radii(world: World, rows: Ints) -> Floats:
    """Returns the radius for which each agent's path is planned, which is that of its emitter's largest."""
    return np.array([source.full_radius for source in world.agent_sources])[world.agents.emitter[rows]]
