"""All entities as they were when the brains began to think: what each sees of the others.

A *slot* is a row here: the fixtures, then the agents. Nothing is copied until it is asked for.
"""

from collections.abc import Hashable
from functools import cached_property

import numpy as np

from ..base.arrays import Array, Floats, Ints, Keys, every_row
from ..base.columns import NONE, blank, type_in
from ..spatial.radius_search import Nearby
from .agents import Agents
from .entity_index import Directory
from .static_entities import Fixtures


class Everyone:
    def __init__(
        self, directory: Directory, fixtures: Fixtures, agents: Agents, known: dict[Hashable, Nearby]
    ) -> None:
        """`known` outlasts the tick, so that a group that keeps still is sorted only once."""
        self.directory, self._fixtures, self._agents = directory, fixtures, agents
        self.first_agent = len(fixtures.entity)
        self.state = np.concatenate([np.full(self.first_agent, NONE), agents.state])
        self.state_ticks = np.concatenate([fixtures.state_ticks, agents.state_ticks[:, -1:]])
        self._columns: dict[str, Array] = {}
        self._groups: dict[Hashable, Nearby] = {}
        self._known = known

    def column(self, name: str) -> Array:
        """Whoever changes a column calls this first, so that the old values are kept."""
        if name not in self._columns:
            self._columns[name] = np.concatenate(
                [
                    cast.properties[name]
                    if name in cast.properties
                    else blank(type_in(name), len(cast.entity))
                    for cast in (self._fixtures, self._agents)
                ]
            )
        return self._columns[name]

    def slots(self, entities: Ints) -> Ints:
        """NONE for nobody, and for an entity that is not in the shot."""
        table = self._slot_of_entity
        return table.take(np.maximum(np.minimum(entities, len(table) - 1), NONE))

    def group(self, name: str) -> Nearby:
        return self._of_sorts(name, self.directory.groups[name])

    def crowd(self, root: str) -> Nearby:
        """The agents that have this brain."""
        return self._of_sorts((root,), self.directory.sorts_with(root))

    def _of_sorts(self, name: Hashable, sorts: list[int]) -> Nearby:
        if name not in self._groups:
            is_member = self.directory.marked(sorts)
            # A fixture's slot is its sort, so a group of them needs no look at the agents.
            has_agents = is_member[self.first_agent :].any()
            members = np.flatnonzero(is_member.take(self.sort) if has_agents else is_member)
            positions, known = self.position.take(members, axis=0), self._known.get(name)
            self._known[name] = self._groups[name] = (
                known if known and known.is_of(members, positions) else Nearby(members, positions)
            )
        return self._groups[name]

    @cached_property
    def _slot_of_entity(self) -> Ints:
        table = np.full(self.entity.max() + 2, NONE)
        table[self.entity] = np.arange(len(self.entity))
        return table

    @cached_property
    def entity(self) -> Ints:
        return np.concatenate([self._fixtures.entity, self._agents.entity])

    @cached_property
    def sort(self) -> Ints:
        return np.concatenate([self._fixtures.sort, self._agents.sort])

    @cached_property
    def key(self) -> Keys:
        return np.concatenate([self._fixtures.key, self._agents.key])

    @cached_property
    def position(self) -> Floats:
        return np.concatenate([self._fixtures.position, self._agents.position])

    @cached_property
    def velocity(self) -> Floats:
        return np.concatenate(
            [self._fixtures.velocity, self._agents.velocities(every_row(len(self._agents)))]
        )

    @cached_property
    def heading(self) -> Floats:
        return np.concatenate([self._fixtures.heading, self._agents.heading])
