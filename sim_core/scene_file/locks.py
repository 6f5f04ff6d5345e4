"""Reads and writes a locked crowd's recording, which is a linked file or is packed into the scene file."""

import base64
import dataclasses
import io
import zipfile
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

import numpy as np

from ..base.columns import NONE
from ..base.errors import HanibalError, suggest_name
from ..base.files import check_regular_file
from ..recording.npz_file import compress_recording, load_recording, read_recording
from ..recording.recording import Recording
from ..recording.splicing import as_lock, clips_played_by
from ..scene.model import Emitter, Scene
from .common.file_paths import absolute_path, find_on_disk, lies_outside, named_path
from .common.table import Table
from .common.text import Document, LinkedPath


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class LinkedLock(Recording):
    """A lock whose file lies outside the folder of its scene file. It is linked, and never packed."""

    file: Path


def read_lock(emitter: str, table: Table, folder: Path) -> Recording | None:
    """Returns the recording that a locked emitter replays, or None if it is not locked."""
    if "lock" not in table:
        return None
    value = table["lock"]
    if isinstance(value, LinkedLock):
        return value
    with table.locating_errors("its lock cannot be read. "):
        source = value if isinstance(value, Recording) else _lock_source(value, folder)
        recording = _load_lock_recording(source)
        crowd = Table(value).text("crowd", emitter) if isinstance(value, Mapping) else emitter
    with table.locating_errors():
        lock = _extract_crowd(recording, crowd)
    if isinstance(source, Path) and lies_outside(source, folder):
        return _as_linked_lock(lock, source)
    return lock


def load_linked_lock(file: Path, crowd: str) -> LinkedLock:
    """Loads one emitter's agents from a recording, as a lock that stays linked to that file."""
    return _as_linked_lock(_extract_crowd(load_recording(file), crowd), file)


def lock_bytes(table: Table, folder: Path) -> int:
    """Returns the bytes that unpacking adds to an emitter's lock. One that cannot be read counts as none."""
    value = table["lock"]
    with suppress(HanibalError, OSError, ValueError, NotImplementedError, zipfile.BadZipFile):
        if not isinstance(value, Recording):
            if isinstance(source := _lock_source(value, folder), Path):
                check_regular_file(source)
            stored = source.stat().st_size if isinstance(source, Path) else 0
            with zipfile.ZipFile(source) as archive:
                return max(sum(member.file_size for member in archive.infolist()) - stored, 0)
    return 0


def lock_document(lock: Recording) -> Document:
    if isinstance(lock, LinkedLock):
        return {"file": LinkedPath(lock.file), "crowd": lock.emitter_names[0]}
    return {"packed": base64.b64encode(compress_recording(lock)).decode()}


def _lock_source(value: object, folder: Path) -> Path | BinaryIO:
    """Returns the file that a lock names, or the data that is packed into it."""
    table, key = (Table(value), "file") if isinstance(value, Mapping) else (Table({"lock": value}), "lock")
    if key in table:
        return find_on_disk(named_path(table, folder, table.text(key)))
    try:
        return io.BytesIO(base64.b64decode(table.text("packed")))
    except ValueError:
        return io.BytesIO()


def _load_lock_recording(source: Recording | Path | BinaryIO) -> Recording:
    if isinstance(source, Path):
        return load_recording(source)
    return source if isinstance(source, Recording) else read_recording(source, "The packed recording")


def _extract_crowd(recording: Recording, crowd: str) -> Recording:
    names = recording.emitter_names
    if len(names) > 1 and crowd not in names:
        raise HanibalError(f'its lock has no crowd "{crowd}". {suggest_name(crowd, names)}')
    return as_lock(recording, names.index(crowd) if len(names) > 1 else 0)


def _as_linked_lock(lock: Recording, file: Path) -> LinkedLock:
    parts = {field.name: getattr(lock, field.name) for field in dataclasses.fields(lock)}
    return LinkedLock(**parts, file=absolute_path(file))


def check_lock(scene: Scene, emitter: Emitter, lock: Recording) -> None:
    """Raises unless the locked recording still fits the scene's frame rate, frames and characters."""

    def fail(fault: str) -> None:
        raise HanibalError(f'Emitter "{emitter.name}" is locked, and {fault}, or unlock it.')

    last = lock.first_frame + lock.frames - 1
    if abs(lock.fps - scene.fps) > 1e-4:
        fail(f"was recorded at {lock.fps:g} frames a second. Go back to that rate")
    if scene.first_frame < lock.first_frame or scene.first_frame + scene.frames - 1 > last:
        fail(f"was recorded for frames {lock.first_frame} to {last}. Keep the shot within those")
    for chunk in lock.storage.chunks:
        alive = chunk.channels["alive"]
        motion = (values[alive] for values in chunk.channels.values() if values.dtype.kind == "f")
        if not all(np.isfinite(values).all() for values in (chunk.origin, lock.size, *motion)):
            fail("its recording holds a NaN (not a number) or an infinity. Record it again")
    for index in np.unique(lock.character[lock.character != NONE]).tolist():
        name = lock.character_names[index]
        if name not in scene.characters:
            fail(f'its character "{name}" is gone. Give it back')
        for clip in sorted(clips_played_by(lock, index) - scene.characters[name].clips.keys())[:1]:
            if scene.characters[name].clips:
                fail(f'its character "{name}" has lost the clip "{clip}". Give it back')
