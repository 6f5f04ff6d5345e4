"""Chooses how wide a berth each walker gives the next corner of its route.

Shortest routes all graze the inside of a bend, so a stream that followed them would jam there. A walker who
has a wall beside it keeps its distance from the inside instead, or its share of the width where the way
narrows. A stream then sweeps round in parallel arcs. In the open, each has a berth of its own. The border
of a costly area counts as a wall here.
"""

import math
from typing import NamedTuple, TypeAlias

from ..base import jit
from ..base.arrays import Floats, Ints
from ..base.plane_geometry import norm, offset_to_segment
from ..environment.geometry.walls import THICKNESS, WALL_SIGHT, Walls, gather_walls
from .route_field import MIN_CLEARANCE
from .route_following import CORNER_X, CORNER_Y, CORNER_Z, ONWARD_X, ONWARD_Y, is_clear

# The columns of an arc: its centre; its radius, which is positive for a left turn and 0 for no arc; its kind;
# and the radians by which the route turns there.
CENTER_X, CENTER_Y, RADIUS, KIND, TURN, ARC_SIZE = range(6)
# An arc is measured anew while its corner is far, and then settled. One along a wall moves with the walker.
_TENTATIVE, _SETTLED, _ALONG_WALL = range(3)

_Arc: TypeAlias = tuple[float, float, float, int]
_Pivot: TypeAlias = tuple[float, float, float, float]  # x, y, the wall's thickness, and the turn in radians

_FULL_TURN = math.radians(45)
_SAME_CORNER = 1.5  # body radii
_BESIDE = 0.7  # as a sine from the heading: a wall that is farther ahead or behind is not beside it
_ACROSS = 0.5  # as a cosine from the middle of a bend: the walls that bound its width
_PARALLEL, _IN_COMPANY = 0.97, 0.2  # a cosine, and a `crowding`
_WIDEST_WAY = 9.0  # metres
_TIGHTENINGS = 8
# These are in body radii.
_AT_A_WALL = 5.0  # A corner that is farther from any wall or kerb gets no berth.
_OWN_BERTH, _CROWD_BERTH = 3.0, 20.0
_SETTLING_DISTANCE = 20.0
_CLEAR_AHEAD = 15.0
_CURVE = 15.0  # how far behind a wall the centre of an arc along it lies
_CUT = 1.5
_HOMING = 25.0  # this near its goal, it leaves the wall
_SIDEWAYS, _EASING_OFF = 1.8, 0.7  # m/s²: captured walkers turn and slow for a turn no harder
# As a sine: how far an arc may lead away from the route. Short of a right angle, every step makes progress.
_MAX_DETOUR = math.sin(math.radians(75))


class Walker(NamedTuple):
    x: float
    y: float
    z: float
    heading: float
    radius: float
    route_x: float  # this and the next: the unit vector along its route
    route_y: float
    to_go: float  # metres
    wideness: float  # from 0 to 1: how wide a berth it likes
    crowding: float  # from 0 to 1


@jit.helper
def detour_for(walker: Walker, center_x: float, center_y: float, radius: float) -> float:
    """Returns the sine of the angle by which a walker turns outwards from its route to follow an arc."""
    dx, dy = center_x - walker.x, center_y - walker.y
    distance = max(norm(dx, dy), 1e-9)
    ahead = (dx * walker.route_x + dy * walker.route_y) / distance
    if radius == 0 or ahead <= 0:
        return 0.0
    inside = math.copysign(1.0, radius) * (dy * walker.route_x - dx * walker.route_y) / distance
    sine = min(abs(radius) / distance, 1.0)
    cosine = math.sqrt(1 - sine * sine)
    if cosine * ahead + sine * inside < 0:
        return _MAX_DETOUR
    return min(max(sine * ahead - cosine * inside, 0.0), _MAX_DETOUR)


@jit.helper
def turned_outwards(walker: Walker, radius: float, detour: float) -> tuple[float, float]:
    """Returns the unit vector that leaves the route by a detour, away from the centre of an arc."""
    sine, cosine = -math.copysign(detour, radius), math.sqrt(1 - detour * detour)
    return walker.route_x * cosine - walker.route_y * sine, walker.route_y * cosine + walker.route_x * sine


@jit.helper
def speed_on(walker: Walker, arc: Floats) -> float:
    """Returns the speed that a walker can keep on its way into and round an arc."""
    if arc[KIND] != _SETTLED:
        return math.inf
    radius, distance = abs(arc[RADIUS]), norm(arc[CENTER_X] - walker.x, arc[CENTER_Y] - walker.y)
    # A slight bend can be taken in a wider curve.
    curve = radius + _CUT * walker.radius * max((math.pi / 2 / arc[TURN]) ** 2 - 1, 0.0)
    return math.sqrt(_SIDEWAYS * curve + 2 * _EASING_OFF * max(distance - 1.5 * radius, 0.0))


@jit.large_helper
def plan_arc(walls: Walls, walker: Walker, corner: Floats, arc: Floats, near: Ints) -> None:
    """Keeps the arc that a walker is on, or replaces it with one round the next corner of its route."""
    radius, kind = arc[RADIUS], arc[KIND]
    held = detour_for(walker, arc[CENTER_X], arc[CENTER_Y], radius) if kind == _SETTLED else 0.0
    # The route looks past a corner long before someone on the outside is round it.
    is_under_way = held > 0 and norm(arc[CENTER_X] - walker.x, arc[CENTER_Y] - walker.y) < 1.5 * abs(radius)
    pivot = _pivot_of(walls, walker, corner, near)
    x, y, _, turn = pivot
    is_same = norm(x - arc[CENTER_X], y - arc[CENTER_Y]) < _SAME_CORNER * walker.radius and turn * radius > 0
    if not (is_same and kind == _SETTLED):
        planned = 0.0, 0.0, 0.0, _TENTATIVE
        if turn != 0:
            planned = _arc_round(walls, walker, corner, pivot, arc, near)
        elif radius != 0 and not is_under_way and walker.to_go > _HOMING * walker.radius:
            # Past the last corner, it still keeps its side for as long as the way has two walls.
            side = math.copysign(1.0, radius)
            inside, outside = (
                _wall_beside(walls, walker, side, near),
                _wall_beside(walls, walker, -side, near),
            )
            if inside[2] + outside[2] < _WIDEST_WAY and _is_in_a_way(walker, inside, outside):
                planned = _arc_along(walker, inside, side, arc)
        is_wider = planned[2] * radius > 0 and detour_for(walker, planned[0], planned[1], planned[2]) > held
        if is_wider or not is_under_way:
            arc[CENTER_X], arc[CENTER_Y], arc[RADIUS], arc[KIND] = planned
            arc[TURN] = turn
    if arc[RADIUS] != 0:
        _tighten_until_clear(walls, walker, arc, near)


@jit.helper
def _is_in_a_way(
    walker: Walker, inside: tuple[float, float, float], outside: tuple[float, float, float]
) -> bool:
    """Returns whether the walls beside a walker are a way's. Alone, it does not take clutter for one."""
    return walker.crowding > _IN_COMPANY or inside[0] * outside[0] + inside[1] * outside[1] < -_PARALLEL


@jit.helper
def _arc_along(walker: Walker, wall: tuple[float, float, float], side: float, last: Floats) -> _Arc:
    """Returns an arc that keeps a walker's gap to the wall beside it, as it was when it began to."""
    x, y, gap = wall
    reach = radius = gap + _CURVE * walker.radius
    if last[KIND] == _ALONG_WALL and last[RADIUS] * side > 0:
        radius = min(abs(last[RADIUS]), reach + walker.radius)
    return walker.x + x * reach, walker.y + y * reach, side * radius, _ALONG_WALL


@jit.large_helper
def _pivot_of(walls: Walls, walker: Walker, corner: Floats, near: Ints) -> _Pivot:
    """Returns the point of a wall that the route bends round, the wall's thickness, and the turn, or 0."""
    x, y = corner[CORNER_X], corner[CORNER_Y]
    if math.isnan(x):
        return 0.0, 0.0, 0.0, 0.0
    least, to_x, to_y, thickness = _AT_A_WALL * walker.radius, 0.0, 0.0, 0.0
    for wall in near[: gather_walls(walls, x, y, corner[CORNER_Z], near)]:
        dx, dy = offset_to_segment(walls.segments, wall, x, y)
        gap = norm(dx, dy) - walls.segments[wall, THICKNESS]
        if gap < least and wall < walls.first_in_motion:
            least, to_x, to_y, thickness = gap, dx, dy, walls.segments[wall, THICKNESS]
    in_x, in_y, out_x, out_y = x - walker.x, y - walker.y, corner[ONWARD_X] - x, corner[ONWARD_Y] - y
    turn = math.atan2(in_x * out_y - in_y * out_x, in_x * out_x + in_y * out_y)
    bends_round_it = turn * (in_x * to_y - in_y * to_x) > 0
    # Close to a corner, its bearing says little: the wall must also lie on that side of the route itself.
    bends_round_it &= turn * (walker.route_x * (in_y + to_y) - walker.route_y * (in_x + to_x)) > 0
    return x + to_x, y + to_y, thickness, turn if bends_round_it else 0.0


@jit.large_helper
def _arc_round(walls: Walls, walker: Walker, corner: Floats, pivot: _Pivot, last: Floats, near: Ints) -> _Arc:
    """Returns the arc on which a walker takes a corner."""
    x, y, thickness, turn = pivot
    radius, tightest = walker.radius, MIN_CLEARANCE * walker.radius
    in_x, in_y, to_inside = _wall_beside(walls, walker, math.copysign(1.0, turn), near)
    out_x, out_y, to_outside = _wall_beside(walls, walker, -math.copysign(1.0, turn), near)
    if to_outside < math.inf and in_x * out_x + in_y * out_y > -_ACROSS:
        # What stands across the way is no side of it.
        in_x, in_y, to_inside = 0.0, 0.0, math.inf
    # How far to its side the pivot lies, going by either wall. Without one, that is 0.
    dx, dy = x - walker.x, y - walker.y
    by_inside = dx * in_x + dy * in_y - thickness
    offset = max(by_inside, -dx * out_x - dy * out_y - thickness)
    width = _width_at(walls, walker, corner, pivot, near)
    is_in_a_way = _is_in_a_way(walker, (in_x, in_y, to_inside), (out_x, out_y, to_outside))
    curves_away = by_inside > to_inside + radius / 2 and width < math.inf
    if is_in_a_way and to_inside + to_outside < _WIDEST_WAY and curves_away:
        # The inner wall curves away before the pivot, so it follows that wall.
        return _arc_along(walker, (in_x, in_y, to_inside), math.copysign(1.0, turn), last)
    crowd = _CROWD_BERTH * walker.crowding * min(abs(turn) / _FULL_TURN, 1.0)
    distance = norm(dx, dy) - thickness
    is_near = distance < _SETTLING_DISTANCE * radius + 2 * min(max(offset, 0.0), _WIDEST_WAY)
    keeps_side = walker.crowding > _IN_COMPANY or (is_in_a_way and abs(offset - to_inside) < radius)
    is_bounded = offset + to_outside < _WIDEST_WAY and (width < math.inf or walker.crowding > 0.5)
    if offset > tightest and keeps_side and is_bounded:
        share = (offset - tightest) / max(offset + to_outside - 2 * tightest, offset - tightest)
        berth = min(offset, tightest + share * (width - 2 * tightest)) if is_near else offset
    elif offset > tightest:
        most = min(radius * (_OWN_BERTH + crowd), width / 2)
        berth = most * math.tanh(offset / max(most, 1e-9))
    else:
        most = min(radius * (_OWN_BERTH + crowd), width / 2)
        berth = tightest + walker.wideness * (most - tightest)
    berth = max(min(berth, distance), 1e-9)
    return x, y, math.copysign(berth + thickness, turn), _SETTLED if is_near else _TENTATIVE


@jit.large_helper
def _wall_beside(walls: Walls, walker: Walker, side: float, near: Ints) -> tuple[float, float, float]:
    """Returns the unit vector and the gap to the nearest wall on a walker's left (side 1) or right (-1).

    Without one, they are zero and infinite.
    """
    ahead_x, ahead_y = math.cos(walker.heading), math.sin(walker.heading)
    x, y, least = 0.0, 0.0, math.inf
    for wall in near[: gather_walls(walls, walker.x, walker.y, walker.z, near)]:
        dx, dy = offset_to_segment(walls.segments, wall, walker.x, walker.y)
        distance = norm(dx, dy)
        gap = distance - walls.segments[wall, THICKNESS]
        is_beside = side * (ahead_x * dy - ahead_y * dx) > _BESIDE * distance
        if is_beside and gap < min(least, WALL_SIGHT) and wall < walls.first_in_motion:
            x, y, least = dx / distance, dy / distance, gap
    return x, y, least


@jit.large_helper
def _width_at(walls: Walls, walker: Walker, corner: Floats, pivot: _Pivot, near: Ints) -> float:
    """Returns the least gap from a pivot to a wall on the outside of the bend; infinite if there is none."""
    x, y, thickness, turn = pivot
    middle = math.atan2(corner[CORNER_Y] - walker.y, corner[CORNER_X] - walker.x) + turn / 2
    middle -= math.copysign(math.pi / 2, turn)
    out_x, out_y, least = math.cos(middle), math.sin(middle), WALL_SIGHT
    for wall in near[: gather_walls(walls, x, y, corner[CORNER_Z], near)]:
        dx, dy = offset_to_segment(walls.segments, wall, x, y)
        distance = norm(dx, dy)
        gap = distance - thickness - walls.segments[wall, THICKNESS]
        if dx * out_x + dy * out_y > _ACROSS * distance and gap > walker.radius:
            least = min(least, gap)
    return least if least < WALL_SIGHT else math.inf


@jit.large_helper
def _tighten_until_clear(walls: Walls, walker: Walker, arc: Floats, near: Ints) -> None:
    """Shrinks an arc until nothing stands between the walker and where it joins it."""
    distance = norm(arc[CENTER_X] - walker.x, arc[CENTER_Y] - walker.y)
    found = near[: gather_walls(walls, walker.x, walker.y, walker.z, near)]
    behind_wall = _CURVE * walker.radius if arc[KIND] == _ALONG_WALL else 0.0
    step = max(abs(arc[RADIUS]) - behind_wall, 0.0) / _TIGHTENINGS
    for _ in range(_TIGHTENINGS):
        detour = detour_for(walker, arc[CENTER_X], arc[CENTER_Y], arc[RADIUS])
        if detour == 0:
            return
        x, y = turned_outwards(walker, arc[RADIUS], detour)
        to_join = math.sqrt(max(distance * distance - arc[RADIUS] * arc[RADIUS], 0.0))
        length = min(to_join + walker.radius, _CLEAR_AHEAD * walker.radius)
        if is_clear(walls, found, walker.x, walker.y, x * length, y * length, 1.1 * walker.radius):
            return
        arc[RADIUS] -= math.copysign(min(step, abs(arc[RADIUS])), arc[RADIUS])
    arc[RADIUS] = 0.0
