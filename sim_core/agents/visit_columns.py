"""The columns of agents who visit places, and of those who walk along paths of their own."""

from enum import IntEnum

import numpy as np

from ..base.columns import NONE
from ..navigation.path_finder import blank_paths
from .agents import Agents


class Visit(IntEnum):
    """How far an agent's visit to a place has come. From ENTERING on, the place decides where it is."""

    NO = 0
    HEADING = 1  # on its way there, with no slot
    WAITING = 2  # for its turn
    APPROACHING = 3  # on its way to the slot that it has claimed
    ENTERING = 4
    STAYING = 5
    LEAVING = 6


def add_visit_columns(agents: Agents) -> None:
    count = len(agents)
    agents.place, agents.slot, agents.asked_place, agents.visit_goal = np.full((4, count), NONE)
    agents.last_place, agents.done_place, agents.way_step = np.full((3, count), NONE)
    agents.visit = np.zeros(count, np.int8)
    agents.visit_since, agents.stay_until, agents.ticket, agents.visit_speed = np.zeros((4, count))
    agents.least_left, agents.given_way = np.zeros((2, count))
    agents.own_stay = np.full(count, np.nan)
    agents.aside_until, agents.called_at = np.full((2, count), -np.inf)
    agents.must_leave, agents.is_interrupted, agents.has_finished = np.zeros((3, count), bool)
    agents.station, agents.cue_at, agents.speaks_until, agents.laughs_at = np.zeros((4, count))
    agents.is_stepping, agents.is_squeezing = np.zeros((2, count), bool)
    agents.visit_point = np.zeros((count, 3))


def add_path_columns(agents: Agents) -> None:
    count = len(agents)
    agents.path_corners, agents.path_count, agents.path_beyond, agents.path_is_blocked = blank_paths(count)
    agents.path_end, agents.path_stamp = np.zeros((count, 3)), np.zeros(count, np.int64)
