"""Repeatable random numbers: a draw is a hash of who asks, where and when, so no draw disturbs another."""

import hashlib
import itertools
from collections.abc import Iterable

import numpy as np

from . import jit
from .arrays import Floats, Ints, RandomKeys

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)
_FARTHEST_CELL = 2.0**52


def key_of(*parts: str | int) -> int:
    """Returns a 64-bit key for something that draws: a seed and an emitter, a call in a brain, a property."""
    return int.from_bytes(hashlib.blake2b(ascii(parts).encode(), digest_size=8).digest(), "little")


def numbered_keys(key: int, numbers: Ints) -> RandomKeys:
    """Returns one key for each number, such as the birth numbers of an emitter's agents."""
    return _scramble(numbers.astype(np.uint64) * _GOLDEN + np.uint64(key))


def joined_keys(keys: RandomKeys, others: RandomKeys | Ints | Floats) -> RandomKeys:
    """Returns one key for each pair, such as an agent and its neighbour, or an agent and a moment."""
    return _scramble(keys + _scramble(others.astype(np.uint64) + _GOLDEN))


def uniform(keys: RandomKeys, *site: str | int) -> Floats:
    """Returns one number in [0, 1) for each key. Another `site` gives an independent draw."""
    return (_scramble(keys ^ np.uint64(key_of(*site))) >> np.uint64(11)) * 2.0**-53


@jit.helper
def uniform_at(key: np.uint64, draw: int) -> float:
    """Returns a number in [0, 1) for one key, in a kernel. Another `draw` gives an independent one."""
    # Python's integers would not wrap round, so each product is cut to 32 bits.
    bits = (int(key >> np.uint64(33)) + (draw & 0xFFFFFFFF) * 0x3C6EF372) & 0xFFFFFFFF
    bits = ((bits ^ (bits >> 16)) * 0x21F0AAAD) & 0xFFFFFFFF
    bits = ((bits ^ (bits >> 15)) * 0x735A2D97) & 0xFFFFFFFF
    return (bits ^ (bits >> 15)) / 2**32


def by_weight(keys: RandomKeys, weights: Iterable[float], *site: str | int) -> Ints:
    """Draws a weight's index for each key. Raising a weight, or adding one, only wins keys over to it."""
    with np.errstate(divide="ignore"):
        waits = [-np.log(uniform(keys, *site, index)) / weight for index, weight in enumerate(weights)]
    return np.argmin(waits, axis=0)


def noise(keys: RandomKeys, points: Floats) -> Floats:
    """Returns value noise from -1 to 1: a random height at each whole-numbered corner, eased between."""
    points = points.clip(-_FARTHEST_CELL, _FARTHEST_CELL)
    if len(points) and (points == points[0]).all():  # such as the time
        points = points[:1]
    cells, within = np.divmod(points, 1.0)
    eased, total = within**3 * (within * (6 * within - 15) + 10), np.zeros(len(keys))
    for corner in itertools.product((0, 1), repeat=points.shape[1]):
        hashed, weight = keys, np.ones(len(points))
        for axis, side in enumerate(corner):
            hashed = joined_keys(hashed, cells[:, axis].astype(np.int64) + side)
            weight *= eased[:, axis] if side else 1 - eased[:, axis]
        total += weight * uniform(hashed)
    return 2 * total - 1


def _scramble(bits: RandomKeys) -> RandomKeys:
    """Applies SplitMix64's finaliser."""
    bits = bits ^ (bits >> np.uint64(30))
    bits *= np.uint64(0xBF58476D1CE4E5B9)
    bits ^= bits >> np.uint64(27)
    bits *= np.uint64(0x94D049BB133111EB)
    bits ^= bits >> np.uint64(31)
    return bits
