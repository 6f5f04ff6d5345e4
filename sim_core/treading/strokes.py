"""Reduces the paths of discs to strokes, in each of which one disc moves straight and evenly."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..base.arrays import Array, Bools, Floats, Ints, repeat_indices

_TOLERANCE = 0.1  # radii by which a stroke may stray from its disc's path
_JUMP_SPEED = 15.0  # metres a second; nothing slower is a jump
_JUMP_FACTOR = 4.0  # by which a jump is longer than the steps before and after it


class Discs(NamedTuple):
    """The discs that stand for some bodies, as arrays of discs x times."""

    times: Floats  # in seconds from the first frame
    xy: Array  # complex
    z: Floats  # of the ground below
    heading: Floats
    is_down: Bools  # it presses on the ground
    radius: Floats  # one for each disc
    agent: Ints  # likewise


class Strokes(NamedTuple):
    """Each array has a row for each stroke. Those with two columns hold its start and its end."""

    xy: Array  # complex
    z: Floats
    times: Floats
    direction: Array  # complex, of length 1
    radius: Floats
    agent: Ints

    @property
    def length(self) -> Floats:
        return np.abs(self.xy[:, 1] - self.xy[:, 0])

    def rows(self, rows: Ints | slice) -> "Strokes":
        return Strokes._make(values[rows] for values in self)

    def cut(self, longest: Floats) -> "Strokes":
        """Returns them in equal pieces that are no longer than this."""
        counts = np.ceil(self.length / longest).clip(1).astype(np.int64)
        rows, piece = repeat_indices(counts)
        shares, pieces = (piece[:, None] + [0, 1]) / counts[rows, None], self.rows(rows)
        xy, z, times = (ends[:, :1] + shares * np.diff(ends) for ends in pieces[:3])
        return pieces._replace(xy=xy, z=z, times=times)


def joined_strokes(parts: Sequence[Strokes]) -> Strokes:
    """Returns all the strokes, in the order of their agents."""
    strokes = Strokes._make(map(np.concatenate, zip(*parts, strict=True)))
    return strokes.rows(np.argsort(strokes.agent, kind="stable"))


def strokes_of(discs: Discs) -> Strokes:
    """Returns strokes that follow the discs wherever they are down. None spans a jump."""
    goes_on = np.zeros_like(discs.is_down)
    goes_on[:, :-1] = discs.is_down[:, :-1] & discs.is_down[:, 1:] & ~_jumps(discs)
    rows, starts = np.nonzero(_corners(discs, goes_on[:, :-1]))
    # Where a path ends, a stroke of no length marks its last point.
    columns = np.column_stack([starts, np.where(goes_on[rows, starts], np.roll(starts, -1), starts)])
    xy, radius = discs.xy[rows[:, None], columns], discs.radius[rows]
    step = xy[:, 1] - xy[:, 0]
    angle = np.where(np.abs(step) > _TOLERANCE * radius, np.angle(step), discs.heading[rows, starts])
    z = discs.z[rows[:, None], columns]
    return Strokes(xy, z, discs.times[columns], np.exp(1j * angle), radius, discs.agent[rows])


def _jumps(discs: Discs) -> Bools:
    """Tells for each step whether the disc was put somewhere else, and did not go there."""
    speeds = np.abs(np.diff(discs.xy)) / np.diff(discs.times)
    around = np.pad(speeds * (discs.is_down[:, :-1] & discs.is_down[:, 1:]), ((0, 0), (1, 1)))
    return (speeds > _JUMP_SPEED) & (speeds > _JUMP_FACTOR * np.maximum(around[:, :-2], around[:, 2:]))


def _corners(discs: Discs, goes_on: Bools) -> Bools:
    """Returns the times at which strokes begin. Steps are merged in pairs, and pairs of pairs, and so on."""
    is_corner, errors, span = discs.is_down.copy(), np.where(goes_on, 0.0, np.inf), 1
    while pairs := errors.shape[1] // 2:
        first, middle, last = (
            slice(part * span, (2 * pairs + part - 1) * span, 2 * span) for part in range(3)
        )
        share = (discs.times[middle] - discs.times[first]) / (discs.times[last] - discs.times[first])
        errors = np.maximum(errors[:, 0 : 2 * pairs : 2], errors[:, 1 : 2 * pairs : 2])
        for values in (discs.xy, discs.z):
            errors += np.abs(values[:, middle] - (1 - share) * values[:, first] - share * values[:, last])
        is_corner[:, middle] &= errors > _TOLERANCE * discs.radius[:, None]
        span *= 2
    return is_corner
