"""Friends walk abreast at one pace, and in file where there is no room (after Moussaid and others, 2010)."""

import numpy as np

from ..agents.visit_columns import Visit
from ..base.arrays import Floats, group_equal_rows
from ..base.vectors import xy_lengths
from ..world.world import World

_SIDE_GAP = 0.28  # metres between their bodies
_SPEED_LOST = 0.06  # for each companion
_CATCH_UP_GAIN, _MAX_CATCH_UP = 0.45, 0.4  # fractions of the pace: for each metre behind, and at most
_SIDE_GAIN, _MAX_SIDE = 0.6, 0.25  # the same, sideways
_WALKING_SPEED = 0.2  # m/s
_LOST_DISTANCE = 8.0  # metres from the group's centre


def keep_friends_together(world: World) -> None:
    """Adjusts the desired velocities of each friend group, so that its members walk side by side."""
    agents = world.agents
    rows = np.flatnonzero(agents.friend_group)
    rows = rows[xy_lengths(agents.desired_velocity[rows]) > _WALKING_SPEED]
    if agents.has_places:
        # Those in a queue go in file.
        rows = rows[agents.visit[rows] <= Visit.HEADING]
    if not len(rows):
        return
    friends_and_goals = np.column_stack([agents.friend_group[rows].view(np.int64), agents.goal[rows]])
    _, group = group_equal_rows(friends_and_goals)
    sizes = np.bincount(group)
    size = sizes[group]

    def mean(values: Floats) -> Floats:
        return np.bincount(group, values)[group] / size

    speed = xy_lengths(agents.desired_velocity[rows])
    x, y = agents.desired_velocity[rows].T / speed
    off_x, off_y, off_z = (values - mean(values) for values in agents.position[rows].T)
    mean_x, mean_y = mean(x), mean(y)
    ahead, left = off_x * mean_x + off_y * mean_y, off_y * mean_x - off_x * mean_y
    # Each keeps the side that it is on, so that no two have to cross.
    rank = np.empty(len(rows))
    rank[np.lexsort((left, group))] = np.arange(len(rows)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    slot_left = (rank - (size - 1) / 2) * (2 * mean(agents.properties["radius"][rows]) + _SIDE_GAP)

    # Round a corner, their routes part; in a crush, they are held back.
    agreement = np.interp(np.hypot(mean_x, mean_y), (0.9, 0.99), (0, 1))
    ease = np.interp(xy_lengths(agents.velocity[rows]) / speed, (0.3, 0.6), (0, 1))
    is_together = np.sqrt(off_x**2 + off_y**2 + 16 * off_z**2) < _LOST_DISTANCE
    pace = np.minimum(mean(speed), 1.5 * speed) * (1 - _SPEED_LOST * (size - 1))
    forward = pace * (1 - (_CATCH_UP_GAIN * ahead).clip(-_MAX_CATCH_UP, _MAX_CATCH_UP))
    aside = pace * (_SIDE_GAIN * (slot_left - left)).clip(-_MAX_SIDE, _MAX_SIDE) * agreement * ease
    desired = np.column_stack([x * forward - y * aside, y * forward + x * aside])
    agents.desired_velocity[rows[is_together]] = desired[is_together]
