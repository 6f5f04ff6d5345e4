"""Who is in a scene, and what each has: all that a brain's names are checked against.

Every entity has a number. The fixtures come first: targets, entities, placed controls, the world, and the
brains, which hold their shared properties. The agents follow, emitter by emitter, and then the spawned ones.
A *sort* is a fixture, or all the agents of one emitter.
"""

import dataclasses
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping

import numpy as np

from ..base.arrays import Array, Bools, Floats, Ints
from ..base.columns import HOLDER, LAYOUTS, NONE, Texts, column_for
from ..base.errors import HanibalError, Problem, suggestion
from ..base.values import Draw, Property, Type, Value, examples_of
from ..scene.model import Emitter, Entity, Scene
from ..scene.sub_brains import agent_properties, body_of, family_of, has_goals, senses_of, stacks_of
from .bookkeeping import bookkeeping_of

Properties = Mapping[str, Property]

_REFERENCES = {name: Property(Type.ENTITY, "", hidden=True) for name in ("goal", "spawner")}


class Directory:
    def __init__(self, scene: Scene, kinds: Mapping[str, Properties]) -> None:
        """`kinds` holds the properties of each kind of control entity."""
        self.scene, self.texts = scene, Texts()
        self.roots = list(dict.fromkeys(emitter.brain for emitter in scene.emitters))
        self.stacks = stacks_of(scene.brains, self.roots)
        self.depth = 1 + max(stack.depth for stack in self.stacks)

        placed = [
            *(target.entity for target in scene.targets),
            *(_of_kind(each, kinds) for each in scene.entities),
            *(control.entity for control in scene.controls),
        ]
        shared = [Entity(brain.name, properties=brain.shared) for brain in scene.brains.values()]
        self.fixtures = [*placed, scene.world, *shared]
        self.world = len(placed)
        self.brains = {name: self.world + number for number, name in enumerate(scene.brains, start=1)}
        self.entities = {**self.brains, "world": self.world} | {each.name: n for n, each in enumerate(placed)}
        self.emitters = {emitter.name: index for index, emitter in enumerate(scene.emitters)}
        self.first_agents = np.cumsum([len(self.fixtures), *(emitter.count for emitter in scene.emitters)])

        of_root = {root: self.properties_under(root) for root in self.roots}
        self.properties: list[Properties] = [  # by sort
            *(fixture.properties for fixture in self.fixtures),
            *(of_root[emitter.brain] for emitter in scene.emitters),
        ]
        self.columns_of_fixtures = _columns(self.properties[: len(self.fixtures)])
        self.columns_of_agents = [*_columns([_REFERENCES, *of_root.values()]), *bookkeeping_of(scene)]
        self.traces: dict[str, list[int]] = {}  # the debugger's columns, with the emitters that fill each
        self.mind_width = 0  # the program sets it
        self.bodies = [body_of(scene.brains, emitter.brain) for emitter in scene.emitters]
        self.senses = [senses_of(scene.brains, emitter.brain) for emitter in scene.emitters]
        self._caps: dict[str, Floats] = {}  # by column, then by sort
        self._declared: dict[str, dict[int, Property]] = defaultdict(dict)
        for sort, properties in enumerate(self.properties):
            for name, declared in properties.items():
                self._declared[name][sort] = declared
                if declared.cap:
                    uncapped = np.tile([-np.inf, np.inf], (len(self.properties), 1))
                    self._caps.setdefault(column_for(name, declared.type), uncapped)[sort] = declared.cap
        self.groups = self._gather_groups(placed, kinds)
        with_goals = [root for root in self.roots if has_goals(scene.brains, root)]
        self.have_goals = self.marked([sort for root in with_goals for sort in self.sorts_with(root)])
        self._sorts_by_id: dict[str, dict[str, list[int]]] = {}
        self._owners: dict[str, Bools] = {}
        self._stacks_with: dict[str, Bools] = {}

    def properties_under(self, root: str) -> dict[str, Property]:
        own = agent_properties(self.scene.brains, root)
        return own | {name: declared for name, declared in _REFERENCES.items() if name not in own}

    def sorts_with(self, root: str) -> list[int]:
        emitters = enumerate(self.scene.emitters, start=len(self.fixtures))
        return [sort for sort, emitter in emitters if emitter.brain == root]

    def keep_traces(self, traces: dict[str, list[int]]) -> None:
        """Before any agent is made."""
        self.traces = traces
        self.columns_of_agents += traces

    @property
    def property_names(self) -> list[str]:
        return list(self._declared)

    def declarations(self, name: str) -> dict[int, Property]:
        """By sort."""
        return self._declared.get(name, {})

    def property_id(self, sort: int, name: str) -> str:
        """Returns what the random numbers of this sort's property go by."""
        return self.properties[sort][name].id or name

    def by_property_id(self, name: str, sorts: Ints) -> Iterator[tuple[str, Bools | slice]]:
        """Yields each id that a property has among these sorts, with the entries of `sorts` that have it."""
        if name not in self._sorts_by_id:
            self._sorts_by_id[name] = defaultdict(list)
            for sort in self.declarations(name):
                self._sorts_by_id[name][self.property_id(sort, name)].append(sort)
        groups = self._sorts_by_id[name]
        for property_id, own in groups.items():
            yield property_id, np.isin(sorts, own) if len(groups) > 1 else slice(None)

    def owners(self, name: str, kind: Type) -> Bools:
        """Which sorts have this property."""
        column = column_for(name, kind)
        if column not in self._owners:
            self._owners[column] = self.marked(
                [sort for sort, declared in self.declarations(name).items() if declared.type is kind]
            )
        return self._owners[column]

    def capped(self, column: str, sorts: Ints, values: Array, rows: Ints | slice = slice(None)) -> Array:
        """`values` are for `sorts[rows]`."""
        if column not in self._caps:
            return values
        low, high = self._caps[column].take(sorts[rows], axis=0).T
        return np.minimum(np.maximum(values.T, low), high).T

    def stacks_with(self, state: str) -> Bools:
        """Which call stacks hold this state, or this run of states. A last entry serves NONE."""
        if state not in self._stacks_with:
            self._stacks_with[state] = np.array(
                [*(f"/{state}/" in f"/{each.path}/" for each in self.stacks), False]
            )
        return self._stacks_with[state]

    def marked(self, sorts: list[int]) -> Bools:
        marks = np.zeros(len(self.properties), bool)
        marks[sorts] = True
        return marks

    def describe(self, sort: int) -> str:
        if sort >= len(self.fixtures):
            return f'an agent of "{self.scene.emitters[sort - len(self.fixtures)].name}"'
        name = self.fixtures[sort].name
        return (
            "the world" if sort == self.world else f'the brain "{name}"' if sort > self.world else f'"{name}"'
        )

    def stored(self, kind: Type, value: Value) -> Array:
        """A value other than a `Range`, as its column holds it."""
        if isinstance(value, str):
            return np.array(self.texts.code(value) if kind is Type.TEXT else self.entities.get(value, NONE))
        dtype, shape = LAYOUTS[kind]
        return np.array(value, dtype).reshape(shape)

    def values_of(self, emitter: Emitter) -> dict[str, tuple[Type, Value | Draw]]:
        declared = self.properties[len(self.fixtures) + self.emitters[emitter.name]]
        return {
            name: (each.type, emitter.properties.get(name, each.default)) for name, each in declared.items()
        }

    def reference_problems(self, used: Collection[str]) -> Iterator[Problem]:
        """A property that starts as an entity must name one. `used` holds the brains that emitters use."""

        def check(
            brain: str | None, part: str, name: str, kind: Type, value: Value | Draw
        ) -> Iterator[Problem]:
            if isinstance(value, Draw):
                for option in examples_of(value):
                    yield from check(brain, part, name, kind, option)
            elif kind is Type.ENTITY and value and value not in self.entities:
                fault = f'the property "{name}" names no entity: "{value}".'
                hint = suggestion(str(value), self.entities)
                yield Problem(brain, None, f"{fault} {hint}", part, is_error=brain is None or brain in used)

        brain_of = {row: name for name, row in self.brains.items()}
        for row, fixture in enumerate(self.fixtures):
            part = "" if row in brain_of else "The world" if row == self.world else f'Entity "{fixture.name}"'
            for name, declared in fixture.properties.items():
                yield from check(brain_of.get(row), part, name, declared.type, declared.default)
        for emitter in self.scene.emitters:
            family = family_of(self.scene.brains, emitter.brain)
            for name, (kind, value) in self.values_of(emitter).items():
                if name in emitter.properties:
                    yield from check(None, f'Emitter "{emitter.name}"', name, kind, value)
                elif owner := next((brain for brain in family if name in brain.properties), None):
                    yield from check(owner.name, "", name, kind, value)

    def _gather_groups(self, placed: list[Entity], kinds: Iterable[str]) -> dict[str, list[int]]:
        """The sorts in each group. A kind is one even with no entities, since its senses look for it."""
        groups: dict[str, list[int]] = defaultdict(
            list, {kind: [] for kind in kinds}, agents=[], targets=list(range(len(self.scene.targets)))
        )
        for sort, entity in enumerate(placed):
            for name in filter(None, (*entity.groups, entity.kind)):
                groups[name].append(sort)
        for sort, emitter in enumerate(self.scene.emitters, start=len(self.fixtures)):
            for name in ("agents", emitter.name, *emitter.groups):
                groups[name].append(sort)
        return dict(groups)


def _columns(owners: list[Properties]) -> list[str]:
    names = (column_for(name, declared.type) for own in owners for name, declared in own.items())
    return list(dict.fromkeys([*names, HOLDER]))


def _of_kind(entity: Entity, kinds: Mapping[str, Properties]) -> Entity:
    """A control entity has its kind's properties; those that it gives itself only set their values."""
    if entity.kind is None:
        return entity
    if entity.kind not in kinds:
        raise HanibalError(
            f'Entity "{entity.name}": there is no kind "{entity.kind}". {suggestion(entity.kind, kinds)} '
            "If a feature set brings it, install that."
        )
    properties = {**kinds[entity.kind], **entity.properties}
    for name, declared in kinds[entity.kind].items():
        if wanted := declared.refusal(properties[name].default):
            raise HanibalError(f'Entity "{entity.name}": "{name}" must be {wanted}.')
        properties[name] = dataclasses.replace(declared, default=properties[name].default)
    return dataclasses.replace(entity, properties=properties)
