"""Clears the positions at which agents of seats, formations and locked crowds are about to be born."""

import math
from collections.abc import Iterator

import numpy as np

from ..agents.agents import Agents
from ..agents.neighbour_grid import build_grid
from ..base.arrays import Bools, Floats, Ints
from ..base.clock import DT
from ..base.vectors import forward_of, xy_lengths
from ..spatial.grid import Grid, are_unoccupied
from ..world.reserved_places import ComingBirths, ReservedPlaces
from ..world.world import World

_NOTICE_TIME = 8.0  # seconds
_FEW = 3  # agents
_SPARE_TIME = 2.0  # seconds in which to turn, to get round others and to stop
_LAST_MOMENTS = 1.3  # seconds
_LEAVING_SPEED = 1.0  # m/s
_HELD_UP = 0.15  # m/s: one who is slower is in the way as if it stood
_MARGIN = 0.1  # metres
_LOOK_AHEAD_TIMES = (0.1, 0.5)  # seconds
_DISTANCES = 0.15 * 1.3 ** np.arange(16)  # metres, at which it looks for a way out
_DIRECTIONS = forward_of(np.arange(16) * math.tau / 16)


def clear_spawn_points(world: World, reserved: ReservedPlaces) -> list[int]:
    """Makes agents leave a spawn point just in time, and wait rather than step on to one.

    Returns the rows of those who are late in leaving, and must push past the others rather than avoid them.
    """
    agents, late = world.agents, list[int]()
    for births in reserved.within(_NOTICE_TIME):
        if not (groups := list(_who_gives_way(world, births, reserved.scatters))):
            continue
        # A locked crowd's agents each come in their own time. Those of the next moments are avoided together.
        seconds = (births.ticks.min() - world.tick) * DT
        is_soon = births.ticks <= births.ticks.min() + _SPARE_TIME / DT
        grid = build_grid(births.agents, np.flatnonzero(is_soon))
        for rows, radius in groups:
            is_clear = are_unoccupied(grid, agents.position[rows], radius, 0.0)
            if seconds < _SPARE_TIME:
                _stop_before_entering(agents, grid, rows[is_clear], radius)
            if not is_clear.all():
                _send_to_free_spot(agents, grid, rows[~is_clear], radius, seconds)
                late += rows[~is_clear].tolist() if seconds < _LAST_MOMENTS else []
        agents.update_standing()
    return late


def _who_gives_way(world: World, births: ComingBirths, scatters: Bools) -> Iterator[tuple[Ints, float]]:
    """Yields the rows of agents of about one size, and the radius that they keep clear.

    Everyone gives way to a locked crowd. Otherwise one who stands in an arrangement of its own does not,
    and passers-by do not stop for a few agents, who can as well be born beside them.
    """
    agents = world.agents
    gives_way = world.unlocked_mask()
    if not births.source.emitter.lock:
        gives_way &= np.where(agents.standing, scatters[agents.emitter], len(births.ticks) > _FEW)
    rows = np.flatnonzero(gives_way)
    if not len(rows):
        return
    radii = np.ceil(agents.bounding_radius[rows] * 20 - 1e-6) / 20 + _MARGIN
    for radius in np.unique(radii).tolist():
        yield rows[radii == radius], radius


def _stop_before_entering(agents: Agents, grid: Grid, rows: Ints, radius: float) -> None:
    """Zeroes the desired velocity of each agent that is about to step on to a spawn point."""
    for seconds in _LOOK_AHEAD_TIMES:
        ahead = agents.position[rows]
        ahead[:, :2] += agents.desired_velocity[rows] * seconds
        agents.desired_velocity[rows[~are_unoccupied(grid, ahead, radius, 0.0)]] = 0


def _send_to_free_spot(agents: Agents, grid: Grid, rows: Ints, radius: float, seconds: float) -> None:
    """Sends each to the nearest free spot once it is time to go, preferring the way that it faces."""
    is_still = agents.standing | (xy_lengths(agents.velocity) < _HELD_UP)
    bystanders = build_grid(agents, np.setdiff1d(np.flatnonzero(is_still), rows))
    for distance in _DISTANCES.tolist():
        positions: Floats = (agents.position[rows, None] + distance * _DIRECTIONS).reshape(-1, 3)
        is_free = are_unoccupied(grid, positions, radius, 0.0)
        is_free &= are_unoccupied(bystanders, positions, radius - _MARGIN, 0.0)
        is_free = is_free.reshape(len(rows), -1)
        is_found = is_free.any(axis=1)
        if seconds < _SPARE_TIME + 2 * distance / _LEAVING_SPEED:
            ahead = forward_of(agents.heading[rows]) @ _DIRECTIONS.T
            best = np.where(is_free, ahead, -np.inf).argmax(axis=1)[is_found]
            agents.desired_velocity[rows[is_found]] = _LEAVING_SPEED * _DIRECTIONS[best, :2]
        if not len(rows := rows[~is_found]):
            break
