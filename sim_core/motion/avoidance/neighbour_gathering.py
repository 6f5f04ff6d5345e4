"""Finds an agent's neighbours, and lays them out as it sees them: see `lanes`."""

import math

import numpy as np

from ...base import jit
from ...base.arrays import Floats, Ints
from ...spatial.capsules import line_in, shifted, way_between
from ...spatial.grid import (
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
from .simd_lanes import (
    AHEAD,
    BYSTANDERS,
    DISTANCE,
    FAR_AWAY,
    ITSELF,
    LANES,
    LEFT,
    NEIGHBOURS,
    ONE,
    PER_DISTANCE,
    PER_METRE,
    SPEED_AHEAD,
    SPEED_LEFT,
    TOUCHING,
    WALKS,
    WAY_X,
    WAY_Y,
    WISH_AHEAD,
    WISH_LEFT,
    ZERO,
    f32,
)

AT_REST = 1e-3  # m/s: a slower wish is one to stand
# Whoever is within this many metres is always among the neighbours.
CLOSE = 0.5
# Beyond that, attention narrows in a throng and widens in the open, to hold about this many agents.
_ATTENDED = 18
_LOOK_AHEAD = 0.75  # how much of it lies in front
_NUDGE = f32(1e-6)  # metres
_MOVING_OFF = 0.5  # m/s
_UPON = 1.5  # times the distance at which bodies touch
_STAGGER = 0.15
# A long body cannot turn its shoulders. It starts to give way this much sooner, so that it need not squeeze.
_LONG_BERTH = f32(1.35)
# People keep the same distances whether they are slight or broad.
_SLIGHTEST, PERSON = 0.15, 0.2  # radii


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
        x, y = body[X] + lead * ahead_x, body[Y] + lead * ahead_y
        count = gather(grid, x, y, body[Z], grid.places[RADIUS, slot] + reach, near)
    adapted = reach * (1 + 0.1 * (math.sqrt(_ATTENDED / count) - 1))
    return count, min(max(adapted, CLOSE), FARTHEST_ATTENTION)


@jit.helper
def look(grid: Grid, wish: Floats, slot: int, near: Ints, seen: Floats, lane: int) -> int:
    """Fills a lane from the slots in `near`, with +X as ahead and in metres. Says which entry is itself."""
    bodies, itself, at = grid.bodies, MOST_NEIGHBOURS, lane & (LANES - 1)
    x, y, radius = bodies[slot, X], bodies[slot, Y], bodies[slot, RADIUS]
    for entry in range(len(near)):
        other, one = near[entry], seen[entry]
        body, wished = bodies[other], wish[np.uint32(grid.agent_in_slot[other])]
        one[AHEAD + at], one[LEFT + at] = body[X] - x, body[Y] - y
        one[SPEED_AHEAD + at], one[SPEED_LEFT + at] = body[VELOCITY_X], body[VELOCITY_Y]
        one[WISH_AHEAD + at], one[WISH_LEFT + at] = wished[0], wished[1]
        one[TOUCHING + at] = radius + body[RADIUS]
        itself = entry if other == slot else itself
    return itself


@jit.routine
def look_along_spines(grid: Grid, slot: int, near: Ints, seen: Floats) -> None:
    """Where either body is long, puts the neighbour at the distance and direction between their spines.

    The two then meet as discs would that lay where their spines are nearest. `seen` is this agent's lane.
    """
    bodies, spine = grid.bodies, line_in(grid.spines, slot)
    for entry in range(len(near)):
        other, one = near[entry], seen[entry]
        if (
            grid.places[RADIUS, slot] + grid.places[RADIUS, other]
            > bodies[slot, RADIUS] + bodies[other, RADIUS]
        ):
            off_x, off_y = bodies[other, X] - bodies[slot, X], bodies[other, Y] - bodies[slot, Y]
            x, y = way_between(spine, shifted(line_in(grid.spines, other), off_x, off_y))
            # A little of the way between their positions tells which of two abreast is ahead.
            distance = max(math.hypot(x, y), 1e-3)
            x, y = x + _STAGGER * off_x, y + _STAGGER * off_y
            scale = distance / max(math.hypot(x, y), 1e-9)
            one[AHEAD], one[LEFT] = x * scale, y * scale
            # The newborn do not count as standing yet, and a berth would part their ranks.
            moves = bodies[slot, VELOCITY_X] != 0 or bodies[slot, VELOCITY_Y] != 0
            moves |= bodies[other, VELOCITY_X] != 0 or bodies[other, VELOCITY_Y] != 0
            if moves and not (bodies[slot, STANDING] and bodies[other, STANDING]):
                one[TOUCHING] *= _LONG_BERTH


@jit.helper
def measure(one: Floats, own: Floats, number: f32) -> None:
    """Adds distances to what `look` saw, and counts those who stand. `number` is the k of `seen[k]`."""
    for lane in range(LANES):
        is_there = (number < own[NEIGHBOURS + lane]) & (number != own[ITSELF + lane])
        # On the very same spot, only their order tells two agents apart.
        one[LEFT + lane] += _NUDGE if number > own[ITSELF + lane] else -_NUDGE
        ahead, left = one[AHEAD + lane], one[LEFT + lane]
        distance = np.sqrt(ahead * ahead + left * left + f32(1e-18))
        stands = abs(one[WISH_AHEAD + lane]) + abs(one[WISH_LEFT + lane]) < f32(AT_REST)
        one[DISTANCE + lane] = distance if is_there else FAR_AWAY
        one[WALKS + lane] = ZERO if stands else ONE
        own[BYSTANDERS + lane] += ONE if stands & is_there else ZERO


@jit.routine
def overlook_quarry(seen: Floats, way_left: float) -> None:
    """Whoever is at the end of its way or beyond, and moving off, does not hold it up until it is close."""
    for entry in range(len(seen)):
        one = seen[entry]
        receding = one[AHEAD] * one[SPEED_AHEAD] + one[LEFT] * one[SPEED_LEFT]
        is_beyond = one[DISTANCE] > max(0.99 * way_left, _UPON * one[TOUCHING])
        if is_beyond and receding > _MOVING_OFF * one[DISTANCE]:
            one[DISTANCE] = FAR_AWAY


@jit.helper
def face(one: Floats, own: Floats) -> None:
    """Turns and scales what was seen into each agent's own frame.

    Where there is nobody, it puts somebody far behind, who adds exactly nothing to any sum.
    """
    for lane in range(LANES):
        way_x, way_y, per_metre = own[WAY_X + lane], own[WAY_Y + lane], own[PER_METRE + lane]
        wish_x, wish_y, distance = one[WISH_AHEAD + lane], one[WISH_LEFT + lane], one[DISTANCE + lane]
        to_unit = one[WALKS + lane] / np.sqrt(wish_x * wish_x + wish_y * wish_y + f32(1e-12))
        x, y, is_there = way_x * per_metre, way_y * per_metre, distance < FAR_AWAY
        _turn(one, WISH_AHEAD + lane, way_x * to_unit, way_y * to_unit, is_there, ZERO)
        _turn(one, AHEAD + lane, x, y, is_there, -FAR_AWAY)
        _turn(one, SPEED_AHEAD + lane, x, y, is_there, ZERO)
        touching = one[TOUCHING + lane] * per_metre
        one[TOUCHING + lane] = touching if is_there else ONE
        one[DISTANCE + lane] = distance * per_metre
        one[PER_DISTANCE + lane] = ONE / (distance * per_metre)


@jit.helper
def _turn(one: Floats, at: int, way_x: f32, way_y: f32, is_there: bool, otherwise: f32) -> None:
    x, y = one[at], one[at + LANES]
    one[at] = x * way_x + y * way_y if is_there else otherwise
    one[at + LANES] = y * way_x - x * way_y if is_there else ZERO
