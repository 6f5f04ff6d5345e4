"""Cleans up the data that a job makes, and notices when data that it may hold has been deleted."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import bpy
import numpy as np
from bpy.types import ID, Action, Object

from ...sim_core.base.arrays import Ints
from .geometry import read_array

_KINDS = (
    *("scenes", "collections", "objects", "meshes", "curves", "armatures"),
    *("actions", "materials", "node_groups", "images", "texts", "libraries"),
)
_MANY = 1500  # objects and actions; in a file with fewer, Blender's usual way to remove data is quick enough

# Without a window: the `session_uid` of the data that jobs have made, which no editor can ever have shown.
_never_shown: set[int] = set()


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
        _note_new_data(created)
        discard_new_data(temporary)


def discard_new_data(made: list[ID]) -> None:
    """Removes the data that the running job has made, and empties that list."""
    _note_new_data(made)
    # Purging unused data takes what is in no scene yet.
    remove_data(data for data in made if not is_removed(data))
    made.clear()


def _note_new_data(made: list[ID]) -> None:
    if bpy.app.background:
        _never_shown.update(data.session_uid for data in made if not is_removed(data))


def remove_data(unwanted: Iterable[ID]) -> None:
    """Removes data-blocks as `batch_remove` does, but quickly even from a large file with no window.

    There, each removal would search a queue of notifiers that is never emptied. That can be skipped for data
    that nothing refers to any more, not even an editor.
    """
    remaining = {data: data.session_uid for data in unwanted}
    direct = [data for data, uid in remaining.items() if uid in _never_shown]
    _never_shown.difference_update(remaining.values())
    if direct and len(bpy.data.objects) + len(bpy.data.actions) > _MANY:
        objects = _unlinked_in_order({data for data in direct if isinstance(data, Object)})
        for obj in objects:
            del remaining[obj]
            bpy.data.objects.remove(obj, do_unlink=False, do_ui_user=False)
        for action in (data for data in direct if isinstance(data, Action) and not data.users):
            del remaining[action]
            bpy.data.actions.remove(action, do_unlink=False, do_ui_user=False)
    if remaining:
        bpy.data.batch_remove(list(remaining))


def _unlinked_in_order(objects: set[Object]) -> list[Object]:
    """Unlinks objects, and returns those that only others of them refer to, each after all that do."""
    if not objects:
        return []
    for collection in (*bpy.data.collections, *(scene.collection for scene in bpy.data.scenes)):
        for obj in objects.intersection(collection.objects) if collection.is_editable else ():
            collection.objects.unlink(obj)
    for view_layer in (view_layer for scene in bpy.data.scenes for view_layer in scene.view_layers):
        view_layer.objects.active  # noqa: B018  Reading this has it let go of them.
    found = bpy.data.user_map(subset=list(objects))
    users_of, used_by = {obj: found[obj] - {obj} for obj in objects if not obj.users}, defaultdict(list)
    for obj, users in users_of.items():
        for user in users:
            used_by[user].append(obj)
    in_order = [obj for obj, users in users_of.items() if not users]
    for user in in_order:
        for obj in used_by[user]:
            users_of[obj].remove(user)
            in_order += [] if users_of[obj] else [obj]
    return in_order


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
