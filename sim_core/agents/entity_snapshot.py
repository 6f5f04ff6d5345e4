"""All entities as they were when the brains began to think: what each sees of the others.

A *slot* is a row here: the static entities, then the agents. Nothing is copied until it is asked for.
"""

from collections.abc import Hashable
from functools import cached_property

import numpy as np

from ..base.arrays import Array, Bools, Floats, Ints, RandomKeys, every_row
from ..base.columns import NONE, blank_column, property_type_of
from ..spatial.radius_search import RadiusSearch
from .agents import Agents
from .entity_index import EntityIndex
from .static_entities import StaticEntities

GroupCache = dict[Hashable, RadiusSearch]


class EntitySnapshot:
    def __init__(self, index: EntityIndex, static: StaticEntities, agents: Agents, cache: GroupCache) -> None:
        """The `cache` outlasts the tick, so that a group that keeps still is sorted only once."""
        self.entity_index, self._static, self._agents = index, static, agents
        self.first_agent = len(static.entity)  # its slot
        self.state = np.concatenate([np.full(self.first_agent, NONE), agents.state])
        self.state_ticks = np.concatenate([static.state_ticks, agents.state_ticks[:, -1:]])
        self._columns: dict[str, Array] = {}
        self._groups: GroupCache = {}
        self._group_cache = cache
        self._is_defeated: Bools | None = None

    def column(self, name: str) -> Array:
        """Returns a property by slot. Call it before changing the property, so the old values are kept."""
        if name not in self._columns:
            kind = property_type_of(name)
            parts = [
                table.properties[name] if name in table.properties else blank_column(kind, len(table.entity))
                for table in (self._static, self._agents)
            ]
            self._columns[name] = np.concatenate(parts)
        return self._columns[name]

    def defeated(self) -> Bools:
        """Returns who is defeated, by slot. As with `column`, call it before changing that."""
        if self._is_defeated is None:
            self._is_defeated = np.concatenate([np.zeros(self.first_agent, bool), self._agents.is_defeated])
        return self._is_defeated

    def slots(self, entities: Ints) -> Ints:
        """Returns the entities' slots: NONE for nobody, and for one that is not in the shot."""
        table = self._slot_of_entity
        return table.take(np.maximum(np.minimum(entities, len(table) - 1), NONE))

    def group(self, name: str) -> RadiusSearch:
        """Returns a group's members, ready for searches by distance."""
        return self._members_of(name, self.entity_index.groups[name])

    def agents_with_brain(self, root: str) -> RadiusSearch:
        """Returns the agents that have this root brain, ready for searches by distance."""
        return self._members_of((root,), self.entity_index.classes_with_brain(root))

    def _members_of(self, name: Hashable, classes: list[int]) -> RadiusSearch:
        """Returns a spatial search over the entities of these classes, cached under `name`."""
        if name not in self._groups:
            is_member = self.entity_index.class_mask(classes)
            # A static entity's slot is its class, so a group of them needs no look at the agents.
            has_agents = is_member[self.first_agent :].any()
            members = np.flatnonzero(is_member.take(self.entity_class) if has_agents else is_member)
            if self._agents.has_riders and (name == "agents" or isinstance(name, tuple)):
                # A rider and its mount are one body, unless the riders are asked for by name.
                members = members[
                    ~np.append(np.zeros(self.first_agent, bool), self._agents.is_attached)[members]
                ]
            positions, cached = self.position.take(members, axis=0), self._group_cache.get(name)
            self._group_cache[name] = self._groups[name] = (
                cached if cached and cached.matches(members, positions) else RadiusSearch(members, positions)
            )
        return self._groups[name]

    @cached_property
    def _slot_of_entity(self) -> Ints:
        """Returns a table from entity number to slot in this snapshot, with NONE for those absent."""
        table = np.full(self.entity.max() + 2, NONE)
        table[self.entity] = np.arange(len(self.entity))
        return table

    @cached_property
    def entity(self) -> Ints:
        """Holds the entity number in each slot. In every column, static entities come before agents."""
        return np.concatenate([self._static.entity, self._agents.entity])

    @cached_property
    def entity_class(self) -> Ints:
        return np.concatenate([self._static.entity_class, self._agents.entity_class])

    @cached_property
    def holder(self) -> Ints:
        return np.concatenate([self._static.holder, self._agents.holder])

    @cached_property
    def is_aloft(self) -> Bools:
        return np.concatenate([np.zeros(self.first_agent, bool), self._agents.is_aloft])

    @cached_property
    def key(self) -> RandomKeys:
        return np.concatenate([self._static.key, self._agents.key])

    @cached_property
    def position(self) -> Floats:
        return np.concatenate([self._static.position, self._agents.position])

    @cached_property
    def velocity(self) -> Floats:
        of_agents = self._agents.velocities_3d(every_row(len(self._agents)))
        return np.concatenate([self._static.velocity, of_agents])

    @cached_property
    def heading(self) -> Floats:
        return np.concatenate([self._static.heading, self._agents.heading])
