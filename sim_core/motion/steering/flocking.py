"""Separation, cohesion and alignment: with the nearest few, or with those in a radius and an angle."""

from collections.abc import Callable
from functools import partial

import numpy as np

from ...base.arrays import Floats, put_rows
from ...base.vectors import unit
from ...language.registry import Registry
from ...spatial.nearest_neighbours import MAX_K, NearestNeighbours, ViewCones, k_nearest
from ...spatial.radius_search import RadiusSearch
from .pattern_context import SteeringContext, pattern

_Rule = Callable[[SteeringContext, NearestNeighbours], Floats]
_UNSTACKING_SPEED = 10.0  # m/s


def register(registry: Registry) -> None:
    registry.topic = "Flocking"
    add_rule = partial(_add_rule, registry)
    add_rule("separation", _separation, "Away from each: by 1 m/s from one at 1 m, by 2 at 0.5 m.")
    add_rule("cohesion", lambda _, found: found.cohesion, "Towards their middle, by 1 m/s for each metre.")
    add_rule("alignment", lambda _, found: found.alignment, "To their mean velocity.")


def _add_rule(registry: Registry, name: str, rule: _Rule, explanation: str) -> None:
    """Registers a rule's four forms: with or without a group, and by count or by radius and angle."""

    def of_group(context: SteeringContext, group: str, *limits: Floats) -> Floats:
        return rule(context, _find_neighbours(context, context.call.group(group), limits))

    def of_same_brain(context: SteeringContext, *limits: Floats) -> Floats:
        call, brains = context.call, [item.brain for item in context.call.world.scene.emitters]
        if len(set(brains)) == 1:
            group = call.world.snapshot.agents_with_brain(brains[0])
            return rule(context, _find_neighbours(context, group, limits))
        change, emitters = np.empty((call.count, 3)), call.agents.emitter.take(call.rows)
        for root in dict.fromkeys(brains[index] for index in np.flatnonzero(np.bincount(emitters))):
            rows = np.flatnonzero(np.equal(brains, root).take(emitters))
            part, group = SteeringContext(call.subset(rows)), call.world.snapshot.agents_with_brain(root)
            found = _find_neighbours(part, group, tuple(limit[rows] for limit in limits))
            put_rows(change, rows, rule(part, found))
        return change

    of_group.__doc__ = of_same_brain.__doc__ = (
        f"{explanation} Of the nearest `k`, or of those within the radius and a cone of so many degrees; "
        f"{MAX_K} at most. With no group, of those who have its brain."
    )
    for limits in ({"k": "number"}, {"radius": "number", "degrees": "number"}):
        pattern(registry, name, **limits)(of_same_brain)
        pattern(registry, name, group="group", **limits)(of_group)


def _find_neighbours(
    context: SteeringContext, group: RadiusSearch, limits: tuple[Floats, ...]
) -> NearestNeighbours:
    """Returns the callers' neighbours. The three rules mostly ask the same, and then share one search."""
    call, query = context.call, (context.call.rows, *limits)
    latest = call.world.tick_cache.get((group, len(limits)))
    if latest and all(map(np.array_equal, latest[0], query)):
        return latest[1]
    velocities = call.world.snapshot.velocity
    if len(limits) == 1:
        found = k_nearest(group, call.slots, context.position, limits[0], np.inf, velocities)
    else:
        cones = ViewCones(context.forward, np.cos(np.radians(limits[1].clip(0, 360)) / 2))
        found = k_nearest(group, call.slots, context.position, MAX_K, limits[0], velocities, cones)
    call.world.tick_cache[group, len(limits)] = query, found
    return found


def _separation(context: SteeringContext, found: NearestNeighbours) -> Floats:
    away = found.separation
    if len(rows := np.flatnonzero(found.coincident != 0)):
        away, stacked = away.copy(), context.call.subset(rows)
        directions = unit(np.column_stack([stacked.random(axis) - 0.5 for axis in range(3)]))
        away[rows] += _UNSTACKING_SPEED * directions
    return away
