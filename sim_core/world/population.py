"""Births, spawning, removal and respawning."""

from collections.abc import Iterator

import numpy as np

from ..agents.agents import Agents, concatenate_agents
from ..agents.initial_values import mapped_values
from ..agents.neighbour_grid import build_grid
from ..base import limits, random_numbers
from ..base.arrays import Ints, RandomKeys
from ..base.clock import DT, TICK_RATE
from ..base.columns import NONE, SPAWNER, property_column
from ..base.errors import BrainError, format_position
from ..base.values import Mapped, Range
from ..environment.decks.landing import landed
from ..environment.targets import Leaving
from ..spatial.grid import are_unoccupied
from .target_queries import target_distances
from .world import SpawnRequest, World

# A respawning agent is away for some frames, so that its jump is never seen, nor blurred.
_MIN_WAIT_TICKS = TICK_RATE // 4
# It then waits until nobody is at its spawn point, or will be within this many seconds.
_CLEAR_SECONDS = 0.5
# After so many ticks it is born beside that point instead, if another emitter's agent stands there.
_MAX_WAIT_TICKS = TICK_RATE


def give_birth(world: World) -> None:
    """Adds the agents that are due in this tick, and the waiting ones for whom there is now room."""
    at_once = []
    for index, source in enumerate(world.agent_sources):
        numbers = source.due_at(world.tick)
        if len(numbers) and source.is_vehicle:
            world.add_waiting(index, numbers, 0, world.tick)  # traffic/births.py finds them room
        elif len(numbers) and source.emitter.rate:
            world.add_waiting(index, numbers, 0, world.tick - _MIN_WAIT_TICKS - 1)
        elif len(numbers):
            at_once.append(source.emit(numbers, np.zeros_like(numbers), source.start_time))
    if newborn := [*_emit_waiting(world), *at_once]:
        world.agents = concatenate_agents([world.agents, *newborn])


def apply_mapped_properties(world: World) -> None:
    """Gives the newborn the properties that a map decides from where they are."""
    agents, index = world.agents, world.entity_index
    for number, emitter in enumerate(world.scene.emitters if world.controls.maps else ()):
        mapped = {name: value for name, value in emitter.properties.items() if isinstance(value, Mapped)}
        rows = np.flatnonzero((agents.state == NONE) & (agents.emitter == number)) if mapped else ()
        for name, value in mapped.items() if len(rows) else ():
            kind = index.starting_values(emitter)[name][0]
            colours = world.controls.maps[value.map].colours(agents.position[rows], world.time)
            ends = Range(*(world.control_parameter(value.map, end) for end in ("low", "high")))
            values = mapped_values(index, kind, value, colours, ends)
            column = property_column(name, kind)
            agents.properties[column][rows] = index.clamp_to_limits(column, agents.entity_class[rows], values)


def mark_arrivals(world: World) -> None:
    """Marks the agents inside a goal that removes or respawns them, to leave when this tick is over."""
    agents = world.agents
    rows = world.targets.rows_near_their_exits(agents.goal, agents.position, world.time)
    if not len(rows):
        return
    rows = rows[target_distances(world, agents.goal[rows], rows) == 0]
    rows = rows[(agents.leaving[rows] != Leaving.FOR_GOOD) & ~(agents.is_attached | agents.is_down)[rows]]
    agents.leaving[rows] = world.targets.leaving[agents.goal[rows]]


def remove_leavers(world: World) -> None:
    """Takes the agents that are marked as leaving out of the shot, and queues those that will respawn."""
    agents = world.agents
    if not agents.leaving.any():
        return
    # A spawned agent has no start to go back to.
    is_emitted = agents.entity < world.entity_index.first_agents[-1]
    rows = np.flatnonzero((agents.leaving == Leaving.TO_RESPAWN) & is_emitted)
    world.add_waiting(agents.emitter[rows], agents.birth_number[rows], agents.life[rows] + 1, world.tick)
    world.agents = agents.subset(agents.leaving == Leaving.NO)
    _clear_references_to(world, agents.entity[agents.leaving != Leaving.NO])


def _clear_references_to(world: World, leavers: Ints) -> None:
    """Makes whatever referred to a leaver refer to nobody, which also frees what it had claimed."""
    # The last entry serves every entity beyond the leavers, and NONE.
    has_left = np.zeros(leavers.max() + 2, bool)
    has_left[leavers] = True
    for entities in (*world.static_entities.entity_references(), *world.agents.entity_references()):
        entities[has_left[np.minimum(entities, len(has_left) - 1)]] = NONE


def spawn_requested_agents(world: World) -> None:
    """Adds the agents that brains have spawned in this tick. They are in the shot from the next."""
    spawns, world.spawns = [each for each in world.spawns if not world.is_locked[each.emitter]], []
    if not spawns:
        return
    total = sum(len(source.roster.numbers) for source in world.agent_sources) + len(world.spawned)
    total += sum(len(spawn.keys) for spawn in spawns)
    most = min(limits.AGENTS, limits.AGENT_FRAMES // world.scene.frames)
    if total > most:
        fault = f"this brings the shot to over {most:,} agents. Spawn less often, or only below some count()."
        raise BrainError(max(spawns, key=lambda spawn: len(spawn.keys)).location._replace(message=fault))
    newborn, spawns = [], [_snapped_to_ground(world, spawn) for spawn in spawns]
    for index in sorted({spawn.emitter for spawn in spawns}):
        requests = [spawn for spawn in spawns if spawn.emitter == index]
        parts = [(each.keys, each.spawners, each.positions, each.headings) for each in requests]
        keys, spawners, positions, headings = map(np.concatenate, zip(*parts, strict=True))
        keys = _made_distinct(keys)
        # Numbered by their keys, they do not depend on the order of the spawners.
        order, counting = np.argsort(keys), np.arange(len(keys))
        emitter, source = world.scene.emitters[index], world.agent_sources[index]
        numbers = source.number_count + np.count_nonzero(world.spawned == index) + counting
        entities = world.entity_index.first_agents[-1] + len(world.spawned) + counting
        agents = source.new_agents(numbers, entities, keys[order], positions[order], world.time + DT)
        agents.properties[SPAWNER] = spawners[order]
        if emitter.heading is None:
            agents.heading = headings[order]
        world.spawned = np.concatenate([world.spawned, agents.emitter])
        world.spawned_keys = np.concatenate([world.spawned_keys, agents.key])
        newborn.append(agents)
    world.agents = concatenate_agents([world.agents, *newborn])


def _snapped_to_ground(world: World, spawn: SpawnRequest) -> SpawnRequest:
    """Returns the spawn with its positions snapped to the ground. Raises if one has none under it."""
    if not world.terrain or world.agent_sources[spawn.emitter].is_aloft:
        return spawn
    if world.decks:
        positions = landed(world.decks, world.terrain, spawn.positions, world.time + DT)
    else:
        positions = world.terrain.snap_to_floor(spawn.positions)[0]
    for position in spawn.positions[np.isnan(positions[:, 2])][:1]:
        fault = f"this spawns an agent off the ground, at {format_position(position)}. Give a place over it."
        raise BrainError(spawn.location._replace(message=fault))
    return spawn._replace(positions=positions)


def _made_distinct(keys: RandomKeys) -> RandomKeys:
    """Makes equal keys differ: a spawner can run one line twice in a tick, by entering its state again."""
    order = np.argsort(keys, kind="stable")
    repeats = np.empty(len(keys), np.int64)
    repeats[order] = np.arange(len(keys)) - np.searchsorted(keys[order], keys[order])
    return np.where(repeats > 0, random_numbers.joined_keys(keys, repeats), keys)


def _emit_waiting(world: World) -> list[Agents]:
    """Returns those who respawn, or are born at a rate, once there is room or their wait is over."""
    emitters, numbers, lives, left_at = world.waiting.T
    waited = world.tick - left_at - _MIN_WAIT_TICKS
    is_due = (waited > 0) & ~world.is_vehicle[emitters]
    if not is_due.any():
        return []
    agents, respawned = world.agents, []
    # A body on a spawn point would hold it for good.
    grid = build_grid(agents, np.flatnonzero(~agents.is_down) if agents.has_falls else slice(None))
    for index in np.unique(emitters[is_due]):
        source = world.agent_sources[index]
        rows = np.flatnonzero(is_due & (emitters == index))
        points, room = source.birth_positions(numbers[rows], lives[rows], world.time), source.body_sizes.reach
        is_next = np.ones(len(rows), bool)
        if source.emitter.rate:
            # One at a time from each spawn point, and the longest waiting first.
            is_next[:] = False
            is_next[np.unique(source.spawn_point_indices(numbers[rows]), return_index=True)[1]] = True
            room = max(room, source.emitter.spacing - room)
        comes = is_next.copy()
        comes[is_next] = are_unoccupied(grid, points[is_next], room, _CLEAR_SECONDS)
        if len(world.added_entities):
            # Those whom the brush has added will get out of the way, so only touching one delays the others.
            entities = world.entity_index.first_agents[index] + numbers[rows]
            is_first = is_next & ~comes & ~np.isin(entities, world.added_entities)
            others = build_grid(agents, np.flatnonzero(~np.isin(agents.entity, world.added_entities)))
            is_clear = are_unoccupied(others, points[is_first], room, _CLEAR_SECONDS)
            comes[is_first] = is_clear & are_unoccupied(grid, points[is_first], source.body_sizes.reach, 0.0)
        if (is_overdue := is_next & ~comes & (waited[rows] > _MAX_WAIT_TICKS)).any():
            others = build_grid(agents, np.flatnonzero(agents.standing & (agents.emitter != index)))
            comes[is_overdue] = ~are_unoccupied(others, points[is_overdue], room, 0.0)
        is_due[rows] = comes & np.isfinite(points[:, 2])
        rows = rows[is_due[rows]]
        respawned.append(source.emit(numbers[rows], lives[rows], world.time))
    world.waiting = world.waiting[~is_due]
    return respawned


def no_room_warnings(world: World) -> Iterator[str]:
    """Yields a message for each emitter with agents for whom there was no room at it or beside it."""
    emitters, _, lives, _ = world.waiting.T
    for index in np.unique(emitters[lives == 0]).tolist():
        source, count = world.agent_sources[index], np.count_nonzero((emitters == index) & (lives == 0))
        # With a rate, it is usual that some are still waiting for their turn.
        if not source.emitter.rate:
            yield (
                f'Emitter "{source.emitter.name}" found no room for {count:,} of its agents. '
                "Lower its count, enlarge it or move it into the open."
            )
