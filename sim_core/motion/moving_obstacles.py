"""Agents give way to whatever is keyframed: they wait for it, go round it, or step aside.

One whose desired velocity would meet a moving obstacle within a few seconds takes the nearest that would not.
"""

import math

import numpy as np

from ..agents.agents import MIN_DESIRED_SPEED
from ..base import jit
from ..base.arrays import Floats, Ints
from ..base.plane_geometry import norm
from ..base.vectors import xy_lengths
from ..environment.geometry.walls import Walls, gap_to_wall, gather_walls, least_gap_along
from ..spatial.grid import QUERY_BUFFER_SIZE, RADIUS, STANDING, VELOCITY_X, VELOCITY_Y, Grid, X, Y, query_grid
from ..world.world import World

_TIME_HORIZON = 2.5  # seconds
# Metres to spare. It acts below the first and aims for the second, so that it does not stop and start.
_TOO_CLOSE, _WELL_CLEAR = 0.12, 0.3
_DIRECTIONS = 16
_STEP_SPEEDS = (0.5, 1.0, 1.6)  # m/s, for one who would rather stand
_WALL_COST, _CHANGE_COST, _BUMP_COST = 8.0, 0.4, 1.5  # costs, against 1 for each m/s from the desired
_MAKE_ROOM_SPEED, _MAKE_ROOM_RANGE = 0.6, 2.5  # m/s, and metres from the obstacle
_NUDGE = 0.15  # metres between bodies


def yield_to_moving_obstacles(world: World) -> None:
    """Changes the desired velocity of each agent that would meet a moving obstacle."""
    agents = world.agents
    for layer, rows in world.rows_by_wall_set():
        if layer.walls.first_in_motion < len(layer.walls.segments):
            columns = agents.position, agents.velocity, agents.bounding_radius, agents.desired_velocity
            position, velocity, radius, desired = (column[rows] for column in columns)
            _sample_velocities(world.grid, layer.walls, position, velocity, radius, desired)
            agents.desired_velocity[rows] = desired
            agents.standing[rows] = xy_lengths(desired) < MIN_DESIRED_SPEED


@jit.kernel()
def _sample_velocities(
    grid: Grid, walls: Walls, position: Floats, velocity: Floats, radius: Floats, desired: Floats
) -> None:
    """Replaces each desired velocity that would meet a moving wall with the best of a fan of others."""
    listed, people = np.empty(walls.max_gathered, np.int64), np.empty(QUERY_BUFFER_SIZE, np.uint32)
    for agent in range(len(position)):
        x, y, z = position[agent, 0], position[agent, 1], position[agent, 2]
        count = gather_walls(walls, x, y, z, listed)
        first = count
        while first and listed[first - 1] >= walls.first_in_motion:
            first -= 1
        if first == count:
            continue
        fixed, moving = listed[:first], listed[first:count]
        desired_x, desired_y, body = desired[agent, 0], desired[agent, 1], radius[agent]
        near = people[: query_grid(grid, x, y, z, body + 1, people)]
        speed = norm(desired_x, desired_y)
        is_stepping = norm(velocity[agent, 0], velocity[agent, 1]) > _STEP_SPEEDS[0] / 2 > speed
        spare = (_TOO_CLOSE + _WELL_CLEAR) / 2 if is_stepping else _TOO_CLOSE
        if _intrusion(walls, moving, x, y, desired_x, desired_y, body + spare, _TIME_HORIZON) == 0:
            if speed < MIN_DESIRED_SPEED:
                _make_room(grid, walls, moving, near, x, y, body, desired[agent])
            continue
        best_cost, wide = math.inf, body + _WELL_CLEAR
        for candidate in range(_DIRECTIONS * len(_STEP_SPEEDS) + 1):
            pace = candidate // _DIRECTIONS
            angle = math.atan2(desired_y, desired_x) - math.tau * (candidate % _DIRECTIONS) / _DIRECTIONS
            tried = _STEP_SPEEDS[pace] * max(speed, 1.0) if pace < len(_STEP_SPEEDS) else 0.0
            vx, vy = tried * math.cos(angle), tried * math.sin(angle)
            cost = norm(vx - desired_x, vy - desired_y)
            cost += _CHANGE_COST * norm(vx - velocity[agent, 0], vy - velocity[agent, 1])
            if cost < best_cost:
                cost += _WALL_COST * _intrusion(walls, moving, x, y, vx, vy, wide, _TIME_HORIZON)
                cost += _WALL_COST * _intrusion(walls, fixed, x, y, vx, vy, body, _TIME_HORIZON / 3)
                cost += _BUMP_COST * _bumping(grid, near, x, y, vx, vy, body)
                if cost < best_cost:
                    best_cost, desired[agent, 0], desired[agent, 1] = cost, vx, vy


@jit.large_helper
def _intrusion(
    walls: Walls, near: Ints, x: float, y: float, vx: float, vy: float, clearance: float, seconds: float
) -> float:
    """Returns the fraction of `clearance` that walls would take at this velocity. Sooner counts more."""
    total = 0.0
    for fraction in (0.2, 0.5, 1.0):
        worst = 0.0
        for wall in near:
            allowed = min(clearance, gap_to_wall(walls.segments, wall, x, y) - 1e-6)
            # A swinging door is taken to move as each of its ends does.
            for end in (0, 2):
                dx, dy = vx - walls.velocities[wall, end], vy - walls.velocities[wall, end + 1]
                step_x, step_y = dx * seconds * fraction, dy * seconds * fraction
                gap = least_gap_along(walls.segments, wall, x, y, step_x, step_y)
                worst = max(worst, min((allowed - gap) / clearance, 1.0))
        total += worst / 3
    return total


@jit.helper
def _bumping(grid: Grid, near: Ints, x: float, y: float, vx: float, vy: float, radius: float) -> float:
    """Returns how squarely, from 0 to 1, this velocity would hit someone who stands within a second."""
    worst = 0.0
    for slot in near:
        dx, dy = grid.bodies[slot, X] - x, grid.bodies[slot, Y] - y
        time = min((dx * vx + dy * vy) / max(vx**2 + vy**2, 1e-12), 1.0)
        if time > 0 and grid.bodies[slot, STANDING]:
            miss = norm(dx - time * vx, dy - time * vy)
            worst = max(worst, 1 - miss / (radius + grid.bodies[slot, RADIUS]))
    return worst


@jit.helper
def _make_room(
    grid: Grid, walls: Walls, moving: Ints, near: Ints, x: float, y: float, radius: float, desired: Floats
) -> None:
    """Moves a standing agent away from a neighbour who is nearer the obstacle and stepping clear."""
    for slot in near:
        other = grid.bodies[slot]
        dx, dy = x - other[X], y - other[Y]
        distance = norm(dx, dy)
        is_coming = not other[STANDING] and other[VELOCITY_X] * dx + other[VELOCITY_Y] * dy >= 0
        if is_coming and 0 < distance < radius + other[RADIUS] + _NUDGE:
            for wall in moving:
                gap = gap_to_wall(walls.segments, wall, x, y)
                if gap_to_wall(walls.segments, wall, other[X], other[Y]) < gap < _MAKE_ROOM_RANGE + radius:
                    desired[0] = dx * _MAKE_ROOM_SPEED / distance
                    desired[1] = dy * _MAKE_ROOM_SPEED / distance
