"""Reads and writes the declarations and the values of properties."""

import dataclasses
import keyword
import unicodedata
from collections.abc import Mapping
from types import MappingProxyType
from typing import Any, cast

from ...base import limits
from ...base.errors import suggest_name
from ...base.values import BLANK_VALUES, BODY_LIMITS, BODY_PROPERTIES, Property, Range, Type, Value, type_of
from .table import Table
from .text import Document, without_empty

_TYPES = {kind.value: kind for kind in BLANK_VALUES} | {"choice": Type.TEXT}


def read_properties(table: Table, *, of_agents: bool = False) -> Mapping[str, Property]:
    """Reads property declarations. Each is a bare default value, or a table with more details."""
    if len(list(table)) > limits.PROPERTIES:
        table.fail(f"it has over {limits.PROPERTIES:,} properties. Remove some.")
    return MappingProxyType({name: _read_property(table, name, of_agents) for name in property_names(table)})


def read_values(table: Table) -> Mapping[str, Value]:
    """Reads values for properties that a brain declares."""
    values = {name: read_value(table, name, BODY_LIMITS.get(name)) for name in property_names(table)}
    return MappingProxyType(values)


def property_names(table: Table) -> list[str]:
    """Returns a table's keys, and refuses any that code cannot use as a name."""
    for name in table:
        # Python reads a name in code in this normal form.
        is_plain = name.isidentifier() and name == unicodedata.normalize("NFKC", name)
        if not is_plain or keyword.iskeyword(name) or name.startswith("__"):
            table.fail(f'"{name}" cannot name a property. Use letters, digits and _, such as "top_speed".')
    return list(table)


def _read_property(owner: Table, name: str, of_agents: bool) -> Property:
    body, bounds = (BODY_PROPERTIES.get(name), BODY_LIMITS.get(name)) if of_agents else (None, None)
    if not isinstance(owner[name], Mapping):
        value = read_value(owner, name, bounds)
        base = _implied_declaration(name, type_of(value), body)
        return dataclasses.replace(base, default=value, automatic=False)
    table = owner.table(name)
    table.allow_only(
        *("type", "default", "min", "max", "choices", "range"),
        *("unit", "note", "hidden", "cap", "id", "automatic"),
    )
    choices, default = table.texts("choices"), _read_default(table, bounds)
    implied = Type.TEXT if choices else Type.NUMBER if default is None else type_of(default)
    type_name = table.text("type", implied.value)
    if type_name not in _TYPES:
        table.fail(f'there is no type "{type_name}". {suggest_name(type_name, _TYPES)}')
    kind = _TYPES[type_name]
    if body and kind is not Type.NUMBER:
        table.fail("every agent has this property, as a number. Rename yours.")
    if (choices and kind is not Type.TEXT) or (type_name == "choice" and not choices):
        table.fail('a choice lists its "choices", such as ["calm", "angry"], and no other type has them.')
    base = _implied_declaration(name, kind, body)
    if table.flag("automatic") and not base.automatic:
        table.fail('only an agent\'s "radius" can be "automatic". Remove that key.')
    declared = Property(
        type=kind,
        default=(choices[0] if choices else base.default) if default is None else default,
        choices=choices,
        range=_read_range(table, "range", kind) if "range" in table else base.range,
        unit=table.text("unit", base.unit),
        note=table.text("note", base.note),
        hidden=table.flag("hidden") if "hidden" in table else base.hidden,
        cap=_read_range(table, "cap", kind) if "cap" in table else None,
        id=table.text("id", ""),
        automatic=table.flag("automatic") if "automatic" in table else base.automatic and default is None,
    )
    if declared.cap and bounds and not (declared.cap.max >= bounds.min and declared.cap.min <= bounds.max):
        table.fail(f'"cap" must allow some value between {bounds.min:g} and {bounds.max:g}.')
    if wanted := declared.unmet_requirement(declared.default):
        table.fail(f"its default must be {wanted}.")
    return declared


def _implied_declaration(name: str, kind: Type, body: Property | None) -> Property:
    """Returns the declaration that a bare value stands for."""
    return body or Property(kind, BLANK_VALUES[kind], hidden=name.startswith("_"))


def _read_default(table: Table, bounds: Range | None) -> Value | None:
    if "min" not in table and "max" not in table:
        return read_value(table, "default", bounds) if "default" in table else None
    if "default" in table:
        table.fail(
            '"min" and "max" have each agent draw its own value, so there is no "default". '
            "For a slider's ends, write range = [0, 1]."
        )
    return _read_random_range(table, bounds)


def read_value(table: Table, key: str, bounds: Range | None) -> Value:
    """Reads a property's value: a number, a boolean, text, a vector, a matrix or a random range."""
    value = table[key]
    if isinstance(value, Mapping):
        drawn = table.table(key)
        drawn.allow_only("min", "max")
        return _read_random_range(drawn, bounds)
    if bounds:
        return table.number(key, least=bounds.min, most=bounds.max)
    if isinstance(value, bool):
        return value
    if isinstance(value, str):
        return table.text(key)
    if not isinstance(value, list | tuple):
        return table.number(key)
    if len(value) == 4 and all(isinstance(row, list | tuple) and len(row) == 4 for row in value):
        return tuple(Table({key: [part for row in value for part in row]}, table.where).numbers(key).tolist())
    if len(value) not in (2, 3):
        table.fail(f'"{key}" must be a vector, such as [1, 0, 0], or a matrix: four rows of four numbers.')
    return (*table.numbers(key).tolist(), 0.0)[:3]


def read_span(table: Table, key: str, bounds: Range, default: float = 0.0) -> Range:
    """Reads a number, or a min and a max, as a range."""
    value = read_value(table, key, bounds) if key in table else default
    return value if isinstance(value, Range) else Range(cast(float, value), cast(float, value))


def _read_random_range(table: Table, bounds: Range | None) -> Range:
    least, most = bounds or (-limits.NUMBER, limits.NUMBER)
    low = table.number("min", least=least, most=most)
    return Range(low, table.number("max", least=low, most=most))


def _read_range(table: Table, key: str, kind: Type) -> Range:
    ends = table.numbers(key).tolist()
    if kind not in (Type.NUMBER, Type.VECTOR):
        table.fail(f'{kind.phrase} has no {"slider" if key == "range" else key}. Remove "{key}".')
    if len(ends) != 2 or ends[0] >= ends[1]:
        table.fail(f'"{key}" must be two numbers, the lower first, such as [0, 1].')
    return Range(*ends)


def written_value(value: Value) -> Any:
    if isinstance(value, Range):
        return value._asdict()
    if isinstance(value, tuple):
        return list(value) if len(value) == 3 else [list(value[row : row + 4]) for row in range(0, 16, 4)]
    return value


def written_properties(properties: Mapping[str, Property], *, of_agents: bool = False) -> Document:
    return {
        name: _written_property(name, declared, BODY_PROPERTIES.get(name) if of_agents else None)
        for name, declared in properties.items()
    }


def _written_property(name: str, declared: Property, body: Property | None) -> object:
    base, value = _implied_declaration(name, declared.type, body), written_value(declared.default)
    details = without_empty(
        type="entity" if declared.type is Type.ENTITY else None,
        choices=list(declared.choices),
        range=list(declared.range) if declared.range and declared.range != base.range else None,
        cap=list(declared.cap or ()),
        id=declared.id,
        automatic=declared.automatic or None,
    )
    for key in ("unit", "note", "hidden"):
        if getattr(declared, key) != getattr(base, key):
            details[key] = getattr(declared, key)
    if not details:
        return value
    return (value if isinstance(value, dict) else {"default": value}) | details
