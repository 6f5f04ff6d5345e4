"""Makes Blender properties of the settings that the core declares, and copies their values both ways.

    @with_settings(Emitter)
    class HanibalEmitter(PropertyGroup):
        friends = declared(float)

A setting needs no line in its group: it is added last, and `draw_unplaced_settings` shows it. A `declared`
line places it by hand instead: in the group's order, which stored checksums follow, and in a panel.
"""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, TypeVar, cast

from bpy.types import bpy_struct

from ...sim_core.scene.settings import REQUIRED, Setting, SettingValue, Unit, settings_in
from ...sim_core.scene_file.common.text import Document
from ..blender.props import BoolProperty, EnumProperty, FloatProperty, IntProperty, StringProperty
from ..blender.units import without_float_noise
from .shared_fields import menu_items, scene_units_field

Value = TypeVar("Value")
Group = TypeVar("Group", bound=type)

_ANGLES = (Unit.ANGLE, Unit.DEGREES)  # Blender holds both in radians.
_IN_METRES = {Unit.METRES: "LENGTH", Unit.SPEED: "VELOCITY"}
_SHOWN_AS = {
    Unit.SHARE: {"subtype": "FACTOR"},
    Unit.SECONDS: {"unit": "TIME_ABSOLUTE"},
    Unit.LENGTH: {"unit": "LENGTH"},
    **{unit: {"subtype": "ANGLE"} for unit in _ANGLES},
}
_PROPERTY_OF: dict[type, Callable[..., object]] = {
    float: FloatProperty,
    int: IntProperty,
    bool: BoolProperty,
    str: StringProperty,
}
_unplaced: set[tuple[type, str]] = set()


@dataclass(frozen=True)
class _Placeholder:
    kind: type
    options: dict[str, Any]

    def __set_name__(self, group: type, name: str) -> None:
        group.__annotations__[name] = self


def declared(kind: type[Value], **options: Any) -> Value:
    """Holds a declared setting's place in its group, and tells mypy its type.

    `options` go to Blender's property function, over those that the declaration gives. None removes one.
    """
    return cast(Value, _Placeholder(kind, options))


def with_settings(*models: type, **options: Any) -> Callable[[Group], Group]:
    """Gives a group or a node a property for each setting that the models declare, with these `options`.

    An optional number also gets the checkbox `use_NAME`, unless the group has that already.
    """

    def add_properties(group: Group) -> Group:
        listed = [setting for model in models for setting in settings_in(model).values()]
        # Models that declare a setting alike share its property.
        settings = [setting for index, setting in enumerate(listed) if setting not in listed[:index]]
        for setting in settings:
            name, placeholder = setting.stored_as, group.__annotations__.get(setting.stored_as)
            if placeholder is None:
                placeholder = _Placeholder(setting.kind, {})
                _unplaced.add((group, name))
            if not isinstance(placeholder, _Placeholder) or placeholder.kind is not setting.kind:
                raise TypeError(f"{group.__name__}.{name} must be declared({setting.kind.__name__}).")
            if has_checkbox(setting) and f"use_{name}" not in group.__annotations__:
                _add(group, f"use_{name}", BoolProperty(setting.label, setting.tooltip, **options))
            _add(group, name, _blender_property_for(setting, options | placeholder.options))
        for setting in settings:
            if setting.unit in _IN_METRES:
                _add(group, _value_name(setting), FloatProperty(default=setting.default, options={"HIDDEN"}))
        return group

    return add_properties


def has_checkbox(setting: Setting) -> bool:
    """Tells whether `use_NAME` says if it is set. An optional text is unset while it is empty."""
    return setting.is_optional and (setting.kind is not str or bool(setting.choices))


def is_unplaced(group: bpy_struct, setting: Setting) -> bool:
    """Tells whether a setting has no `declared` line in its group, so that no panel draws it by hand."""
    return (type(group), setting.stored_as) in _unplaced


def settings_table(group: bpy_struct, model: type, metres_per_unit: float = 1) -> Document:
    """Returns a group's values for the settings that `model` declares, as keys of a scene file."""
    return {key: typed_value(group, setting, metres_per_unit) for key, setting in settings_in(model).items()}


def typed_value(group: bpy_struct, setting: Setting, metres_per_unit: float = 1) -> Any:
    """Returns one setting's value as a scene file has it, or None where it is unset."""
    if has_checkbox(setting) and not getattr(group, f"use_{setting.stored_as}"):
        return None
    value = getattr(group, _value_name(setting))
    if setting.unit in _ANGLES:
        return round(math.degrees(value), 3)
    if setting.kind is float:
        return without_float_noise(value * metres_per_unit if setting.unit is Unit.LENGTH else value)
    return value.lower() if setting.choices else value


def store_settings(group: bpy_struct, entry: object, units_per_metre: float = 1) -> None:
    """Stores the declared settings of a part of the model, such as an `Emitter`, in a group."""
    store_values(group, type(entry), vars(entry), units_per_metre)


def store_values(
    group: bpy_struct, model: type, values: Mapping[str, SettingValue], units_per_metre: float = 1
) -> None:
    """Stores those of a model's settings that are among `values`, which are by field and in its units."""
    for setting in settings_in(model).values():
        if setting.name not in values:
            continue
        value: Any = values[setting.name]
        if has_checkbox(setting):
            setattr(group, f"use_{setting.stored_as}", value is not None)
            if value is None:
                continue
        if setting.unit is Unit.AMOUNT:
            value = "" if value == setting.default else value
        elif setting.kind is str:
            value = value.upper() if setting.choices else value or ""
        elif setting.unit is Unit.LENGTH:
            value *= units_per_metre
        elif setting.unit is Unit.DEGREES:
            value = math.radians(value)
        setattr(group, _value_name(setting), value)


def _value_name(setting: Setting) -> str:
    """Returns the name of the property that stores its value. Another may show it."""
    return f"{setting.stored_as}_metres" if setting.unit in _IN_METRES else setting.stored_as


def _blender_property_for(setting: Setting, overrides: dict[str, Any]) -> object:
    if setting.unit in _IN_METRES:
        label, tooltip, default = setting.label, setting.tooltip, setting.default
        return scene_units_field(
            _value_name(setting),
            label,
            tooltip,
            _IN_METRES[setting.unit],
            default=default,
            limits=setting.bounds,
        )
    default = None if setting.default is REQUIRED else setting.default
    options: dict[str, Any] = {"default": default, "min": setting.low, "max": setting.high}
    if default is None and setting.kind in (int, float):
        options["default"] = min(max(0, setting.bounds.min), setting.bounds.max)
    if setting.unit in _ANGLES:
        options = {key: math.radians(value) for key, value in options.items() if value is not None}
    if setting.choices:
        items = menu_items(**{choice.upper(): tooltip for choice, tooltip in setting.choices.items()})
        options = {"items": items, "default": default and default.upper()}
    options |= {"name": setting.label, "description": setting.tooltip, **_SHOWN_AS.get(setting.unit, {})}
    if setting.unit is Unit.AMOUNT:
        options = {"name": setting.label, "description": f"{setting.tooltip}. A number, or code"}
    function = EnumProperty if setting.choices else _PROPERTY_OF[setting.kind]
    return function(**{key: value for key, value in (options | overrides).items() if value is not None})


def _add(group: type, name: str, field: Any) -> None:
    """Does what writing `name = field` in the group's body does."""
    setattr(group, name, field)
    field.__set_name__(group, name)
