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

CELL = 1.0
FARTHEST_ATTENTION = 6.0
MOST_NEIGHBOURS = 32
# Agents this far above or below each other are on different floors.
STOREY = 1.5
_JOGGING = 3.0  # m/s

# Slots are tested a batch at a time, which compiles to SIMD instructions.
BATCH = 8
FOUND_SIZE = MOST_NEIGHBOURS + BATCH
_SET_BITS = np.array(
    [sorted(range(BATCH), key=lambda bit: -(bits >> bit & 1)) for bits in range(2**BATCH)], np.uint32
)
_BIT_COUNT = np.array([bits.bit_count() for bits in range(2**BATCH)], np.uint8)
_INDEX = 2**31 - 1  # a mask that shows the compiler that an index does not count from the end

# The columns of `Grid.bodies`.
X, Y, Z, RADIUS, VELOCITY_X, VELOCITY_Y, STANDING = range(7)


class Grid(NamedTuple):
    """A slot is an agent's place in the sorted order."""

    columns: int  # both are powers of two
    rows: int
    widest: float  # the largest reach
    batch: int  # a loop over the constant would be unrolled, and numba vectorises only loops
    cell_starts: Ints
    agent_in_slot: Ints
    bodies: Floats  # slots x 7
    places: Floats  # their first four columns as rows, with a batch to spare; RADIUS is the body's reach
    spines: Floats  # slots x 4, as `Agents.spines`; empty in a scene without long bodies


@jit.helper
def gather(grid: Grid, x: float, y: float, z: float, reach: float, found: Ints) -> int:
    """Fills `found` with the slots of bodies within `reach` metres of a point, and says how many there are.

    `found` holds FOUND_SIZE entries. Any bodies after the first MOST_NEIGHBOURS are left out.
    """
    count, span, batch = 0, reach + grid.widest, grid.batch & BATCH
    first_column = math.floor((x - span) / CELL)
    width = math.floor((x + span) / CELL) - first_column + 1
    first_column &= grid.columns - 1
    for row in range(math.floor((y - span) / CELL), math.floor((y + span) / CELL) + 1):
        row_start = (row & (grid.rows - 1)) * grid.columns
        column, remaining = first_column, width
        while remaining > 0:
            # A row's cells are one run of slots, or two where the grid wraps.
            run = min(remaining, grid.columns - column)
            first = int(grid.cell_starts[np.uint64(row_start + column)])
            stop = int(grid.cell_starts[np.uint64(row_start + column + run)])
            while first < stop:
                near = _near_in_batch(grid.places, first, batch, (x, y, z), reach)
                near &= (1 << min(stop - first, BATCH)) - 1
                # A table lists them: a branch for each would be mispredicted half the time.
                for entry in range(batch):
                    found[(count & _INDEX) + entry] = np.uint32(first) + _SET_BITS[near & 255, entry]
                count, first = count + int(_BIT_COUNT[near & 255]), first + BATCH
                if count >= MOST_NEIGHBOURS:
                    return MOST_NEIGHBOURS
            column, remaining = 0, remaining - run
    return count


@jit.helper
def _near_in_batch(
    places: Floats, first: int, batch: int, point: tuple[float, float, float], reach: float
) -> int:
    """A bit for each of the slots from `first`."""
    near, (x, y, z) = 0, point
    for entry in range(batch):
        slot = (first & _INDEX) + entry
        way_x, way_y, limit = places[X, slot] - x, places[Y, slot] - y, reach + places[RADIUS, slot]
        is_level = abs(places[Z, slot] - z) < STOREY
        near += (1 << entry) if is_level & (way_x * way_x + way_y * way_y < limit * limit) else 0
    return near


@jit.kernel()
def are_free(grid: Grid, places: Floats, radius: float, seconds: float) -> Bools:
    """Whether a body of `radius` at each place (n x 3) would touch nobody, now or within `seconds`."""
    free = np.empty(len(places), np.bool_)
    found = np.empty(FOUND_SIZE, np.uint32)
    for place in range(len(places)):
        x, y = places[place, 0], places[place, 1]
        count = gather(grid, x, y, places[place, 2], radius + _JOGGING * seconds, found)
        free[place] = count < MOST_NEIGHBOURS
        for slot in found[:count]:
            body = grid.bodies[slot]
            way_x, way_y, speed_x, speed_y = x - body[X], y - body[Y], body[VELOCITY_X], body[VELOCITY_Y]
            nearest = (way_x * speed_x + way_y * speed_y) / max(speed_x**2 + speed_y**2, 1e-12)
            time = min(max(nearest, 0.0), seconds)
            if norm(way_x - time * speed_x, way_y - time * speed_y) < radius + grid.places[RADIUS, slot]:
                free[place] = False
    return free
