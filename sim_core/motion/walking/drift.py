"""Gives walkers slow drifts of pace and line, and now and then a pause. Friends share theirs."""

import math
from typing import NamedTuple

import numpy as np

from ...base import jit
from ...base.arrays import Bools, Floats, Ints, RandomKeys
from ...base.plane_geometry import norm
from ...base.random_numbers import uniform_at
from ...spatial.grid import QUERY_BUFFER_SIZE, Grid, query_grid
from ...world.world import World
from ..avoidance.neighbour_gathering import crowding_at

_DRIFT_TIME = 2.5  # seconds between two independent values
_PER_DEVIATION = 2.15  # scales the noise so that the body's own motion has the deviation that is asked for
_KEPT_IN_A_CROWD = 0.25
_WALK, _RUN = 1.8, 3.0  # m/s: drifts fade out between these
_ARRIVING = 3.0  # metres from its destination, within which they also do

_PAUSE_WINDOW = 15.0  # seconds, in each of which there is one pause at most
_SHORTEST_PAUSE, _LONGEST_PAUSE = 1.5, 4.0
_SLOWING_TIME = 1.0
_ROOM_TO_PAUSE = 3.0  # metres to the nearest stranger
_SETTLED_IN = 5.0  # seconds after its birth, and metres before its destination, in which it does not pause


class _Walkers(NamedTuple):
    key: RandomKeys
    friend_group: RandomKeys
    pace_drift: Floats
    line_drift: Floats
    pause_rate: Floats
    birth_time: Floats
    distance_left: Floats
    search_radius: Floats
    is_in_file: Bools
    position: Floats


def add_drift(world: World) -> None:
    """Varies walkers' desired velocities by their `pace_drift`, `line_drift` and `pause_rate`."""
    agents = world.agents
    amounts = (
        agents.properties["pace_drift"],
        agents.properties["line_drift"],
        agents.properties["pause_rate"],
    )
    if any(amount.any() for amount in amounts):
        state = agents.birth_time, agents.distance_left, agents.search_radius, agents.is_in_file
        walkers = _Walkers(agents.key, agents.friend_group, *amounts, *state, agents.position)
        _drift(world.grid, walkers, world.time, agents.desired_velocity)


@jit.kernel()
def _drift(grid: Grid, walkers: _Walkers, time: float, desired: Floats) -> None:
    near = np.empty(QUERY_BUFFER_SIZE, np.uint32)
    for agent in range(len(desired)):
        x, y, to_go = desired[agent, 0], desired[agent, 1], abs(walkers.distance_left[agent])
        speed, crowding = norm(x, y), crowding_at(walkers.search_radius[agent])
        key = walkers.friend_group[agent] if walkers.friend_group[agent] else walkers.key[agent]
        leisure = min(max((_RUN - speed) / (_RUN - _WALK), 0.0), 1.0) * min(to_go / _ARRIVING, 1.0)
        amount = _PER_DEVIATION * leisure * (1 - (1 - _KEPT_IN_A_CROWD) * crowding)
        knot, fraction = divmod(time / _DRIFT_TIME + uniform_at(key, 0), 1.0)
        pace = 1 + amount * walkers.pace_drift[agent] * _noise(key, 8 * int(knot) + 1, fraction)
        turn = amount * math.radians(walkers.line_drift[agent]) * _noise(key, 8 * int(knot) + 2, fraction)
        pausing = _pace_with_pauses(key, time, walkers.pause_rate[agent])
        if pausing < 1 and speed < _WALK and min(time - walkers.birth_time[agent], to_go) > _SETTLED_IN:
            pace *= pausing if _holds_up_nobody(grid, walkers, agent, near) else 1.0
        pace = max(pace, 0.0) / math.sqrt(1 + turn * turn)
        desired[agent, 0], desired[agent, 1] = pace * (x - turn * y), pace * (y + turn * x)


@jit.large_helper
def _holds_up_nobody(grid: Grid, walkers: _Walkers, agent: int, near: Ints) -> bool:
    """Returns whether a walker has room to be passed, and only its friends near it."""
    position, friends = walkers.position[agent], walkers.friend_group[agent]
    for slot in near[: query_grid(grid, position[0], position[1], position[2], _ROOM_TO_PAUSE, near)]:
        other = grid.agent_in_slot[slot]
        if other != agent and not (friends and walkers.friend_group[other] == friends):
            return False
    return not walkers.is_in_file[agent]


@jit.helper
def _noise(key: np.uint64, draw: int, fraction: float) -> float:
    """Returns a value from -1 to 1 that eases from one draw to that of the next knot."""
    before, after = uniform_at(key, draw), uniform_at(key, draw + 8)
    return 2 * (before + (after - before) * fraction * fraction * (3 - 2 * fraction)) - 1


@jit.helper
def _pace_with_pauses(key: np.uint64, time: float, per_minute: float) -> float:
    """Returns 1, or less while a walker slows for a pause, and 0 during it."""
    window, fraction = divmod(time / _PAUSE_WINDOW + uniform_at(key, 3), 1.0)
    if uniform_at(key, 8 * int(window) + 4) >= per_minute * _PAUSE_WINDOW / 60:
        return 1.0
    length = _SHORTEST_PAUSE + (_LONGEST_PAUSE - _SHORTEST_PAUSE) * uniform_at(key, 8 * int(window) + 5)
    seconds = fraction * _PAUSE_WINDOW
    return max(1 - seconds / _SLOWING_TIME, 0.0) if seconds < _SLOWING_TIME + length else 1.0
