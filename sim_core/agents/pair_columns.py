"""The columns of agents who act in pairs. The package `pairing` says how they change."""

from enum import IntEnum

import numpy as np

from ..base.columns import NONE
from .agents import Agents


class Role(IntEnum):
    """An agent's part in a paired action. The first two also serve as orders."""

    FREE = 0
    STRIKING = 1
    SHAKING = 2
    TARGET = 3
    BLOCKING = 4
    REELING = 5


# The columns of `pair_ticks`: when the action began, when the agent is in place, the contact, and the end.
BEGAN, ARRIVES, LANDS, ENDS = range(4)
KNOTS = 4  # of a clip's timing
NEVER = 2**40  # a tick


def add_pair_columns(agents: Agents) -> None:
    """Gives newly made agents the columns of paired actions, blank."""
    count = len(agents)
    agents.pair_order, agents.pair_role, agents.ordered_at = np.zeros((3, count), np.int64)
    agents.pair_partner, agents.pair_clip, agents.pair_name, agents.struck_by = np.full((4, count), NONE)
    agents.pair_ticks, agents.struck_at = np.full((count, 4), NEVER), np.full(count, -NEVER)
    agents.pair_knots, agents.pair_start = np.zeros((count, 2, KNOTS)), np.zeros((count, 5))
    agents.pair_stand, agents.pair_point = np.zeros((2, count, 3))
    agents.pair_damage, agents.pair_swing, agents.pair_bend, agents.bend = np.zeros((4, count))
