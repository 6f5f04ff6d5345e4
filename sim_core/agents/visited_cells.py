"""Every agent's map of where it has been, as one sorted table that holds only the squares visited."""

import numpy as np

from ..base import random_numbers
from ..base.arrays import Floats, Ints, Keys
from .agents import Agents

NEVER = 1e9  # seconds ago
_STOREY = 2.5  # metres: the least height of a square


class Visits:
    def __init__(self) -> None:
        # A last entry serves whatever lies beyond the others.
        self._squares: Keys = np.array([np.iinfo(np.uint64).max], np.uint64)
        self._times: Floats = np.array([-np.inf])

    def note(self, squares: Keys, time: float) -> None:
        squares = np.sort(squares)
        places = np.searchsorted(self._squares, squares)
        is_new = self._squares[places] != squares
        self._times[places[~is_new]] = time
        if is_new.any():
            self._squares = np.insert(self._squares, places[is_new], squares[is_new])
            self._times = np.insert(self._times, places[is_new], time)

    def ages(self, squares: Keys, time: float) -> Floats:
        places = np.searchsorted(self._squares, squares)
        return np.where(self._squares[places] == squares, time - self._times[places], NEVER)

    def copy(self) -> "Visits":
        visits = Visits()
        visits._squares, visits._times = self._squares, self._times.copy()
        return visits


def squares_of(agents: Agents, rows: Ints, points: Floats) -> Keys:
    """Each agent's key for the square of its own map in which its point lies."""
    keys, size = agents.key[rows], agents.properties["place_size"][rows]
    sides = np.column_stack([size, size, np.maximum(size, _STOREY)])
    # A level floor lies in the middle of its squares, so that no rounding parts it.
    for cells in np.floor((points / sides + [0, 0, 0.5]).clip(-1e15, 1e15)).astype(np.int64).T:
        keys = random_numbers.joined_keys(keys, cells)
    return keys
