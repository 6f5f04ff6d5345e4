"""Deletes the cache files of bakes that were replaced before any save, once undo cannot bring them back."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

import bpy
from bpy.types import Library

# Written since this file was opened, and linked by no .blend that has been saved.
_unsaved: set[Path] = set()


def track_new_caches(libraries: Iterable[Library]) -> None:
    """Remembers cache files that were just written, so that they can be deleted if no save keeps them."""
    _unsaved.update(map(_path_of, libraries))


@bpy.app.handlers.persistent
def keep_linked_caches(*_: object) -> None:
    """Exempts the linked cache files from deletion. It runs before a save."""
    _unsaved.difference_update(map(_path_of, bpy.data.libraries))


@bpy.app.handlers.persistent
def delete_unused_caches(*_: object) -> None:
    """Deletes unused cache files as the .blend is closed. Linked ones stay, for Blender's recovery files."""
    _delete_unused_cache_files()
    _unsaved.clear()


def delete_caches_if_no_undo() -> None:
    """Deletes unused cache files at once if there is no undo, as is usual without a window."""
    operators: Any = bpy.ops  # The stubs give an operator no `poll`.
    if _unsaved and bpy.app.background and not operators.ed.undo_history.poll():
        _delete_unused_cache_files()


def _delete_unused_cache_files() -> None:
    for path in _unsaved - set(map(_path_of, bpy.data.libraries)) if _unsaved else ():
        _unsaved.remove(path)
        with suppress(OSError):
            path.unlink()


def _path_of(library: Library) -> Path:
    return Path(bpy.path.abspath(library.filepath)).resolve()
