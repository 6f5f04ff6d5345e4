"""Removes data-blocks that are needed only for a while."""

from collections.abc import Iterator
from contextlib import contextmanager

import bpy


@contextmanager
def temporary_data() -> Iterator[list[bpy.types.ID]]:
    """Yields an empty list, and afterwards removes every data-block that has been added to it."""
    created: list[bpy.types.ID] = []
    try:
        yield created
    finally:
        bpy.data.batch_remove(created)
