"""Cleans up the data that a job makes, and notices when data that it may hold has been deleted."""

from collections.abc import Iterator
from contextlib import contextmanager

import bpy
import numpy as np
from bpy.types import ID

from ...sim_core.base.arrays import Ints
from .geometry import read_array

_KINDS = (
    *("scenes", "collections", "objects", "meshes", "curves", "armatures"),
    *("actions", "materials", "node_groups", "images", "texts", "libraries"),
)


@contextmanager
def tracking_new_data() -> Iterator[tuple[list[ID], list[ID]]]:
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


@contextmanager
def temporary_data() -> Iterator[list[ID]]:
    """Yields an empty list, and afterwards removes every data-block that has been added to it."""
    created: list[ID] = []
    try:
        yield created
    finally:
        bpy.data.batch_remove(created)


def is_removed(data: ID) -> bool:
    try:
        data.name  # noqa: B018
    except ReferenceError:
        return True
    return False


def data_block_ids() -> Ints:
    """Returns the `session_uid` of every data-block of the kinds that a job may hold."""
    ids = [read_array(getattr(bpy.data, kind), "session_uid", 1, np.int32) for kind in _KINDS]
    return np.concatenate(ids)[:, 0]


def has_lost_data(before: Ints) -> bool:
    """Tells whether any of these data-blocks has been removed. A job that used one could crash Blender."""
    now = data_block_ids()
    return not (np.array_equal(before, now) or np.isin(before, now).all())
