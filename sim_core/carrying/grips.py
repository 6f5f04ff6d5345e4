"""Chooses how each item is held, and says about where it then is. The animation finds the real hands."""

import functools

import numpy as np

from ..agents.heights import STAND_IN_HEIGHT
from ..agents.item_columns import Grip
from ..base.arrays import Floats, Ints
from ..base.columns import property_column
from ..base.values import Type
from ..riding.carriers import rows_of
from ..world.world import World

# All these are shares of the carrier's height.
_WIDEST_FOR_ONE_HAND, _SMALL, _HANGS_FROM = 0.13, 0.14, 0.4
_HIGHEST_HOLD, _CHEST_ROOM = 0.1, 0.085  # from a box's bottom to the hands, and from those to the chest
_HAND_POINTS = np.array([[0, 0, 0], [0.02, -0.13, 0.45], [0.17, 0, 0.6], [0, 0, 0.72]])  # by `Grip`
_POLE = 3.0  # times as tall as it is wide


class Holds:
    """Some carriers, each with the item in its column `item`. Lengths are in metres."""

    def __init__(self, world: World, rows: Ints) -> None:
        agents = world.agents
        self._world, self.rows, self.items = world, rows, rows_of(world, agents.item[rows])
        self.height, _, self._front, _ = _measures(world, rows, STAND_IN_HEIGHT).T
        self.item_height, self.item_width, _, self._item_back = _measures(world, self.items, 0.0).T

    def chosen_grips(self) -> Ints:
        """Returns the grip that suits each pair, unless the item's `hands` says otherwise."""
        agents, characters = self._world.agents, self._world.scene.characters.values()
        is_long = np.array([*(bool(each.body and each.body.is_long) for each in characters), False])
        is_bulky = self.item_width > np.maximum(_WIDEST_FOR_ONE_HAND * self.height, self.item_height / _POLE)
        grips = np.where(is_bulky, Grip.BOTH_HANDS, Grip.ONE_HAND)
        if "hands" in agents.properties:
            asked = np.rint(agents.properties["hands"][self.items]).astype(np.int64)
            grips = np.where((asked == Grip.ONE_HAND) | (asked == Grip.BOTH_HANDS), asked, grips)
        return np.where(is_long[agents.character[self.rows]], Grip.JAWS, grips)

    @functools.cached_property
    def grip_points(self) -> Floats:
        """From each item's position to where it is held, in its carrier's axes."""
        grip, points = self._world.agents.grip[self.rows], np.zeros((len(self.rows), 3))
        points[:, 2] = self.item_height / 2
        # A bag hangs from its top, and a box lies in the hands, clear of the chest.
        hangs = (grip == Grip.ONE_HAND) & (self.item_height > _SMALL * self.height)
        points[hangs, 2] = np.minimum(self.item_height, _HANGS_FROM * self.height)[hangs]
        is_box = grip == Grip.BOTH_HANDS
        points[is_box, 0] = -(self._item_back - _CHEST_ROOM * self.height).clip(0)[is_box]
        points[is_box, 2] = np.minimum(points[:, 2], _HIGHEST_HOLD * self.height)[is_box]
        return points

    def held_offsets(self) -> Floats:
        """Returns each item's position in its carrier's frame, while it is simply carried."""
        agents = self._world.agents
        grip = agents.grip[self.rows]
        hands, in_jaws = _HAND_POINTS[grip] * self.height[:, None], grip == Grip.JAWS
        hands[:, 1] -= (grip == Grip.ONE_HAND) * self.item_width / 2
        hands[:, 0] += in_jaws * 0.85 * self._front
        if (mouths := agents.properties.get(property_column("mouth", Type.VECTOR))) is not None:
            has_own = mouths[self.rows].any(axis=1)
            hands[has_own] = mouths[self.rows[has_own]]
        offsets = hands - self.grip_points
        offsets[:, 2] = offsets[:, 2].clip(0)
        return offsets

    def reaches(self) -> Floats:
        """Returns how far from an item's position each carrier stands to take it or to put it down."""
        is_long = self._world.agents.grip[self.rows] == Grip.JAWS
        return np.where(is_long, 0.85 * self._front, 0.21 * self.height) - self.grip_points[:, 0]


def _measures(world: World, rows: Ints, usual_height: float) -> Floats:
    """Returns rows of height, width, front and back. What a character lacks comes from the radius."""
    table = [
        (each.height or np.nan, *(each.body or [np.nan] * 3)) for each in world.scene.characters.values()
    ]
    measures = np.array([*table, [np.nan] * 4])[world.agents.character[rows]] * world.agents.size[rows, None]
    usual = np.outer(world.agents.properties["radius"][rows], [2, 2, 1, 1])
    if usual_height:
        usual[:, 0] = usual_height * world.agents.size[rows]
    return np.where(np.isnan(measures), usual, measures)
