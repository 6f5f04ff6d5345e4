"""What agents remember: the last few that they sensed, and where they have been."""

from typing import NamedTuple

import numpy as np

from ..agents.bookkeeping import MEMORIES, trace_of
from ..agents.heights import middles_of
from ..agents.visited_cells import NEVER, squares_of
from ..base.arrays import Bools, Floats, Ints
from ..base.clock import DT
from ..base.columns import NONE
from ..environment.solids.solids import IN_AIR, ON_FOOT
from ..language.call import Call
from ..language.registry import Registry
from ..world.world import World

TRACES = ("sensed 1", "sensed 2", "sensed 3")
_WHEN, _HOW_LONG = 0, 1
_DIRECTIONS = 8


class _Memories(NamedTuple):
    """Each is slots x callers."""

    entities: Ints  # NONE where it is forgotten
    ages: Floats
    acquaintance: Floats  # seconds
    time_left: Floats


def register(registry: Registry) -> None:
    registry.topic = "Memory"
    remembering = registry.needing("memory")

    @remembering.sense("remembers", "boolean", entity="entity")
    def remembers(call: Call, entities: Ints) -> Bools:
        """A function of sight, hearing or sensing gave it, or was true of it, not too long ago."""
        return _slots_of(_memories(call), entities) != NONE

    @remembering.sense("last_known", "vector", entity="entity")
    def last_known(call: Call, entities: Ints) -> Floats:
        """Where it was then. If it is not remembered, the caller's own position."""
        slots, places = _slots_of(_memories(call), entities), call.position
        for slot, (_, column, _) in enumerate(MEMORIES):
            places[slots == slot] = call.agents.properties[column][call.rows[slots == slot]]
        return places

    @remembering.sense("memory_age", "number", entity="entity")
    def memory_age(call: Call, entities: Ints) -> Floats:
        """Seconds since then; 1,000,000,000 if it is not remembered."""
        slots = _slots_of(memories := _memories(call), entities)
        return np.where(slots == NONE, NEVER, memories.ages[slots, np.arange(call.count)])

    @remembering.sense("recalled", "entity", group="group")
    def recalled(call: Call, group: str) -> Ints:
        """The member that it remembers from most recently, or None."""
        memories = _memories(call)
        ages = np.where(np.isin(memories.entities, call.members(group)), memories.ages, np.inf)
        return np.where(
            np.isinf(ages.min(axis=0)), NONE, memories.entities[ages.argmin(axis=0), np.arange(call.count)]
        )

    @remembering.action("forget", entity="entity")
    def forget(call: Call, entities: Ints) -> None:
        """At once."""
        slots = _slots_of(_memories(call), entities)
        for slot, (column, _, _) in enumerate(MEMORIES):
            call.agents.properties[column][call.rows[slots == slot]] = NONE

    @registry.needing("places").sense("since_visited", "number", point="vector")
    def since_visited(call: Call, point: Floats) -> Floats:
        """Seconds since it was last in that square of its map; 1,000,000,000 if never."""
        return call.world.visits.ages(squares_of(call.agents, call.rows, point), call.time)

    @registry.needing("places").sense("unexplored", "vector")
    def unexplored(call: Call) -> Floats:
        """The level direction to the square beside it that it has left longest ago, and that no obstacle
        bars. Of equals, the one most nearly ahead."""
        agents, best, oldest = call.agents, np.zeros((call.count, 3)), np.full(call.count, -np.inf)
        size, middles = agents.properties["place_size"][call.rows, None], middles_of(agents, call.rows)
        view = call.world.view(IN_AIR if call.is_aloft.all() else ON_FOOT)
        view = view.heeded(agents.emitter[call.rows], middles, call.time)
        for angle in np.arange(_DIRECTIONS) * 2 * np.pi / _DIRECTIONS:
            way = np.array([np.cos(angle), np.sin(angle), 0])
            step = way / np.abs(way).max() * size
            ages = since_visited(call, call.position + step) + 1e-3 * np.cos(angle - call.heading)
            is_better = (ages > oldest) & np.isinf(view.cast(middles, step).shares)
            best[is_better], oldest[is_better] = way, ages[is_better]
        return best


def note_visits(world: World) -> None:
    has_map = np.array(["places" in senses for senses in world.directory.senses])
    if has_map.any():
        rows = np.flatnonzero(has_map[world.agents.emitter])
        world.visits.note(squares_of(world.agents, rows, world.agents.position[rows]), world.time)


def notice(call: Call, entities: Ints) -> None:
    """What each has sensed, or NONE. What is only tried as an `other` leaves no memory."""
    if call.others is not None:
        return
    call, entities = call.where(entities != NONE), entities[entities != NONE]
    world, columns = call.world, call.agents.properties
    places = world.everyone.position[world.everyone.slots(entities)]
    _trace(call, places - call.position)
    remembers = np.array(["memory" in senses for senses in world.directory.senses])[
        call.agents.emitter[call.rows]
    ]
    if not remembers.any():
        return
    call, entities, places = call.where(remembers), entities[remembers], places[remembers]
    memories, everyone = _memories(call), np.arange(call.count)
    known = _slots_of(memories, entities)
    # A new one takes the place of the one that would be forgotten soonest.
    slots = np.where(known == NONE, memories.time_left.argmin(axis=0), known)
    seconds = memories.acquaintance[slots, everyone] + DT * (memories.ages[slots, everyone] > 0)
    times = np.column_stack([np.full(call.count, call.time), np.where(known == NONE, DT, seconds), 0 * slots])
    for slot, memory in enumerate(MEMORIES):
        for column, values in zip(memory, (entities, places, times), strict=True):
            columns[column][call.rows[slots == slot]] = values[slots == slot]


def _trace(call: Call, ways: Floats) -> None:
    """Each in the first free column."""
    for name in TRACES if trace_of(TRACES[0]) in call.agents.properties else ():
        drawn = call.agents.properties[trace_of(name)][call.rows]
        is_free = ~drawn.any(axis=1) | (drawn == ways).all(axis=1)
        call.where(is_free).trace(name, ways[is_free])
        call, ways = call.where(~is_free), ways[~is_free]


def _memories(call: Call) -> _Memories:
    columns, rows = call.agents.properties, call.rows
    entities = np.stack([columns[column][rows] for column, _, _ in MEMORIES])
    times = np.stack([columns[column][rows] for _, _, column in MEMORIES])
    ages, is_learnt = call.time - times[..., _WHEN], times[..., _HOW_LONG] >= columns["learning_time"][rows]
    short = columns["short_memory"][rows]
    time_left = np.where(is_learnt, np.maximum(columns["long_memory"][rows], short), short) - ages
    is_kept = (time_left >= 0) & (entities != NONE)
    return _Memories(
        np.where(is_kept, entities, NONE), ages, times[..., _HOW_LONG], np.where(is_kept, time_left, -1)
    )


def _slots_of(memories: _Memories, entities: Ints) -> Ints:
    is_it = (memories.entities == entities) & (entities != NONE)
    return np.where(is_it.any(axis=0), is_it.argmax(axis=0), NONE)
