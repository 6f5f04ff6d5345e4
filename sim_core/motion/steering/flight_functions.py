"""The brain functions for leaving the ground and coming back to it."""

import numpy as np

from ...agents.heights import middles_of
from ...base.arrays import Bools, Floats
from ...base.vector_kernels import norms
from ...base.vectors import lengths, unit
from ...environment.solids.solids import UNDERFOOT
from ...language.call import Call
from ...language.registry import Registry
from ...scene.bodies_and_senses import BALL, FLIER, KINEMATIC, POINT_MASS
from .pattern_context import Steerers

_FARTHEST_FLOOR = 1e4  # metres
_SINKING_TIME, _LEAST_SINKING, _MOST_SINKING = 0.8, 0.4, 4.0  # seconds, m/s, m/s
_LEAST_PACE = 0.5  # m/s: over a place where it cannot stand, it goes on
_FINAL = 1.5  # seconds of flight from its spot, at which it starts to land
_CLOSING_TIME = 0.9  # seconds
_APPROACH = 0.4  # metres above its spot, for each metre from it


def register(registry: Registry) -> None:
    registry.topic = "Flight"
    winged = registry.needing(FLIER, POINT_MASS, KINEMATIC)

    @registry.sense("in_air", "boolean")
    def in_air(call: Call) -> Bools:
        """It flies, swims or is a ball, rather than being on foot."""
        return call.is_aloft

    @winged.action("take_off")
    def take_off(call: Call) -> None:
        """If on foot, it leaps into the air when this tick ends."""
        call.agents.landing[call.rows] = -1

    @winged.action("land")
    def land(call: Call) -> None:
        """Wishes to come down, on the first ground that it can stand on. Call it until not `in_air()`."""
        call = call.where(call.is_aloft)
        own, height = Steerers(call), _heights(call)
        pace = np.minimum(np.maximum(2 * height, _LEAST_PACE), own.speed)
        _come_down(call, unit(own.ahead * [1, 1, 0]) * pace[:, None], height)

    @winged.action("land", point="vector")
    def land_at(call: Call, point: Floats) -> None:
        """The same, at a point of the ground."""
        call, point = call.where(call.is_aloft), point[call.is_aloft]
        own = Steerers(call)
        ways = own.way_to(point)
        distance = lengths(ways)
        above = ways + np.minimum(_APPROACH * distance, 3)[:, None] * [0, 0, 1]
        call.wish(unit(above) * own.speed[:, None], norms(ways))
        is_near = distance < _FINAL * np.maximum(own.speed, 1)
        onward = above[is_near] / _CLOSING_TIME
        onward[:, 2] -= _LEAST_SINKING * (distance[is_near] < 0.3)
        call.where(is_near).wish(onward)
        call.agents.landing[call.rows[is_near]] = 1

    @registry.needing(BALL).action("throw", velocity="vector")
    def throw(call: Call, velocity: Floats) -> None:
        """Gives the ball this velocity."""
        call.world.everyone.velocity  # noqa: B018  The others go on seeing the old one.
        call.agents.velocity[call.rows] = velocity[:, :2]
        call.agents.climb[call.rows] = velocity[:, 2]


def _heights(call: Call) -> Floats:
    down = np.tile([0, 0, -_FARTHEST_FLOOR], (call.count, 1))
    shares = call.world.view(UNDERFOOT).cast(middles_of(call.agents, call.rows), down).shares
    return np.minimum(shares, 1) * _FARTHEST_FLOOR - call.agents.properties["radius"][call.rows]


def _come_down(call: Call, onward: Floats, height: Floats) -> None:
    onward[:, 2] = -(height / _SINKING_TIME).clip(_LEAST_SINKING, _MOST_SINKING) * (
        height < _FARTHEST_FLOOR / 2
    )
    call.wish(onward)
    call.agents.landing[call.rows] = 1
