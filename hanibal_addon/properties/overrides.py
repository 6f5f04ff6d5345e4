"""Which settings a library override can have of its own. Reopening puts all others back to the library's."""

from collections.abc import Iterable, Iterator
from typing import Any

import bpy
from bpy.props import CollectionProperty, PointerProperty

from .access import settings_of
from .environment import HanibalArea, HanibalGround, HanibalHero, HanibalObstacle, HanibalPlace
from .object_and_scene import HanibalObject

OVERRIDABLE: dict[str, Any] = {"override": {"LIBRARY_OVERRIDABLE"}}
_WHOLE = (HanibalObject, HanibalGround, HanibalArea, HanibalObstacle, HanibalHero, HanibalPlace)


def allow_overrides(groups: Iterable[type]) -> None:
    """Makes roles, the set's settings and pointers overridable. Call it before registering the groups."""
    for base in {base for group in groups for base in group.__mro__}:
        for declared in vars(base).get("__annotations__", {}).values():
            if base in _WHOLE or getattr(declared, "function", None) in (PointerProperty, CollectionProperty):
                declared.keywords.update(OVERRIDABLE)


@bpy.app.handlers.persistent
def drop_group_overrides(*_: object) -> None:
    """Drops overrides of whole groups, which Blender 5 makes where the link lacks one, and cannot load."""
    for obj in bpy.data.objects:
        override = obj.override_library
        has_local_settings = not obj.library and obj.is_property_set("hanibal")
        if override and has_local_settings and isinstance(override.reference, bpy.types.Object):
            paths = set(_group_paths(settings_of(obj), settings_of(override.reference), "hanibal"))
            for path in paths.intersection(entry.rna_path for entry in override.properties):
                group_entry = next(entry for entry in override.properties if entry.rna_path == path)
                override.properties.remove(group_entry)
            override.operations_update()


def _group_paths(local: bpy.types.PropertyGroup, linked: bpy.types.PropertyGroup, path: str) -> Iterator[str]:
    """Yields the paths of an override's groups. Reading the linked object's makes them, only in memory."""
    yield path
    for name in local.keys():  # noqa: SIM118
        if isinstance(group := getattr(local, name, None), bpy.types.PropertyGroup):
            yield from _group_paths(group, getattr(linked, name), f"{path}.{name}")
