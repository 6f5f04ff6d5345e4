"""Finds where to stand near a place without being in anyone's way."""

import numpy as np

from ..agents.visit_columns import Visit
from ..base import random_numbers
from ..base.arrays import Floats, Ints, as_kernel_array
from ..base.columns import NONE
from ..base.vectors import forward_of, xy_lengths
from ..navigation.wall_probes import probe_walls
from ..spatial.radius_search import RadiusSearch
from ..world.world import World

_TRIES = 32
_GOLDEN_ANGLE = np.pi * (3 - np.sqrt(5))
# The metres that are wanted from a wall, from the way in to any place, and from others who stand.
_FROM_WALLS, _FROM_GATES, _FROM_OTHERS = 0.6, 1.8, 1.15
_SHORTFALL = 20.0  # metres of walking that are worth one metre of any of those
_PIECES = 4  # in which the line to a point is checked for walls


def standing_points(world: World, rows: Ints, centers: Floats, metres: tuple[float, float]) -> Floats:
    """Returns a free point for each agent, in sight of its centre and so many metres from that, if it can."""
    agents, count = world.agents, len(rows)
    numbers, turns = np.arange(_TRIES), random_numbers.uniform(agents.key[rows], "aside", world.tick)
    radii = np.tile(np.interp(numbers, (0, 4, _TRIES), (metres[0] / 2, metres[0], metres[1])), count)
    offsets = radii[:, None] * forward_of((2 * np.pi * turns[:, None] + _GOLDEN_ANGLE * numbers).ravel())
    starts, owners = np.repeat(centers, _TRIES, axis=0), np.repeat(rows, _TRIES)
    points, costs = starts.copy(), (metres[0] - radii).clip(0) * _SHORTFALL / 4
    for layer, part in world.rows_by_nav_layer(owners):
        step = offsets[part, :2] / _PIECES
        for _ in range(_PIECES):
            gaps, _, crossed = probe_walls(
                layer.walls, as_kernel_array(points[part]), as_kernel_array(step), 0.0
            ).T
            costs[part] += np.where(crossed > 0, np.inf, 0)
            if world.terrain:
                points[part, 2] = world.terrain.heights_after(points[part], step)
            points[part, :2] += step
        costs[part] += _SHORTFALL * 2 * (_FROM_WALLS - gaps).clip(0)
    costs += xy_lengths(points - agents.position[owners]) + radii / 2
    costs += _SHORTFALL * _shortfalls(world.places.mark_search, world.places.mark, points, _FROM_GATES)
    is_bound = (agents.visit == Visit.WAITING) | (agents.aside_until > world.time)
    is_bound &= (agents.place == NONE) | world.places.has_slots[agents.place]
    is_other = is_bound | agents.standing
    is_other[rows] = False
    taken = np.where(is_bound[:, None], agents.visit_point, agents.position)[is_other]
    taken = taken[
        ((taken > points.min(axis=0) - _FROM_OTHERS) & (taken < points.max(axis=0) + _FROM_OTHERS)).all(
            axis=1
        )
    ]
    if len(taken):
        costs += _SHORTFALL * _shortfalls(
            RadiusSearch(np.arange(len(taken)), taken), taken, points, _FROM_OTHERS
        )
    chosen = agents.position[rows]
    for entry in np.argsort(agents.key[rows]).tolist():
        best = entry * _TRIES + int(costs[entry * _TRIES : (entry + 1) * _TRIES].argmin())
        if np.isfinite(costs[best]):
            chosen[entry] = points[best]
            costs += _SHORTFALL * (_FROM_OTHERS - xy_lengths(points - points[best])).clip(0)
    return chosen


def _shortfalls(search: RadiusSearch, members: Floats, points: Floats, wanted: float) -> Floats:
    """Returns by how many metres each point is nearer than `wanted` to a member."""
    nearest = search.nearest(np.full(len(points), NONE), points, np.full(len(points), wanted))
    return np.where(nearest == NONE, 0, wanted - xy_lengths(members[nearest] - points))
