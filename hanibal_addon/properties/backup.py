"""Copies settings: to another owner, or back to their own where a change to them fails half-way."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import bpy
from bpy.types import PropertyGroup


@contextmanager
def restored_on_error(group: PropertyGroup) -> Iterator[None]:
    """Puts the group's values back as they were if the block raises."""
    saved = _group_to_dict(group)
    try:
        yield
    except BaseException:
        _fill_group_from_dict(group, saved)
        raise


def copy_settings(source: PropertyGroup, group: PropertyGroup) -> None:
    _fill_group_from_dict(group, _group_to_dict(source))


def _group_to_dict(group: PropertyGroup) -> dict[str, Any]:
    values: dict[str, Any] = {}
    # A field that is not saved only shows what another stores.
    for field in (field for field in group.bl_rna.properties if not field.is_skip_save):
        value = getattr(group, field.identifier)
        if field.type == "COLLECTION":
            values[field.identifier] = list(map(_group_to_dict, value))
        elif isinstance(value, bpy.types.PropertyGroup) and field.identifier != "rna_type":
            values[field.identifier] = _group_to_dict(value)
        elif not field.is_readonly:
            values[field.identifier] = tuple(value) if getattr(field, "is_array", False) else value
    # A property's row keeps its numbers as custom properties. They come last: its type resets them.
    for name in sorted(set(group.keys()) - set(group.bl_rna.properties.keys())):
        if isinstance(value := group[name], int | float):
            values[name] = value
        elif hasattr(value, "to_list"):
            values[name] = value.to_list()
    return values


def _fill_group_from_dict(group: PropertyGroup, values: dict[str, Any]) -> None:
    for name, value in values.items():
        if name not in group.bl_rna.properties:
            group[name] = value
        elif isinstance(value, list):
            getattr(group, name).clear()
            for row in value:
                _fill_group_from_dict(getattr(group, name).add(), row)
        elif isinstance(value, dict):
            _fill_group_from_dict(getattr(group, name), value)
        else:
            setattr(group, name, value)
