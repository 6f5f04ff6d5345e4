"""A property of agents, brains, entities or the world, as a row in the sidebar.

A row either declares a property, or *follows* one that is declared elsewhere and may give it another value.
Its numbers are custom properties: only those can have a slider's range of their own, and 64 bits.
"""

# Blender declares a property by a call in an annotation.
# mypy: disable-error-code="valid-type"

import functools
import json
from collections.abc import Mapping
from typing import Any

import bpy
import numpy as np
from bpy.props import BoolProperty, EnumProperty, FloatProperty, PointerProperty, StringProperty

from ...sim_core.scene.read_properties import written_value
from ...sim_core.scene.text import Document
from ...sim_core.scene.values import BLANKS, Property, Range, Type, Value, type_of
from .. import refresh
from ..units import as_typed
from .access import STILL, public_name, role_of
from .lines import HanibalLines, lines_in, store_lines

_WITHOUT_RANGE = 1e6


def _retyped(row: Any, context: Any) -> None:
    if row.type in ("NUMBER", "VECTOR", "MATRIX"):
        _store_value(row, BLANKS[Type[row.type]])
    refresh.request()


def _set_sliders(row: Any, context: Any = None) -> None:
    low, high = sorted((row.low, row.high)) if row.use_range else (-_WITHOUT_RANGE, _WITHOUT_RANGE)
    for name in ("value", "upper"):
        if name in row:
            row.id_properties_ui(name).update(soft_min=low, soft_max=high, description=row.note, precision=2)
    refresh.request()


def _drawn_changed(row: Any, context: Any) -> None:
    if row.type == "NUMBER" and "value" in row:
        row["upper"] = max(row["upper"], row["value"])
    refresh.request()


@functools.cache
def _menu(choices: tuple[str, ...]) -> list[tuple[str, str, str]]:
    """Cached, because Blender keeps no copy of a menu's texts."""
    return [(str(number), choice, "") for number, choice in enumerate(choices)]


def choices_of(row: Any) -> tuple[str, ...]:
    return tuple(filter(None, lines_in(row.choices)))


def _chosen(row: Any) -> int:
    return choices_of(row).index(row.text) if row.text in choices_of(row) else 0


def _entity_chosen(row: Any, context: Any) -> None:
    row.is_set = True
    refresh.request()


def _choose(row: Any, number: int) -> None:
    row.text = choices_of(row)[number]


_EDITED: dict[str, Any] = {"update": refresh.on_update, **STILL}
_SLIDER: dict[str, Any] = {"update": _set_sliders, **STILL}


class HanibalProperty(bpy.types.PropertyGroup):
    name: StringProperty(name="Name", description="What code calls it", update=refresh.on_update)
    type: EnumProperty(
        name="Type",
        items=[
            ("NUMBER", "Number", "", 0),
            ("BOOLEAN", "Boolean", "True or False", 1),
            ("VECTOR", "Vector", "", 2),
            ("MATRIX", "Matrix", "A transform", 3),
            ("TEXT", "Text", "", 4),
            ("CHOICE", "Choice", "One of some texts", 5),
            ("ENTITY", "Entity", "An agent, a target or another entity, or nobody", 6),
        ],
        update=_retyped,
        **STILL,
    )
    is_drawn: BoolProperty(
        name="Random", description="Each draws its own value between the two", update=_drawn_changed, **STILL
    )
    enabled: BoolProperty(name="Value", **_EDITED)
    text: StringProperty(name="Value", **_EDITED)
    choice: EnumProperty(
        name="Value", items=lambda row, _: _menu(choices_of(row)), get=_chosen, set=_choose, **STILL
    )
    entity: PointerProperty(
        type=bpy.types.Object,
        name="Value",
        poll=lambda _, obj: role_of(obj) in ("TARGET", "ENTITY"),
        update=_entity_chosen,
    )
    choices: PointerProperty(type=HanibalLines)
    use_range: BoolProperty(
        name="Slider", description="Give it a slider. Typed values may lie beyond", **_SLIDER
    )
    low: FloatProperty(name="From", **_SLIDER)
    high: FloatProperty(name="To", default=1, **_SLIDER)
    unit: StringProperty(name="Unit", description="Shown beside its name", **_EDITED)
    note: StringProperty(name="Note", description="Its slider's tooltip", **_SLIDER)
    is_exposed: BoolProperty(name="In Sidebar", description="Show it on emitters", default=True, **_EDITED)
    is_shared: BoolProperty(
        name="Shared", description="One value for the whole brain, which code calls brain.NAME", **_EDITED
    )

    # Of a row that follows a declaration.
    followed: StringProperty(options={"HIDDEN"})  # the default that it last took over, as JSON
    is_set: BoolProperty(options={"HIDDEN"})  # keeps its value, even while that is the default


def value_in(row: Any) -> Any:
    """As a scene file writes it."""
    if row.type == "NUMBER":
        low = _exact(row.get("value", 0.0))
        return {"min": low, "max": _exact(row["upper"])} if row.is_drawn else low
    if row.type in ("VECTOR", "MATRIX"):
        return written_value(tuple(map(_exact, row["value"])))
    if row.type == "CHOICE" and choices_of(row) and not row.followed:
        return choices_of(row)[_chosen(row)]
    if row.type == "ENTITY" and row.entity:
        return public_name(row.entity)
    return row.enabled if row.type == "BOOLEAN" else row.text


def declaration_in(row: Any) -> Document:
    value = value_in(row)
    has_range = row.use_range and row.type in ("NUMBER", "VECTOR")
    return {
        "type": row.type.lower(),
        **(value if isinstance(value, dict) else {"default": value}),
        "choices": list(choices_of(row)) if row.type == "CHOICE" else None,
        "range": [as_typed(row.low), as_typed(row.high)] if has_range else None,
        "unit": row.unit,
        "note": row.note,
        "hidden": not row.is_exposed,
    }


def declare(row: Any, name: str, declared: Property) -> None:
    row.name = name
    _describe(row, declared)
    _store_value(row, declared.default)


def set_value(rows: Any, name: str, value: Value) -> None:
    """Gives a property that is declared elsewhere a value of its own."""
    row = rows.get(name) or rows.add()
    if not row.name or type_of(value) is not type_of(BLANKS[_type_in(row)]):
        row.name, row.type = name, type_of(value).name
    _store_value(row, value)
    row.is_set = True


def own_values(rows: Any) -> Document:
    return {row.name: value_in(row) for row in rows if has_own_value(row)}


def has_own_value(row: Any) -> bool:
    # Deleting an object clears the pointer too, and is no choice of a value.
    has_moved = json.dumps(value_in(row)) != row.followed and (row.type != "ENTITY" or bool(row.text))
    return row.is_set or not row.followed or has_moved


def follow(rows: Any, declared: Mapping[str, Property]) -> None:
    """One row for each declaration, in order. The artist's own values stay, even those that now fit none."""
    for index in reversed(range(len(rows))):
        if rows[index].name not in declared and not has_own_value(rows[index]):
            rows.remove(index)
        elif rows[index].name not in declared and rows[index].followed:
            rows[index].followed = ""
    for place, (name, each) in enumerate(declared.items()):
        is_own = name in rows and has_own_value(rows[name])
        if name not in rows:
            rows.add().name = name
        if rows.find(name) != place:
            rows.move(rows.find(name), place)
        row = rows[place]
        if is_own and not row.is_set:
            row.is_set = True
        is_misfit = is_own and type_of(BLANKS[each.type]) is not type_of(BLANKS[_type_in(row)])
        followed = "" if is_misfit else json.dumps(written_value(each.default))
        if not is_misfit:
            _describe(row, each)
        if row.followed != followed or (not is_own and json.dumps(value_in(row)) != followed):
            row.followed = followed
            if not is_own:
                _store_value(row, each.default)
        if row.type == "ENTITY" and row.text and not isinstance(row.id_data, bpy.types.NodeTree):
            _store_value(row, row.entity.name if row.entity else row.text)


def _type_in(row: Any) -> Type:
    return Type.TEXT if row.type == "CHOICE" else Type[row.type]


def _describe(row: Any, declared: Property) -> None:
    """Writes only what differs, since every write calls for another refresh."""
    wanted: dict[str, Any] = {
        "type": "CHOICE" if declared.choices else declared.type.name,
        "use_range": declared.range is not None,
        "unit": declared.unit,
        "note": declared.note,
        "is_exposed": not declared.hidden,
    }
    if declared.range:
        wanted["low"], wanted["high"] = np.array(declared.range, np.float32).tolist()
    for key, value in wanted.items():
        if getattr(row, key) != value:
            setattr(row, key, value)
    if choices_of(row) != declared.choices:
        store_lines(row.choices, declared.choices)


def _store_value(row: Any, value: Value) -> None:
    if isinstance(value, bool):
        row.enabled = value
    elif isinstance(value, str):
        # An object keeps its place through a renaming. A brain only names it, so that it fits any file.
        is_local = row.type == "ENTITY" and not isinstance(row.id_data, bpy.types.NodeTree)
        found = bpy.data.objects.get(value) if is_local else None
        if (row.entity, row.text) != (found, "" if found else value):
            row.entity, row.text, row.is_set = found, "" if found else value, row.is_set
    else:
        ends: Any = value
        if not isinstance(value, Range):
            ends = (list(value), 0.0) if isinstance(value, tuple) else (value, value)
        for name, end in zip(("value", "upper"), ends, strict=True):
            # Assigning to a custom property would keep its old type.
            row.pop(name, None)
            row[name] = end if isinstance(end, list) else float(end)
        row.is_drawn = isinstance(value, Range)
        _set_sliders(row)


def _exact(number: float) -> float:
    """A slider writes 32 bits."""
    return as_typed(number) if float(np.float32(number)) == number else float(number)
