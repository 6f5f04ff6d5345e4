"""Finds where an agent can stand to reach a spot, which may be on a table or behind a wall."""

import numpy as np

from ..base.arrays import Floats, Ints
from ..motion.ground_following import floor_heights
from ..motion.paths import path_lengths
from ..navigation.wall_probes import probe_walls
from ..world.world import World

STRETCH = 0.6  # metres beyond its usual reach that an agent can still manage
_RING = np.exp(2j * np.pi * np.arange(12) / 12)
_EXTRAS = np.repeat([0, STRETCH / 3, 2 * STRETCH / 3, 0.95 * STRETCH], len(_RING))
_STRAIN = 12.0  # metres that it would rather walk than stretch by one


def stand_points(world: World, rows: Ints, spots: Floats, reaches: Floats) -> Floats:
    """Returns the point that each agent walks to: below its spot if it can, else beside it, or NaN."""
    points = spots.copy()
    points[:, 2] = np.fmin(floor_heights(world, spots), spots[:, 2])
    is_raised = spots[:, 2] > points[:, 2] + 0.1
    is_raised |= points[:, 2] > world.agents.position[rows, 2] + 0.3
    hidden = np.flatnonzero(np.isinf(path_lengths(world, rows, points)) | (is_raised & world.has_geometry))
    if not len(hidden):
        return points
    offsets = (reaches[hidden, None] + _EXTRAS) * np.resize(_RING, len(_EXTRAS))
    around = (spots[hidden, None] + np.dstack([offsets.real, offsets.imag, 0 * offsets.real])).reshape(-1, 3)
    around[:, 2] = np.fmin(floor_heights(world, around), around[:, 2])
    walkers = np.repeat(rows[hidden], len(_EXTRAS))
    costs = path_lengths(world, walkers, around)
    for layer, part in world.rows_by_nav_layer(walkers):
        gaps = probe_walls(layer.walls, around[part], np.zeros((len(around[part]), 2)), 0.0)[:, 0]
        costs[part] += np.where(gaps < world.agents.properties["radius"][walkers[part]], np.inf, 0)
    costs = costs.reshape(len(hidden), -1) + _STRAIN * _EXTRAS
    points[hidden] = around.reshape(len(hidden), -1, 3)[np.arange(len(hidden)), costs.argmin(axis=1)]
    points[hidden[np.isinf(costs.min(axis=1))]] = np.nan
    return points
