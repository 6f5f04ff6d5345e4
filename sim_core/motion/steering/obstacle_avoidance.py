"""The steering patterns that keep clear of the set, of spheres and of other agents."""

from collections.abc import Iterator

import numpy as np

from ...agents.heights import sphere_centers
from ...base.arrays import Floats, Ints
from ...base.columns import NONE
from ...base.vector_kernels import norms
from ...base.vectors import dots, left_of, unit
from ...environment.solids.colliders import IN_AIR, IN_WATER, ON_FOOT
from ...environment.solids.deflection import deflect_velocity
from ...environment.solids.queries import ColliderQuery
from ...language.registry import Registry
from ...scene.bodies_and_senses import SWIMMER
from ...spatial.nearest_neighbours import k_nearest
from ..flying import colliders_for
from ..vehicle_model import have_body
from .pattern_context import SteeringContext, pattern

_TIME_HORIZON = 2.0  # seconds
_MAX_WATCHED = 12  # of the nearest members
_PASSING_DISTANCE = 1.5  # times the distance at which two touch
_MIN_TIME = 0.1  # seconds
_DODGE_GAIN = 3.0


def register(registry: Registry) -> None:
    registry.topic = "Keeping clear"

    @pattern(registry, "repulsion", metres="number")
    def repulsion(context: SteeringContext, metres: Floats) -> Floats:
        """Away from the nearest part of the set: by its speed on touching, and by nothing from so far."""
        change, radius = np.zeros((context.call.count, 3)), context.column("radius")
        for rows, colliders, centers in _colliders_by_medium(context):
            gaps, towards = colliders.nearest(centers, np.maximum(metres[rows], 0) + radius[rows])
            fraction = (1 - (gaps - radius[rows]) / np.maximum(metres[rows], 1e-9)).clip(0, 1)
            change[rows] = -towards * (fraction * context.speed[rows])[:, None]
        return change

    @pattern(registry, "obstacle_avoidance")
    def obstacle_avoidance(context: SteeringContext) -> Floats:
        """Along whatever of the set it would soon meet. Zero while its way is clear."""
        change, radius = np.zeros((context.call.count, 3)), context.column("radius")
        for rows, colliders, centers in _colliders_by_medium(context):
            velocity, far = context.velocity[rows], np.full(len(rows), np.inf)
            is_level = not context.is_aloft[rows[0]]
            turned = deflect_velocity(
                colliders, centers, radius[rows], velocity, velocity, far, is_level=is_level
            )
            change[rows] = turned - velocity
        return change

    @pattern(registry, "sphere_avoidance", group="group")
    def sphere_avoidance(context: SteeringContext, group: str) -> Floats:
        """Each member is a sphere of its `radius`. Of those that its body would meet within 2 seconds it
        takes the first, and heads for the nearest point that clears it. Zero while there is none."""
        call, snapshot = context.call, context.call.world.snapshot
        radii, body, speed = snapshot.column("radius"), context.column("radius"), norms(context.velocity)
        change, centers = np.zeros((call.count, 3)), sphere_centers(call.agents, call.rows)
        widest = radii[call.group(group).members].max(initial=0)
        # Those on foot see a sphere from above, however high its middle is.
        for callers, others in call.neighbours(group, speed * _TIME_HORIZON + 2 * (widest + body)):
            slots = snapshot.slots(others)
            vectors = snapshot.position[slots] - centers[callers]
            vectors[:, 2] += radii[slots] * (slots >= snapshot.first_agent)
            vectors[:, 2] *= context.is_aloft[callers]
            ahead, reach = context.forward[callers], radii[slots] + body[callers]
            along = dots(vectors, ahead)
            aside = ahead * along[:, None] - vectors
            met = along - np.sqrt(reach**2 - dots(aside, aside))
            threats = np.flatnonzero((along > 0) & (met < speed[callers] * _TIME_HORIZON))
            first = threats[np.lexsort((met[threats], callers[threats]))]
            first = first[np.diff(callers[first], prepend=NONE) != 0]
            rows = callers[first]
            clear = _tangent_direction(vectors[first], ahead[first], reach[first] + body[rows])
            change[rows] = clear * context.speed[rows, None] - context.velocity[rows]
        return change

    @pattern(registry, "collision_avoidance", group="group")
    def collision_avoidance(context: SteeringContext, group: str) -> Floats:
        """Aside from the first member that it would meet within 2 seconds, if both held their courses.
        Zero while there is none. It watches the nearest 12."""
        call, snapshot = context.call, context.call.world.snapshot
        members = call.group(group)
        found = k_nearest(members, call.slots, context.position, _MAX_WATCHED, np.inf, snapshot.velocity)
        soonest, change = np.full(call.count, _TIME_HORIZON), np.zeros((call.count, 3))
        for others in found.slots.T:
            vectors = context.vector_to(snapshot.position.take(others, axis=0))
            closing = context.flattened(context.velocity - snapshot.velocity.take(others, axis=0))
            passing = _PASSING_DISTANCE * (context.column("radius") + snapshot.column("radius")[others])
            seconds = np.maximum(dots(vectors, closing), 0) / np.maximum(dots(closing, closing), 1e-9)
            # Dead in line, each goes to its right.
            miss = closing * seconds[:, None] - vectors - 1e-6 * left_of(closing)
            needed = passing - norms(miss)
            rows = np.flatnonzero((others != NONE) & (needed > 0) & (seconds < soonest))
            speed = _DODGE_GAIN * needed[rows] / np.maximum(seconds[rows], _MIN_TIME)
            soonest[rows], change[rows] = seconds[rows], unit(miss[rows]) * speed[:, None]
        return change


def _colliders_by_medium(context: SteeringContext) -> Iterator[tuple[Ints, ColliderQuery, Floats]]:
    """Yields the callers on foot, in water and in the air, each with their colliders and body centres."""
    call, is_aloft = context.call, context.is_aloft
    swims = have_body(call.world, SWIMMER)[call.rows]
    for is_in, roles in ((~is_aloft, ON_FOOT), (swims, IN_WATER), (is_aloft & ~swims, IN_AIR)):
        if len(rows := np.flatnonzero(is_in)):
            agent_rows = call.rows[rows]
            yield rows, colliders_for(call.world, agent_rows, roles), sphere_centers(call.agents, agent_rows)


def _tangent_direction(vectors: Floats, ahead: Floats, radius: Floats) -> Floats:
    """Returns the tangent to a sphere at the end of each vector, on the side that is nearer to `ahead`."""
    towards = unit(vectors)
    tie_break = 1e-6 * left_of(ahead + np.array([1e-9, 0, 0]))
    aside = unit(ahead - towards * dots(ahead, towards)[:, None] - tie_break)
    sine = np.minimum(radius / np.maximum(norms(vectors), 1e-9), 1)[:, None]
    return towards * np.sqrt(1 - sine**2) + aside * sine
