"""The fields through which the numbers, texts and objects in a line of code are edited.

They store nothing: each reads the line, and writes into it. A field's name ends with its slot, which is its
place among the line's `field_paths`.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple, Protocol

import bpy
from bpy.types import Object

from ...sim_core.picks.syntax import (
    Kind,
    Line,
    Path,
    Pick,
    number,
    read_expression,
    read_line,
    value_of,
    write_line,
    write_pick,
)
from ...sim_core.picks.tokens import field_paths
from .stubs import current_scene
from .units import metres_per_unit

SLOTS = 10  # A line's further fields are edited in a dialog.


class _Quantity(NamedTuple):
    name: str
    unit: str  # Blender's
    scale: Callable[[], float]  # the code's units in one of Blender's


def _scene_unit() -> float:
    return metres_per_unit(current_scene())


# By the unit in which code has it.
QUANTITIES = {
    "": _Quantity("number", "NONE", lambda: 1.0),
    "m": _Quantity("length", "LENGTH", _scene_unit),
    "m/s": _Quantity("speed", "VELOCITY", _scene_unit),
    "s": _Quantity("seconds", "TIME_ABSOLUTE", lambda: 1.0),
    "°": _Quantity("degrees", "ROTATION", lambda: math.degrees(1)),
    "rad": _Quantity("radians", "ROTATION", lambda: 1.0),
}


class PickFields:
    """A base for whatever holds one line of code, in the property that `picked_text` names."""

    picked_text = "text"

    def picked_line(self) -> Line:
        return read_line(getattr(self, self.picked_text))

    def slot_path(self, slot: int) -> Path | None:
        paths = field_paths(self.picked_line().pick)
        return paths[slot] if slot < len(paths) else None

    def pick_in(self, slot: int) -> Pick:
        path = self.slot_path(slot)
        return Pick(Kind.BLANK) if path is None else self.picked_line().pick.at(path)

    def put_pick(self, slot: int, new: Pick) -> None:
        """Writes the line with another pick in a slot. The same pick leaves its text as it was typed."""
        path = self.slot_path(slot)
        if path is not None and new != self.pick_in(slot):
            setattr(self, self.picked_text, write_line(self.picked_line().with_pick(path, new)))


class Eyedropper(Protocol):
    def accepts(self, holder: PickFields, slot: int, obj: Object, /) -> bool: ...
    def drop(self, holder: PickFields, slot: int, obj: Object, /) -> None: ...


# It knows what objects mean to brains, and is added on registering.
eyedroppers: list[Eyedropper] = []


def _add_field(name: str, function: str, label: str, tooltip: str, **keywords: object) -> None:
    options = {"HIDDEN", "SKIP_SAVE"}
    field = getattr(bpy.props, function)(name=label, description=tooltip, options=options, **keywords)
    PickFields.__annotations__[name] = field


def _add_number_field(slot: int, quantity: _Quantity) -> None:
    def get(holder: PickFields) -> float:
        pick = holder.pick_in(slot)
        return value_of(pick) / quantity.scale() if pick.kind is Kind.NUMBER else 0.0

    def put(holder: PickFields, value: float) -> None:
        new = number(value * quantity.scale())
        if holder.pick_in(slot).kind is Kind.NUMBER and new != number(get(holder) * quantity.scale()):
            holder.put_pick(slot, new)

    keywords = {"unit": quantity.unit, "get": get, "set": put, "step": 10, "precision": 2}
    _add_field(f"{quantity.name}_{slot}", "FloatProperty", "Value", "Drag or type a number", **keywords)


def _add_text_field(slot: int) -> None:
    def get(holder: PickFields) -> str:
        pick = holder.pick_in(slot)
        return pick.value if pick.kind in (Kind.TEXT, Kind.NOTE) else write_pick(pick)

    def put(holder: PickFields, text: str) -> None:
        pick = holder.pick_in(slot)
        if text != get(holder):
            is_plain = pick.kind in (Kind.TEXT, Kind.NOTE)
            holder.put_pick(slot, pick._replace(value=text) if is_plain else read_expression(text))

    _add_field(f"typed_{slot}", "StringProperty", "Value", "Type a text or a formula", get=get, set=put)


def _add_object_field(slot: int) -> None:
    """Blender has an eyedropper only on an empty pointer, so this one is emptied as soon as it is set."""
    name = f"object_{slot}"

    def accepts(holder: PickFields, obj: Object) -> bool:
        return any(each.accepts(holder, slot, obj) for each in eyedroppers)

    def drop(holder: Any, context: object) -> None:
        obj = getattr(holder, name)
        holder.property_unset(name)
        for each in eyedroppers if obj and accepts(holder, obj) else ():
            each.drop(holder, slot, obj)

    tooltip = "Click an object in the viewport or the Outliner"
    _add_field(name, "PointerProperty", "Object", tooltip, type=Object, poll=accepts, update=drop)


for _slot in range(SLOTS):
    _add_text_field(_slot)
    _add_object_field(_slot)
    for _quantity in QUANTITIES.values():
        _add_number_field(_slot, _quantity)
