"""Marks the cells in which somebody is in the way of vehicles."""

from typing import NamedTuple

import numpy as np

from ..base.arrays import Floats, Ints
from ..base.columns import NONE
from ..base.vectors import as_complex
from ..spatial.radius_search import RadiusSearch
from .network.meetings import CLEARANCE
from .network.network import Network

_LEVEL = np.array([1.0, 1.0, 0.0])
_MARGIN = 0.1  # metres
STEP_BACK = 0.35  # metres more, that people give a vehicle which is about to swing past them
_ALONG = 0.85  # the cosine within which somebody moves along a lane
_DRIVING_SPEED = 2.0  # m/s: whoever is slower counts as standing


class Discs(NamedTuple):
    """Bodies, or parts of long ones, that vehicles must not touch."""

    rows: Ints  # whose each is
    centers: Floats  # n x 3, on the ground
    radii: Floats
    velocities: Floats  # n x 2


class Obstructions:
    def __init__(self, network: Network) -> None:
        self._network, starts = network, network.cells.start
        self._search = RadiusSearch(np.arange(len(starts)), starts * _LEVEL)
        self._reach = float(
            max((np.linalg.norm(each.centers - starts, axis=1) + each.radii).max() for each in network.boxes)
        )
        self.blocked: Floats = np.full((len(network.boxes), len(starts)), np.inf)  # see `Roads`
        self._marked: list[Ints] = []

    @property
    def is_anybody_near(self) -> bool:
        return bool(self._marked)

    def clear(self) -> None:
        for cells in self._marked:
            self.blocked[:, cells] = np.inf
        self._marked = []

    def mark(self, discs: Discs, *, are_foreseen: bool = False) -> tuple[Ints, Ints]:
        """Marks the cells that the discs touch. Returns pairs of a disc and a cell that is near it.

        Foreseen discs are where somebody will be. They hold up nobody who is driving ahead of them.
        """
        nothing = np.zeros(0, np.int64)
        if not len(discs.rows):
            return nothing, nothing
        radii = discs.radii + self._reach + _MARGIN + STEP_BACK
        found = self._search.pairs(np.full(len(radii), NONE), discs.centers * _LEVEL, radii)
        which, cells = map(np.concatenate, zip((nothing, nothing), *found, strict=True))
        largest = self._network.boxes[-1].take(cells)
        is_near = largest.distances(discs.centers[which]) < discs.radii[which] + _MARGIN + STEP_BACK
        is_near &= np.abs(largest.centers[:, 2] - discs.centers[which, 2]) < CLEARANCE
        which, cells = which[is_near], cells[is_near]
        if len(cells):
            along = as_complex(discs.velocities[which]) * largest.directions[is_near].conj()
            speeds = along.real * ((along.real > _ALONG * np.abs(along)) & (along.real > _DRIVING_SPEED))
            for blocked, boxes in zip(self.blocked, self._network.boxes, strict=True):
                touch = boxes.take(cells).distances(discs.centers[which]) < discs.radii[which] + _MARGIN
                touch &= (speeds == 0) | (not are_foreseen)
                np.minimum.at(blocked, cells[touch], speeds[touch])
            self._marked.append(cells)
        return which, cells
