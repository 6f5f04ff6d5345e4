"""Brain functions for hearing, and for what an agent senses by either sight or hearing."""

import numpy as np

from ..base.arrays import Bools, Floats, Ints
from ..base.columns import NONE
from ..base.vector_kernels import norms
from ..base.vectors import dots
from ..language.call import Call
from ..language.registry import Registry
from ..spatial.nearest_neighbours import k_nearest
from .memory import TRACES, callers_with, remember_sensed
from .neighbours import PairEvaluator
from .sight import eyes_of
from .visibility import body_extents

_TRIED_FIRST = 6  # so many nearest are tested first, which spares most agents a look at all the others


def register(registry: Registry) -> None:
    registry.topic = "Hearing"

    @registry.sense("loudness", "number", entity="entity")
    def loudness(call: Call, entities: Ints) -> Floats:
        """The entity's `sound`, over the square of its distance from 1 m on. Walls do not muffle it."""
        return _loudness(call, call.position, call.world.snapshot.slots(entities))

    @registry.needing("hearing").tracing(*TRACES).sense("hears", "boolean", entity="entity")
    def hears(call: Call, entities: Ints) -> Bools:
        """True if the entity's loudness reaches the caller's `hearing`."""
        is_heard = loudness(call, entities) >= call.agents.properties["hearing"][call.rows]
        remember_sensed(call, np.where(is_heard, entities, NONE))
        return is_heard

    registry.topic = "Sensing"
    sensing = registry.needing("sight", "hearing").tracing("eyes", *TRACES)
    condition, score = "boolean for other", "number for other"

    @sensing.sense("senses", "boolean", entity="entity")
    def senses(call: Call, entities: Ints) -> Bools:
        """True if the caller sees or hears the entity, with whichever of the two senses it has."""
        is_sensed = _Perceivers(call).sense(np.arange(call.count), call.world.snapshot.slots(entities))
        remember_sensed(call, np.where(is_sensed, entities, NONE))
        return is_sensed

    def sensed(call: Call, group: str, condition: PairEvaluator | None = None) -> Ints:
        """The nearest member that the caller senses, and for which the condition holds; or None."""
        perceivers, snapshot = _Perceivers(call), call.world.snapshot
        reach, found = perceivers.reach(group), np.full(call.count, NONE)
        near = k_nearest(call.group(group), call.slots, call.position, _TRIED_FIRST, reach, snapshot.velocity)
        rows = np.arange(call.count)
        for slots in near.slots.T:
            rows = rows[slots[rows] != NONE]
            is_found = perceivers.sense(rows, slots[rows], condition)
            found[rows[is_found]], rows = snapshot.entity[slots[rows[is_found]]], rows[~is_found]
        found[rows] = perceivers.best(group, rows, condition, None)
        remember_sensed(call, found)
        return found

    def best_sensed(call: Call, group: str, *values: PairEvaluator) -> Ints:
        """The sensed member that meets the condition and has the highest score; of equals, the nearest."""
        *conditions, score = values
        found = _Perceivers(call).best(group, np.arange(call.count), next(iter(conditions), None), score)
        remember_sensed(call, found)
        return found

    def count_sensed(call: Call, group: str, condition: PairEvaluator | None = None) -> Ints:
        """How many members of the group the caller senses, of those for which the condition holds."""
        perceivers, counts = _Perceivers(call), np.zeros(call.count, np.int64)
        for callers, slots in call.group(group).pairs(call.slots, call.position, perceivers.reach(group)):
            counts += np.bincount(callers[perceivers.sense(callers, slots, condition)], minlength=call.count)
        return counts

    for more in ({}, {"condition": condition}):
        sensing.sense("sensed", "entity", group="group", **more)(sensed)
        sensing.sense("best_sensed", "entity", group="group", **more, score=score)(best_sensed)
        sensing.sense("count_sensed", "number", group="group", **more)(count_sensed)


class _Perceivers:
    """The sight and hearing of a call's agents."""

    def __init__(self, call: Call) -> None:
        self._call, self._position, agents = call, call.position, call.agents
        self._can_see, can_hear = callers_with(call, "sight"), callers_with(call, "hearing")
        self._eyes = eyes_of(call) if self._can_see.any() else None
        self._hearing_threshold = np.full(call.count, np.inf)
        if can_hear.any():
            self._hearing_threshold[can_hear] = agents.properties["hearing"][call.rows[can_hear]]

    def reach(self, group: str) -> Floats:
        """Returns for each caller the distance between positions beyond which it senses no member."""
        call, members = self._call, self._call.group(group).members
        loudest = call.world.snapshot.column("sound")[members].max(initial=0)
        reach = np.sqrt(loudest / self._hearing_threshold) + 1e-6
        if self._eyes:
            tallest = body_extents(call.world, members)[2].max(initial=0) + self._eyes.heights + 0.1
            reach = np.maximum(reach, (self._eyes.range + tallest) * self._can_see)
        return reach

    def sense(self, rows: Ints, slots: Ints, condition: PairEvaluator | None = None) -> Bools:
        """Returns for each pair whether the caller senses the entity, and the condition holds."""
        call = self._call
        is_sensed, tried = np.zeros(len(rows), bool), np.flatnonzero(slots != NONE)
        if condition and len(tried):
            tried = tried[condition(rows[tried], call.world.snapshot.entity[slots[tried]])]
        if np.isfinite(self._hearing_threshold).any():
            loudness = _loudness(call, self._position[rows[tried]], slots[tried])
            is_sensed[tried] = loudness >= self._hearing_threshold[rows[tried]]
        if self._eyes:
            tried = tried[~is_sensed[tried] & self._can_see[rows[tried]]]
            is_sensed[tried] = self._eyes.see(rows[tried], body_extents(call.world, slots[tried])[0])
        return is_sensed

    def best(
        self, group: str, rows: Ints, condition: PairEvaluator | None, score: PairEvaluator | None
    ) -> Ints:
        """Returns each row's sensed member with the highest score. With no score, it is the nearest."""
        call, snapshot, found = self._call, self._call.world.snapshot, np.full(len(rows), NONE)
        reach = self.reach(group)[rows]
        for entries, slots in call.group(group).pairs(call.slots[rows], self._position[rows], reach):
            is_sensed = self.sense(rows[entries], slots, condition)
            entries, slots = entries[is_sensed], slots[is_sensed]
            if len(entries):
                distance = norms(snapshot.position[slots] - self._position[rows[entries]])
                scores = score(rows[entries], snapshot.entity[slots]) if score else 0 * distance
                firsts = np.lexsort((distance, -scores, entries))[np.diff(entries, prepend=NONE) != 0]
                found[entries[firsts]] = snapshot.entity[slots[firsts]]
        return found


def _loudness(call: Call, positions: Floats, slots: Ints) -> Floats:
    """Returns how loud each entity is at the matching position, or 0 for nobody."""
    snapshot = call.world.snapshot
    offsets = snapshot.position.take(slots, axis=0) - positions
    return snapshot.column("sound")[slots] / np.maximum(dots(offsets, offsets), 1) * (slots != NONE)
