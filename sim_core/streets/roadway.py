"""The ground that belongs to vehicles: their lanes, and what cars sweep beyond those in bends."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from ..base.arrays import Bools, Floats, Ints, equal_runs
from ..base.columns import NONE
from ..base.vectors import as_complex, from_complex
from ..scene.model import Scene
from ..spatial.radius_search import RadiusSearch
from ..traffic.network.fleets import ORDINARY
from ..traffic.network.meetings import CLEARANCE
from ..traffic.network.network import Network
from ..traffic.network.sweeps import Boxes

_BESIDE_SWEEP, _OVERLAP = 0.1, 0.05  # metres; the boxes of two cells overlap, so that a bend opens no gap
_LEVEL = np.array([1.0, 1.0, 0.0])


class Roadway:
    """A box for each cell of the network. A lane that people share is no part of it.

    A bus's wider swing is left out, since it would close a narrow pavement. People step back from that.
    """

    def __init__(self, scene: Scene, network: Network) -> None:
        self.network, cells, swept = network, network.cells, network.boxes[ORDINARY]
        self.is_kerbed: Bools = np.array([not lane.is_shared for lane in scene.lanes])[cells.lane]
        self._half_widths = np.array([lane.width / 2 for lane in scene.lanes])[cells.lane]
        aside = -swept.local(cells.start).imag
        # How far each cell reaches to its left and to its right.
        self._reach = np.maximum(self._half_widths, swept.half_widths + _BESIDE_SWEEP + [aside, -aside])
        directions, centers = np.exp(1j * np.angle(as_complex(cells.end - cells.start))), cells.start / 2
        centers += cells.end / 2
        centers[:, :2] += from_complex(1j * directions * (self._reach[0] - self._reach[1]) / 2)
        self.boxes = Boxes(centers, directions, cells.step / 2 + _OVERLAP, self._reach.mean(axis=0))

    @cached_property
    def _search(self) -> RadiusSearch:
        return RadiusSearch(np.arange(len(self.boxes.centers)), self.boxes.centers * _LEVEL)

    @cached_property
    def _largest_radius(self) -> float:
        return float(self.boxes.radii.max())

    def cells_at(self, points: Floats, margin: float = 0) -> tuple[Ints, Ints]:
        """Returns pairs of a point's index and a cell whose box holds that point, or is within the margin."""
        radii, nothing = np.full(len(points), self._largest_radius + margin), np.zeros(0, np.int64)
        found = self._search.pairs(np.full(len(points), NONE), points * _LEVEL, radii)
        rows, cells = map(np.concatenate, zip((nothing, nothing), *found, strict=True))
        boxes = self.boxes.take(cells)
        is_in = boxes.distances(points[rows]) < margin
        is_in &= np.abs(points[rows, 2] - boxes.centers[:, 2]) < CLEARANCE
        return rows[is_in], cells[is_in]

    def covers(self, points: Floats, margin: float = 0) -> Bools:
        """Returns which points are between the kerbs, or within a margin of that."""
        rows, cells = self.cells_at(points, margin)
        return np.bincount(rows[self.is_kerbed[cells]], minlength=len(points)) > 0

    def outlines(self) -> Iterator[tuple[int, Floats]]:
        """Yields the lane and the anticlockwise corners of each stretch that has kerbs. Stretches overlap."""
        cells = self.network.cells
        for first, stop in equal_runs(2 * cells.link + self.is_kerbed):
            if not self.is_kerbed[first]:
                continue
            middle = np.vstack([cells.start[first:stop], cells.end[stop - 1]])
            tangents = np.vstack([cells.tangents[first:stop, :2], cells.tangents[stop - 1, 2:]])
            to_left = np.column_stack([-tangents[:, 1], tangents[:, 0], np.zeros(len(middle))])
            reach = np.pad(self._reach[:, first:stop], ((0, 0), (1, 1)), "edge")
            left, right = np.maximum(reach[:, :-1], reach[:, 1:])[..., None]
            # Each end is cut in three, since the next stretch may cover only its lane.
            across = np.outer([-0.9, 0.9], self._half_widths[[stop - 1, first]] * [1, -1])[..., None]
            far, near = (middle[[-1, 0]] + across * to_left[[-1, 0]]).swapaxes(0, 1)
            sides = middle - right * to_left, far, (middle + left * to_left)[::-1], near
            yield int(cells.lane[first]), np.vstack(sides)
