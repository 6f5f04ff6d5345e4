"""Polylines, by the distance along them."""

import numpy as np

from ...base.arrays import Floats
from ...base.vectors import unit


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
