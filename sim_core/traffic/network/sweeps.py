"""Works out the ground that vehicles sweep, as a box for each metre of their way.

A vehicle's middle follows the way, and its rear axle trails behind. On a bend its nose therefore swings out
and its flank cuts in. Its body always lies within the boxes between its tail and its nose.
"""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from ...base.arrays import Array, Bools, Floats, Ints, repeat_indices
from ...base.vectors import as_complex, from_complex
from .fleets import LENGTH, TRAIL, WIDTH
from .meetings import near_pairs

_MARGIN = 0.1  # metres all round
_LEAST_HALF_WIDTH = 0.2
_WINDOW = 64  # metres whose headings are worked out one after another


class Boxes(NamedTuple):
    centers: Floats  # n x 3
    directions: Array  # complex, of length 1
    half_lengths: Floats
    half_widths: Floats

    def take(self, rows: Ints) -> "Boxes":
        return Boxes._make(column[rows] for column in self)

    @property
    def radii(self) -> Floats:
        return np.hypot(self.half_lengths, self.half_widths)

    def local(self, points: Floats) -> Array:
        """Returns how far a point is ahead of each box's centre and to its left, as a complex number."""
        return as_complex(points - self.centers) * self.directions.conj()

    def distances(self, points: Floats) -> Floats:
        """Returns how far a point is outside each box, seen from above. It is negative inside."""
        local = self.local(points)
        along, across = np.abs(local.real) - self.half_lengths, np.abs(local.imag) - self.half_widths
        return np.hypot(along.clip(0), across.clip(0)) + np.minimum(np.maximum(along, across), 0)

    def overlap(self, others: "Boxes") -> Bools:
        """Returns whether each box overlaps the other of its index, seen from above."""
        turn = self.directions.conj() * others.directions
        cosine, sine, are_apart = np.abs(turn.real), np.abs(turn.imag), np.zeros(len(turn), bool)
        for one, other in ((self, others), (others, self)):
            offset = one.local(other.centers)
            are_apart |= (
                np.abs(offset.real)
                > one.half_lengths + other.half_lengths * cosine + other.half_widths * sine
            )
            are_apart |= (
                np.abs(offset.imag) > one.half_widths + other.half_lengths * sine + other.half_widths * cosine
            )
        return ~are_apart

    def overlapping_pairs(self) -> tuple[Ints, Ints]:
        """Returns all pairs of boxes that overlap on one level, in both orders. Each overlaps itself."""
        radii = self.radii
        one, other = near_pairs(self.centers, self.centers, 2 * radii)
        # The larger of two is sure to find the other.
        is_larger = (radii[one] > radii[other]) | ((radii[one] == radii[other]) & (one <= other))
        one, other = one[is_larger], other[is_larger]
        do_overlap = self.take(one).overlap(self.take(other))
        one, other = one[do_overlap], other[do_overlap]
        return np.append(one, other), np.append(other, one)


def lead_length(measures: Floats) -> int:
    """Returns the metres after a bend within which these vehicles straighten out."""
    return math.ceil((measures[:, LENGTH] + 3 * measures[:, TRAIL]).max())


class Sweeps:
    """The boxes of some cells, each of which is the metre that follows a point."""

    def __init__(self, points: Floats, directions: Array, strands: list[list[int]]) -> None:
        """`strands` lists runs of cells along which vehicles drive."""
        self._points, self._flat, self._directions = points, as_complex(points), directions
        self._cells = np.concatenate([np.zeros(0, np.int64), *map(np.array, strands)])
        self._strand, place = repeat_indices(np.array([len(strand) for strand in strands], np.int64))
        self._is_first = place == 0
        # How far each box reaches back, to the right, ahead and to the left of its cell's point.
        self._reach = np.tile([[0.0], [_LEAST_HALF_WIDTH], [0.0], [_LEAST_HALF_WIDTH]], len(points))

    def add(self, vehicles: Iterable[tuple[Floats, Bools]]) -> Boxes:
        """Returns the boxes, widened for more vehicles. Each is its measures and a mask of its cells."""
        for measures, is_used in vehicles:
            self._add_vehicle(measures, is_used)
        back, right, ahead, left = self._reach
        centers = self._points.copy()
        centers[:, :2] += from_complex(((ahead + 1 - back) + 1j * (left - right)) / 2 * self._directions)
        return Boxes(
            centers, self._directions, (ahead + 1 + back) / 2 + _MARGIN, (left + right) / 2 + _MARGIN
        )

    def _add_vehicle(self, measures: Floats, is_used: Bools) -> None:
        cells, half = self._cells, measures[LENGTH] / 2
        flat, directions = self._flat[cells], self._directions[cells]
        turns = np.angle(directions * np.roll(directions, 1).conj())
        lags = self._lags(turns, measures[TRAIL])
        headings, reach = directions * np.exp(-1j * lags), np.zeros((4, len(cells)))
        reach[1::2] = measures[WIDTH] / 2 * is_used[cells]
        bent = np.flatnonzero(is_used[cells] & (np.abs(lags) > 1e-3))
        for offset in range(-math.ceil(half), math.ceil(half) + 1):
            poses = bent[(bent + offset >= 0) & (bent + offset < len(cells))]
            poses = poses[self._strand[poses] == self._strand[poses + offset]]
            rows, along = poses + offset, min(max(offset, -half), half)
            for side in (-0.5j, 0.5j):
                corners = flat[poses] + (along + side * measures[WIDTH]) * headings[poses]
                local = (corners - flat[rows]) * directions[rows].conj() + (offset - along)
                reach[:, rows] = np.maximum(
                    reach[:, rows], [-local.real, -local.imag, local.real, local.imag]
                )
        for total, part in zip(self._reach, reach, strict=True):
            np.maximum.at(total, cells, part)

    def _lags(self, turns: Floats, trail: float) -> Floats:
        """Returns the angle by which a body's heading lags behind its way at each cell of the strands."""
        # Many windows are worked out side by side. Each begins early enough to forget how it began.
        warm_up, fading = math.ceil(6 * trail), math.exp(-0.5 / trail)
        rows = np.arange(0, len(turns), _WINDOW) + np.arange(-warm_up, _WINDOW)[:, None]
        rows = rows.clip(0, len(turns) - 1)
        lag, lags = np.zeros(rows.shape[1]), np.zeros(rows.shape)
        for step, row in enumerate(rows):
            lag = 2 * np.arctan(np.tan(lag / 2) * fading) + turns[row]
            lags[step] = lag = 2 * np.arctan(np.tan(lag / 2) * fading) * ~self._is_first[row]
        return lags[warm_up:].T.ravel()[: len(turns)]
