"""Builds the neighbour grid from the agents' columns."""

import math

import numpy as np

from ..base import jit
from ..base.arrays import Bools, Floats, Ints
from ..spatial import grid
from ..spatial.grid import CELL_SIZE, QUERY_BATCH, RADIUS, STANDING, VELOCITY_X, VELOCITY_Y, Grid
from .agents import Agents


def build_grid(agents: Agents, rows: Ints | slice = slice(None)) -> Grid:
    """Sorts these agents into a grid that wraps round, and has about eight cells for each at most."""
    position, reach = agents.position[rows], agents.bounding_radius[rows]
    widest, *extents = _radius_and_extents(position, reach)
    # No search may wrap round on to itself.
    least = 2 * (grid.MAX_NEIGHBOUR_DISTANCE + 2 * widest) + 3 * CELL_SIZE
    fewest, across, along = (
        2 ** math.ceil(math.log2(max(size, least) / CELL_SIZE)) for size in (least, *extents)
    )
    while across * along > max(8 * len(position), fewest * fewest):
        across, along = (across // 2, along) if across > along else (across, along // 2)
    velocity, standing = agents.velocity[rows], agents.standing[rows]
    starts, in_slot, bodies, bounds = _sort_into_cells(position, velocity, reach, standing, across, along)
    in_slot = in_slot if isinstance(rows, slice) else rows[in_slot].astype(np.int32)
    spines = np.zeros((0, 4))
    if agents.has_spines:
        bodies[:, RADIUS], spines = agents.properties["radius"][in_slot], agents.spines()[in_slot]
    return Grid(across, along, float(widest), QUERY_BATCH, starts, in_slot, bodies, bounds, spines)


@jit.kernel()
def _radius_and_extents(position: Floats, radius: Floats) -> tuple[float, float, float]:
    """Returns the largest radius, and the crowd's extent along X and Y."""
    widest, west, east, south, north = 0.0, math.inf, -math.inf, math.inf, -math.inf
    for agent in range(len(position)):
        x, y, widest = position[agent, 0], position[agent, 1], max(widest, radius[agent])
        west, east, south, north = min(west, x), max(east, x), min(south, y), max(north, y)
    return widest, east - west, north - south


@jit.kernel()
def _sort_into_cells(
    position: Floats, velocity: Floats, radius: Floats, standing: Bools, columns: int, rows: int
) -> tuple[Ints, Ints, Floats, Floats]:
    """Counting-sorts the agents by cell. Returns the four arrays of `Grid` that begin with its starts."""
    count = len(position)
    cells = np.empty(count, np.uint32)
    starts = np.zeros(columns * rows + 1, np.int32)
    for agent in range(count):
        row = math.floor(position[agent, 1] / CELL_SIZE) & (rows - 1)
        cells[agent] = row * columns + (math.floor(position[agent, 0] / CELL_SIZE) & (columns - 1))
        starts[cells[agent]] += 1
    total = 0
    for cell in range(len(starts)):
        total += starts[cell]
        starts[cell] = total
    agent_in_slot = np.empty(count, np.int32)
    for agent in range(count - 1, -1, -1):
        starts[cells[agent]] -= 1
        agent_in_slot[starts[cells[agent]]] = agent
    bodies, bounds = np.empty((count, 7)), np.empty((4, count + QUERY_BATCH))
    for slot in range(count):
        agent = agent_in_slot[slot]
        for axis in range(3):
            bodies[slot, axis] = bounds[axis, slot] = position[agent, axis]
        bodies[slot, RADIUS] = bounds[RADIUS, slot] = radius[agent]
        bodies[slot, VELOCITY_X], bodies[slot, VELOCITY_Y] = velocity[agent, 0], velocity[agent, 1]
        bodies[slot, STANDING] = 1.0 if standing[agent] else 0.0
    for row in range(4):
        for slot in range(count, count + QUERY_BATCH):
            bounds[row, slot] = 0
    return starts, agent_in_slot, bodies, bounds
