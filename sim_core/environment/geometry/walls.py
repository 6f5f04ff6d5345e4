"""Wall segments, and an index of those that matter in each part of the set."""

import math
from typing import NamedTuple

import numpy as np

from ...base import jit
from ...base.arrays import Floats, Ints, repeat_indices
from ...base.plane_geometry import norm, offset_to_segment
from ...base.vectors import xy_lengths

# How far ahead of its body an agent sees walls. It is more than the longest step.
WALL_SIGHT = 6.0
CELL = 3.0

# The columns of `Walls.segments` after the four of its ends. A round obstacle is a point with a thickness.
# A wall stops those whose feet are from LOW to just below HIGH.
THICKNESS, LOW, HIGH, COLUMNS = 4, 5, 6, 7
NO_SEGMENTS: Floats = np.zeros((0, COLUMNS))


class Walls(NamedTuple):
    segments: Floats  # the still ones, then those that can move: first at rest, then in motion
    first_movable: int
    first_in_motion: int
    velocities: Floats  # n x 4: of both ends
    reach: float  # a cell lists every still segment within this distance
    side: int  # the index wraps round after this many cells, a power of two
    cell_starts: Ints
    cell_segments: Ints
    max_gathered: int

    def with_movers(self, resting: Floats, moving: Floats, velocities: Floats) -> "Walls":
        """Returns a copy with the segments of movable obstacles added: those at rest, then those moving."""
        first = self.first_movable + len(resting)
        return self._replace(
            segments=np.concatenate([self.segments, resting, moving]),
            first_in_motion=first,
            velocities=np.concatenate([np.zeros((first, 4)), velocities]),
            max_gathered=self.max_gathered + len(resting) + len(moving),
        )


@jit.helper
def gather_walls(walls: Walls, x: float, y: float, z: float, found: Ints) -> int:
    """Fills `found` (`max_gathered` long) with the segments that matter at a point. Returns their count."""
    cell = (math.floor(y / CELL) & (walls.side - 1)) * walls.side + (math.floor(x / CELL) & (walls.side - 1))
    segments, count = walls.segments, 0
    for entry in range(walls.cell_starts[cell], walls.cell_starts[cell + 1]):
        found[count] = walls.cell_segments[entry]
        count += int(segments[found[count], LOW] <= z < segments[found[count], HIGH])
    for wall in range(walls.first_movable, len(segments)):
        is_level = segments[wall, LOW] <= z < segments[wall, HIGH]
        if is_level and gap_to_wall(segments, wall, x, y) < walls.reach:
            found[count] = wall
            count += 1
    return count


@jit.helper
def gap_to_wall(segments: Floats, wall: int, x: float, y: float) -> float:
    offset_x, offset_y = offset_to_segment(segments, wall, x, y)
    return norm(offset_x, offset_y) - segments[wall, THICKNESS]


@jit.large_helper
def least_gap_along(
    segments: Floats, wall: int, x: float, y: float, offset_x: float, offset_y: float
) -> float:
    """Returns the least gap to a wall on the straight path from (x, y) along an offset."""
    start_x, start_y = segments[wall, 0] - x, segments[wall, 1] - y
    end_x, end_y = segments[wall, 2] - x, segments[wall, 3] - y
    run, rise = end_x - start_x, end_y - start_y
    before = start_x * rise - start_y * run
    is_astride = (offset_x * start_y - offset_y * start_x) * (offset_x * end_y - offset_y * end_x) < 0
    if is_astride and before * (before - offset_x * rise + offset_y * run) < 0:
        return -segments[wall, THICKNESS]
    least = min(gap_to_wall(segments, wall, x, y), gap_to_wall(segments, wall, x + offset_x, y + offset_y))
    for tip_x, tip_y in ((start_x, start_y), (end_x, end_y)):
        share = (tip_x * offset_x + tip_y * offset_y) / max(offset_x * offset_x + offset_y * offset_y, 1e-18)
        if 0 < share < 1:
            distance = norm(tip_x - share * offset_x, tip_y - share * offset_y)
            least = min(least, distance - segments[wall, THICKNESS])
    return least


def segment_lengths(segments: Floats) -> Floats:
    return xy_lengths(segments[:, 2:4] - segments[:, :2])


def index_walls(segments: Floats, reach: float) -> Walls:
    """Returns the segments with a grid that lists, for each cell, those within `reach` of it."""
    # Long walls are indexed piece by piece, so that a diagonal one does not fill its bounding box.
    piece_counts = np.ceil(segment_lengths(segments) / (4 * CELL)).astype(np.int64).clip(1)
    segment, piece = repeat_indices(piece_counts)
    along = (segments[segment, 2:4] - segments[segment, :2]) / piece_counts[segment, None]
    center = segments[segment, :2] + (piece[:, None] + 0.5) * along
    half = np.abs(along) / 2 + reach + segments[segment, THICKNESS, None]
    first, last = (np.floor(corner / CELL).astype(np.int64) for corner in (center - half, center + half))
    extent = int((last.max(axis=0) - first.min(axis=0)).max()) + 1 if len(segments) else 1
    side = min(2 ** math.ceil(math.log2(extent)), 512)
    size = np.minimum(last - first + 1, side)
    owner, entry = repeat_indices(size.prod(axis=1))
    column, row = first[owner, 0] + entry % size[owner, 0], first[owner, 1] + entry // size[owner, 0]
    count = len(segments)
    entries = np.sort((row % side * side + column % side) * count + segment[owner])
    cell, listed = np.divmod(entries[np.diff(entries, prepend=-1) != 0], max(count, 1))
    cell_starts = np.searchsorted(cell, np.arange(side * side + 1))
    most_listed = int(np.diff(cell_starts).max())
    velocities = np.zeros((count, 4))
    return Walls(segments, count, count, velocities, float(reach), side, cell_starts, listed, most_listed)
