"""Whether an object that a setting points to is still there."""

from typing import Any

from ..sim_core.errors import HanibalError
from .workbench import is_workbench


def is_deleted(obj: Any) -> bool:
    """Deleting an object in the viewport leaves it in the file while a setting points to it."""
    return not obj.library and all(map(is_workbench, obj.users_collection))


def present(obj: Any, field: str) -> Any:
    """The object that `field` points to, unless it is gone."""
    if obj.is_missing:
        raise HanibalError(
            f'{field}: the library of "{obj.name}" is missing. Relocate it, or choose another.'
        )
    if is_deleted(obj):
        raise HanibalError(f'{field}: "{obj.name}" has been deleted. Choose another, or clear the field.')
    return obj
