"""Chooses each agent's next velocity among its neighbours, from where they all were a tick ago.

An agent takes the velocity near its wish that stays clear for the next seconds, keeps a time gap to
whoever is in its path, and does not press into anyone it touches. One that wishes to stand holds its ground.
"""

import numpy as np

from .. import jit
from ..arrays import Floats, Ints
from ..world.clock import DT
from ..world.geometry import limited, norm, seen_from, to_segment
from ..world.grid import MOST_NEIGHBOURS, RADIUS, VELOCITY_X, VELOCITY_Y, Grid, X, Y, Z
from ..world.walls import THICKNESS, Walls, list_near
from ..world.world import World
from .anticipation import CANDIDATES, best_velocity, f32, heed_neighbours, heed_wall
from .searching import aim, is_searching, later_impatience
from .surroundings import (
    AHEAD,
    CLOSE,
    GAP,
    IS_STANDING,
    LEFT,
    SIZE,
    SPEED_AHEAD,
    SPEED_LEFT,
    TOUCHING,
    WORK,
    attend,
    look,
)

_WALL_GAP = 1.5  # metres within which a wall discourages a sidestep
_TIME_GAP = f32(0.45)  # seconds to the agent in front
_BRUSHING = f32(1.8)  # how readily someone who is only just in the way is passed without slowing
_RELAXATION = 0.42  # seconds in which the velocity follows the choice
_CONTACT_TIME = 0.25  # seconds in which a gap may close, or an overlap opens
_SHUFFLE = 0.5  # m/s at which even a standing agent can be moved off another


def avoid_agents(world: World) -> Floats:
    """The velocities (n x 2) that the agents would like to have after this tick."""
    agents = world.agents
    chosen = np.empty_like(agents.wish)
    _choose_velocities(world.grid, world.walls, agents.wish, agents.attention, agents.impatience, chosen)
    return chosen


@jit.kernel(parallel=True)
def _choose_velocities(
    grid: Grid, walls: Walls, wish: Floats, attention: Floats, impatience: Floats, chosen: Floats
) -> None:
    bodies = grid.bodies
    for block in jit.prange((len(bodies) + jit.BLOCK - 1) // jit.BLOCK):
        near, near_walls = np.empty(MOST_NEIGHBOURS, np.uint32), np.empty(walls.most_listed, np.int64)
        seen, urgency = np.ones(SIZE, np.float32), np.empty(CANDIDATES, np.float32)
        for slot in range(block * jit.BLOCK, min((block + 1) * jit.BLOCK, len(bodies))):
            agent, body = grid.agent_in_slot[slot], bodies[slot]
            speed, ahead_x, ahead_y = aim(wish[agent, 0], wish[agent, 1], impatience[agent])
            count, attention[agent] = attend(grid, slot, ahead_x, ahead_y, attention[agent], near)
            look(bodies, slot, ahead_x, ahead_y, near[:count], seen)
            now_ahead = body[VELOCITY_X] * ahead_x + body[VELOCITY_Y] * ahead_y
            now_left = body[VELOCITY_Y] * ahead_x - body[VELOCITY_X] * ahead_y
            ahead, left = 0.0, 0.0
            if speed > 0:
                heed_neighbours(urgency, seen, count, speed)
                straight_on = urgency[0]
                _heed_walls(urgency, walls, body, near_walls, speed, ahead_x, ahead_y)
                if not is_searching(impatience[agent]):
                    # The wish itself has been steered round the walls, and may well end just before one.
                    urgency[0] = straight_on
                elif urgency[0] > straight_on:
                    impatience[agent] = -abs(impatience[agent])
                ahead, left = best_velocity(urgency, seen, speed, now_ahead, now_left)
                ahead, left = _keep_distance(seen, ahead, left)
            ahead = now_ahead + (ahead - now_ahead) * (DT / _RELAXATION)
            left = now_left + (left - now_left) * (DT / _RELAXATION)
            ahead, left = _yield_to_contacts(seen, count, ahead, left, speed == 0)
            chosen[agent, 0], chosen[agent, 1] = (
                ahead * ahead_x - left * ahead_y,
                ahead * ahead_y + left * ahead_x,
            )
            impatience[agent] = later_impatience(
                impatience[agent], seen, count, norm(now_ahead, now_left), speed
            )


@jit.helper
def _heed_walls(
    urgency: Floats, walls: Walls, body: Floats, near: Ints, speed: float, ahead_x: float, ahead_y: float
) -> None:
    for entry in range(list_near(walls, body[X], body[Y], body[Z], near)):
        radius = body[RADIUS] + walls.segments[near[entry], THICKNESS]
        way_x, way_y = to_segment(walls.segments, near[entry], body[X], body[Y])
        if norm(way_x, way_y) < radius + _WALL_GAP:
            heed_wall(
                urgency,
                speed,
                seen_from(walls.segments, near[entry], body[X], body[Y], ahead_x, ahead_y),
                radius,
            )


@jit.helper
def _keep_distance(seen: Floats, x: float, y: float) -> tuple[float, float]:
    """The velocity, slowed to keep a time gap to those in its path."""
    speed = norm(x, y)
    if speed == 0:
        return x, y
    unit_x, unit_y, wished, zero = f32(x / speed), f32(y / speed), f32(speed), f32(0)
    for entry in range(MOST_NEIGHBOURS):
        ahead = seen[AHEAD + entry] * unit_x + seen[LEFT + entry] * unit_y
        aside = (seen[LEFT + entry] * unit_x - seen[AHEAD + entry] * unit_y) / seen[TOUCHING + entry]
        gap = max(ahead - seen[TOUCHING + entry] * np.sqrt(abs(f32(1) - aside * aside)), zero)
        safe = gap * (f32(1) / _TIME_GAP) + _BRUSHING * aside * aside * wished
        seen[WORK + entry] = safe if ahead > zero else wished
    allowed = wished
    for entry in range(MOST_NEIGHBOURS):
        allowed = min(allowed, seen[WORK + entry])
    return x * float(allowed / wished), y * float(allowed / wished)


@jit.helper
def _yield_to_contacts(
    seen: Floats, count: int, x: float, y: float, is_standing: bool
) -> tuple[float, float]:
    """The velocity, less whatever would close a small gap too fast."""
    fastest = max(norm(x, y), _SHUFFLE)
    for entry in range(np.uint32(count)):
        gap, other_stands = float(seen[GAP + entry]), seen[IS_STANDING + entry] > 0
        if gap >= CLOSE or (is_standing and (gap >= 0 or not other_stands)):
            continue
        distance = max(norm(float(seen[AHEAD + entry]), float(seen[LEFT + entry])), 1e-12)
        way_x, way_y = float(seen[AHEAD + entry]) / distance, float(seen[LEFT + entry]) / distance
        receding = float(seen[SPEED_AHEAD + entry]) * way_x + float(seen[SPEED_LEFT + entry]) * way_y
        # A mover is trusted to do its half, and may stop at any time.
        allowed = gap / _CONTACT_TIME if other_stands else (gap / _CONTACT_TIME + max(receding, 0.0)) / 2
        excess = x * way_x + y * way_y - allowed
        if excess > 0:
            x, y = x - excess * way_x, y - excess * way_y
    return limited(x, y, fastest)
