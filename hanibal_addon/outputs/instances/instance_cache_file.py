"""Keeps an instance cache outside the .blend, in a small .blend of its own, linked by a relative path."""

import errno
import itertools
import os
import shutil
from pathlib import Path
from typing import Any

import bpy
from bpy.types import ID, Mesh

from ....sim_core.base.errors import HanibalError
from ....sim_core.base.files import atomic_write

_REMEDY = "Under Output, choose a Cache Folder with room, or clear that field."


def prepare_cache_folder(folder: str, size: float) -> Path:
    """Creates the cache folder and returns its path. Raises HanibalError if it cannot take `size` bytes."""
    if not bpy.data.filepath:
        raise HanibalError(
            "A Cache Folder is found from the .blend. Save the file first, or clear that field."
        )
    path = Path(bpy.data.filepath).parent / bpy.path.abspath(folder)
    try:
        path.mkdir(parents=True, exist_ok=True)
        if not os.access(path, os.W_OK):
            raise OSError(errno.EACCES, os.strerror(errno.EACCES))
        free = shutil.disk_usage(path).free
    except OSError as error:
        raise HanibalError(f"Cannot write the cache to {path}: {error.strerror}. {_REMEDY}") from None
    if size > free:
        raise HanibalError(
            f"The cache needs {size / 1e6:,.0f} MB, and {path} has {free / 1e6:,.0f} MB free. {_REMEDY}"
        )
    return path


def move_to_cache_file(table: Mesh, folder: Path, created: list[ID]) -> Mesh:
    """Moves the cache mesh into a new file in the folder, and returns it linked from there.

    Each bake has a new file, since the saved .blend and undo may need the last.
    """
    libraries: Any = bpy.data.libraries  # Blender's stubs do not know that `load` is a context manager.
    path, name = _reserve_file(folder), table.name
    try:
        _write_library(table, path)
    except (HanibalError, RuntimeError):
        path.unlink()
        raise HanibalError(f"Cannot write the cache {path}: the disk may be full. {_REMEDY}") from None
    created.remove(table)
    bpy.data.meshes.remove(table)
    with libraries.load(str(path), link=True, relative=True) as (_, wanted):
        wanted.meshes = [name]
    created.append(wanted.meshes[0].library)
    return wanted.meshes[0]


def _write_library(table: Mesh, path: Path) -> None:
    """Writes under another name first, since Blender deletes a file it replaces, which frees its number."""
    with atomic_write(path) as stream:
        stream.close()
        # Blender makes the file only once it is complete, so a silent failure leaves nothing to move.
        os.remove(stream.name)
        bpy.data.libraries.write(stream.name, {table})


def _reserve_file(folder: Path) -> Path:
    """Creates an empty file with the first free number, so that no other job can choose the same one."""
    in_use = {Path(bpy.path.abspath(library.filepath)).name for library in bpy.data.libraries}
    names = (f"{Path(bpy.data.filepath).stem}.cache{number:03}.blend" for number in itertools.count(1))
    while True:
        path = folder / next(name for name in names if name not in in_use)
        try:
            path.touch(exist_ok=False)
        except FileExistsError:
            continue
        except OSError as error:
            raise HanibalError(f"Cannot write the cache {path}: {error.strerror}. {_REMEDY}") from None
        return path
