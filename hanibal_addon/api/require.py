"""Checks the Blender data that scripts give to `api`. Each check returns it, or raises `HanibalError`."""

import warnings
from typing import TypeVar

from bpy.types import ID, Action, NodeTree, Object, Scene

from ...sim_core.base.errors import HanibalError
from ..blender.bake_marks import is_baked
from ..blender.job_data import is_removed
from ..properties.access import check_format, is_brain, role_of

Data = TypeVar("Data", bound=ID)
Owner = TypeVar("Owner", bound=Object | Scene | NodeTree)

_APPEND_REMEDY = "Append it instead, or change it in its own file."


def editable(data: Owner, remedy: str = _APPEND_REMEDY) -> Owner:
    """Returns the data. Raises if it is linked, and warns if it is a library override."""
    if not data.is_editable:
        raise HanibalError(f'"{data.name}" is linked, so Hanibal cannot change it here. {remedy}')
    return warn_if_not_saved(data, remedy)


def warn_if_not_saved(data: Owner, remedy: str = _APPEND_REMEDY) -> Owner:
    """Returns the data. Warns if it is linked or an override, as Blender does not save a script's changes."""
    check_format(data)
    if data.override_library or not data.is_editable:
        kind = "a library override" if data.override_library else "linked"
        warnings.warn(f'"{data.name}" is {kind}, so this change will not be saved. {remedy}', stacklevel=2)
    return data


def not_removed(data: Data) -> Data:
    if is_removed(data):
        raise HanibalError("This has been removed from the file, as agents are by a bake. Look it up again.")
    return data


def any_object(value: object, purpose: str) -> Object:
    """Returns the value if it is an object. `purpose`, such as "a goal", goes into the error if not."""
    if not isinstance(value, Object):
        raise HanibalError(f"{value!r} cannot be {purpose}. Give a Blender object.")
    return not_removed(value)


def unbaked_object(value: object, purpose: str) -> Object:
    """Returns the value if it is an object that no bake made. `purpose` words the error."""
    obj = any_object(value, purpose)
    if is_baked(obj):
        remedy = "Choose an object of your own."
        raise HanibalError(f'"{obj.name}" is part of a bake, so it cannot be {purpose}. {remedy}')
    return obj


def editable_object(value: object, purpose: str) -> Object:
    return editable(unbaked_object(value, purpose))


def environment_object(value: object, purpose: str) -> Object:
    """Returns an object that can be made ground, an area, an obstacle or a hero. An override can be too."""
    obj = unbaked_object(value, purpose)
    if obj.override_library and obj.is_editable and not obj.override_library.is_system_override:
        check_format(obj)
        return obj
    return editable(obj, f"To make it {purpose}, append it, or make an editable library override of it.")


def role(value: object, purpose: str, *roles: str) -> Object:
    """Returns the value if it is an object with one of these roles. `purpose` words the error."""
    obj = any_object(value, purpose)
    check_format(obj)
    if role_of(obj) not in roles:
        raise HanibalError(f'"{obj.name}" is not {purpose}. Give it that role, or choose another.')
    return obj


def action(value: object) -> Action:
    if not isinstance(value, Action):
        raise HanibalError(f"{value!r} cannot be a clip. Give an action, from bpy.data.actions.")
    return not_removed(value)


def brain(value: object) -> NodeTree:
    if not (isinstance(value, NodeTree) and is_brain(not_removed(value))):
        raise HanibalError(f"{value!r} cannot be a brain. Give a brain's node tree.")
    check_format(value)
    return value
