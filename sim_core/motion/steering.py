"""The brain functions that set an agent's wish. A brain that calls none wishes to stand."""

import numpy as np

from ..arrays import Floats, Ints, lengths
from ..language.registry import Call, Registry, Type
from ..senses.places import ways_to_point, ways_to_target

_BRAKING = 0.7  # m/s²: a leisurely stop
_SETTLING_TIME = 0.7  # seconds for the last stretch, so that nobody overshoots
_THERE = 0.02  # metres


def register(registry: Registry) -> None:
    @registry.function("seek", Type.NOTHING, target=Type.TARGET, speed=Type.NUMBER)
    def seek_target(call: Call, target: Ints, speed: Floats) -> None:
        _head_for(call, ways_to_target(call, target), speed, stop_there=False)

    @registry.function("seek", Type.NOTHING, point=Type.VECTOR, speed=Type.NUMBER)
    def seek_point(call: Call, point: Floats, speed: Floats) -> None:
        _head_for(call, ways_to_point(call, point), speed, stop_there=False)

    @registry.function("arrive", Type.NOTHING, target=Type.TARGET, speed=Type.NUMBER)
    def arrive_at_target(call: Call, target: Ints, speed: Floats) -> None:
        _head_for(call, ways_to_target(call, target), speed, stop_there=True)

    @registry.function("arrive", Type.NOTHING, point=Type.VECTOR, speed=Type.NUMBER)
    def arrive_at_point(call: Call, point: Floats, speed: Floats) -> None:
        _head_for(call, ways_to_point(call, point), speed, stop_there=True)


def _head_for(call: Call, ways: Floats, speed: Floats, *, stop_there: bool) -> None:
    agents = call.world.agents
    distance = lengths(ways)
    speed = np.clip(speed, 0, agents.properties["max_speed"][call.rows])
    if stop_there:
        speed = np.minimum(speed, np.minimum(np.sqrt(2 * _BRAKING * distance), distance / _SETTLING_TIME))
        speed[distance < _THERE] = 0
    pace = speed / np.maximum(distance, 1e-9)
    for axis in (0, 1):
        agents.wish[:, axis][call.rows] = ways[:, axis] * pace
    agents.way_left[call.rows] = distance
