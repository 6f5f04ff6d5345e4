"""An agent's neighbours as it sees them: so far ahead along its wish, and so far to the left.

They lie in one 32-bit scratch array, a row of MOST_NEIGHBOURS entries for each quantity, with unused entries
far away. Loops of fixed length over such rows compile to a few SIMD instructions.

Lengths are metres for a body of a person's size. For any other they are scaled, so one model serves all.
"""

import math

import numpy as np

from .. import jit
from ..arrays import Floats, Ints
from ..world.grid import (
    FARTHEST_ATTENTION,
    MOST_NEIGHBOURS,
    RADIUS,
    VELOCITY_X,
    VELOCITY_Y,
    Grid,
    X,
    Y,
    Z,
    gather,
)

f32 = np.float32
ZERO, HALF, ONE = f32(0), f32(0.5), f32(1)

# Where each row starts. A neighbour's wish is a unit vector, or zero if it stands.
_ROWS = range(0, 16 * MOST_NEIGHBOURS, MOST_NEIGHBOURS)
AHEAD, LEFT, SPEED_AHEAD, SPEED_LEFT, WISH_AHEAD, WISH_LEFT, TOUCHING, DISTANCE, WALKS, PRECEDENCE = _ROWS[
    :10
]
FIRST, SECOND, THIRD, FOURTH, FIFTH, SIZE = _ROWS[10:]  # for work in hand

AT_REST = 1e-3  # m/s: a slower wish is one to stand
# Whoever is within this many metres is always among the neighbours.
CLOSE = 0.5
# Beyond that, attention narrows in a throng and widens in the open, to hold about this many agents.
_ATTENDED = 18
_LOOK_AHEAD = 0.75  # how much of it lies in front
_FAR_AWAY = 1e6
_MOVING_OFF = 0.5  # m/s
_UPON = 1.5  # times the distance at which bodies touch
# People keep the same distances whether they are slight or broad.
_SLIGHTEST, PERSON = 0.15, 0.2  # radii
_QUARTER = MOST_NEIGHBOURS // 4


@jit.helper
def body_scale(radius: float) -> float:
    return radius / min(max(radius, _SLIGHTEST), PERSON)


@jit.helper
def attend(
    grid: Grid, slot: int, ahead_x: float, ahead_y: float, attention: float, near: Ints
) -> tuple[int, float]:
    """Gathers the neighbours, itself among them; gives their count and the next tick's attention."""
    body = grid.bodies[slot]
    count, reach = MOST_NEIGHBOURS, attention / 0.8
    # A sudden throng overflows the list, which could leave out the nearest.
    while count == MOST_NEIGHBOURS and reach > CLOSE / 10:
        reach = reach * 0.8
        lead = _LOOK_AHEAD * max(reach - CLOSE, 0.0)
        count = gather(
            grid, body[X] + lead * ahead_x, body[Y] + lead * ahead_y, body[Z], body[RADIUS] + reach, near
        )
    adapted = reach * (1 + 0.1 * (math.sqrt(_ATTENDED / count) - 1))
    return count, min(max(adapted, CLOSE), FARTHEST_ATTENTION)


@jit.helper
def look(grid: Grid, wish: Floats, slot: int, near: Ints, seen: Floats) -> bool:
    """Fills `seen` from the slots in `near`, with +X as ahead and in metres. Says whether anyone stands."""
    bodies, has_standing = grid.bodies, False
    x, y, radius = bodies[slot, X], bodies[slot, Y], bodies[slot, RADIUS]
    for entry in range(MOST_NEIGHBOURS):
        seen[AHEAD + entry], seen[TOUCHING + entry] = _FAR_AWAY, ONE
        seen[LEFT + entry] = seen[SPEED_AHEAD + entry] = seen[SPEED_LEFT + entry] = ZERO
        seen[WISH_AHEAD + entry] = seen[WISH_LEFT + entry] = ZERO
    for entry in range(np.uint32(len(near))):
        other = near[entry]
        agent = np.uint32(grid.agent_in_slot[other])
        wish_x, wish_y = wish[agent, 0], wish[agent, 1]
        seen[AHEAD + entry] = _FAR_AWAY if other == slot else bodies[other, X] - x
        # On the very same spot, only their order tells two agents apart.
        seen[LEFT + entry] = bodies[other, Y] - y + (1e-6 if other > slot else -1e-6)
        seen[SPEED_AHEAD + entry] = bodies[other, VELOCITY_X]
        seen[SPEED_LEFT + entry] = bodies[other, VELOCITY_Y]
        seen[WISH_AHEAD + entry], seen[WISH_LEFT + entry] = wish_x, wish_y
        seen[TOUCHING + entry] = radius + bodies[other, RADIUS]
        has_standing |= abs(wish_x) + abs(wish_y) < AT_REST
    for entry in range(MOST_NEIGHBOURS):
        ahead, left = seen[AHEAD + entry], seen[LEFT + entry]
        seen[DISTANCE + entry] = np.sqrt(ahead * ahead + left * left + f32(1e-18))
        walks = abs(seen[WISH_AHEAD + entry]) + abs(seen[WISH_LEFT + entry]) >= f32(AT_REST)
        seen[WALKS + entry] = ONE if walks else ZERO
    return has_standing


@jit.routine
def overlook_quarry(seen: Floats, count: int, way_left: float) -> None:
    """Whoever is at the end of its way or beyond, and moving off, does not hold it up until it is close."""
    for entry in range(count):
        distance = seen[DISTANCE + entry]
        receding = (
            seen[AHEAD + entry] * seen[SPEED_AHEAD + entry] + seen[LEFT + entry] * seen[SPEED_LEFT + entry]
        )
        if (
            distance > max(0.99 * way_left, _UPON * seen[TOUCHING + entry])
            and receding > _MOVING_OFF * distance
        ):
            seen[AHEAD + entry] = seen[DISTANCE + entry] = _FAR_AWAY


@jit.helper
def face(seen: Floats, ahead_x: f32, ahead_y: f32, per_metre: f32) -> None:
    """Turns and scales what `look` saw into the agent's own frame."""
    x, y = ahead_x * per_metre, ahead_y * per_metre
    for entry in range(MOST_NEIGHBOURS):
        wish_x, wish_y = seen[WISH_AHEAD + entry], seen[WISH_LEFT + entry]
        to_unit = seen[WALKS + entry] / np.sqrt(wish_x * wish_x + wish_y * wish_y + f32(1e-12))
        _turn_entry(seen, WISH_AHEAD + entry, ahead_x * to_unit, ahead_y * to_unit)
        _turn_entry(seen, AHEAD + entry, x, y)
        _turn_entry(seen, SPEED_AHEAD + entry, x, y)
        seen[TOUCHING + entry] *= per_metre
        seen[DISTANCE + entry] *= per_metre


@jit.helper
def _turn_entry(seen: Floats, at: int, ahead_x: f32, ahead_y: f32) -> None:
    x, y = seen[at], seen[at + MOST_NEIGHBOURS]
    seen[at], seen[at + MOST_NEIGHBOURS] = x * ahead_x + y * ahead_y, y * ahead_x - x * ahead_y


@jit.helper
def total(seen: Floats, row: int) -> f32:
    """Four at a time, so that each sum need not wait for the last."""
    result = ZERO
    for at in range(row, row + _QUARTER):
        result += (seen[at] + seen[at + _QUARTER]) + (seen[at + 2 * _QUARTER] + seen[at + 3 * _QUARTER])
    return result


@jit.helper
def least(seen: Floats, row: int) -> f32:
    result = seen[row]
    for at in range(row, row + _QUARTER):
        four = min(min(seen[at], seen[at + _QUARTER]), min(seen[at + 2 * _QUARTER], seen[at + 3 * _QUARTER]))
        result = min(result, four)
    return result


@jit.helper
def share(value: f32) -> f32:
    """Cut to between 0 and 1."""
    return min(max(value, ZERO), ONE)


@jit.helper
def within(value: f32, most: f32) -> f32:
    return min(max(value, -most), most)
