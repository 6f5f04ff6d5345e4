"""Brain functions over a group: the nearest member, counts, totals and means. They leave the caller out."""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from ..base.arrays import Array, Floats, Ints
from ..base.columns import NONE
from ..language.call import Call
from ..language.registry import Registry

PairEvaluator: TypeAlias = Callable[[Ints, Ints], Array]  # evaluates an argument for (caller, entity) pairs


def register(registry: Registry) -> None:
    registry.topic = "Neighbours"

    def add(name: str, result: str, run: Callable[..., Array], help_text: str, **more: str) -> None:
        """Registers a function with two overloads: within a radius, and anywhere."""

        def near(call: Call, group: str, radius: Floats, *values: PairEvaluator) -> Array:
            return run(call, group, radius, *values)

        def anywhere(call: Call, group: str, *values: PairEvaluator) -> Array:
            return run(call, group, np.full(call.count, np.inf), *values)

        near.__doc__ = anywhere.__doc__ = help_text
        registry.sense(name, result, group="group", **more)(anywhere)
        registry.sense(name, result, group="group", radius="number", **more)(near)

    condition = "boolean for other"
    add("nearest", "entity", _nearest, "The nearest member, or None.")
    doc = "The nearest member for which the condition holds, or None."
    add("nearest", "entity", _nearest_matching, doc, condition=condition)
    registry.sense("nearest_to", "entity", group="group", point="vector")(_nearest_to)
    add("count", "number", _count, "How many members there are. In all of these, the caller is left out.")
    add("count", "number", _total, "For how many members the condition holds.", condition=condition)
    add("total", "number", _total, "The sum of a number over the members.", value="number for other")
    add("total", "vector", _vector_total, "The sum of a vector over the members.", value="vector for other")
    doc = "The mean of a number over the members; 0 if there are none."
    add("mean", "number", _mean, doc, value="number for other")
    add("mean", "vector", _vector_mean, "The mean of a vector over the members.", value="vector for other")


def _nearest(call: Call, group: str, radius: Floats) -> Ints:
    return _nearest_within(call, group, call.position, radius)


def _nearest_to(call: Call, group: str, point: Floats) -> Ints:
    """The member that is nearest to a point, or None."""
    return _nearest_within(call, group, point, np.full(call.count, np.inf))


def _nearest_within(call: Call, group: str, point: Floats, radius: Floats) -> Ints:
    slots = call.group(group).nearest(call.slots, point, radius)
    return np.where(slots == NONE, NONE, call.world.snapshot.entity.take(slots))


def _nearest_matching(call: Call, group: str, radius: Floats, condition: PairEvaluator) -> Ints:
    nearest, position = np.full(call.count, NONE), call.position
    for callers, others in call.neighbours(group, radius):
        holds = condition(callers, others)
        callers, others = callers[holds], others[holds]
        order = np.lexsort((((call.at(others).position - position[callers]) ** 2).sum(axis=1), callers))
        firsts = order[np.diff(callers, prepend=NONE) != 0]
        nearest[callers[firsts]] = others[firsts]
    return nearest


def _count(call: Call, group: str, radius: Floats) -> Ints:
    return call.group(group).count(call.slots, call.position, radius)


def _sums(call: Call, group: str, radius: Floats, value: PairEvaluator, width: int) -> tuple[Floats, Floats]:
    """Returns each caller's total (callers x width), and its count of terms (callers x 1, at least 1)."""
    totals, counts = np.zeros((call.count, width)), np.zeros(call.count)
    for callers, others in call.neighbours(group, radius):
        values = value(callers, others).reshape(-1, width)
        counts += np.bincount(callers, minlength=call.count)
        for axis in range(width):
            totals[:, axis] += np.bincount(callers, values[:, axis], call.count)
    return totals, np.maximum(counts, 1)[:, None]


def _total(call: Call, group: str, radius: Floats, value: PairEvaluator) -> Floats:
    return _sums(call, group, radius, value, 1)[0][:, 0]


def _vector_total(call: Call, group: str, radius: Floats, value: PairEvaluator) -> Floats:
    return _sums(call, group, radius, value, 3)[0]


def _mean(call: Call, group: str, radius: Floats, value: PairEvaluator) -> Floats:
    return np.divide(*_sums(call, group, radius, value, 1))[:, 0]


def _vector_mean(call: Call, group: str, radius: Floats, value: PairEvaluator) -> Floats:
    return np.divide(*_sums(call, group, radius, value, 3))
