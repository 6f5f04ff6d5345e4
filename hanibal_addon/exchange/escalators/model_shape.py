"""The faces of the built-in escalator, in metres from its entry: X runs along it, and Y to its left."""

import enum
import math
from typing import NamedTuple

import numpy as np

from ....sim_core.base.arrays import Floats, Ints
from ....sim_core.scene.moving_ground import BALUSTRADE, STEP_DEPTH, TREAD_AHEAD, Escalator

# Above the floor, with which they would otherwise flicker.
_TREADS, _PLATES = 0.005, 0.012
_DECK, _RAIL, _TRUSS, _RAIL_RADIUS = 0.14, 0.95, 0.85, 0.04
_EDGE, _RIB, _SEAM = 0.035, 0.045, 0.004


class Paint(enum.IntEnum):
    """The model's material slots."""

    STEEL = 0
    TREAD = 1
    GROOVE = 2
    EDGE = 3
    RUBBER = 4
    GLASS = 5
    GO = 6
    STOP = 7


class Quads(NamedTuple):
    corners: Floats  # n x 4 x 3
    paint: Ints


def frame_quads(escalator: Escalator) -> Quads:
    """Returns all that stands still: the truss, the balustrades with their handrails, and the plates."""
    length, half, plate = escalator.length, escalator.width / 2, escalator.plate
    stations = _stations(escalator, 0, length)
    top = escalator.heights(stations) - escalator.entry[2]
    # At its foot, the truss lies in a pit.
    bottom = np.maximum(top - _TRUSS, min(escalator.rise, 0) - _riser(escalator) - 0.01)
    outer, parts = half + BALUSTRADE, []
    lining = [(-outer, bottom), (-half, bottom), (half, bottom), (outer, bottom)]
    parts.append(_sweep(stations, [lining[-1], lining[0]], Paint.STEEL))
    for side in (-1, 1):
        section = [(half, bottom), (half, top + _DECK), (outer, top + _DECK), (outer, bottom)]
        parts.append(_sweep(stations, [(side * y, z) for y, z in section[::side]], Paint.STEEL, capped=True))
        parts += _balustrade(escalator, side * (half + BALUSTRADE / 2))
    for end, inwards, lamp in ((0, 1, Paint.GO), (-1, -1, Paint.STOP)):
        x, z, low = stations[end], top[end], bottom[end]
        parts.append(_box((x, x + inwards * (plate - _EDGE)), (-half, half), (low, z + _PLATES), Paint.STEEL))
        comb = x + inwards * (plate - _EDGE), x + inwards * (plate + _EDGE)
        parts.append(_box(comb, (-half, half), (z, z + _PLATES), Paint.EDGE))
        for y in (half + BALUSTRADE / 2, -half - BALUSTRADE / 2):
            parts.append(_box((x - inwards * 0.004, x), (y - 0.05, y + 0.05), (z + 0.04, z + 0.11), lamp))
    return _joined(parts)


def step_quads(escalator: Escalator) -> Quads:
    """Returns one step, about the point at which one stands on it."""
    half, back, front = escalator.width / 2, TREAD_AHEAD - STEP_DEPTH + _SEAM, TREAD_AHEAD - _SEAM
    riser = _riser(escalator)
    ribs = np.linspace(-half, half, 2 * round(half / _RIB) + 2)
    side = [(back, -riser), (back, _TREADS), (back + _EDGE, _TREADS)]
    side += [(front - _EDGE, _TREADS), (front, _TREADS), (front, -riser)]
    x, z = np.array(side).T
    quads = _grid(np.stack(np.broadcast_arrays(x[:, None], ribs, z[:, None]), axis=-1), Paint.TREAD)
    paint = quads.paint.reshape(len(side) - 1, -1)
    paint[:, 1::2], paint[[1, 3]] = Paint.GROOVE, Paint.EDGE
    return quads


def _balustrade(escalator: Escalator, y: float) -> list[Quads]:
    """Returns a pane of glass and the handrail round it, which turns down at both ends."""
    radius = min((_RAIL - _DECK - _RAIL_RADIUS) / 2, escalator.length / 4)
    inset = radius + _RAIL_RADIUS + 0.04
    stations = _stations(escalator, inset, escalator.length - inset)
    top = stations + 1j * (escalator.heights(stations) - escalator.entry[2] + _RAIL)
    turn = radius * (np.exp(1j * np.linspace(np.pi / 2, -np.pi / 2, 13)[1:]) - 1j)
    rail = np.concatenate([top[0] - turn[::-1].conj(), top, top[-1] + turn])
    outwards = 1j * np.exp(1j * np.angle(np.gradient(rail)))
    ring = np.exp(1j * np.linspace(0, 2 * np.pi, 9))
    tube = rail[:, None] + outwards[:, None] * 0.6 * _RAIL_RADIUS * ring.real
    handrail = np.stack(np.broadcast_arrays(tube.real, y + _RAIL_RADIUS * ring.imag, tube.imag), axis=-1)
    upper = rail[len(turn) // 2 : -(len(turn) // 2)]
    lower = np.concatenate(
        [rail[len(turn) // 2 :: -1][: len(turn) // 2], top - 2j * radius, rail[::-1][1 : len(turn) // 2 + 1]]
    )
    pane = np.column_stack([lower - 1j * _RAIL_RADIUS, upper])
    glass = np.stack([pane.real, np.full(pane.shape, y), pane.imag], axis=-1)
    return [_grid(handrail, Paint.RUBBER), _grid(glass, Paint.GLASS)]


def _riser(escalator: Escalator) -> float:
    return STEP_DEPTH * abs(escalator.grade) + 0.01


def _stations(escalator: Escalator, first: float, last: float) -> Floats:
    """Returns stations from one to another, close together where the escalator bends."""
    bends = np.add.outer(escalator.incline, np.linspace(-1, 1, 9) * escalator.curve).ravel()
    return np.unique([first, *bends[(bends > first) & (bends < last)], last])


def _sweep(
    stations: Floats, section: list[tuple[float, Floats]], paint: Paint, *, capped: bool = False
) -> Quads:
    """Returns the faces between lines that each have a Y, and a Z at every station."""
    points = np.stack([np.column_stack([stations, np.full(len(z), y), z]) for y, z in section], axis=1)
    caps = [Quads(np.stack([points[0], points[-1, ::-1]]), np.full(2, paint))] if capped else []
    return _joined([_grid(points, paint), *caps])


def _box(x: tuple[float, float], y: tuple[float, float], z: tuple[float, float], paint: Paint) -> Quads:
    low, high = np.full(2, z[0]), np.full(2, z[1])
    return _sweep(np.sort(x), [(y[0], low), (y[0], high), (y[1], high), (y[1], low)], paint, capped=True)


def _grid(points: Floats, paint: Paint) -> Quads:
    """Returns the faces of a sheet of points (rows x columns x 3)."""
    corners = np.stack([points[:-1, :-1], points[1:, :-1], points[1:, 1:], points[:-1, 1:]], axis=2)
    return Quads(corners.reshape(-1, 4, 3), np.full(math.prod(corners.shape[:2]), paint))


def _joined(parts: list[Quads]) -> Quads:
    return Quads._make(map(np.concatenate, zip(*parts, strict=True)))
