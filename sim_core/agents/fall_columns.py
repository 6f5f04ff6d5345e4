"""The columns of agents who may fall, and the stages of a fall."""

from enum import IntEnum

import numpy as np

from ..base.columns import NONE
from .agents import Agents

DISCS = 4  # that cover a body on the ground, from end to end


class Fall(IntEnum):
    """Where an agent is in a fall. From `MOVING` on, it is down."""

    UP = 0
    STAGGERING = 1
    MOVING = 2  # it flies, tumbles or slides
    LYING = 3
    STIRRING = 4  # it still lies, while its position goes to where it will stand
    RISING = 5


class Blow(IntEnum):
    """What has been done to an agent, and is yet to take effect. The greater wins."""

    NO = 0
    STAGGER = 1
    FALL = 2


def add_fall_columns(agents: Agents) -> None:
    """Gives newly made agents the columns of falls, blank."""
    count = len(agents)
    agents.fall_stage, agents.blow = np.zeros((2, count), np.int64)
    agents.fall_since = np.full(count, -np.inf)
    agents.fall_seconds, agents.down_for = np.zeros((2, count))
    agents.fall_floor, agents.detour_for = np.zeros((2, count))
    agents.push, agents.push_height = np.zeros((count, 3)), np.zeros(count)
    agents.is_limp, agents.is_stunned, agents.is_own_fall, agents.was_aloft = np.zeros((4, count), bool)
    agents.fall_clip, agents.fall_aim = np.full(count, NONE), np.zeros((count, 4))
    agents.lying_discs = np.zeros((count, DISCS, 3))
