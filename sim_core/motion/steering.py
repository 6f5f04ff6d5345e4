"""The brain functions that set an agent's wish. A brain that calls none wishes to stand."""

import numpy as np

from ..arrays import Floats, Ints, lengths
from ..language.call import Call
from ..language.registry import Registry
from ..senses.places import ways_to_entity, ways_to_point
from ..world.agents import STANDING

_BRAKING = 0.7  # m/s²: a leisurely stop
_SETTLING_TIME = 0.4  # seconds for the last stretch, so that nobody overshoots
_LAG = 0.4  # seconds by which a body follows its wish
_THERE = 0.02  # metres


def register(registry: Registry) -> None:
    registry.topic = "Moving"
    action = registry.for_agents.action

    @action("seek", entity="entity", speed="number")
    def seek_entity(call: Call, entities: Ints, speed: Floats) -> None:
        """Wishes to head there. A wish lasts one tick, and the last one counts. With none, it stands."""
        _head_for(call, ways_to_entity(call, entities), speed, stop_there=False)

    @action("seek", point="vector", speed="number")
    def seek_point(call: Call, point: Floats, speed: Floats) -> None:
        """The same, to a point."""
        _head_for(call, ways_to_point(call, point), speed, stop_there=False)

    @action("arrive", entity="entity", speed="number")
    def arrive_at_entity(call: Call, entities: Ints, speed: Floats) -> None:
        """Like `seek`, slowing to a stop there, or beside an agent."""
        _head_for(call, ways_to_entity(call, entities, stop_short=True), speed, stop_there=True)

    @action("arrive", point="vector", speed="number")
    def arrive_at_point(call: Call, point: Floats, speed: Floats) -> None:
        """The same, at a point."""
        _head_for(call, ways_to_point(call, point), speed, stop_there=True)

    @action("face", entity="entity")
    def face_entity(call: Call, entities: Ints) -> None:
        """Wishes to stand, and turns on the spot towards it."""
        _head_for(call, ways_to_entity(call, entities), np.full(call.count, STANDING / 2), stop_there=False)

    @action("face", point="vector")
    def face_point(call: Call, point: Floats) -> None:
        """The same, towards a point."""
        _head_for(call, ways_to_point(call, point), np.full(call.count, STANDING / 2), stop_there=False)


def _head_for(call: Call, ways: Floats, speed: Floats, *, stop_there: bool) -> None:
    distance, speed = lengths(ways), np.maximum(speed, 0)
    if stop_there:
        closing = (call.velocity[:, :2] * ways).sum(axis=1) / np.maximum(distance, 1e-9)
        left = (distance - _LAG * closing).clip(0, distance)
        speed = np.minimum(speed, np.minimum(np.sqrt(2 * _BRAKING * left), left / _SETTLING_TIME))
        speed[distance < _THERE] = 0
    call.wish((ways.T * (speed / np.maximum(distance, 1e-9))).T, distance)
