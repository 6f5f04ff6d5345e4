"""Deletes the cache files of bakes that were replaced before any save, once undo cannot bring them back."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

import bpy

# Written since this file was opened, and linked by no .blend that has been saved.
_unsaved: set[Path] = set()


def note_caches(libraries: Iterable[Any]) -> None:
    _unsaved.update(map(_path_of, libraries))


@bpy.app.handlers.persistent
def spare_linked(*_: Any) -> None:
    """Before a save."""
    _unsaved.difference_update(map(_path_of, bpy.data.libraries))


@bpy.app.handlers.persistent
def delete_spent(*_: Any) -> None:
    """As the file is closed. Those that are linked stay, for Blender's recovery files."""
    _delete_unlinked()
    _unsaved.clear()


def delete_beyond_undo() -> None:
    """With no window, Blender has no undo until a script begins one."""
    operators: Any = bpy.ops
    if _unsaved and bpy.app.background and not operators.ed.undo_history.poll():
        _delete_unlinked()


def _delete_unlinked() -> None:
    for path in _unsaved - set(map(_path_of, bpy.data.libraries)) if _unsaved else ():
        _unsaved.remove(path)
        with suppress(OSError):
            path.unlink()


def _path_of(library: Any) -> Path:
    return Path(bpy.path.abspath(library.filepath)).resolve()
