"""Chooses each agent's next velocity among its neighbours, from where they all were a tick ago.

An agent takes the velocity near its wish that stays clear for the next seconds, keeps a time gap to
whoever is in its path, and does not press into anyone it touches. One that wishes to stand holds its ground.
"""

import math

import numpy as np

from .. import jit
from ..arrays import Floats, Ints
from ..world.clock import DT
from ..world.geometry import limited, norm, seen_from, to_segment
from ..world.grid import (
    FARTHEST_ATTENTION,
    MOST_NEIGHBOURS,
    RADIUS,
    STANDING,
    VELOCITY_X,
    VELOCITY_Y,
    Grid,
    X,
    Y,
    Z,
    gather,
)
from ..world.walls import THICKNESS, Walls, list_near
from ..world.world import World
from .anticipation import AHEAD, CANDIDATES, LEFT, best_candidate, forget, heed_disc, heed_wall

# Attention narrows in a throng and widens in the open, so that it holds about this many agents.
_ATTENDED = 18
_LOOK_AHEAD = 0.75  # how much of it lies in front
_PERSONAL_SPACE = 0.25  # metres kept clear in passing, at most
_SPACE_PER_GAP = 0.1
_WALL_GAP = 1.5  # metres within which a wall discourages a sidestep

# Each oncoming neighbour makes its side look worse, and the left too: that is what forms lanes.
_LANE_WIDTH = 0.55  # metres
_LANE_PULL = 0.11
_KEEP_RIGHT = 0.2
_STRONGEST_LANE = 0.62

_TIME_GAP = 0.45  # seconds to the agent in front
_BRUSHING = 1.8  # how readily someone who is only just in the way is passed without slowing
_RELAXATION = 0.42  # seconds in which the velocity follows the choice
_CONTACT_TIME = 0.25  # seconds in which a gap may close, or an overlap opens
_CONTACT_GAP = 0.5  # metres
_AT_REST = 1e-3  # m/s
_SHUFFLE = 0.5  # m/s at which even a standing agent can be moved off another


def avoid_agents(world: World) -> Floats:
    """The velocities (n x 2) that the agents would like to have after this tick."""
    chosen = np.empty_like(world.agents.wish)
    _choose_velocities(world.grid, world.walls, world.agents.wish, world.agents.attention, chosen)
    return chosen


@jit.kernel(parallel=True)
def _choose_velocities(grid: Grid, walls: Walls, wish: Floats, attention: Floats, chosen: Floats) -> None:
    bodies = grid.bodies
    for block in jit.prange((len(bodies) + jit.BLOCK - 1) // jit.BLOCK):
        near = np.empty(MOST_NEIGHBOURS + 1, np.uint32)
        near_walls = np.empty(walls.most_listed, np.int64)
        urgency = np.empty(CANDIDATES, np.float32)
        for slot in range(block * jit.BLOCK, min((block + 1) * jit.BLOCK, len(bodies))):
            agent = grid.agent_in_slot[slot]
            wish_x, wish_y = wish[agent, 0], wish[agent, 1]
            speed = norm(wish_x, wish_y)
            ahead_x, ahead_y = wish_x / max(speed, 1e-9), wish_y / max(speed, 1e-9)
            count, attention[agent] = _attend(grid, slot, ahead_x, ahead_y, attention[agent], near)
            if speed > _AT_REST:
                wish_x, wish_y = _anticipate(bodies, slot, near[:count], walls, near_walls, urgency, wish_x, wish_y)
                wish_x, wish_y = _keep_distance(bodies, slot, near[:count], wish_x, wish_y)
            x = bodies[slot, VELOCITY_X] + (wish_x - bodies[slot, VELOCITY_X]) * (DT / _RELAXATION)
            y = bodies[slot, VELOCITY_Y] + (wish_y - bodies[slot, VELOCITY_Y]) * (DT / _RELAXATION)
            fastest = max(norm(x, y), _SHUFFLE)
            x, y = _yield_to_contacts(bodies, slot, near[:count], x, y, speed <= _AT_REST)
            chosen[agent, 0], chosen[agent, 1] = limited(x, y, fastest)


@jit.helper
def _attend(grid: Grid, slot: int, ahead_x: float, ahead_y: float, attention: float, near: Ints) -> tuple[int, float]:
    """Gathers the neighbours, the agent itself among them; gives their count and the next tick's attention."""
    body = grid.bodies[slot]
    count, reach = MOST_NEIGHBOURS, 2 * attention
    # A sudden throng overflows the list, which could leave out the nearest.
    while count == MOST_NEIGHBOURS and reach > _CONTACT_GAP / 2:
        reach = reach / 2
        # Most of the attention lies ahead; whoever is about to touch is still within it.
        lead = _LOOK_AHEAD * max(reach - _CONTACT_GAP, 0.0)
        count = gather(grid, body[X] + lead * ahead_x, body[Y] + lead * ahead_y, body[Z], body[RADIUS] + reach, near)
    adapted = reach * (1 + 0.1 * (math.sqrt(_ATTENDED / count) - 1))
    return count, min(max(adapted, _CONTACT_GAP), FARTHEST_ATTENTION)


@jit.helper
def _anticipate(
    bodies: Floats, slot: int, near: Ints, walls: Walls, near_walls: Ints, urgency: Floats, x: float, y: float
) -> tuple[float, float]:
    """The best of the velocities round the wish (x, y)."""
    # The wish over its squared speed takes metres into the frame of the anticipation.
    unit_x, unit_y = x / (x * x + y * y), y / (x * x + y * y)
    forget(urgency)
    lane = _heed_neighbours(urgency, bodies, slot, near, unit_x, unit_y)
    # The wish itself has been steered round the walls, and may well end just before one.
    straight_on = urgency[0]
    _heed_walls(urgency, walls, bodies[slot], near_walls, unit_x, unit_y)
    urgency[0] = straight_on
    now_x, now_y = bodies[slot, VELOCITY_X], bodies[slot, VELOCITY_Y]
    best = best_candidate(urgency, now_x * unit_x + now_y * unit_y, now_y * unit_x - now_x * unit_y, lane)
    ahead, left = float(AHEAD[best]), float(LEFT[best])
    return x * ahead - y * left, y * ahead + x * left


@jit.helper
def _heed_neighbours(urgency: Floats, bodies: Floats, slot: int, near: Ints, unit_x: float, unit_y: float) -> float:
    """Also gives how much better the left looks than the right."""
    scale, lane = norm(unit_x, unit_y), 0.0
    for entry in range(len(near)):
        other = near[entry]
        way_x, way_y = bodies[other, X] - bodies[slot, X], bodies[other, Y] - bodies[slot, Y]
        ahead, left = way_x * unit_x + way_y * unit_y, way_y * unit_x - way_x * unit_y
        touching = bodies[slot, RADIUS] + bodies[other, RADIUS]
        # Those behind have to look out themselves.
        if (ahead < -touching * scale / 2) | (other == slot):
            continue
        # Personal space gives way as the gap closes, or nobody would pass in a throng.
        space = min(_PERSONAL_SPACE, _SPACE_PER_GAP * (norm(way_x, way_y) - touching))
        x, y = bodies[other, VELOCITY_X], bodies[other, VELOCITY_Y]
        speed_ahead = x * unit_x + y * unit_y
        heed_disc(urgency, ahead, left, (touching + space) * scale, speed_ahead, y * unit_x - x * unit_y)
        nearness = 1 / (1 + (left / (_LANE_WIDTH * scale)) ** 2)
        oncoming = min(max(-speed_ahead, 0.0), 1.0)
        lane -= (_LANE_PULL * math.copysign(1.0, left) + _KEEP_RIGHT) * oncoming * nearness
    return min(max(lane, -_STRONGEST_LANE), _STRONGEST_LANE)


@jit.helper
def _heed_walls(urgency: Floats, walls: Walls, body: Floats, near: Ints, unit_x: float, unit_y: float) -> None:
    for entry in range(list_near(walls, body[X], body[Y], body[Z], near)):
        radius = body[RADIUS] + walls.segments[near[entry], THICKNESS]
        way_x, way_y = to_segment(walls.segments, near[entry], body[X], body[Y])
        if norm(way_x, way_y) < radius + _WALL_GAP:
            ahead, left, end_ahead, end_left = seen_from(walls.segments, near[entry], body[X], body[Y], unit_x, unit_y)
            heed_wall(urgency, ahead, left, end_ahead, end_left, radius * norm(unit_x, unit_y))


@jit.helper
def _keep_distance(bodies: Floats, slot: int, near: Ints, x: float, y: float) -> tuple[float, float]:
    """The velocity, slowed to keep a time gap to those in its path."""
    speed = norm(x, y)
    if speed == 0:
        return x, y
    ahead_x, ahead_y, allowed = x / speed, y / speed, speed
    for entry in range(len(near)):
        other = near[entry]
        way_x, way_y = bodies[other, X] - bodies[slot, X], bodies[other, Y] - bodies[slot, Y]
        ahead, left = way_x * ahead_x + way_y * ahead_y, way_y * ahead_x - way_x * ahead_y
        touching = bodies[slot, RADIUS] + bodies[other, RADIUS]
        if (ahead <= 0) | (abs(left) >= touching):
            continue
        gap = max(ahead - math.sqrt(touching * touching - left * left), 0.0)
        allowed = min(allowed, gap / _TIME_GAP + _BRUSHING * (left / touching) ** 2 * speed)
    return ahead_x * allowed, ahead_y * allowed


@jit.helper
def _yield_to_contacts(
    bodies: Floats, slot: int, near: Ints, x: float, y: float, is_standing: bool
) -> tuple[float, float]:
    """The velocity, less whatever would close a small gap too fast."""
    for entry in range(len(near)):
        other = near[entry]
        way_x, way_y = bodies[other, X] - bodies[slot, X], bodies[other, Y] - bodies[slot, Y]
        touching = bodies[slot, RADIUS] + bodies[other, RADIUS]
        if (way_x * way_x + way_y * way_y >= (touching + _CONTACT_GAP) ** 2) | (other == slot):
            continue
        distance = norm(way_x, way_y)
        if is_standing and (distance >= touching or not bodies[other, STANDING]):
            continue
        if distance < 1e-9:
            # On the very same spot, only their order tells two agents apart.
            way_x, way_y, distance = 0.0, 1e-9 if other > slot else -1e-9, 1e-9
        way_x, way_y = way_x / distance, way_y / distance
        receding = bodies[other, VELOCITY_X] * way_x + bodies[other, VELOCITY_Y] * way_y
        allowed = (distance - touching) / _CONTACT_TIME
        # A mover is trusted to do its half, and may stop at any time.
        allowed = allowed if bodies[other, STANDING] else (allowed + max(receding, 0.0)) / 2
        excess = x * way_x + y * way_y - allowed
        if excess > 0:
            x, y = x - excess * way_x, y - excess * way_y
    return x, y
