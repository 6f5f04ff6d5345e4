"""Blender's types, narrowed for mypy where its stubs allow a None or a type that the add-on never sees.

The public functions only tell mypy what the caller knows. They check nothing. Importing this module also
has typing's caches emptied at exit, which the bpy module needs.
"""

import atexit
import operator
import typing
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar, cast

import bpy
from bpy.types import Armature, Driver, FCurve, Mesh, Object, PoseBone

Value = TypeVar("Value")
Icon: TypeAlias = "bpy.stub_internal.rna_enums.IconItems"

if TYPE_CHECKING:

    class Context(bpy.types.Context):
        scene: bpy.types.Scene
        view_layer: bpy.types.ViewLayer
        window_manager: bpy.types.WindowManager
        preferences: bpy.types.Preferences
        screen: bpy.types.Screen
        region: bpy.types.Region

    # Subclasses of Blender's own three could not annotate their methods with the narrower Context.
    class Operator:
        bl_idname: str
        bl_options: set[bpy.stub_internal.rna_enums.OperatorTypeFlagItems]
        layout: bpy.types.UILayout
        properties: bpy.types.OperatorProperties
        filepath: str  # of one that imports or exports

        def report(self, type: set[bpy.stub_internal.rna_enums.WmReportItems], message: str) -> None: ...
        def as_keywords(self) -> dict[str, object]: ...
        @classmethod
        def poll_message_set(cls, message: str) -> None: ...

    class Menu:
        layout: bpy.types.UILayout

    class Panel:
        layout: bpy.types.UILayout

    class PropertyGroup(bpy.types.PropertyGroup):
        id_data: Any  # An object, a scene or a node tree.

else:
    Context, PropertyGroup = bpy.types.Context, bpy.types.PropertyGroup
    Operator, Menu, Panel = bpy.types.Operator, bpy.types.Menu, bpy.types.Panel


# Tells whether data has a custom property. The stubs lack `in`, which is several times as fast as `get`.
has_property: "Callable[[bpy.types.ID, str], bool]" = cast(Any, operator.contains)


def not_none(value: Value | None) -> Value:
    """Returns the value unchecked, typed as not None."""
    return cast(Value, value)


def current_context() -> Context:
    return cast(Context, bpy.context)


def current_scene() -> bpy.types.Scene:
    return not_none(bpy.context.scene)


def mesh_data(obj: Object) -> Mesh:
    return cast(Mesh, obj.data)


def armature_data(rig: Object) -> Armature:
    return cast(Armature, rig.data)


def pose_bones(rig: Object) -> "bpy.types.bpy_prop_collection[PoseBone]":
    return not_none(rig.pose).bones


def add_driver(owner: bpy.types.bpy_struct, path: str, index: int = -1) -> Driver:
    """Adds a driver to a single value, and returns it."""
    return not_none(cast(FCurve, owner.driver_add(path, index)).driver)


def _empty_typing_caches() -> None:
    """Lets the bpy module exit. It hangs while `typing` remembers a class or an overload that leads to it."""
    typing.clear_overloads()
    for empty_cache in getattr(typing, "_cleanups", ()):
        empty_cache()


if not bpy.app.binary_path:
    atexit.register(_empty_typing_caches)
