"""On reopening, Blender points an override's settings back at linked objects, unless they allow it."""

from collections.abc import Iterable
from typing import Any

from bpy.props import CollectionProperty, PointerProperty

OVERRIDABLE: dict[str, Any] = {"override": {"LIBRARY_OVERRIDABLE"}}


def allow_overrides(groups: Iterable[type]) -> None:
    """Of their pointers, and of all that leads to one. Before they are registered."""
    for base in {base for group in groups for base in group.__mro__}:
        for declared in vars(base).get("__annotations__", {}).values():
            if getattr(declared, "function", None) in (PointerProperty, CollectionProperty):
                declared.keywords.update(OVERRIDABLE)
