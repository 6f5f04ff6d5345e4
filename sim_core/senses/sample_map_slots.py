"""Shares a sample map's points among those who ask, so that a crowd can form its picture."""

import numpy as np

from ..agents.bookkeeping import column_of
from ..base import random_numbers
from ..base.arrays import Floats, Ints
from ..base.columns import NONE
from ..base.vectors import lengths, unit
from ..language.call import Call
from ..spatial.radius_search import Nearby

_THERE = 0.15  # metres
_AHEAD = 1.5  # metres: the farthest that one looks for somebody to swap with
_WORTH_IT = 0.02  # square metres


def spots_of(call: Call, name: str) -> Floats:
    world, agents = call.world, call.agents
    points, noted = world.controls.sample_maps[name].points(call.time), agents.properties[column_of(name)]
    new = np.unique(call.rows[noted[call.rows] == 0])
    if len(new):
        free = np.setdiff1d(np.arange(len(points)), noted[noted > 0].astype(np.int64) - 1)[: len(new)]
        if len(free) < len(new):
            new = new[
                np.argsort(np.linalg.norm(agents.position[new] - points.mean(axis=0), axis=1))[: len(free)]
            ]
        noted[new] = free[_matched(agents.position[new], points[free])] + 1
    holders = np.unique(call.rows[noted[call.rows] > 0])
    lots = random_numbers.uniform(agents.key[holders], "spot", world.tick)
    noted[holders] = _swapped(agents.position[holders], noted[holders].astype(np.int64) - 1, points, lots) + 1
    own = noted[call.rows].astype(np.int64) - 1
    return np.where(own[:, None] == NONE, call.position, points[own])


def _matched(places: Floats, points: Floats) -> Ints:
    """A point for each place. Halving both alike, along X and Y in turn, keeps neighbours together."""
    orders = [np.arange(len(places)), np.arange(len(places))]
    starts, axis = np.zeros(len(places), np.int64), 0
    while len(places) and (sizes := np.bincount(starts)[starts]).max() > 1:
        orders = [
            order[np.lexsort((own[order, axis], starts))]
            for order, own in zip(orders, (places, points), strict=True)
        ]
        starts, axis = starts + sizes // 2 * (np.arange(len(starts)) - starts >= sizes // 2), 1 - axis
    return orders[1][np.argsort(orders[0])]


def _swapped(places: Floats, own: Ints, points: Floats, lots: Floats) -> Ints:
    """With someone ahead, if the squares of their ways then add up to less: who blocks another moves on."""
    ways = (points[own] - places) * [1, 1, 0]
    askers = np.flatnonzero(lengths(ways) > _THERE)
    if not len(askers):
        return own
    ahead = places[askers] + unit(ways[askers]) * (_AHEAD * lots[askers, None])
    others = Nearby(np.arange(len(places)), places).nearest(askers, ahead, np.full(len(askers), _AHEAD))
    askers, others = askers[others != NONE], others[others != NONE]
    gains = -2 * ((places[askers] - places[others]) * (points[own[askers]] - points[own[others]]))[:, :2].sum(
        axis=1
    )
    best = np.full(len(places), _WORTH_IT)
    # The lots settle ties, so that nobody is in two swaps.
    gains += 1e-9 * lots[askers]
    np.maximum.at(best, np.concatenate([askers, others]), np.tile(gains, 2))
    is_best = (gains == best[askers]) & (gains == best[others])
    askers, others, own = askers[is_best], others[is_best], own.copy()
    own[askers], own[others] = own[others], own[askers]
    return own
