"""Measures how tight a gap each walker is passing through, so that its rig can turn its shoulders.

Nothing in the simulation reads this. It is recorded, since an agent is animated without the others.
"""

import math

import numpy as np

from ...base import jit
from ...base.arrays import Bools, Floats, Ints, as_kernel_array
from ...base.plane_geometry import norm, offset_to_segment
from ...environment.geometry.walls import THICKNESS, Walls, gather_walls
from ...recording.channels import TIGHTEST
from ...spatial.grid import QUERY_BUFFER_SIZE, RADIUS, VELOCITY_X, VELOCITY_Y, Grid, X, Y, query_grid
from ...world.world import World

# In the walker's radii. People turn for a gap of under 1.3 shoulders' widths (Warren and Whang 1987).
_ROOMY, _NARROWEST = 3.7, 2.1
_OPEN_SIDE = 2.6  # more room than this on one side does not make up for the other
_ALONGSIDE = 1.3  # how far ahead or behind a thing is still beside it
_NEAR_BODY = 1.6  # with a wider gap to the nearest body, none is looked for
_SHOULDER = 1.3  # of a body's radius: how far out its arms reach
_FORESIGHT = 0.2  # seconds
_PASSING = (0.15, 0.5)  # metres a second, between which a thing begins to be passed


def squeezes(world: World, has_shoulders: Bools) -> Floats:
    """Returns the channel "squeeze" for this tick, not yet rounded. The mask is by character."""
    agents, found = world.agents, np.zeros(len(world.agents))
    radius = as_kernel_array(agents.properties["radius"])
    is_near = (agents.nearest_gap < _NEAR_BODY * radius) | agents.is_in_file
    is_near &= has_shoulders[agents.character] & ~agents.is_aloft
    for layer, rows in world.rows_by_wall_set() if is_near.any() else ():
        near = np.flatnonzero(is_near) if isinstance(rows, slice) else rows[is_near[rows]].astype(np.int64)
        _measure_gaps(layer.walls, world.grid, near, agents.position, agents.velocity, radius, found)
    return found * TIGHTEST


@jit.kernel()
def _measure_gaps(
    walls: Walls, grid: Grid, rows: Ints, position: Floats, velocity: Floats, radii: Floats, found: Floats
) -> None:
    near, others = np.empty(walls.max_gathered, np.int64), np.empty(QUERY_BUFFER_SIZE, np.uint32)
    room = np.empty(2)  # to the right and to the left
    for agent in rows:
        speed, radius = norm(velocity[agent, 0], velocity[agent, 1]), radii[agent]
        if speed <= _PASSING[0]:
            continue
        x, y, z = position[agent, 0], position[agent, 1], position[agent, 2]
        way_x, way_y = velocity[agent, 0] / speed, velocity[agent, 1] / speed
        room[0] = room[1] = _OPEN_SIDE * radius
        for entry in range(query_grid(grid, x, y, z, _OPEN_SIDE * radius + _FORESIGHT * speed, others)):
            other = grid.bodies[others[entry]]
            passing = abs(speed - other[VELOCITY_X] * way_x - other[VELOCITY_Y] * way_y)
            dx, dy = other[X] - x, other[Y] - y
            ahead, left = dx * way_x + dy * way_y, dy * way_x - dx * way_y
            # One who is straight ahead is no side of a gap.
            if abs(left) > other[RADIUS]:
                _narrow(room, ahead, left, _SHOULDER * other[RADIUS], passing, radius)
        for entry in range(gather_walls(walls, x, y, z, near)):
            dx, dy = offset_to_segment(walls.segments, near[entry], x, y)
            ahead, left = dx * way_x + dy * way_y, dy * way_x - dx * way_y
            if abs(left) > 0.8 * radius:
                _narrow(room, ahead, left, walls.segments[near[entry], THICKNESS], speed, radius)
        tightness = min((_ROOMY - (room[0] + room[1]) / radius) / (_ROOMY - _NARROWEST), 1.0)
        if tightness > 0:
            found[agent] = math.copysign(tightness, room[0] - room[1])


@jit.helper
def _narrow(room: Floats, ahead: float, left: float, extent: float, passing: float, radius: float) -> None:
    """Lessens the room on one side for a thing that is being passed, at so many metres a second."""
    if abs(ahead) < _ALONGSIDE * radius + _FORESIGHT * passing * (ahead > 0):
        share = min(max((passing - _PASSING[0]) / (_PASSING[1] - _PASSING[0]), 0.0), 1.0)
        free, side = _OPEN_SIDE * radius, int(left > 0)
        room[side] = min(room[side], free + (abs(left) - extent - free) * share)
