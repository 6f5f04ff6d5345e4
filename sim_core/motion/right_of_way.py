"""Ends a stand-off in a passage for one: those bound one way back out, and wait until the others are through.

The right of way belongs to a goal, and is drawn anew from time to time, so that no endless stream keeps it.
Whoever backs out passes it on to those behind, so the foremost of the favoured always gets on.
"""

import math
from typing import TypeAlias

import numpy as np

from ..agents.agents import Agents
from ..base import jit, random_numbers
from ..base.arrays import Bools, Floats, Ints
from ..base.clock import DT, TICK_RATE
from ..base.columns import NONE
from ..base.plane_geometry import norm
from ..base.vectors import xy_lengths
from ..spatial.grid import QUERY_BUFFER_SIZE, Grid, query_grid
from ..world.world import World

# The columns of `Agents.backing`. The seconds count down through backing out, and then through waiting.
_SECONDS, _PRIORITY, _BACK_X, _BACK_Y = range(4)

_WALKING, _STALLED, _HELD_UP = 0.2, 0.1, 0.4  # m/s: a desired speed, and two speeds of real progress
_PATIENCE, _RECOVERY = 2.0, 3.0  # seconds of being stalled; and those forgotten in a second of walking
_DRAW_INTERVAL = 60 * TICK_RATE  # ticks between two draws
_TOUCHING, _FOLLOWING = 0.25, 1.2  # metres between two bodies
_BACKING_TIME, _WAITING_TIME = 0.6, 4.0  # seconds after the last urging, and after the last one has passed
_BACKING_SPEED = 0.9  # m/s
_VEERING = 0.7  # sideways, for each metre backwards
_CREEPING = 0.01  # of its desired velocity: one who stood could not be nudged aside
_CONFLICT_COSINE = 0.3  # the cosine up to which two directions conflict

_Bodies: TypeAlias = tuple[Floats, Floats, Floats, Bools, Floats]


def give_right_of_way(world: World) -> None:
    """Makes the agents who lose a stand-off back out and wait, by replacing their desired velocities."""
    agents = world.agents
    if not any(len(layer.walls.segments) for layer in world.nav_layers):
        return
    speed = xy_lengths(agents.desired_velocity)
    progress = (agents.velocity * agents.desired_velocity).sum(axis=1)  # its onward speed, times `speed`
    is_stalled = (speed > _WALKING) & (progress < _STALLED * speed)
    # Two who push each other to and fro in a passage are getting nowhere either.
    recovery = _RECOVERY * ~(agents.is_in_file & (speed > _HELD_UP) & (progress < _HELD_UP * speed))
    agents.stalled = (agents.stalled + np.where(is_stalled, DT, -recovery * DT)).clip(0, _PATIENCE + 1)
    is_yielding = agents.backing[:, _SECONDS] > 0
    is_shut_in = (agents.stalled > _PATIENCE) & agents.is_in_file
    if not (is_yielding.any() or is_shut_in.any()):
        return
    rows = np.flatnonzero(is_yielding | ((speed > _WALKING) & (progress < _HELD_UP * speed)))
    # Names, unlike numbers, do not depend on what else is in the shot.
    targets = world.targets.only_targets(agents.goal)
    sides = np.where(targets == NONE, agents.key, world.static_entities.key[targets])
    priorities = random_numbers.uniform(sides, "right of way", world.tick // _DRAW_INTERVAL)
    bodies = agents.position, agents.properties["radius"], agents.bounding_radius, is_shut_in, priorities
    agents.backing = _update_backing(world.grid, rows, bodies, agents.desired_velocity, agents.backing)
    rows = np.flatnonzero(agents.backing[:, _SECONDS] > 0)
    agents.desired_velocity[rows] = np.where(
        agents.backing[rows, _SECONDS, None] > _WAITING_TIME,
        agents.backing[rows, _BACK_X:] * np.minimum(speed[rows], _BACKING_SPEED)[:, None],
        agents.desired_velocity[rows] * _CREEPING,
    )
    agents.distance_left[rows] = 0


def are_giving_way(agents: Agents, rows: Ints) -> Bools:
    """Returns who is backing out, or waiting for others to get through."""
    return agents.backing[rows, _SECONDS] > 0


@jit.kernel()
def _update_backing(grid: Grid, rows: Ints, bodies: _Bodies, desired: Floats, backing: Floats) -> Floats:
    """Returns the next `Agents.backing`: who must back out or wait for a neighbour of higher priority."""
    position, radius, reach, is_shut_in, priorities = bodies
    updated, near = backing.copy(), np.empty(QUERY_BUFFER_SIZE, np.uint32)
    for agent in range(len(updated)):
        updated[agent, _SECONDS] = max(updated[agent, _SECONDS] - DT, 0.0)
    for agent in rows:
        x, y, seconds = position[agent, 0], position[agent, 1], backing[agent, _SECONDS]
        speed = norm(desired[agent, 0], desired[agent, 1])
        best = max(priorities[agent], backing[agent, _PRIORITY] if seconds > _WAITING_TIME else 0.0)
        for slot in near[: query_grid(grid, x, y, position[agent, 2], reach[agent] + _FOLLOWING, near)]:
            other = grid.agent_in_slot[slot]
            off_x, off_y = x - position[other, 0], y - position[other, 1]
            is_companion = priorities[other] == priorities[agent]
            lead = off_x * desired[agent, 0] + off_y * desired[agent, 1]
            if is_companion and lead > -radius[agent] * speed:
                # Nobody jumps the queue of those who wait.
                updated[other, _SECONDS] = max(updated[other, _SECONDS], min(seconds, _WAITING_TIME) - DT)
            passes_on = backing[other, _SECONDS] > _WAITING_TIME
            priority = backing[other, _PRIORITY] if passes_on else priorities[other]
            dx = backing[other, _BACK_X] if passes_on else desired[other, 0]
            dy = backing[other, _BACK_Y] if passes_on else desired[other, 1]
            length = norm(dx, dy)
            if other == agent or priority <= best or length < _WALKING:
                continue
            dx, dy = dx / length, dy / length
            ahead, left = off_x * dx + off_y * dy, off_y * dx - off_x * dy
            along = desired[agent, 0] * dx + desired[agent, 1] * dy
            if ahead <= 0 or along >= _CONFLICT_COSINE * speed:
                continue
            if seconds > 0 and backing[other, _SECONDS] == 0:
                updated[agent, _SECONDS] = max(updated[agent, _SECONDS], _WAITING_TIME)
            is_close = norm(off_x, off_y) < reach[agent] + reach[other] + _TOUCHING
            is_in_line = abs(left) < 1.1 * (radius[agent] + radius[other])
            is_pressed = is_close and (passes_on or is_shut_in[other] or is_shut_in[agent])
            if (is_in_line and (seconds > 0 or is_pressed)) or (is_pressed and is_companion):
                aside, scale = math.copysign(_VEERING, left), 1 / norm(1.0, _VEERING)
                # What is passed on fades, so that two who back out cannot keep each other at it.
                best, updated[agent, _PRIORITY] = priority, priority - 1e-9
                updated[agent, _SECONDS] = _BACKING_TIME + _WAITING_TIME
                updated[agent, _BACK_X] = (dx - aside * dy) * scale
                updated[agent, _BACK_Y] = (dy + aside * dx) * scale
    return updated
