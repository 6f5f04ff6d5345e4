"""Blender's property functions, typed as the values that they hold, so that mypy knows every field.

Write `count = IntProperty(...)` in a class. Blender finds it among the class's annotations as usual.
"""

from collections.abc import Callable
from typing import Any, TypeAlias, TypeVar, cast, overload

import bpy

Value = TypeVar("Value")
Data = TypeVar("Data", bound=bpy.types.ID)
Group = TypeVar("Group", bound=bpy.types.PropertyGroup)
Rows: TypeAlias = "bpy.types.bpy_prop_collection_idprop[Group]"


class _Field:
    """Moves a property from the body of a class to its annotations."""

    def __init__(self, function: str, options: dict[str, Any]) -> None:
        self._property = getattr(bpy.props, function)(**options)

    def __set_name__(self, owner: type, name: str) -> None:
        owner.__annotations__[name] = self._property
        delattr(owner, name)


def _returning(kind: type[Value], function: str) -> Callable[..., Value]:
    return lambda **options: cast(Value, _Field(function, options))


BoolProperty = _returning(bool, "BoolProperty")
IntProperty = _returning(int, "IntProperty")
FloatProperty = _returning(float, "FloatProperty")
StringProperty = _returning(str, "StringProperty")
EnumProperty = _returning(str, "EnumProperty")


def FlagsProperty(**options: Any) -> set[str]:
    """Declares an enum of which several items can be chosen. Its options must include ENUM_FLAG."""
    return cast(set[str], _Field("EnumProperty", options))


def FloatVectorProperty(**options: Any) -> "bpy.types.bpy_prop_array[float]":
    return cast(Any, _Field("FloatVectorProperty", options))


def IntVectorProperty(**options: Any) -> "bpy.types.bpy_prop_array[int]":
    return cast(Any, _Field("IntVectorProperty", options))


def CollectionProperty(*, type: type[Group], **options: Any) -> "Rows[Group]":
    return cast(Any, _Field("CollectionProperty", {"type": type, **options}))


@overload
def PointerProperty(*, type: type[Data], **options: Any) -> Data | None: ...
@overload
def PointerProperty(*, type: type[Group], **options: Any) -> Group: ...
def PointerProperty(**options: Any) -> Any:
    return _Field("PointerProperty", options)
