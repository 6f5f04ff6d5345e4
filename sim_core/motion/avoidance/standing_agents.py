"""Finds a way round people who stand still. `seen` is one agent's lane, in metres along X and Y.

A walker aims past the nearer edge of those in its path. Held up by them all the same, it looks ever further
to one side. Its `impatience` is in seconds: positive for a search to the right, and negative once a wall on
the right has sent the search to the left.
"""

import math

from ...base import jit
from ...base.arrays import Floats, Ints
from ...base.clock import DT
from ...base.plane_geometry import norm, seen_from, to_segment
from ...environment.geometry.walls import THICKNESS, Walls, list_near
from ...spatial.grid import RADIUS, VELOCITY_X, VELOCITY_Y, X, Y, Z
from .neighbour_gathering import AT_REST
from .simd_lanes import AHEAD, DISTANCE, LEFT, SPEED_AHEAD, SPEED_LEFT, TOUCHING, WALKS

_SIGHT = 10.0  # these two in distances at which bodies touch
_BERTH = 1.15
_WIDEST_DETOUR = 0.1  # as a cosine
_PERSISTENCE = 0.6  # how much it prefers the side that it is moving to

_HELD_UP = 0.3  # of its wished speed
_IN_THE_WAY = 1.0  # metres
_QUEUING = 0.15  # m/s: while those in front get on like this, it waits its turn
_PATIENCE = 0.5  # seconds
_SEARCH_RATE = 1.2  # radians for each further second
_SEARCH_SPEED = 1.3  # m/s: even a runner picks its way at a walk
_CALMING = 0.45  # seconds of impatience lost in a second of walking


@jit.helper
def aim(wish_x: float, wish_y: float, impatience: float) -> tuple[float, float, float]:
    """The wished speed, and the unit vector of the way ahead."""
    if abs(wish_x) + abs(wish_y) < AT_REST:
        return 0.0, 1.0, 0.0
    speed = norm(wish_x, wish_y)
    if abs(impatience) <= _PATIENCE:
        return speed, wish_x / speed, wish_y / speed
    angle = math.atan2(wish_y, wish_x) - math.copysign(_turn(impatience), impatience)
    return min(speed, _SEARCH_SPEED), math.cos(angle), math.sin(angle)


@jit.routine
def past_bystanders(
    seen: Floats, walls: Walls, near: Ints, body: Floats, x: float, y: float, way_left: float
) -> tuple[float, float]:
    """The unit vector (x, y), turned to the better edge of whoever stands in its path, if there is one."""
    best_x, best_y, best = x, y, -math.inf
    moving = _PERSISTENCE / max(norm(body[VELOCITY_X], body[VELOCITY_Y]), 0.1)
    for side in (-1.0, 1.0):
        edge_x, edge_y, last = _edge(seen, x, y, side, way_left)
        if last < 0:
            break
        straightness = edge_x * x + edge_y * y
        merit = straightness + moving * (edge_x * body[VELOCITY_X] + edge_y * body[VELOCITY_Y])
        if straightness < _WIDEST_DETOUR or merit <= best:
            continue
        beside = body[X] + float(seen[last, AHEAD]), body[Y] + float(seen[last, LEFT]), body[Z]
        needed = float(seen[last, TOUCHING]) + body[RADIUS]
        if not _meets_wall(walls, near, beside, -side * edge_y, side * edge_x, needed):
            best_x, best_y, best = edge_x, edge_y, merit
    return best_x, best_y


@jit.helper
def _edge(seen: Floats, x: float, y: float, side: float, way_left: float) -> tuple[float, float, int]:
    """The first open direction on the left (side 1) or the right (-1), and whom it grazes; -1 for nobody."""
    edge_x, edge_y, last, has_turned = x, y, -1, True
    while has_turned and edge_x * x + edge_y * y >= _WIDEST_DETOUR:
        has_turned = False
        for entry in range(len(seen)):
            distance, touching = float(seen[entry, DISTANCE]), float(seen[entry, TOUCHING])
            if seen[entry, WALKS] > 0 or distance > min(_SIGHT * touching, way_left - touching):
                continue
            to_x, to_y = float(seen[entry, AHEAD]) / distance, float(seen[entry, LEFT]) / distance
            sine = min(_BERTH * touching / distance, 0.99)
            cosine = math.sqrt(1 - sine * sine)
            if to_x * edge_x + to_y * edge_y > cosine + 1e-5:
                edge_x, edge_y = to_x * cosine - side * to_y * sine, to_y * cosine + side * to_x * sine
                last, has_turned = entry, True
                if edge_x * x + edge_y * y < _WIDEST_DETOUR:
                    break
    return edge_x, edge_y, last


@jit.routine
def later_impatience(
    impatience: float,
    seen: Floats,
    walls: Walls,
    near: Ints,
    body: Floats,
    wished: float,
    x: float,
    y: float,
) -> float:
    """The search goes on round the circle; once the agent is walking, it returns the shorter way."""
    rate = _CALMING if _turn(impatience) > math.pi else -_CALMING
    if norm(body[VELOCITY_X], body[VELOCITY_Y]) < _HELD_UP * wished:
        has_bystander, is_in_queue = False, False
        for entry in range(len(seen)):
            if seen[entry, DISTANCE] - seen[entry, TOUCHING] < _IN_THE_WAY:
                has_bystander |= seen[entry, WALKS] == 0
                is_ahead = seen[entry, AHEAD] * x + seen[entry, LEFT] * y > 0
                is_in_queue |= (
                    is_ahead and seen[entry, SPEED_AHEAD] * x + seen[entry, SPEED_LEFT] * y > _QUEUING
                )
        if has_bystander and (abs(impatience) > _PATIENCE or not is_in_queue):
            rate = 1.0
    place = body[X], body[Y], body[Z]
    if impatience > _PATIENCE and _meets_wall(walls, near, place, x, y, body[RADIUS] + _IN_THE_WAY):
        impatience = -impatience
    later = abs(impatience) + rate * DT
    return math.copysign(later, impatience) if later > 0 and _turn(later) < math.tau else 0.0


@jit.helper
def _turn(impatience: float) -> float:
    return _SEARCH_RATE * (abs(impatience) - _PATIENCE)


@jit.routine
def _meets_wall(
    walls: Walls, near: Ints, place: tuple[float, float, float], x: float, y: float, length: float
) -> bool:
    """Within `length` metres of a place, along the unit vector (x, y)."""
    for entry in range(list_near(walls, place[0], place[1], place[2], near)):
        ahead, left, end_ahead, end_left = seen_from(walls.segments, near[entry], place[0], place[1], x, y)
        if left * end_left < 0 and 0 < ahead + (end_ahead - ahead) * left / (left - end_left) < length:
            return True
        way_x, way_y = to_segment(walls.segments, near[entry], place[0] + length * x, place[1] + length * y)
        if norm(way_x, way_y) < walls.segments[near[entry], THICKNESS]:
            return True
    return False
