"""Divides an emitter's agents into groups of friends, and starts those side by side."""

import math

import numpy as np

from ..base import random_numbers
from ..base.arrays import Floats, Ints, repeat_indices
from ..base.plane_geometry import polygon_segments, winding_numbers, xy_of
from ..base.vectors import forward_of
from ..environment.solids.queries import FreeSpace
from ..scene.model import Emitter, Polygon
from ..spatial.spacing import select_spaced
from .clearance import clear_of_walls
from .spawn_area import SpawnArea

_COMPANION_DISTANCE = 3.3  # radii from the first of its friend group
_COMPANION_TRIES = 24
_SHARE_OF_THREES = 0.3  # of the friend groups; the rest are twos


def friend_group_leaders(emitter: Emitter, key: int) -> Ints:
    """Returns the birth number of the first in each agent's friend group. A higher count only adds more."""
    # A friend group is agents with consecutive birth numbers.
    if not emitter.friends:
        return np.arange(emitter.count)
    groups = emitter.friends / (2 + _SHARE_OF_THREES)
    share = groups / (groups + 1 - emitter.friends)
    draws = random_numbers.uniform(random_numbers.numbered_keys(key, np.arange(emitter.count)), "party")
    sizes = 1 + (draws < share) + (draws < share * _SHARE_OF_THREES)
    rank_in_group = repeat_indices(sizes)[1][: emitter.count]
    return np.arange(emitter.count) - rank_in_group


def seat_friends(area: SpawnArea, positions: Floats, placed: Ints, leaders: Ints, occupied: Floats) -> None:
    """Moves each companion among the rows `placed` beside the first of its group, where there is room."""
    if isinstance(area.surroundings, FreeSpace):
        return
    emitter, radius, terrain = area.emitter, area.radius, area.surroundings.terrain
    walls = area.surroundings.at(area.time, radius + 1)
    rows = placed[(leaders[placed] != placed) & np.isin(leaders[placed], placed)]
    for attempt in range(_COMPANION_TRIES if len(rows) else 0):
        turn = math.tau * area.uniform(rows, "seat", attempt)
        starts = positions[leaders[rows]]
        distance = max(_COMPANION_DISTANCE * area.body_sizes.equivalent_radius, 1.01 * emitter.spacing)
        offsets = distance * forward_of(turn)
        seats = starts + offsets
        if terrain:
            seats[:, 2] = terrain.heights_after(starts, offsets[:, :2])
        fits = clear_of_walls(walls, seats, radius)
        fits &= clear_of_walls(walls, (starts + seats) / 2, radius)
        if isinstance(emitter.shape, Polygon):
            fits &= winding_numbers(polygon_segments(emitter.shape.points), xy_of(seats)) > 0.5
        seated = np.flatnonzero(fits)
        others = np.concatenate([occupied, positions[placed]])
        seated = seated[select_spaced(seats[seated], others, area.spacing, len(seated) + 1)]
        positions[rows[seated]] = seats[seated]
        rows = np.delete(rows, seated)
