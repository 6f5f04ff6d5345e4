"""The entities that are not agents, as columns with one row each. A row's number is the entity's."""

import copy

import numpy as np

from ..base import random_numbers
from ..base.arrays import Array, Keys
from ..base.clock import DT
from ..base.columns import blank, column_for, type_in
from ..environment.geometry.tracks import carried, turn_at
from ..scene.model import Entity
from .entity_index import Directory
from .initial_values import first_values


class Fixtures:
    def __init__(self, directory: Directory) -> None:
        self._scene, entities = directory.scene, directory.fixtures
        self._moving = [(row, entity) for row, entity in enumerate(entities) if entity.track]
        self.entity = self.sort = np.arange(len(entities))
        self.key: Keys = np.array(
            [random_numbers.key_of(self._scene.seed, self._scene.first_name(each.name)) for each in entities],
            np.uint64,
        )
        self.position = np.array([entity.position for entity in entities])
        self.velocity = np.zeros_like(self.position)
        self.heading = np.array([entity.heading for entity in entities])
        self.turning = np.zeros(len(entities))  # radians in the tick that follows
        self.state_ticks = np.zeros((len(entities), 1), np.int64)
        self.properties = {
            column: blank(type_in(column), len(entities)) for column in directory.columns_of_fixtures
        }
        for row, entity in enumerate(entities):
            for name, declared in entity.properties.items():
                own_id = directory.property_id(row, name)
                values = first_values(directory, own_id, declared.type, declared.default, self.key[[row]])
                column = column_for(name, declared.type)
                self.properties[column][[row]] = directory.capped(column, self.sort[[row]], values)

    def column(self, name: str) -> Array:
        return self.properties[name]

    def follow_tracks(self, time: float) -> None:
        for row, entity in self._moving:
            now, then = (
                carried(self._scene, entity.track, when, np.array([entity.position]))[0]
                for when in (time, time + DT)
            )
            self.position[row], self.velocity[row] = now, (then - now) / DT
            turn, later = (turn_at(self._scene, entity.track, when) for when in (time, time + DT))
            self.heading[row], self.turning[row] = entity.heading + turn, later - turn

    def steer(self, row: int, entity: Entity) -> None:
        """Gives it another track from now on."""
        self._moving = [*(each for each in self._moving if each[0] != row), (row, entity)]

    def copy(self) -> "Fixtures":
        # All but the scene itself is arrays.
        return copy.deepcopy(self, {id(self._scene): self._scene, id(self._moving): self._moving})
