"""Builds the lines that show what was found of a vehicle: its wheels, its front and its seats."""

import functools

import numpy as np

from ....sim_core.base.arrays import Floats
from ...properties.vehicles.settings import HanibalVehicle

_Rows = tuple[tuple[float, ...], ...]
_RIM = np.array([[np.cos(angle), 0, np.sin(angle)] for angle in np.linspace(0, 2 * np.pi, 25)])
# In metres: a cushion with a back, and an arrow on the ground from the front bumper.
_SEAT = np.array([[-2, -2, 4], [-2, -2, 0], [2, -2, 0], [2, 2, 0], [-2, 2, 0], [-2, 2, 4], [-2, -2, 4]]) / 12
_ARROW = np.array([[1, 0, 0], [8, 0, 0], [5, 2, 0], [5, -2, 0], [8, 0, 0]]) / 10


def vehicle_lines(vehicle: HanibalVehicle, height: float) -> Floats:
    """Returns line segments in the space of the character's object. `height` is in metres."""
    wheels, seats = (tuple(row.shares[:] for row in rows) for rows in (vehicle.found_wheels, vehicle.seats))
    return _lines(wheels, seats, vehicle.length_share, height or 1, vehicle.found_matrix[:])


@functools.lru_cache(8)
def _lines(wheels: _Rows, seats: _Rows, length: float, height: float, matrix: tuple[float, ...]) -> Floats:
    strokes = [_ARROW / height + [length / 2, 0, 0], *(_SEAT / height + seat for seat in seats)]
    for x, y, radius, width in wheels:
        strokes += [_RIM * radius + [x, y + side * width, radius] for side in (-0.51, 0.51)]
    lines = np.concatenate([np.stack([stroke[:-1], stroke[1:]], axis=1) for stroke in strokes])
    into_object = np.reshape(matrix, (4, 4))
    return lines @ into_object[:3, :3].T + into_object[:3, 3]
