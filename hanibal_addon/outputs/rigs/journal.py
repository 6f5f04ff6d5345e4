"""Records each change that an update makes to existing data, so that a cancel can take them all back."""

import functools
import re
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from typing import Any

import bpy
from bpy.types import ID, Object

from ...blender.job_data import discard_new_data, is_removed

_LAST_STEP = re.compile(r'(.*?)\.?(?:\["((?:[^"\\]|\\.)*)"\]|(\w+))', re.S)


class Journal:
    """A list of how to undo changes, each with the data-block that it concerns.

    It holds no tracks, strips or bones, since Blender does not tell Python when those are freed.
    """

    def __init__(self) -> None:
        self._entries: list[tuple[ID, Callable[..., object], tuple[object, ...]]] = []
        self._names: dict[ID, str] = {}

    def __bool__(self) -> bool:
        return bool(self._entries or self._names)

    def on_undo(self, data: ID, undo: Callable[..., object], *arguments: object) -> None:
        """Has `undo(data, *arguments)` called if the update is taken back. Call it before the change."""
        self._entries.append((data, undo, arguments))

    def undo(self, created: list[ID]) -> None:
        """Takes back every change, the latest first, and removes the new data. Deleted data is skipped."""
        while self._entries:
            data, undo, arguments = self._entries.pop()
            if not is_removed(data):
                with suppress(ReferenceError):  # What it would put back has been deleted.
                    undo(data, *arguments)
        discard_new_data(created)
        # Blender finds each name's place at once if the new data is gone, and the names ascend.
        for data, name in sorted(self._names.items(), key=lambda pair: pair[1].lower()):
            if not is_removed(data):
                data.rename(name, mode="ALWAYS")
        self._names.clear()

    def save_name(self, data: ID) -> None:
        self._names.setdefault(data, data.name)

    def reset_values(self, data: ID, original: ID, paths: Iterable[str]) -> None:
        """Gives the data the original's values at these paths. Any later change to them is undone too."""
        self.on_undo(data, _set_values, old := _values_at(data, paths))
        _set_values(data, _values_at(original, paths), old)

    def save_properties(self, obj: Object) -> None:
        """Has any change to the object's custom properties undone."""
        self.on_undo(obj, set_properties, properties_of(obj))


def properties_of(obj: Object) -> dict[str, Any]:
    """Returns those of an object's custom properties that a bake may set: plain values, and its own marks."""
    found = {}
    for name, value in obj.items():
        if isinstance(value, str | int | float):
            found[name] = value
        elif hasattr(value, "to_list"):
            found[name] = value.to_list()
        elif name.startswith("hanibal_") and hasattr(value, "to_dict"):
            found[name] = value.to_dict()
    return found


def set_properties(obj: Object, wanted: Mapping[str, Any]) -> None:
    """Makes an object's custom properties equal to what `properties_of` has returned."""
    present = properties_of(obj)
    for name in present.keys() - wanted.keys():
        del obj[name]
    for name, value in wanted.items():
        if present.get(name) != value:
            obj[name] = value


def _values_at(data: ID, paths: Iterable[str]) -> dict[str, Any]:
    values = {}
    for path in paths:
        with suppress(ValueError):
            value: Any = data.path_resolve(path)
            values[path] = value if isinstance(value, str | int | float) else value[:]
    return values


def _set_values(data: ID, values: Mapping[str, Any], present: Mapping[str, Any] | None = None) -> None:
    """Sets only the values that differ, since hiding or showing an object has Blender update its scenes."""
    for path, old in (present or _values_at(data, values)).items():
        if values.get(path, old) != old:
            holder_path, key, name = _split_path(path)
            holder: Any = data.path_resolve(holder_path) if holder_path else data
            if name:
                setattr(holder, name, values[path])
            else:
                holder[bpy.utils.unescape_identifier(key)] = values[path]


@functools.lru_cache(maxsize=4096)
def _split_path(path: str) -> tuple[str, ...]:
    """Returns the path to a value's owner, and either the key of a custom property or an attribute's name."""
    found = _LAST_STEP.fullmatch(path)
    return found.groups("") if found else ("", "", path)
