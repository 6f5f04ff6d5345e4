"""The brain functions for leaving the ground and coming back to it."""

import numpy as np

from ...agents.heights import sphere_centers
from ...base.arrays import Bools, Floats
from ...base.vector_kernels import norms
from ...base.vectors import unit, xy_lengths
from ...environment.solids.colliders import UNDERFOOT
from ...language.call import Call
from ...language.registry import Registry
from ...scene.bodies_and_senses import BALL, FLIER, KINEMATIC, POINT_MASS
from .pattern_context import SteeringContext

_MAX_HEIGHT = 1e4  # metres
_SINKING_TIME, _MIN_SINKING, _MAX_SINKING = 0.8, 0.4, 4.0  # seconds, m/s, m/s
_MIN_SPEED = 0.5  # m/s: over ground where it cannot stand, it goes on
_FINAL_APPROACH_TIME = 1.5  # seconds of flight from its spot, at which it starts to land
_CLOSING_TIME = 0.9  # seconds
_GLIDE_SLOPE = 0.4  # metres above its spot, for each metre from it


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
        call = call.subset(call.is_aloft)
        context, height = SteeringContext(call), _heights_above_ground(call)
        pace = np.minimum(np.maximum(2 * height, _MIN_SPEED), context.speed)
        velocity = unit(context.forward * [1, 1, 0]) * pace[:, None]
        sinking = (height / _SINKING_TIME).clip(_MIN_SINKING, _MAX_SINKING)
        velocity[:, 2] = -sinking * (height < _MAX_HEIGHT / 2)
        call.wish(velocity)
        call.agents.landing[call.rows] = 1

    @winged.action("land", point="vector")
    def land_at(call: Call, point: Floats) -> None:
        """The same, at a point of the ground."""
        land_at_points(call, point)

    @registry.needing(BALL).action("throw", velocity="vector")
    def throw(call: Call, velocity: Floats) -> None:
        """Gives the ball this velocity."""
        call.world.snapshot.velocity  # noqa: B018  The others go on seeing the old one.
        call.agents.velocity[call.rows] = velocity[:, :2]
        call.agents.climb[call.rows] = velocity[:, 2]


def land_at_points(call: Call, point: Floats) -> None:
    """Steers the callers who are aloft down to these points of the ground."""
    call, point = call.subset(call.is_aloft), point[call.is_aloft]
    context = SteeringContext(call)
    vectors = context.vector_to(point)
    distance = xy_lengths(vectors)
    above = vectors + np.minimum(_GLIDE_SLOPE * distance, 3)[:, None] * [0, 0, 1]
    call.wish(unit(above) * context.speed[:, None], norms(vectors))
    is_near = distance < _FINAL_APPROACH_TIME * np.maximum(context.speed, 1)
    onward = above[is_near] / _CLOSING_TIME
    onward[:, 2] -= _MIN_SINKING * (distance[is_near] < 0.3)
    call.subset(is_near).wish(onward)
    call.agents.landing[call.rows[is_near]] = 1


def _heights_above_ground(call: Call) -> Floats:
    down = np.tile([0, 0, -_MAX_HEIGHT], (call.count, 1))
    centers = sphere_centers(call.agents, call.rows)
    fractions = call.world.colliders_for(UNDERFOOT).cast_rays(centers, down).shares
    return np.minimum(fractions, 1) * _MAX_HEIGHT - call.agents.properties["radius"][call.rows]
