"""Notices that data has been removed from the file. A job that held on to it could crash Blender."""

import bpy
import numpy as np

from ...sim_core.base.arrays import Ints
from .geometry import column

_KINDS = (
    *("scenes", "collections", "objects", "meshes", "curves", "armatures"),
    *("actions", "materials", "node_groups", "images", "texts", "libraries"),
)


def census() -> Ints:
    """Returns the `session_uid` of every data-block of the kinds that a job may hold."""
    return np.concatenate(
        [column(getattr(bpy.data, kind), "session_uid", 1, np.int32)[:, 0] for kind in _KINDS]
    )


def has_lost_data(before: Ints) -> bool:
    """Tells whether any of the data-blocks with these ids has been removed."""
    now = census()
    return not (np.array_equal(before, now) or np.isin(before, now).all())
