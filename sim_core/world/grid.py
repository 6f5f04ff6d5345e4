"""The neighbour grid: agents sorted into square cells.

Cells are fixed to the world's origin and the grid wraps round, so its size does not depend on how far apart
crowds are, and an agent meets its neighbours in the same order whoever else is in the shot.
"""

import math
from typing import NamedTuple

import numpy as np

from .. import jit
from ..arrays import Bools, Floats, Ints
from .agents import Agents
from .geometry import norm

CELL = 1.0
FARTHEST_ATTENTION = 6.0
MOST_NEIGHBOURS = 32
# Agents this far above or below each other are on different floors.
STOREY = 1.5
_JOGGING = 3.0  # m/s

# The columns of `Grid.bodies`.
X, Y, Z, RADIUS, VELOCITY_X, VELOCITY_Y, STANDING = range(7)


class Grid(NamedTuple):
    """A slot is an agent's place in the sorted order."""

    columns: int  # both are powers of two
    rows: int
    widest: float  # the largest radius
    cell_starts: Ints
    agent_in_slot: Ints
    bodies: Floats  # slots x 7


def build_grid(agents: Agents) -> Grid:
    radius = agents.properties["radius"]
    widest = float(radius.max(initial=0.0))
    # No search may wrap round on to itself.
    least = 2 * (FARTHEST_ATTENTION + 2 * widest) + 3 * CELL
    extents = [np.ptp(agents.position[:, axis]) if len(agents) else 0.0 for axis in (0, 1)]
    fewest, columns, rows = (2 ** math.ceil(math.log2(max(size, least) / CELL)) for size in (least, *extents))
    while columns * rows > max(8 * len(agents), fewest * fewest):
        columns, rows = (columns // 2, rows) if columns > rows else (columns, rows // 2)
    sorted_agents = _sort_into_cells(agents.position, agents.velocity, radius, agents.standing, columns, rows)
    return Grid(columns, rows, widest, *sorted_agents)


@jit.kernel()
def _sort_into_cells(
    position: Floats, velocity: Floats, radius: Floats, standing: Bools, columns: int, rows: int
) -> tuple[Ints, Ints, Floats]:
    count = len(position)
    cells = np.empty(count, np.int32)
    starts = np.zeros(columns * rows + 1, np.int32)
    for agent in range(count):
        row = math.floor(position[agent, 1] / CELL) & (rows - 1)
        cells[agent] = row * columns + (math.floor(position[agent, 0] / CELL) & (columns - 1))
        starts[cells[agent]] += 1
    for cell in range(columns * rows):
        starts[cell + 1] += starts[cell]
    agent_in_slot = np.empty(count, np.int32)
    bodies = np.empty((count, 7))
    for agent in range(count - 1, -1, -1):
        starts[cells[agent]] -= 1
        slot = starts[cells[agent]]
        agent_in_slot[slot] = agent
        bodies[slot, X], bodies[slot, Y], bodies[slot, Z] = (
            position[agent, 0],
            position[agent, 1],
            position[agent, 2],
        )
        bodies[slot, VELOCITY_X], bodies[slot, VELOCITY_Y] = velocity[agent, 0], velocity[agent, 1]
        bodies[slot, RADIUS], bodies[slot, STANDING] = radius[agent], 1.0 if standing[agent] else 0.0
    return starts, agent_in_slot, bodies


@jit.helper
def gather(grid: Grid, x: float, y: float, z: float, reach: float, found: Ints) -> int:
    """Fills `found` with the slots of bodies within `reach` metres of a point, and says how many there are.

    `found` holds MOST_NEIGHBOURS entries; any further bodies are left out.
    """
    bodies, count, span = grid.bodies, 0, reach + grid.widest
    first_column = math.floor((x - span) / CELL)
    width = math.floor((x + span) / CELL) - first_column + 1
    first_column &= grid.columns - 1
    for row in range(math.floor((y - span) / CELL), math.floor((y + span) / CELL) + 1):
        row_start = (row & (grid.rows - 1)) * grid.columns
        column, remaining = first_column, width
        while remaining > 0:
            # A row's cells are one run of slots, or two where the grid wraps.
            run = min(remaining, grid.columns - column)
            first, stop = grid.cell_starts[row_start + column], grid.cell_starts[row_start + column + run]
            for slot in range(np.uint32(first), np.uint32(stop)):
                way_x, way_y, limit = bodies[slot, X] - x, bodies[slot, Y] - y, reach + bodies[slot, RADIUS]
                is_level = abs(bodies[slot, Z] - z) < STOREY
                # Written whether near or not: a branch here would be mispredicted half the time.
                found[np.uint32(count)] = slot
                count += int(is_level & (way_x * way_x + way_y * way_y < limit * limit))
                if count == MOST_NEIGHBOURS:
                    return count
            column, remaining = 0, remaining - run
    return count


@jit.kernel()
def are_free(grid: Grid, places: Floats, radius: float, seconds: float) -> Bools:
    """Whether a body of `radius` at each place (n x 3) would touch nobody, now or within `seconds`."""
    free = np.empty(len(places), np.bool_)
    found = np.empty(MOST_NEIGHBOURS, np.uint32)
    for place in range(len(places)):
        x, y = places[place, 0], places[place, 1]
        count = gather(grid, x, y, places[place, 2], radius + _JOGGING * seconds, found)
        free[place] = count < MOST_NEIGHBOURS
        for slot in found[:count]:
            body = grid.bodies[slot]
            way_x, way_y, speed_x, speed_y = x - body[X], y - body[Y], body[VELOCITY_X], body[VELOCITY_Y]
            nearest = (way_x * speed_x + way_y * speed_y) / max(speed_x**2 + speed_y**2, 1e-12)
            time = min(max(nearest, 0.0), seconds)
            if norm(way_x - time * speed_x, way_y - time * speed_y) < radius + body[RADIUS]:
                free[place] = False
    return free
