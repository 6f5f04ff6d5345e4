"""Lists the points near a batch of k-nearest queries, from which each picks its own with SIMD instructions.

A key is a 32-bit squared distance, with the index in the list as its last bits. Wherever that rounding, or
the edge of the list, leaves any doubt about who the nearest are, `try_pick` declines.
"""

import math

import numpy as np

from ..base import jit
from ..base.arrays import Floats, Ints
from .kd_tree import LEAF_SIZE, KdTree

f32, i32 = np.float32, np.int32

_CAPACITY, _STRIDE = 1024, 32
# Where each row starts, of `offsets` (from the box's centre), of `ids` and of `box`.
_X, _Y, _Z, OFFSETS_SIZE = range(0, 4 * _CAPACITY, _CAPACITY)
_POINT, _MEMBER, _KEY, IDS_SIZE = range(0, 4 * _CAPACITY, _CAPACITY)
_CENTER, _HALF, _RANGE, BOX_SIZE = 0, 3, 6, 7
_NO_KEY, _FAR = 0x7F800000, 1e18  # the bits of infinity; metres
_ROUNDING_ERROR = 5e-4  # as a fraction of a squared distance
_RESOLUTION = 0.01  # as a fraction of the box's size: 32 bits blur anything nearer


@jit.helper
def fit_box(positions: Floats, batch: Ints, search_range: float, box: Floats) -> None:
    """Sets `box` to the bounding box of a batch's positions, and the range to search round it."""
    box[_RANGE] = search_range
    for axis in range(3):
        low, high = math.inf, -math.inf
        for index in range(len(batch)):
            value = positions[np.uint32(batch[index]), axis]
            low, high = min(low, value), max(high, value)
        box[_CENTER + axis], box[_HALF + axis] = (low + high) / 2, (high - low) / 2


@jit.large_helper
def collect(tree: KdTree, box: Floats, ranges: Ints, offsets: Floats, ids: Ints) -> int:
    """Lists the points within range of the box in `offsets` and `ids`. `ranges` is scratch for the search.

    Returns the list's padded size, or 0 if it overflows.
    """
    count, pending, search_range = 0, 1, box[_RANGE]
    center_x, center_y, center_z = box[_CENTER], box[_CENTER + 1], box[_CENTER + 2]
    half_x, half_y, half_z = box[_HALF], box[_HALF + 1], box[_HALF + 2]
    ranges[0, 0], ranges[0, 1] = 0, len(tree.points)
    while pending:
        pending -= 1
        first, stop = ranges[pending, 0], ranges[pending, 1]
        while stop - first > LEAF_SIZE:
            middle = (first + stop) >> 1
            axis = np.uint32(tree.axes[np.uint32(middle)])
            beyond = box[axis] - tree.splits[np.uint32(middle)]
            ranges[pending, 0], first = (middle, first) if beyond < 0 else (first, middle)
            ranges[pending, 1], stop = (stop, middle) if beyond < 0 else (middle, stop)
            pending += int(abs(beyond) <= box[_HALF + axis] + search_range)
        if count + LEAF_SIZE > _CAPACITY:
            return 0
        for point in range(first, stop):
            at = np.uint32(point)
            x = abs(tree.points[at, 0] - center_x) - half_x
            y = abs(tree.points[at, 1] - center_y) - half_y
            z = abs(tree.points[at, 2] - center_z) - half_z
            ids[_POINT + np.uint32(count)] = at
            # Twice what is positive of each: max() would compile to a branch.
            x, y, z = x + abs(x), y + abs(y), z + abs(z)
            count += int(x * x + y * y + z * z <= 4 * search_range * search_range)
    for index in range(count):
        at = np.uint32(ids[_POINT + index])
        offsets[_X + index] = tree.points[at, 0] - center_x
        offsets[_Y + index] = tree.points[at, 1] - center_y
        offsets[_Z + index] = tree.points[at, 2] - center_z
        ids[_MEMBER + index] = tree.members[at]
    padded = (count + _STRIDE - 1) // _STRIDE * _STRIDE
    for spare in range(count, padded):
        offsets[_X + spare] = offsets[_Y + spare] = offsets[_Z + spare] = _FAR
    return padded


@jit.large_helper
def try_pick(
    offsets: Floats, ids: Ints, size: int, box: Floats, slot: int, origin: Floats, radius: float, found: Ints
) -> bool:
    """Fills all of `found` with points within the radius, the nearest first. Returns False if in doubt."""
    x, y, z = origin[0] - box[_CENTER], origin[1] - box[_CENTER + 1], origin[2] - box[_CENTER + 2]
    depth = min(box[_HALF] - abs(x), box[_HALF + 1] - abs(y), box[_HALF + 2] - abs(z))
    for index in range(size):
        dx, dy, dz = offsets[_X + index] - f32(x), offsets[_Y + index] - f32(y), offsets[_Z + index] - f32(z)
        key = i32(f32(dx * dx + dy * dy + dz * dz).view(i32) & -_CAPACITY | index)
        ids[_KEY + index] = i32(_NO_KEY) if ids[_MEMBER + index] == i32(slot) else key
    last = i32(-1)
    for rank in range(len(found)):
        last = _next_key(ids, size, last)
        found[rank] = ids[_POINT + (last & (_CAPACITY - 1))]
    square = float(i32(last).view(f32)) * (1 + _ROUNDING_ERROR)
    certain_range = max(min(box[_RANGE] + depth, radius), 0.0)
    blurred = _RESOLUTION * max(box[_HALF], box[_HALF + 1], box[_HALF + 2])
    is_certain = blurred**2 < square < certain_range**2
    return bool(is_certain and square < i32(_next_key(ids, size, last)).view(f32))


@jit.helper
def _next_key(ids: Ints, size: int, last: np.int32) -> np.int32:
    """Returns the least key above `last`. A key packs a squared distance and an index."""
    least, floor = np.uint32(2**32 - 1), i32(last + 1)
    for index in range(size):
        least = min(least, np.uint32(ids[_KEY + index] - floor))
    return i32(least + np.uint32(floor))
