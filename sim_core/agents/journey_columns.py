"""The columns of agents who may get on and off moving ground. `Agents` says what each holds."""

import enum

import numpy as np

from ..base.columns import NONE
from .agents import Agents


class Passage(enum.IntEnum):
    """How far an agent has got with its next gate."""

    WAITING = 0  # it walks up to it, waits or rides
    GOING = 1  # it is open, and there is room beyond
    CROSSING = 2


def add_journey_columns(agents: Agents) -> None:
    count = len(agents)
    agents.asked_destination, agents.destination, agents.gate_end = np.full((3, count), NONE)
    agents.asked_wish, agents.passage = np.zeros((count, 4)), np.zeros(count, np.int8)
    agents.gate_metres, agents.standing_spot = np.zeros(count), np.full((count, 3), np.nan)
