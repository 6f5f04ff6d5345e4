"""Every agent's map of where it has been, as one sorted table that holds only the cells visited."""

import copy

import numpy as np

from ..base import random_numbers
from ..base.arrays import Floats, Ints, RandomKeys
from .agents import Agents

NEVER = 1e9  # seconds ago
_MIN_CELL_HEIGHT = 2.5  # metres: about a storey


class VisitedCells:
    """When each cell was last visited, by the keys of `cell_keys`."""

    def __init__(self) -> None:
        # A last entry serves whatever lies beyond the others.
        self._cells: RandomKeys = np.array([np.iinfo(np.uint64).max], np.uint64)
        self._times: Floats = np.array([-np.inf])

    def visit(self, cells: RandomKeys, time: float) -> None:
        """Records that these cells are visited at this time."""
        cells = np.sort(cells)
        found = np.searchsorted(self._cells, cells)
        is_new = self._cells[found] != cells
        self._times[found[~is_new]] = time
        if is_new.any():
            self._cells = np.insert(self._cells, found[is_new], cells[is_new])
            self._times = np.insert(self._times, found[is_new], time)

    def ages(self, cells: RandomKeys, time: float) -> Floats:
        """Returns the seconds since each cell was last visited, or NEVER."""
        found = np.searchsorted(self._cells, cells)
        return np.where(self._cells[found] == cells, time - self._times[found], NEVER)

    def copy(self) -> "VisitedCells":
        return copy.deepcopy(self)


def cell_keys(agents: Agents, rows: Ints, points: Floats) -> RandomKeys:
    """Returns, for each agent, the key of the cell of its own map in which its point lies."""
    keys, size = agents.key[rows], agents.properties["place_size"][rows]
    sides = np.column_stack([size, size, np.maximum(size, _MIN_CELL_HEIGHT)])
    # A level floor lies in the middle of its cells, so that no rounding parts it.
    for indices in np.floor((points / sides + [0, 0, 0.5]).clip(-1e15, 1e15)).astype(np.int64).T:
        keys = random_numbers.joined_keys(keys, indices)
    return keys
