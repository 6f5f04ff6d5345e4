"""Which settings a library override can have of its own. Reopening puts all others back to the library's."""

from collections.abc import Iterable, Iterator
from typing import Any

import bpy
from bpy.props import CollectionProperty, PointerProperty

from .access import settings_of
from .groups import HanibalObject
from .scenery import HanibalArea, HanibalGround, HanibalHero, HanibalObstacle

OVERRIDABLE: dict[str, Any] = {"override": {"LIBRARY_OVERRIDABLE"}}
_WHOLE = (HanibalObject, HanibalGround, HanibalArea, HanibalObstacle, HanibalHero)


def allow_overrides(groups: Iterable[type]) -> None:
    """Of roles, of the set's settings, and of pointers, which lead to overrides. Before registering."""
    for base in {base for group in groups for base in group.__mro__}:
        for declared in vars(base).get("__annotations__", {}).values():
            if base in _WHOLE or getattr(declared, "function", None) in (PointerProperty, CollectionProperty):
                declared.keywords.update(OVERRIDABLE)


@bpy.app.handlers.persistent
def before_saving(*_: Any) -> None:
    """Blender 5 overrides a group whole where the linked object lacks it, and cannot load that."""
    for obj in bpy.data.objects:
        override: Any = obj.override_library
        if override and override.reference and not obj.library and obj.is_property_set("hanibal"):
            paths = set(_shared_groups(settings_of(obj), settings_of(override.reference), "hanibal"))
            for path in paths.intersection(each.rna_path for each in override.properties):
                override.properties.remove(
                    next(each for each in override.properties if each.rna_path == path)
                )
            override.operations_update()


def _shared_groups(own: Any, linked: Any, path: str) -> Iterator[str]:
    """Their paths. Reading one of the linked object's makes it, with its defaults, and only in memory."""
    yield path
    for name in own.keys():  # noqa: SIM118
        if isinstance(group := getattr(own, name, None), bpy.types.PropertyGroup):
            yield from _shared_groups(group, getattr(linked, name), f"{path}.{name}")
