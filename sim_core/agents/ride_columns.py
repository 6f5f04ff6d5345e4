"""The columns of agents who may ride, and the stages of a ride."""

from enum import IntEnum

import numpy as np

from ..base.columns import NONE
from .agents import Agents


class Ride(IntEnum):
    """Where an agent is in a ride. From `MOUNTING` to `CARRIED`, it is attached."""

    OFF = 0
    APPROACHING = 1  # it walks to its mount's side
    MOUNTING = 2
    SEATED = 3
    HALTING = 4  # it waits for its mount to stop
    DISMOUNTING = 5
    CARRIED = 6  # `move_to` holds it off the ground


def add_ride_columns(agents: Agents) -> None:
    """Gives newly made agents the columns of riders, blank."""
    count = len(agents)
    agents.carrier, agents.ride_seat, agents.ride_clip = np.full((3, count), NONE)
    agents.ride_stage, agents.ride_pose = np.zeros((2, count), np.int64)
    agents.ride_since, agents.ride_seconds = np.zeros((2, count))
    agents.ride_offset, agents.ride_ground = np.zeros((2, count, 4))
    agents.bound_at = np.full(count, np.inf)
    agents.awaits_riders, agents.is_gesturing_clip = np.ones(count, bool), np.zeros(count, bool)
