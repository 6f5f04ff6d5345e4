"""The index of a scene's entities, groups and properties, against which a brain's names are checked.

Every entity has a number. The static entities come first: targets, places, entities, placed controls, the
world, and the brains, with their shared properties. The agents follow by emitter, then the spawned ones.
An *entity class* is one static entity, or all the agents of one emitter; they are numbered in the same order.
"""

import dataclasses
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping

import numpy as np

from ..base.arrays import Array, Bools, Floats, Ints
from ..base.columns import COLUMN_LAYOUTS, NONE, TextTable, property_column
from ..base.errors import HanibalError, Problem, suggest_name
from ..base.values import Distribution, Property, Type, Value, example_values
from ..scene.density import birth_number_count
from ..scene.model import Emitter, Entity, Scene
from ..scene.sub_brains import agent_properties, body_of, brain_hierarchy, call_stacks, has_goals, senses_of
from .extra_columns import ExtraColumns

Properties = Mapping[str, Property]

_REFERENCES = {name: Property(Type.ENTITY, "", hidden=True) for name in ("goal", "spawner")}


class EntityIndex:
    """What is known of a scene's entities before it runs."""

    def __init__(self, scene: Scene, kinds: Mapping[str, Properties]) -> None:
        """`kinds` holds the properties of each kind of control entity."""
        self.scene, self.texts = scene, TextTable()
        self.roots = list(dict.fromkeys(emitter.brain for emitter in scene.emitters))
        self.stacks = call_stacks(scene.brains, self.roots)
        self.depth = 1 + max(stack.depth for stack in self.stacks)

        placed = [
            *(target.entity for target in scene.targets),
            *(place.entity for place in scene.places),
            *(_with_kind_properties(entity, kinds) for entity in scene.entities),
            *(control.entity for control in scene.controls),
        ]
        shared = [Entity(brain.name, properties=brain.shared) for brain in scene.brains.values()]
        self.static_entities = [*placed, scene.world, *shared]
        self.world = len(placed)  # its entity number
        self.brains = {name: self.world + number for number, name in enumerate(scene.brains, start=1)}
        self.entities = {**self.brains, "world": self.world} | {each.name: n for n, each in enumerate(placed)}
        self.emitters = {emitter.name: index for index, emitter in enumerate(scene.emitters)}
        # The entity number of each emitter's first agent, and last that of the first spawned one.
        counts = [birth_number_count(scene, emitter) for emitter in scene.emitters]
        self.first_agents = np.cumsum([len(self.static_entities), *counts])

        of_root = {root: self.properties_of_brain(root) for root in self.roots}
        self.properties: list[Properties] = [  # by entity class
            *(entity.properties for entity in self.static_entities),
            *(of_root[emitter.brain] for emitter in scene.emitters),
        ]
        self.static_columns = _property_column_names(self.properties[: len(self.static_entities)])
        self.agent_columns = _property_column_names([_REFERENCES, *of_root.values()])
        self.extra_columns = ExtraColumns(scene)
        self.traces: dict[str, list[int]] = {}  # the debugger's columns, with the emitters that fill each
        self.brain_memory_width = 0  # set once the brains are compiled
        self.bodies = [body_of(scene.brains, emitter.brain) for emitter in scene.emitters]
        self.senses = [senses_of(scene.brains, emitter.brain) for emitter in scene.emitters]
        self._caps: dict[str, Floats] = {}  # by column: (low, high) for each entity class
        self._declared: dict[str, dict[int, Property]] = defaultdict(dict)
        for entity_class, properties in enumerate(self.properties):
            for name, declared in properties.items():
                self._declared[name][entity_class] = declared
                if declared.cap:
                    uncapped = np.tile([-np.inf, np.inf], (len(self.properties), 1))
                    caps = self._caps.setdefault(property_column(name, declared.type), uncapped)
                    caps[entity_class] = declared.cap
        self.groups = self._gather_groups(placed, kinds)
        with_goals = [root for root in self.roots if has_goals(scene.brains, root)]
        goal_classes = [each for root in with_goals for each in self.classes_with_brain(root)]
        self.have_goals = self.class_mask(goal_classes)
        self._classes_by_id: dict[str, dict[str, list[int]]] = {}
        self._owners: dict[str, Bools] = {}
        self._stacks_with: dict[str, Bools] = {}

    def properties_of_brain(self, root: str) -> dict[str, Property]:
        """Returns all the properties of an agent that has this root brain."""
        declared = agent_properties(self.scene.brains, root)
        return declared | {name: reference for name, reference in _REFERENCES.items() if name not in declared}

    def classes_with_brain(self, root: str) -> list[int]:
        """Returns the entity classes of the agents that have this root brain."""
        emitters = enumerate(self.scene.emitters, start=len(self.static_entities))
        return [entity_class for entity_class, emitter in emitters if emitter.brain == root]

    @property
    def property_names(self) -> list[str]:
        return list(self._declared)

    def declarations(self, name: str) -> dict[int, Property]:
        """Returns how each entity class that has a property of this name declares it."""
        return self._declared.get(name, {})

    def property_id(self, entity_class: int, name: str) -> str:
        """Returns the text that seeds the random numbers of this class's property."""
        return self.properties[entity_class][name].id or name

    def by_property_id(self, name: str, classes: Ints) -> Iterator[tuple[str, Bools | slice]]:
        """Yields each id that a property has, with the entries of `classes` in which it has that id."""
        if name not in self._classes_by_id:
            self._classes_by_id[name] = defaultdict(list)
            for entity_class in self.declarations(name):
                self._classes_by_id[name][self.property_id(entity_class, name)].append(entity_class)
        groups = self._classes_by_id[name]
        for property_id, members in groups.items():
            yield property_id, np.isin(classes, members) if len(groups) > 1 else slice(None)

    def classes_with_property(self, name: str, kind: Type) -> Bools:
        """Returns a mask of the entity classes that have this property."""
        column = property_column(name, kind)
        if column not in self._owners:
            owners = [owner for owner, declared in self.declarations(name).items() if declared.type is kind]
            self._owners[column] = self.class_mask(owners)
        return self._owners[column]

    def clamp_to_limits(
        self, column: str, classes: Ints, values: Array, rows: Ints | slice = slice(None)
    ) -> Array:
        """Returns the values clamped to the property's limits. They belong to `classes[rows]`."""
        if column not in self._caps:
            return values
        low, high = self._caps[column].take(classes[rows], axis=0).T
        return np.minimum(np.maximum(values.T, low), high).T

    def stacks_with(self, state: str) -> Bools:
        """Returns a mask of the call stacks that hold this state or run of states, and False for NONE."""
        if state not in self._stacks_with:
            holds_state = [f"/{state}/" in f"/{stack.path}/" for stack in self.stacks]
            self._stacks_with[state] = np.array([*holds_state, False])
        return self._stacks_with[state]

    def class_mask(self, classes: list[int]) -> Bools:
        """Returns a mask over all entity classes that is true for these."""
        mask = np.zeros(len(self.properties), bool)
        mask[classes] = True
        return mask

    def describe(self, entity_class: int) -> str:
        """Returns how a message names an entity of this class."""
        if entity_class >= len(self.static_entities):
            return f'an agent of "{self.scene.emitters[entity_class - len(self.static_entities)].name}"'
        if entity_class == self.world:
            return "the world"
        name = self.static_entities[entity_class].name
        return f'the brain "{name}"' if entity_class > self.world else f'"{name}"'

    def encode(self, kind: Type, value: Value) -> Array:
        """Returns a plain value as its column holds it, with a text or an entity as its number."""
        if isinstance(value, str):
            return np.array(self.texts.code(value) if kind is Type.TEXT else self.entities.get(value, NONE))
        dtype, shape = COLUMN_LAYOUTS[kind]
        return np.array(value, dtype).reshape(shape)

    def starting_values(self, emitter: Emitter) -> dict[str, tuple[Type, Value | Distribution]]:
        """Returns the type of each property of an emitter's agents, and what it starts as."""
        declared = self.properties[len(self.static_entities) + self.emitters[emitter.name]]
        starts = emitter.properties
        return {name: (each.type, starts.get(name, each.default)) for name, each in declared.items()}

    def reference_problems(self, used: Collection[str]) -> Iterator[Problem]:
        """Yields the properties that start as an entity that does not exist. `used` are brains in use."""

        def check(
            brain: str | None, part: str, name: str, kind: Type, value: Value | Distribution
        ) -> Iterator[Problem]:
            if isinstance(value, Distribution):
                for option in example_values(value):
                    yield from check(brain, part, name, kind, option)
            elif kind is Type.ENTITY and value and value not in self.entities:
                fault = f'the property "{name}" names no entity: "{value}".'
                hint = suggest_name(str(value), self.entities)
                yield Problem(brain, None, f"{fault} {hint}", part, is_error=brain is None or brain in used)

        brain_of = {row: name for name, row in self.brains.items()}
        for row, entity in enumerate(self.static_entities):
            part = "" if row in brain_of else "The world" if row == self.world else f'Entity "{entity.name}"'
            for name, declared in entity.properties.items():
                yield from check(brain_of.get(row), part, name, declared.type, declared.default)
        for emitter in self.scene.emitters:
            hierarchy = brain_hierarchy(self.scene.brains, emitter.brain)
            for name, (kind, value) in self.starting_values(emitter).items():
                if name in emitter.properties:
                    yield from check(None, f'Emitter "{emitter.name}"', name, kind, value)
                elif owner := next((brain for brain in hierarchy if name in brain.properties), None):
                    yield from check(owner.name, "", name, kind, value)

    def _gather_groups(self, placed: list[Entity], kinds: Iterable[str]) -> dict[str, list[int]]:
        """Returns each group's classes. A kind is a group even if empty, since its senses look for it."""
        groups: dict[str, list[int]] = defaultdict(list, {kind: [] for kind in kinds}, agents=[])
        groups["targets"] = list(range(len(self.scene.targets)))
        if self.scene.places:
            groups["places"] = [len(self.scene.targets) + index for index in range(len(self.scene.places))]
        for entity_class, entity in enumerate(placed):
            for name in filter(None, (*entity.groups, entity.kind)):
                groups[name].append(entity_class)
        for entity_class, emitter in enumerate(self.scene.emitters, start=len(self.static_entities)):
            for name in ("agents", emitter.name, *emitter.groups):
                groups[name].append(entity_class)
        return dict(groups)


def _property_column_names(owners: list[Properties]) -> list[str]:
    names = (property_column(name, declared.type) for owner in owners for name, declared in owner.items())
    return list(dict.fromkeys(names))


def _with_kind_properties(entity: Entity, kinds: Mapping[str, Properties]) -> Entity:
    """Returns a control entity with its kind's properties. Those that it declares only set their values."""
    if entity.kind is None:
        return entity
    if entity.kind not in kinds:
        raise HanibalError(
            f'Entity "{entity.name}": there is no kind "{entity.kind}". {suggest_name(entity.kind, kinds)} '
            "If a feature set brings it, install that."
        )
    properties = {**kinds[entity.kind], **entity.properties}
    for name, declared in kinds[entity.kind].items():
        if wanted := declared.unmet_requirement(properties[name].default):
            raise HanibalError(f'Entity "{entity.name}": "{name}" must be {wanted}.')
        properties[name] = dataclasses.replace(declared, default=properties[name].default)
    return dataclasses.replace(entity, properties=properties)
