"""The `TroddenMap`: one table of four numbers a row, which NumPy, shaders and geometry nodes read alike.

A tree leads to each cell. A node of it is a block of 8 x 8 rows, of which each holds where the next block
starts. Block 0 is all zeros, and stands for untrodden ground at any depth. Block 1 is the root.
A row of the last block describes its cell's lowest storey: where its passes start, how many there are, its
height, and the row of the storey above or else 0. A pass has the time at which it starts, the time at which
the last of all passes so far ends, and the X and Y of the direction. A storey's passes are in order of start.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..base.arrays import Floats, Ints
from ..base.errors import HanibalError
from ..base.files import PathLike, atomic_write

BLOCK_SIDE = 8
BLOCK = BLOCK_SIDE**2
PRESS_SECONDS = 0.15  # in which a pass presses the ground down fully


class Trodden(NamedTuple):
    """How trodden some points are on one frame."""

    amount: Floats  # from 0 to 1; it falls again as the ground recovers
    direction: Floats  # points x 3: level and of length 1, or zero where nobody has passed
    passes: Floats  # how many have passed so far
    height: Floats  # of the ground that they trod; 0 where nobody ever does


@dataclass(frozen=True, eq=False, repr=False)
class TroddenMap:
    """Where a crowd has trodden, and when. Lengths are in metres."""

    cell: float  # the side of one
    origin: tuple[float, float]  # the corner of the first cell
    depth: int  # blocks on the way to a cell
    storeys: int  # the most in one cell
    most_passes: int  # over one storey of one cell
    below: float  # how far a point may lie below trodden ground, and still count as on it
    above: float
    fps: float
    first_frame: int
    table: Floats  # rows x 4, in 32 bits

    def at(self, points: ArrayLike, frame: float, recovery: float = 0) -> Trodden:
        """Returns how trodden points are on a frame, as the scene numbers it. They are rows of X, Y and Z.

        The ground recovers in `recovery` seconds after the last has left it. With 0, it never does.
        """
        first, count, height, _ = self._storeys_at(_checked_points(points)).T
        time, rows, begun = (
            (frame - self.first_frame) / self.fps,
            first.astype(np.int64),
            np.zeros(len(first), int),
        )
        for bit in reversed(range(self.most_passes.bit_length())):
            tried = begun + 2**bit
            has_begun = self.table.take(rows + tried - 1, axis=0, mode="clip")[:, 0] <= time
            begun = np.where((tried <= count) & has_begun, tried, begun)
        latest, earlier = (
            self.table[(rows + begun - back) * (begun >= back)].astype(float) for back in (1, 2)
        )
        pressed, amount = [], np.zeros(len(rows))
        for back, (start, until) in enumerate((latest.T[:2], earlier.T[:2])):
            pressed.append(((time - start) / PRESS_SECONDS).clip(0, 1) * (begun > back))
            left = 1 - ((time - until) / recovery).clip(0, 1) if recovery > 0 else 1
            amount = np.maximum(amount, pressed[-1] * left)
        way = earlier[:, 2:] + pressed[0][:, None] * (latest[:, 2:] - earlier[:, 2:])
        way /= np.linalg.norm(way, axis=1, keepdims=True).clip(1e-20)
        return Trodden(amount, np.pad(way, ((0, 0), (0, 1))), (begun - 1).clip(0) + pressed[0], height)

    def trodden_cells(self) -> tuple[Ints, Ints]:
        """Returns the column and row of each cell that is ever trodden, and its passes on all storeys."""
        places = np.column_stack(np.divmod(np.arange(BLOCK), BLOCK_SIDE)[::-1])
        cells, blocks = np.zeros((1, 2), np.int64), np.array([BLOCK])
        for _ in range(self.depth):
            rows = blocks[:, None] + np.arange(BLOCK)
            parents, children = np.nonzero(self.table[rows, 0])
            cells, rows = cells[parents] * BLOCK_SIDE + places[children], rows[parents, children]
            blocks = self.table[rows, 0].astype(np.int64)
        passes = np.zeros(len(rows), np.int64)
        for _ in range(self.storeys):
            passes, rows = passes + self.table[rows, 1].astype(np.int64), self.table[rows, 3].astype(np.int64)
        return cells, passes

    def save(self, path: PathLike) -> None:
        """Saves it as a NumPy archive, with an array for each field."""
        with atomic_write(path) as stream:
            np.savez_compressed(stream, **vars(self))

    def _storeys_at(self, points: Floats) -> Floats:
        """Returns the row of the storey that each point is on, or zeros."""
        cells = np.floor((points[:, :2] - self.origin) / self.cell)
        is_inside = ((cells >= 0) & (cells < BLOCK_SIDE**self.depth)).all(axis=1)
        x, y = np.where(is_inside, cells.T, 0).astype(np.int64)
        rows, found = np.zeros(len(points), np.int64), np.zeros((len(points), 4))
        blocks = BLOCK * is_inside
        for level in reversed(range(self.depth)):
            rows = blocks + place_in_block(x, y, level)
            blocks = self.table[rows, 0].astype(np.int64)
        for _ in range(self.storeys):
            storey = self.table[rows]
            rise = points[:, 2] - storey[:, 2]
            is_on = (storey[:, 1] > 0) & (rise > -self.below) & (rise < self.above)
            found[is_on], rows = storey[is_on], storey[:, 3].astype(np.int64)
        return found


def place_in_block(x: Ints, y: Ints, level: int) -> Ints:
    """Returns which row of a block leads to each cell. The cells' own blocks are level 0."""
    return y // BLOCK_SIDE**level % BLOCK_SIDE * BLOCK_SIDE + x // BLOCK_SIDE**level % BLOCK_SIDE


def _checked_points(points: ArrayLike) -> Floats:
    advice = "Give the points as rows of X, Y and Z, such as [(0, 0, 0), (1, 0, 0)]."
    try:
        rows = np.atleast_2d(np.asarray(points, float))
    except (TypeError, ValueError):
        raise HanibalError(advice) from None
    if rows.shape[1:] != (3,):
        raise HanibalError(advice)
    return rows
