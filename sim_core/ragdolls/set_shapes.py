"""The parts of a set as triangles (n x 3 x 3) for bodies to hit."""

import dataclasses
import math

import numpy as np

from ..base import quaternions
from ..base.arrays import Floats
from ..base.values import Range
from ..base.vectors import rotate_z
from ..environment.geometry.footprint import ANKLE, HEADROOM
from ..environment.ground.terrain import build_terrain
from ..environment.seat_posts import floor_points, platform_rises, seat_heights, slot_headings
from ..environment.solids.shapes import obstacle_triangles, zone_triangles
from ..scene.model import Mesh, Obstacle, Scene
from ..scene.moving_ground import BALUSTRADE, Escalator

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


def seat_triangles(scene: Scene) -> Floats:
    """Returns a block for each seat, whose furniture need not be an obstacle. Those on decks are parked."""
    blocks = [NO_TRIANGLES]
    for place in (place for place in scene.places if place.kind == "seat"):
        terrain = build_terrain(scene)
        floors = floor_points(place, terrain)
        floors[:, 2] += platform_rises(place, floors, terrain)
        sizes = np.full((len(floors), 3), _SEAT_WIDTH)
        sizes[:, 2] = seat_heights(place, floors) - _CUSHION
        cube = (zone_triangles("box") + quaternions.UP / 2).reshape(-1, 3)
        headings = np.repeat(slot_headings(scene, place), len(cube))
        turned = rotate_z((cube * sizes[:, None]).reshape(-1, 3), headings)
        blocks.append((turned + np.repeat(floors, len(cube), axis=0)).reshape(-1, 3, 3))
    return np.concatenate(blocks)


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
