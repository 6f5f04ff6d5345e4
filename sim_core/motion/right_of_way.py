"""Ends a stand-off in a passage for one: those bound one way back out, and let the others through.

The right of way belongs to a goal, and is drawn anew from time to time. Whoever backs out passes it on to
those behind, so the foremost of the favoured always gets on.
"""

import math

import numpy as np

from .. import chance, jit
from ..arrays import Floats, Ints, lengths
from ..world.clock import DT, TICK_RATE
from ..world.columns import NONE
from ..world.geometry import norm
from ..world.grid import MOST_NEIGHBOURS, Grid, gather
from ..world.world import World

# The columns of `Agents.backing`.
_SECONDS, _RIGHT, _WAY_X, _WAY_Y = range(4)

_WALKING, _STALLED = 0.2, 0.1  # m/s: wished, and made good
_PATIENCE, _RECOVERY = 2.0, 3.0  # seconds of being stalled; and those forgotten in a second of walking
_TURNS = 20 * TICK_RATE  # ticks between two draws
_TOUCHING, _FOLLOWING = 0.25, 1.2  # metres between two bodies
_BACKING_TIME, _BACKING_SPEED = 0.6, 0.9  # seconds after the last urging, and m/s
_VEERING = 0.7  # sideways, for each metre backwards


def give_right_of_way(world: World) -> None:
    agents = world.agents
    if not len(world.walls.segments):
        return
    speed = lengths(agents.wish)
    is_stalled = (speed > _WALKING) & ((agents.velocity * agents.wish).sum(axis=1) < _STALLED * speed)
    agents.stalled = (agents.stalled + np.where(is_stalled, DT, -_RECOVERY * DT)).clip(0, _PATIENCE + 1)
    rows = np.flatnonzero((agents.stalled > _PATIENCE) | (agents.backing[:, _SECONDS] > 0))
    if len(rows):
        # Names, unlike numbers, do not depend on what else is in the shot.
        targets = world.targets.only(agents.goal)
        sides = np.where(targets == NONE, agents.key, world.fixtures.key[targets])
        rights = chance.uniform(sides, "right of way", world.tick // _TURNS)
        bodies = agents.position, agents.properties["radius"], agents.stalled, rights
        agents.backing = _urge(world.grid, rows, bodies, agents.wish, agents.backing)
        rows = rows[agents.backing[rows, _SECONDS] > 0]
        agents.wish[rows] = agents.backing[rows, _WAY_X:] * np.minimum(speed[rows], _BACKING_SPEED)[:, None]
        agents.way_left[rows] = 0


@jit.kernel()
def _urge(
    grid: Grid, rows: Ints, bodies: tuple[Floats, Floats, Floats, Floats], wish: Floats, backing: Floats
) -> Floats:
    position, radius, stalled, rights = bodies
    later, near = backing.copy(), np.empty(MOST_NEIGHBOURS, np.uint32)
    for agent in rows:
        x, y, is_backing = position[agent, 0], position[agent, 1], backing[agent, _SECONDS] > 0
        later[agent, _SECONDS] -= DT
        best = max(rights[agent], backing[agent, _RIGHT] if is_backing else 0.0)
        reach = radius[agent] + (_FOLLOWING if is_backing else _TOUCHING)
        for slot in near[: gather(grid, x, y, position[agent, 2], reach, near)]:
            other = grid.agent_in_slot[slot]
            passes_on = backing[other, _SECONDS] > 0
            right = backing[other, _RIGHT] if passes_on else rights[other]
            way_x = backing[other, _WAY_X] if passes_on else wish[other, 0]
            way_y = backing[other, _WAY_Y] if passes_on else wish[other, 1]
            length = norm(way_x, way_y)
            if other == agent or right <= best or length < _WALKING:
                continue
            way_x, way_y = way_x / length, way_y / length
            off_x, off_y = x - position[other, 0], y - position[other, 1]
            ahead, left = off_x * way_x + off_y * way_y, off_y * way_x - off_x * way_y
            is_in_the_way = ahead > 0 and abs(left) < 1.1 * (radius[agent] + radius[other])
            is_opposed = wish[agent, 0] * way_x + wish[agent, 1] * way_y < 0
            if is_in_the_way and is_opposed and (is_backing or passes_on or stalled[other] > _PATIENCE):
                aside, scale = math.copysign(_VEERING, left), 1 / norm(1.0, _VEERING)
                # What is passed on fades, so that two who back out cannot keep each other at it.
                best, later[agent, _SECONDS], later[agent, _RIGHT] = right, _BACKING_TIME, right - 1e-9
                later[agent, _WAY_X], later[agent, _WAY_Y] = (
                    (way_x - aside * way_y) * scale,
                    (way_y + aside * way_x) * scale,
                )
    return later
