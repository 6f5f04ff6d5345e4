"""Writes keyed properties. One is written only while its keys change, so code can alter it in between."""

import functools
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ...agents.agents import Agents
from ...agents.entity_index import EntityIndex
from ...agents.initial_values import property_draws
from ...agents.static_entities import StaticEntities
from ...base.arrays import Array, Ints
from ...base.clock import DT, tick_at
from ...base.columns import NONE, property_column
from ...base.errors import Problem, suggest_name
from ...base.values import BODY_LIMITS, Property, Type
from ...scene.model import Scene
from ...scene.sub_brains import brain_hierarchy
from ...scene.timeline import KeyedProperty
from ...world.world import World


class _Binding(NamedTuple):
    keyed: KeyedProperty
    kind: Type
    classes: list[int]  # the entity classes (a static entity, or emitters) whose property it is


def keyed_problems(entity_index: EntityIndex) -> Iterator[Problem]:
    """Yields a problem for each keyframed property that cannot be bound, or is keyed twice."""
    seen = set()
    for keyed in entity_index.scene.keyed:
        found = _bind(entity_index, keyed)
        if (keyed.owner, keyed.name, keyed.property) in seen:
            found = "it is keyed twice. Keep one set of keys."
        seen.add((keyed.owner, keyed.name, keyed.property))
        if isinstance(found, str):
            owner = "the world" if keyed.owner == "world" else f'{keyed.owner} "{keyed.name}"'
            yield Problem(None, None, found, f'The keys of "{keyed.property}" of {owner}')


def _bind(entity_index: EntityIndex, keyed: KeyedProperty) -> _Binding | str:
    """Finds whose property some keys animate. Returns a message instead if they cannot be used."""
    scene, name, first_emitter = entity_index.scene, keyed.property, len(entity_index.static_entities)
    entities = entity_index.static_entities[: entity_index.world]
    owners = {
        "world": {"world": entity_index.world},
        "entity": {entity.name: row for row, entity in enumerate(entities)},
        "brain": entity_index.brains,
        "emitter": {emitter: first_emitter + index for emitter, index in entity_index.emitters.items()},
    }[keyed.owner]
    if keyed.name not in owners:
        return f"there is no such {keyed.owner}. {suggest_name(keyed.name, owners)}"
    classes = [owners[keyed.name]]
    declared = dict(entity_index.properties[classes[0]])
    if keyed.owner == "brain" and name not in declared:
        declared |= scene.brains[keyed.name].properties
        overridden = {keys.name for keys in scene.keyed if (keys.owner, keys.property) == ("emitter", name)}
        classes = [
            first_emitter + index
            for index, emitter in enumerate(scene.emitters)
            if name not in emitter.properties and emitter.name not in overridden
            if _declaring_brain(scene, emitter.brain, name) == keyed.name
        ]
    if name not in declared:
        return f"it has no such property. {suggest_name(name, declared)}"
    of_agents = min(classes, default=first_emitter) >= first_emitter
    fault = _mismatch(keyed, declared[name], of_agents=of_agents)
    return fault or _Binding(keyed, declared[name].type, classes)


def _declaring_brain(scene: Scene, root: str, name: str) -> str | None:
    family = brain_hierarchy(scene.brains, root)
    return next((brain.name for brain in family if name in brain.properties), None)


def _mismatch(keyed: KeyedProperty, declared: Property, *, of_agents: bool) -> str | None:
    """Returns why the keys do not suit the property, or None if they do."""
    if declared.type not in (Type.NUMBER, Type.BOOLEAN, Type.VECTOR):
        return f"{declared.type.phrase} cannot be keyed. Change it with an event."
    if (keyed.values.ndim == 2) != (declared.type is Type.VECTOR):
        return f"each value must be {declared.type.phrase}."
    if of_agents and (bounds := BODY_LIMITS.get(keyed.property)):
        values = np.append(keyed.values, keyed.values if keyed.upper is None else keyed.upper)
        if values.min() < bounds.min or values.max() > bounds.max:
            return f"it must stay between {bounds.min:g} and {bounds.max:g}. Change those keys."
    return None


class KeyedProperties:
    def __init__(self, world: World) -> None:
        self._world, self._first_tick = world, tick_at(-world.scene.preroll)
        self._bindings: dict[tuple[str, str, str], _Binding] = {}
        for keyed in world.scene.keyed:
            self.set(keyed)

    def set(self, keyed: KeyedProperty) -> None:
        """Adds a property's keys, in place of any that it had."""
        if not isinstance(found := _bind(self._world.entity_index, keyed), str) and found.classes:
            self._bindings[keyed.owner, keyed.name, keyed.property] = found

    def write(self) -> None:
        """Writes this tick's values. Call it after the tick's births, so that new agents get them too."""
        world, first_emitter = self._world, len(self._world.entity_index.static_entities)
        for binding in self._bindings.values():
            now, before = (self._range_at(binding, world.time - ago) for ago in (0, DT))
            has_changed = world.tick == self._first_tick or not np.array_equal(now, before)
            if binding.classes[0] >= first_emitter:
                is_due = world.entity_index.class_mask(binding.classes)[world.agents.entity_class]
                rows = np.flatnonzero(is_due if has_changed else is_due & (world.agents.state == NONE))
                self._write(binding, world.agents, rows, now)
            elif has_changed:
                self._write(binding, world.static_entities, np.array(binding.classes), now)

    def _range_at(self, binding: _Binding, time: float) -> Array:
        """Returns the lower and the upper end of the keyed range at a time."""
        keyed, frame = binding.keyed, round(self._world.scene.frame_at(time), 6)
        if binding.kind is Type.BOOLEAN:
            return np.full(2, keyed.values[np.count_nonzero(keyed.frames[1:] <= frame)] != 0)
        ends = (keyed.values, keyed.values if keyed.upper is None else keyed.upper)
        interpolate = functools.partial(np.interp, frame, keyed.frames)
        return np.array([np.apply_along_axis(interpolate, 0, end) for end in ends])

    def _write(self, binding: _Binding, table: Agents | StaticEntities, rows: Ints, ends: Array) -> None:
        """Sets a keyed property of these rows. A number lies between the `ends`, by each entity's draw."""
        name, values = binding.keyed.property, np.repeat(ends[:1], len(rows), axis=0)
        index, classes = self._world.entity_index, table.entity_class[rows]
        if binding.kind is Type.NUMBER:
            for property_id, subset in index.by_property_id(name, classes):
                values[subset] += (ends[1] - ends[0]) * property_draws(table.key[rows[subset]], property_id)
        column = property_column(name, binding.kind)
        table.properties[column][rows] = index.clamp_to_limits(column, classes, values)
