"""The brain functions that set an agent's desired velocity. An agent whose brain calls none stands."""

import numpy as np

from ...agents.agents import MIN_DESIRED_SPEED
from ...base import jit
from ...base.arrays import Floats, Ints, as_kernel_array
from ...base.columns import NONE
from ...base.plane_geometry import norm
from ...base.vector_kernels import norms
from ...base.vectors import forward_of, unit, xy_lengths
from ...language.call import Call
from ...language.registry import Registry
from ...senses import distances
from ...world.journey_queries import ask_for_journeys
from ...world.place_queries import ask_for_places
from ..walking.arrival import stopping_speeds
from ..walking.cornering import sweep_round_corners
from .fleeing import escape_runs

_BRAKING_ALOFT = 1.5
_SETTLING_TIME = 0.4  # seconds for the last stretch of a flight
_DOOR_DISTANCE = 0.5  # metres
_FACING_SPEED = MIN_DESIRED_SPEED / 2  # too slow to walk at: it only turns


def register(registry: Registry) -> None:
    registry.topic = "Moving"
    action = registry.for_agents.action

    @action("seek", entity="entity", speed="number")
    def seek_entity(call: Call, entities: Ints, speed: Floats) -> None:
        """Wishes to head there: to a target, by a route. A wish lasts one tick, and the last one counts."""
        go_to_entity(call, entities, speed, stop_there=False)

    @action("seek", point="vector", speed="number")
    def seek_point(call: Call, point: Floats, speed: Floats) -> None:
        """The same, to a point."""
        go_to_point(call, point, speed, stop_there=False)

    @action("arrive", entity="entity", speed="number")
    def arrive_at_entity(call: Call, entities: Ints, speed: Floats) -> None:
        """Like `seek`, slowing to a stop there, or beside an agent."""
        go_to_entity(call, entities, speed, stop_there=True)

    @action("arrive", point="vector", speed="number")
    def arrive_at_point(call: Call, point: Floats, speed: Floats) -> None:
        """The same, at a point."""
        go_to_point(call, point, speed, stop_there=True)

    @action("face", entity="entity")
    def face_entity(call: Call, entities: Ints) -> None:
        """Wishes to stand, and turns on the spot towards it."""
        _walk_along(call, distances.offsets_to_entity(call, entities), np.full(call.count, _FACING_SPEED))

    @action("face", point="vector")
    def face_point(call: Call, point: Floats) -> None:
        """The same, towards a point."""
        _walk_along(call, distances.offsets_to_point(call, point), np.full(call.count, _FACING_SPEED))

    @action("flee_from", entity="entity", speed="number")
    def flee_from_entity(call: Call, entities: Ints, speed: Floats) -> None:
        """Wishes to get away from it, towards open ground, and stands if cornered. None changes nothing."""
        snapshot, exists = call.world.snapshot, entities != NONE
        flee_from_point(
            call.subset(exists), snapshot.position[snapshot.slots(entities[exists])], speed[exists]
        )

    @action("flee_from", point="vector", speed="number")
    def flee_from_point(call: Call, point: Floats, speed: Floats) -> None:
        """The same, from a point."""
        away = call.position - call.seen(point)
        away[:, 2] *= call.is_aloft
        # One who stands on the very point runs the way that it faces.
        away = np.where((norms(away) < 1e-3)[:, None], forward_of(call.heading), away)
        if (is_aloft := call.is_aloft).any():
            call.subset(is_aloft).wish(unit(away[is_aloft]) * np.maximum(speed[is_aloft, None], 0))
        walkers = call.subset(~is_aloft)
        runs = escape_runs(call.world, walkers.rows, away[~is_aloft, :2])
        _walk_along(walkers, runs, np.minimum(speed[~is_aloft], xy_lengths(runs) / _SETTLING_TIME))

    @action("stand")
    def stand(call: Call) -> None:
        """Wishes to stay where it is, whatever the lines before have wished."""
        call.wish(np.zeros(3), 0.0)


def go_to_point(call: Call, point: Floats, speed: Floats, *, stop_there: bool) -> None:
    _walk_along(call, distances.offsets_to_point(call, point), speed, stop_there=stop_there)
    if call.agents.has_non_walkers:
        aloft = call.subset(call.is_aloft)
        _fly_along(
            aloft,
            aloft.seen(point[call.is_aloft]) - aloft.position,
            speed[call.is_aloft],
            stop_there=stop_there,
        )


def _fly_along(call: Call, vectors: Floats, speed: Floats, *, stop_there: bool) -> None:
    """Sets the desired velocities of callers who are aloft along these vectors (n x 3)."""
    distance, speed = norms(vectors), np.maximum(speed, 0)
    if stop_there:
        speed = np.minimum(speed, np.minimum(np.sqrt(2 * _BRAKING_ALOFT * distance), distance))
    call.wish(unit(vectors) * speed[:, None], distance)


def go_to_entity(call: Call, entities: Ints, speed: Floats, *, stop_there: bool) -> None:
    """Sends the callers to entities: along a route on foot, queuing at the end and at closed doors."""
    _wish_for_entities(call, entities, speed, stop_there=stop_there)
    if call.agents.has_journeys:
        ask_for_journeys(call.world, call.rows, entities, speed)


def _wish_for_entities(call: Call, entities: Ints, speed: Floats, *, stop_there: bool) -> None:
    if call.agents.has_non_walkers and (is_aloft := call.is_aloft).any():
        aloft = call.subset(is_aloft)
        vectors = distances.offsets_to_entity_3d(aloft, entities[is_aloft])
        _fly_along(aloft, vectors, speed[is_aloft], stop_there=stop_there)
        if is_aloft.all():
            return
        call, entities, speed = call.subset(~is_aloft), entities[~is_aloft], speed[~is_aloft]
    world = call.world
    if world.scene.places and (is_place := (places := world.places.index_of(entities)) != NONE).any():
        ask_for_places(world, call.rows[is_place], places[is_place], speed[is_place])
        if is_place.all():
            return
        call, entities, speed = call.subset(~is_place), entities[~is_place], speed[~is_place]
    legs = distances.route_offsets(call, entities, stop_short=stop_there)
    vectors, is_routed, is_blocked, *_ = legs
    if stop_there:
        # Behind those who have arrived, it has no farther to go.
        is_queuing = distances.are_queuing(call, call.rows, vectors, entities)
        speed = np.where(is_queuing & ~distances.were_blocked(world, call.rows), 0, speed)
    if stop_there and world.goal_choices.has_chains:
        is_waypoint = world.goal_choices.is_waypoint[world.targets.only_targets(entities)]
        speed, stop_there = np.where(is_waypoint, speed, _arrival_speed(call, vectors, speed)), False
    if is_blocked.any():
        speed = np.where(is_blocked, _arrival_speed(call, vectors, speed), speed)
        rows = np.flatnonzero(is_blocked)
        call.agents.blocked_at[call.rows[rows]] = world.time
        is_at_door = xy_lengths(vectors[rows]) < _DOOR_DISTANCE
        is_queuing = distances.are_queuing(call, call.rows[rows], vectors[rows], entities[rows])
        speed[rows[is_queuing | is_at_door]] = 0
    speed = sweep_round_corners(world, call.rows, legs, speed)
    _walk_along(call, vectors, speed, stop_there=stop_there)
    if is_routed.any():
        call.agents.distance_left[call.rows[is_routed]] *= -1


def _walk_along(call: Call, vectors: Floats, speed: Floats, *, stop_there: bool = False) -> None:
    """Sets the desired velocities along these vectors (n x 2), braking to their ends with `stop_there`."""
    agents, speed = call.agents, _arrival_speed(call, vectors, speed) if stop_there else speed
    rows, max_speed = as_kernel_array(call.rows, np.int64), agents.properties["max_speed"]
    vectors, speed = as_kernel_array(vectors), as_kernel_array(speed)
    _set_desired_velocities(rows, vectors, speed, max_speed, agents.desired_velocity, agents.distance_left)


@jit.kernel()
def _set_desired_velocities(
    rows: Ints, vectors: Floats, speed: Floats, max_speed: Floats, desired: Floats, distance_left: Floats
) -> None:
    """Sets each desired velocity along its vector, and the distance left to its length, in one pass."""
    for entry in range(len(rows)):
        agent, x, y = np.uint32(rows[entry]), vectors[entry, 0], vectors[entry, 1]
        distance_left[agent] = distance = norm(x, y)
        scale = min(max(speed[entry], 0.0), max_speed[agent]) / max(distance, 1e-9)
        desired[agent, 0], desired[agent, 1] = x * scale, y * scale


def _arrival_speed(call: Call, vectors: Floats, speed: Floats) -> Floats:
    """Returns `speed`, lowered to one from which each agent can stop at the end of its vector."""
    distance = xy_lengths(vectors)
    closing = (call.velocity[:, :2] * vectors).sum(axis=1) / np.maximum(distance, 1e-9)
    return np.clip(speed, 0, stopping_speeds(distance, closing))
