"""Where places lie on the floor, and the posts that make each seat an obstacle, with or without furniture."""

import numpy as np

from ..base.arrays import Floats
from ..base.vectors import forward_of
from ..scene.model import Scene
from ..scene.places import Place
from .geometry.walls import NO_SEGMENTS
from .ground.terrain import Terrain

_RADIUS = 0.18  # metres
_HALF_HEIGHT = 0.9  # metres above and below a seat's floor within which it stops walkers
_IN_FRONT, _SEAT_TOP = 0.6, 0.25  # metres ahead of a slot, and the least by which a seat's top is higher


def floor_points(place: Place, terrain: Terrain | None) -> Floats:
    """Returns a place's points on their nearest floor. One with no ground below it keeps its height."""
    points = place.points.copy()
    if terrain and len(points):
        heights = terrain.snap_to_floor(points)[0][:, 2]
        if place.kind == "seat" and place.headings is not None:
            # A seat that is part of the ground has no floor below it but its own top.
            ahead = terrain.snap_to_floor(points + _IN_FRONT * forward_of(place.headings))[0][:, 2]
            is_nearer = np.abs(ahead - points[:, 2]) + _SEAT_TOP < np.abs(heights - points[:, 2])
            heights = np.where(is_nearer | np.isnan(heights), ahead, heights)
        points[:, 2] = np.where(np.isnan(heights), points[:, 2], heights)
    return points


def seat_posts(scene: Scene, terrain: Terrain | None) -> Floats:
    """Returns a wall segment for each seat: a round post at its slot."""
    seats = [floor_points(place, terrain) for place in scene.places if place.kind == "seat"]
    if not seats:
        return NO_SEGMENTS
    x, y, z = np.concatenate(seats).T
    reach = _HALF_HEIGHT if terrain or np.ptp(z) > _HALF_HEIGHT else np.inf
    return np.column_stack([x, y, x, y, np.full(len(x), _RADIUS), z - reach, z + reach])
