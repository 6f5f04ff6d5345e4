"""Appends data from the samples' .blend files."""

import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import bpy
from bpy.types import ID

from ....sim_core.base.errors import HanibalError

FOLDER = Path(__file__).resolve().parents[3] / "sample_blends"


def append_from(sample: str, kind: str, names: Sequence[str] = ()) -> list[Any]:
    """Appends and returns the named data-blocks of a kind, such as "objects", or all of that kind.

    The open file keeps no record of where they came from.
    """
    path = FOLDER / f"{sample}.blend"
    if not path.is_file():
        raise HanibalError(f'"{path}" is missing. Install Hanibal again.')
    libraries: Any = bpy.data.libraries
    others = set(libraries)
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        # From a copy: Blender refuses the file that is open, and would make local what is linked from it.
        copy = str(shutil.copyfile(path, Path(folder, path.name)))
        appended = _append_from_blend(copy, kind, names)
        # Appended data keeps its source's path in `library_weak_reference`, which Python cannot remove.
        # Blender moves that reference to the latest copy, so a second one is appended and deleted.
        kept = _all_data()
        _append_from_blend(copy, kind, names)
    bpy.data.batch_remove((_all_data() - kept) | (set(libraries) - others))
    return appended


def _append_from_blend(path: str, kind: str, names: Sequence[str]) -> list[Any]:
    libraries: Any = bpy.data.libraries
    with libraries.load(path) as (available, wanted):
        setattr(wanted, kind, list(names or getattr(available, kind)))
    return list(getattr(wanted, kind))


def _all_data() -> set[ID]:
    lists = (field.identifier for field in bpy.data.bl_rna.properties if field.type == "COLLECTION")
    return {data for name in lists for data in getattr(bpy.data, name)}
