"""Has Blender's FBX and glTF exporters run on the real rigs.

Both read the viewport's dependency graph, and no handler hears of an export. Alembic and USD read a render's.
"""

import functools
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any

import bpy
from bpy.types import Scene

from ...blender.stubs import Context

_OPERATORS = ("EXPORT_SCENE_OT_fbx", "EXPORT_SCENE_OT_gltf")

Wrapper = Callable[[Scene], AbstractContextManager[None]]


def wrap_exporters(wrapper: Wrapper) -> None:
    """Makes each exporter that is enabled run inside `wrapper`, unless it does already."""
    for operator in _enabled_exporters():
        if not hasattr(operator.execute, "hanibal_original"):
            operator.execute = _wrapped(operator.execute, wrapper)


def unwrap_exporters() -> None:
    for operator in _enabled_exporters():
        operator.execute = getattr(operator.execute, "hanibal_original", operator.execute)


def _enabled_exporters() -> list[Any]:
    operators = (getattr(bpy.types, name, None) for name in _OPERATORS)
    return [operator for operator in operators if hasattr(operator, "execute")]


def _wrapped(original: Callable[[object, Context], set[str]], wrapper: Wrapper) -> object:
    @functools.wraps(original)
    def execute(self: object, context: Context) -> set[str]:
        with wrapper(context.scene):
            return original(self, context)

    execute.__dict__["hanibal_original"] = original
    return execute
