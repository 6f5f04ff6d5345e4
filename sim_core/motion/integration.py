"""Moves each body as near to its chosen velocity as its limits, the walls and other bodies allow."""

import math
from typing import NamedTuple

import numpy as np

from ..base import jit
from ..base.arrays import Bools, Floats, Ints
from ..base.clock import DT
from ..base.plane_geometry import limited, norm, to_segment
from ..environment.geometry.walls import SIGHT, THICKNESS, Walls, list_near
from ..navigation.nav_layers import Outlook
from ..spatial.grid import FOUND_SIZE, MOST_NEIGHBOURS, RADIUS, Grid, X, Y, gather
from ..world.world import World
from .avoidance.neighbour_gathering import PERSON, body_scale
from .avoidance.simd_lanes import LANES
from .avoidance.turn_limits import (
    HEADING,
    MOST_CHANGE,
    MOST_TURN,
    NEXT_X,
    NEXT_Y,
    OLD_X,
    OLD_Y,
    SIDESTEP,
    SQUAD_SIZE,
    TURNING,
    WISH_X,
    WISH_Y,
    keep_within_limits,
)
from .vehicle_model import drive_on_foot

# No step brings two centres nearer than this share of their radii's sum.
TIGHTEST = 0.7

_BRAKING_TIME = 0.3  # seconds in which the gap to a wall may close
_COMFORT_GAP = 0.18  # metres: nearer a wall than this, a walker drifts away from it
_COMFORT_DRIFT = 0.11  # of its speed, each tick
_BRUSHING_GAP = 0.15  # metres: nearer than this, it also slows
_BRUSHING_DRAG = 0.042  # of its speed, each tick
_ROOM_TO_PASS = 2.2  # radii
_OPPOSITE = -0.7  # as a cosine


class _Bodies(NamedTuple):
    chosen: Floats
    turns: Floats  # one with a turn is no walker, or is carried by its clip: it heeds nothing but walls
    wish: Floats
    elbow_room: Floats
    radius: Floats
    max_speed: Floats
    max_acceleration: Floats
    turn_rate: Floats
    position: Floats
    velocity: Floats
    heading: Floats
    turning: Floats
    is_in_file: Bools


def move_bodies(world: World, chosen: Floats) -> Bools:
    """Moves each agent as a disc, and returns which of them heed other bodies."""
    agents = world.agents
    limits = tuple(
        agents.properties[name] for name in ("radius", "max_speed", "max_acceleration", "turn_rate")
    )
    turns = drive_on_foot(world, chosen, world.playback.carry(agents, chosen))
    state = agents.position, agents.velocity, agents.heading, agents.turning, agents.is_in_file
    for outlook, rows in world.by_walls():
        bodies = _Bodies._make(
            column[rows] for column in (chosen, turns, agents.wish, agents.elbow_room, *limits, *state)
        )
        _move(_walls_in_reach(world, outlook, chosen), world.grid, bodies)
        for column, moved in (
            zip(state, bodies[-len(state) :], strict=True) if not isinstance(rows, slice) else ()
        ):
            column[rows] = moved
    return np.isnan(turns)


def _walls_in_reach(world: World, outlook: Outlook, chosen: Floats) -> Walls:
    """Few still walls are near enough to brake for. Moving ones count from as far off as ever."""
    if not outlook.walls.first_moving or not len(chosen):
        return outlook.walls
    fastest = math.sqrt(2) * max(np.abs(chosen).max(), np.abs(world.agents.velocity).max())
    reach = _COMFORT_GAP * max(world.grid.widest / PERSON, 1) + fastest * _BRAKING_TIME
    reach = max(reach, _ROOM_TO_PASS * world.grid.widest)
    return outlook.walls_within(min(reach, SIGHT))._replace(reach=outlook.walls.reach)


@jit.kernel(parallel=True)
def _move(walls: Walls, grid: Grid, bodies: _Bodies) -> None:
    count = len(bodies.position)
    for block in jit.prange((count + jit.BLOCK - 1) // jit.BLOCK):
        near, others = np.empty(walls.most_listed, np.int64), np.empty(FOUND_SIZE, np.uint32)
        contacts, counts = (
            np.empty((LANES, walls.most_listed + MOST_NEIGHBOURS, 4)),
            np.empty(LANES, np.int64),
        )
        squad = np.empty(SQUAD_SIZE)
        for first in range(block * jit.BLOCK, min((block + 1) * jit.BLOCK, count), LANES):
            members = counts[: min(LANES, count - first)]
            _line_up(walls, bodies, first, squad, contacts, members, near)
            keep_within_limits(squad)
            _step(grid, bodies, first, squad, contacts, members, others)


@jit.routine
def _line_up(
    walls: Walls, bodies: _Bodies, first: int, squad: Floats, contacts: Floats, counts: Ints, near: Ints
) -> None:
    """Fills `squad` with the agents from `first`, and `contacts` and `counts` with their walls."""
    for lane in range(LANES):
        # Lanes to spare repeat the last agent.
        agent = np.uint32(first + min(lane, len(counts) - 1))
        x, y = limited(bodies.chosen[agent, 0], bodies.chosen[agent, 1], bodies.max_speed[agent])
        squad[NEXT_X + lane], squad[NEXT_Y + lane] = x, y
        squad[OLD_X + lane], squad[OLD_Y + lane] = bodies.velocity[agent, 0], bodies.velocity[agent, 1]
        squad[WISH_X + lane], squad[WISH_Y + lane] = bodies.wish[agent, 0], bodies.wish[agent, 1]
        squad[HEADING + lane], squad[TURNING + lane] = bodies.heading[agent], bodies.turning[agent]
        squad[MOST_TURN + lane] = math.radians(bodies.turn_rate[agent]) * DT
        squad[MOST_CHANGE + lane] = bodies.max_acceleration[agent] * DT
    for lane in range(len(counts)):
        agent, count = np.uint32(first + lane), 0
        radius, x, y = bodies.radius[agent], squad[NEXT_X + lane], squad[NEXT_Y + lane]
        play = _ROOM_TO_PASS * radius
        if len(walls.segments):
            speed = max(norm(x, y), norm(squad[OLD_X + lane], squad[OLD_Y + lane]))
            reach = max(_COMFORT_GAP * body_scale(radius) + speed * _BRAKING_TIME, play)
            count = _find_contacts(walls, bodies.position[agent], radius, reach, near, contacts[lane])
        counts[lane], bodies.is_in_file[agent] = count, _is_between(contacts[lane][:count], play)
        squad[NEXT_X + lane], squad[NEXT_Y + lane] = _ease_off_walls(contacts[lane][:count], radius, x, y)


@jit.routine
def _step(
    grid: Grid, bodies: _Bodies, first: int, squad: Floats, contacts: Floats, counts: Ints, others: Ints
) -> None:
    for lane in range(len(counts)):
        agent, count, own = np.uint32(first + lane), counts[lane], contacts[lane]
        place, radius = bodies.position[agent], bodies.radius[agent]
        if math.isnan(bodies.turns[agent]):
            x, y = squad[NEXT_X + lane], squad[NEXT_Y + lane]
            bodies.heading[agent], bodies.turning[agent] = squad[HEADING + lane], squad[TURNING + lane]
            # Two may each take half of what lies between them.
            reach = 2 * norm(x, y) * DT - (1 - TIGHTEST) * radius
            if bodies.elbow_room[agent] < reach and not _is_swept(own[:count]):
                found = gather(grid, place[0], place[1], place[2], radius + reach, others)
                count += _add_bodies(grid, place, radius, others[:found], own[count:])
        else:
            x, y = limited(bodies.chosen[agent, 0], bodies.chosen[agent, 1], bodies.max_speed[agent])
            bodies.heading[agent] += bodies.turns[agent]
            bodies.turning[agent] = 0.0
        if count:
            x, y = _stop_at_contacts(own[:count], x, y)
        bodies.velocity[agent, 0], bodies.velocity[agent, 1] = x, y
        place[0] += x * DT
        place[1] += y * DT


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
        allowed = max(contacts[entry, 2] / _BRAKING_TIME, -SIDESTEP) - contacts[entry, 3]
        x, y = _slide(contacts[entry], x, y, allowed)
    return x, y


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
