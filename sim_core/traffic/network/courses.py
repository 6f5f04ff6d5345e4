"""Prepares lanes for driving: one way each, with round corners, on the ground, and a point every metre."""

import math
from typing import NamedTuple

import numpy as np

from ...base.arrays import Array, Floats, hann_filter
from ...base.vectors import as_complex, from_complex, xy_lengths
from ...environment.ground.terrain import Terrain
from ...scene.traffic import Lane

TURNING_RADIUS = 5.5  # metres, at a sharp corner
_TIGHTEST_RADIUS = 4.0  # metres: a tighter bend is eased
_EASINGS = 10
_FINE_STEP = 0.25  # metres
_CORNER_CUT, _LONGEST_ROUNDING = 0.4, 15.0  # metres by which a gentle corner is missed; and on either side
_CLOSING_GAP, _SHORTEST_LOOP = 2.0, 15.0  # metres
_SMALL_LOOP = 45.0  # metres: easing would shrink a shorter one
_NEAR_GROUND = 2.5  # metres: a lane that is never farther from the ground is meant to lie on it
_FARTHEST_GROUND = 1000.0  # metres; moving ground is parked higher up
_ON_GROUND, _OFF_GROUND = 0.4, 1.5  # metres, for any other lane


class Course(NamedTuple):
    """One way of a lane. A station is the index of one of its points, and so nearly its metres."""

    lane: int
    points: Floats  # n x 3. A closed one does not repeat its first
    directions: Array  # complex, of length 1
    is_closed: bool

    @property
    def last(self) -> int:
        return len(self.points) - 1


def courses_of(lanes: tuple[Lane, ...], drive_on: str, terrain: Terrain | None) -> list[Course]:
    courses = []
    for index, lane in enumerate(lanes):
        aside = lane.width / 2 * (lane.direction == "both")
        line, is_closed = _centre_line(lane.points, aside)
        ways = {"forward": [line], "backward": [line[::-1]], "both": [line, line[::-1]]}[lane.direction]
        for way in ways:
            offsets = _directions(way[: len(way) - is_closed], is_closed) * (
                1j if drive_on == "left" else -1j
            )
            shifted = way.copy()
            shifted[:, :2] += aside * from_complex(np.resize(offsets, len(way)))
            points = resampled(shifted, 1.0, least=4)[: -1 if is_closed else None]
            if terrain:
                points[:, 2] = _smoothed(_heights(points, terrain), 2, is_closed)
            courses.append(Course(index, points, _directions(points, is_closed), is_closed))
    return courses


def resampled(points: Floats, step: float, least: int = 2) -> Floats:
    """Returns evenly spaced points along a line, about `step` apart as seen from above, with both ends."""
    metres = np.append(0, np.cumsum(xy_lengths(np.diff(points, axis=0))))
    wanted = np.linspace(0, metres[-1], max(round(metres[-1] / step), least) + 1)
    return np.column_stack([np.interp(wanted, metres, axis) for axis in points.T])


def bezier_points(controls: Array, count: int) -> Array:
    """Returns so many points along cubic curves, whose four control points lie along the second last axis."""
    t = np.linspace(0, 1, count)[:, None]
    return np.hstack([(1 - t) ** 3, 3 * t * (1 - t) ** 2, 3 * t**2 * (1 - t), t**3]) @ controls


def handle_share(angles: Floats | float) -> Floats:
    """Returns how far towards a corner the handles reach, for a curve that rounds it in a circular arc."""
    return 2 / 3 * (1 - np.tan(np.asarray(angles) / 4) ** 2)


def _centre_line(points: Floats, aside: float) -> tuple[Floats, bool]:
    """Returns a lane's curve without sharp corners, and whether it ends where it starts."""
    points = points[np.append(True, xy_lengths(np.diff(points, axis=0)) > 1e-6)]
    length = xy_lengths(np.diff(points, axis=0)).sum()
    is_closed = bool(
        length > _SHORTEST_LOOP and len(points) > 3 and math.dist(points[0], points[-1]) < _CLOSING_GAP
    )
    if is_closed:
        # The seam is moved to the middle of an edge, where there is no corner to round.
        seam = (points[0] + points[1]) / 2
        points = np.vstack([seam, points[1:-1], points[0], seam])
    line = resampled(_with_round_corners(points, TURNING_RADIUS + aside), _FINE_STEP, least=16)
    line = _smoothed_line(line, 6, is_closed)
    for _ in range(0 if is_closed and length < _SMALL_LOOP else _EASINGS):
        steps = np.diff(as_complex(line))
        bends = np.abs(np.angle(steps[1:] * steps[:-1].conj())) / _FINE_STEP
        is_tight = np.pad(bends > 1 / (_TIGHTEST_RADIUS + aside), 1)
        if not is_tight.any():
            break
        shares = np.minimum(4 * _smoothed(is_tight.astype(float), 16, is_closed), 1).clip(0)
        line = line + shares[:, None] * (_smoothed_line(line, 14, is_closed) - line)
        line = resampled(line, _FINE_STEP, least=16)
    return line, is_closed


def _with_round_corners(points: Floats, radius: float) -> Floats:
    if len(points) < 3:
        return points
    edges = np.diff(points, axis=0)
    lengths, flat = xy_lengths(edges), as_complex(edges)
    angles = np.abs(np.angle(flat[1:] * flat[:-1].conj())).clip(1e-6, 3)
    room = lengths / 2
    room[[0, -1]] *= 2
    wanted = np.maximum(radius * np.tan(angles / 2), _CORNER_CUT / np.tan(angles / 4))
    reach = np.minimum(np.minimum(wanted, _LONGEST_ROUNDING), np.minimum(room[1:], room[:-1]))
    before, after = -edges[:-1] * (reach / lengths[:-1])[:, None], edges[1:] * (reach / lengths[1:])[:, None]
    rest = 1 - handle_share(angles)[:, None]
    controls = points[1:-1, None] + np.stack([before, before * rest, after * rest, after], axis=1)
    return np.vstack([points[0], bezier_points(controls, 17).reshape(-1, 3), points[-1]])


def _smoothed(values: Floats, radius: int, is_closed: bool) -> Floats:
    """Returns smoothed values. The ends of an open line stay where they are."""
    if is_closed:
        return hann_filter(np.pad(values, radius, "wrap"), radius)
    return hann_filter(np.pad(values, radius, "reflect", reflect_type="odd"), radius)


def _smoothed_line(line: Floats, radius: int, is_closed: bool) -> Floats:
    smooth = np.column_stack([_smoothed(axis, radius, is_closed) for axis in line[: len(line) - is_closed].T])
    return np.vstack([smooth, smooth[0]]) if is_closed else smooth


def _directions(points: Floats, is_closed: bool) -> Array:
    flat = as_complex(points)
    chords = np.roll(flat, -1) - np.roll(flat, 1) if is_closed else np.gradient(flat, edge_order=2)
    return np.exp(1j * np.angle(chords))


def _heights(points: Floats, terrain: Terrain) -> Floats:
    """Returns the ground's heights, but the lane's own where it is drawn as a bridge or a tunnel."""
    own = points[:, 2]
    rise = terrain.snap_to_floor(points)[0][:, 2] - own
    known = np.flatnonzero(np.abs(rise) < _FARTHEST_GROUND)
    if not len(known):
        return own
    rise = np.interp(np.arange(len(own)), known, rise[known])
    is_drawn_flat = np.ptp(own) < 0.01 and rise.max() > -_OFF_GROUND
    if is_drawn_flat or np.abs(rise).max() < _NEAR_GROUND:
        return own + rise
    return own + rise * np.interp(np.abs(rise), (_ON_GROUND, _OFF_GROUND), (1, 0))
