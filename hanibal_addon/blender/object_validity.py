"""Tells whether an object that a setting points to is still there."""

from typing import TypeVar

from bpy.types import Object

from ...sim_core.base.errors import HanibalError
from .bake_marks import is_scratch_collection

Value = TypeVar("Value")


def is_deleted(obj: Object) -> bool:
    """Tells whether the artist has deleted an object. It stays in the file while a setting points to it."""
    return not (obj.library or obj.use_fake_user) and all(map(is_scratch_collection, obj.users_collection))


def keep_if_unlinked(value: Value) -> Value:
    """Gives a fake user to a script's object that is in no collection, so it is not taken for deleted."""
    if isinstance(value, Object) and is_deleted(value):
        value.use_fake_user = True
    return value


def require_present(obj: Object, field: str) -> Object:
    """Returns the object that `field` points to. Raises if it is deleted or its library is missing."""
    if obj.is_missing:
        remedy = "Relocate it, or choose another."
        raise HanibalError(f'{field}: the library of "{obj.name}" is missing. {remedy}')
    if is_deleted(obj):
        raise HanibalError(f'{field}: "{obj.name}" has been deleted. Choose another, or clear the field.')
    return obj
