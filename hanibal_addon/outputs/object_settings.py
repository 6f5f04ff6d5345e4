"""The settings of an object that change how its geometry renders, such as ray visibility and holdout."""

from collections.abc import Collection
from operator import attrgetter
from typing import Any, NamedTuple

import bpy
from bpy.types import Object

# Blender takes these from the outermost object, whatever the objects that it instances say.
_INSTANCER_SETTINGS = ("color", "is_holdout")
_PREFIXES = ("visible_", "hide_probe_", "shadow_terminator_", "is_shadow_catcher", "pass_index", "lightgroup")
_LIGHT_LINKING = ("light_linking.receiver_collection", "light_linking.blocker_collection")


class ObjectSettings(NamedTuple):
    """The render settings of one object. Geometry can share an object only if these are equal."""

    fields: tuple[tuple[str, object], ...]  # the object's settings, by their paths
    properties: tuple[tuple[str, object], ...]  # the custom properties that its materials read

    def apply_to(self, obj: Object) -> None:
        for path, value in self.fields:
            if _read_setting(obj, path) != value:
                holder, _, name = path.rpartition(".")
                setattr(attrgetter(holder)(obj) if holder else obj, name, value)
        for name, value in self.properties:
            obj[name] = value


def object_settings(part: Object, source: Object, properties: Collection[str]) -> ObjectSettings:
    """Returns the settings with which `source` renders: the part itself, or an object that it instances."""
    fields = {path: _read_setting(part, path) for path in _INSTANCER_SETTINGS}
    for path in _setting_paths(part):
        outer, inner = _read_setting(part, path), _read_setting(source, path)
        if path.startswith("visible_"):
            fields[path] = inner and outer
        else:
            fields[path] = inner if path == "pass_index" else inner or outer
    holders = [holder for holder in (part, source.data, source) if holder is not None]
    found = ((name, _as_numbers(holder.get(name))) for holder in holders for name in properties)
    values = {name: value for name, value in found if value is not None}
    return ObjectSettings(tuple(fields.items()), tuple(sorted(values.items())))


def _setting_paths(obj: Any) -> list[str]:
    """Returns the paths of the render settings that this Blender's objects have."""
    paths = [field.identifier for field in obj.bl_rna.properties if field.identifier.startswith(_PREFIXES)]
    if hasattr(obj, "cycles"):
        fields = (field.identifier for field in obj.cycles.bl_rna.properties if not field.is_readonly)
        paths += [f"cycles.{name}" for name in fields if name != "name"]
    return [*paths, *_LIGHT_LINKING]


def _read_setting(obj: Object, path: str) -> object:
    value = attrgetter(path)(obj)
    return value[:] if isinstance(value, bpy.types.bpy_prop_array) else value


def _as_numbers(value: Any) -> float | tuple[float, ...] | None:
    """Returns a custom property as a number or a tuple of them, or None if a material cannot read it."""
    if hasattr(value, "typecode"):
        return tuple(value.to_list())
    return value if isinstance(value, int | float) else None
