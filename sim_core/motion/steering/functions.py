"""The brain functions that set an agent's wish. A brain that calls none wishes to stand."""

import numpy as np

from ...agents.agents import STANDING
from ...base import jit
from ...base.arrays import Floats, Ints, plain
from ...base.plane_geometry import norm
from ...base.vector_kernels import norms
from ...base.vectors import lengths, unit
from ...language.call import Call
from ...language.registry import Registry
from ...senses.distances import (
    are_queuing,
    leads_to_entity,
    ways_in_space,
    ways_to_entity,
    ways_to_point,
    were_barred,
)

_BRAKING = 0.7  # m/s²: a leisurely stop
_BRAKING_ALOFT = 1.5
_SETTLING_TIME = 0.4  # seconds for the last stretch, so that nobody overshoots
_LAG = 0.4  # seconds by which a body follows its wish
_THERE, _AT_THE_DOOR = 0.02, 0.5  # metres


def register(registry: Registry) -> None:
    registry.topic = "Moving"
    action = registry.for_agents.action

    @action("seek", entity="entity", speed="number")
    def seek_entity(call: Call, entities: Ints, speed: Floats) -> None:
        """Wishes to head there: to a target, by a route. A wish lasts one tick, and the last one counts."""
        _follow(call, entities, speed, stop_there=False)

    @action("seek", point="vector", speed="number")
    def seek_point(call: Call, point: Floats, speed: Floats) -> None:
        """The same, to a point."""
        _go_to(call, point, speed, stop_there=False)

    @action("arrive", entity="entity", speed="number")
    def arrive_at_entity(call: Call, entities: Ints, speed: Floats) -> None:
        """Like `seek`, slowing to a stop there, or beside an agent."""
        _follow(call, entities, speed, stop_there=True)

    @action("arrive", point="vector", speed="number")
    def arrive_at_point(call: Call, point: Floats, speed: Floats) -> None:
        """The same, at a point."""
        _go_to(call, point, speed, stop_there=True)

    @action("face", entity="entity")
    def face_entity(call: Call, entities: Ints) -> None:
        """Wishes to stand, and turns on the spot towards it."""
        _head_for(call, ways_to_entity(call, entities), np.full(call.count, STANDING / 2), stop_there=False)

    @action("face", point="vector")
    def face_point(call: Call, point: Floats) -> None:
        """The same, towards a point."""
        _head_for(call, ways_to_point(call, point), np.full(call.count, STANDING / 2), stop_there=False)


def _go_to(call: Call, point: Floats, speed: Floats, *, stop_there: bool) -> None:
    _head_for(call, ways_to_point(call, point), speed, stop_there=stop_there)
    if call.agents.has_bodies:
        aloft = call.where(call.is_aloft)
        _fly_along(aloft, point[call.is_aloft] - aloft.position, speed[call.is_aloft], stop_there=stop_there)


def _fly_along(call: Call, ways: Floats, speed: Floats, *, stop_there: bool) -> None:
    distance, speed = norms(ways), np.maximum(speed, 0)
    if stop_there:
        speed = np.minimum(speed, np.minimum(np.sqrt(2 * _BRAKING_ALOFT * distance), distance))
    call.wish(unit(ways) * speed[:, None], distance)


def _follow(call: Call, entities: Ints, speed: Floats, *, stop_there: bool) -> None:
    if call.agents.has_bodies and (is_aloft := call.is_aloft).any():
        aloft = call.where(is_aloft)
        _fly_along(aloft, ways_in_space(aloft, entities[is_aloft]), speed[is_aloft], stop_there=stop_there)
        if is_aloft.all():
            return
        call, entities, speed = call.where(~is_aloft), entities[~is_aloft], speed[~is_aloft]
    world, (ways, is_routed, is_barred) = call.world, leads_to_entity(call, entities, stop_short=stop_there)
    if stop_there:
        # Behind those who have arrived, it has no farther to go.
        is_queuing = are_queuing(call, call.rows, ways, entities)
        speed = np.where(is_queuing & ~were_barred(world, call.rows), 0, speed)
    if stop_there and world.errands.has_chains:
        is_waypoint = world.errands.is_waypoint[world.targets.only(entities)]
        speed, stop_there = np.where(is_waypoint, speed, _braked(call, ways, speed)), False
    if is_barred.any():
        speed = np.where(is_barred, _braked(call, ways, speed), speed)
        rows = np.flatnonzero(is_barred)
        call.agents.barred_at[call.rows[rows]] = world.time
        is_waiting = are_queuing(call, call.rows[rows], ways[rows], entities[rows]) | (
            lengths(ways[rows]) < _AT_THE_DOOR
        )
        speed[rows[is_waiting]] = 0
    _head_for(call, ways, speed, stop_there=stop_there)
    if is_routed.any():
        call.agents.way_left[call.rows[is_routed]] *= -1


def _head_for(call: Call, ways: Floats, speed: Floats, *, stop_there: bool) -> None:
    agents, speed = call.agents, _braked(call, ways, speed) if stop_there else speed
    rows, ways, speed = plain(call.rows, np.int64), plain(ways), plain(speed)
    _wish_along(rows, ways, speed, agents.properties["max_speed"], agents.wish, agents.way_left)


@jit.kernel()
def _wish_along(
    rows: Ints, ways: Floats, speed: Floats, max_speed: Floats, wish: Floats, way_left: Floats
) -> None:
    """As `Call.wish`, in one pass."""
    for entry in range(len(rows)):
        agent, x, y = np.uint32(rows[entry]), ways[entry, 0], ways[entry, 1]
        way_left[agent] = distance = norm(x, y)
        pace = min(max(speed[entry], 0.0), max_speed[agent]) / max(distance, 1e-9)
        wish[agent, 0], wish[agent, 1] = x * pace, y * pace


def _braked(call: Call, ways: Floats, speed: Floats) -> Floats:
    """The speed from which it can stop at the end of its way."""
    distance = lengths(ways)
    closing = (call.velocity[:, :2] * ways).sum(axis=1) / np.maximum(distance, 1e-9)
    left = (distance - _LAG * closing).clip(0, distance)
    speed = np.clip(speed, 0, np.minimum(np.sqrt(2 * _BRAKING * left), left / _SETTLING_TIME))
    return np.where(distance < _THERE, 0, speed)
