"""Gives walkers slow drifts of pace and line, and now and then a pause. Friends share theirs."""

import math
from typing import NamedTuple

import numpy as np

from ...base import jit
from ...base.arrays import Bools, Floats, Ints, RandomKeys
from ...base.clock import DT
from ...base.plane_geometry import norm
from ...base.random_numbers import uniform_at
from ...spatial.grid import QUERY_BUFFER_SIZE, Grid, query_grid
from ...world.world import World
from ..avoidance.neighbour_gathering import crowding_at

_DRIFT_TIME = 2.5  # seconds between two independent values
_PER_DEVIATION = 2.15  # scales the noise so that the body's own motion has the deviation that is asked for
_RESPONSE_TIME = 0.45  # seconds by which a body follows its desired velocity
_KEPT_IN_A_CROWD = 0.25
_WALK, _RUN = 1.8, 3.0  # m/s: drifts fade out between these
_ARRIVING = 3.0  # metres from its destination, within which they also do

_PAUSE_WINDOW = 15.0  # seconds, in each of which there is one pause at most
_SHORTEST_PAUSE, _LONGEST_PAUSE = 1.5, 4.0
_SLOWING_TIME = 1.0
_ROOM_TO_PAUSE = 3.0  # metres to the nearest stranger
_TOO_CROWDED = 0.5  # see `crowding_at`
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
    pace: Floats


def add_drift(world: World) -> None:
    """Varies walkers' desired velocities by their `pace_drift`, `line_drift` and `pause_rate`."""
    agents = world.agents
    pace, line, pauses = (agents.properties[name] for name in ("pace_drift", "line_drift", "pause_rate"))
    if pace.any() or line.any() or pauses.any():
        walkers = _Walkers(
            key=agents.key,
            friend_group=agents.friend_group,
            pace_drift=pace,
            line_drift=line,
            pause_rate=pauses,
            birth_time=agents.birth_time,
            distance_left=agents.distance_left,
            search_radius=agents.search_radius,
            is_in_file=agents.is_in_file,
            position=agents.position,
            pace=agents.pace,
        )
        _drift(world.grid, walkers, world.time, agents.desired_velocity)


@jit.kernel()
def _drift(grid: Grid, walkers: _Walkers, time: float, desired: Floats) -> None:
    near = np.empty(QUERY_BUFFER_SIZE, np.uint32)
    for agent in range(len(desired)):
        x, y, to_go = desired[agent, 0], desired[agent, 1], abs(walkers.distance_left[agent])
        speed, crowding = norm(x, y), crowding_at(walkers.search_radius[agent])
        key = walkers.friend_group[agent] if walkers.friend_group[agent] else walkers.key[agent]
        leisure = min(max((_RUN - speed) * (1 / (_RUN - _WALK)), 0.0), 1.0) * min(
            to_go * (1 / _ARRIVING), 1.0
        )
        amount = _PER_DEVIATION * leisure * (1 - (1 - _KEPT_IN_A_CROWD) * crowding)
        age = time - walkers.birth_time[agent]
        of_pace, of_line = _noise_pair(key, age * (1 / _DRIFT_TIME) + int(key & np.uint64(255)) * (1 / 256))
        pace = max(1 + amount * walkers.pace_drift[agent] * of_pace, 0.0)
        walkers.pace[agent] += (pace - walkers.pace[agent]) * (DT / _RESPONSE_TIME)
        turn = amount * math.radians(walkers.line_drift[agent]) * of_line * (not walkers.is_in_file[agent])
        if crowding < _TOO_CROWDED and speed < _WALK and min(age, to_go) > _SETTLED_IN:
            pausing = _pace_with_pauses(key, age, walkers.pause_rate[agent])
            pace *= pausing if pausing < 1 and _holds_up_nobody(grid, walkers, agent, near) else 1.0
        # These give a rotation with no root and no sine. For a small angle, it is by `turn`.
        half = turn / 2
        pace /= 1 + half * half
        cosine, sine = pace * (1 - half * half), pace * turn
        desired[agent, 0], desired[agent, 1] = cosine * x - sine * y, cosine * y + sine * x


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
def _noise_pair(key: np.uint64, knots: float) -> tuple[float, float]:
    """Returns two independent values from -1 to 1, which ease from draw to draw between whole knots."""
    knot = math.floor(knots)
    share = (knots - knot) * (knots - knot) * (3 - 2 * (knots - knot))
    before, after = uniform_at(key, 8 * knot + 1), uniform_at(key, 8 * knot + 9)
    # A draw's later digits are as random as its first.
    first = before + (after - before) * share
    before, after = 65536 * before - math.floor(65536 * before), 65536 * after - math.floor(65536 * after)
    return 2 * first - 1, 2 * (before + (after - before) * share) - 1


@jit.helper
def _pace_with_pauses(key: np.uint64, age: float, per_minute: float) -> float:
    """Returns 1, or less while a walker slows for a pause, and 0 during it."""
    window, fraction = divmod(age / _PAUSE_WINDOW + uniform_at(key, 3), 1.0)
    if uniform_at(key, 8 * int(window) + 4) >= per_minute * _PAUSE_WINDOW / 60:
        return 1.0
    length = _SHORTEST_PAUSE + (_LONGEST_PAUSE - _SHORTEST_PAUSE) * uniform_at(key, 8 * int(window) + 5)
    seconds = fraction * _PAUSE_WINDOW
    return max(1 - seconds / _SLOWING_TIME, 0.0) if seconds < _SLOWING_TIME + length else 1.0
