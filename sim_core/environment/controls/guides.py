"""Guide curves, as seen from above, and the direction in which an agent follows one."""

from typing import NamedTuple

import numpy as np

from ...base.arrays import Bools, Floats, Ints
from ...base.columns import NONE
from ...base.vectors import left_of, unit, xy_lengths
from ...scene.controls import Guide
from ...scene.model import Control, Scene
from ...spatial.radius_search import RadiusSearch
from .curves import Polyline
from .transforms import ControlTransform, PosedControl

_STEP, _MAX_STATIONS = 0.2, 100_000  # metres between stations
_WINDOW = np.arange(-6, 7)  # stations round its last, among which an agent's next is found
_LOOK_AHEAD = 1.2  # metres


class GuideSteering(NamedTuple):
    stations: Ints
    gaps: Floats  # metres from the curve
    directions: Floats  # n x 2, of length 1
    is_past: Bools  # beyond the end of the curve
    grades: Floats  # rise over run, to the curve's own height at the aim


class PosedGuide(PosedControl[Guide]):
    """A guide curve at any time. A *station* is one of many evenly spaced points along it."""

    def __init__(self, scene: Scene, control: Control, form: Guide) -> None:
        super().__init__(scene, control, form)
        line, stretch = Polyline(form.curve), np.abs(control.pose.scale).max()
        self._is_closed = line.is_closed
        self._local = line.at(line.even_distances(min(int(line.length * stretch / _STEP) + 3, _MAX_STATIONS)))
        self._posed: tuple[ControlTransform, Floats, RadiusSearch] | None = None

    def nearest_stations(self, positions: Floats, time: float, within: float) -> Ints:
        """Returns the station nearest to each position, or NONE if none is `within` metres."""
        level, radii = positions * [1, 1, 0], np.full(len(positions), within + _STEP)
        return self._world_stations(time)[1].nearest(np.full(len(positions), NONE), level, radii)

    def steering(
        self, positions: Floats, last: Ints, time: float, aside: Floats, look: Floats | None
    ) -> GuideSteering:
        """Returns where to head next. It searches near the `last` stations, so crossings mislead nobody.

        Each agent keeps its side of the curve, up to `aside` metres.
        """
        points, heights, positions = self._world_stations(time)[0], positions[:, 2], positions * [1, 1, 0]
        window = self._wrap_stations(last[:, None] + _WINDOW)
        squares = ((points[window] - positions[:, None]) ** 2).sum(axis=2)
        here = window[np.arange(len(last)), squares.argmin(axis=1)]
        chords, offsets = self._chords(points, here), positions - points[here]
        step = np.maximum(xy_lengths(chords) / 2, 1e-3)
        ahead, left = (offsets * unit(chords)).sum(axis=1), (offsets * left_of(chords)).sum(axis=1)
        look_ahead = _LOOK_AHEAD if look is None else np.maximum(look, _LOOK_AHEAD)
        wanted = here + np.ceil(look_ahead / step).astype(np.int64)
        there = self._wrap_stations(wanted)
        onward = self._chords(points, there)
        aims = points[there] + left_of(onward) * left.clip(-aside, aside)[:, None]
        if not self._is_closed:
            aims += unit(onward) * ((wanted - there) * step)[:, None]
        is_past = (here == len(points) - 1) & (ahead > 0) & (not self._is_closed)
        rises = self.transform(time).to_world(self._local[there])[:, 2] - heights
        grades = rises / np.maximum(xy_lengths(aims - positions), 1e-9)
        return GuideSteering(here, xy_lengths(offsets), unit(aims - positions)[:, :2], is_past, grades)

    def progress_at(self, stations: Ints) -> Floats:
        """Returns how far along the guide these stations (its sample points) lie, from 0 to 1."""
        return stations / (len(self._local) - (not self._is_closed))

    def _wrap_stations(self, numbers: Ints) -> Ints:
        return numbers % len(self._local) if self._is_closed else numbers.clip(0, len(self._local) - 1)

    def _chords(self, points: Floats, stations: Ints) -> Floats:
        """Returns for each station the vector from the station before it to the one after."""
        return points[self._wrap_stations(stations + 1)] - points[self._wrap_stations(stations - 1)]

    def _world_stations(self, time: float) -> tuple[Floats, RadiusSearch]:
        basis = self.transform(time)
        if not self._posed or self._posed[0] is not basis:
            points = basis.to_world(self._local) * [1, 1, 0]
            self._posed = basis, points, RadiusSearch(np.arange(len(points)), points)
        return self._posed[1:]
