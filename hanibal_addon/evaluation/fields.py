"""Reads many fields of one of Blender's structs at once, which is several times as fast as one by one."""

from collections.abc import Callable, Sequence
from operator import attrgetter
from typing import Any

from bpy.types import bpy_struct


def is_single_value(field: Any) -> bool:
    """Tells whether an RNA property holds one number, flag, text or choice."""
    is_several = getattr(field, "is_array", False) or field.is_enum_flag
    return field.type not in ("POINTER", "COLLECTION") and not is_several


def fields_getter(names: Sequence[str]) -> Callable[[bpy_struct], tuple[Any, ...]]:
    """Returns a function that reads these fields of a struct as a tuple, however few they are."""
    if len(names) > 1:
        return attrgetter(*names)
    return lambda owner: tuple(getattr(owner, name) for name in names)


def setting_values(owner: bpy_struct) -> list[object]:
    """Returns the settings of a small struct that points to no data, such as an F-Curve's modifier."""
    values: list[object] = []
    for field in owner.bl_rna.properties:
        name = field.identifier
        if field.type == "COLLECTION":
            values += map(setting_values, getattr(owner, name))
        elif field.type != "POINTER" and name not in ("active", "show_expanded", "is_valid"):
            values.append(getattr(owner, name) if is_single_value(field) else list(getattr(owner, name)))
    return values
