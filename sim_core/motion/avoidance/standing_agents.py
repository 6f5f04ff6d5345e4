"""Steers round people who stand still. `neighbours` is one agent's lane, in metres along X and Y.

A walker aims past the nearer edge of those in its path. Held up by them all the same, it looks ever further
to one side. Its `impatience` is in seconds: positive for a search to the right, and negative once a wall on
the right has sent the search to the left.
"""

import math

from ...base import jit
from ...base.arrays import Floats, Ints
from ...base.clock import DT
from ...base.plane_geometry import norm, offset_to_segment, segment_in_local_frame
from ...environment.geometry.walls import THICKNESS, Walls, gather_walls
from ...spatial.bvh import Vector
from ...spatial.grid import RADIUS, VELOCITY_X, VELOCITY_Y, X, Y, Z
from .neighbour_gathering import STANDING_SPEED
from .simd_lanes import AHEAD, DISTANCE, LEFT, RADII, SPEED_AHEAD, SPEED_LEFT, WALKS

_RANGE = 10.0  # these two in distances at which bodies touch
_PASSING_DISTANCE = 1.15
_WIDEST_DETOUR = 0.1  # as a cosine
_PERSISTENCE = 0.6  # how much it prefers the side that it is moving to

_HELD_UP = 0.3  # of its desired speed
_IN_THE_WAY = 1.0  # metres
_QUEUING = 0.15  # m/s: while those in front get on like this, it waits its turn
_PATIENCE = 0.5  # seconds
_SEARCH_RATE = 1.2  # radians for each further second
_SEARCH_SPEED = 1.3  # m/s: even a runner picks its way at a walk
_CALMING = 0.45  # seconds of impatience lost in a second of walking


@jit.helper
def search_direction(desired_x: float, desired_y: float, impatience: float) -> tuple[float, float, float]:
    """Returns the desired speed and its direction as a unit vector, turned aside by impatience."""
    if abs(desired_x) + abs(desired_y) < STANDING_SPEED:
        return 0.0, 1.0, 0.0
    speed = norm(desired_x, desired_y)
    if abs(impatience) <= _PATIENCE:
        return speed, desired_x / speed, desired_y / speed
    angle = math.atan2(desired_y, desired_x) - math.copysign(_search_angle(impatience), impatience)
    return min(speed, _SEARCH_SPEED), math.cos(angle), math.sin(angle)


@jit.large_helper
def direction_past_standing(
    others: Floats, walls: Walls, near: Ints, body: Floats, x: float, y: float, distance_left: float
) -> tuple[float, float]:
    """Returns the unit vector (x, y), turned to the better edge of any who stand in the agent's path."""
    best_x, best_y, best = x, y, -math.inf
    moving = _PERSISTENCE / max(norm(body[VELOCITY_X], body[VELOCITY_Y]), 0.1)
    for side in (-1.0, 1.0):
        edge_x, edge_y, last = _open_direction(others, x, y, side, distance_left)
        if last < 0:
            break
        straightness = edge_x * x + edge_y * y
        merit = straightness + moving * (edge_x * body[VELOCITY_X] + edge_y * body[VELOCITY_Y])
        if straightness < _WIDEST_DETOUR or merit <= best:
            continue
        beside = body[X] + float(others[last, AHEAD]), body[Y] + float(others[last, LEFT]), body[Z]
        needed = float(others[last, RADII]) + body[RADIUS]
        if not _meets_wall(walls, near, beside, -side * edge_y, side * edge_x, needed):
            best_x, best_y, best = edge_x, edge_y, merit
    return best_x, best_y


@jit.helper
def _open_direction(
    others: Floats, x: float, y: float, side: float, limit: float
) -> tuple[float, float, int]:
    """Returns the first open direction on the left (side 1) or right (-1), and whom it grazes, or -1."""
    edge_x, edge_y, last, has_turned = x, y, -1, True
    while has_turned and edge_x * x + edge_y * y >= _WIDEST_DETOUR:
        has_turned = False
        for entry in range(len(others)):
            distance, radii = float(others[entry, DISTANCE]), float(others[entry, RADII])
            if others[entry, WALKS] > 0 or distance > min(_RANGE * radii, limit - radii):
                continue
            to_x, to_y = float(others[entry, AHEAD]) / distance, float(others[entry, LEFT]) / distance
            sine = min(_PASSING_DISTANCE * radii / distance, 0.99)
            cosine = math.sqrt(1 - sine * sine)
            if to_x * edge_x + to_y * edge_y > cosine + 1e-5:
                edge_x, edge_y = to_x * cosine - side * to_y * sine, to_y * cosine + side * to_x * sine
                last, has_turned = entry, True
                if edge_x * x + edge_y * y < _WIDEST_DETOUR:
                    break
    return edge_x, edge_y, last


@jit.large_helper
def next_impatience(
    previous: float, others: Floats, walls: Walls, near: Ints, body: Floats, speed: float, x: float, y: float
) -> float:
    """Returns the next impatience at this desired `speed`. A search goes round, and unwinds the short way."""
    rate = _CALMING if _search_angle(previous) > math.pi else -_CALMING
    if norm(body[VELOCITY_X], body[VELOCITY_Y]) < _HELD_UP * speed:
        has_standing, is_in_queue = False, False
        for entry in range(len(others)):
            if others[entry, DISTANCE] - others[entry, RADII] < _IN_THE_WAY:
                has_standing |= others[entry, WALKS] == 0
                is_ahead = others[entry, AHEAD] * x + others[entry, LEFT] * y > 0
                onward = others[entry, SPEED_AHEAD] * x + others[entry, SPEED_LEFT] * y
                is_in_queue |= is_ahead and onward > _QUEUING
        if has_standing and (abs(previous) > _PATIENCE or not is_in_queue):
            rate = 1.0
    position = body[X], body[Y], body[Z]
    if previous > _PATIENCE and _meets_wall(walls, near, position, x, y, body[RADIUS] + _IN_THE_WAY):
        previous = -previous
    seconds = abs(previous) + rate * DT
    return math.copysign(seconds, previous) if seconds > 0 and _search_angle(seconds) < math.tau else 0.0


@jit.helper
def _search_angle(impatience: float) -> float:
    """Returns the angle by which a held-up agent looks aside for a way on. It grows with impatience."""
    return _SEARCH_RATE * (abs(impatience) - _PATIENCE)


@jit.large_helper
def _meets_wall(walls: Walls, near: Ints, point: Vector, x: float, y: float, length: float) -> bool:
    """Returns whether a wall lies within `length` metres of a point, along the unit vector (x, y)."""
    from_x, from_y, from_z = point
    for wall in near[: gather_walls(walls, from_x, from_y, from_z, near)]:
        ahead, left, end_ahead, end_left = segment_in_local_frame(walls.segments, wall, from_x, from_y, x, y)
        if left * end_left < 0 and 0 < ahead + (end_ahead - ahead) * left / (left - end_left) < length:
            return True
        dx, dy = offset_to_segment(walls.segments, wall, from_x + length * x, from_y + length * y)
        if norm(dx, dy) < walls.segments[wall, THICKNESS]:
            return True
    return False
