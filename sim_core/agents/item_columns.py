"""The columns of agents who may carry items or be carried, and the stages of handling an item."""

from enum import IntEnum

import numpy as np

from ..base.columns import NONE
from .agents import Agents


class Handling(IntEnum):
    """What an agent is doing with an item. From `LIFTING` on, it stands and reaches."""

    FREE = 0
    HOLDING = 1
    FETCHING = 2  # it walks to the item
    DELIVERING = 3  # it walks to where it will put it down
    MEETING = 4  # it walks to whom it will give it
    AWAITING = 5  # it waits for the one who will
    LIFTING = 6
    LOWERING = 7
    GIVING = 8
    TAKING = 9


class Grip(IntEnum):
    """How an item is held. Recordings store these numbers."""

    ONE_HAND = 1
    BOTH_HANDS = 2
    JAWS = 3


def add_item_columns(agents: Agents) -> None:
    """Gives newly made agents the columns of carriers and of items, blank."""
    count = len(agents)
    agents.item, agents.partner, agents.delivered_to = np.full((3, count), NONE)
    agents.handling, agents.grip = np.zeros((2, count), np.int64)
    agents.handling_since, agents.handling_seconds = np.zeros((2, count))
    agents.destination_point, agents.item_spot = np.zeros((2, count, 3))
    agents.item_turn, agents.falls_to = np.zeros(count), np.full(count, np.nan)
    agents.stand_point, agents.planned_for = np.full((2, count, 3), np.nan)
    agents.stoops = np.zeros(count, bool)
