"""Turns a desired velocity along whatever it would run into."""

from typing import TypeVar

import numpy as np

from ...base.arrays import Floats
from ...base.vector_kernels import norms
from ...base.vectors import dots, left_of, unit
from .queries import ColliderQuery

_FORESIGHT = 1.3  # seconds in which a gap may close
_MARGIN = 0.1  # seconds of its speed, which it keeps to spare
# Against a wall it holds on to the side that it has taken, or a goal behind the wall would draw it back.
_PERSISTENCE = 4.0
_UPRIGHT = 0.7  # a wall's normal rises less than this
_Amount = TypeVar("_Amount", float, Floats)


def look_ahead_distance(radius: _Amount, top_speed: _Amount) -> _Amount:
    return 2 * radius + top_speed * (_FORESIGHT + _MARGIN)


def deflect_velocity(
    query: ColliderQuery,
    centers: Floats,
    radius: Floats,
    velocity: Floats,
    desired: Floats,
    distance_left: Floats,
    *,
    is_level: bool = False,
) -> Floats:
    """Returns each desired velocity, turned clear of the set at its own speed, as far as `distance_left`."""
    top_speed = np.maximum(norms(desired), norms(velocity))
    look = look_ahead_distance(radius, top_speed)
    gaps, towards = query.nearest(centers, look)
    rows = np.flatnonzero(np.isfinite(gaps))
    if not len(rows):
        return desired
    query, steered = query.for_rows(rows), desired[rows]
    centers, velocity, look = centers[rows], velocity[rows], look[rows]
    faces = []
    for ahead in (unit(steered) * look[:, None], unit(velocity) * look[:, None]):
        shares, normals = query.cast_rays(centers, ahead)
        faces.append((np.where(np.isfinite(shares), shares * -dots(ahead, normals), np.inf), -normals))
    margin = 1.5 * radius[rows] + _MARGIN * top_speed[rows]
    for gap, facing in (*faces, (gaps[rows], towards[rows])):
        facing = unit(facing * [1, 1, 0]) if is_level else facing
        is_beyond = distance_left[rows] * dots(unit(steered), facing) <= gap
        allowed = np.where(is_beyond, np.inf, gap - margin) / _FORESIGHT
        steered = _slide_along(steered, velocity, facing, allowed)
    desired = desired.copy()
    desired[rows] = steered
    return desired


def _slide_along(desired: Floats, velocity: Floats, towards: Floats, allowed: Floats) -> Floats:
    """Returns the desired velocity, turned so that it closes in on a face no faster than is allowed."""
    speed, approach = np.maximum(norms(desired), 1e-12), dots(desired, towards)
    allowed = np.minimum(np.maximum(allowed, -speed / 2), approach)
    aside = (desired - towards * approach[:, None]) / speed[:, None]
    is_wall = np.abs(towards[:, 2]) < _UPRIGHT
    # Dead on, it goes to the right, or over a floor straight on.
    left, drift = left_of(towards), velocity - towards * dots(velocity, towards)[:, None]
    side = left * np.where(dots(drift + 0.02 * aside, left) > 1e-6, 1, -1)[:, None]
    urgency = (approach > allowed) * np.maximum(approach / speed, 0)
    # Only a desired velocity to the other side has to be overruled.
    overruling = _PERSISTENCE * np.maximum(-dots(aside, side), 0)
    persistence = overruling + np.minimum((approach - allowed) / speed, 1)
    bias = np.where(is_wall[:, None], side * persistence[:, None], unit(drift) * 0.1) * urgency[:, None]
    onward = np.sqrt(np.maximum(speed**2 - allowed**2, 0))
    return towards * allowed[:, None] + unit(aside + bias) * onward[:, None]
