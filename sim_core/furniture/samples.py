"""Triangles as points in upright columns, in which the height of whatever lies below a point is looked up.

Positions and directions on the floor plan are complex numbers in this package.
"""

import itertools
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..base.arrays import Array, Bools, Floats, Ints, repeat_indices

CELL = 0.04  # metres across a column: gaps between slats that are narrower than this vanish
MARGIN = 4.0  # metres from a grid's origin to the furniture, which is further than anything is looked for
_X, _Y = 1 << 42, 1 << 21  # A key holds a column's two numbers, and then a height in millimetres.
_LEVEL = 0.75  # the least upward part of the normal of a face that can be sat on
_SPACING = 0.68  # between samples, in cells, so that no column is missed
_SAMPLES_AT_ONCE = 500_000
_LONGEST_SIDE = 1.5  # metres, of the pieces into which the surroundings are cut
_REACH = 1.1  # metres round a seat, within which the surroundings count


class Faces(NamedTuple):
    corners: Floats  # n x 3 x 3
    normals: Floats  # as long as the face is large
    areas: Floats

    @classmethod
    def of(cls, corners: Floats) -> "Faces":
        normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]) / 2
        return cls(corners, normals, np.linalg.norm(normals, axis=1))

    @property
    def are_level(self) -> Bools:
        """Tells which lie flat, whichever way their normals point."""
        return np.abs(self.normals[:, 2]) > _LEVEL * self.areas


class Columns:
    """Points in the columns of a grid whose origin is at zero. Each point may carry a number."""

    def __init__(self, keys: Ints, numbers: Ints | None = None, cell: float = CELL) -> None:
        kept = _highest_of_close(keys)
        self.keys, self.cell = keys[kept], cell
        self.numbers = kept if numbers is None else numbers[kept]
        self._padded = np.concatenate([[-_X], self.keys])

    @property
    def spots(self) -> Array:
        """The middle of each point's column."""
        return (self.keys // _X + 0.5 + 1j * (self.keys % _X // _Y + 0.5)) * self.cell

    @property
    def heights(self) -> Floats:
        return self.keys % _Y / 1000

    def below(self, spots: Array, heights: Floats) -> Floats:
        """Returns the height of the highest point that is at or below each of these, or minus infinity."""
        keys = keys_of(spots, heights, self.cell)
        found = self._padded[np.searchsorted(self.keys, keys, "right")]
        return np.where(found >> 21 == keys >> 21, (found & (_Y - 1)) / 1000, -np.inf)

    def number_below(self, spots: Array, heights: Floats) -> Ints:
        """Returns the number that the point carries which `below` finds."""
        return self.numbers[np.searchsorted(self.keys, keys_of(spots, heights, self.cell), "right") - 1]


def keys_of(spots: Array, heights: Floats, cell: float = CELL) -> Ints:
    column = (spots.real / cell).astype(np.int64) * _X + (spots.imag / cell).astype(np.int64) * _Y
    return column + (heights * 1000).astype(np.int64)


def on_plan(points: Floats) -> Array:
    """Returns the x and y of points as complex numbers."""
    return points[..., 0] + 1j * points[..., 1]


def _highest_of_close(keys: Ints) -> Ints:
    """Returns the rows of the keys in rising order, with only the highest of those within 3 cm."""
    order = np.argsort(keys, kind="stable")
    coarse = keys[order] >> 5
    return order[np.diff(coarse, append=-1) != 0]


def sampled(corners: Floats, cell: float = CELL) -> Iterator[tuple[Floats, Ints]]:
    """Yields batches of points that cover the triangles, with the triangle that each lies on."""
    spacing = _SPACING * cell
    sides = np.linalg.norm(corners - np.roll(corners, -1, axis=1), axis=2)
    costs = np.cumsum((sides.max(axis=1) / spacing + 2) * (sides.min(axis=1) / spacing / 2 + 2))
    starts = np.flatnonzero(np.diff(costs // _SAMPLES_AT_ONCE, prepend=-1))
    for faces in np.split(np.arange(len(corners)), starts[1:]) if len(corners) else ():
        # Lines of points rise from along the longest side, so that a sliver costs only its length.
        turned = (sides[faces].argmax(axis=1)[:, None] + np.arange(3)) % 3
        start, end, apex = corners[faces[:, None], turned].swapaxes(0, 1)
        base, length = end - start, sides[faces].max(axis=1).clip(1e-9)
        foot = (((apex - start) * base).sum(axis=1) / length**2).clip(1e-6, 1 - 1e-6)
        rise, steps = apex - start - foot[:, None] * base, np.ceil(length / spacing).astype(int)
        face, step = repeat_indices(steps + 1)
        along = step / steps[face]
        share = np.minimum(along / foot[face], (1 - along) / (1 - foot[face]))
        counts = np.ceil(share * np.linalg.norm(rise, axis=1)[face] / spacing).astype(int)
        bottoms = start[face] + along[:, None] * base[face]
        strides = rise[face] * (share / counts.clip(1))[:, None]
        line, up = repeat_indices(counts + 1)
        yield bottoms[line] + up[:, None] * strides[line], faces[face[line]]


def thinned_keys(points: Floats, cell: float = CELL) -> tuple[Ints, Ints]:
    """Returns the keys of those points that `Columns` would keep, and their rows."""
    keys = keys_of(on_plan(points), points[:, 2], cell)
    kept = _highest_of_close(keys)
    return keys[kept], kept


def cut_near(corners: Floats, spots: Array, heights: Floats) -> Floats:
    """Cuts triangles into small ones, and returns those that are near some points."""
    done, counts = [np.zeros((0, 3, 3))], _PointCounts(np.column_stack([spots.real, spots.imag, heights]))
    while len(corners := corners[counts.are_near(corners)]):
        sides = np.linalg.norm(corners - np.roll(corners, -1, axis=1), axis=2)
        is_long = sides.max(axis=1) > _LONGEST_SIDE
        done.append(corners[~is_long])
        turned = (sides[is_long].argmax(axis=1)[:, None] + np.arange(3)) % 3
        start, end, apex = corners[np.flatnonzero(is_long)[:, None], turned].swapaxes(0, 1)
        halves = ([start, (start + end) / 2, apex], [(start + end) / 2, end, apex])
        corners = np.concatenate([np.stack(half, axis=1) for half in halves])
    pieces = np.concatenate(done)
    return pieces[(pieces > 0).all(axis=(1, 2))]


class _PointCounts:
    """A summed-volume table of some points."""

    def __init__(self, points: Floats) -> None:
        self._sides = np.maximum(points.max(axis=0) / [300, 300, 40], 0.25)
        cells = (points / self._sides).astype(int) + 1
        counts = np.zeros(cells.max(axis=0) + 1, np.int32)
        counts[tuple(cells.T)] = 1
        self._sums = counts.cumsum(0).cumsum(1).cumsum(2)

    def are_near(self, corners: Floats) -> Bools:
        """Tells which triangles have bounds that come within reach of a point."""
        bounds = [
            (corners.min(axis=1) - _REACH) / self._sides,
            (corners.max(axis=1) + _REACH) / self._sides + 1,
        ]
        ends = np.clip(bounds, 0, np.array(self._sums.shape) - 1).astype(int)
        counts = sum(
            (-1) ** (x + y + z + 1) * self._sums[ends[x, :, 0], ends[y, :, 1], ends[z, :, 2]]
            for x, y, z in itertools.product((0, 1), repeat=3)
        )
        return np.greater(counts, 0)
