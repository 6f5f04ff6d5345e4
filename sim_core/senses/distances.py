"""What an agent knows of entities and points: how far they are, and whether it has got there."""

import numpy as np

from ..agents.agents import Agents
from ..base import jit
from ..base.arrays import Bools, Floats, Ints, put_rows
from ..base.columns import GOAL, NONE
from ..base.vector_kernels import norms
from ..base.vectors import lengths
from ..language.call import Call
from ..language.registry import Registry
from ..navigation.route_planner import Leads
from ..spatial.grid import FOUND_SIZE, STANDING, Grid, X, Y, gather
from ..world.world import World

_NEAR_ENOUGH, _NEAR_ALOFT = 0.2, 0.5  # metres from the aim
_HELD_UP = 0.25  # m/s towards the aim
_STRIDING = 0.8  # m/s: nobody who walks this fast is held up
_ARMS_LENGTH = 0.25  # metres
_SETTING_OFF = 1.0  # seconds in which a queue gets going once its door has opened
_TO_NOBODY = 1e9  # metres: farther than anything


def register(registry: Registry) -> None:
    registry.topic = "Places"

    @registry.sense("distance", "number", entity="entity")
    def distance_to_entity(call: Call, entities: Ints) -> Floats:
        """Metres on the ground to its middle, or for one aloft in space; to a target's edge, and 0 inside.
        None is 1,000,000 km away."""
        world = call.world
        if not world.agents.has_bodies and (world.targets.only(entities) == NONE).all():
            places = world.everyone.position.take(world.everyone.slots(entities), axis=0)
            return np.where(entities == NONE, _TO_NOBODY, lengths(ways_to_point(call, places)))
        if isinstance(call.cast, Agents):
            distances = world.target_distances(entities, call.rows)
        else:
            distances = world.targets.distances(entities, call.cast.position, call.rows, world.time)
        others = np.flatnonzero(world.targets.only(entities) == NONE)
        if len(others):
            call, entities = call.where(others), entities[others]
            apart = norms(ways_in_space(call, entities)) if call.is_aloft.any() else 0
            apart = np.where(call.is_aloft, apart, lengths(ways_to_entity(call, entities)))
            distances[others] = np.where(entities == NONE, _TO_NOBODY, apart)
        return distances

    @registry.sense("distance", "number", point="vector")
    def distance_to_point(call: Call, point: Floats) -> Floats:
        """The same to a point."""
        ways = point - call.position
        ways[:, 2] *= call.is_aloft
        return norms(ways)

    @registry.for_agents.sense("gap_to", "number", entity="entity")
    def gap_to(call: Call, entities: Ints) -> Floats:
        """Metres between its body and another agent's, long ones included; negative where they overlap.
        To any other entity, the distance less its own radius."""
        return distance_to_entity(call, entities) - _touching(call, call.world.everyone.slots(entities))

    @registry.sense("is_exit", "boolean", entity="entity")
    def is_exit(call: Call, entities: Ints) -> Bools:
        """It is a target that removes or respawns the agents whose goal it is."""
        return call.world.targets.are_exits(entities)

    @registry.for_agents.sense("arrived", "boolean", entity="entity")
    def arrived(call: Call, entities: Ints) -> Bools:
        """At its middle, or beside an agent; or held up by those who stand there with it as their goal.
        Aloft: within half a metre."""
        world, is_there = call.world, np.zeros(call.count, bool)
        if call.is_aloft.any():
            is_there = call.is_aloft & (distance_to_entity(call, entities) < _NEAR_ALOFT)
        is_near = lengths(ways_to_entity(call, entities, stop_short=True)) < _NEAR_ENOUGH
        rows = np.flatnonzero(
            (is_near | (lengths(call.velocity) < _STRIDING)) & (entities != NONE) & ~call.is_aloft
        )
        if len(rows):
            call, entities = call.where(rows), entities[rows]
            ways, _, is_barred = leads_to_entity(call, entities, stop_short=True)
            is_level = world.targets.heights_off(entities, call.position[:, 2], world.time) == 0
            is_at_rest = (lengths(ways) < _NEAR_ENOUGH) & is_level
            is_held_up = are_queuing(call, call.rows, ways, entities) & ~were_barred(world, call.rows)
            is_there[rows] = (is_at_rest | is_held_up) & ~is_barred
        return is_there

    @registry.for_agents.sense("arrived", "boolean", point="vector")
    def arrived_at_point(call: Call, point: Floats) -> Bools:
        """Within 20 cm of it, or aloft half a metre."""
        return distance_to_point(call, point) < np.where(call.is_aloft, _NEAR_ALOFT, _NEAR_ENOUGH)


def ways_to_entity(call: Call, entities: Ints, *, stop_short: bool = False) -> Floats:
    """To a target's aim, or another entity's middle. With `stop_short`, to arm's length from an agent."""
    ways = call.world.targets.ways_to(entities, call.cast.position, call.rows, call.world.time)
    return _with_ways_to_others(call, entities, ways, stop_short)


def ways_in_space(call: Call, entities: Ints) -> Floats:
    """The same with its height. Zero to nobody."""
    slots = call.world.everyone.slots(entities)
    rises = (call.world.everyone.position[slots, 2] - call.position[:, 2]) * (slots != NONE)
    return np.column_stack([ways_to_entity(call, entities), rises])


def leads_to_entity(call: Call, entities: Ints, *, stop_short: bool = False) -> Leads:
    """The same, but to a target along its route."""
    if not call.world.has_set:
        nobody = np.zeros(call.count, bool)
        return Leads(ways_to_entity(call, entities, stop_short=stop_short), nobody, nobody)
    leads = call.world.leads(entities, call.rows)
    return leads._replace(ways=_with_ways_to_others(call, entities, leads.ways, stop_short))


def were_barred(world: World, rows: Ints) -> Bools:
    """Tells who had a shut door in the way a moment ago. Those who stand near them have not arrived."""
    return world.agents.barred_at[rows] > world.time - _SETTING_OFF


def are_queuing(call: Call, rows: Ints, ways: Floats, entities: Ints) -> Bools:
    goals = call.world.everyone.column(GOAL)[call.world.everyone.first_agent :]
    return are_held_up(call.world, rows, ways, entities, goals)


def are_held_up(world: World, rows: Ints, ways: Floats, entities: Ints, goals: Ints) -> Bools:
    """By someone who stands in its way, and has that entity for a goal."""
    bodies = (world.agents.position, world.agents.velocity, world.agents.reach)
    return _held_up_by_arrivals(world.grid, rows, ways, entities, goals, bodies)


def _with_ways_to_others(call: Call, entities: Ints, ways: Floats, stop_short: bool) -> Floats:
    everyone = call.world.everyone
    others = np.flatnonzero(entities >= len(call.world.scene.targets))
    if len(others):
        slots, callers = everyone.slots(entities[others]), call.where(others)
        put_rows(ways, others, ways_to_point(callers, everyone.position.take(slots, axis=0)))
        if stop_short:
            apart = (_touching(callers, slots) + _ARMS_LENGTH) * (slots >= everyone.first_agent)
            ways[others] *= np.maximum(1 - apart / np.maximum(lengths(ways[others]), 1e-9), 0)[:, None]
    return ways


def _touching(call: Call, slots: Ints) -> Floats:
    """Returns how far each caller's position would be from another's if their bodies touched."""
    world, first = call.world, call.world.everyone.first_agent
    radius = world.everyone.column("radius")
    touching = radius[slots] * (slots >= first) + radius[call.slots]
    if world.agents.has_spines:
        both = np.flatnonzero((slots >= first) & (call.slots >= first))
        rows, others = call.slots[both] - first, slots[both] - first
        apart = lengths(world.agents.position[others] - world.agents.position[rows])
        touching[both] += apart - lengths(world.spine_ways(rows, others))
    return touching


def ways_to_point(call: Call, point: Floats) -> Floats:
    return (point - call.position)[:, :2]


@jit.kernel()
def _held_up_by_arrivals(
    grid: Grid, rows: Ints, ways: Floats, target: Ints, goal: Ints, bodies: tuple[Floats, Floats, Floats]
) -> Bools:
    position, velocity, reach = bodies
    held_up = np.zeros(len(rows), np.bool_)
    near = np.empty(FOUND_SIZE, np.uint32)
    for entry in range(len(rows)):
        agent, way_x, way_y = rows[entry], ways[entry, 0], ways[entry, 1]
        if velocity[agent, 0] * way_x + velocity[agent, 1] * way_y > _HELD_UP * np.hypot(way_x, way_y):
            continue
        x, y = position[agent, 0], position[agent, 1]
        for slot in near[: gather(grid, x, y, position[agent, 2], reach[agent] + _ARMS_LENGTH, near)]:
            is_ahead = (grid.bodies[slot, X] - x) * way_x + (grid.bodies[slot, Y] - y) * way_y > 0
            if is_ahead and grid.bodies[slot, STANDING] and goal[grid.agent_in_slot[slot]] == target[entry]:
                held_up[entry] = True
    return held_up
