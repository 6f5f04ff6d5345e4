"""Moves spheres through the set. Each move of a centre is a ray, so none ever crosses a face."""

from typing import NamedTuple

import numpy as np

from ...base.arrays import Floats
from ...base.clock import DT
from ...base.vector_kernels import norms
from ...base.vectors import dots, unit
from .queries import ColliderQuery

_SLIDES, _PUSHES = 3, 3
_SKIN = 1e-4  # metres


class SlideResult(NamedTuple):
    positions: Floats
    normals: Floats  # of what each touched; zero for nothing
    surface_velocities: Floats  # of what each touched


def slide(query: ColliderQuery, starts: Floats, ends: Floats, radius: Floats) -> SlideResult:
    """Moves spheres from starts to ends, sliding along what they hit. Still colliders have the last word."""
    result = SlideResult(ends.copy(), np.zeros_like(ends), np.zeros_like(ends))
    for collider, heeds in query.colliders:
        if collider.moves:
            # From the collider's point of view, they start where it would have carried them.
            carried = collider.carry_points(starts, norms(result.positions - starts) + radius)
            moved = ColliderQuery([(collider.after_tick(), heeds)])
            _slide(moved, carried, radius, result, (carried - starts) / DT)
    still = ColliderQuery([(collider, heeds) for collider, heeds in query.colliders if not collider.moves])
    _slide(still, starts, radius, result, None)
    return result


def _slide(
    query: ColliderQuery, starts: Floats, radius: Floats, result: SlideResult, velocities: Floats | None
) -> None:
    """Updates `result` for colliders that are all still, or whose surfaces move at these `velocities`."""
    moves: Floats = result.positions - starts
    rows = np.flatnonzero(np.isfinite(query.nearest(starts, norms(moves) + radius).gaps))
    if not len(rows):
        return
    query, positions, moves, radius = query.for_rows(rows), starts[rows], moves[rows], radius[rows]
    for _ in range(_SLIDES):
        if moves.any():
            positions, moves = _advance(query, positions, moves)
    for _ in range(_PUSHES):
        gaps, towards = query.nearest(positions, radius * (1 - 1e-9))
        if np.isinf(gaps).all():
            break
        positions = _advance(query, positions, -towards * np.maximum(radius - gaps, 0)[:, None])[0]
    held_back = positions - result.positions[rows]
    has_touched = norms(held_back) > 1e-8
    result.positions[rows], rows = positions, rows[has_touched]
    result.normals[rows] = unit(held_back[has_touched])
    result.surface_velocities[rows] = 0 if velocities is None else velocities[rows]


def _advance(query: ColliderQuery, positions: Floats, moves: Floats) -> tuple[Floats, Floats]:
    """Returns how far each gets, and the rest of its move along the face that stopped it."""
    # A little farther, so that none ends on a face, from where either side could be its own.
    shares, normals = query.cast_rays(positions, moves * (1 + _SKIN))
    approach = dots(moves, normals)
    shares = (shares * (1 + _SKIN) - _SKIN / np.maximum(-approach, _SKIN)).clip(0, 1)[:, None]
    return positions + moves * shares, (moves - normals * approach[:, None]) * (1 - shares)
