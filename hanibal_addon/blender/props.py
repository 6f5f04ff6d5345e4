"""Blender's property functions, typed as the values that they hold, so that mypy knows every field.

Write `count = IntProperty("Label", "Tooltip", min=1)` in a class. Blender finds it among the class's
annotations as usual. Unlike Blender's own, a property takes no keyframes unless it has `options=KEYABLE`: a
keyframe on a plain setting would make a bake depend on the frame at which it was started.
"""

import functools
from collections.abc import Callable
from typing import Any, TypeAlias, TypeVar, cast, overload

import bpy

Data = TypeVar("Data", bound=bpy.types.ID)
Group = TypeVar("Group", bound=bpy.types.PropertyGroup)
Rows: TypeAlias = "bpy.types.bpy_prop_collection_idprop[Group]"

KEYABLE = {"ANIMATABLE"}


class _Field:
    """Moves a property from the body of a class to its annotations."""

    def __init__(self, function: str, name: str = "", description: str = "", **keywords: object) -> None:
        texts = {key: text for key, text in (("name", name), ("description", description)) if text}
        self._property = getattr(bpy.props, function)(**{"options": set(), **texts, **keywords})

    def __set_name__(self, owner: type, name: str) -> None:
        owner.__annotations__[name] = self._property
        delattr(owner, name)


def _typed_property_function(function: str) -> Callable[..., Any]:
    return functools.partial(_Field, function)


BoolProperty: Callable[..., bool] = _typed_property_function("BoolProperty")
IntProperty: Callable[..., int] = _typed_property_function("IntProperty")
FloatProperty: Callable[..., float] = _typed_property_function("FloatProperty")
StringProperty: Callable[..., str] = _typed_property_function("StringProperty")
EnumProperty: Callable[..., str] = _typed_property_function("EnumProperty")
# An enum of which several items can be chosen. Its options must include ENUM_FLAG.
FlagsProperty: Callable[..., set[str]] = _typed_property_function("EnumProperty")
FloatVectorProperty: Callable[..., "bpy.types.bpy_prop_array[float]"] = _typed_property_function(
    "FloatVectorProperty"
)
IntVectorProperty: Callable[..., "bpy.types.bpy_prop_array[int]"] = _typed_property_function(
    "IntVectorProperty"
)


def CollectionProperty(group: type[Group], *texts: str, **options: Any) -> "Rows[Group]":
    return cast(Any, _Field("CollectionProperty", *texts, type=group, **options))


@overload
def PointerProperty(kind: type[Data], *texts: str, **options: Any) -> Data | None: ...
@overload
def PointerProperty(kind: type[Group], *texts: str, **options: Any) -> Group: ...
def PointerProperty(kind: type, *texts: str, **options: Any) -> Any:
    return _Field("PointerProperty", *texts, type=kind, **options)
