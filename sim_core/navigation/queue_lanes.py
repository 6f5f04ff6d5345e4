"""Finds where a queue runs between barriers, so that routes keep out of a lane in which nobody can pass."""

import numpy as np

from ..base.arrays import Array, Bools, Floats, equal_runs
from ..base.plane_geometry import polygon_segments
from ..base.vectors import as_complex, from_complex, xy_lengths
from ..environment.geometry.wall_gaps import wall_gaps
from ..environment.geometry.walls import Walls
from ..environment.ground.terrain import Terrain
from ..environment.wall_set import WallSet
from ..scene.model import Scene
from .cost_areas import CostArea

STEP = 0.1  # metres between the points of a line
_WIDEST_LANE = 2.0  # metres
_PROBES = np.arange(0.15, _WIDEST_LANE, 0.15)  # metres to either side
_SHORTEST_LANE, _LONGEST_BEND = 1.0, 3.0  # metres
_LANE_COST = 12.0
_PIECE = 10  # points of a line in each straight piece of a costly area
_INSET = 8  # points at either end of a lane that cost as usual, so that routes past it meet no border
_HALF_WIDTH, _HALF_HEIGHT = 0.25, 1.0  # metres


def line_points(curve: Floats, terrain: Terrain | None) -> Floats:
    """Returns at least two points along a curve, `STEP` apart and on the ground, from its first on."""
    stations = np.concatenate([[0], np.cumsum(xy_lengths(np.diff(curve, axis=0)))])
    wanted = STEP * np.arange(max(int(stations[-1] / STEP + 1e-6), 1) + 1)
    points = np.column_stack([np.interp(wanted, stations, column) for column in curve.T])
    if terrain:
        floors = terrain.snap_to_floor(points)[0][:, 2]
        known = np.flatnonzero(~np.isnan(floors))
        if len(known):
            points[:, 2] = np.interp(np.arange(len(points)), known, floors[known])
    return points


def line_directions(points: Floats) -> Array:
    """Returns the direction (x + yi) from each point of a line to the next."""
    steps = np.diff(as_complex(points))
    return np.exp(1j * np.angle(np.append(steps, steps[-1])))


def are_in_lane(points: Floats, walls: Walls) -> Bools:
    """Returns which points of a line lie between two walls that leave too little room to walk beside it."""
    width = np.zeros(len(points))
    for side in (1j, -1j):
        offsets = side * line_directions(points)[:, None] * _PROBES
        probes = points[:, None] + np.stack([offsets.real, offsets.imag, 0 * offsets.real], axis=2)
        meets_wall = wall_gaps(walls, probes) < _PROBES[0] * 0.55
        width += np.where(meets_wall.any(axis=1), _PROBES[meets_wall.argmax(axis=1)], np.inf)
    in_lane = width < _WIDEST_LANE
    # At a bend of a zigzag, the probes run along the lane.
    for start, stop in equal_runs(in_lane)[1:-1]:
        in_lane[start:stop] |= (stop - start) * STEP < _LONGEST_BEND
    for start, stop in equal_runs(in_lane):
        in_lane[start:stop] &= (stop - start) * STEP > _SHORTEST_LANE
    return in_lane


def lane_cost_areas(scene: Scene, wall_set: WallSet) -> list[CostArea]:
    """Returns costly areas that cover the lanes of a scene's queues."""
    areas = []
    for place in scene.places if len(wall_set.still) else ():
        if place.curve is not None:
            points = line_points(place.curve, wall_set.terrain)
            in_lane = are_in_lane(points, wall_set.at(0.0, _PROBES[0]))
            lanes = (points[start:stop] for start, stop in equal_runs(in_lane) if in_lane[start])
            areas += [_strip(lane[_INSET:-_INSET]) for lane in lanes if len(lane) > 2 * _INSET + 1]
    return areas


def _strip(points: Floats) -> CostArea:
    """Returns a costly area along a lane. The graph widens it by a body on either side."""
    ends = as_complex(np.concatenate([points[:-1:_PIECE], points[-1:]]))
    aside = _HALF_WIDTH * 1j * np.exp(1j * np.angle(np.diff(ends)))
    pieces = np.column_stack([ends[:-1] - aside, ends[1:] - aside, ends[1:] + aside, ends[:-1] + aside])
    outline = np.concatenate([polygon_segments(from_complex(corners)) for corners in pieces])
    return CostArea(outline, points[:, 2].min() - _HALF_HEIGHT, points[:, 2].max() + _HALF_HEIGHT, _LANE_COST)
