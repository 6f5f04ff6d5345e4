"""Guide curves, as seen from above."""

from typing import NamedTuple

import numpy as np

from ...base.arrays import Bools, Floats, Ints
from ...base.columns import NONE
from ...base.vectors import left_of, lengths, unit
from ...scene.controls import Guide
from ...scene.model import Control, Scene
from ...spatial.radius_search import Nearby
from .curves import Polyline
from .poses import Basis, Placed

_STEP, _MOST_STATIONS = 0.2, 100_000  # metres between stations
_WINDOW = np.arange(-6, 7)  # stations round its last, among which an agent's next is found
_LOOK_AHEAD = 1.2  # metres


class Bearing(NamedTuple):
    stations: Ints
    gaps: Floats  # metres from the curve
    ways: Floats  # n x 2, of length 1
    is_past: Bools  # its end
    grades: Floats  # rise over run, to the curve's own height at the aim


class Lane(Placed):
    """A station is one of many points along the curve."""

    def __init__(self, scene: Scene, control: Control, form: Guide) -> None:
        super().__init__(scene, control)
        line, stretch = Polyline(form.curve), np.abs(control.pose.scale).max()
        self._is_closed = line.is_closed
        self._local = line.at(line.evenly(min(int(line.length * stretch / _STEP) + 3, _MOST_STATIONS)))
        self._posed: tuple[Basis, Floats, Nearby] | None = None

    def nearest(self, places: Floats, time: float, within: float) -> Ints:
        """NONE where no station is so near."""
        level, radii = places * [1, 1, 0], np.full(len(places), within + _STEP)
        return self._at(time)[1].nearest(np.full(len(places), NONE), level, radii)

    def bearing(self, places: Floats, last: Ints, time: float, aside: Floats, look: Floats | None) -> Bearing:
        """The way on from near their last stations, so that a crossing misleads nobody.

        Each keeps its side of the curve, up to `aside` metres.
        """
        points, heights, places = self._at(time)[0], places[:, 2], places * [1, 1, 0]
        window = self._station(last[:, None] + _WINDOW)
        here = window[
            np.arange(len(last)), ((points[window] - places[:, None]) ** 2).sum(axis=2).argmin(axis=1)
        ]
        chords, off = self._chords(points, here), places - points[here]
        step = np.maximum(lengths(chords) / 2, 1e-3)
        ahead, left = (off * unit(chords)).sum(axis=1), (off * left_of(chords)).sum(axis=1)
        wanted = here + np.ceil(
            (_LOOK_AHEAD if look is None else np.maximum(look, _LOOK_AHEAD)) / step
        ).astype(np.int64)
        there = self._station(wanted)
        onward = self._chords(points, there)
        aims = points[there] + left_of(onward) * left.clip(-aside, aside)[:, None]
        if not self._is_closed:
            aims += unit(onward) * ((wanted - there) * step)[:, None]
        is_past = (here == len(points) - 1) & (ahead > 0) & (not self._is_closed)
        rises = self.basis(time).to_world(self._local[there])[:, 2] - heights
        grades = rises / np.maximum(lengths(aims - places), 1e-9)
        return Bearing(here, lengths(off), unit(aims - places)[:, :2], is_past, grades)

    def shares(self, stations: Ints) -> Floats:
        return stations / (len(self._local) - (not self._is_closed))

    def _station(self, numbers: Ints) -> Ints:
        return numbers % len(self._local) if self._is_closed else numbers.clip(0, len(self._local) - 1)

    def _chords(self, points: Floats, stations: Ints) -> Floats:
        return points[self._station(stations + 1)] - points[self._station(stations - 1)]

    def _at(self, time: float) -> tuple[Floats, Nearby]:
        basis = self.basis(time)
        if not self._posed or self._posed[0] is not basis:
            points = basis.to_world(self._local) * [1, 1, 0]
            self._posed = basis, points, Nearby(np.arange(len(points)), points)
        return self._posed[1:]
