"""Where one stands to sit down on a seat, and what a recording holds of those who sit."""

import numpy as np

from ...agents.agents import Agents
from ...agents.heights import EYE_LEVEL, agent_heights
from ...base.arrays import Floats, Ints
from ...base.vectors import xy_lengths
from ...scene.actions.imposed_clips import SEAT_FRONT
from .imposed import SEAT, Stage

# The columns of the channel "seat", in metres. The slot and the stand point lie along the agent's heading.
SEAT_HEIGHT, TO_SLOT, TO_STAND = range(3)

_HEEL_ROOM, _LEAST_REACH = 0.075, 0.2  # shares of the agent's height
_SEATED_EYE_LEVEL = 0.44  # likewise, above the seat
_LOWEST_FULL_SEAT = 0.3  # metres: a lower seat is taken to be shallower too


def seat_fronts(seat_heights: Floats) -> Floats:
    """Returns the metres from the slots of seats of these heights to their front edges."""
    return SEAT_FRONT * np.minimum(seat_heights / _LOWEST_FULL_SEAT, 1)


def stand_distances(agent_heights: Floats, seat_heights: Floats) -> Floats:
    """Returns how many metres ahead of its slot each agent stands to sit down, with its back to the seat."""
    return np.maximum(seat_fronts(seat_heights) + _HEEL_ROOM * agent_heights, _LEAST_REACH * agent_heights)


def eye_heights(agents: Agents, rows: Ints, character_heights: Floats) -> Floats:
    """Returns how high these agents' eyes are above their positions, whether they stand or sit."""
    heights = agent_heights(agents, rows, character_heights)
    if not agents.has_imposed_clips:
        return EYE_LEVEL * heights
    is_seated = agents.imposed_stage[rows, SEAT] == Stage.MAIN
    return np.where(is_seated, agents.seat[rows, 2] + _SEATED_EYE_LEVEL * heights, EYE_LEVEL * heights)


def seats_in_use(agents: Agents) -> Floats | None:
    """Returns a copy of `Agents.seat`, zero for those who are not at one. Returns None if nobody is."""
    if not (agents.has_imposed_clips and agents.imposed_stage[:, SEAT].any()):
        return None
    return agents.seat * (agents.imposed_stage[:, SEAT, None] != Stage.OFF)


def seat_channel(seats: Floats, position: Floats) -> Floats:
    """Returns the channel "seat" for agents at these positions. `seats` is from `seats_in_use`."""
    rows, channel = np.flatnonzero(seats[:, 2]), np.zeros((len(seats), 3), np.float32)
    slot, to_stand = seats[rows, :2], seats[rows, 3:] - seats[rows, :2]
    reach = xy_lengths(to_stand)
    to_slot = ((slot - position[rows, :2]) * to_stand).sum(axis=1) / np.maximum(reach, 1e-9)
    channel[rows] = np.column_stack([seats[rows, 2], to_slot, to_slot + reach])
    return channel
