"""Clears a deadlock of two streams: whoever is stuck against oncoming people makes for its own side."""

import math

import numpy as np

from ..base import jit
from ..base.arrays import Floats, Ints
from ..base.plane_geometry import norm
from ..spatial.grid import QUERY_BUFFER_SIZE, Grid, query_grid
from ..world.world import World
from .avoidance.choose_velocities import SIDES
from .right_of_way import are_giving_way

_PATIENCE = 1.0  # seconds of being stalled
_TURN = math.radians(105)  # A little backwards, so that the other stream gets room.
_REACH = 5.0  # radii
_ONCOMING = -0.8  # as a cosine


def make_for_own_side(world: World) -> None:
    """Turns the desired velocities of those who are stalled with oncoming people ahead of them."""
    agents = world.agents
    rows = np.flatnonzero(agents.stalled > _PATIENCE)
    rows = rows[~agents.is_in_file[rows] & ~are_giving_way(agents, rows)]
    if len(rows):
        bodies = agents.position, agents.properties["radius"] * _REACH, agents.desired_velocity
        away = _sides_away_from_oncoming(world.grid, rows, *bodies)
        side = SIDES[world.scene.keep_to]
        turn = (
            -_TURN * (side * np.abs(away) if side else away) * np.minimum(agents.stalled[rows] - _PATIENCE, 1)
        )
        x, y = agents.desired_velocity[rows].T
        agents.desired_velocity[rows] = np.column_stack(
            [x * np.cos(turn) - y * np.sin(turn), y * np.cos(turn) + x * np.sin(turn)]
        )


@jit.kernel()
def _sides_away_from_oncoming(
    grid: Grid, rows: Ints, position: Floats, reach: Floats, desired: Floats
) -> Floats:
    """Returns 1 where the oncoming people ahead are mostly on an agent's left, -1 on its right, or 0."""
    sides, near = np.zeros(len(rows)), np.empty(QUERY_BUFFER_SIZE, np.uint32)
    for entry, agent in enumerate(rows):
        x, y, ahead_x, ahead_y = position[agent, 0], position[agent, 1], desired[agent, 0], desired[agent, 1]
        left, count = 0.0, 0
        for slot in near[: query_grid(grid, x, y, position[agent, 2], reach[agent], near)]:
            other = grid.agent_in_slot[slot]
            dx, dy = position[other, 0] - x, position[other, 1] - y
            along = ahead_x * desired[other, 0] + ahead_y * desired[other, 1]
            is_oncoming = along < _ONCOMING * norm(ahead_x, ahead_y) * norm(
                desired[other, 0], desired[other, 1]
            )
            if is_oncoming and dx * ahead_x + dy * ahead_y > 0:
                left, count = left + ahead_x * dy - ahead_y * dx, count + 1
        sides[entry] = math.copysign(1.0, left) if count else 0.0
    return sides
