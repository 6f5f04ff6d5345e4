"""Reynolds's steering patterns for one agent. Each gives a change of velocity, for `steer`."""

from collections.abc import Callable

import numpy as np

from ...base import random_numbers
from ...base.arrays import Floats, Ints, put_rows
from ...base.vector_kernels import clamp_lengths, norms
from ...base.vectors import as_complex, dots, forward_of, left_of, unit
from ...language.call import Call
from ...language.registry import Registry
from ...scene.bodies_and_senses import KINEMATIC, POINT_MASS
from ..control_effects import track_on_guide
from ..vehicle_model import WALL_NOTICE_TIME, have_body
from .pattern_context import SteeringContext, pattern

_BRAKING, _SETTLING_TIME = 1.5, 1.0  # m/s², and seconds for the last stretch
_MAX_PREDICTION = 3.0  # seconds
_LOOK_AHEAD_TIME = 0.6  # seconds
_CONTAINMENT_TIME = 2.0  # seconds ahead at which it notices that it would leave
_WANDER_RATE = 0.5  # changes of direction in a second
_IN_THE_WAY = 1.5  # seconds ahead of a leader


def register(registry: Registry) -> None:
    registry.topic = "Steering"
    _register_steer_and_priority(registry)
    _register_seek_flee_arrival(registry)
    _register_pursuit(registry)
    _register_roaming(registry)


def _register_steer_and_priority(registry: Registry) -> None:
    @registry.for_agents.tracing("steer").action("steer", change="vector")
    def steer(call: Call, change: Floats) -> None:
        """Wishes to change its velocity by so much, up to its `speed`. The patterns below give such changes,
        in m/s: weight and add them. Calls in one tick add up. A pattern for None is zero."""
        sums = call.world.tick_cache
        if "steering" in sums:
            change = change + sums["steering"].take(call.rows, axis=0)
        else:
            sums["steering"] = np.zeros((len(call.agents), 3))
        put_rows(sums["steering"], call.rows, change)
        context, distance_left = SteeringContext(call), np.full(call.count, np.inf)
        # A walker turns early for walls. Other bodies leave that to their patterns, until the last moment.
        if not context.is_aloft.all():
            is_late = have_body(call.world, POINT_MASS, KINEMATIC)[call.rows] & ~context.is_aloft
            distance_left[is_late] = context.speed[is_late] * WALL_NOTICE_TIME
        call.wish(clamp_lengths(context.flattened(context.velocity + change), context.speed), distance_left)
        call.trace("steer", change)

    def by_priority(call: Call, *changes: Floats) -> Floats:
        """As much of each in turn as is left of its `speed`: an urgent first one leaves the others none."""
        left, total = SteeringContext(call).speed, np.zeros((call.count, 3))
        for change in changes:
            total += (taken := clamp_lengths(change, left))
            left = np.maximum(left - norms(taken), 0)
        return total

    for count in (2, 3, 4):
        parameters = dict.fromkeys(("first", "second", "third", "fourth")[:count], "vector")
        registry.for_agents.sense("by_priority", "vector", **parameters)(by_priority)


def _register_seek_flee_arrival(registry: Registry) -> None:
    def add(name: str, change: Callable[[SteeringContext, Floats], Floats], explanation: str) -> None:
        def of_entity(context: SteeringContext, entities: Ints) -> Floats:
            vectors, _, exists = context.relative_motion(entities)
            return change(context, vectors) * exists[:, None]

        def of_point(context: SteeringContext, point: Floats) -> Floats:
            return change(context, context.vector_to(point))

        of_entity.__doc__ = of_point.__doc__ = explanation
        pattern(registry, name, entity="entity")(of_entity)
        pattern(registry, name, point="vector")(of_point)

    add("seeking", SteeringContext.steer_along, "Straight there, at its speed.")
    add("fleeing", _fleeing, "Straight away from it.")
    add("arrival", _arrival, "Straight there, slowing to a stop.")


def _register_pursuit(registry: Registry) -> None:
    @pattern(registry, "pursuit", quarry="entity")
    def pursuit(context: SteeringContext, entities: Ints) -> Floats:
        """To where they would meet if it held its course, up to 3 seconds ahead."""
        vectors, velocity, exists = context.relative_motion(entities)
        seconds = _meeting_time(vectors, velocity, context.speed)
        return context.steer_along(vectors + velocity * seconds[:, None]) * exists[:, None]

    @pattern(registry, "evasion", pursuer="entity")
    def evasion(context: SteeringContext, entities: Ints) -> Floats:
        """Away from where it will be when they would be nearest, and so out of its path."""
        vectors, velocity, exists = context.relative_motion(entities)
        closing = np.maximum(norms(velocity) + context.speed, 1e-9)
        seconds = np.minimum(norms(vectors) / closing, _MAX_PREDICTION)
        return _fleeing(context, vectors + velocity * seconds[:, None]) * exists[:, None]

    @pattern(registry, "offset_pursuit", quarry="entity", offset="vector")
    def offset_pursuit(context: SteeringContext, entities: Ints, offset: Floats) -> Floats:
        """To keep a place so far ahead of it, to its left and above it."""
        vectors, velocity, exists = context.relative_motion(entities)
        headings = context.call.world.snapshot.heading[context.call.world.snapshot.slots(entities)]
        level = as_complex(offset) * np.exp(1j * headings)
        vectors += context.flattened(np.column_stack([level.real, level.imag, offset[:, 2]]))
        return _arrival(context, vectors, velocity) * exists[:, None]

    @pattern(registry, "leader_following", leader="entity", behind="number")
    def leader_following(context: SteeringContext, entities: Ints, behind: Floats) -> Floats:
        """To a place so many metres behind it, and out of its way. Add `separation` for several."""
        snapshot = context.call.world.snapshot
        (vectors, velocity, exists), slots = context.relative_motion(entities), snapshot.slots(entities)
        facing = forward_of(snapshot.heading[slots])
        ahead = unit(velocity + 1e-3 * facing)
        along = -dots(vectors, ahead)
        width = 3 * (context.column("radius") + snapshot.column("radius")[slots])
        aside = -vectors - ahead * along[:, None] - 1e-6 * left_of(ahead)
        is_in_way = (along > 0) & (along < width + _IN_THE_WAY * norms(velocity)) & (norms(aside) < width)
        change = _arrival(context, vectors - ahead * behind[:, None], velocity)
        return np.where(is_in_way[:, None], context.steer_along(aside), change) * exists[:, None]


def _register_roaming(registry: Registry) -> None:
    @pattern(registry, "wandering", amount="number")
    def wandering(context: SteeringContext, amount: Floats) -> Floats:
        """Towards a point that drifts about ahead of it. At 1, up to a quarter turn away."""
        call = context.call
        turn, slope = (
            random_numbers.noise(keys, (call.time * _WANDER_RATE + random_numbers.uniform(keys))[:, None])
            * amount
            for keys in (random_numbers.joined_keys(call.keys, np.array([axis])) for axis in range(2))
        )
        heading = call.agents.heading[call.rows] + (turn * np.pi / 2).clip(-2, 2)
        direction = np.column_stack([np.cos(heading), np.sin(heading), slope / 2])
        return context.steer_along(context.flattened(direction))

    @pattern(registry, "cruising")
    def cruising(context: SteeringContext) -> Floats:
        """Straight on, at its speed."""
        return context.steer_along(context.forward)

    @pattern(registry, "migration", direction="vector")
    def migration(context: SteeringContext, direction: Floats) -> Floats:
        """That way at its speed, wherever it is: the migratory urge."""
        return context.steer_along(context.flattened(direction))

    @pattern(registry, "flow_following", field="field")
    def flow_following(context: SteeringContext, name: str) -> Floats:
        """With the arrow just ahead of it, as far as that is long. Zero where there is none."""
        field = context.call.world.controls.fields[name]
        ahead = context.position + context.velocity * _LOOK_AHEAD_TIME / 2
        arrows = context.flattened(field.vectors(ahead, context.call.time))
        return context.steer_along(arrows) * np.minimum(norms(arrows), 1)[:, None]

    @pattern(registry, "path_following", guide="guide")
    def path_following(context: SteeringContext, name: str) -> Floats:
        """On to the guide, and along it within its width. Zero past its end."""
        vectors = guide_directions(context.call, name)
        return context.steer_along(vectors) * vectors.any(axis=1, keepdims=True)

    @pattern(registry, "containment", zone="zone")
    def containment(context: SteeringContext, name: str) -> Floats:
        """Back inwards, if it would leave the zone within 2 seconds. Otherwise zero."""
        zone, time = context.call.world.controls.zones[name], context.call.time
        positions = context.position.copy()
        positions[~context.is_aloft, 2] = zone.transform(time).origin[2]
        pace = np.maximum(norms(context.velocity), context.speed)
        margins = context.column("radius") + pace * _LOOK_AHEAD_TIME / 2
        ahead = positions + context.velocity * _CONTAINMENT_TIME
        offsets = zone.offsets_into(ahead, time, margins) + zone.offsets_into(positions, time, margins)
        back = context.flattened(offsets)
        inward, reach = unit(back), pace * _CONTAINMENT_TIME
        along = context.velocity - inward * np.minimum(dots(context.velocity, inward), 0)[:, None]
        # Dead on, it turns to the right.
        vectors = along + (inward + 0.05 * left_of(inward)) * context.speed[:, None]
        strength = np.minimum(3 * norms(back) / np.maximum(reach, 1e-9), 1)
        return context.steer_along(vectors) * strength[:, None]


def guide_directions(call: Call, guide: str) -> Floats:
    """Returns the unit vector along which a guide leads each caller, or zero past its end."""
    world, ahead = call.world, np.zeros(len(call.agents))
    ahead[call.rows] = norms(call.velocity) * 1.5 * _LOOK_AHEAD_TIME * call.is_aloft
    rows, found = track_on_guide(world, world.controls.guides[guide], call.rows, np.inf, ahead)
    vectors = np.zeros((len(call.agents), 3))
    vectors[rows] = unit(np.column_stack([found.directions, found.grades * call.agents.is_aloft[rows]]))
    return vectors[call.rows]


def _fleeing(context: SteeringContext, vectors: Floats) -> Floats:
    """Returns the change of velocity away from the end of each vector; straight on if the vector is zero."""
    return context.steer_along(1e-9 * context.forward - vectors)


def _arrival(context: SteeringContext, vectors: Floats, drift: Floats | float = 0.0) -> Floats:
    """Returns the change of velocity to stop at the end of each vector, which moves at `drift`."""
    distance = norms(vectors)
    closing = np.minimum(np.sqrt(2 * _BRAKING * distance), distance / _SETTLING_TIME)
    return clamp_lengths(drift + unit(vectors) * closing[:, None], context.speed) - context.velocity


def _meeting_time(vectors: Floats, velocity: Floats, speed: Floats) -> Floats:
    """Returns the first t at which |vector + velocity t| = speed t, or else the time to where it is now."""
    square, receding = dots(vectors, vectors), dots(vectors, velocity)
    root = np.sqrt(receding**2 + (speed**2 - dots(velocity, velocity)) * square)
    seconds = np.where(root > receding, square / (root - receding), np.sqrt(square) / np.maximum(speed, 1e-9))
    return np.minimum(seconds, _MAX_PREDICTION)
