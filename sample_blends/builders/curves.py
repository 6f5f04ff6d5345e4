"""Curves through a few (time, value) keys."""

import math
from bisect import bisect_right
from collections.abc import Sequence

Keys = Sequence[tuple[float, float]]


def wave(phase: float, peak: float) -> float:
    """Swing between -1 and 1 once a cycle, reaching 1 at the phase `peak`."""
    return math.cos(math.tau * (phase - peak))


def eased(keys: Keys, time: float) -> float:
    """Move from key to key, coming to rest at each."""
    return _hermite(keys, [0.0] * len(keys), time)


def flowing(keys: Keys, time: float, start_slope: float = 0.0, end_slope: float = 0.0) -> float:
    """Pass through the keys without stopping, except where a value is held."""
    slopes = [start_slope]
    for (t0, v0), (t1, v1), (t2, v2) in zip(keys, keys[1:], keys[2:], strict=False):
        before, after = (v1 - v0) / (t1 - t0), (v2 - v1) / (t2 - t1)
        held = before == 0 or after == 0
        slopes.append(0.0 if held else (before * (t2 - t1) + after * (t1 - t0)) / (t2 - t0))
    return _hermite(keys, [*slopes, end_slope], time)


def _hermite(keys: Keys, slopes: Sequence[float], time: float) -> float:
    index = min(max(bisect_right(keys, time, key=lambda key: key[0]) - 1, 0), len(keys) - 2)
    (start, first), (end, second) = keys[index], keys[index + 1]
    t = (time - start) / (end - start)
    bulge = t * (1 - t) * (slopes[index] * (1 - t) - slopes[index + 1] * t) * (end - start)
    return first + (second - first) * t * t * (3 - 2 * t) + bulge
