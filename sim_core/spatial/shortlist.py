"""The points round a batch of askers, from which each picks its nearest with SIMD instructions.

A key is a 32-bit squared distance, with the place in the list as its last bits. Wherever that rounding, or
the edge of the list, leaves any doubt about who the nearest are, `pick` declines.
"""

import math

import numpy as np

from ..base import jit
from ..base.arrays import Floats, Ints
from .kd_tree import LEAF, PointTree

f32, i32 = np.float32, np.int32

_LONGEST, _STRIDE = 1024, 32
# Where each row starts, of `places` (from the box's middle), of `numbers` and of `box`.
_X, _Y, _Z, PLACES_SIZE = range(0, 4 * _LONGEST, _LONGEST)
_POINT, _MEMBER, _KEY, NUMBERS_SIZE = range(0, 4 * _LONGEST, _LONGEST)
_MIDDLE, _HALF, _REACH, BOX_SIZE = 0, 3, 6, 7
_NO_KEY, _FAR = 0x7F800000, 1e18  # the bits of infinity; metres
_DOUBT = 5e-4  # of a squared distance
_NEAREST = 0.01  # of the box's size: 32 bits blur anything nearer


@jit.helper
def fit_box(places: Floats, entries: Ints, reach: float, box: Floats) -> None:
    box[_REACH] = reach
    for axis in range(3):
        low, high = math.inf, -math.inf
        for place in range(len(entries)):
            value = places[np.uint32(entries[place]), axis]
            low, high = min(low, value), max(high, value)
        box[_MIDDLE + axis], box[_HALF + axis] = (low + high) / 2, (high - low) / 2


@jit.routine
def gather(tree: PointTree, box: Floats, ranges: Ints, places: Floats, numbers: Ints) -> int:
    """Lists every point within reach of the box. Gives the list's length with its padding; 0 if too long."""
    count, waiting, reach = 0, 1, box[_REACH]
    middle_x, middle_y, middle_z = box[_MIDDLE], box[_MIDDLE + 1], box[_MIDDLE + 2]
    half_x, half_y, half_z = box[_HALF], box[_HALF + 1], box[_HALF + 2]
    ranges[0, 0], ranges[0, 1] = 0, len(tree.points)
    while waiting:
        waiting -= 1
        first, stop = ranges[waiting, 0], ranges[waiting, 1]
        while stop - first > LEAF:
            middle = (first + stop) >> 1
            axis = np.uint32(tree.axes[np.uint32(middle)])
            beyond = box[axis] - tree.splits[np.uint32(middle)]
            ranges[waiting, 0], first = (middle, first) if beyond < 0 else (first, middle)
            ranges[waiting, 1], stop = (stop, middle) if beyond < 0 else (middle, stop)
            waiting += int(abs(beyond) <= box[_HALF + axis] + reach)
        if count + LEAF > _LONGEST:
            return 0
        for point in range(first, stop):
            at = np.uint32(point)
            x = abs(tree.points[at, 0] - middle_x) - half_x
            y = abs(tree.points[at, 1] - middle_y) - half_y
            z = abs(tree.points[at, 2] - middle_z) - half_z
            numbers[_POINT + np.uint32(count)] = at
            # Twice what is positive of each: max() would compile to a branch.
            x, y, z = x + abs(x), y + abs(y), z + abs(z)
            count += int(x * x + y * y + z * z <= 4 * reach * reach)
    for place in range(count):
        at = np.uint32(numbers[_POINT + place])
        places[_X + place] = tree.points[at, 0] - middle_x
        places[_Y + place] = tree.points[at, 1] - middle_y
        places[_Z + place] = tree.points[at, 2] - middle_z
        numbers[_MEMBER + place] = tree.members[at]
    padded = (count + _STRIDE - 1) // _STRIDE * _STRIDE
    for spare in range(count, padded):
        places[_X + spare] = places[_Y + spare] = places[_Z + spare] = _FAR
    return padded


@jit.routine
def pick(
    places: Floats,
    numbers: Ints,
    length: int,
    box: Floats,
    asker: int,
    own: Floats,
    radius: float,
    found: Ints,
) -> bool:
    """Fills all of `found` with points within the radius, the nearest first; or declines."""
    x, y, z = own[0] - box[_MIDDLE], own[1] - box[_MIDDLE + 1], own[2] - box[_MIDDLE + 2]
    depth = min(box[_HALF] - abs(x), box[_HALF + 1] - abs(y), box[_HALF + 2] - abs(z))
    for place in range(length):
        dx, dy, dz = places[_X + place] - f32(x), places[_Y + place] - f32(y), places[_Z + place] - f32(z)
        key = i32(f32(dx * dx + dy * dy + dz * dz).view(i32) & -_LONGEST | place)
        numbers[_KEY + place] = i32(_NO_KEY) if numbers[_MEMBER + place] == i32(asker) else key
    last = i32(-1)
    for rank in range(len(found)):
        last = _next_key(numbers, length, last)
        found[rank] = numbers[_POINT + (last & (_LONGEST - 1))]
    square = float(i32(last).view(f32)) * (1 + _DOUBT)
    sure = max(min(box[_REACH] + depth, radius), 0.0)
    blurred = _NEAREST * max(box[_HALF], box[_HALF + 1], box[_HALF + 2])
    return bool(blurred**2 < square < sure**2 and square < i32(_next_key(numbers, length, last)).view(f32))


@jit.helper
def _next_key(numbers: Ints, length: int, last: np.int32) -> np.int32:
    """Without a sign, the keys up to the last come after all others."""
    least, floor = np.uint32(2**32 - 1), i32(last + 1)
    for place in range(length):
        least = min(least, np.uint32(numbers[_KEY + place] - floor))
    return i32(least + np.uint32(floor))
