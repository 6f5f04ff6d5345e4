"""The triangles of the ground and of what stands on it, sorted into square bins to be found from above."""

import math
from typing import NamedTuple

import numpy as np

from ...base import jit
from ...base.arrays import Bools, Floats, Ints
from ...scene.model import Mesh, Walking

MAX_FLOORS = 128  # above one point, undersides included
# Floors are also looked for this far to either side of a point, times the detail, in case it is over a crack.
ASIDE_X, ASIDE_Y = 1.4, 0.9
_SMALLEST_BIN = 4  # times the detail
_MAX_BINS = 1_000_000
_ON_THE_EDGE = 1e-7  # of a triangle: a point on a shared edge must not fall between the two
_SAME_HEIGHT = 1e-3  # metres
_STRIDE, _MAX_STRIDES = 2.5, 32  # in which the ground is followed; the first is times the detail


class Surfaces(NamedTuple):
    corners: Floats  # n x 3 x 3: the floors, the steep faces of the ground, then obstacles
    mesh_indices: Ints  # the mesh that each triangle belongs to
    first_steep: int
    first_solid: int
    left: float
    bottom: float
    bin_size: float
    columns: int
    rows: int
    bin_starts: Ints
    bin_triangles: Ints  # rising within each bin
    step: float
    headroom: float
    steepest: float  # rise over run
    detail: float


def index_surfaces(grounds: list[Mesh], solids: list[Mesh], walking: Walking) -> Surfaces:
    """Returns the meshes' triangles, ordered as floors, steep ground and solids, and binned in a grid."""
    ground, solid = (
        np.concatenate([np.zeros((0, 3, 3)), *(mesh.vertices[mesh.triangles] for mesh in meshes)])
        for meshes in (grounds, solids)
    )
    normal = np.cross(ground[:, 1] - ground[:, 0], ground[:, 2] - ground[:, 0])
    steepest = math.tan(math.radians(walking.slope)) + 1e-6
    # Either way up, since a modelled floor's normals cannot be trusted.
    is_floor = np.hypot(normal[:, 0], normal[:, 1]) < steepest * np.abs(normal[:, 2])
    is_steep = ~is_floor & normal.any(axis=1)
    corners = np.concatenate([ground[is_floor], ground[is_steep], solid])
    counts = [len(mesh.triangles) for mesh in (*grounds, *solids)]
    owners = np.repeat(np.arange(len(counts), dtype=np.int32), counts)
    of_ground, of_solids = owners[: len(ground)], owners[len(ground) :]
    low, high = xy_bounds(grounds)
    side = _SMALLEST_BIN * walking.detail
    while np.prod((high - low) / side + 2) > _MAX_BINS:
        side *= 2
    left, bottom = (np.floor(low / side - 0.5) * side).tolist()
    columns, rows = (np.floor((high - (left, bottom)) / side + 0.5).astype(int) + 1).tolist()
    first_steep = int(is_floor.sum())
    return Surfaces(
        corners,
        np.concatenate([of_ground[is_floor], of_ground[is_steep], of_solids]),
        first_steep,
        len(corners) - len(solid),
        *(left, bottom, side, columns, rows),
        *_sort_into_bins(corners, left, bottom, side, columns, rows),
        *(walking.step + _SAME_HEIGHT, walking.headroom, steepest, walking.detail),
    )


def xy_bounds(meshes: list[Mesh]) -> tuple[Floats, Floats]:
    """Returns the lowest x and y of the meshes, and the highest."""
    x, y, _ = np.concatenate([mesh.vertices for mesh in meshes]).T
    return np.array([x.min(), y.min()]), np.array([x.max(), y.max()])


@jit.kernel()
def _sort_into_bins(
    corners: Floats, left: float, bottom: float, side: float, columns: int, rows: int
) -> tuple[Ints, Ints]:
    starts, listed = np.zeros(columns * rows + 1, np.int64), np.zeros(0, np.int32)
    for is_filling in range(2):
        for triangle in range(len(corners) - 1, -1, -1):
            lowest, highest = triangle_extent(corners[triangle], 1)
            stop_row = min(int((highest - bottom) / side) + 1, rows)
            for row in range(max(int((lowest - bottom) / side), 0), stop_row):
                first, last = extent_in_strip(corners[triangle], bottom + row * side, side)
                stop_column = min(int((last - left) / side) + 1, columns)
                for column in range(max(int((first - left) / side), 0), stop_column):
                    if is_filling:
                        starts[row * columns + column] -= 1
                        listed[starts[row * columns + column]] = triangle
                    else:
                        starts[row * columns + column] += 1
        if not is_filling:
            for cell in range(columns * rows):
                starts[cell + 1] += starts[cell]
            listed = np.zeros(starts[-1], np.int32)
    return starts, listed


@jit.helper
def triangle_extent(triangle: Floats, axis: int) -> tuple[float, float]:
    first, second, third = triangle[0, axis], triangle[1, axis], triangle[2, axis]
    return min(first, min(second, third)), max(first, max(second, third))


@jit.helper
def extent_in_strip(triangle: Floats, bottom: float, height: float) -> tuple[float, float]:
    """Returns the least and greatest x of the part of a triangle between two values of y."""
    first, last = 1e9, -1e9
    low, high = bottom - 1e-9, bottom + height + 1e-9
    for corner in range(3):
        x, y = triangle[corner, 0], triangle[corner, 1]
        run, rise = triangle[corner - 1, 0] - x, triangle[corner - 1, 1] - y
        if min(y, y + rise) <= high and max(y, y + rise) >= low:
            one = x + run * min(max((low - y) / rise, 0.0), 1.0) if rise else x
            other = x + run * min(max((high - y) / rise, 0.0), 1.0) if rise else x + run
            first, last = min(first, min(one, other)), max(last, max(one, other))
    return first, last


@jit.helper
def _bin_entries(surfaces: Surfaces, x: float, y: float) -> tuple[int, int]:
    """Returns the start and stop, in `bin_triangles`, of the bin that holds a point."""
    column = math.floor((x - surfaces.left) / surfaces.bin_size)
    row = math.floor((y - surfaces.bottom) / surfaces.bin_size)
    if column < 0 or row < 0 or column >= surfaces.columns or row >= surfaces.rows:
        return 0, 0
    cell = row * surfaces.columns + column
    return surfaces.bin_starts[cell], surfaces.bin_starts[cell + 1]


@jit.helper
def height_on_triangle(corners: Floats, triangle: int, x: float, y: float) -> tuple[float, bool]:
    """Returns a triangle's height at (x, y), or NaN if it does not cover that; and whether it faces up."""
    start_x, start_y = corners[triangle, 0, 0], corners[triangle, 0, 1]
    one_x, one_y = corners[triangle, 1, 0] - start_x, corners[triangle, 1, 1] - start_y
    other_x, other_y = corners[triangle, 2, 0] - start_x, corners[triangle, 2, 1] - start_y
    area = one_x * other_y - one_y * other_x
    if area == 0:
        return math.nan, False
    per_area = 1 / area
    one = ((x - start_x) * other_y - (y - start_y) * other_x) * per_area
    other = (one_x * (y - start_y) - one_y * (x - start_x)) * per_area
    if min(min(one, other), 1 - one - other) < -_ON_THE_EDGE:
        return math.nan, False
    z = corners[triangle, 0, 2]
    return z + one * (corners[triangle, 1, 2] - z) + other * (corners[triangle, 2, 2] - z), area > 0


@jit.helper
def floors_at(surfaces: Surfaces, x: float, y: float, floors: Floats) -> int:
    """Fills `floors` (MAX_FLOORS long) with the rising heights that have headroom. Returns their count."""
    count = 0
    first, stop = _bin_entries(surfaces, x, y)
    for entry in range(first, stop):
        if surfaces.bin_triangles[entry] >= surfaces.first_steep:
            break
        height = height_on_triangle(surfaces.corners, surfaces.bin_triangles[entry], x, y)[0]
        count = insert_floor(floors, count, height)
    return keep_floors_with_headroom(floors, count, surfaces.headroom)


@jit.helper
def insert_floor(floors: Floats, count: int, z: float) -> int:
    """Inserts a height in order, unless it is NaN or `floors` is full. Returns the new count."""
    if math.isnan(z) or count == MAX_FLOORS:
        return count
    slot = count
    while slot > 0 and floors[slot - 1] > z:
        floors[slot] = floors[slot - 1]
        slot -= 1
    floors[slot] = z
    return count + 1


@jit.helper
def keep_floors_with_headroom(floors: Floats, count: int, headroom: float) -> int:
    """Moves the sorted floor heights that have headroom to the front, and returns their number."""
    kept = 0
    for floor in range(count):
        if floor == count - 1 or floors[floor + 1] - floors[floor] > headroom - _SAME_HEIGHT:
            floors[kept] = floors[floor]
            kept += 1
    return kept


@jit.helper
def floor_near(surfaces: Surfaces, x: float, y: float, z: float, within: float, scratch: Floats) -> float:
    """Returns the floor at (x, y) that is nearest to z, or NaN if none is `within` metres of it."""
    best = math.nan
    for floor in range(floors_at(surfaces, x, y, scratch)):
        if abs(scratch[floor] - z) <= within:
            best, within = scratch[floor], abs(scratch[floor] - z)
    return best


@jit.helper
def _height_after(
    surfaces: Surfaces, x: float, y: float, z: float, offset_x: float, offset_y: float, scratch: Floats
) -> float:
    """Returns the height reached by following the ground along an offset. Over a crack, it stays."""
    length = math.sqrt(offset_x * offset_x + offset_y * offset_y)
    strides = min(int(length / (_STRIDE * surfaces.detail)) + 1, _MAX_STRIDES)
    within = surfaces.step + surfaces.steepest * (length / strides + surfaces.detail)
    for stride in range(1, strides + 1):
        next_x, next_y = x + offset_x * stride / strides, y + offset_y * stride / strides
        found = floor_near(surfaces, next_x, next_y, z, within, scratch)
        z = z if math.isnan(found) else found
    return z


@jit.helper
def _prefetch(surfaces: Surfaces, x: float, y: float) -> float:
    """Brings a bin's triangles into the CPU's cache. The result only keeps the reads from being dropped.

    In a loop with nothing else to wait for, many positions' cache misses overlap.
    """
    first, stop = _bin_entries(surfaces, x, y)
    if first == stop:
        return 0.0
    triangles = surfaces.bin_triangles
    return surfaces.corners[triangles[first], 1, 1] + surfaces.corners[triangles[stop - 1], 1, 1]


@jit.kernel(parallel=True)
def heights_after(surfaces: Surfaces, positions: Floats, offsets: Floats) -> Floats:
    """Returns the heights reached by following the ground from positions (n x 3) along offsets (n x 2)."""
    heights = np.empty(len(positions))
    for block in jit.prange((len(positions) + jit.BLOCK - 1) // jit.BLOCK):
        scratch, first = np.empty(MAX_FLOORS), block * jit.BLOCK
        stop = min(first + jit.BLOCK, len(positions))
        for row in range(first, stop):
            end_x, end_y = positions[row, 0] + offsets[row, 0], positions[row, 1] + offsets[row, 1]
            heights[row] = _prefetch(surfaces, end_x, end_y)
        for row in range(first, stop):
            x, y, z = positions[row, 0], positions[row, 1], positions[row, 2]
            heights[row] = _height_after(surfaces, x, y, z, offsets[row, 0], offsets[row, 1], scratch)
    return heights


@jit.kernel()
def nearest_floors(surfaces: Surfaces, positions: Floats) -> tuple[Floats, Bools]:
    """Returns the floor nearest to each position (n x 3) or NaN, and whether that is inside a solid.

    The underside of a solid is chosen only where there is no other floor.
    """
    heights, are_buried = np.full(len(positions), math.nan), np.zeros(len(positions), np.bool_)
    floors = np.empty(MAX_FLOORS)
    for row in range(len(positions)):
        x, y, least = positions[row, 0], positions[row, 1], math.inf
        for floor in range(floors_at(surfaces, x, y, floors)):
            # Off to one side, so that no edge between two faces is counted twice.
            is_buried, is_top = _classify_floor(surfaces, x + 3.1e-5, y + 1.7e-5, floors[floor])
            gap = abs(floors[floor] - positions[row, 2]) + (1e9 if is_buried and not is_top else 0.0)
            if gap < least:
                heights[row], are_buried[row], least = floors[floor], is_buried, gap
    return heights, are_buried


@jit.helper
def _classify_floor(surfaces: Surfaces, x: float, y: float, z: float) -> tuple[bool, bool]:
    """Returns whether a floor is inside a solid, and whether it faces up."""
    first, stop = _bin_entries(surfaces, x, y)
    is_buried, is_top = False, False
    # Of one mesh: its faces that look down less those that look up, below and above the floor.
    below, above, opens_here = 0, 0, False
    for entry in range(first, stop):
        triangle = surfaces.bin_triangles[entry]
        height, is_up = height_on_triangle(surfaces.corners, triangle, x, y)
        if height > z + _SAME_HEIGHT:
            above += -1 if is_up else 1
        elif height <= z + _SAME_HEIGHT:
            below += -1 if is_up else 1
            is_top = is_top or (is_up and height >= z - _SAME_HEIGHT)
            opens_here = opens_here or (not is_up and height >= z - _SAME_HEIGHT)
        mesh = surfaces.mesh_indices[triangle]
        if entry == stop - 1 or surfaces.mesh_indices[surfaces.bin_triangles[entry + 1]] != mesh:
            # An obstacle holds no floor of its own, so it may as well be inside out.
            if triangle >= surfaces.first_solid:
                is_buried = is_buried or below * above % 2 == 1
            else:
                is_buried = is_buried or (above < 0 and (below > 0 or opens_here))
            below, above, opens_here = 0, 0, False
    return is_buried, is_top
