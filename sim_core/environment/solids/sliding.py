"""Moves spheres through the set. Each move of a middle is a ray, so none ever crosses a face."""

from typing import NamedTuple

import numpy as np

from ...base.arrays import Floats
from ...base.clock import DT
from ...base.vector_kernels import norms
from ...base.vectors import dots, unit
from .queries import View

_SLIDES, _PUSHES = 3, 3
_SKIN = 1e-4  # metres


class Slid(NamedTuple):
    places: Floats
    normals: Floats  # of what each touched; zero for nothing
    drifts: Floats  # the velocity of that


def slide(view: View, starts: Floats, ends: Floats, radius: Floats) -> Slid:
    """What stands still has the last word."""
    slid = Slid(ends.copy(), np.zeros_like(ends), np.zeros_like(ends))
    for piece, heeds in view.pieces:
        if piece.moves:
            # From the piece's point of view, they start where it would have carried them.
            carried = piece.carried(starts, norms(slid.places - starts) + radius)
            moved = View([(piece.after_tick(), heeds)])
            _slide(moved, carried, radius, slid, (carried - starts) / DT)
    _slide(View([each for each in view.pieces if not each[0].moves]), starts, radius, slid, None)
    return slid


def _slide(view: View, starts: Floats, radius: Floats, slid: Slid, drifts: Floats | None) -> None:
    ways: Floats = slid.places - starts
    rows = np.flatnonzero(np.isfinite(view.nearest(starts, norms(ways) + radius).gaps))
    if not len(rows):
        return
    view, places, ways, radius = view.where(rows), starts[rows], ways[rows], radius[rows]
    for _ in range(_SLIDES):
        if ways.any():
            places, ways = _advanced(view, places, ways)
    for _ in range(_PUSHES):
        gaps, towards = view.nearest(places, radius * (1 - 1e-9))
        if np.isinf(gaps).all():
            break
        places = _advanced(view, places, -towards * np.maximum(radius - gaps, 0)[:, None])[0]
    held_back = places - slid.places[rows]
    has_touched = norms(held_back) > 1e-8
    slid.places[rows], rows = places, rows[has_touched]
    slid.normals[rows] = unit(held_back[has_touched])
    slid.drifts[rows] = 0 if drifts is None else drifts[rows]


def _advanced(view: View, places: Floats, ways: Floats) -> tuple[Floats, Floats]:
    """As far as each can go, and what is left of its way along the face that stopped it."""
    # A little farther, so that none ends on a face, from where either side could be its own.
    shares, normals = view.cast(places, ways * (1 + _SKIN))
    approach = dots(ways, normals)
    shares = (shares * (1 + _SKIN) - _SKIN / np.maximum(-approach, _SKIN)).clip(0, 1)[:, None]
    return places + ways * shares, (ways - normals * approach[:, None]) * (1 - shares)
