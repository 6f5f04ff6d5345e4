"""Smells that spread and fade, each on a grid that its entity carries."""

import itertools
import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..base import limits
from ..base.arrays import Floats, Ints
from ..base.clock import DT
from ..base.errors import RefusedActionError

_MAX_STABLE_SHARE = 1 / 6  # of a cell's scent that may pass to each neighbour in a step
_MAX_STEPS = 20  # in a tick


class ScentGrid(NamedTuple):
    center: Floats
    size: float
    height: float  # 0 for a flat one, which lies on every storey
    cell: float

    @property
    def shape(self) -> tuple[int, int, int]:
        """The number of grid points along x, y and z."""
        side, layers = (math.ceil(metres / self.cell - 1e-9) + 1 for metres in (self.size, self.height))
        return side, side, layers

    def corners(self, points: Floats) -> Iterator[tuple[Ints, Floats]]:
        """Yields the grid points round each point, as flat indices and weights. Outside, weights are 0."""
        last = np.array(self.shape) - 1
        within = ((points - self.center) / self.cell + last / 2) * (last > 0)
        is_inside = ((within >= 0) & (within <= last)).all(axis=1)
        first = np.floor(within.clip(0, np.maximum(last - 1, 0))).astype(np.int64)
        for corner in itertools.product(*(range(1 + (cells > 0)) for cells in last)):
            shares = np.where(corner, within - first, 1 - within + first).prod(axis=1)
            yield np.ravel_multi_index(tuple((first + corner).T), self.shape), np.where(is_inside, shares, 0)


class Scents:
    """The scent grid of each entity. What is left in a tick is smelt from the next: no agent goes first."""

    def __init__(self) -> None:
        self._grids: dict[int, Floats] = {}
        self._cells = 0  # of all the grids
        self._deposits: dict[int, list[tuple[Floats, Floats]]] = {}

    def leave(self, entity: int, points: Floats, amounts: Floats) -> None:
        """Queues amounts of an entity's scent, to be added to its grid at these points."""
        self._deposits[entity] = [*self._deposits.get(entity, ()), (points, amounts)]

    def spread(self, entity: int, layout: ScentGrid, diffusion: float, half_life: float) -> None:
        """Advances an entity's scent by one tick: it fades, takes up what was left, and diffuses."""
        if math.prod(layout.shape) > limits.SCENT_CELLS:
            raise RefusedActionError(
                f'a grid has over {limits.SCENT_CELLS:,} cells. Raise "cell", or lower "size".'
            )
        passing = diffusion * DT / layout.cell**2
        if passing > _MAX_STABLE_SHARE * _MAX_STEPS:
            raise RefusedActionError(
                'a scent spreads too fast for its grid. Raise "cell", or lower "spread".'
            )
        grid = self._grids.get(entity, np.zeros(0))
        self._cells += math.prod(layout.shape) - grid.size
        if self._cells > limits.ALL_SCENT_CELLS:
            raise RefusedActionError(
                f'the scents have over {limits.ALL_SCENT_CELLS:,} cells in all. Raise "cell", or use fewer.'
            )
        grid = grid * 0.5 ** (DT / half_life) if grid.shape == layout.shape else np.zeros(layout.shape)
        cell_measure = layout.cell ** (2 + (layout.height > 0))  # its area or its volume
        for points, amounts in self._deposits.pop(entity, ()):
            for cells, shares in layout.corners(points):
                np.add.at(grid.reshape(-1), cells, shares * amounts / cell_measure)
        steps = math.ceil(passing / _MAX_STABLE_SHARE)
        for _, axis in itertools.product(range(steps), range(3)):
            along = np.moveaxis(grid, axis, 0)
            flow = (along[1:] - along[:-1]) * (passing / steps)
            along[:-1] += flow
            along[1:] -= flow
        self._grids[entity] = grid

    def at(self, entity: int, layout: ScentGrid, points: Floats) -> Floats:
        """Returns the amount of an entity's scent at each point, interpolated from its grid."""
        grid = self._grids.get(entity)
        if grid is None or grid.shape != layout.shape:
            return np.zeros(len(points))
        return np.sum([grid.reshape(-1)[cells] * shares for cells, shares in layout.corners(points)], axis=0)

    def copy(self) -> "Scents":
        # A stored grid is never changed, so the copy may share it.
        scents = Scents()
        scents._grids, scents._deposits = dict(self._grids), dict(self._deposits)
        scents._cells = self._cells
        return scents
