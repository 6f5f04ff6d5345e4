"""What an agent knows of targets and points: how far they are, and whether it has got there."""

import numpy as np

from .. import jit
from ..arrays import Bools, Floats, Ints, lengths
from ..language.registry import Call, Registry, Type
from ..world.grid import MOST_NEIGHBOURS, STANDING, Grid, X, Y, gather

_NEAR_ENOUGH = 0.2  # metres from the aim
_HELD_UP = 0.25  # m/s towards the aim
_ARMS_LENGTH = 0.25  # metres


def register(registry: Registry) -> None:
    @registry.function("distance", Type.NUMBER, target=Type.TARGET)
    def distance_to_target(call: Call, target: Ints) -> Floats:
        return call.world.targets.distances(target, call.world.agents.position, call.rows, call.world.time)

    @registry.function("distance", Type.NUMBER, point=Type.VECTOR)
    def distance_to_point(call: Call, point: Floats) -> Floats:
        return lengths(ways_to_point(call, point))

    @registry.function("is_exit", Type.BOOLEAN, target=Type.TARGET)
    def is_exit(call: Call, target: Ints) -> Bools:
        return call.world.targets.are_exits(target)

    @registry.function("arrived", Type.BOOLEAN, target=Type.TARGET)
    def arrived(call: Call, target: Ints) -> Bools:
        """At the target's middle, or as near as those who already stand there allow."""
        agents = call.world.agents
        ways = ways_to_target(call, target)
        bodies = (agents.position, agents.velocity, agents.properties["radius"])
        is_held_up = _held_up_by_arrivals(call.world.grid, call.rows, ways, target, agents.goal, bodies)
        return (lengths(ways) < _NEAR_ENOUGH) | is_held_up


def ways_to_target(call: Call, target: Ints) -> Floats:
    return call.world.targets.ways_to(target, call.world.agents.position, call.rows, call.world.time)


def ways_to_point(call: Call, point: Floats) -> Floats:
    return (point - call.world.agents.position[call.rows])[:, :2]


@jit.kernel()
def _held_up_by_arrivals(
    grid: Grid, rows: Ints, ways: Floats, target: Ints, goal: Ints, bodies: tuple[Floats, Floats, Floats]
) -> Bools:
    position, velocity, radius = bodies
    held_up = np.zeros(len(rows), np.bool_)
    near = np.empty(MOST_NEIGHBOURS, np.uint32)
    for entry in range(len(rows)):
        agent, way_x, way_y = rows[entry], ways[entry, 0], ways[entry, 1]
        if velocity[agent, 0] * way_x + velocity[agent, 1] * way_y > _HELD_UP * np.hypot(way_x, way_y):
            continue
        x, y = position[agent, 0], position[agent, 1]
        for slot in near[: gather(grid, x, y, position[agent, 2], radius[agent] + _ARMS_LENGTH, near)]:
            is_ahead = (grid.bodies[slot, X] - x) * way_x + (grid.bodies[slot, Y] - y) * way_y > 0
            if is_ahead and grid.bodies[slot, STANDING] and goal[grid.agent_in_slot[slot]] == target[entry]:
                held_up[entry] = True
    return held_up
