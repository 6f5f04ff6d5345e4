"""Who stands on an escalator and who walks, and how much room each takes up on it."""

import numpy as np

from ...base import random_numbers
from ...base.arrays import Bools, Floats, Ints
from ...scene.moving_ground import Escalator
from ...world.world import World

_SHOULDERS = 0.8  # of its radius: what a body takes up to either side, with its arms close


def are_standers(world: World, escalator: Escalator, rows: Ints) -> Bools:
    """Returns who stands, on any escalator with this share of standers. Friends do alike."""
    agents = world.agents
    keys = np.where(agents.friend_group[rows] == 0, agents.key[rows], agents.friend_group[rows])
    return random_numbers.uniform(keys, "escalator") < escalator.standing


def own_sides(world: World, escalator: Escalator, rows: Ints) -> Floats:
    """Returns how far to the left of the middle each of these agents rides."""
    room = np.minimum(
        escalator.width / 4, escalator.width / 2 - _SHOULDERS * world.agents.properties["radius"][rows]
    )
    is_left = are_standers(world, escalator, rows) == (world.scene.keep_to == "left")
    return np.where(is_left, 1, -1) * room.clip(0)


def metres_outside(escalator: Escalator, left: Floats, sides: Floats, radius: Floats) -> Floats:
    """Returns how far each body must move inwards to pass between the balustrades."""
    return np.asarray((np.abs(left) - np.maximum(escalator.width / 2 - radius, np.abs(sides))).clip(0))


def swept_bands(left: Floats, sides: Floats, radius: Floats) -> Floats:
    """Returns the least and the most metres to the left (n x 2) that bodies cover on their way aside."""
    half = _SHOULDERS * radius
    return np.column_stack([np.minimum(left, sides) - half, np.maximum(left, sides) + half])


def bands_overlap(first: Floats, second: Floats) -> Bools:
    return (first[..., 0] < second[..., 1]) & (second[..., 0] < first[..., 1])
