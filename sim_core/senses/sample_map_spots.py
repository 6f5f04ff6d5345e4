"""Assigns a sample map's points to the agents that ask, so that a crowd can form its picture."""

import numpy as np

from ..base import random_numbers
from ..base.arrays import Floats, Ints
from ..base.columns import NONE
from ..base.vectors import unit, xy_lengths
from ..language.call import Call
from ..spatial.radius_search import RadiusSearch

_ARRIVED = 0.15  # metres: an agent this near its point looks for no swap
_LOOK_AHEAD = 1.5  # metres: the farthest that one looks for somebody to swap with
_MIN_GAIN = 0.02  # square metres that a swap must save


def assign_spots(call: Call, name: str) -> Floats:
    """Returns each caller's point of a sample map, or its own position if no point is left."""
    world, agents = call.world, call.agents
    points, stored = world.controls.sample_maps[name].points(call.time), agents.control_state[name]
    new = np.unique(call.rows[stored[call.rows] == 0])
    if len(new):
        free = np.setdiff1d(np.arange(len(points)), stored[stored > 0].astype(np.int64) - 1)[: len(new)]
        if len(free) < len(new):
            distances = np.linalg.norm(agents.position[new] - points.mean(axis=0), axis=1)
            new = new[np.argsort(distances)[: len(free)]]
        stored[new] = free[_match_points(agents.position[new], points[free])] + 1
    holders = np.unique(call.rows[stored[call.rows] > 0])
    draws = random_numbers.uniform(agents.key[holders], "spot", world.tick)
    assigned = stored[holders].astype(np.int64) - 1
    stored[holders] = _swap_points(agents.position[holders], assigned, points, draws) + 1
    chosen = stored[call.rows].astype(np.int64) - 1
    return np.where(chosen[:, None] == NONE, call.position, points[chosen])


def _match_points(positions: Floats, points: Floats) -> Ints:
    """Returns a point for each position. Halving both sets in X and Y in turn keeps neighbours together."""
    orders = [np.arange(len(positions)), np.arange(len(positions))]
    starts, axis = np.zeros(len(positions), np.int64), 0
    while len(positions) and (sizes := np.bincount(starts)[starts]).max() > 1:
        both = zip(orders, (positions, points), strict=True)
        orders = [order[np.lexsort((xyz[order, axis], starts))] for order, xyz in both]
        starts, axis = starts + sizes // 2 * (np.arange(len(starts)) - starts >= sizes // 2), 1 - axis
    return orders[1][np.argsort(orders[0])]


def _swap_points(positions: Floats, chosen: Ints, points: Floats, draws: Floats) -> Ints:
    """Returns the assignment after swapping points with agents ahead, so that whoever blocks moves on.

    Two swap if the squares of their distances then add up to less.
    """
    offsets = (points[chosen] - positions) * [1, 1, 0]
    seekers = np.flatnonzero(xy_lengths(offsets) > _ARRIVED)
    if not len(seekers):
        return chosen
    ahead = positions[seekers] + unit(offsets[seekers]) * (_LOOK_AHEAD * draws[seekers, None])
    search = RadiusSearch(np.arange(len(positions)), positions)
    others = search.nearest(seekers, ahead, np.full(len(seekers), _LOOK_AHEAD))
    seekers, others = seekers[others != NONE], others[others != NONE]
    products = (positions[seekers] - positions[others]) * (points[chosen[seekers]] - points[chosen[others]])
    gains = -2 * products[:, :2].sum(axis=1)
    best = np.full(len(positions), _MIN_GAIN)
    # The draws settle ties, so that nobody is in two swaps.
    gains += 1e-9 * draws[seekers]
    np.maximum.at(best, np.concatenate([seekers, others]), np.tile(gains, 2))
    is_best = (gains == best[seekers]) & (gains == best[others])
    seekers, others, chosen = seekers[is_best], others[is_best], chosen.copy()
    chosen[seekers], chosen[others] = chosen[others], chosen[seekers]
    return chosen
