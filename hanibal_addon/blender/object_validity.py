"""Whether an object that a setting points to is still there."""

from typing import Any

import bpy

from ...sim_core.base.errors import HanibalError
from .bake_mark import is_workbench


def is_deleted(obj: Any) -> bool:
    """Deleting an object in the viewport leaves it in the file while a setting points to it."""
    return not (obj.library or obj.use_fake_user) and all(map(is_workbench, obj.users_collection))


def held(given: Any) -> Any:
    """A script may give an object that it has put in no collection, which is then not taken for deleted."""
    if isinstance(given, bpy.types.Object) and is_deleted(given):
        given.use_fake_user = True
    return given


def present(obj: Any, field: str) -> Any:
    """The object that `field` points to, unless it is gone."""
    if obj.is_missing:
        raise HanibalError(
            f'{field}: the library of "{obj.name}" is missing. Relocate it, or choose another.'
        )
    if is_deleted(obj):
        raise HanibalError(f'{field}: "{obj.name}" has been deleted. Choose another, or clear the field.')
    return obj
