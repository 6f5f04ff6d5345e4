"""Blender's property functions, typed as the values that they hold, so that mypy knows every field.

Write `count = IntProperty(...)` in a class. Blender finds it among the class's annotations as usual.
"""

from collections.abc import Callable
from typing import Any, TypeAlias, TypeVar, cast, overload

import bpy

Data = TypeVar("Data", bound=bpy.types.ID)
Group = TypeVar("Group", bound=bpy.types.PropertyGroup)
Rows: TypeAlias = "bpy.types.bpy_prop_collection_idprop[Group]"


class _Field:
    """Moves a property from the body of a class to its annotations."""

    def __init__(self, function: str, options: dict[str, object]) -> None:
        self._property = getattr(bpy.props, function)(**options)

    def __set_name__(self, owner: type, name: str) -> None:
        owner.__annotations__[name] = self._property
        delattr(owner, name)


def _declarer(function: str) -> Callable[..., Any]:
    return lambda **options: _Field(function, options)


BoolProperty: Callable[..., bool] = _declarer("BoolProperty")
IntProperty: Callable[..., int] = _declarer("IntProperty")
FloatProperty: Callable[..., float] = _declarer("FloatProperty")
StringProperty: Callable[..., str] = _declarer("StringProperty")
EnumProperty: Callable[..., str] = _declarer("EnumProperty")
# An enum of which several items can be chosen. Its options must include ENUM_FLAG.
FlagsProperty: Callable[..., set[str]] = _declarer("EnumProperty")
FloatVectorProperty: Callable[..., "bpy.types.bpy_prop_array[float]"] = _declarer("FloatVectorProperty")
IntVectorProperty: Callable[..., "bpy.types.bpy_prop_array[int]"] = _declarer("IntVectorProperty")


def CollectionProperty(*, type: type[Group], **options: object) -> "Rows[Group]":
    return cast(Any, _Field("CollectionProperty", {"type": type, **options}))


@overload
def PointerProperty(*, type: type[Data], **options: object) -> Data | None: ...
@overload
def PointerProperty(*, type: type[Group], **options: object) -> Group: ...
def PointerProperty(**options: object) -> Any:
    return _Field("PointerProperty", options)
