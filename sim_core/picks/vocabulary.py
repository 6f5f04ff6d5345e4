"""What the names in a line mean: the type and unit of each pick, and what each field takes."""

import dataclasses
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from ..base.values import BODY_PROPERTIES, NAME_TYPES, Property, Range, Type, Value
from ..language.registry import Feature, Registry
from .built_in_wording import CHOICES
from .syntax import EMPTY, Kind, Path, Pick, number, read_expression
from .wording import plain_words, wording_of

ANY_VALUE = (Type.NUMBER, Type.BOOLEAN, Type.VECTOR, Type.ENTITY, Type.TEXT, Type.MATRIX)
# What every agent has, whatever its brain.
AGENT_PROPERTIES = {
    "goal": Property(Type.ENTITY, "", note="The target or place that it is bound for"),
    **BODY_PROPERTIES,
    "spawner": Property(Type.ENTITY, "", note="Whoever spawned it"),
}
_KEYWORD_TYPES = {
    **dict.fromkeys(("True", "False"), Type.BOOLEAN),
    **dict.fromkeys(("None", "other", "world", "brain"), Type.ENTITY),
}
_UNKNOWN = Property(Type.NOTHING, 0.0)


class Field(NamedTuple):
    """A place in a line, and what may be put there."""

    types: tuple[Type, ...]  # the first is the usual one
    name: str = ""
    unit: str = ""
    choices: tuple[str, ...] = ()  # the only texts that it may hold
    has_other: bool = False  # it is worked out for each neighbour
    is_target: bool = False  # it is assigned to

    @property
    def takes_place(self) -> bool:
        return self.name == "place"

    @property
    def takes_name(self) -> bool:
        """Whether text in quotes here names something in the scene."""
        return self.types != ANY_VALUE and self.types[0] in (Type.ENTITY, *NAME_TYPES)


ACTION, CONDITION = Field((Type.NOTHING,), "action"), Field((Type.BOOLEAN,), "condition")


@dataclass(frozen=True)
class Vocabulary:
    """All that one owner's code can name."""

    registry: Registry
    properties: Mapping[str, Property]  # its own, and the local variables of its code
    is_agent: bool = True
    attributes: Mapping[str, Property] = field(default_factory=dict)  # the properties of others
    names: Mapping[Type, Sequence[str]] = field(default_factory=dict)  # of objects, groups, clips and so on
    renamed: Mapping[Type, Mapping[str, str]] = field(default_factory=dict)  # present names by former ones
    places: Sequence[str] = ()  # the objects that a field called "place" takes

    def after(self, statement: Pick) -> "Vocabulary":
        """Returns the vocabulary for the lines after this one, which may have set a local variable."""
        if statement.kind is not Kind.ASSIGNMENT:
            return self
        target, _, value = statement.parts
        if target.kind is not Kind.NAME or target.value in self.properties:
            return self
        local = dataclasses.replace(self.declaration_of(value), hidden=True)
        return dataclasses.replace(self, properties={**self.properties, target.value: local})

    def type_of(self, pick: Pick) -> Type:
        """Returns the type of a pick's value, or NOTHING if it has none or that cannot be told."""
        return self.declaration_of(pick).type

    def declaration_of(self, pick: Pick) -> Property:
        """Returns what is known of a pick's value: its type, its unit and its choices."""
        name, parts = pick.value, pick.parts
        match pick.kind:
            case Kind.NUMBER:
                return Property(Type.NUMBER, 0.0)
            case Kind.TEXT:
                return Property(Type.TEXT, "")
            case Kind.COMPARISON | Kind.LOGIC | Kind.NOT:
                return Property(Type.BOOLEAN, False)
            case Kind.NAME if name in self.properties:
                return self.properties[name]
            case Kind.NAME if name in _KEYWORD_TYPES:
                return Property(_KEYWORD_TYPES[name], "")
            case Kind.ATTRIBUTE if self.type_of(parts[0]) is Type.VECTOR:
                return Property(Type.NUMBER, 0.0)
            case Kind.ATTRIBUTE if known := self.attributes.get(name) or self.properties.get(name):
                return known
            case Kind.SIGN | Kind.CONDITIONAL:
                return self.declaration_of(parts[0])
            case Kind.ARITHMETIC:
                left, right = self.declaration_of(parts[0]), self.declaration_of(parts[2])
                if right.type in (Type.VECTOR, Type.MATRIX):
                    return right
                keeps_unit = parts[1].value in "+-" or left.type is Type.VECTOR
                return left if keeps_unit else Property(Type.NUMBER, 0.0)
        feature = self.feature_of(pick)
        return Property(feature.result, 0.0, unit=wording_of(feature).unit) if feature else _UNKNOWN

    def feature_of(self, pick: Pick) -> Feature | None:
        """Returns the variable that a pick reads, or the overload that fits its call best."""
        if pick.kind is Kind.ATTRIBUTE or (pick.kind is Kind.NAME and pick.value not in self.properties):
            return self.registry.variables.get(pick.value)
        overloads = self._overloads(pick)
        if len(overloads) < 2:
            return next(iter(overloads), None)
        types = list(map(self.type_of, pick.parts))
        # Of equals, the one that takes an object is the more use to an artist.
        return max(overloads, key=lambda each: (sum(map(_fit, types, each.types)), Type.ENTITY in each.types))

    def _overloads(self, pick: Pick) -> list[Feature]:
        overloads = self.registry.functions.get(pick.value, []) if pick.kind is Kind.CALL else []
        return [overload for overload in overloads if len(overload.parameters) == len(pick.parts)]

    def field_at(self, pick: Pick, root: Field, path: Path) -> Field:
        """Returns the field at a path of a pick that stands in the field `root`."""
        if not path:
            return root
        return self.field_at(pick.parts[path[0]], self.fields_of(pick, root)[path[0]], path[1:])

    def fields_of(self, pick: Pick, outer: Field) -> list[Field]:
        """Returns the field of each part of a pick that stands in the field `outer`."""
        parts, value = pick.parts, Field(ANY_VALUE, "value")
        match pick.kind:
            case Kind.CALL:
                fields = self._parameters_of(pick, outer) or [value] * len(parts)
            case Kind.ATTRIBUTE:
                is_part = self.type_of(parts[0]) is Type.VECTOR
                fields = [Field((Type.VECTOR,), "vector") if is_part else Field((Type.ENTITY,), "object")]
            case Kind.ARITHMETIC if parts[1].value in "+-" and outer.types != ANY_VALUE:
                kind = self.type_of(pick) if self.type_of(pick) in outer.types else outer.types[0]
                fields = [Field((kind,), "value", outer.unit or self.declaration_of(pick).unit)] * 3
            case Kind.ARITHMETIC | Kind.SIGN:
                kinds = (Type.VECTOR if self.type_of(part) is Type.VECTOR else Type.NUMBER for part in parts)
                fields = [Field((kind,), "value") for kind in kinds]
            case Kind.COMPARISON:
                like = self._field_like([part for part in parts if part.kind is not Kind.OPERATOR])
                # Any value may come first. What it is compared with follows its type.
                first = (*like.types, Type.NUMBER, Type.TEXT, Type.ENTITY, Type.BOOLEAN)
                fields = [like._replace(types=tuple(dict.fromkeys(first))), *[like] * (len(parts) - 1)]
            case Kind.CONDITIONAL:
                fields = [outer, CONDITION, outer]
            case Kind.ASSIGNMENT:
                is_factor = parts[1].value not in ("=", "+=", "-=")
                given = Field((Type.NUMBER,), "value") if is_factor else self._field_like(parts[:1])
                fields = [Field(ANY_VALUE, "property", is_target=True), given, given]
            case Kind.BRANCH:
                fields = [CONDITION, ACTION][pick.value == "else" :][: len(parts)]
            case _:
                fields = [CONDITION] * len(parts)
        return [each._replace(has_other=each.has_other or outer.has_other) for each in fields]

    def _field_like(self, picks: Sequence[Pick]) -> Field:
        """Returns a field for values like these. A constant says the least about them, so it counts last."""
        ordered = sorted(picks, key=lambda pick: pick.kind in (Kind.NUMBER, Kind.TEXT))
        known = next((each for each in map(self.declaration_of, ordered) if each.type in ANY_VALUE), None)
        return (
            Field((known.type,), "value", known.unit, known.choices) if known else Field(ANY_VALUE, "value")
        )

    def _parameters_of(self, call: Pick, outer: Field) -> list[Field]:
        """Returns the fields of a call's arguments. One also takes what another overload takes there."""
        feature, fields = self.feature_of(call), []
        if feature is None:
            return []
        if feature.name == "entity":
            return [Field((Type.ENTITY,), "object")]
        for index, (parameter, words) in enumerate(zip(feature.parameters, wording_of(feature).fields)):  # noqa: B905
            others = (*feature.types[:index], *feature.types[index + 1 :], feature.result)
            types = [parameter.type] + [
                each.types[index]
                for each in self._overloads(call)
                if (*each.types[:index], *each.types[index + 1 :], each.result) == others
            ]
            name = "object" if parameter.name == "entity" else plain_words(parameter.name)
            # The ends of a random number are in the unit of the field that it fills.
            unit = words.unit or outer.unit * (feature.name in ("random", "min", "max", "clamp"))
            choices = CHOICES.get((feature.name, parameter.name), ())
            fields.append(Field(tuple(dict.fromkeys(types)), name, unit, choices, parameter.for_other))
        return fields

    def new_call(self, feature: Feature, old: Pick = EMPTY) -> Pick:
        """Returns a call of a function. It keeps those arguments of the call `old` that mean the same."""
        if feature.role == "variable":
            return Pick(Kind.NAME, feature.name)
        before = self.feature_of(old) if old.kind is Kind.CALL else None
        kept = dict(zip(before.parameters, old.parts, strict=True)) if before else {}
        arguments = []
        for parameter, words in zip(feature.parameters, wording_of(feature).fields, strict=True):
            fresh = read_expression(words.default)
            if fresh.kind is Kind.NAME and self.type_of(fresh) is not parameter.type:
                fresh = number(1) if parameter.type is Type.NUMBER else EMPTY
            arguments.append(fresh if kept.get(parameter, EMPTY) == EMPTY else kept[parameter])
        return Pick(Kind.CALL, feature.name, tuple(arguments))


def constant_for(declared: Property) -> Pick:
    """Returns a constant that a property can hold: its default, where that is one plain value."""
    value: Value = declared.default
    match declared.type:
        case Type.NUMBER:
            return number(sum(value) / 2 if isinstance(value, Range) else float(str(value) or 0))
        case Type.TEXT:
            return Pick(Kind.TEXT, str(value or next(iter(declared.choices), "")))
    usual = {Type.BOOLEAN: "True", Type.VECTOR: "vector(0, 0, 0)", Type.MATRIX: "matrix", Type.ENTITY: "None"}
    return read_expression(usual.get(declared.type, "1"))


def _fit(found: Type, wanted: Type) -> int:
    """Returns 2 for an argument of the wanted type, 1 for one that may be converted, and otherwise 0."""
    is_name = found is Type.TEXT and wanted in (Type.ENTITY, *NAME_TYPES)
    is_somebody = found is Type.ENTITY and wanted is Type.BOOLEAN
    return 2 if found is wanted else int(is_name or is_somebody or found is Type.NOTHING)
