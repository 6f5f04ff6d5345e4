"""Moves each body as near to its chosen velocity as its limits, the walls and other bodies allow."""

import math
from typing import NamedTuple

import numpy as np

from ..base import jit
from ..base.arrays import Bools, Floats, Ints
from ..base.clock import DT
from ..base.plane_geometry import clamp_length, norm, offset_to_segment
from ..environment.geometry.walls import THICKNESS, WALL_SIGHT, Walls, gather_walls
from ..navigation.nav_layers import NavLayer
from ..spatial.grid import MAX_NEIGHBOURS, QUERY_BUFFER_SIZE, RADIUS, Grid, X, Y, query_grid
from ..world.world import World
from . import turn_limits
from .avoidance.neighbour_gathering import MIN_NEIGHBOUR_DISTANCE, PERSON_RADIUS, body_scale
from .avoidance.simd_lanes import LANES
from .vehicle_model import drive_on_foot

# No step brings two centres nearer than this fraction of their radii's sum.
MIN_SPACING = 0.7

_BRAKING_TIME = 0.3  # seconds in which the gap to a wall may close
_COMFORT_GAP = 0.18  # metres: nearer a wall than this, a walker drifts away from it
_COMFORT_DRIFT = 0.11  # of its speed, each tick
_BRUSHING_GAP = 0.15  # metres: nearer than this, it also slows
_BRUSHING_DRAG = 0.042  # of its speed, each tick
_ROOM_TO_PASS = 2.2  # radii
_OPPOSITE = -0.7  # as a cosine


class _Discs(NamedTuple):
    chosen: Floats
    turns: Floats  # NaN for a walker. Other bodies, and those that a clip carries, heed nothing but walls
    desired_velocity: Floats
    nearest_gap: Floats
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
    limits = [agents.properties[name] for name in ("radius", "max_speed", "max_acceleration", "turn_rate")]
    turns = drive_on_foot(world, chosen, world.playback.apply_root_motion(agents, chosen))
    state = agents.position, agents.velocity, agents.heading, agents.turning, agents.is_in_file
    columns = chosen, turns, agents.desired_velocity, agents.nearest_gap, *limits, *state
    for layer, rows in world.rows_by_wall_set():
        bodies = _Discs._make(column[rows] for column in columns)
        _move_discs(_walls_in_range(world, layer, chosen), world.grid, bodies)
        if not isinstance(rows, slice):
            for column, moved in zip(state, bodies[-len(state) :], strict=True):
                column[rows] = moved
    return np.isnan(turns)


def _walls_in_range(world: World, layer: NavLayer, chosen: Floats) -> Walls:
    """Returns the walls, indexed for only the still ones near enough to brake for, and all that move."""
    if not layer.walls.first_movable or not len(chosen):
        return layer.walls
    fastest = math.sqrt(2) * max(np.abs(chosen).max(), np.abs(world.agents.velocity).max())
    reach = _COMFORT_GAP * max(world.grid.max_radius / PERSON_RADIUS, 1) + fastest * _BRAKING_TIME
    reach = max(reach, _ROOM_TO_PASS * world.grid.max_radius)
    return layer.walls_within(min(reach, WALL_SIGHT))._replace(reach=layer.walls.reach)


@jit.kernel(parallel=True)
def _move_discs(walls: Walls, grid: Grid, bodies: _Discs) -> None:
    """Moves all bodies by one tick, in place, LANES at a time."""
    count = len(bodies.position)
    for block in jit.prange((count + jit.BLOCK - 1) // jit.BLOCK):
        near, others = np.empty(walls.max_gathered, np.int64), np.empty(QUERY_BUFFER_SIZE, np.uint32)
        contacts = np.empty((LANES, walls.max_gathered + MAX_NEIGHBOURS, 4))
        counts = np.empty(LANES, np.int64)
        batch = np.empty(turn_limits.BATCH_SIZE)
        for first in range(block * jit.BLOCK, min((block + 1) * jit.BLOCK, count), LANES):
            members = counts[: min(LANES, count - first)]
            _load_batch(walls, bodies, first, batch, contacts, members, near)
            turn_limits.apply_limits(batch)
            _step_batch(grid, bodies, first, batch, contacts, members, others)


@jit.large_helper
def _load_batch(
    walls: Walls, bodies: _Discs, first: int, batch: Floats, contacts: Floats, counts: Ints, near: Ints
) -> None:
    """Fills `batch` with the agents from `first`, and `contacts` and `counts` with their walls."""
    for lane in range(LANES):
        # Unused lanes repeat the last agent.
        agent = np.uint32(first + min(lane, len(counts) - 1))
        x, y = clamp_length(bodies.chosen[agent, 0], bodies.chosen[agent, 1], bodies.max_speed[agent])
        batch[turn_limits.NEXT_X + lane], batch[turn_limits.NEXT_Y + lane] = x, y
        batch[turn_limits.OLD_X + lane] = bodies.velocity[agent, 0]
        batch[turn_limits.OLD_Y + lane] = bodies.velocity[agent, 1]
        batch[turn_limits.DESIRED_X + lane] = bodies.desired_velocity[agent, 0]
        batch[turn_limits.DESIRED_Y + lane] = bodies.desired_velocity[agent, 1]
        batch[turn_limits.HEADING + lane] = bodies.heading[agent]
        batch[turn_limits.TURNING + lane] = bodies.turning[agent]
        batch[turn_limits.IS_JOSTLED + lane] = bodies.nearest_gap[agent] < MIN_NEIGHBOUR_DISTANCE
        batch[turn_limits.MAX_TURN + lane] = math.radians(bodies.turn_rate[agent]) * DT
        batch[turn_limits.MAX_CHANGE + lane] = bodies.max_acceleration[agent] * DT
    for lane in range(len(counts)):
        agent, count = np.uint32(first + lane), 0
        radius = bodies.radius[agent]
        x, y = batch[turn_limits.NEXT_X + lane], batch[turn_limits.NEXT_Y + lane]
        space = _ROOM_TO_PASS * radius
        if len(walls.segments):
            speed = max(norm(x, y), norm(batch[turn_limits.OLD_X + lane], batch[turn_limits.OLD_Y + lane]))
            reach = max(_COMFORT_GAP * body_scale(radius) + speed * _BRAKING_TIME, space)
            count = _find_wall_contacts(walls, bodies.position[agent], radius, reach, near, contacts[lane])
        counts[lane], bodies.is_in_file[agent] = count, _is_hemmed_in(contacts[lane][:count], space)
        x, y = _ease_off_walls(contacts[lane][:count], radius, x, y)
        batch[turn_limits.NEXT_X + lane], batch[turn_limits.NEXT_Y + lane] = x, y


@jit.large_helper
def _step_batch(
    grid: Grid, bodies: _Discs, first: int, batch: Floats, contacts: Floats, counts: Ints, others: Ints
) -> None:
    """Moves the agents of a batch by their limited velocities, stopping at walls and other bodies."""
    for lane in range(len(counts)):
        agent, count, its_contacts = np.uint32(first + lane), counts[lane], contacts[lane]
        position, radius = bodies.position[agent], bodies.radius[agent]
        if math.isnan(bodies.turns[agent]):
            x, y = batch[turn_limits.NEXT_X + lane], batch[turn_limits.NEXT_Y + lane]
            bodies.heading[agent] = batch[turn_limits.HEADING + lane]
            bodies.turning[agent] = batch[turn_limits.TURNING + lane]
            # Two may each take half of what lies between them.
            reach = 2 * norm(x, y) * DT - (1 - MIN_SPACING) * radius
            if bodies.nearest_gap[agent] < reach and not _is_pushed_by_wall(its_contacts[:count]):
                found = query_grid(grid, position[0], position[1], position[2], radius + reach, others)
                count += _add_body_contacts(grid, position, radius, others[:found], its_contacts[count:])
        else:
            x, y = clamp_length(bodies.chosen[agent, 0], bodies.chosen[agent, 1], bodies.max_speed[agent])
            bodies.heading[agent] += bodies.turns[agent]
            bodies.turning[agent] = 0.0
        if count:
            x, y = _stop_at_contacts(its_contacts[:count], x, y)
        bodies.velocity[agent, 0], bodies.velocity[agent, 1] = x, y
        position[0] += x * DT
        position[1] += y * DT


@jit.helper
def _find_wall_contacts(
    walls: Walls, position: Floats, radius: float, reach: float, near: Ints, contacts: Floats
) -> int:
    """Fills rows of (direction x, y, gap, the wall's closing speed) for walls within `reach` metres."""
    count = 0
    for wall in near[: gather_walls(walls, position[0], position[1], position[2], near)]:
        segment = walls.segments[wall]
        dx, dy = offset_to_segment(walls.segments, wall, position[0], position[1])
        distance = norm(dx, dy)
        gap = distance - radius - segment[THICKNESS]
        if gap > reach and wall < walls.first_movable:
            continue
        from_start = norm(position[0] + dx - segment[0], position[1] + dy - segment[1])
        fraction = from_start / max(norm(segment[2] - segment[0], segment[3] - segment[1]), 1e-9)
        if distance < 1e-9:
            # Emitted on the wall itself: its left side is as good as its right.
            dx, dy = segment[3] - segment[1], segment[0] - segment[2] + 1e-9
            distance = norm(dx, dy)
        dx, dy = dx / distance, dy / distance
        moves = walls.velocities[wall]
        start_speed, end_speed = moves[0] * dx + moves[1] * dy, moves[2] * dx + moves[3] * dy
        contacts[count, 0], contacts[count, 1], contacts[count, 2] = dx, dy, gap
        contacts[count, 3] = max(-(start_speed + fraction * (end_speed - start_speed)), 0.0)
        count += 1
    return count


@jit.helper
def _is_hemmed_in(contacts: Floats, space: float) -> bool:
    """Returns whether two walls on opposite sides leave the agent less than `space` metres."""
    is_between = False
    for one in range(len(contacts)):
        for other in range(one):
            cosine = contacts[one, 0] * contacts[other, 0] + contacts[one, 1] * contacts[other, 1]
            is_between |= cosine < _OPPOSITE and contacts[one, 2] + contacts[other, 2] < space
    return is_between


@jit.helper
def _is_pushed_by_wall(contacts: Floats) -> bool:
    """Returns whether a moving wall pushes the agent in this tick, which overrides avoiding bodies."""
    is_swept = False
    for entry in range(len(contacts)):
        is_swept |= contacts[entry, 3] * DT > max(contacts[entry, 2], 0.0)
    return is_swept


@jit.helper
def _add_body_contacts(grid: Grid, position: Floats, radius: float, slots: Ints, contacts: Floats) -> int:
    """Adds a contact for each body, like a still wall halfway across the room between the two."""
    count = 0
    for entry in range(len(slots)):
        other = grid.bodies[slots[entry]]
        dx, dy = other[X] - position[0], other[Y] - position[1]
        distance = norm(dx, dy)
        if distance > 0:
            contacts[count, 0], contacts[count, 1] = dx / distance, dy / distance
            contacts[count, 2] = (distance - MIN_SPACING * (radius + other[RADIUS])) / 2
            contacts[count, 3] = 0.0
            count += 1
    return count


@jit.helper
def _limit_approach(contact: Floats, x: float, y: float, allowed: float) -> tuple[float, float]:
    """Returns the velocity, cut to approach a contact no faster than `allowed`."""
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
    gap = (contacts[nearest, 2] + radius) / body_scale(radius) - PERSON_RADIUS
    drift = _COMFORT_DRIFT * speed * min(max(1 - gap / _COMFORT_GAP, 0.0), 1.0)
    speed *= 1 - _BRUSHING_DRAG * min(max(1 - gap / _BRUSHING_GAP, 0.0), 1.0)
    x, y = clamp_length(x - drift * contacts[nearest, 0], y - drift * contacts[nearest, 1], speed)
    for entry in range(len(contacts)):
        allowed = max(contacts[entry, 2] / _BRAKING_TIME, -turn_limits.SIDESTEP_SPEED) - contacts[entry, 3]
        x, y = _limit_approach(contacts[entry], x, y, allowed)
    return x, y


@jit.helper
def _stop_at_contacts(contacts: Floats, x: float, y: float) -> tuple[float, float]:
    """Returns the final velocity, whose step ends no nearer a still wall than the radius or its start."""
    for _ in range(2):
        for contact in contacts:
            x, y = _limit_approach(contact, x, y, max(contact[2], 0.0) / DT - contact[3])
    # Sliding along one wall can lead into another. Each wall lies wholly beyond the line through its
    # nearest point, so a step that is shortened to stop at every such line crosses none.
    for entry in range(len(contacts)):
        approach, allowed = x * contacts[entry, 0] + y * contacts[entry, 1], max(contacts[entry, 2], 0.0) / DT
        if approach > allowed + 1e-12:
            x, y = x * allowed / approach, y * allowed / approach
    return x, y
