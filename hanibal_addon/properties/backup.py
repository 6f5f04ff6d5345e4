"""Copies settings: to another owner, or back to their own where a change to them fails half-way."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import bpy


@contextmanager
def restored_on_error(group: Any) -> Iterator[None]:
    saved = _values_in(group)
    try:
        yield
    except BaseException:
        _store(group, saved)
        raise


def copy_settings(source: Any, group: Any) -> None:
    _store(group, _values_in(source))


def _values_in(group: Any) -> dict[str, Any]:
    values: dict[str, Any] = {}
    for field in group.bl_rna.properties:
        value = getattr(group, field.identifier)
        if field.type == "COLLECTION":
            values[field.identifier] = list(map(_values_in, value))
        elif isinstance(value, bpy.types.PropertyGroup) and field.identifier != "rna_type":
            values[field.identifier] = _values_in(value)
        elif not field.is_readonly:
            values[field.identifier] = tuple(value) if getattr(field, "is_array", False) else value
    return values


def _store(group: Any, values: dict[str, Any]) -> None:
    for name, value in values.items():
        if isinstance(value, list):
            getattr(group, name).clear()
            for each in value:
                _store(getattr(group, name).add(), each)
        elif isinstance(value, dict):
            _store(getattr(group, name), value)
        else:
            setattr(group, name, value)
