"""Brain functions for how far entities and points are, and whether an agent has arrived at them."""

import numpy as np

from ..agents.agents import Agents
from ..agents.fall_columns import Fall
from ..base import jit
from ..base.arrays import Bools, Floats, Ints, put_rows
from ..base.columns import GOAL, NONE
from ..base.vector_kernels import norms
from ..base.vectors import xy_lengths
from ..language.call import Call
from ..language.registry import Registry
from ..navigation.route_planner import RouteVectors
from ..spatial.grid import QUERY_BUFFER_SIZE, STANDING, Grid, X, Y, query_grid
from ..world.place_queries import have_arrived, place_distances
from ..world.target_queries import next_route_legs, seen_from_targets, target_distances
from ..world.world import World

_ARRIVAL_RADIUS, _ARRIVAL_ALOFT = 0.2, 0.5  # metres from the destination
_HELD_UP_SPEED = 0.25  # m/s: an agent that nears its destination more slowly may be held up
FREE_SPEED = 0.8  # m/s: nobody who walks this fast is held up
_ARMS_LENGTH = 0.25  # metres
_QUEUE_START_TIME = 1.0  # seconds in which a queue gets going once its door has opened
_TO_NOBODY = 1e9  # metres: farther than anything


def register(registry: Registry) -> None:
    registry.topic = "Places"

    @registry.sense("distance", "number", entity="entity")
    def distance_to_entity(call: Call, entities: Ints) -> Floats:
        """Metres to an entity's centre: along the ground, or in space if the caller is aloft. To a target
        it is measured to the edge, and is 0 inside; to a place, to its nearest part. None is 1,000,000
        km away."""
        places, rows = _places_among(call, entities)
        if len(rows) == call.count:
            return place_distances(call.world, call.rows, places)
        distances = distance_to_other(call, entities)
        if len(rows):
            distances[rows] = place_distances(call.world, call.rows[rows], places)
        return distances

    def distance_to_other(call: Call, entities: Ints) -> Floats:
        world = call.world
        if not world.agents.has_non_walkers and (world.targets.only_targets(entities) == NONE).all():
            positions = world.snapshot.position.take(world.snapshot.slots(entities), axis=0)
            return np.where(entities == NONE, _TO_NOBODY, xy_lengths(offsets_to_point(call, positions)))
        if isinstance(call.table, Agents):
            distances = target_distances(world, entities, call.rows)
        else:
            distances = world.targets.distances(entities, call.table.position, call.rows, world.time)
        others = np.flatnonzero(world.targets.only_targets(entities) == NONE)
        if len(others):
            call, entities = call.subset(others), entities[others]
            apart = norms(offsets_to_entity_3d(call, entities)) if call.is_aloft.any() else 0
            apart = np.where(call.is_aloft, apart, xy_lengths(offsets_to_entity(call, entities)))
            distances[others] = np.where(entities == NONE, _TO_NOBODY, apart)
        return distances

    @registry.sense("distance", "number", point="vector")
    def distance_to_point(call: Call, point: Floats) -> Floats:
        """Metres to a point: along the ground, or in space if the caller is aloft."""
        offsets = call.seen(point) - call.position
        offsets[:, 2] *= call.is_aloft
        return norms(offsets)

    @registry.sense("is_near", "boolean", entity="entity", metres="number")
    def is_near_entity(call: Call, entities: Ints, metres: Floats) -> Bools:
        """True if its `distance` is no more than this. None is never near."""
        return (distance_to_entity(call, entities) <= metres) & (entities != NONE)

    @registry.sense("is_near", "boolean", point="vector", metres="number")
    def is_near_point(call: Call, point: Floats, metres: Floats) -> Bools:
        """The same, for a point."""
        return distance_to_point(call, point) <= metres

    @registry.for_agents.sense("gap_to", "number", entity="entity")
    def gap_to(call: Call, entities: Ints) -> Floats:
        """Metres between the caller's body and another agent's, long ones included; negative where they
        overlap. To any other entity, it is the distance less the caller's radius."""
        slots = call.world.snapshot.slots(entities)
        return distance_to_entity(call, entities) - _contact_distances(call, slots)

    @registry.sense("is_exit", "boolean", entity="entity")
    def is_exit(call: Call, entities: Ints) -> Bools:
        """True for a target that removes or respawns the agents whose goal it is."""
        return call.world.targets.are_exits(entities)

    @registry.for_agents.sense("arrived", "boolean", entity="entity")
    def arrived(call: Call, entities: Ints) -> Bools:
        """True at the entity's centre, beside it if it is an agent, or when held up by those who stand
        there with it as their goal. Aloft, it is true within half a metre. At a place, it is true once it
        stays."""
        world, is_there = call.world, np.zeros(call.count, bool)
        places, visitors = _places_among(call, entities)
        if len(visitors):
            is_there[visitors] = have_arrived(world, call.rows[visitors], places)
            if len(others := np.delete(np.arange(call.count), visitors)):
                is_there[others] = arrived(call.subset(others), entities[others])
            return is_there
        is_up = _are_up(call)
        if call.is_aloft.any():
            is_there = call.is_aloft & (distance_to_entity(call, entities) < _ARRIVAL_ALOFT)
        is_near = xy_lengths(offsets_to_entity(call, entities, stop_short=True)) < _ARRIVAL_RADIUS
        is_slow = xy_lengths(call.velocity) < FREE_SPEED
        rows = np.flatnonzero((is_near | is_slow) & (entities != NONE) & ~call.is_aloft)
        if len(rows):
            call, entities = call.subset(rows), entities[rows]
            offsets, _, is_blocked, *_ = route_offsets(call, entities, stop_short=True)
            is_level = world.targets.vertical_gaps(entities, call.position[:, 2], world.time) == 0
            is_at_rest = (xy_lengths(offsets) < _ARRIVAL_RADIUS) & is_level
            is_held_up = are_queuing(call, call.rows, offsets, entities) & ~were_blocked(world, call.rows)
            is_there[rows] = (is_at_rest | is_held_up) & ~is_blocked
        return is_there & is_up

    @registry.for_agents.sense("arrived", "boolean", point="vector")
    def arrived_at_point(call: Call, point: Floats) -> Bools:
        """True within 20 cm of the point, or within half a metre if the caller is aloft."""
        reach = np.where(call.is_aloft, _ARRIVAL_ALOFT, _ARRIVAL_RADIUS)
        return (distance_to_point(call, point) < reach) & _are_up(call)


def _are_up(call: Call) -> Bools | bool:
    """Returns which callers are not down. Nobody arrives by being thrown somewhere."""
    agents = call.world.agents
    return ~np.isin(call.entities, agents.entity[agents.is_down]) if agents.has_falls else True


def _places_among(call: Call, entities: Ints) -> tuple[Ints, Ints]:
    """Returns the places among the entities of agents on foot, and which of the callers those belong to."""
    if not (call.world.scene.places and isinstance(call.table, Agents)):
        return entities[:0], entities[:0]
    places = call.world.places.index_of(entities)
    rows = np.flatnonzero((places != NONE) & ~call.is_aloft)
    return places[rows], rows


def offsets_to_entity(call: Call, entities: Ints, *, stop_short: bool = False) -> Floats:
    """Returns horizontal offsets to a target's aim point, or to another entity's centre.

    With `stop_short`, an offset to an agent ends at arm's length from it.
    """
    world = call.world
    position, rows = seen_from_targets(world, entities, call.table.position, call.rows)
    offsets = world.targets.offsets_to_aims(entities, position, rows, world.time)
    if world.decks:
        offsets = offsets_to_point(call, position + np.pad(offsets, ((0, 0), (0, 1))))
    return _fill_offsets_to_others(call, entities, offsets, stop_short)


def offsets_to_entity_3d(call: Call, entities: Ints) -> Floats:
    """Returns the 3D offset from each caller to an entity, or zero for nobody."""
    slots = call.world.snapshot.slots(entities)
    rises = (call.seen(call.world.snapshot.position[slots]) - call.position)[:, 2] * (slots != NONE)
    return np.column_stack([offsets_to_entity(call, entities), rises])


def route_offsets(call: Call, entities: Ints, *, stop_short: bool = False) -> RouteVectors:
    """Returns offsets as `offsets_to_entity` does, except that those to a target follow its route."""
    if not call.world.has_geometry:
        return RouteVectors.straight(offsets_to_entity(call, entities, stop_short=stop_short))
    legs = next_route_legs(call.world, entities, call.rows)
    return legs._replace(vectors=_fill_offsets_to_others(call, entities, legs.vectors, stop_short))


def were_blocked(world: World, rows: Ints) -> Bools:
    """Returns who had a shut door in the way a moment ago. Those who stand near them have not arrived."""
    return world.agents.blocked_at[rows] > world.time - _QUEUE_START_TIME


def are_queuing(call: Call, rows: Ints, offsets: Floats, entities: Ints) -> Bools:
    """Returns who is held up, going by the goals that agents had when the tick began."""
    goals = call.world.snapshot.column(GOAL)[call.world.snapshot.first_agent :]
    return are_held_up(call.world, rows, offsets, entities, goals)


def are_held_up(world: World, rows: Ints, offsets: Floats, entities: Ints, goals: Ints) -> Bools:
    """Returns who is blocked by an agent that stands ahead, and has the same entity as its goal."""
    bodies = (world.agents.position, world.agents.velocity, world.agents.bounding_radius)
    if world.goal_choices.has_chains:
        # One who has only just been sent on still stands, but has not arrived.
        goals = np.where(world.agents.sent_on_at > world.time - _QUEUE_START_TIME, NONE - 1, goals)
    if world.agents.has_journeys:
        # Those who wait at a gate or ride have not arrived, and neither has anybody behind them.
        is_travelling = world.agents.gate_end != NONE
        goals, entities = (
            np.where(is_travelling, NONE - 1, goals),
            np.where(is_travelling[rows], NONE - 2, entities),
        )
    if world.agents.has_streets:
        # Nor have those who wait at a kerb.
        goals = np.where(world.agents.crossing != NONE, NONE - 1, goals)
    if world.agents.has_falls:
        # Nor have those who stagger, or are getting up.
        has_fallen = (world.agents.fall_stage != Fall.UP) | (
            world.agents.fall_since > world.time - _QUEUE_START_TIME
        )
        goals = np.where(has_fallen, NONE - 1, goals)
    if not world.agents.may_be_overruled:
        return _held_up_by_arrivals(world.grid, rows, offsets, entities, goals, bodies)
    # Those whom an alarm or a note has stopped have not arrived, and neither has anybody behind them.
    is_overruled = world.agents.overruled_at > world.time - _QUEUE_START_TIME
    goals = np.where(is_overruled, NONE - 1, goals)
    return _held_up_by_arrivals(world.grid, rows, offsets, entities, goals, bodies) & ~is_overruled[rows]


def _fill_offsets_to_others(call: Call, entities: Ints, offsets: Floats, stop_short: bool) -> Floats:
    """Fills in the offsets to those of the entities that are not targets, and returns all."""
    snapshot = call.world.snapshot
    others = np.flatnonzero(entities >= len(call.world.scene.targets))
    if len(others):
        slots, callers = snapshot.slots(entities[others]), call.subset(others)
        put_rows(offsets, others, offsets_to_point(callers, snapshot.position.take(slots, axis=0)))
        if stop_short:
            apart = (_contact_distances(callers, slots) + _ARMS_LENGTH) * (slots >= snapshot.first_agent)
            shares = np.maximum(1 - apart / np.maximum(xy_lengths(offsets[others]), 1e-9), 0)
            offsets[others] *= shares[:, None]
    return offsets


def _contact_distances(call: Call, slots: Ints) -> Floats:
    """Returns how far each caller's position would be from another's if their bodies touched."""
    world, first = call.world, call.world.snapshot.first_agent
    radius = world.snapshot.column("radius")
    touching = radius[slots] * (slots >= first) + radius[call.slots]
    if world.agents.has_spines:
        both = np.flatnonzero((slots >= first) & (call.slots >= first))
        rows, others = call.slots[both] - first, slots[both] - first
        apart = xy_lengths(world.agents.position[others] - world.agents.position[rows])
        touching[both] += apart - xy_lengths(world.agents.spine_offsets(rows, others))
    return touching


def offsets_to_point(call: Call, point: Floats) -> Floats:
    """Returns the (x, y) vector from each caller to its point."""
    return (call.seen(point) - call.position)[:, :2]


@jit.kernel()
def _held_up_by_arrivals(
    grid: Grid, rows: Ints, offsets: Floats, target: Ints, goal: Ints, bodies: tuple[Floats, Floats, Floats]
) -> Bools:
    """Returns whether each agent is slow, and just behind one that stands and has the same goal."""
    position, velocity, reach = bodies
    held_up = np.zeros(len(rows), np.bool_)
    near = np.empty(QUERY_BUFFER_SIZE, np.uint32)
    for entry in range(len(rows)):
        agent, dx, dy = rows[entry], offsets[entry, 0], offsets[entry, 1]
        if velocity[agent, 0] * dx + velocity[agent, 1] * dy > _HELD_UP_SPEED * np.hypot(dx, dy):
            continue
        x, y = position[agent, 0], position[agent, 1]
        for slot in near[: query_grid(grid, x, y, position[agent, 2], reach[agent] + _ARMS_LENGTH, near)]:
            is_ahead = (grid.bodies[slot, X] - x) * dx + (grid.bodies[slot, Y] - y) * dy > 0
            if is_ahead and grid.bodies[slot, STANDING] and goal[grid.agent_in_slot[slot]] == target[entry]:
                held_up[entry] = True
    return held_up
