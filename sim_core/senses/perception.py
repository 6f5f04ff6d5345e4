"""Hearing, and what an agent senses by any means."""

import numpy as np

from ..base.arrays import Bools, Floats, Ints
from ..base.columns import NONE
from ..base.vector_kernels import norms
from ..base.vectors import dots
from ..language.call import Call
from ..language.registry import Registry
from ..spatial.nearest_neighbours import closest
from .memory import TRACES, notice
from .neighbours import ForOther
from .sight import eyes_of
from .visibility import figures_of

_TRIED_FIRST = 6  # of the nearest, which spares most agents a look at all the others


def register(registry: Registry) -> None:
    registry.topic = "Hearing"

    @registry.sense("loudness", "number", entity="entity")
    def loudness(call: Call, entities: Ints) -> Floats:
        """Its property `sound`, over the square of its distance from 1 m on. Walls do not muffle it."""
        return _loudness(call, call.position, call.world.everyone.slots(entities))

    @registry.needing("hearing").tracing(*TRACES).sense("hears", "boolean", entity="entity")
    def hears(call: Call, entities: Ints) -> Bools:
        """Its loudness reaches the caller's `hearing`."""
        is_heard = loudness(call, entities) >= call.agents.properties["hearing"][call.rows]
        notice(call, np.where(is_heard, entities, NONE))
        return is_heard

    registry.topic = "Sensing"
    sensing = registry.needing("sight", "hearing").tracing("eyes", *TRACES)
    condition, score = "boolean for other", "number for other"

    @sensing.sense("senses", "boolean", entity="entity")
    def senses(call: Call, entities: Ints) -> Bools:
        """It sees or hears it, with whichever of the two it has."""
        is_sensed = _Perceivers(call).sense(np.arange(call.count), call.world.everyone.slots(entities))
        notice(call, np.where(is_sensed, entities, NONE))
        return is_sensed

    def sensed(call: Call, group: str, condition: ForOther | None = None) -> Ints:
        """The nearest member that it senses, and for which the condition holds; or None."""
        own, everyone = _Perceivers(call), call.world.everyone
        reach, found = own.reach(group), np.full(call.count, NONE)
        near = closest(call.group(group), call.slots, call.position, _TRIED_FIRST, reach, everyone.velocity)
        rows = np.arange(call.count)
        for slots in near.slots.T:
            rows = rows[slots[rows] != NONE]
            is_it = own.sense(rows, slots[rows], condition)
            found[rows[is_it]], rows = everyone.entity[slots[rows[is_it]]], rows[~is_it]
        found[rows] = own.best(group, rows, condition, None)
        notice(call, found)
        return found

    def best_sensed(call: Call, group: str, *values: ForOther) -> Ints:
        """The one of those with the highest score; of equals, the nearest."""
        *conditions, score = values
        found = _Perceivers(call).best(group, np.arange(call.count), next(iter(conditions), None), score)
        notice(call, found)
        return found

    def count_sensed(call: Call, group: str, condition: ForOther | None = None) -> Ints:
        """How many of those there are."""
        own, counts = _Perceivers(call), np.zeros(call.count, np.int64)
        for callers, slots in call.group(group).pairs(call.slots, call.position, own.reach(group)):
            counts += np.bincount(callers[own.sense(callers, slots, condition)], minlength=call.count)
        return counts

    for more in ({}, {"condition": condition}):
        sensing.sense("sensed", "entity", group="group", **more)(sensed)
        sensing.sense("best_sensed", "entity", group="group", **more, score=score)(best_sensed)
        sensing.sense("count_sensed", "number", group="group", **more)(count_sensed)


class _Perceivers:
    def __init__(self, call: Call) -> None:
        self._call, self._position, agents = call, call.position, call.agents
        self._can_see, can_hear = (
            np.array([sense in own for own in call.world.directory.senses])[agents.emitter[call.rows]]
            for sense in ("sight", "hearing")
        )
        self._eyes = eyes_of(call) if self._can_see.any() else None
        self._faintest = np.full(call.count, np.inf)
        if can_hear.any():
            self._faintest[can_hear] = agents.properties["hearing"][call.rows[can_hear]]

    def reach(self, group: str) -> Floats:
        """Between positions. None of the group is sensed from farther."""
        call, members = self._call, self._call.group(group).members
        reach = np.sqrt(call.world.everyone.column("sound")[members].max(initial=0) / self._faintest) + 1e-6
        if self._eyes:
            tallest = figures_of(call.world, members)[2].max(initial=0) + self._eyes.heights + 0.1
            reach = np.maximum(reach, (self._eyes.range + tallest) * self._can_see)
        return reach

    def sense(self, rows: Ints, slots: Ints, condition: ForOther | None = None) -> Bools:
        call = self._call
        is_sensed, tried = np.zeros(len(rows), bool), np.flatnonzero(slots != NONE)
        if condition and len(tried):
            tried = tried[condition(rows[tried], call.world.everyone.entity[slots[tried]])]
        if np.isfinite(self._faintest).any():
            is_sensed[tried] = (
                _loudness(call, self._position[rows[tried]], slots[tried]) >= self._faintest[rows[tried]]
            )
        if self._eyes:
            tried = tried[~is_sensed[tried] & self._can_see[rows[tried]]]
            is_sensed[tried] = self._eyes.see(rows[tried], figures_of(call.world, slots[tried])[0])
        return is_sensed

    def best(self, group: str, rows: Ints, condition: ForOther | None, score: ForOther | None) -> Ints:
        """For each of these rows. With no score, the nearest."""
        call, everyone, found = self._call, self._call.world.everyone, np.full(len(rows), NONE)
        reach = self.reach(group)[rows]
        for entries, slots in call.group(group).pairs(call.slots[rows], self._position[rows], reach):
            is_sensed = self.sense(rows[entries], slots, condition)
            entries, slots = entries[is_sensed], slots[is_sensed]
            if len(entries):
                distance = norms(everyone.position[slots] - self._position[rows[entries]])
                scores = score(rows[entries], everyone.entity[slots]) if score else 0 * distance
                firsts = np.lexsort((distance, -scores, entries))[np.diff(entries, prepend=NONE) != 0]
                found[entries[firsts]] = everyone.entity[slots[firsts]]
        return found


def _loudness(call: Call, places: Floats, slots: Ints) -> Floats:
    everyone = call.world.everyone
    ways = everyone.position.take(slots, axis=0) - places
    return everyone.column("sound")[slots] / np.maximum(dots(ways, ways), 1) * (slots != NONE)
