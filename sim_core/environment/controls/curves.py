"""Polylines, by the distance along them, and the steered entities that run along one."""

import numpy as np

from ...base.arrays import Floats
from ...base.vectors import unit
from .transforms import PosedControl


class Polyline:
    def __init__(self, points: Floats) -> None:
        self._points = points
        self._distances = np.append(0, np.cumsum(np.linalg.norm(np.diff(points, axis=0), axis=1)))
        self.length = float(self._distances[-1])
        self.is_closed = self.length > 0 and bool(np.abs(points[0] - points[-1]).max() < 1e-9)

    def at(self, distances: Floats) -> Floats:
        """Returns the points at these distances. A closed line repeats, and an open one stops at its ends."""
        distances = distances % self.length if self.is_closed else distances
        return np.column_stack([np.interp(distances, self._distances, axis) for axis in self._points.T])

    def tangents(self, distances: Floats, span: float = 0.05) -> Floats:
        """Returns the direction of the chord from `span` before each distance to as far after it."""
        return unit(self.at(distances + span) - self.at(distances - span))

    def even_distances(self, count: int) -> Floats:
        """Returns evenly spaced distances along the line. On an open one they include both ends."""
        return np.linspace(0, self.length, count, endpoint=not self.is_closed)


class CurveFollower(PosedControl[Floats]):
    """A steered entity that runs along a curve, which is its `form`. One without only follows its track."""

    def position_and_heading(self, covered: float, time: float) -> tuple[Floats, float]:
        """Returns the position and the heading after `covered` metres along the curve."""
        line, distance = Polyline(self.transform(time).to_world(self.form)), np.array([covered])
        x, y, _ = line.tangents(distance if line.is_closed else distance.clip(0, line.length))[0]
        return line.at(distance)[0], float(np.arctan2(y, x))
