"""Data that a job makes on its way. Whatever stops the job, none of it is left behind."""

from collections.abc import Iterator
from contextlib import contextmanager

import bpy
from bpy.types import ID


@contextmanager
def building() -> Iterator[tuple[list[ID], list[ID]]]:
    """Yields two lists for new data: what is removed only on an error, and what is always removed."""
    created: list[ID] = []
    temporary: list[ID] = []
    try:
        yield created, temporary
    except BaseException:
        temporary += created
        raise
    finally:
        # Purging unused data takes what is in no scene yet.
        bpy.data.batch_remove([data for data in temporary if not is_removed(data)])


def is_removed(data: ID) -> bool:
    try:
        data.name  # noqa: B018
    except ReferenceError:
        return True
    return False
