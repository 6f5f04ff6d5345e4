"""Separation, cohesion and alignment: with the nearest few, or with those in a radius and an angle."""

from collections.abc import Callable

import numpy as np

from ...base.arrays import Floats, put_rows
from ...base.vectors import unit
from ...language.registry import Registry
from ...spatial.nearest_neighbours import MOST, Closest, Cones, closest
from ...spatial.radius_search import Nearby
from .pattern_context import Steerers, pattern

_OFF_ITS_SPOT = 10.0  # m/s


def register(registry: Registry) -> None:
    registry.topic = "Flocking"
    _add(registry, "separation", _separation, "Away from each: by 1 m/s from one at 1 m, by 2 at 0.5 m.")
    _add(registry, "cohesion", _cohesion, "Towards their middle, by 1 m/s for each metre.")
    _add(registry, "alignment", _alignment, "To their mean velocity.")


def _add(
    registry: Registry, name: str, rule: Callable[[Steerers, Closest], Floats], explanation: str
) -> None:
    def of_group(own: Steerers, group: str, *limits: Floats) -> Floats:
        return rule(own, _neighbours(own, own.call.group(group), limits))

    def of_its_kind(own: Steerers, *limits: Floats) -> Floats:
        call, brains = own.call, [each.brain for each in own.call.world.scene.emitters]
        if len(set(brains)) == 1:
            return rule(own, _neighbours(own, call.world.everyone.crowd(brains[0]), limits))
        change, emitters = np.empty((call.count, 3)), call.agents.emitter.take(call.rows)
        for root in dict.fromkeys(brains[index] for index in np.flatnonzero(np.bincount(emitters))):
            rows = np.flatnonzero(np.equal(brains, root).take(emitters))
            part, group = Steerers(call.where(rows)), call.world.everyone.crowd(root)
            put_rows(change, rows, rule(part, _neighbours(part, group, tuple(each[rows] for each in limits))))
        return change

    of_group.__doc__ = of_its_kind.__doc__ = (
        f"{explanation} Of the nearest `k`, or of those within the radius and a cone of so many degrees; "
        f"{MOST} at most. With no group, of those who have its brain."
    )
    for limits in ({"k": "number"}, {"radius": "number", "degrees": "number"}):
        pattern(registry, name, **limits)(of_its_kind)
        pattern(registry, name, group="group", **limits)(of_group)


def _neighbours(own: Steerers, group: Nearby, limits: tuple[Floats, ...]) -> Closest:
    """The three rules mostly ask the same, and then share one search."""
    call, question = own.call, (own.call.rows, *limits)
    latest = call.world.worked_out.get((group, len(limits)))
    if latest and all(map(np.array_equal, latest[0], question)):
        return latest[1]
    velocities = call.world.everyone.velocity
    if len(limits) == 1:
        found = closest(group, call.slots, own.position, limits[0], np.inf, velocities)
    else:
        cones = Cones(own.ahead, np.cos(np.radians(limits[1].clip(0, 360)) / 2))
        found = closest(group, call.slots, own.position, MOST, limits[0], velocities, cones)
    call.world.worked_out[group, len(limits)] = question, found
    return found


def _separation(own: Steerers, found: Closest) -> Floats:
    away = found.away
    if len(rows := np.flatnonzero(found.on_its_spot != 0)):
        away, stacked = away.copy(), own.call.where(rows)
        away[rows] += _OFF_ITS_SPOT * unit(np.column_stack([stacked.random(axis) - 0.5 for axis in range(3)]))
    return away


def _cohesion(own: Steerers, found: Closest) -> Floats:
    return found.to_middle


def _alignment(own: Steerers, found: Closest) -> Floats:
    return found.to_velocity
