"""A locked crowd's recording, as a scene file gives it: a file, or packed into the text."""

import base64
import binascii
import io
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from ..errors import HanibalError, suggestion
from ..recording import Recording
from ..recording_file import load_recording, packed_at_once, unpacked
from ..splicing import as_lock, clips_played_by
from ..world.columns import NONE
from .model import Emitter, Scene
from .named_files import named_path, on_disk
from .table import Table
from .text import Document


def read_lock(emitter: str, table: Table, folder: Path) -> Recording | None:
    if "lock" not in table:
        return None
    try:
        recording = _recording(table, folder)
    except HanibalError as error:
        table.fail(f"its lock cannot be read. {error}")
    names = recording.emitter_names
    if len(names) > 1 and emitter not in names:
        table.fail(f'its lock has no crowd "{emitter}". {suggestion(emitter, names)}')
    return as_lock(recording, names.index(emitter) if len(names) > 1 else 0)


def _recording(table: Table, folder: Path) -> Recording:
    value = table["lock"]
    if isinstance(value, Recording):
        return value
    if not isinstance(value, Mapping):
        own = Table({"lock": value})
        return load_recording(on_disk(named_path(own, folder, own.text("lock"))))
    try:
        data = base64.b64decode(Table(value).text("packed"))
    except (binascii.Error, ValueError):
        data = b""
    return unpacked(io.BytesIO(data), "The packed recording")


def lock_document(lock: Recording) -> Document:
    return {"packed": base64.b64encode(packed_at_once(lock)).decode()}


def check_lock(scene: Scene, emitter: Emitter, lock: Recording) -> None:
    def fail(fault: str) -> None:
        raise HanibalError(f'Emitter "{emitter.name}" is locked, and {fault}, or unlock it.')

    last = lock.first_frame + lock.frames - 1
    if abs(lock.fps - scene.fps) > 1e-4:
        fail(f"was recorded at {lock.fps:g} frames a second. Go back to that rate")
    if scene.first_frame < lock.first_frame or scene.first_frame + scene.frames - 1 > last:
        fail(f"was recorded for frames {lock.first_frame} to {last}. Keep the shot within those")
    for chunk in lock._chunks:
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
