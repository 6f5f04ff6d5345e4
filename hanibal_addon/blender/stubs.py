"""Blender's types, narrowed for mypy where its stubs allow a None that operators and panels never see."""

from typing import TYPE_CHECKING, Any

import bpy

if TYPE_CHECKING:

    class Context(bpy.types.Context):
        scene: bpy.types.Scene
        view_layer: bpy.types.ViewLayer
        window_manager: bpy.types.WindowManager

    class PropertyGroup(bpy.types.PropertyGroup):
        id_data: Any  # An object, a scene or a node tree.

else:
    Context, PropertyGroup = bpy.types.Context, bpy.types.PropertyGroup


def current_scene() -> bpy.types.Scene:
    scene = bpy.context.scene
    assert scene is not None
    return scene
