"""Finds an agent's neighbours, and lays them out in its own frame. `simd_lanes` describes the arrays."""

import math

import numpy as np

from ...base import jit
from ...base.arrays import Floats, Ints
from ...spatial import grid as spatial_grid
from ...spatial.capsules import segment_at, shifted, vector_between
from ...spatial.grid import MAX_NEIGHBOURS, RADIUS, STANDING, VELOCITY_X, VELOCITY_Y, Grid, X, Y, Z
from . import simd_lanes as row
from .simd_lanes import FAR_AWAY, LANES, ONE, ZERO, f32

STANDING_SPEED = 1e-3  # m/s: a slower desired velocity means standing
# Whoever is within this many metres is always among the neighbours.
MIN_NEIGHBOUR_DISTANCE = 0.5
# Beyond that, the search narrows in a dense crowd and widens in the open, to find about this many agents.
_TYPICAL_NEIGHBOURS = 18
_LOOK_AHEAD = 0.75  # how much of the further range lies in front
_CROWDED = 3.5  # metres: the search narrows to this in a stream of about one person to the square metre
_NUDGE = f32(1e-6)  # metres
_MOVING_OFF = 0.5  # m/s
_CAUGHT_UP = 1.5  # times the distance at which bodies touch
_STAGGER = 0.15
# A long body cannot turn its shoulders. It starts to give way this much sooner, so that it need not squeeze.
_LONG_BODY_MARGIN = f32(1.35)
# People keep the same distances whether they are slight or broad.
_SLIGHT_RADIUS, PERSON_RADIUS = 0.15, 0.2  # radii


@jit.helper
def body_scale(radius: float) -> float:
    """Returns the factor by which the pedestrian model's lengths are scaled for a body of this radius."""
    return radius / min(max(radius, _SLIGHT_RADIUS), PERSON_RADIUS)


@jit.helper
def crowding_at(search_radius: float) -> float:
    """Returns 0 for an agent in the open, rising to 1 as its search for neighbours narrows in a crowd."""
    widest = spatial_grid.MAX_NEIGHBOUR_DISTANCE
    return min((widest - search_radius) / (widest - _CROWDED), 1.0)


@jit.helper
def find_neighbours(
    grid: Grid, slot: int, ahead_x: float, ahead_y: float, search_radius: float, near: Ints
) -> tuple[int, float]:
    """Fills `near` with the neighbours, itself among them. Returns their count and the next search radius."""
    body = grid.bodies[slot]
    count, reach = MAX_NEIGHBOURS, search_radius / 0.8
    # A sudden crush overflows the list, which could leave out the nearest.
    while count == MAX_NEIGHBOURS and reach > MIN_NEIGHBOUR_DISTANCE / 10:
        reach = reach * 0.8
        lead = _LOOK_AHEAD * max(reach - MIN_NEIGHBOUR_DISTANCE, 0.0)
        x, y = body[X] + lead * ahead_x, body[Y] + lead * ahead_y
        count = spatial_grid.query_grid(grid, x, y, body[Z], grid.bounds[RADIUS, slot] + reach, near)
    adapted = reach * (1 + 0.1 * (math.sqrt(_TYPICAL_NEIGHBOURS / count) - 1))
    return count, min(max(adapted, MIN_NEIGHBOUR_DISTANCE), spatial_grid.MAX_NEIGHBOUR_DISTANCE)


@jit.helper
def load_neighbours(grid: Grid, desired: Floats, slot: int, near: Ints, neighbours: Floats, lane: int) -> int:
    """Fills a lane from the slots in `near`, in metres along X and Y. Returns the agent's own entry."""
    bodies, self_index, at = grid.bodies, MAX_NEIGHBOURS, lane & (LANES - 1)
    x, y, radius = bodies[slot, X], bodies[slot, Y], bodies[slot, RADIUS]
    for entry in range(len(near)):
        other_slot, other = near[entry], neighbours[entry]
        body, velocity = bodies[other_slot], desired[np.uint32(grid.agent_in_slot[other_slot])]
        other[row.AHEAD + at], other[row.LEFT + at] = body[X] - x, body[Y] - y
        other[row.SPEED_AHEAD + at], other[row.SPEED_LEFT + at] = body[VELOCITY_X], body[VELOCITY_Y]
        other[row.DESIRED_AHEAD + at], other[row.DESIRED_LEFT + at] = velocity[0], velocity[1]
        other[row.RADII + at] = radius + body[RADIUS]
        self_index = entry if other_slot == slot else self_index
    return self_index


@jit.large_helper
def adjust_for_capsules(grid: Grid, slot: int, near: Ints, neighbours: Floats) -> None:
    """Where either body is long, puts the neighbour at the distance and direction between their spines.

    The two then meet as discs would that lay where their spines are nearest. `neighbours` is one lane.
    """
    bodies, spine = grid.bodies, segment_at(grid.spines, slot)
    for entry in range(len(near)):
        other_slot, other = near[entry], neighbours[entry]
        bounding_radii = grid.bounds[RADIUS, slot] + grid.bounds[RADIUS, other_slot]
        if bounding_radii > bodies[slot, RADIUS] + bodies[other_slot, RADIUS]:
            off_x, off_y = bodies[other_slot, X] - bodies[slot, X], bodies[other_slot, Y] - bodies[slot, Y]
            x, y = vector_between(spine, shifted(segment_at(grid.spines, other_slot), off_x, off_y))
            # A little of the offset between their positions tells which of two abreast is ahead.
            distance = max(math.hypot(x, y), 1e-3)
            x, y = x + _STAGGER * off_x, y + _STAGGER * off_y
            scale = distance / max(math.hypot(x, y), 1e-9)
            other[row.AHEAD], other[row.LEFT] = x * scale, y * scale
            # The newborn do not count as standing yet, and a margin would part their ranks.
            moves = bodies[slot, VELOCITY_X] != 0 or bodies[slot, VELOCITY_Y] != 0
            moves |= bodies[other_slot, VELOCITY_X] != 0 or bodies[other_slot, VELOCITY_Y] != 0
            if moves and not (bodies[slot, STANDING] and bodies[other_slot, STANDING]):
                other[row.RADII] *= _LONG_BODY_MARGIN


@jit.helper
def measure_distances(other: Floats, agent: Floats, k: f32) -> None:
    """Stores the distance to each agent's kth neighbour, and counts the neighbours who stand."""
    for lane in range(LANES):
        is_there = (k < agent[row.COUNT + lane]) & (k != agent[row.SELF_INDEX + lane])
        # On the very same spot, only their order tells two agents apart.
        other[row.LEFT + lane] += _NUDGE if k > agent[row.SELF_INDEX + lane] else -_NUDGE
        ahead, left = other[row.AHEAD + lane], other[row.LEFT + lane]
        distance = np.sqrt(ahead * ahead + left * left + f32(1e-18))
        desired_speed = abs(other[row.DESIRED_AHEAD + lane]) + abs(other[row.DESIRED_LEFT + lane])
        stands = desired_speed < f32(STANDING_SPEED)
        other[row.DISTANCE + lane] = distance if is_there else FAR_AWAY
        other[row.WALKS + lane] = ZERO if stands else ONE
        agent[row.STANDING_COUNT + lane] += ONE if stands & is_there else ZERO


@jit.large_helper
def ignore_receding_quarry(neighbours: Floats, distance_left: float) -> None:
    """Ignores neighbours who are at or beyond the agent's destination and moving off, until close."""
    for entry in range(len(neighbours)):
        other = neighbours[entry]
        receding = other[row.AHEAD] * other[row.SPEED_AHEAD] + other[row.LEFT] * other[row.SPEED_LEFT]
        is_beyond = other[row.DISTANCE] > max(0.99 * distance_left, _CAUGHT_UP * other[row.RADII])
        if is_beyond and receding > _MOVING_OFF * other[row.DISTANCE]:
            other[row.DISTANCE] = FAR_AWAY


@jit.helper
def to_agent_frame(other: Floats, agent: Floats) -> None:
    """Rotates and scales a neighbour into each agent's own frame.

    Where there is nobody, it puts somebody far behind, who adds exactly nothing to any sum.
    """
    for lane in range(LANES):
        forward_x, forward_y = agent[row.FORWARD_X + lane], agent[row.FORWARD_Y + lane]
        desired_x, desired_y = other[row.DESIRED_AHEAD + lane], other[row.DESIRED_LEFT + lane]
        inv_scale, distance = agent[row.INV_SCALE + lane], other[row.DISTANCE + lane]
        desired_speed = np.sqrt(desired_x * desired_x + desired_y * desired_y + f32(1e-12))
        to_unit = other[row.WALKS + lane] / desired_speed
        x, y, is_there = forward_x * inv_scale, forward_y * inv_scale, distance < FAR_AWAY
        _rotate(other, row.DESIRED_AHEAD + lane, forward_x * to_unit, forward_y * to_unit, is_there, ZERO)
        _rotate(other, row.AHEAD + lane, x, y, is_there, -FAR_AWAY)
        _rotate(other, row.SPEED_AHEAD + lane, x, y, is_there, ZERO)
        radii = other[row.RADII + lane] * inv_scale
        other[row.RADII + lane] = radii if is_there else ONE
        other[row.DISTANCE + lane] = distance * inv_scale
        other[row.INV_DISTANCE + lane] = ONE / (distance * inv_scale)


@jit.helper
def _rotate(other: Floats, at: int, cosine: f32, sine: f32, is_there: bool, otherwise: f32) -> None:
    """Rotates the vector in row `at` and the next, or sets it to (otherwise, 0) if nobody is there."""
    x, y = other[at], other[at + LANES]
    other[at] = x * cosine + y * sine if is_there else otherwise
    other[at + LANES] = y * cosine - x * sine if is_there else ZERO
