"""The parts of a set as triangles (n x 3 x 3) for bodies to hit."""

import dataclasses
import math
from typing import NamedTuple

import numpy as np

from ..base import quaternions
from ..base.arrays import Floats, as_kernel_array
from ..base.plane_geometry import polygon_segments, winding_numbers
from ..base.values import Range
from ..base.vectors import rotate_z, xy_lengths
from ..environment.geometry.footprint import ANKLE, HEADROOM
from ..environment.ground.terrain import build_terrain
from ..environment.seat_posts import floor_points, platform_rises, seat_heights, slot_headings
from ..environment.solids.shapes import obstacle_triangles, zone_triangles
from ..scene.model import Circle, Mesh, Obstacle, Polygon, Scene
from ..scene.moving_ground import BALUSTRADE, PARKING_HEIGHT, Escalator

NO_TRIANGLES = np.zeros((0, 3, 3))
_SEAT_WIDTH, _CUSHION = 0.34, 0.03  # metres
_TRUSS, _SKIRT, _RAIL, _PANE, _PLATE = 0.85, 0.14, 0.95, 0.03, 0.004  # metres


def with_area(triangles: Floats) -> Floats:
    """Returns the triangles that are more than a line."""
    normals = np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0])
    return triangles[quaternions.norm(normals) > 1e-9]


def solid_triangles(obstacle: Obstacle, endless: Range) -> Floats:
    """Returns an obstacle's faces. One that is on every storey reaches over the `endless` heights."""
    triangles = obstacle_triangles(dataclasses.replace(obstacle, heights=obstacle.heights or endless))
    if isinstance(obstacle.shape, Mesh) and len(triangles) and np.ptp(triangles[..., 2]) <= 2 * ANKLE:
        # Loose edges that are drawn on the floor stand for walls.
        edges = triangles[obstacle.shape.triangles[:, 1] == obstacle.shape.triangles[:, 2], :2]
        triangles = np.concatenate(
            [triangles, _sheets(np.stack([edges, edges + HEADROOM * quaternions.UP], 1))]
        )
    return with_area(triangles)


class Seats(NamedTuple):
    """Those on decks are parked."""

    floors: Floats  # the point below each
    heights: Floats  # of what bears a body there
    headings: Floats


def seats_of(scene: Scene) -> Seats:
    seats = [Seats(np.zeros((0, 3)), np.zeros(0), np.zeros(0))]
    for place in (place for place in scene.places if place.kind == "seat"):
        terrain = build_terrain(scene)
        floors = floor_points(place, terrain)
        floors[:, 2] += platform_rises(place, floors, terrain)
        seats.append(Seats(floors, seat_heights(place, floors) - _CUSHION, slot_headings(scene, place)))
    return Seats._make(map(np.concatenate, zip(*seats, strict=True)))


def seat_triangles(seats: Seats) -> Floats:
    """Returns a block for each seat, whose furniture need not be an obstacle."""
    cube = (zone_triangles("box") + quaternions.UP / 2).reshape(-1, 3)
    sizes = np.column_stack([np.full((len(seats.heights), 2), _SEAT_WIDTH), seats.heights])
    turned = rotate_z((cube * sizes[:, None]).reshape(-1, 3), np.repeat(seats.headings, len(cube)))
    return (turned + np.repeat(seats.floors, len(cube), axis=0)).reshape(-1, 3, 3)


def as_furniture(obstacle: Obstacle, seats: Seats) -> Obstacle:
    """Returns an obstacle that is only the outline of some seats as no higher than they are."""
    shape, floors = obstacle.shape, seats.floors
    if not len(floors) or not isinstance(shape, Circle | Polygon):
        return obstacle
    if isinstance(shape, Circle):
        rows = np.flatnonzero(xy_lengths(floors[:, :2] - shape.center) < shape.radius)
    else:
        low, high = shape.points.min(axis=0), shape.points.max(axis=0)
        rows = np.flatnonzero(((floors[:, :2] >= low) & (floors[:, :2] <= high)).all(axis=1))
        turns = winding_numbers(polygon_segments(shape.points), as_kernel_array(floors[rows, :2]))
        rows = rows[np.abs(turns) > 0.5]
    bottoms = floors[rows, 2] - PARKING_HEIGHT * np.round(floors[rows, 2] / PARKING_HEIGHT) * bool(
        obstacle.track
    )
    tops, span = bottoms + seats.heights[rows], obstacle.heights or Range(-math.inf, math.inf)
    if not (is_within := (span.min < tops) & (tops < span.max)).any():
        return obstacle
    return dataclasses.replace(obstacle, heights=Range(bottoms[is_within].min(), tops[is_within].min()))


def escalator_triangles(escalator: Escalator) -> Floats:
    """Returns all of an escalator that stands still: its truss, its balustrades and its plates."""
    half, length = escalator.width / 2, escalator.length
    pane, outer = half + BALUSTRADE / 2, half + BALUSTRADE
    side = [(half, -0.3), (half, _SKIRT), (pane - _PANE, _SKIRT), (pane - _PANE, _RAIL)]
    side += [(pane + _PANE, _RAIL), (pane + _PANE, _SKIRT), (outer, _SKIRT), (outer, -_TRUSS)]
    section = side + [(-left, up) for left, up in side[::-1]]

    def swept(stations: Floats, profile: list[tuple[float, float]]) -> Floats:
        lines = [escalator.points(stations, left) + up * quaternions.UP for left, up in profile]
        return _sheets(np.array(lines)[None])

    plate = [(-half, _PLATE), (half, _PLATE)]
    ends = (0, escalator.plate), (length - escalator.plate, length)
    frame = swept(np.linspace(0, length, math.ceil(length / 0.5) + 1), section)
    return np.concatenate([frame, *(swept(np.array(each), plate) for each in ends)])


def _sheets(grids: Floats) -> Floats:
    """Returns the triangles between the points of some grids (n x rows x columns x 3)."""
    a, b, c, d = grids[:, :-1, :-1], grids[:, :-1, 1:], grids[:, 1:, 1:], grids[:, 1:, :-1]
    return np.concatenate([np.stack(each, axis=-2).reshape(-1, 3, 3) for each in ((a, b, c), (a, c, d))])
