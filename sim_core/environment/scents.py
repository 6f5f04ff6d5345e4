"""Smells that spread and fade, each on a grid that its entity carries."""

import itertools
import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..base import limits
from ..base.arrays import Floats, Ints
from ..base.clock import DT
from ..base.errors import Refusal

_STEADY = 1 / 6  # of a cell's scent that may pass to each neighbour in a step
_MOST_STEPS = 20  # in a tick


class Layout(NamedTuple):
    middle: Floats
    size: float
    height: float  # 0 for a flat one, which lies on every storey
    cell: float

    @property
    def shape(self) -> tuple[int, int, int]:
        side, layers = (math.ceil(metres / self.cell - 1e-9) + 1 for metres in (self.size, self.height))
        return side, side, layers

    def corners(self, points: Floats) -> Iterator[tuple[Ints, Floats]]:
        """Round each point, as flat indices with their shares. Outside, the shares are 0."""
        last = np.array(self.shape) - 1
        within = ((points - self.middle) / self.cell + last / 2) * (last > 0)
        is_inside = ((within >= 0) & (within <= last)).all(axis=1)
        first = np.floor(within.clip(0, np.maximum(last - 1, 0))).astype(np.int64)
        for corner in itertools.product(*(range(1 + (each > 0)) for each in last)):
            shares = np.where(corner, within - first, 1 - within + first).prod(axis=1)
            yield np.ravel_multi_index(tuple((first + corner).T), self.shape), np.where(is_inside, shares, 0)


class Scents:
    """By entity. What is left in a tick is smelt from the next, so that nobody's turn matters."""

    def __init__(self) -> None:
        self._grids: dict[int, Floats] = {}
        self._cells = 0  # of all the grids
        self._left: dict[int, list[tuple[Floats, Floats]]] = {}

    def leave(self, entity: int, points: Floats, amounts: Floats) -> None:
        self._left[entity] = [*self._left.get(entity, ()), (points, amounts)]

    def spread(self, entity: int, layout: Layout, diffusion: float, half_life: float) -> None:
        if math.prod(layout.shape) > limits.SCENT_CELLS:
            raise Refusal(f'a grid has over {limits.SCENT_CELLS:,} cells. Raise "cell", or lower "size".')
        passing = diffusion * DT / layout.cell**2
        if passing > _STEADY * _MOST_STEPS:
            raise Refusal('a scent spreads too fast for its grid. Raise "cell", or lower "spread".')
        grid = self._grids.get(entity, np.zeros(0))
        self._cells += math.prod(layout.shape) - grid.size
        if self._cells > limits.ALL_SCENT_CELLS:
            raise Refusal(
                f'the scents have over {limits.ALL_SCENT_CELLS:,} cells in all. Raise "cell", or use fewer.'
            )
        grid = grid * 0.5 ** (DT / half_life) if grid.shape == layout.shape else np.zeros(layout.shape)
        for points, amounts in self._left.pop(entity, ()):
            for cells, shares in layout.corners(points):
                np.add.at(
                    grid.reshape(-1), cells, shares * amounts / layout.cell ** (2 + (layout.height > 0))
                )
        steps = math.ceil(passing / _STEADY)
        for _, axis in itertools.product(range(steps), range(3)):
            along = np.moveaxis(grid, axis, 0)
            flow = (along[1:] - along[:-1]) * (passing / steps)
            along[:-1] += flow
            along[1:] -= flow
        self._grids[entity] = grid

    def at(self, entity: int, layout: Layout, points: Floats) -> Floats:
        grid = self._grids.get(entity)
        if grid is None or grid.shape != layout.shape:
            return np.zeros(len(points))
        return np.sum([grid.reshape(-1)[cells] * shares for cells, shares in layout.corners(points)], axis=0)

    def copy(self) -> "Scents":
        # No grid is changed once it is kept.
        scents = Scents()
        scents._grids, scents._left = dict(self._grids), dict(self._left)
        return scents
