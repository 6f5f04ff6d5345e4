"""Keeps long bodies out of each other, of round ones and of walls, as they step and turn.

`integration.py` moves every agent as a disc. Here each step is then changed as little as will keep the whole
body clear: it slides along what it meets, and turns less or is turned aside. Agents take turns, and each is
checked against where the others are by then, so that no two can take the same room.
"""

import math
from typing import NamedTuple, TypeAlias

import numpy as np

from ..base import jit
from ..base.arrays import Bools, Floats, Ints
from ..base.clock import DT
from ..base.plane_geometry import norm, wrap_angle
from ..base.vectors import xy_lengths
from ..environment.geometry.walls import THICKNESS, Walls, gather_walls
from ..spatial.capsules import END_COUNT, Segment, distance_between, segment_at, shortest_link_from_end
from ..spatial.grid import QUERY_BUFFER_SIZE, Grid, query_grid
from ..world.world import World
from .integration import MIN_SPACING
from .turn_limits import SIDESTEP_SPEED

_CLOSING = 0.3  # the fraction of a gap that may close in one tick
_SKIN = 0.04  # of its radius: room that it leaves, since a turn is not quite a straight move
_SEPARATION_STEP = 0.5 * DT  # metres in a tick, at which it leaves what it overlaps
_PIVOT = 0.35  # of its spine's length: a push this far from its position turns it as much as it moves it
_ITERATIONS, _HALVINGS = 8, 4
_MAX_SEARCHES = 8  # along one spine
_MAX_STEP = 2.0  # metres: any longer is a leap, which nobody can allow for
_MAX_NEAR = 64  # bodies

# A body or a wall near an agent is a segment, with these further columns.
_RADII, _GAP, _RECEDING_X, _RECEDING_Y, _END_RECEDING_X, _END_RECEDING_Y, _KIND, _NEAR_SIZE = range(4, 12)
_STILL_WALL, _MOVING_WALL, _BODY, _DISC = range(4)  # the last is a round body beside a round one
# A limit on a step: x, y and the turn, each times its factor, should sum to at most SOFT, and must to HARD.
_X, _Y, _TURN, _SOFT, _HARD, _LIMIT_SIZE = range(6)

_Step: TypeAlias = tuple[float, float, float]  # x, y and the turn
_Scratch: TypeAlias = tuple[Ints, Ints]  # a search's slots, and for each agent the last one who found it


class _Capsules(NamedTuple):
    poses: Floats  # n x 3: x, y and heading, where it is by now
    spines: Floats  # n x 4, likewise
    lengths: Floats  # n x 2: of its spine, behind and ahead
    radius: Floats
    heeds_bodies: Bools
    turn_rate: Floats
    position: Floats  # where its step would take it
    velocity: Floats
    heading: Floats
    turning: Floats


class LongBodySteps:
    """Notes where each step begins, before the bodies move, so that it can correct the steps afterwards."""

    def __init__(self, world: World) -> None:
        agents = world.agents
        self._world, self._carried = world, [carry.rows for carry in world.carries]
        if agents.has_spines:
            self._poses = np.column_stack([agents.position[:, :2], agents.heading])

    def keep_apart(self, heeds_bodies: Bools) -> None:
        """Corrects the steps that have been taken. The carried stay where they were put."""
        world, agents = self._world, self._world.agents
        if not agents.has_spines or not len(agents):
            return
        poses, is_free = self._poses, np.ones(len(agents), bool)
        max_step = min(float(xy_lengths(agents.position[:, :2] - poses[:, :2]).max()), _MAX_STEP)
        for rows in self._carried:
            poses[rows, :2], poses[rows, 2] = agents.position[rows, :2], agents.heading[rows]
            is_free[rows] = False
        bodies = _Capsules(
            *(poses, np.empty((len(agents), 4)), agents.spine_lengths(), agents.properties["radius"]),
            *(heeds_bodies, agents.properties["turn_rate"]),
            *(agents.position, agents.velocity, agents.heading, agents.turning),
        )
        for layer, part in world.rows_by_wall_set():
            rows = np.arange(len(agents))[part]
            _keep_apart(layer.walls, world.grid, bodies, rows[is_free[rows]], max_step)


@jit.kernel()
def _keep_apart(walls: Walls, grid: Grid, bodies: _Capsules, rows: Ints, max_step: float) -> None:
    """Corrects the steps of the agents in `rows`, one after another, in place."""
    listed, slots = np.empty(walls.max_gathered, np.int64), np.empty(QUERY_BUFFER_SIZE, np.uint32)
    near = np.empty((walls.max_gathered + _MAX_NEAR, _NEAR_SIZE))
    limits, seen_by = np.empty((END_COUNT * len(near), _LIMIT_SIZE)), np.full(len(bodies.poses), -1)
    for agent in range(len(bodies.poses)):
        _commit_step(bodies, agent, (0.0, 0.0, 0.0))
    for agent in rows:
        x, y = bodies.position[agent, 0], bodies.position[agent, 1]
        pose, longer = bodies.poses[agent], max(bodies.lengths[agent, 0], bodies.lengths[agent, 1])
        step = x - pose[0], y - pose[1], wrap_angle(bodies.heading[agent] - pose[2])
        reach = (norm(step[0], step[1]) + longer * abs(step[2])) / _CLOSING + _SKIN * bodies.radius[agent]
        reach += _SEPARATION_STEP
        count = 0
        if bodies.heeds_bodies[agent]:
            count = _find_bodies(grid, bodies, agent, reach, max_step, (slots, seen_by), near)
        is_concerned = longer > 0
        for entry in range(count):
            is_concerned |= near[entry, _KIND] == _BODY
        if is_concerned:
            count += _find_walls(walls, bodies, agent, reach, listed, near[count:])
        if is_concerned and count:
            taken = _allowed_step(bodies, agent, step, near[:count], limits)
            if taken != step:
                step = taken
                bodies.position[agent, 0], bodies.position[agent, 1] = pose[0] + step[0], pose[1] + step[1]
                bodies.velocity[agent, 0], bodies.velocity[agent, 1] = step[0] / DT, step[1] / DT
                bodies.heading[agent], bodies.turning[agent] = pose[2] + step[2], step[2]
        _commit_step(bodies, agent, step)


@jit.large_helper
def _spine_after(bodies: _Capsules, agent: int, step: _Step) -> Segment:
    """Returns the axis of an agent's capsule, from back to front, after a step of (x, y, turn)."""
    pose, back, front = bodies.poses[agent], bodies.lengths[agent, 0], bodies.lengths[agent, 1]
    x, y = pose[0] + step[0], pose[1] + step[1]
    if back + front == 0:
        return x, y, x, y
    cosine, sine = math.cos(pose[2] + step[2]), math.sin(pose[2] + step[2])
    return x - back * cosine, y - back * sine, x + front * cosine, y + front * sine


@jit.large_helper
def _commit_step(bodies: _Capsules, agent: int, step: _Step) -> None:
    """Applies a step to an agent's pose and spine, so that later agents are checked against them."""
    spine = _spine_after(bodies, agent, step)
    for column in range(4):
        bodies.spines[agent, column] = spine[column]
    for column in range(3):
        bodies.poses[agent, column] += step[column]


@jit.large_helper
def _find_bodies(
    grid: Grid, bodies: _Capsules, agent: int, reach: float, max_step: float, scratch: _Scratch, near: Floats
) -> int:
    """Fills `near` with the bodies within reach, searching along the spine: one search could overflow."""
    (slots, seen_by), spine, radius = scratch, segment_at(bodies.spines, agent), bodies.radius[agent]
    length, count = bodies.lengths[agent, 0] + bodies.lengths[agent, 1], 0
    searches = min(int(length / (2 * radius + 0.5)) + 1, _MAX_SEARCHES)
    seen_by[agent], around = agent, radius + length / (2 * searches) + reach * _CLOSING + max_step
    for search in range(searches):
        fraction = (search + 0.5) / searches
        x, y = spine[0] + fraction * (spine[2] - spine[0]), spine[1] + fraction * (spine[3] - spine[1])
        for slot in slots[: query_grid(grid, x, y, bodies.position[agent, 2], around, slots)]:
            other = grid.agent_in_slot[slot]
            if seen_by[other] != agent and count < _MAX_NEAR:
                seen_by[other], row = agent, near[count]
                for column in range(4):
                    row[column] = bodies.spines[other, column]
                are_discs = length + bodies.lengths[other, 0] + bodies.lengths[other, 1] == 0
                row[_KIND] = _DISC if are_discs else _BODY
                row[_RADII] = (radius + bodies.radius[other]) * (MIN_SPACING if are_discs else 1.0)
                row[_GAP] = distance_between(spine, segment_at(near, count)) - row[_RADII]
                row[_RECEDING_X] = row[_END_RECEDING_X] = bodies.velocity[other, 0] * DT
                row[_RECEDING_Y] = row[_END_RECEDING_Y] = bodies.velocity[other, 1] * DT
                count += int(row[_GAP] < reach)
    return count


@jit.large_helper
def _find_walls(walls: Walls, bodies: _Capsules, agent: int, reach: float, listed: Ints, near: Floats) -> int:
    """Fills `near` with the walls within reach."""
    pose, spine, count = bodies.poses[agent], segment_at(bodies.spines, agent), 0
    for wall in listed[: gather_walls(walls, pose[0], pose[1], bodies.position[agent, 2], listed)]:
        row, speed = near[count], 0.0
        for column in range(4):
            row[column] = walls.segments[wall, column]
            row[_RECEDING_X + column] = walls.velocities[wall, column] * DT
            speed += abs(row[_RECEDING_X + column])
        row[_KIND] = _MOVING_WALL if speed > 0 else _STILL_WALL
        row[_RADII] = bodies.radius[agent] + walls.segments[wall, THICKNESS]
        row[_GAP] = distance_between(spine, segment_at(near, count)) - row[_RADII]
        count += int(row[_GAP] < reach + speed)
    return count


@jit.large_helper
def _allowed_step(bodies: _Capsules, agent: int, step: _Step, near: Floats, limits: Floats) -> _Step:
    """Returns the step nearest to this one that brings its body no deeper into anything."""
    count, is_pushed, overlaps = 0, False, False
    for entry in range(len(near)):
        added = _add_limits(bodies, agent, near, entry, limits[count:])
        for limit in range(count, count + added):
            is_pushed |= limits[limit, _HARD] < 0
        count += added
        overlaps |= near[entry, _GAP] < -1e-6
    if step == (0.0, 0.0, 0.0) and not (is_pushed or overlaps):
        return step
    x, y, turn = _fit_to_limits(bodies, agent, step, limits[:count], is_pushed)
    for _ in range(_HALVINGS):
        spine, is_clear = _spine_after(bodies, agent, (x, y, turn)), True
        for entry in range(len(near)):
            # A moving wall pushes it into other bodies if it must, but not through a still wall.
            if near[entry, _KIND] == _STILL_WALL or not (is_pushed or near[entry, _KIND] == _MOVING_WALL):
                gap = distance_between(spine, segment_at(near, entry)) - near[entry, _RADII]
                is_clear &= gap >= min(near[entry, _GAP], 0.0) - 1e-9
        if is_clear:
            return x, y, turn
        x, y, turn = x / 2, y / 2, turn / 2
    return 0.0, 0.0, 0.0


@jit.large_helper
def _add_limits(bodies: _Capsules, agent: int, near: Floats, entry: int, limits: Floats) -> int:
    """Adds a limit for each end of its spine and of what is near, and returns how many."""
    row, pose, line = near[entry], bodies.poses[agent], segment_at(near, entry)
    if row[_GAP] + row[_RADII] < 1e-9:
        return 0  # The lines cross, and any way out is a good one.
    length = max(norm(line[2] - line[0], line[3] - line[1]), 1e-9)
    for end in range(END_COUNT):
        x, y, dx, dy = shortest_link_from_end(segment_at(bodies.spines, agent), line, end)
        fraction, distance = norm(x + dx - line[0], y + dy - line[1]) / length, norm(dx, dy)
        dx, dy, gap, limit = dx / distance, dy / distance, distance - row[_RADII], limits[end]
        receding = (1 - fraction) * (row[_RECEDING_X] * dx + row[_RECEDING_Y] * dy)
        receding += fraction * (row[_END_RECEDING_X] * dx + row[_END_RECEDING_Y] * dy)
        limit[_X], limit[_Y], limit[_TURN] = dx, dy, (x - pose[0]) * dy - (y - pose[1]) * dx
        limit[_HARD] = max(gap, 0.0) + (min(receding, 0.0) if row[_KIND] == _MOVING_WALL else 0.0)
        eased = max(_CLOSING * (gap - _SKIN * bodies.radius[agent]), -_SEPARATION_STEP) + max(receding, 0.0)
        limit[_SOFT] = limit[_HARD] if row[_KIND] == _DISC else min(eased, limit[_HARD])
    return END_COUNT


@jit.large_helper
def _fit_to_limits(bodies: _Capsules, agent: int, step: _Step, limits: Floats, is_pushed: bool) -> _Step:
    """Returns the step, moved to within each limit in turn until it is within them all, or nearly."""
    (x, y, turn), heading = step, bodies.poses[agent, 2]
    cosine, sine = math.cos(heading), math.sin(heading)
    inertia = max((_PIVOT * (bodies.lengths[agent, 0] + bodies.lengths[agent, 1])) ** 2, 1e-12)
    max_turn = max(math.radians(bodies.turn_rate[agent]) * DT, abs(turn))
    ahead, left = x * cosine + y * sine, y * cosine - x * sine
    slowest, fastest = min(ahead, -SIDESTEP_SPEED * DT), max(ahead, SIDESTEP_SPEED * DT)
    max_aside = max(abs(left), SIDESTEP_SPEED * DT)
    for _ in range(_ITERATIONS):
        worst = 0.0
        for limit in limits:
            excess = x * limit[_X] + y * limit[_Y] + turn * limit[_TURN] - limit[_SOFT]
            if excess > 0:
                worst, push = max(worst, excess), excess / (1 + limit[_TURN] ** 2 / inertia)
                x, y, turn = x - push * limit[_X], y - push * limit[_Y], turn - push * limit[_TURN] / inertia
        if worst < 1e-6:
            break
        if not is_pushed:
            ahead = min(max(x * cosine + y * sine, slowest), fastest)
            left = min(max(y * cosine - x * sine, -max_aside), max_aside)
            x, y = ahead * cosine - left * sine, ahead * sine + left * cosine
            turn = min(max(turn, -max_turn), max_turn)
    for limit in limits[: 0 if is_pushed else len(limits)]:
        approach = x * limit[_X] + y * limit[_Y] + turn * limit[_TURN]
        if approach > limit[_HARD] + 1e-9:
            fraction = limit[_HARD] / approach
            x, y, turn = x * fraction, y * fraction, turn * fraction
    return x, y, turn
