"""The neighbour grid: agents sorted into square cells.

Cells are fixed to the world's origin and the grid wraps round, so its size does not depend on how far apart
crowds are, and an agent meets its neighbours in the same order whoever else is in the shot.
"""

import math
from typing import NamedTuple

import numpy as np

from ..base import jit
from ..base.arrays import Bools, Floats, Ints
from ..base.plane_geometry import norm

CELL_SIZE = 1.0
MAX_NEIGHBOUR_DISTANCE = 6.0
MAX_NEIGHBOURS = 32
# Agents this far above or below each other are on different floors.
STOREY_HEIGHT = 1.5
_JOGGING_SPEED = 3.0  # m/s

# Slots are tested a batch at a time, which compiles to SIMD instructions.
QUERY_BATCH = 8
QUERY_BUFFER_SIZE = MAX_NEIGHBOURS + QUERY_BATCH
_SET_BITS = np.array(
    [sorted(range(QUERY_BATCH), key=lambda bit: -(bits >> bit & 1)) for bits in range(2**QUERY_BATCH)],
    np.uint32,
)
_BIT_COUNT = np.array([bits.bit_count() for bits in range(2**QUERY_BATCH)], np.uint8)
_INDEX_MASK = 2**31 - 1  # a mask that shows the compiler that an index does not count from the end

# The columns of `Grid.bodies`.
X, Y, Z, RADIUS, VELOCITY_X, VELOCITY_Y, STANDING = range(7)


class Grid(NamedTuple):
    """Agents sorted by cell. A slot is an agent's index in that order."""

    columns: int  # both are powers of two
    rows: int
    max_radius: float  # the largest bounding radius
    batch_size: int  # QUERY_BATCH: a loop over the constant would unroll, and numba vectorises only loops
    cell_starts: Ints
    agent_in_slot: Ints
    bodies: Floats  # slots x 7
    bounds: Floats  # 4 x slots, padded by one batch: X, Y, Z, and as RADIUS the bounding radius
    spines: Floats  # slots x 4, as `Agents.spines`; empty in a scene without long bodies


@jit.helper
def query_grid(grid: Grid, x: float, y: float, z: float, radius: float, found: Ints) -> int:
    """Fills `found` with the slots of bodies within `radius` metres of a point, and returns their count.

    `found` holds QUERY_BUFFER_SIZE entries. Any bodies after the first MAX_NEIGHBOURS are left out.
    """
    count, span, batch = 0, radius + grid.max_radius, grid.batch_size & QUERY_BATCH
    first_column = math.floor((x - span) / CELL_SIZE)
    width = math.floor((x + span) / CELL_SIZE) - first_column + 1
    first_column &= grid.columns - 1
    for row in range(math.floor((y - span) / CELL_SIZE), math.floor((y + span) / CELL_SIZE) + 1):
        row_start = (row & (grid.rows - 1)) * grid.columns
        column, remaining = first_column, width
        while remaining > 0:
            # A row's cells are one run of slots, or two where the grid wraps.
            run = min(remaining, grid.columns - column)
            first = int(grid.cell_starts[np.uint64(row_start + column)])
            stop = int(grid.cell_starts[np.uint64(row_start + column + run)])
            while first < stop:
                near = _overlap_bits(grid.bounds, first, batch, (x, y, z), radius)
                near &= (1 << min(stop - first, QUERY_BATCH)) - 1
                # A table lists them: a branch for each would be mispredicted half the time.
                for entry in range(batch):
                    found[(count & _INDEX_MASK) + entry] = np.uint32(first) + _SET_BITS[near & 255, entry]
                count, first = count + int(_BIT_COUNT[near & 255]), first + QUERY_BATCH
                if count >= MAX_NEIGHBOURS:
                    return MAX_NEIGHBOURS
            column, remaining = 0, remaining - run
    return count


@jit.helper
def _overlap_bits(
    bounds: Floats, first: int, batch: int, point: tuple[float, float, float], radius: float
) -> int:
    """Returns a bit for each slot of the batch from `first`, set if that body is within `radius`."""
    near, (x, y, z) = 0, point
    for entry in range(batch):
        slot = (first & _INDEX_MASK) + entry
        dx, dy, limit = bounds[X, slot] - x, bounds[Y, slot] - y, radius + bounds[RADIUS, slot]
        is_level = abs(bounds[Z, slot] - z) < STOREY_HEIGHT
        near += (1 << entry) if is_level & (dx * dx + dy * dy < limit * limit) else 0
    return near


@jit.kernel()
def are_unoccupied(grid: Grid, positions: Floats, radius: float, seconds: float) -> Bools:
    """Returns whether a body of `radius` at each position (n x 3) is clear of all agents for `seconds`."""
    free = np.empty(len(positions), np.bool_)
    found = np.empty(QUERY_BUFFER_SIZE, np.uint32)
    for row in range(len(positions)):
        x, y = positions[row, 0], positions[row, 1]
        count = query_grid(grid, x, y, positions[row, 2], radius + _JOGGING_SPEED * seconds, found)
        free[row] = count < MAX_NEIGHBOURS
        for slot in found[:count]:
            body = grid.bodies[slot]
            dx, dy, vx, vy = x - body[X], y - body[Y], body[VELOCITY_X], body[VELOCITY_Y]
            closest_time = (dx * vx + dy * vy) / max(vx**2 + vy**2, 1e-12)
            time = min(max(closest_time, 0.0), seconds)
            if norm(dx - time * vx, dy - time * vy) < radius + grid.bounds[RADIUS, slot]:
                free[row] = False
    return free
