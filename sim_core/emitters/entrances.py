"""Where the agents of an emitter come back in, if they come back by the exits instead of at their start."""

import numpy as np

from ..base import random_numbers
from ..base.arrays import Floats, RandomKeys
from ..base.plane_geometry import polygon_segments, winding_numbers
from ..environment.geometry.tracks import move_by_track
from ..environment.wall_set import WallSet
from ..scene.model import Circle, Emitter, Scene, Target
from .clearance import enclosing_solids

_TRIES = 200  # points in the box round each exit
_LEAST_RADIUS = 0.5  # metres


def exits_of(scene: Scene, emitter: Emitter) -> list[int]:
    """Returns the targets by which an emitter's agents may leave: its goals that are exits, or else all.

    Those who come back by the exits keep to those that respawn.
    """
    exits = {index: target for index, target in enumerate(scene.targets) if target.arrival != "rest"}
    goals = [index for index, target in exits.items() if target.name in emitter.goals]
    ways_back = [index for index, target in exits.items() if target.arrival == "respawn"]
    return goals or (ways_back if emitter.come_back_by_exits else []) or list(exits)


class Entrances:
    """Points within an emitter's respawning exits, at which a body fits."""

    def __init__(self, scene: Scene, emitter: Emitter, wall_set: WallSet, radius: float) -> None:
        exits = (scene.targets[index] for index in exits_of(scene, emitter))
        found = ((each, _free_points(each, wall_set, radius)) for each in exits if each.arrival == "respawn")
        self._scene, self._terrain = scene, wall_set.terrain
        self._doors = [(target, points) for target, points in found if len(points)]

    def __len__(self) -> int:
        return len(self._doors)

    def positions(self, groups: RandomKeys, keys: RandomKeys, time: float) -> Floats:
        """Returns a point for each key. Those of one group share an exit. Each tries another every second."""
        doors = (random_numbers.uniform(groups, "entrance") * len(self)).astype(int)
        shares, positions = random_numbers.uniform(keys, "entrance", int(time // 1)), np.empty((len(keys), 3))
        for door in np.unique(doors).tolist():
            target, points = self._doors[door]
            chosen = points[(shares[doors == door] * len(points)).astype(int)]
            positions[doors == door] = move_by_track(self._scene, target.track, time, chosen)
        return self._terrain.snap_to_floor(positions)[0] if self._terrain else positions


def _free_points(target: Target, wall_set: WallSet, radius: float) -> Floats:
    """Returns random points of a target that are on the ground and clear of the set."""
    shape, keys = target.shape, random_numbers.numbered_keys(0, np.arange(_TRIES))
    draws = np.column_stack([random_numbers.uniform(keys, axis) for axis in range(2)])
    if isinstance(shape, Circle):
        offsets = 2 * draws - 1
        points = shape.center + max(shape.radius, _LEAST_RADIUS) * offsets[np.hypot(*offsets.T) < 1]
    else:
        points = shape.points.min(axis=0) + draws * np.ptp(shape.points, axis=0)
        points = points[winding_numbers(polygon_segments(shape.points), points) > 0.5]
    points = np.column_stack([points, np.full(len(points), target.entity.position[2])])
    if wall_set.terrain:
        points = wall_set.terrain.snap_to_floor(points, over_cracks=False)[0]
        points = points[np.isfinite(points[:, 2])]
    is_free = np.ones(len(points), bool)
    for _, width, rows in enclosing_solids(points, wall_set, wall_set.at(0.0, radius + 1), radius):
        # An obstacle round the whole exit is a room.
        if len(rows) < len(points) or not width:
            is_free[rows] = False
    return points[is_free]
