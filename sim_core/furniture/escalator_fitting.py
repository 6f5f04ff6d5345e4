"""Finds the ends, the landings and the width of an escalator or a moving walkway in its mesh."""

from typing import NamedTuple

import numpy as np

from ..base.arrays import Floats
from ..base.vectors import as_complex

_SAMPLES, _MOST_CORNERS = 400, 5_000
_LEVEL, _SAME_STEP = 0.15, 0.1  # metres


class EscalatorFit(NamedTuple):
    start: Floats
    end: Floats
    landings: tuple[float, float] | None
    width: float


def fit_escalator(corners: Floats, ahead: complex) -> EscalatorFit | None:
    """Returns the escalator in these triangles (n x 3 x 3), or None if nothing lies along their middle.

    It runs along their longest side, from the lower end. A level one runs more or less along `ahead`.
    """
    direction = _long_axis(corners.reshape(-1, 3)) if len(corners) else 1
    direction *= 1 if (direction * ahead.conjugate()).real >= 0 else -1
    level = as_complex(corners) / direction
    along, across, heights = level.real, level.imag, corners[..., 2]
    middle = (across.min(initial=np.inf) + across.max()) / 2 if len(corners) else 0.0
    stations, tops = _section(along, across - middle, heights)
    if len(stations) < 2:
        return None
    halfway = len(stations) // 2
    sides, beside = _section(across - middle, along - stations[halfway], heights)
    is_off = np.abs(beside - tops[halfway]) > _SAME_STEP
    width = sides[is_off & (sides > 0)].min(initial=sides.max(initial=0))
    width -= sides[is_off & (sides < 0)].max(initial=sides.min(initial=0))
    points = (stations[[0, -1]] + 1j * middle) * direction
    start, end = np.column_stack([points.real, points.imag, tops[[0, -1]]])
    landings = _landings(stations - stations[0], tops)
    if landings and end[2] < start[2]:
        start, end, landings = end, start, landings[::-1]
    return EscalatorFit(start, end, landings, float(width))


def _long_axis(points: Floats) -> complex:
    """Returns the unit vector across which the points are narrowest, seen from above."""
    level = np.unique(as_complex(points))
    outermost = [(level * np.exp(1j * angle)).real.argmax() for angle in np.linspace(0, 2 * np.pi, 64)]
    level, best = np.append(level[:: len(level) // _MOST_CORNERS + 1], level[outermost]), 0.0
    for spread in (np.pi / 2, np.pi / 90, np.pi / 4000):
        angles = best + np.linspace(-spread, spread, 91)
        best = angles[np.ptp((level * np.exp(-1j * angles)[:, None]).imag, axis=1).argmin()]
    return complex(np.exp(1j * best))


def _section(along: Floats, across: Floats, heights: Floats) -> tuple[Floats, Floats]:
    """Returns even samples of the triangles' top where `across` is 0: where they lie, and how high."""
    is_left = across > 0
    is_cut = is_left != np.roll(is_left, -1, axis=1)
    near, far = across[is_cut], np.roll(across, -1, axis=1)[is_cut]
    # Each triangle that is cut has two such sides.
    x, z = (
        (values[is_cut] + (np.roll(values, -1, axis=1) - values)[is_cut] * near / (near - far)).reshape(-1, 2)
        for values in (along, heights)
    )
    is_long = np.ptp(x, axis=1) > 1e-6
    x, z = x[is_long], z[is_long]
    if not len(x):
        return np.zeros(0), np.zeros(0)
    samples = np.linspace(x.min() + 1e-6, x.max() - 1e-6, _SAMPLES)
    shares = (samples[:, None] - x[:, 0]) / (x[:, 1] - x[:, 0])
    tops = np.where((shares >= 0) & (shares <= 1), z[:, 0] + shares * (z[:, 1] - z[:, 0]), -np.inf).max(
        axis=1
    )
    return samples[np.isfinite(tops)], tops[np.isfinite(tops)]


def _landings(stations: Floats, tops: Floats) -> tuple[float, float] | None:
    """Returns the level metres before and after the line through the incline; None if there is no incline."""
    if abs(rise := tops[-1] - tops[0]) < _LEVEL:
        return None
    shares, length = (tops - tops[0]) / rise, float(stations[-1])
    is_inclined = np.abs(shares - 0.5) < 0.35
    if is_inclined.sum() < 2:
        return 0.0, 0.0
    slope, offset = np.polyfit(stations[is_inclined], shares[is_inclined], 1)
    first, last = ((np.array([0, 1]) - offset) / max(slope, 1 / length)).clip(0, length).tolist()
    return first, length - last
