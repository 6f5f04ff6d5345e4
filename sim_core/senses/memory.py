"""Brain functions for what agents remember: the last few entities sensed, and where they have been."""

from typing import NamedTuple

import numpy as np

from ..agents.heights import sphere_centers
from ..agents.traces import trace_column
from ..agents.visited_cells import NEVER, cell_keys
from ..base.arrays import Bools, Floats, Ints
from ..base.clock import DT
from ..base.columns import NONE
from ..environment.solids.colliders import IN_AIR, ON_FOOT
from ..language.call import Call
from ..language.registry import Registry
from ..world.world import World

TRACES = ("sensed 1", "sensed 2", "sensed 3")
_DIRECTIONS = 8


class _Memories(NamedTuple):
    """The callers' memories of entities. Each array is memory slots x callers."""

    entities: Ints  # NONE where it is forgotten
    ages: Floats
    acquaintance: Floats  # seconds for which the entity has been sensed
    time_left: Floats


def register(registry: Registry) -> None:
    registry.topic = "Memory"
    remembering = registry.needing("memory")

    @remembering.sense("remembers", "boolean", entity="entity")
    def remembers(call: Call, entities: Ints) -> Bools:
        """True if a function of sight, hearing or sensing found the entity, and it is not forgotten."""
        return _slots_of(_memories(call), entities) != NONE

    @remembering.sense("last_known", "vector", entity="entity")
    def last_known(call: Call, entities: Ints) -> Floats:
        """Where the entity was when it was last sensed. If it is not remembered, the caller's position."""
        slots, positions = _slots_of(_memories(call), entities), call.position
        is_known = slots != NONE
        positions[is_known] = call.agents.remembered_position[call.rows[is_known], slots[is_known]]
        return positions

    @remembering.sense("memory_age", "number", entity="entity")
    def memory_age(call: Call, entities: Ints) -> Floats:
        """Seconds since the entity was last sensed; 1,000,000,000 if it is not remembered."""
        slots = _slots_of(memories := _memories(call), entities)
        return np.where(slots == NONE, NEVER, memories.ages[slots, np.arange(call.count)])

    @remembering.sense("recalled", "entity", group="group")
    def recalled(call: Call, group: str) -> Ints:
        """The remembered member of the group that was sensed most recently, or None."""
        memories = _memories(call)
        ages = np.where(np.isin(memories.entities, call.members(group)), memories.ages, np.inf)
        latest = memories.entities[ages.argmin(axis=0), np.arange(call.count)]
        return np.where(np.isinf(ages.min(axis=0)), NONE, latest)

    @remembering.action("forget", entity="entity")
    def forget(call: Call, entities: Ints) -> None:
        """Removes the entity from the caller's memory at once."""
        slots = _slots_of(_memories(call), entities)
        is_known = slots != NONE
        call.agents.remembered_entity[call.rows[is_known], slots[is_known]] = NONE

    @registry.needing("places").sense("since_visited", "number", point="vector")
    def since_visited(call: Call, point: Floats) -> Floats:
        """Seconds since the caller was last in the point's square of its map; 1,000,000,000 if never."""
        return call.world.visits.ages(cell_keys(call.agents, call.rows, point), call.time)

    @registry.needing("places").sense("unexplored", "vector")
    def unexplored(call: Call) -> Floats:
        """The level direction to the neighbouring square that the caller left longest ago, and that no
        obstacle bars. Of equals, it is the one most nearly ahead."""
        agents, best, oldest = call.agents, np.zeros((call.count, 3)), np.full(call.count, -np.inf)
        size, centers = agents.properties["place_size"][call.rows, None], sphere_centers(agents, call.rows)
        colliders = call.world.colliders_for(IN_AIR if call.is_aloft.all() else ON_FOOT)
        colliders = colliders.heeded_by(agents.emitter[call.rows], centers, call.time)
        for angle in np.arange(_DIRECTIONS) * 2 * np.pi / _DIRECTIONS:
            direction = np.array([np.cos(angle), np.sin(angle), 0])
            step = direction / np.abs(direction).max() * size
            ages = since_visited(call, call.position + step) + 1e-3 * np.cos(angle - call.heading)
            is_better = (ages > oldest) & np.isinf(colliders.cast_rays(centers, step).shares)
            best[is_better], oldest[is_better] = direction, ages[is_better]
        return best


def _emitters_with(world: World, sense: str) -> Bools:
    return np.array([sense in senses for senses in world.entity_index.senses])


def callers_with(call: Call, sense: str) -> Bools:
    """Returns which callers have a sense."""
    return _emitters_with(call.world, sense)[call.agents.emitter[call.rows]]


def note_visits(world: World) -> None:
    """Marks the cell that each agent with the "places" sense is in as visited now."""
    has_map = _emitters_with(world, "places")
    if has_map.any():
        rows = np.flatnonzero(has_map[world.agents.emitter])
        world.visits.visit(cell_keys(world.agents, rows, world.agents.position[rows]), world.time)


def remember_sensed(call: Call, entities: Ints) -> None:
    """Records in each caller's memory that it has sensed an entity (or NONE).

    What is only tested as an `other` leaves no memory.
    """
    if call.others is not None:
        return
    call, entities = call.subset(entities != NONE), entities[entities != NONE]
    world, agents = call.world, call.agents
    positions = world.snapshot.position[world.snapshot.slots(entities)]
    _trace(call, positions - call.position)
    remembers = callers_with(call, "memory")
    if not remembers.any():
        return
    call, entities, positions = call.subset(remembers), entities[remembers], positions[remembers]
    memories, callers = _memories(call), np.arange(call.count)
    known = _slots_of(memories, entities)
    # A new one takes the place of the one that would be forgotten soonest.
    slots = np.where(known == NONE, memories.time_left.argmin(axis=0), known)
    seconds = memories.acquaintance[slots, callers] + DT * (memories.ages[slots, callers] > 0)
    where = call.rows, slots
    agents.remembered_entity[where], agents.remembered_position[where] = entities, positions
    agents.remembered_at[where] = call.time
    agents.remembered_for[where] = np.where(known == NONE, DT, seconds)


def _trace(call: Call, offsets: Floats) -> None:
    """Records an offset to something sensed for the debugger, in each caller's first free trace."""
    for name in TRACES if trace_column(TRACES[0]) in call.agents.traces else ():
        drawn = call.agents.traces[trace_column(name)][call.rows]
        is_free = ~drawn.any(axis=1) | (drawn == offsets).all(axis=1)
        call.subset(is_free).trace(name, offsets[is_free])
        call, offsets = call.subset(~is_free), offsets[~is_free]


def _memories(call: Call) -> _Memories:
    """Returns the callers' memories, as slots x callers, with NONE for entities forgotten by now."""
    agents, columns, rows = call.agents, call.agents.properties, call.rows
    entities, acquaintance = agents.remembered_entity[rows].T, agents.remembered_for[rows].T
    ages = call.time - agents.remembered_at[rows].T
    is_learnt = acquaintance >= columns["learning_time"][rows]
    short = columns["short_memory"][rows]
    time_left = np.where(is_learnt, np.maximum(columns["long_memory"][rows], short), short) - ages
    is_kept = (time_left >= 0) & (entities != NONE)
    return _Memories(np.where(is_kept, entities, NONE), ages, acquaintance, np.where(is_kept, time_left, -1))


def _slots_of(memories: _Memories, entities: Ints) -> Ints:
    """Returns the memory slot in which each caller holds an entity, or NONE."""
    matches = (memories.entities == entities) & (entities != NONE)
    return np.where(matches.any(axis=0), matches.argmax(axis=0), NONE)
