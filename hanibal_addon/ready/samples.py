"""Appends from the samples' .blend files."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import bpy

from ...sim_core.errors import HanibalError

FOLDER = Path(__file__).resolve().parents[2] / "sample_blends"


@contextmanager
def appending_from(sample: str) -> Iterator[tuple[Any, Any]]:
    """As `bpy.data.libraries.load`."""
    path = FOLDER / f"{sample}.blend"
    if not path.is_file():
        raise HanibalError(f'"{path}" is missing. Install Hanibal again.')
    libraries: Any = bpy.data.libraries
    before = set(libraries)
    # From a copy: Blender refuses the file that is open, and would make local what is linked from it.
    with (
        tempfile.TemporaryDirectory() as folder,
        libraries.load(shutil.copy(path, folder)) as contents,
    ):
        yield contents
    bpy.data.batch_remove(set(libraries) - before)
