"""A property of agents, brains, entities or the world, as a row in the sidebar.

A row either declares a property, or *follows* one that is declared elsewhere and may give it another value.
Its numbers are custom properties: only those can have a slider's range of their own, and 64 bits.
"""

import functools
import json
from collections.abc import Iterable, Mapping
from typing import Any, TypeAlias

import bpy
import numpy as np
from bpy.types import Object

from ...sim_core.base import values
from ...sim_core.base.values import BLANK_VALUES, Distribution, Property, Range, Type, Value, type_of
from ...sim_core.scene_file.common.properties import written_value
from ...sim_core.scene_file.common.text import Document
from ..blender import props, refresh
from ..blender.keyframes import move_row, remove_row
from ..blender.stubs import Context, PropertyGroup
from ..blender.units import without_float_noise
from .access import ENTITY_ROLES, public_name, role_of
from .distributions import HanibalDraw, add_options, distribution_table, has_options, store_distribution
from .shared_fields import REFRESHING
from .text_lines import HanibalLines, lines_in, store_lines

PropertyRows: TypeAlias = "props.Rows[HanibalProperty]"

_WITHOUT_RANGE = 1e6
_SPREADS = [
    ("CONSTANT", "Constant", "The same for all its agents", "NOCURVE", 0),
    ("RANGE", "Range", "Each draws its own value between two", "RNDCURVE", 1),
    ("NORMAL", "Normal", "Each draws its own from a bell curve", "SMOOTHCURVE", 2),
    ("ONE_OF", "One Of", "Each draws one of some values, by their weights", "LINENUMBERS_ON", 3),
    ("MAP", "Map", "Each reads it from a parameter map, where it is born", "TEXTURE", 4),
]
_SPREADS_OF_ANY_TYPE = [_SPREADS[0], *_SPREADS[3:]]


def _on_type_change(row: "HanibalProperty", context: Context) -> None:
    if row.type in ("NUMBER", "VECTOR", "MATRIX"):
        _store_value(row, BLANK_VALUES[Type[row.type]])
    refresh.request()


def _update_slider_limits(row: "HanibalProperty", context: Context | None = None) -> None:
    low, high = sorted((row.low, row.high)) if row.use_range else (-_WITHOUT_RANGE, _WITHOUT_RANGE)
    for name in ("value", "upper"):
        if row.get(name) is not None:
            slider: Any = row.id_properties_ui(name)  # type: ignore[func-returns-value]
            slider.update(soft_min=low, soft_max=high, description=row.note, precision=2)
    refresh.request()


def _on_random_range_toggle(row: "HanibalProperty", context: Context) -> None:
    if row.type == "NUMBER" and row.get("value") is not None:
        row["upper"] = max(row["upper"], row["value"])
    refresh.request()


@functools.cache
def _menu(choices: tuple[str, ...]) -> list[tuple[str, str, str]]:
    """Returns enum items for the choices. They are cached, because Blender keeps no copy of the texts."""
    return [(str(number), choice, "") for number, choice in enumerate(choices)]


def choices_of(row: "HanibalProperty") -> tuple[str, ...]:
    return tuple(filter(None, lines_in(row.choices)))


def _get_choice_index(row: "HanibalProperty") -> int:
    return choices_of(row).index(row.text) if row.text in choices_of(row) else 0


def _on_entity_change(row: "HanibalProperty", context: Context) -> None:
    row.is_set = True
    refresh.request()


def _set_choice_index(row: "HanibalProperty", number: int) -> None:
    row.text = choices_of(row)[number]


def _get_spread_index(row: "HanibalProperty") -> int:
    kinds = [entry[0] for entry in _SPREADS]
    return int(row.is_drawn) if row.draw.kind == "PLAIN" else kinds.index(row.draw.kind)


def _set_spread_index(row: "HanibalProperty", number: int) -> None:
    """Switches a row to another distribution, which starts from the value that it had."""
    kind, draw, plain = _SPREADS[number][0], row.draw, _plain_value_in(row)
    row.is_drawn, draw.kind = kind == "RANGE", kind if number > 1 else "PLAIN"
    if kind == "NORMAL" and not draw.deviation:
        draw.mean, draw.deviation = row["value"], abs(row["value"]) / 10 or 1
    if has_options(row) and not draw.options:
        start = plain["min"] if isinstance(plain, dict) else plain
        start = np.ravel(start).tolist() if isinstance(start, list) else start
        add_options(row, choices_of(row) or ((False, True) if row.type == "BOOLEAN" else (start, start)))


class HanibalProperty(PropertyGroup):
    name = props.StringProperty("Name", "What code calls it", **REFRESHING)
    type = props.EnumProperty(
        "Type",
        "What sort of value it holds",
        items=[
            ("NUMBER", "Number", "Whole or not", 0),
            ("BOOLEAN", "Boolean", "True or False", 1),
            ("VECTOR", "Vector", "A place or a direction: X, Y and Z", 2),
            ("MATRIX", "Matrix", "A transform", 3),
            ("TEXT", "Text", "Any words", 4),
            ("CHOICE", "Choice", "One of some texts", 5),
            ("ENTITY", "Entity", "An agent, a target or another entity, or nobody", 6),
        ],
        update=_on_type_change,
    )
    is_drawn = props.BoolProperty(
        "Random", "Each draws its own value between the two", update=_on_random_range_toggle
    )
    draw = props.PointerProperty(HanibalDraw)
    spread = props.EnumProperty(
        "Spread",
        "How its agents get their values",
        items=lambda row, _: _SPREADS if row.type == "NUMBER" else _SPREADS_OF_ANY_TYPE,
        get=_get_spread_index,
        set=_set_spread_index,
        options={"SKIP_SAVE"},
        **REFRESHING,
    )
    enabled = props.BoolProperty(
        "Value", "What the property holds at the start", options=props.KEYABLE, **REFRESHING
    )
    text = props.StringProperty("Value", "What the property holds at the start", **REFRESHING)
    choice = props.EnumProperty(
        "Value",
        "What the property holds at the start",
        items=lambda row, _: _menu(choices_of(row)),
        get=_get_choice_index,
        set=_set_choice_index,
        options={"SKIP_SAVE"},
    )
    entity = props.PointerProperty(
        Object,
        "Value",
        "What the property holds at the start",
        poll=lambda _, obj: role_of(obj) in ENTITY_ROLES,
        update=_on_entity_change,
    )
    choices = props.PointerProperty(HanibalLines)
    use_range = props.BoolProperty(
        "Slider", "Give it a slider. Typed values may lie beyond", update=_update_slider_limits
    )
    low = props.FloatProperty("From", "The slider's left end", update=_update_slider_limits)
    high = props.FloatProperty("To", "The slider's right end", default=1, update=_update_slider_limits)
    use_cap = props.BoolProperty("Cap", "Keep whatever is written to it between these", **REFRESHING)
    cap_low = props.FloatProperty("Min", "The least that it can hold", **REFRESHING)
    cap_high = props.FloatProperty("Max", "The most that it can hold", default=1, **REFRESHING)
    unit = props.StringProperty("Unit", "Shown beside its name", **REFRESHING)
    note = props.StringProperty("Note", "Its slider's tooltip", update=_update_slider_limits)
    is_exposed = props.BoolProperty("In Sidebar", "Show it on emitters", default=True, **REFRESHING)
    is_shared = props.BoolProperty(
        "Shared", "One value for the whole brain, which code calls brain.NAME", **REFRESHING
    )
    is_automatic = props.BoolProperty(
        "Automatic", "Agents with a character take its size instead of this radius", **REFRESHING
    )

    tag = props.StringProperty(options={"HIDDEN"})  # by which the Director's list knows it

    # Of a row that follows a declaration.
    followed = props.StringProperty(options={"HIDDEN"})  # the default that it last took over, as JSON
    is_set = props.BoolProperty(options={"HIDDEN"})  # keeps its value, even while that is the default


def value_in(row: HanibalProperty) -> Any:
    """Returns a row's value or distribution as a scene file writes it."""
    return _plain_value_in(row) if row.draw.kind == "PLAIN" else distribution_table(row)


def keyable_paths(row: HanibalProperty) -> list[str]:
    """Returns the data paths of a row's value and of the upper end of its range, if they can be keyed."""
    if row.draw.kind != "PLAIN" or row.type not in ("NUMBER", "VECTOR", "BOOLEAN"):
        return []
    is_range = row.type == "NUMBER" and row.is_drawn
    ends = [".enabled"] if row.type == "BOOLEAN" else ['["value"]', '["upper"]'][: 1 + is_range]
    return [row.path_from_id() + end for end in ends]


def _plain_value_in(row: HanibalProperty) -> Any:
    """Returns a row's value or range as a scene file writes it, leaving aside any other distribution."""
    if row.type == "NUMBER":
        low = _exact(row.get("value", 0.0))
        return {"min": low, "max": _exact(row["upper"])} if row.is_drawn else low
    if row.type in ("VECTOR", "MATRIX"):
        return written_value(tuple(map(_exact, row["value"])))
    if row.type == "CHOICE" and choices_of(row) and not row.followed:
        return choices_of(row)[_get_choice_index(row)]
    if row.type == "ENTITY" and row.entity:
        return public_name(row.entity)
    return row.enabled if row.type == "BOOLEAN" else row.text


def declaration_in(row: HanibalProperty) -> Document:
    """Returns a row's declaration as a scene file writes it."""
    value = value_in(row)
    is_numeric = row.type in ("NUMBER", "VECTOR")
    slider = [without_float_noise(row.low), without_float_noise(row.high)]
    cap = [without_float_noise(row.cap_low), without_float_noise(row.cap_high)]
    return {
        "type": row.type.lower(),
        **(value if isinstance(value, dict) else {"default": value}),
        "choices": list(choices_of(row)) if row.type == "CHOICE" else None,
        "range": slider if row.use_range and is_numeric else None,
        "cap": cap if row.use_cap and is_numeric else None,
        "unit": row.unit,
        "note": row.note,
        "hidden": not row.is_exposed,
        "automatic": (row.is_automatic and row.name == "radius") or None,
    }


def store_declaration(row: HanibalProperty, name: str, declared: Property) -> None:
    """Fills a row in from a property's declaration."""
    row.name = name
    _describe(row, declared)
    _store_value(row, declared.default)
    row.use_cap = declared.cap is not None
    row.cap_low, row.cap_high = declared.cap or (0, 1)


def set_value(
    rows: PropertyRows, name: str, new: Value | Distribution, objects: Mapping[str, Object] | None = None
) -> None:
    """Gives a property that is declared elsewhere a value of its own. `objects` has the maps by name."""
    row = rows.get(name) or rows.add()
    value = values.example_values(new)[0] if isinstance(new, Distribution) else new
    if not row.name or not _can_hold(row, value):
        row.name, row.type = name, type_of(value).name
    _store_value(row, value)
    row.is_set, row.draw.kind = True, "PLAIN"
    if isinstance(new, Distribution):
        row.is_drawn = False
        store_distribution(row, new, objects or {})


def copy_row(source: HanibalProperty, row: HanibalProperty) -> None:
    """Copies a row's name, type, slider and plain value to another row."""
    row.name, row.type = source.name, source.type
    store_lines(row.choices, choices_of(source))
    for key in ("enabled", "text", "entity", "use_range", "low", "high", "unit", "note"):
        setattr(row, key, getattr(source, key))
    if source.get("value") is not None and row.type in ("NUMBER", "VECTOR", "MATRIX"):
        _store_value(row, source["value"] if row.type == "NUMBER" else tuple(source["value"]))


def overridden_values(rows: Iterable[HanibalProperty]) -> Document:
    """Returns the values of the rows that do not follow their declaration's default."""
    return {row.name: value_in(row) for row in rows if has_override(row)}


def has_override(row: HanibalProperty) -> bool:
    """Tells whether a row overrides the default of the property that it follows."""
    # Deleting an object clears the pointer too, and is no choice of a value.
    has_moved = json.dumps(value_in(row)) != row.followed and (row.type != "ENTITY" or bool(row.text))
    return row.is_set or not row.followed or has_moved or row.draw.kind != "PLAIN"


def follow_declarations(rows: PropertyRows, declared: Mapping[str, Property]) -> None:
    """Makes one row for each declaration, in order. The artist's values stay, even those that fit none."""
    for index in reversed(range(len(rows))):
        if rows[index].name not in declared and not has_override(rows[index]):
            remove_row(rows, index)
        elif rows[index].name not in declared and rows[index].followed:
            rows[index].followed = ""
    for position, (name, declaration) in enumerate(declared.items()):
        is_overridden = name in rows and has_override(rows[name])
        if name not in rows:
            rows.add().name = name
        if rows.find(name) != position:
            move_row(rows, rows.find(name), position)
        row = rows[position]
        if is_overridden and not row.is_set:
            row.is_set = True
        is_misfit = is_overridden and not _can_hold(row, BLANK_VALUES[declaration.type])
        followed = "" if is_misfit else json.dumps(written_value(declaration.default))
        if not is_misfit:
            _describe(row, declaration)
        if row.followed != followed or (not is_overridden and json.dumps(value_in(row)) != followed):
            row.followed = followed
            if not is_overridden:
                _store_value(row, declaration.default)
        if row.type == "ENTITY" and row.text and not isinstance(row.id_data, bpy.types.NodeTree):
            _store_value(row, row.entity.name if row.entity else row.text)


def _can_hold(row: HanibalProperty, value: Value) -> bool:
    return type_of(value) is type_of(BLANK_VALUES[Type.TEXT if row.type == "CHOICE" else Type[row.type]])


def _describe(row: HanibalProperty, declared: Property) -> None:
    """Copies a declaration's type, slider and texts where they differ: each write calls for a refresh."""
    wanted: dict[str, Any] = {
        "type": "CHOICE" if declared.choices else declared.type.name,
        "use_range": declared.range is not None,
        "unit": declared.unit,
        "note": declared.note,
        "is_exposed": not declared.hidden,
        "is_automatic": declared.automatic,
    }
    if declared.range:
        wanted["low"], wanted["high"] = np.array(declared.range, np.float32).tolist()
    for key, value in wanted.items():
        if getattr(row, key) != value:
            setattr(row, key, value)
    if choices_of(row) != declared.choices:
        store_lines(row.choices, declared.choices)


def _store_value(row: HanibalProperty, value: Value) -> None:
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
        _update_slider_limits(row)


def _exact(number: float) -> float:
    """Returns a number without the rounding noise of a slider, which writes 32 bits."""
    return without_float_noise(number) if float(np.float32(number)) == number else float(number)
