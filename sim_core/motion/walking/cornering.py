"""Leads walkers round the corners of their routes in arcs. `navigation/berths.py` chooses the arcs."""

from typing import NamedTuple

import numpy as np

from ...base import jit
from ...base.arrays import Floats, Ints, RandomKeys, as_kernel_array
from ...base.plane_geometry import norm
from ...environment.geometry.walls import Walls
from ...navigation import berths
from ...navigation.berths import CENTER_X, CENTER_Y, RADIUS, Walker
from ...navigation.route_planner import RouteVectors
from ...spatial.grid import QUERY_BUFFER_SIZE, Grid, query_grid
from ...world.world import World

_PLAN_EVERY = 6  # ticks
_CROWD_RANGE, _FEW, _CROWD = 3.0, 3, 8  # within so many metres, so many more than a few are a crowd
_LEAD = 0.22  # seconds by which it steers ahead, since its body follows late
_WALK = 1.6  # m/s: a runner leans, and takes a corner faster in proportion


class _Walkers(NamedTuple):
    position: Floats
    velocity: Floats
    heading: Floats
    radius: Floats
    key: RandomKeys
    urgency: Floats
    arc: Floats


def sweep_round_corners(world: World, rows: Ints, legs: RouteVectors, speeds: Floats) -> Floats:
    """Turns these agents' route vectors, in place, to their arcs. Returns speeds that suit those.

    It is called for all who follow a route in this tick, and so also notes the escalators that they make for.
    """
    agents, is_free = world.agents, legs.is_routed & ~legs.is_blocked
    if agents.has_escalators:
        agents.next_escalator[rows] = legs.links
    if agents.has_spines:
        # A long body's head has led it wide already.
        is_free &= ~agents.spine[rows].any(axis=1)
    if not is_free.any():
        return speeds
    columns = agents.position, agents.velocity, agents.heading, agents.properties["radius"], agents.key
    walkers, rows = _Walkers(*columns, agents.urgency, agents.arc), as_kernel_array(rows, np.int64)
    limits = np.full(len(rows), np.inf)
    for layer, part in world.rows_by_nav_layer(rows):
        entries = np.arange(len(rows))[part][is_free[part]]
        bounds = layer.walls_and_kerbs()
        _follow_arcs(
            world.grid, bounds, walkers, world.tick, rows, entries, legs.corners, legs.vectors, limits
        )
    return np.minimum(speeds, limits * np.maximum(speeds / _WALK, 1))


@jit.kernel()
def _follow_arcs(
    grid: Grid,
    walls: Walls,
    walkers: _Walkers,
    tick: int,
    rows: Ints,
    entries: Ints,
    corners: Floats,
    vectors: Floats,
    limits: Floats,
) -> None:
    """Turns the vectors at these entries, and sets their speed limits. Each plans on one tick in a few."""
    near, others = np.empty(walls.max_gathered, np.int64), np.empty(QUERY_BUFFER_SIZE, np.uint32)
    for entry in entries:
        agent, length = rows[entry], norm(vectors[entry, 0], vectors[entry, 1])
        arc, random = walkers.arc[agent], int(walkers.key[agent] >> np.uint64(48))
        is_due = (tick + random) % _PLAN_EVERY == 0
        if length == 0 or not (is_due or arc[RADIUS] != 0):
            continue
        x, y, z = walkers.position[agent, 0], walkers.position[agent, 1], walkers.position[agent, 2]
        crowding = 0.0
        if is_due:
            crowding = min(max(query_grid(grid, x, y, z, _CROWD_RANGE, others) - _FEW, 0) / _CROWD, 1.0)
        walker = Walker(
            x=x + _LEAD * walkers.velocity[agent, 0],
            y=y + _LEAD * walkers.velocity[agent, 1],
            z=z,
            heading=walkers.heading[agent],
            radius=walkers.radius[agent],
            route_x=vectors[entry, 0] / length,
            route_y=vectors[entry, 1] / length,
            to_go=length,
            wideness=random / 2**16,
            crowding=crowding,
        )
        if is_due:
            berths.plan_arc(walls, walker, corners[entry], arc, near)
        limits[entry] = berths.speed_on(walker, arc)
        detour = berths.detour_for(walker, arc[CENTER_X], arc[CENTER_Y], arc[RADIUS])
        if detour > 0:
            # In a press, as before a door, people take whatever room there is.
            detour *= 1 - walkers.urgency[agent]
            x, y = berths.turned_outwards(walker, arc[RADIUS], detour)
            vectors[entry, 0], vectors[entry, 1] = x * length, y * length
