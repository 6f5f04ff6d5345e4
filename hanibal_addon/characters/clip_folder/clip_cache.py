"""Keeps what was read from each file of a clip folder, until that file's size or time changes.

An entry is a JSON file that lists the clips, or says why there are none, beside an .npz of their motions.
"""

import functools
import json
import os
import zipfile
import zlib
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import bpy
import numpy as np
from bpy.types import Action

from ....sim_core.animation.retargeting import motion_arrays
from ....sim_core.base.arrays import Array
from ....sim_core.base.cache import digest_of_data
from ....sim_core.base.files import atomic_write
from ...blender.user_folders import user_folder
from ..borrowing import LentClip
from ..clips import ClipSettings

_SETTINGS = ("role", "weight", "play", "motion", "frames", "fps")


class Entry(NamedTuple):
    file: str  # relative to the clip folder
    stamp: str
    clips: list[dict[str, Any]]
    fault: str = ""  # why it has none


def cache_of(folder: Path) -> Path:
    """Returns where a clip folder's entries are kept. With a read-only profile, that is temporary."""
    name = Path("clips", digest_of_data(ascii(str(folder))).hex()[:16])
    cache = (user_folder() or Path(bpy.utils.user_resource("DATAFILES", path="hanibal"))) / name
    with suppress(OSError):
        cache.parent.mkdir(parents=True, exist_ok=True)
    return cache if os.access(cache.parent, os.W_OK) else Path(bpy.app.tempdir) / name


def entry_path(cache: Path, file: str) -> Path:
    return cache / f"{digest_of_data(ascii(file)).hex()[:20]}.json"


def stamp_of(path: Path) -> str:
    """Returns a text that changes with a file, or with the way that it is read. Raises `OSError`."""
    buffers = path.with_suffix(".bin")
    files = (path, buffers) if path.suffix.lower() == ".gltf" and buffers.exists() else (path,)
    return " ".join([_code_version(), *(f"{s.st_size}@{s.st_mtime_ns}" for s in map(os.stat, files))])


@functools.cache
def _code_version() -> str:
    sources = (path for each in (motion_arrays.__file__, __file__) for path in Path(each).parent.glob("*.py"))
    return f"{zlib.crc32(b''.join(path.read_bytes() for path in sorted(sources))):x}"


def read_entry(path: Path) -> Entry | None:
    """Returns an entry, or None if it is missing or damaged."""
    try:
        return Entry(**json.loads(path.read_bytes()))
    except (OSError, ValueError, TypeError):
        return None


def write_entry(path: Path, file: str, stamp: str, clips: Sequence[LentClip] = (), fault: str = "") -> None:
    shapes = list(dict.fromkeys(clip.motion.source for clip in clips))
    groups = {f"shape {index}": motion_arrays.shape_to_arrays(shape) for index, shape in enumerate(shapes)}
    rows = []
    for index, (settings, alias, frames, motion) in enumerate(clips):
        groups[f"clip {index}"] = motion_arrays.motion_to_arrays(motion) | {"frames": frames}
        row = {"name": settings.name, "alias": alias, "shape": shapes.index(motion.source)}
        row["seconds"] = float(np.ptp(frames)) / settings.fps
        row["is_quadruped"] = motion.source.body.is_quadruped
        rows.append(row | {key: getattr(settings, key) for key in _SETTINGS})
    arrays: dict[str, Any] = {f"{name}/{key}": each[key] for name, each in groups.items() for key in each}
    if arrays:
        with atomic_write(path.with_suffix(".npz")) as stream:
            np.savez_compressed(stream, **arrays)
    with atomic_write(path) as stream:
        stream.write(json.dumps(Entry(file, stamp, rows, fault)._asdict()).encode())


def remove_entry(path: Path) -> None:
    for each in (path, path.with_suffix(".npz")):
        with suppress(OSError):
            each.unlink()


def load_clip(path: Path, index: int, row: dict[str, Any], action: Action) -> LentClip | None:
    """Returns one of an entry's clips, or None if its motion is damaged. `action` stands for its own."""
    try:
        with np.load(path.with_suffix(".npz")) as file:
            shape = motion_arrays.shape_from_arrays(motion_arrays.under(f"shape {row['shape']}", file))
            arrays: dict[str, Array] = motion_arrays.under(f"clip {index}", file)
        frames = arrays.pop("frames")
    except (OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile, zlib.error):
        return None
    settings = ClipSettings(row["name"], action, None, **{key: row[key] for key in _SETTINGS})
    return LentClip(settings, row["alias"], frames, motion_arrays.motion_from_arrays(shape, arrays))
