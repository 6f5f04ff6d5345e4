"""Turns a wish along whatever it would run into."""

from typing import Any

import numpy as np

from ...base.arrays import Floats
from ...base.vector_kernels import norms
from ...base.vectors import dots, left_of, unit
from .queries import View

_FORESIGHT = 1.3  # seconds in which a gap may close
_BERTH = 0.1  # seconds of its speed, which it keeps to spare
# Against a wall it holds on to the side that it has taken, or a goal behind the wall would draw it back.
_PERSISTENCE = 4.0
_UPRIGHT = 0.7  # a wall's normal rises less than this


def look_ahead(radius: Any, pace: Any) -> Any:
    return 2 * radius + pace * (_FORESIGHT + _BERTH)


def deflected(
    view: View,
    middles: Floats,
    radius: Floats,
    velocity: Floats,
    wish: Floats,
    way_left: Floats,
    *,
    is_level: bool = False,
) -> Floats:
    """It keeps its speed. Nothing beyond `way_left` is in the way."""
    pace = np.maximum(norms(wish), norms(velocity))
    look = look_ahead(radius, pace)
    gaps, towards = view.nearest(middles, look)
    rows = np.flatnonzero(np.isfinite(gaps))
    if not len(rows):
        return wish
    view, middles, velocity, own, look = (
        view.where(rows),
        middles[rows],
        velocity[rows],
        wish[rows],
        look[rows],
    )
    faces = []
    for ahead in (unit(own) * look[:, None], unit(velocity) * look[:, None]):
        shares, normals = view.cast(middles, ahead)
        faces.append((np.where(np.isfinite(shares), shares * -dots(ahead, normals), np.inf), -normals))
    berth = 1.5 * radius[rows] + _BERTH * pace[rows]
    for gap, facing in (*faces, (gaps[rows], towards[rows])):
        facing = unit(facing * [1, 1, 0]) if is_level else facing
        is_beyond = way_left[rows] * dots(unit(own), facing) <= gap
        own = _along(own, velocity, facing, np.where(is_beyond, np.inf, gap - berth) / _FORESIGHT)
    wish = wish.copy()
    wish[rows] = own
    return wish


def _along(wish: Floats, velocity: Floats, towards: Floats, allowed: Floats) -> Floats:
    """It closes in on a face no faster than is allowed."""
    speed, approach = np.maximum(norms(wish), 1e-12), dots(wish, towards)
    allowed = np.minimum(np.maximum(allowed, -speed / 2), approach)
    aside = (wish - towards * approach[:, None]) / speed[:, None]
    is_wall = np.abs(towards[:, 2]) < _UPRIGHT
    # Dead on, it goes to the right, or over a floor straight on.
    left, drift = left_of(towards), velocity - towards * dots(velocity, towards)[:, None]
    side = left * np.where(dots(drift + 0.02 * aside, left) > 1e-6, 1, -1)[:, None]
    urgency = (approach > allowed) * np.maximum(approach / speed, 0)
    # Only a wish for the other side has to be overruled.
    holding = _PERSISTENCE * np.maximum(-dots(aside, side), 0) + np.minimum((approach - allowed) / speed, 1)
    held = np.where(is_wall[:, None], side * holding[:, None], unit(drift) * 0.1) * urgency[:, None]
    onward = np.sqrt(np.maximum(speed**2 - allowed**2, 0))
    return towards * allowed[:, None] + unit(aside + held) * onward[:, None]
