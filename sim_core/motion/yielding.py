"""Whatever is keyframed has the right of way: agents wait for it, go round it, or step aside.

One whose wish would meet a moving obstacle within a few seconds takes the nearest velocity that would not.
"""

import math

import numpy as np

from ..agents.agents import STANDING
from ..base import jit
from ..base.arrays import Floats, Ints
from ..base.plane_geometry import norm
from ..base.vectors import lengths
from ..environment.geometry.walls import Walls, gap_along, gap_to, list_near
from ..spatial.grid import FOUND_SIZE, RADIUS, VELOCITY_X, VELOCITY_Y, Grid, X, Y, gather
from ..spatial.grid import STANDING as IS_STANDING
from ..world.world import World

_FORESIGHT = 2.5  # seconds
# Metres to spare. It acts below the first and aims for the second, so that it does not stop and start.
_TOO_CLOSE, _WELL_CLEAR = 0.12, 0.3
_DIRECTIONS = 16
_STEPPING = (0.5, 1.0, 1.6)  # m/s, for one who would rather stand
_INTRUSION, _STEADINESS, _BUMPING = 8.0, 0.4, 1.5  # costs, against 1 for each m/s from the wish
_MAKING_ROOM, _MAKING_ROOM_WITHIN = 0.6, 2.5  # m/s, and metres from the obstacle
_NUDGE = 0.15  # metres between bodies


def yield_to_movers(world: World) -> None:
    agents = world.agents
    for outlook, rows in world.by_walls():
        if outlook.walls.first_under_way < len(outlook.walls.segments):
            columns = agents.position, agents.velocity, agents.reach, agents.wish
            position, velocity, radius, wish = (column[rows] for column in columns)
            _turn_wishes(world.grid, outlook.walls, position, velocity, radius, wish)
            agents.wish[rows], agents.standing[rows] = wish, lengths(wish) < STANDING


@jit.kernel()
def _turn_wishes(
    grid: Grid, walls: Walls, position: Floats, velocity: Floats, radius: Floats, wish: Floats
) -> None:
    listed, people = np.empty(walls.most_listed, np.int64), np.empty(FOUND_SIZE, np.uint32)
    for agent in range(len(position)):
        x, y, z = position[agent, 0], position[agent, 1], position[agent, 2]
        count = list_near(walls, x, y, z, listed)
        first = count
        while first and listed[first - 1] >= walls.first_under_way:
            first -= 1
        if first == count:
            continue
        fixed, moving = listed[:first], listed[first:count]
        wish_x, wish_y, body = wish[agent, 0], wish[agent, 1], radius[agent]
        near = people[: gather(grid, x, y, z, body + 1, people)]
        is_stepping = norm(velocity[agent, 0], velocity[agent, 1]) > _STEPPING[0] / 2 > norm(wish_x, wish_y)
        spare = (_TOO_CLOSE + _WELL_CLEAR) / 2 if is_stepping else _TOO_CLOSE
        if _intrusion(walls, moving, x, y, wish_x, wish_y, body + spare, _FORESIGHT) == 0:
            if norm(wish_x, wish_y) < STANDING:
                _make_room(grid, walls, moving, near, x, y, body, wish[agent])
            continue
        least, speed = math.inf, norm(wish_x, wish_y)
        for candidate in range(_DIRECTIONS * len(_STEPPING) + 1):
            pace = candidate // _DIRECTIONS
            angle = math.atan2(wish_y, wish_x) - math.tau * (candidate % _DIRECTIONS) / _DIRECTIONS
            tried = _STEPPING[pace] * max(speed, 1.0) if pace < len(_STEPPING) else 0.0
            tried_x, tried_y = tried * math.cos(angle), tried * math.sin(angle)
            cost = norm(tried_x - wish_x, tried_y - wish_y)
            cost += _STEADINESS * norm(tried_x - velocity[agent, 0], tried_y - velocity[agent, 1])
            if cost < least:
                cost += _INTRUSION * _intrusion(
                    walls, moving, x, y, tried_x, tried_y, body + _WELL_CLEAR, _FORESIGHT
                )
                cost += _INTRUSION * _intrusion(walls, fixed, x, y, tried_x, tried_y, body, _FORESIGHT / 3)
                cost += _BUMPING * _bumping(grid, near, x, y, tried_x, tried_y, body)
                if cost < least:
                    least, wish[agent, 0], wish[agent, 1] = cost, tried_x, tried_y


@jit.routine
def _intrusion(
    walls: Walls, near: Ints, x: float, y: float, speed_x: float, speed_y: float, room: float, seconds: float
) -> float:
    """The share of the room that the walls would take at this velocity. What comes soon counts most."""
    total = 0.0
    for share in (0.2, 0.5, 1.0):
        worst = 0.0
        for wall in near:
            allowed = min(room, gap_to(walls.segments, wall, x, y) - 1e-6)
            # A swinging door is taken to move as each of its ends does.
            for end in (0, 2):
                way_x, way_y = (
                    speed_x - walls.velocities[wall, end],
                    speed_y - walls.velocities[wall, end + 1],
                )
                gap = gap_along(walls.segments, wall, x, y, way_x * seconds * share, way_y * seconds * share)
                worst = max(worst, min((allowed - gap) / room, 1.0))
        total += worst / 3
    return total


@jit.helper
def _bumping(
    grid: Grid, near: Ints, x: float, y: float, speed_x: float, speed_y: float, radius: float
) -> float:
    """From 0 to 1: how squarely this velocity would run into someone who stands, within a second."""
    worst = 0.0
    for slot in near:
        way_x, way_y = grid.bodies[slot, X] - x, grid.bodies[slot, Y] - y
        time = min((way_x * speed_x + way_y * speed_y) / max(speed_x**2 + speed_y**2, 1e-12), 1.0)
        if time > 0 and grid.bodies[slot, IS_STANDING]:
            miss = norm(way_x - time * speed_x, way_y - time * speed_y)
            worst = max(worst, 1 - miss / (radius + grid.bodies[slot, RADIUS]))
    return worst


@jit.helper
def _make_room(
    grid: Grid, walls: Walls, moving: Ints, near: Ints, x: float, y: float, radius: float, wish: Floats
) -> None:
    """A bystander gives way to a neighbour who is nearer the obstacle, and is stepping out of its way."""
    for slot in near:
        other = grid.bodies[slot]
        way_x, way_y = x - other[X], y - other[Y]
        distance = norm(way_x, way_y)
        is_coming = not other[IS_STANDING] and other[VELOCITY_X] * way_x + other[VELOCITY_Y] * way_y >= 0
        if is_coming and 0 < distance < radius + other[RADIUS] + _NUDGE:
            for wall in moving:
                gap = gap_to(walls.segments, wall, x, y)
                if gap_to(walls.segments, wall, other[X], other[Y]) < gap < _MAKING_ROOM_WITHIN + radius:
                    wish[0], wish[1] = way_x * _MAKING_ROOM / distance, way_y * _MAKING_ROOM / distance
