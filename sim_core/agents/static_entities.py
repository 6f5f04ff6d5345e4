"""The entities that are not agents, as columns with one row each. A row's number is the entity's."""

import copy
from collections.abc import Iterator

import numpy as np

from ..base import random_numbers
from ..base.arrays import Array, Floats, Ints, RandomKeys
from ..base.clock import DT
from ..base.columns import NONE, blank_column, property_column, property_type_of
from ..base.values import Type
from ..environment.geometry.tracks import move_by_track, track_rotation_at
from ..scene.model import Emitter, Entity
from .entity_index import EntityIndex
from .initial_values import draw_initial_values


class StaticEntities:
    """Targets, entities, controls, the world and the brains. They may follow tracks, but never come or go."""

    def __init__(self, index: EntityIndex) -> None:
        scene, entities = index.scene, index.static_entities
        self._scene, self._rows = scene, index.entities
        self._moving = [(row, entity) for row, entity in enumerate(entities) if entity.track]
        self.entity = self.entity_class = np.arange(len(entities))
        keys = [random_numbers.key_of(scene.seed, scene.seed_name(entity.name)) for entity in entities]
        self.key: RandomKeys = np.array(keys, np.uint64)
        self.position = np.array([entity.position for entity in entities])
        self.velocity = np.zeros_like(self.position)
        self.heading = np.array([entity.heading for entity in entities])
        self.turning = np.zeros(len(entities))  # radians in the tick that follows
        self.state_ticks = np.zeros((len(entities), 1), np.int64)
        self.holder: Ints = np.full(len(entities), NONE)  # the entity that has claimed each
        self.properties = {
            column: blank_column(property_type_of(column), len(entities)) for column in index.static_columns
        }
        for row, entity in enumerate(entities):
            for name, declared in entity.properties.items():
                kind, property_id = declared.type, index.property_id(row, name)
                values = draw_initial_values(index, property_id, kind, declared.default, self.key[[row]])
                column = property_column(name, kind)
                self.properties[column][[row]] = index.clamp_to_limits(column, np.array([row]), values)

    def column(self, name: str) -> Array:
        return self.properties[name]

    def entity_references(self) -> Iterator[Ints]:
        """Yields every column that refers to other entities by their numbers."""
        yield from (self.column(name) for name in self.properties if property_type_of(name) is Type.ENTITY)
        yield self.holder

    def point_faced_by(self, emitter: Emitter) -> Floats:
        """Returns the point that an emitter's newborn face, which may be an entity's position."""
        face = emitter.face
        return self.position[self._rows[face]] if isinstance(face, str) else np.array(face)

    def follow_tracks(self, time: float) -> None:
        """Moves the animated entities to where they are at this time."""
        for row, entity in self._moving:
            start, times = np.array([entity.position]), (time, time + DT)
            now, then = (move_by_track(self._scene, entity.track, when, start)[0] for when in times)
            self.position[row], self.velocity[row] = now, (then - now) / DT
            turn, later = (track_rotation_at(self._scene, entity.track, when) for when in times)
            self.heading[row], self.turning[row] = entity.heading + turn, later - turn

    def steer(self, row: int, entity: Entity) -> None:
        """Makes the entity in this row follow the track of `entity` from now on."""
        self._moving = [*(each for each in self._moving if each[0] != row), (row, entity)]

    def copy(self) -> "StaticEntities":
        """Returns a copy of the columns, which shares what describes the scene."""
        return copy.deepcopy(self, {id(part): part for part in (self._scene, self._rows, self._moving)})
