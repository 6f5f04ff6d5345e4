"""Moves each body as near to its chosen velocity as its limits, the walls and other bodies allow."""

import math

import numpy as np

from .. import jit
from ..arrays import Bools, Floats, Ints
from ..world.agents import STANDING
from ..world.clock import DT
from ..world.geometry import limited, norm, to_segment, wrapped
from ..world.grid import MOST_NEIGHBOURS, RADIUS, Grid, X, Y, gather
from ..world.walls import SIGHT, THICKNESS, Walls, list_near
from ..world.world import World
from .surroundings import PERSON, body_scale

# No step brings two centres nearer than this share of their radii's sum.
TIGHTEST = 0.7

_SIDESTEP = 0.4  # m/s: any faster, a body has to face the way it goes
_TURNING_TIME = 0.15  # seconds in which the heading follows the velocity
# A slow body faces its wish rather than its velocity, which jostling throws about.
_FACING_WISH = 0.6  # m/s
_STEADINESS = 1.4  # radians that count as a small turn, for each m/s by which it is held up
_WALK = 1.34  # m/s
_BRAKING_TIME = 0.3  # seconds in which the gap to a wall may close
_COMFORT_GAP = 0.18  # metres: nearer a wall than this, a walker drifts away from it
_COMFORT_DRIFT = 0.11  # of its speed, each tick
_BRUSHING_GAP = 0.15  # metres: nearer than this, it also slows
_BRUSHING_DRAG = 0.042  # of its speed, each tick
_ROOM_TO_PASS = 2.2  # radii
_OPPOSITE = -0.7  # as a cosine
_AT_REST = 0.01  # m/s


def move_bodies(world: World, chosen: Floats) -> None:
    agents = world.agents
    limits = tuple(
        agents.properties[name] for name in ("radius", "max_speed", "max_acceleration", "turn_rate")
    )
    turns = world.playback.carry(agents, chosen)
    state = agents.position, agents.velocity, agents.heading, agents.turning, agents.is_in_file
    _move(
        _walls_in_reach(world, chosen),
        world.grid,
        chosen,
        turns,
        agents.wish,
        agents.elbow_room,
        limits,
        *state,
    )


def _walls_in_reach(world: World, chosen: Floats) -> Walls:
    """Few still walls are near enough to brake for. Moving ones count from as far off as ever."""
    if not world.walls.first_moving or not len(chosen):
        return world.walls
    fastest = math.sqrt(2) * max(np.abs(chosen).max(), np.abs(world.agents.velocity).max())
    reach = _COMFORT_GAP * max(world.grid.widest / PERSON, 1) + fastest * _BRAKING_TIME
    reach = max(reach, _ROOM_TO_PASS * world.grid.widest)
    return world.walls_within(min(reach, SIGHT))._replace(reach=world.walls.reach)


@jit.kernel(parallel=True)
def _move(
    walls: Walls,
    grid: Grid,
    chosen: Floats,
    turns: Floats,
    wish: Floats,
    elbow_room: Floats,
    limits: tuple[Floats, ...],
    position: Floats,
    velocity: Floats,
    heading: Floats,
    turning: Floats,
    is_in_file: Bools,
) -> None:
    """A body whose turn is not NaN is carried by its clip, and heeds nothing but walls."""
    radius, max_speed, max_acceleration, turn_rate = limits
    for block in jit.prange((len(position) + jit.BLOCK - 1) // jit.BLOCK):
        near, others = np.empty(walls.most_listed, np.int64), np.empty(MOST_NEIGHBOURS, np.uint32)
        contacts = np.empty((walls.most_listed + MOST_NEIGHBOURS, 4))
        for agent in range(block * jit.BLOCK, min((block + 1) * jit.BLOCK, len(position))):
            x, y = limited(chosen[agent, 0], chosen[agent, 1], max_speed[agent])
            old_x, old_y = velocity[agent, 0], velocity[agent, 1]
            reach = (
                _COMFORT_GAP * body_scale(radius[agent]) + max(norm(x, y), norm(old_x, old_y)) * _BRAKING_TIME
            )
            play = _ROOM_TO_PASS * radius[agent]
            count = _find_contacts(walls, position[agent], radius[agent], max(reach, play), near, contacts)
            is_in_file[agent] = _is_between(contacts[:count], play)
            if math.isnan(turns[agent]):
                x, y = _ease_off_walls(contacts[:count], radius[agent], x, y)
                most = math.radians(turn_rate[agent]) * DT
                turning[agent] = _eased(turning[agent], _turn(heading[agent], x, y, wish[agent], most), most)
                heading[agent] += turning[agent]
                x, y = _within_turn(heading[agent], x, y)
                x, y = _accelerated(old_x, old_y, x, y, wish[agent], max_acceleration[agent] * DT)
                # Two may each take half of what lies between them.
                reach = 2 * norm(x, y) * DT - (1 - TIGHTEST) * radius[agent]
                if elbow_room[agent] < reach and not _is_swept(contacts[:count]):
                    found = gather(
                        grid,
                        position[agent, 0],
                        position[agent, 1],
                        position[agent, 2],
                        radius[agent] + reach,
                        others,
                    )
                    count += _add_bodies(
                        grid, position[agent], radius[agent], others[:found], contacts[count:]
                    )
            else:
                heading[agent], turning[agent] = heading[agent] + turns[agent], 0.0
            x, y = _stop_at_contacts(contacts[:count], x, y)
            velocity[agent, 0], velocity[agent, 1] = x, y
            position[agent, 0] += x * DT
            position[agent, 1] += y * DT


@jit.helper
def _find_contacts(
    walls: Walls, place: Floats, radius: float, reach: float, near: Ints, contacts: Floats
) -> int:
    """Fills rows of (direction x, y, gap, the wall's closing speed) for walls within `reach` metres."""
    count = 0
    for entry in range(list_near(walls, place[0], place[1], place[2], near)):
        wall = near[entry]
        segment = walls.segments[wall]
        way_x, way_y = to_segment(walls.segments, wall, place[0], place[1])
        distance = norm(way_x, way_y)
        gap = distance - radius - segment[THICKNESS]
        if gap > reach and wall < walls.first_moving:
            continue
        from_start = norm(place[0] + way_x - segment[0], place[1] + way_y - segment[1])
        share = from_start / max(norm(segment[2] - segment[0], segment[3] - segment[1]), 1e-9)
        if distance < 1e-9:
            # Emitted on the wall itself: its left side is as good as its right.
            way_x, way_y = segment[3] - segment[1], segment[0] - segment[2] + 1e-9
            distance = norm(way_x, way_y)
        way_x, way_y = way_x / distance, way_y / distance
        moves = walls.velocities[wall]
        start_speed, end_speed = moves[0] * way_x + moves[1] * way_y, moves[2] * way_x + moves[3] * way_y
        contacts[count, 0], contacts[count, 1], contacts[count, 2] = way_x, way_y, gap
        contacts[count, 3] = max(-(start_speed + share * (end_speed - start_speed)), 0.0)
        count += 1
    return count


@jit.helper
def _is_between(contacts: Floats, play: float) -> bool:
    """Two walls on opposite sides leave it less than so many metres."""
    is_between = False
    for one in range(len(contacts)):
        for other in range(one):
            cosine = contacts[one, 0] * contacts[other, 0] + contacts[one, 1] * contacts[other, 1]
            is_between |= cosine < _OPPOSITE and contacts[one, 2] + contacts[other, 2] < play
    return is_between


@jit.helper
def _is_swept(contacts: Floats) -> bool:
    """A moving wall pushes it in this tick. That goes before keeping clear of other bodies."""
    is_swept = False
    for entry in range(len(contacts)):
        is_swept |= contacts[entry, 3] * DT > max(contacts[entry, 2], 0.0)
    return is_swept


@jit.helper
def _add_bodies(grid: Grid, place: Floats, radius: float, slots: Ints, contacts: Floats) -> int:
    """Fills rows as for still walls, each halfway across what is left between it and another body."""
    count = 0
    for entry in range(len(slots)):
        other = grid.bodies[slots[entry]]
        way_x, way_y = other[X] - place[0], other[Y] - place[1]
        distance = norm(way_x, way_y)
        if distance > 0:
            contacts[count, 0], contacts[count, 1] = way_x / distance, way_y / distance
            contacts[count, 2], contacts[count, 3] = (distance - TIGHTEST * (radius + other[RADIUS])) / 2, 0.0
            count += 1
    return count


@jit.helper
def _slide(contact: Floats, x: float, y: float, allowed: float) -> tuple[float, float]:
    """The velocity, approaching a wall no faster than `allowed`."""
    excess = max(x * contact[0] + y * contact[1] - allowed, 0.0)
    return x - excess * contact[0], y - excess * contact[1]


@jit.helper
def _ease_off_walls(contacts: Floats, radius: float, x: float, y: float) -> tuple[float, float]:
    """Brakes early enough that walls seldom have to stop a body harder than it can stop itself."""
    if len(contacts) == 0:
        return x, y
    speed, nearest = norm(x, y), 0
    for entry in range(len(contacts)):
        if contacts[entry, 2] < contacts[nearest, 2]:
            nearest = entry
    gap = (contacts[nearest, 2] + radius) / body_scale(radius) - PERSON
    drift = _COMFORT_DRIFT * speed * min(max(1 - gap / _COMFORT_GAP, 0.0), 1.0)
    speed *= 1 - _BRUSHING_DRAG * min(max(1 - gap / _BRUSHING_GAP, 0.0), 1.0)
    x, y = limited(x - drift * contacts[nearest, 0], y - drift * contacts[nearest, 1], speed)
    for entry in range(len(contacts)):
        allowed = max(contacts[entry, 2] / _BRAKING_TIME, -_SIDESTEP) - contacts[entry, 3]
        x, y = _slide(contacts[entry], x, y, allowed)
    return x, y


@jit.helper
def _turn(heading: float, x: float, y: float, wish: Floats, most: float) -> float:
    """Radians turned in this tick."""
    wished_speed, speed = norm(wish[0], wish[1]), norm(x, y)
    if wished_speed > 0:
        weight = max(_FACING_WISH - speed / 2, 0.0) / wished_speed
        x, y = x + wish[0] * weight, y + wish[1] * weight
    elif speed <= _SIDESTEP:
        return 0.0
    turn = wrapped(math.atan2(y, x) - heading)
    # One who waits in a queue does not follow every nudge.
    turn *= abs(turn) / (abs(turn) + _STEADINESS * max(min(wished_speed, _WALK) - speed, 0.0) + 1e-12)
    return min(max(turn * (DT / _TURNING_TIME), -most), most)


@jit.helper
def _eased(last: float, turn: float, most: float) -> float:
    """A body takes a moment to swing round, so a wish that flickers does not shake it."""
    change = most * (DT / _TURNING_TIME)
    return min(max(min(max(turn, last - change), last + change), -most), most)


@jit.helper
def _within_turn(heading: float, x: float, y: float) -> tuple[float, float]:
    """The velocity, no faster sideways or backwards than a sidestep."""
    ahead_x, ahead_y = math.cos(heading), math.sin(heading)
    ahead = max(x * ahead_x + y * ahead_y, -_SIDESTEP)
    left = min(max(y * ahead_x - x * ahead_y, -_SIDESTEP), _SIDESTEP)
    return ahead * ahead_x - left * ahead_y, ahead * ahead_y + left * ahead_x


@jit.helper
def _accelerated(
    old_x: float, old_y: float, x: float, y: float, wish: Floats, most: float
) -> tuple[float, float]:
    change_x, change_y = limited(x - old_x, y - old_y, most)
    x, y = old_x + change_x, old_y + change_y
    return (0.0, 0.0) if norm(x, y) < min(_AT_REST, most) and norm(wish[0], wish[1]) < STANDING else (x, y)


@jit.helper
def _stop_at_contacts(contacts: Floats, x: float, y: float) -> tuple[float, float]:
    """The last word: after this, no step ends nearer a still wall than the body's radius or its start."""
    for _ in range(2):
        for entry in range(len(contacts)):
            x, y = _slide(contacts[entry], x, y, max(contacts[entry, 2], 0.0) / DT - contacts[entry, 3])
    # Sliding along one wall can lead into another. Each wall lies wholly beyond the line through its
    # nearest point, so a step that is shortened to stop at every such line crosses none.
    for entry in range(len(contacts)):
        approach, allowed = x * contacts[entry, 0] + y * contacts[entry, 1], max(contacts[entry, 2], 0.0) / DT
        if approach > allowed + 1e-12:
            x, y = x * allowed / approach, y * allowed / approach
    return x, y
