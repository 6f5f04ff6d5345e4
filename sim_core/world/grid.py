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

# Slots are tested a batch at a time, which compiles to SIMD instructions.
_BATCH = 8
FOUND_SIZE = MOST_NEIGHBOURS + _BATCH
_SET_BITS = np.array(
    [sorted(range(_BATCH), key=lambda bit: -(bits >> bit & 1)) for bits in range(2**_BATCH)], np.uint32
)
_BIT_COUNT = np.array([bits.bit_count() for bits in range(2**_BATCH)], np.uint8)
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


def build_grid(agents: Agents, rows: Ints | slice = slice(None)) -> Grid:
    position, reach = agents.position[rows], agents.reach[rows]
    widest, *extents = _bounds(position, reach)
    # No search may wrap round on to itself.
    least = 2 * (FARTHEST_ATTENTION + 2 * widest) + 3 * CELL
    fewest, across, along = (2 ** math.ceil(math.log2(max(size, least) / CELL)) for size in (least, *extents))
    while across * along > max(8 * len(position), fewest * fewest):
        across, along = (across // 2, along) if across > along else (across, along // 2)
    starts, in_slot, bodies, places = _sort_into_cells(
        position, agents.velocity[rows], reach, agents.standing[rows], across, along
    )
    in_slot = in_slot if isinstance(rows, slice) else rows[in_slot].astype(np.int32)
    spines = np.zeros((0, 4))
    if agents.has_spines:
        bodies[:, RADIUS], spines = agents.properties["radius"][in_slot], agents.spines()[in_slot]
    return Grid(across, along, float(widest), _BATCH, starts, in_slot, bodies, places, spines)


@jit.kernel()
def _bounds(position: Floats, radius: Floats) -> tuple[float, float, float]:
    """The largest radius, and the crowd's extent along X and Y."""
    widest, west, east, south, north = 0.0, math.inf, -math.inf, math.inf, -math.inf
    for agent in range(len(position)):
        x, y, widest = position[agent, 0], position[agent, 1], max(widest, radius[agent])
        west, east, south, north = min(west, x), max(east, x), min(south, y), max(north, y)
    return widest, east - west, north - south


@jit.kernel()
def _sort_into_cells(
    position: Floats, velocity: Floats, radius: Floats, standing: Bools, columns: int, rows: int
) -> tuple[Ints, Ints, Floats, Floats]:
    count = len(position)
    cells = np.empty(count, np.uint32)
    starts = np.zeros(columns * rows + 1, np.int32)
    for agent in range(count):
        row = math.floor(position[agent, 1] / CELL) & (rows - 1)
        cells[agent] = row * columns + (math.floor(position[agent, 0] / CELL) & (columns - 1))
        starts[cells[agent]] += 1
    total = 0
    for cell in range(len(starts)):
        total += starts[cell]
        starts[cell] = total
    agent_in_slot = np.empty(count, np.int32)
    for agent in range(count - 1, -1, -1):
        starts[cells[agent]] -= 1
        agent_in_slot[starts[cells[agent]]] = agent
    bodies, places = np.empty((count, 7)), np.empty((4, count + _BATCH))
    for slot in range(count):
        agent = agent_in_slot[slot]
        for axis in range(3):
            bodies[slot, axis] = places[axis, slot] = position[agent, axis]
        bodies[slot, RADIUS] = places[RADIUS, slot] = radius[agent]
        bodies[slot, VELOCITY_X], bodies[slot, VELOCITY_Y] = velocity[agent, 0], velocity[agent, 1]
        bodies[slot, STANDING] = 1.0 if standing[agent] else 0.0
    for row in range(4):
        for slot in range(count, count + _BATCH):
            places[row, slot] = 0
    return starts, agent_in_slot, bodies, places


@jit.helper
def gather(grid: Grid, x: float, y: float, z: float, reach: float, found: Ints) -> int:
    """Fills `found` with the slots of bodies within `reach` metres of a point, and says how many there are.

    `found` holds FOUND_SIZE entries. Any bodies after the first MOST_NEIGHBOURS are left out.
    """
    count, span, batch = 0, reach + grid.widest, grid.batch & _BATCH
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
                near &= (1 << min(stop - first, _BATCH)) - 1
                # A table lists them: a branch for each would be mispredicted half the time.
                for entry in range(batch):
                    found[(count & _INDEX) + entry] = np.uint32(first) + _SET_BITS[near & 255, entry]
                count, first = count + int(_BIT_COUNT[near & 255]), first + _BATCH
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
